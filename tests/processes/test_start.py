"""What a real server has done before its first event, and what that event's headers give to its log lines."""

from bridge.base.logs import TRACE_KEY
from bridge.sandbox.assistant import Script

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def test_the_first_question_waits_for_neither_keys_nor_a_token_and_keeps_its_trace(harness):
    harness.use_tasks()
    harness.start_bridge()
    assert harness.sandbox.certificate_fetches == {"oidc": 1, "chat": 1}
    paths = []
    harness.sandbox.before_reply = lambda request: paths.append(request.path)
    harness.assistant.queue(Script().say("Done."))
    harness.deliver(harness.events.message("Hello"), headers={"X-Cloud-Trace-Context": f"{TRACE}/1;o=1"})
    harness.settle()
    assert any(path.endswith(":streamChatAiAssistant") for path in paths)
    assert [path for path in paths if "token" in path or "certs" in path] == []
    assert [line[TRACE_KEY] for line in harness.logs("turn_ended")] == [TRACE]

    harness.assistant.queue(Script().say("Done again."))
    harness.deliver(harness.events.message("Again"), headers={"traceparent": "malformed"})
    harness.settle()
    assert TRACE_KEY not in harness.logs("turn_ended")[1]
