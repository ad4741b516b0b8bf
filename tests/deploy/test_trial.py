"""The test turn that deploy runs before it creates anything billable."""

import json

import pytest

from bridge.sandbox.assistant import Script
from tests.deploy.cloud import APP

DENIED = {"error": {"code": 403, "status": "PERMISSION_DENIED"}}


def always(terminal, script):
    terminal.sandbox.assistant.responder = lambda body, session: script


def test_a_refused_tool_stops_the_deploy_although_the_turn_ends_with_an_answer(terminal):
    terminal.apis.tools_take.add("contactcenterinsights.conversations.list")
    said = terminal.refusal("cloud-run")
    assert "get_app" in said
    assert "contactcenterinsights.conversations.list" in said
    assert "--conversations grants" in said
    assert "--identity user" in said


@pytest.mark.parametrize(
    "script",
    [
        Script().tool("get_app", response=DENIED),
        Script().tool("get_app", response={"status": "error"}, wrapped=True),
        Script().tool("get_app").tool("list_agents", response=DENIED),
        Script().tool(
            "run_kestrel_python", response={"rpc_calls": [{"tool": "get_app", "status": "PERMISSION_DENIED"}]}
        ),
        Script().tool("list_tools", response=DENIED),
    ],
)
def test_a_refusal_is_seen_in_each_form(terminal, script):
    always(terminal, script.say("I could not read it."))
    assert "--conversations grants" in terminal.refusal("cloud-run")


@pytest.mark.parametrize(
    "script",
    [
        Script().tool("get_app", response={"error": "Missing argument: name"}).tool("get_app"),
        Script().tool(
            "run_kestrel_python", response={"rpc_calls": ["…", {"tool": "get_app", "status": "DONE"}]}
        ),
        Script().tool("get_app").tool("list_conversations", response=DENIED),
        Script().tool("run_kestrel_python", response={"rpc_calls": [{"tool": "get_app", "status": "OK"}]}),
    ],
)
def test_a_slip_or_a_read_that_was_not_asked_for_is_no_refusal(terminal, script):
    always(terminal, script.say("It has two agents."))
    assert "Not checked" not in terminal.first_deploy("cloud-run").text


def test_an_answer_without_a_read_is_asked_for_again_and_then_not_taken_as_proof(terminal):
    always(terminal, Script().tool("get_tool_schema").tool("search_journal").say("Ready."))
    assert (
        f"Not checked: whether the assistant's tools can read {APP}"
        in terminal.first_deploy("cloud-run").text
    )
    assert len(terminal.sandbox.assistant.turns) == 2


def test_googles_recording_of_a_turn_that_reads_an_app_passes(terminal, shared):
    events = json.loads((shared / "streams/chat_sse.json").read_text())
    always(terminal, Script.from_events(events, speed=1000))
    assert "Not checked" not in terminal.first_deploy("cloud-run").text
    assert len(terminal.sandbox.assistant.turns) == 1
