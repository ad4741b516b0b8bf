"""The harness, around a stand-in for the bridge that starts at once."""

import sys

import pytest

from bridge.sandbox.testbed.process import HarnessError, loopback_session

STAND_IN = """
import json, os, signal, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

def log(event, **fields):
    print(json.dumps({"event": event, **fields}))

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        log("turn_stored" if event["type"] == "MESSAGE" else "turn_ended", turn=1, kind=event["type"])
        self.do_GET()
        self.wfile.write(b'{"text": "Heard"}' if event["type"] == "MESSAGE" else b"{}")

signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
print("not JSON")
log("started", settings={key: os.environ[key] for key in os.environ if key.startswith(("BRIDGE", "GOOGLE"))})
HTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Handler).serve_forever()
"""


@pytest.fixture
def start(harness):
    harness.events.format = "classic"
    return lambda **settings: harness.start_bridge(settings, command=[sys.executable, "-c", STAND_IN])


def test_a_bridge_gets_the_sandboxs_settings_and_none_from_outside(harness, start, monkeypatch):
    monkeypatch.setenv("BRIDGE_APPROVERS", "example.org")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "real")
    start(BRIDGE_ALLOW="sam@example.com")
    own = {"BRIDGE_ALLOW": "sam@example.com", "BRIDGE_WRITES_PER_SECOND": "20.0"}
    assert harness.logs("started")[0]["settings"] == harness.settings | own


def test_work_is_unsettled_from_the_reply_until_any_instance_ends_it(harness, start):
    first, _ = start(), start()
    harness.deliver(harness.events.message("Hello"))
    assert [message.text for message in harness.chat.app_messages()] == ["Heard"]
    assert harness.settled is False
    with pytest.raises(HarnessError, match="Still waiting"):
        harness.settle(timeout=0)
    first.kill()
    harness.deliver(harness.events.added())
    assert harness.settled


def test_deliveries_at_once_are_spread_over_the_instances(harness, start):
    bridges, event = [start(), start()], harness.events.message("Hello")
    assert [reply.status_code for reply in harness.deliver_at_once(event, event)] == [200, 200]
    assert [bridge.logs[-1]["event"] for bridge in bridges] == ["turn_stored"] * 2


def test_a_bridge_can_be_terminated_and_restarted_and_keeps_its_logs(harness, start):
    bridge = start()
    assert bridge.terminate() == 7
    assert bridge.alive is False
    with pytest.raises(HarnessError, match="No bridge is running"):
        harness.wait_for(lambda: False)
    bridge.restart()
    assert bridge.alive is True
    assert len(harness.logs("started")) == 2


def test_a_bridge_that_does_not_start_is_reported_with_its_output(harness):
    with pytest.raises(HarnessError, match="BRIDGE_APP is wrong"):
        harness.start_bridge(command=[sys.executable, "-c", "raise SystemExit('BRIDGE_APP is wrong')"])


def test_stop_can_arrive_before_the_reply_that_names_the_stream(harness, start):
    start()
    harness.deliver(harness.events.message("Hello"))
    harness.press_stop_during_create()
    body = {"referencedMessage": harness.chat.messages()[0].name, "progressText": "Thinking"}
    token = harness.sandbox.tokens.issue(*harness.chat.scopes)
    with loopback_session() as http:
        url = f"{harness.sandbox.url}/v1/spaces/Team/streamMessages"
        assert http.post(url, json=body, headers={"Authorization": f"Bearer {token}"}).ok
    assert harness.logs()[-1]["kind"] == "SYSTEM_COMMAND"
