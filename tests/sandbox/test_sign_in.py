from base64 import b64encode
from urllib.parse import parse_qsl, urlsplit

import pytest
from google.auth import jwt

from bridge.sandbox.assistant import FakeAssistant
from bridge.sandbox.base.wire import Request
from bridge.sandbox.events import ALEX, SAM
from bridge.sandbox.identity.oauth import TokenEndpoint
from bridge.sandbox.identity.sign_in import AUTHORIZE_PATH, CLIENT_ID, CLIENT_SECRET, FakeSignIn
from bridge.sandbox.identity.signer import Signer
from tests.sandbox.drivers import CALLBACK, CES_SCOPE, SESSION, VERIFIER, authorization


class Client:
    def __init__(self):
        self.now = 1000.0
        tokens = TokenEndpoint("", self.clock)
        self.fake = FakeSignIn(self.clock, tokens, Signer("1", "", self.clock))
        self.fake.redirect_uris.add(CALLBACK)
        self.assistant = FakeAssistant(self.clock, None, tokens.check)

    def clock(self):
        return self.now

    def authorize(self, **changes):
        reply = self.fake.handle(Request("GET", AUTHORIZE_PATH, authorization(**changes)))
        return dict(parse_qsl(urlsplit(reply.headers["Location"]).query))

    def token(self, headers=None, **form):
        form = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET} | form
        return self.fake.handle(Request("POST", "/token", {}, headers or {}, form)).body

    def claim(self, given, **changes):
        form = {"code": given, "redirect_uri": CALLBACK, "code_verifier": VERIFIER}
        return self.token(**{"grant_type": "authorization_code"} | form | changes)

    def sign_in(self, **changes):
        return self.claim(self.authorize(**changes)["code"])

    def refresh(self, granted, **form):
        return self.token(grant_type="refresh_token", refresh_token=granted["refresh_token"], **form)

    def ask(self, granted, **fields):
        headers = {"authorization": f"Bearer {granted['access_token']}"}
        path = f"/v1beta/{SESSION}:streamChatAiAssistant"
        self.assistant.handle(Request("POST", path, {}, headers, {"message": "Hi", **fields}))
        return self.assistant.calls[-1]


@pytest.fixture
def client():
    return Client()


def claims(granted):
    return jwt.decode(granted["id_token"], verify=False)


def test_whoever_signs_in_is_named_by_the_id_token_and_acts_as_themselves(client):
    client.fake.user = SAM
    granted = client.sign_in(nonce="n1")
    named = claims(granted)
    assert (f"users/{named['sub']}", named["email"], named["aud"], named["nonce"]) == (
        SAM["name"],
        SAM["email"],
        CLIENT_ID,
        "n1",
    )
    assert client.ask(granted).caller == client.ask(client.refresh(granted)).caller == SAM["email"]
    assert {granted[key] for key in granted if key.endswith("_token")} < set(client.fake.issued)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"client_id": "other"}, "invalid_client"),
        ({"redirect_uri": CALLBACK + "/"}, "redirect_uri_mismatch"),
        ({"response_type": "token"}, "response_type"),
        ({"state": ""}, "state"),
        ({"code_challenge": ""}, "S256"),
        ({"code_challenge_method": "plain"}, "S256"),
        ({"access_type": "forever"}, "access_type"),
        ({"scope": ""}, "invalid_scope"),
        ({"scope": "https://www.googleapis.com/auth/chat.bot"}, "invalid_scope"),
    ],
)
def test_a_malformed_authorization_redirects_nowhere(client, change, words):
    reply = client.fake.handle(Request("GET", AUTHORIZE_PATH, authorization(**change)))
    assert reply.status == 400
    assert reply.headers == {}
    assert words in reply.body


def test_consent_can_be_refused(client):
    client.fake.consent = "refused"
    assert client.authorize() == {"state": "s1", "error": "access_denied"}


def test_partial_consent_gives_a_token_that_opens_nothing(client):
    client.fake.consent = "partial"
    granted = client.sign_in()
    assert CES_SCOPE not in granted["scope"]
    assert client.ask(granted).status == 403


def test_a_test_can_choose_the_scope_that_is_withheld(client):
    cloud = "https://www.googleapis.com/auth/cloud-platform"
    client.fake.consent, client.fake.withheld = "partial", {cloud}
    granted = client.sign_in(scope=f"{CES_SCOPE} {cloud}")
    assert (client.ask(granted).status, client.ask(granted, attachedGcsUris=["gs://b/o"]).status) == (
        200,
        403,
    )


def test_the_id_token_and_its_email_need_their_scopes(client):
    assert "id_token" not in client.sign_in(scope=CES_SCOPE)
    assert "email" not in claims(client.sign_in(scope="openid"))


def test_a_refresh_token_needs_offline_access_and_a_fresh_consent(client):
    asked = [{"access_type": ""}, {}, {"prompt": "consent"}]
    assert ["refresh_token" in client.sign_in(**change) for change in asked] == [False, False, True]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"client_secret": "wrong"}, "invalid_client"),
        ({"code": "made-up"}, "invalid_grant"),
        ({"code_verifier": "x" * 43}, "invalid_grant"),
        ({"redirect_uri": CALLBACK + "/"}, "redirect_uri_mismatch"),
        ({"grant_type": "password"}, "unsupported_grant_type"),
    ],
)
def test_a_wrong_exchange_is_refused(client, change, code):
    assert client.claim(client.authorize()["code"], **change)["error"] == code
    assert len(client.fake.refusals) == 1


def test_the_client_may_authenticate_by_header(client):
    basic = {"authorization": "Basic " + b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()}
    assert "access_token" in client.claim(client.authorize()["code"], headers=basic, client_secret="")


@pytest.mark.parametrize(("lost", "mistakes"), [(0, 1), (1, 0)])
def test_a_code_works_once_and_a_repeat_is_a_mistake_unless_the_reply_was_lost(client, lost, mistakes):
    code = client.authorize()["code"]
    client.fake.lose_next_reply("token", times=lost)
    client.claim(code)
    assert (client.claim(code)["error"], len(client.fake.refusals)) == ("invalid_grant", mistakes)


def test_a_code_expires(client):
    code = client.authorize()["code"]
    client.now += 600
    assert client.claim(code)["error"] == "invalid_grant"


def test_a_refresh_cannot_widen_the_grant(client):
    assert client.refresh(client.sign_in(), scope="profile")["error"] == "invalid_scope"


@pytest.mark.parametrize(("end", "status"), [("revoke", 401), ("expire", 200)])
def test_a_grant_can_be_revoked_or_expire_for_one_person(client, end, status):
    granted = client.sign_in()
    client.fake.user = SAM
    others = client.sign_in()
    getattr(client.fake, end)(ALEX)
    assert (client.refresh(granted)["error"], client.ask(granted).status) == ("invalid_grant", status)
    assert (client.ask(client.refresh(others)).status, client.fake.refusals) == (200, [])


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_revoking_either_token_ends_the_grant(client, kind):
    granted = client.sign_in()
    request = Request("POST", "/revoke", body=f"token={granted[kind]}")
    assert [client.fake.handle(request).status for _ in range(2)] == [200, 400]
    assert (client.refresh(granted)["error"], client.ask(granted).status) == ("invalid_grant", 401)
