"""Masking a whole resource, and which fields Google never returns."""

import json
from importlib.resources import files

import pytest

from bridge.diff import compare
from bridge.sandbox.testbed.harness import APP
from bridge.studio.masking import Masker, holds_secret, is_withheld, secrets_in, withheld_fields


def variable(name, default):
    schema = {"type": "STRING", "default": default}
    return {"variableDeclarations": [{"name": name, "description": "Set at the start", "schema": schema}]}


def test_a_secret_has_the_same_number_on_both_sides():
    masker = Masker()
    old = masker.text("password=plumtree token=lanternmoss")
    new = masker.text("token=lanternmoss password=fernvalley")
    assert old == "password=[hidden 1] token=[hidden 2]"
    assert new == "token=[hidden 2] password=[hidden 3]"


@pytest.mark.parametrize(("name", "default"), [("api_key", "plumtree"), ("manager_pin", 4821)])
def test_only_the_default_of_a_secret_variable_is_hidden(name, default):
    assert Masker().resource(variable(name, default)) == variable(name, "[hidden 1]")


@pytest.mark.parametrize(
    "resource",
    [
        variable("auth_level", "guest"),
        variable("auth_status", "unauthenticated"),
        variable("api_key", ""),
        variable("has_token", False),
        {"properties": {"concert_date": {"description": "The day of the concert"}}},
        {"properties": {"password": {"type": "STRING", "description": "Chosen by the customer"}}},
        {"apiAuthentication": {"bearerTokenConfig": {"token": "$context.variables.shopToken2"}}},
        {"apiKeyConfig": {"keyName": "X-Api-Key", "apiKeySecretVersion": "projects/1/secrets/k/versions/2"}},
        {"oauthConfig": {"clientId": "1234-a1b2c3d4e5", "tokenEndpoint": "https://login.example/token"}},
        {"customHeaders": {"Authorization": "$context.variables.header", "X-Region": "europe"}},
        {"clientCertificateSettings": {"privateKey": "projects/1/secrets/key/versions/1"}},
    ],
)
def test_references_and_ordinary_values_are_shown(resource):
    assert Masker().resource(resource) == resource
    assert not holds_secret(resource)


@pytest.mark.parametrize(
    "resource",
    [
        {"apiAuthentication": {"bearerTokenConfig": {"token": "plum7ree"}}},
        {"customHeaders": {"X-Shop": "plum7ree"}},
        {"properties": {"password": {"type": "STRING", "default": "plum7ree"}}},
        variable("settings", {"database": {"password": "plum7ree"}}),
    ],
)
def test_a_literal_where_a_reference_belongs_is_hidden(resource):
    assert secrets_in(resource) == {"plum7ree"}


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ('dsn = "host=db.example user=shop password=plumtreeharbour"', ["plum", "harbour"]),
        ('dsn = "postgresql://shop:Wheel@Spoke77@db.example/stock"', ["Wheel", "Spoke"]),
    ],
)
def test_a_password_beside_an_edit_is_nowhere_in_the_diff(line, parts):
    old, new = ({"pythonFunction": {"pythonCode": f"{line}\nlimit = {limit}"}} for limit in (250, 750))
    diff = repr(compare(old, new, APP))
    assert "750" in diff
    assert [part for part in parts if part in diff] == []


def test_a_text_is_judged_by_its_path():
    assert Masker().text("plumtree", ["properties", "password", "default"]) == "[hidden 1]"
    assert Masker().text("plumtree", ["properties", "password", "title"]) == "plumtree"


def test_nothing_is_hidden_in_real_agents(shared):
    folder = shared / "agents"
    resources = [json.loads(path.read_text()) for path in folder.glob("*_*.json")]
    resources += map(json.loads, (folder / "instruction_edits.jsonl").read_text().splitlines())
    assert len(resources) > 30
    assert secrets_in(resources) == set()


def test_the_withheld_fields_are_those_that_google_marks_as_input_only():
    document = files("googleapiclient") / "discovery_cache/documents/ces.v1beta.json"
    schemas = json.loads(document.read_text())["schemas"]
    fields = [field for schema in schemas.values() for field in schema.get("properties", {}).items()]
    input_only = {name for name, field in fields if "Input only" in field.get("description", "")}
    assert input_only == set(withheld_fields(dict(fields)))
    assert is_withheld(["whatsappCredentials", "pin"])
    assert not is_withheld(["openApiTool", "apiAuthentication"])
