import pytest

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.studio import AgentReply
from tests.sandbox.drivers import AGENT, APP, TOOL, Studio, error, refused


def with_agent(reply, **switches):
    client = Studio(**switches)
    client.studio.agent = lambda app, session, text: reply
    return client


def say(client, text="Hi", session="chat-1", **config):
    body = {"config": config, "inputs": [{"text": text}]}
    reply = client.call("POST", f"{APP}/sessions/{session}:runSession", body)
    if reply.status == 200:
        schemas("ces.v1beta").check("RunSessionResponse", reply.body)
    return reply


def spans(reply):
    children = reply.body["outputs"][-1]["diagnosticInfo"]["rootSpan"]["childSpans"]
    return [(span["name"], span["attributes"].get("name")) for span in children]


def test_each_line_is_a_turn_even_if_its_reply_is_lost():
    client = Studio()
    client.studio.lose_next_reply("sessions.runSession")
    client.call("POST", f"{APP}/sessions/chat-1:runSession", {"config": {}, "inputs": [{"text": "One"}]})
    outputs = say(client, "Two", excludeDiagnosticInfo=True).body["outputs"]
    assert outputs == [{"text": "You said: Two", "turnIndex": 2, "turnCompleted": True}]
    assert [(said.session, said.text) for said in client.studio.said] == [
        (f"{APP}/sessions/chat-1", "One"),
        (f"{APP}/sessions/chat-1", "Two"),
    ]


def test_the_last_output_tells_what_the_turn_went_through():
    reply = AgentReply(["Wait.", "Done."], transfers=["Desk"], tools=["find_order"], guardrails=["Manners"])
    answered = say(with_agent(reply))
    first, last = answered.body["outputs"]
    assert first == {"text": "Wait.", "turnIndex": 1}
    messages = last["diagnosticInfo"]["messages"]
    assert [message["role"] for message in messages] == ["user", "Root agent", *["Desk"] * 4]
    assert messages[1]["chunks"][0]["agentTransfer"]["targetAgent"] == AGENT
    assert messages[2]["chunks"][0]["toolCall"]["tool"] == TOOL
    assert spans(answered) == [("Guardrail", "Manners"), ("Tool", "find_order"), ("LLM", None)]


def test_a_fake_is_used_only_if_the_tool_has_one_and_the_request_asks():
    client = with_agent(AgentReply(tools=["find_order"]))
    assert spans(say(client, useToolFakes=True))[0][0] == "Tool"
    client.studio.edit(TOOL, {"toolFakeConfig": {"enableFakeMode": True}})
    assert [spans(say(client, useToolFakes=fakes))[0][0] for fakes in (False, True)] == ["Tool", "Fake Tool"]


@pytest.mark.parametrize(
    ("reply", "kind", "switch"),
    [
        (AgentReply(client_tool="open_page"), "toolCalls", {"unanswered_tool": "answered"}),
        (AgentReply("Bye", escalates=True), "endSession", {"ended_session": "restarts"}),
    ],
)
def test_text_is_refused_after_a_call_to_the_client_or_the_end(reply, kind, switch):
    client = with_agent(reply)
    assert kind in say(client).body["outputs"][-1]
    assert error(say(client)) == (400, "FAILED_PRECONDITION")
    assert say(client, session="chat-2").status == 200
    lenient = with_agent(reply, **switch)
    assert [say(lenient).status for _ in range(2)] == [200, 200]


def test_rights_the_quota_and_idleness():
    assert say(Studio(may_run_sessions=())).status == 403
    client = Studio(lines_per_minute=1)
    assert [say(client).status for _ in range(2)] == [200, 429]
    client.now += 30 * 60
    assert say(client).body["outputs"][0]["turnIndex"] == 1
    assert client.studio.refusals == []


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"session": "abcd"}, "session id"),
        ({"session": "chat.1"}, "session id"),
        ({"session": "c" * 64}, "session id"),
        ({"text": ""}, "not empty"),
        ({"fakes": True}, "Unknown name"),
        ({"deployment": "web"}, "full name"),
    ],
)
def test_a_bad_request_is_refused(given, words):
    client = Studio()
    assert refused(say(client, **given), words)
    assert client.studio.said == []
