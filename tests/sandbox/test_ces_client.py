"""Google's own client for CX Agent Studio, google-cloud-ces, pointed at the sandbox on loopback."""

import json

import pytest
from google.api_core.exceptions import BadRequest
from google.oauth2.credentials import Credentials

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.service import CLOUD_SCOPE
from bridge.sandbox.studio import AgentReply
from bridge.sandbox.studio.encoding import FIELDS_WITH_PRESENCE, as_stored, with_named_enums
from bridge.sandbox.testbed.harness import APP

KINDS = ("App", "Agent", "Tool", "Toolset", "Guardrail", "Example", "Deployment", "Evaluation")


@pytest.fixture(scope="module")
def ces():
    return pytest.importorskip("google.cloud.ces_v1beta")


@pytest.fixture
def connect(harness, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return lambda client: client(
        credentials=Credentials(harness.sandbox.tokens.issue(CLOUD_SCOPE)),
        transport="rest",
        client_options={"api_endpoint": harness.sandbox.url},
    )


def test_an_edit_keeps_its_enums_and_its_empty_defaults(ces, connect, harness):
    client = connect(ces.AgentServiceClient)
    variables = [
        {"name": "verified", "description": "A flag", "schema": {"type": "BOOLEAN", "default": False}},
        {"name": "order", "description": "An id", "schema": {"type": "STRING", "default": ""}},
        {"name": "cart", "description": "A cart", "schema": {"type": "OBJECT", "default": {"paid": False}}},
    ]
    app = ces.App.from_json(json.dumps({"name": APP, "variableDeclarations": variables}))
    client.update_app(app=app, update_mask={"paths": ["variable_declarations"]})

    assert harness.assistant.studio.resource(APP)["variableDeclarations"] == variables
    assert client.get_app(name=APP).variable_declarations == app.variable_declarations
    [entry] = client.list_changelogs(parent=APP)
    assert ces.Changelog.to_dict(entry)["new_resource"]["variableDeclarations"] == variables


def test_an_enum_whose_numbers_have_gaps(ces, connect, harness):
    client, name = connect(ces.AgentServiceClient), f"{APP}/deployments/web"
    harness.assistant.studio.seed({"name": name, "displayName": "Web"})
    mask = {"paths": ["channel_profile"]}
    deployment = {"name": name, "channel_profile": {"channel_type": "WEB_UI"}}
    changed = client.update_deployment(deployment=deployment, update_mask=mask)
    assert changed.channel_profile.channel_type.name == "WEB_UI"
    with pytest.raises(BadRequest, match="channelType"):
        client.update_deployment(
            deployment=deployment | {"channel_profile": {"channel_type": 1}}, update_mask=mask
        )


def test_a_session_and_a_run(ces, connect, harness):
    studio = harness.assistant.studio
    studio.agent = lambda *_: AgentReply("Bye.", callback_tools=["log"], escalates=True)
    request = {"config": {"session": f"{APP}/sessions/chat-1"}, "inputs": [{"text": "Hi"}]}
    first, last = connect(ces.SessionServiceClient).run_session(request).outputs
    assert first.text == "Bye."
    assert last.end_session.metadata["session_escalated"] is True

    studio.finish_run(APP, {"Refund": True, "Hours": "skipped"})
    [run] = connect(ces.EvaluationServiceClient).list_evaluation_runs(parent=APP)
    assert run.state.name == "COMPLETED"
    assert sorted(each.passed_count for each in run.evaluation_run_summaries.values()) == [0, 1]


def plain_fields(ces):
    """Each field that is no message, in any resource: its schema's name, its schema and its descriptor."""
    waiting, seen = [(kind, getattr(ces, kind).pb().DESCRIPTOR) for kind in KINDS], set(KINDS)
    for kind, message in waiting:
        documented = schemas("ces.v1beta").fields(kind)
        for field in (each for each in message.fields if each.json_name in documented):
            schema = documented[field.json_name]
            inner = schema.get("items", schema).get("$ref")
            if not field.message_type:
                yield kind, schema, field
            elif inner and inner not in seen:
                seen.add(inner)
                waiting.append((inner, field.message_type))


def test_every_enums_numbers_are_the_clients(ces):
    enums = [(kind, field) for kind, _, field in plain_fields(ces) if field.enum_type]
    assert len(enums) > 20
    for kind, field in enums:
        for value in field.enum_type.values:
            assert with_named_enums(kind, {field.json_name: value.number}) == {field.json_name: value.name}


def test_the_fields_with_presence_are_the_clients(ces):
    expected = {}
    for kind, schema, field in plain_fields(ces):
        if field.has_presence and not field.enum_type and schema["type"] in ("string", "boolean"):
            expected.setdefault(kind, set()).add(field.json_name)
    assert expected == FIELDS_WITH_PRESENCE


def test_an_ordinary_empty_field_is_left_out():
    given = {"description": "", "locked": False, "guardrails": [], "metadata": {"team": ""}}
    assert as_stored("App", given) == {"metadata": {"team": ""}}


def test_a_real_app_keeps_its_variables_defaults(shared):
    app = json.loads((shared / "agents" / "nova_app.json").read_text())
    defaults = [each["schema"].get("default") for each in app["variableDeclarations"]]
    assert any(default is False for default in defaults)
    assert [
        each["schema"].get("default") for each in as_stored("App", app)["variableDeclarations"]
    ] == defaults
