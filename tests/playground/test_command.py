"""`chat-bridge demo` as a process. With --app, a second sandbox stands in for Google."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import takewhile

import pytest

from bridge.cli.main import main
from bridge.sandbox.assistant import Script
from bridge.sandbox.base.service import CLOUD_SCOPE
from bridge.sandbox.base.wire import Request
from bridge.sandbox.serving.forwarder import Forwarder
from bridge.sandbox.testbed.harness import APP
from bridge.sandbox.testbed.process import loopback_session


@contextmanager
def running(folder, *arguments, **settings):
    """Yields the address that it printed. It must end when asked, and leave no file behind."""
    command = [sys.executable, "-m", "bridge", "demo", *arguments]
    environment = os.environ | {"TMPDIR": str(folder), "no_proxy": "127.0.0.1"} | settings
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().removeprefix("The playground is at ").strip()
        finally:
            process.terminate()
            process.communicate()
    assert list(folder.iterdir()) == []


def stand_in(google):
    return {
        name: google.settings[name] for name in ("BRIDGE_GOOGLE_ENDPOINT", "GOOGLE_APPLICATION_CREDENTIALS")
    }


def test_with_an_app_the_forwarder_alone_holds_the_credentials(harness, tmp_path):
    google = harness
    google.assistant.queue(
        Script().say("From ").cut().wait(0.2).artifact("plan.md", "The plan.").say("afar.")
    )
    arguments = "--app", f"https://ces.cloud.google.com/{APP}", "--speed", "20"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    with running(tmp_path, *arguments, PORT=port, **stand_in(google)) as address, loopback_session() as http:
        url, key = address.split("#")
        assert url == f"http://127.0.0.1:{port}/"
        assert "<title>chat-bridge" in http.get(url).text
        assert http.get(f"{url}api/state", headers={"X-Playground": "key="}).status_code == 403
        http.headers["X-Playground"] = f"key={key}"

        def shown(text):
            state, deadline = {"items": []}, time.monotonic() + 90
            while not (
                found := [i for i in state["items"] if "name" in i and text in json.dumps(i["spans"])]
            ):
                assert time.monotonic() < deadline, state
                state = http.get(f"{url}api/state", params={"after": state.get("version")}).json()
            return found[-1], state

        assert http.get(f"{url}api/state").json()["starters"] == []
        http.post(f"{url}api/send", {"text": "Read this"}, files={"files": ("notes.txt", b"Notes")})
        answer, _ = shown("From afar.")
        http.post(f"{url}api/click", json={"message": answer["name"], "label": "Post it here"})
        _, state = shown("The plan.")
        seen = [http.get(f"{url}api/timeline/{row['id']}").text for row in state["timeline"]]
        seen += [path.read_text("latin-1") for path in tmp_path.rglob("*") if path.is_file()]

    [turn] = google.assistant.turns
    assert turn.session.startswith(APP)
    assert turn.message.startswith("Read this")
    assert google.storage.objects[turn.request["attachedGcsUris"][0]].data == b"Notes"
    assert (google.refusals, google.chat.calls) == ([], [])
    [token] = google.sandbox.tokens.issued
    assert token not in "".join(seen)


@pytest.mark.parametrize(
    ("path", "token", "status"),
    [
        (f"/v1beta/{APP}-other/assistantSessions/s", True, 403),
        ("/storage/v1/b/another-bucket/o/notes.txt", True, 403),
        (f"/v1beta/{APP}/assistantSessions/s", False, 401),
    ],
)
def test_only_the_bridges_calls_for_the_given_app_are_forwarded(harness, path, token, status):
    sandbox = harness.sandbox
    sandbox.forward(Forwarder(sandbox.clock, sandbox.tokens.check, APP, credentials=None, session=None))
    bearer = {"authorization": f"Bearer {sandbox.tokens.issue(CLOUD_SCOPE) if token else 'guess'}"}
    assert sandbox.handle(Request("GET", path, {}, bearer)).status == status


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ([], {"PORT": "http"}, "PORT: 'http' is not a port number"),
        (["--app", "support"], {}, "--app: 'support' is not"),
        (["--app", f"{APP},{APP}2"], {}, "takes one app"),
        (["--app", APP], {"GOOGLE_APPLICATION_CREDENTIALS": "missing.json"}, "application-default login"),
        (["--app", APP], {"GOOGLE_APPLICATION_CREDENTIALS": ""}, "must name a throwaway key"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_explained(harness, monkeypatch, arguments, settings, message):
    monkeypatch.setattr("bridge.cli.demo.unwind_on_signals", lambda: None)  # they are pytest's
    for name, value in ({"PORT": "0"} | stand_in(harness) | settings).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "argv", ["chat-bridge", "demo", *arguments])
    with pytest.raises(SystemExit, match=message):
        main()


def test_the_variables_that_it_ignores_are_named_at_the_start(tmp_path):
    settings = {"PORT": "0", "BRIDGE_RULES": "a=read-only", "BRIDGE_APP": "secret", "BRIDGE_TRY": ""}
    command = [sys.executable, "-m", "bridge", "demo"]
    environment = os.environ | settings
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        printed = "".join(takewhile(lambda line: "Ctrl-C" not in line, process.stdout))
        process.terminate()
    assert "it ignores BRIDGE_APP, BRIDGE_RULES." in printed
    assert "secret" not in printed
