"""A BRIDGE_URL with a path, whether or not a proxy strips it."""

import json
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
import responses

from bridge.base.settings import Settings
from bridge.cli.deploying.callers import Callers
from bridge.identity.oauth import OAuth
from bridge.sandbox.assistant import Script
from bridge.sandbox.identity.oauth import ACCOUNT
from bridge.sandbox.testbed.harness import APP, Harness
from bridge.web.routes import serve_under_path

HOST = "https://bridge.example.com"


def test_a_bridge_signs_in_and_answers_by_tasks_under_its_path():
    with Harness() as harness:
        harness.settings |= {"BRIDGE_URL": f"{HOST}/apps/chat", "BRIDGE_CALLBACK_UNDER_PATH": "true"}
        harness.chat.switches.writes_per_second = 20
        harness.use_tasks()
        harness.use_sign_in("/apps/chat/oauth/callback")
        harness.ask("Hello", Script().say("Hi."))
        harness.browse(harness.chat.prompts[-1].url)
        harness.settle()
        assert "Hi." in [message.readable for message in harness.chat.app_messages()]
        assert f"{HOST}/apps/chat/tasks/work" in str([call.request.body for call in harness.tasks.calls])

        def task(audience):
            token = harness.signer.id_token(email=ACCOUNT, aud=audience)
            headers = {"Authorization": f"Bearer {token}"}
            return harness.bridge.request("POST", "/tasks/work", headers, b"{}", 5).status_code

        audiences = [f"{HOST}/apps/chat/tasks/work", f"{HOST}/tasks/work", f"{HOST}/apps/chat"]
        assert [task(audience) for audience in audiences] == [200, 401, 401]


@pytest.mark.parametrize("path", ["/chat", "/chat/", "/a/b%20c", "/health"])
def test_routes_answer_under_the_path_and_at_the_root(webhook, path):
    client, bare = webhook.client, path.rstrip("/")
    serve_under_path(client.application, HOST + path)
    headers = {"Authorization": f"Bearer {webhook.token()}"}
    for place in ("/", bare, f"{bare}/"):
        assert client.post(place, headers=headers, data=json.dumps({"type": "NEW"})).status_code == 200
    assert client.post(path).status_code == 401
    assert [client.get(f"{place}/health").status_code for place in ("", bare, "/other")] == [200, 200, 404]


def test_a_redirect_uri_registered_at_the_root_stays_right():
    settings = Settings(app=APP, project_number="1", url=f"{HOST}/chat", allow="example.com")
    url = OAuth(settings, SimpleNamespace()).authorization_url("state", "v" * 64, "scope", "kim@example.com")
    assert parse_qs(urlsplit(url).query)["redirect_uri"] == [f"{HOST}/oauth/callback"]


@pytest.mark.parametrize(("healthy", "fine"), [("/chat/health", True), ("/health", True), ("/other", False)])
def test_doctor_finds_health_in_either_place(healthy, fine):
    with responses.RequestsMock(assert_all_requests_are_fired=False) as network:
        network.get(HOST + healthy, json={"status": "ok"})
        problem = Callers().health_problem(f"{HOST}/chat")
    assert problem == ("" if fine else f"{HOST}/chat/health gave no reply (ConnectionError)")
