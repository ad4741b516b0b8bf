import json

import pytest
import requests

from bridge.sandbox.base.service import CLOUD_SCOPE
from bridge.sandbox.base.wire import Refusal
from bridge.sandbox.serving.server import Sandbox
from tests.sandbox.drivers import AGENT, APP, TOOL, Studio, error, refused

DEPLOYMENT = f"{APP}/deployments/web"
# The recordings ask for enums as numbers, which the fake doesn't take.
ENUMS = {
    "channelType": "WEB_UI",
    "executionType": "SYNCHRONOUS",
    "persona": "CONCISE",
    "modality": "CHAT_ONLY",
    "theme": "LIGHT",
    "type": "STRING",
}


def comparable(resource):
    return {key: key in ("etag", "createTime", "updateTime") or value for key, value in resource.items()}


@pytest.mark.parametrize("recording", ["agent", "app", "tool_fake", "deployment_draft"])
def test_gets_and_patches_answer_as_recorded(shared, recording):
    def named(value):
        return {key: ENUMS.get(key, inner) if type(inner) is int else inner for key, inner in value.items()}

    exchanges = json.loads((shared / "studio" / f"{recording}.json").read_text(), object_hook=named)
    at = next(index for index, each in enumerate(exchanges) if each["method"] == "PATCH")
    client = Studio()
    client.studio.seed(exchanges[at - 1]["response"])
    for each in exchanges[at - 1 : at + 2]:
        query = {key: value for key, value in each["query"].items() if key != "$alt"}
        reply = client.call(each["method"], each["path"].removeprefix("/v1/"), each.get("request"), **query)
        assert comparable(reply.body) == comparable(each["response"])


def test_an_app_that_nobody_seeded_exists_and_is_empty():
    client, other = Studio(), f"{APP}-other"
    assert client.call("GET", other).body["displayName"] == "a-other"
    client.fake.titles = {other: "Other"}
    assert client.call("GET", other).body["displayName"] == "Other"
    assert client.call("GET", f"{other}/agents").body == client.call("GET", f"{other}/changelogs").body == {}
    assert error(client.call("GET", f"{other}/agents/x")) == (404, "NOT_FOUND")
    assert client.studio.refusals == []


def test_a_patch_is_recorded_and_a_stale_etag_stops_the_next():
    client = Studio()
    etag = client.call("GET", AGENT).body["etag"]
    assert client.patch(AGENT, "instruction", instruction="New", description="No", etag=etag).status == 200
    assert error(client.patch(AGENT, "instruction", instruction="Late", etag=etag)) == (409, "ABORTED")
    [patch] = client.studio.patches
    assert (patch.name, patch.mask, patch.etag) == (AGENT, ["instruction"], etag)
    assert (patch.before["instruction"], patch.after["instruction"]) == ("Old", "New")
    assert "description" not in patch.after
    assert client.studio.refusals == []


@pytest.mark.parametrize(("choice", "status"), [("ignored", 200), ("409", 409), ("400", 400)])
@pytest.mark.parametrize("name", [APP, DEPLOYMENT])
def test_an_output_only_etag_protects_only_by_a_switch(name, choice, status):
    client = Studio(stale_app_etag=choice)
    client.studio.seed({"name": DEPLOYMENT, "displayName": "Web"})
    assert client.patch(name, "displayName", displayName="New", etag="stale").status == status


def test_masks_clear_reach_inside_and_cover_everything_when_absent():
    client = Studio()
    tool = client.patch(TOOL, "python_function.name", pythonFunction={"name": "seek"}).body
    assert (tool["displayName"], tool["pythonFunction"]) == ("seek", {"name": "seek", "pythonCode": "..."})
    assert "instruction" not in client.patch(AGENT, "instruction").body
    assert "tools" not in client.patch(AGENT, "", displayName="Bare").body


