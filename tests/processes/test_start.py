"""What a real server has done before its first event, and what that event's headers give to its log lines."""

import sys

from bridge.base.logs import TRACE_KEY
from bridge.sandbox.assistant import Script

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"

# Logs every thread that starts, with its process, and then serves.
SERVE_AND_LOG_THREADS = """
import json, os, runpy, threading
start = threading.Thread.start
def logged(thread):
    os.write(1, (json.dumps({"event": "thread", "pid": os.getpid()}) + "\\n").encode())
    start(thread)
threading.Thread.start = logged
runpy.run_module("bridge", run_name="__main__")
"""


def test_the_process_that_forks_the_worker_never_starts_a_thread(harness):
    """A lock that such a thread held at the fork would stay locked in the worker."""
    url = harness.settings["BRIDGE_DATABASE_URL"]
    harness.settings["BRIDGE_DATABASE_URL"] = harness.secrets.add("database", url)  # reading it takes a token
    bridge = harness.start_bridge(command=[sys.executable, "-c", SERVE_AND_LOG_THREADS, "serve"])
    processes = {line["pid"] for line in harness.logs("thread")}
    assert processes
    assert bridge.pid not in processes


def test_the_first_question_waits_for_neither_keys_nor_a_token_and_keeps_its_trace(harness):
    harness.use_tasks()
    harness.start_bridge()
    sandbox = harness.sandbox
    harness.wait_for(lambda: sandbox.tokens.issued and sandbox.certificate_fetches == {"oidc": 1, "chat": 1})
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
