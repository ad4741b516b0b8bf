"""The harness's part as Cloud Tasks and as a browser, against a stub in the bridge's place."""

import json
import signal
import sys
from urllib.parse import urlencode

import pytest
from google.auth import jwt
from google.auth.transport.requests import Request
from google.oauth2.credentials import Credentials

from bridge.sandbox.base.service import CLOUD_SCOPE
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.events import SAM
from bridge.sandbox.identity.oauth import ACCOUNT
from bridge.sandbox.identity.sign_in import AUTHORIZE_PATH, CLIENT_ID, CLIENT_SECRET
from bridge.sandbox.testbed.process import HarnessError, loopback_session
from tests.sandbox import stub_app
from tests.sandbox.drivers import CALLBACK, VERIFIER, authorization, create_task

STUB = (sys.executable, "-I", stub_app.__file__)


def run_task(harness, url):
    bearer = {"authorization": f"Bearer {harness.sandbox.tokens.issue(CLOUD_SCOPE)}"}
    create_task(harness.sandbox, {"url": url, "body": "aGk="}, headers=bearer)
    harness.wait_for(lambda: harness.tasks.idle)
    return [attempt.status for attempt in harness.tasks.tasks[-1].attempts]


def test_a_task_reaches_a_live_instance_signed_and_is_retried(harness):
    harness.start_bridge(command=STUB).kill()
    harness.start_bridge(command=STUB)
    url = "https://bridge.example.com/fails-once?turn=7"
    assert run_task(harness, url) == [503, 200]
    last = harness.logs("/fails-once")[-1]
    token = last["headers"]["Authorization"].removeprefix("Bearer ")
    assert jwt.decode(token, harness.signer.certificates("oidc"), audience=url)["email"] == ACCOUNT
    assert (last["path"], last["body"], last["headers"]["X-CloudTasks-QueueName"]) == (
        "/fails-once?turn=7",
        "hi",
        "bridge",
    )


def test_a_task_is_sent_again_after_its_deadline(harness):
    harness.start_bridge(command=STUB)
    harness.tasks.switches.request_seconds = 0.3
    statuses = run_task(harness, "https://bridge.example.com/hangs-once")
    assert (statuses[0], statuses[-1]) == (None, 200)


def test_a_throttled_instance_runs_only_during_a_request_and_its_shutdown(harness, monkeypatch):
    bridge, sent = harness.start_bridge(command=STUB), []
    send = bridge.signal_group
    monkeypatch.setattr(bridge, "signal_group", lambda number: (sent.append(number), send(number)))
    bridge.throttle()
    assert run_task(harness, "https://bridge.example.com/work") == [200]
    assert sent == [signal.SIGSTOP, signal.SIGCONT, signal.SIGSTOP]
    assert bridge.terminate() == -signal.SIGTERM


def test_a_sign_in_leads_back_to_chat_which_sends_the_message_again(harness):
    harness.use_sign_in("/callback")
    harness.start_bridge(command=STUB)
    event = harness.events.message("Hello", user=SAM)
    url = f"https://accounts.google.com{AUTHORIZE_PATH}?{urlencode(authorization(state=Envelope.of(event).return_url))}"
    harness.chat.accept_reply(
        event, {"basicAuthorizationPrompt": {"authorizationUrl": url, "resource": "Stub"}}
    )
    [consent] = harness.browse(harness.chat.prompts[0].url, user=SAM, hops=1)
    for _ in range(2):
        assert [page.status for page in harness.browse(consent.location, user=SAM)] == [302, 200]
    assert [json.loads(line["body"]) for line in harness.logs("/")] == [event]
    assert [line["headers"].get("Cookie") for line in harness.logs("/callback")] == [None, "visited=yes"]
    assert [grant.user for grant in harness.sign_in.grants] == [SAM]


def test_the_browser_stays_with_the_bridge_and_google(harness):
    with pytest.raises(HarnessError, match="neither the bridge nor Google"):
        harness.browse("about:blank")


def test_google_auth_refreshes_a_persons_token_over_http(harness):
    harness.use_sign_in("/callback")
    origin, client = harness.sandbox.url, {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
    with loopback_session() as http:
        reply = http.get(origin + AUTHORIZE_PATH, params=authorization(), allow_redirects=False)
        assert reply.headers["Location"].startswith(f"{CALLBACK}?state=s1&code=")
        form = {"code": harness.sign_in.grants[0].code, "redirect_uri": CALLBACK, "code_verifier": VERIFIER}
        granted = http.post(f"{origin}/token", {"grant_type": "authorization_code"} | form | client).json()
        credentials = Credentials(None, granted["refresh_token"], token_uri=f"{origin}/token", **client)
        credentials.refresh(Request(http))
        assert http.post(f"{origin}/revoke", {"token": credentials.token}).status_code == 200
    assert jwt.decode(credentials.id_token, harness.signer.certificates("oidc"), audience=CLIENT_ID)[
        "email_verified"
    ]


def test_a_secret_is_read_over_http(harness):
    url = f"{harness.sandbox.url}/v1/{harness.secrets.add('url', 'hi')}:access"
    with loopback_session() as http:
        reply = http.get(
            url, headers={"Authorization": f"Bearer {harness.sandbox.tokens.issue(CLOUD_SCOPE)}"}
        )
    assert reply.json()["payload"]["data"] == "aGk="