@pytest.mark.parametrize(
    ("mask", "body", "words"),
    [
        ("nothing", {}, "no field"),
        ("tools.0", {}, "no field"),
        ("updateTime", {}, "cannot be written"),
        ("displayName", {}, "required"),
        ("instruction", {"@type": "Agent"}, "Unknown name"),
        ("instruction", {"instruction": None}, "expected string"),
    ],
)
def test_a_bad_patch_is_refused_and_changes_nothing(mask, body, words):
    client = Studio()
    assert refused(client.patch(AGENT, mask, **body), words)
    assert (client.studio.entries, len(client.studio.refusals)) == ([], 1)


def test_an_output_only_field_may_be_ignored_instead():
    client = Studio(output_only_in_mask="ignored")
    assert "generatedSummary" not in client.patch(AGENT, "generatedSummary", generatedSummary="x").body


def test_a_locked_app_refuses_all_but_its_unlocking():
    client = Studio()
    client.studio.edit(APP, {"locked": True})
    for name in (APP, AGENT):
        assert error(client.patch(name, "description", description="x")) == (400, "FAILED_PRECONDITION")
    with pytest.raises(Refusal, match="locked"):
        client.studio.delete(TOOL)
    assert client.patch(APP, "locked").status == client.patch(AGENT, "instruction").status == 200


def test_a_test_cannot_seed_what_google_could_not_hold():
    with pytest.raises(ValueError, match="Unknown name 'prompt'"):
        Studio().studio.seed({"name": AGENT, "prompt": "x"})


@pytest.mark.parametrize(
    ("right", "verb", "path"),
    [
        ("may_read_changelogs", "GET", "/changelogs"),
        ("may_read_deployments", "GET", "/deployments"),
        ("may_read_tools", "GET", "/toolsets"),
        ("may_read_runs", "GET", "/evaluations"),
        ("may_read_resources", "GET", ""),
        ("may_patch", "PATCH", ""),
    ],
)
def test_each_right_is_for_the_callers_named(right, verb, path):
    client, body = Studio(**{right: {"alex@example.com"}}), {"displayName": "x"} if verb == "PATCH" else None
    assert error(client.call(verb, APP + path, body)) == (403, "PERMISSION_DENIED")
    assert client.call("GET", f"{APP}/tools" if right != "may_read_tools" else AGENT).status == 200
    setattr(client.studio.switches, right, {client.studio.calls[-1].caller})
    assert client.call(verb, APP + path, body).status == 200
    assert client.studio.refusals == []


def test_a_condition_or_the_quota_can_stop_a_call():
    client = Studio(read_only_apps={APP}, reads_per_minute=1)
    assert client.patch(AGENT, "instruction").status == 403
    assert [client.call("GET", AGENT).status for _ in range(2)] == [200, 429]
    client.now += 60
    assert client.call("GET", AGENT).status == 200


def test_names_may_come_back_with_the_projects_number_and_go_in_with_either():
    client, numbered = Studio(project_in_names="number"), AGENT.replace("/p/", "/42/")
    agent = client.call("GET", AGENT).body
    assert (agent["name"], agent["tools"]) == (numbered, [TOOL.replace("/p/", "/42/")])
    assert client.patch(numbered, "tools", tools=agent["tools"]).status == 200
    assert client.studio.resource(AGENT)["tools"] == [TOOL]
    client.studio.switches.project_in_names = "number_in_changelogs"
    assert (client.call("GET", AGENT).body["name"], client.listed()[0]["resource"]) == (AGENT, numbered)


def test_over_http_a_patch_has_its_caller_and_can_lose_its_reply():
    with Sandbox() as sandbox:
        sandbox.studio.seed({"name": AGENT, "displayName": "Desk"})
        sandbox.studio.lose_next_reply("agents.patch")
        headers = {"Authorization": f"Bearer {sandbox.tokens.issue(CLOUD_SCOPE, email='sam@example.com')}"}
        url = f"{sandbox.url}/v1beta/{AGENT}?updateMask=instruction"
        with pytest.raises(requests.ConnectionError):
            requests.patch(url, json={"instruction": "New"}, headers=headers)
        assert [entry.author for entry in sandbox.studio.entries] == ["sam@example.com"]
        assert requests.patch(url, json={}).status_code == 401
        assert [call.method for call in sandbox.refusals] == ["agents.patch"]
