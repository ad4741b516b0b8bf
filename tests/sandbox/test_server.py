import json
import threading

import pytest
import requests
from google.auth import jwt
from google.auth.transport.requests import Request
from google.oauth2.service_account import Credentials

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ENDPOINT_URL, Events
from bridge.sandbox.identity.oauth import ACCOUNT, PROJECT_NUMBER
from bridge.sandbox.identity.signer import CHAT_ACCOUNT, key_named
from bridge.sandbox.serving.server import Sandbox
from bridge.sandbox.testbed.process import loopback_session
from tests.sandbox.drivers import SESSION, text_of

CHAT_SCOPE = "https://www.googleapis.com/auth/chat.bot"
CLOUD_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
OIDC_KEYS = "/oauth2/v1/certs"
CHAT_KEYS = f"/service_accounts/v1/metadata/x509/{CHAT_ACCOUNT}"


@pytest.fixture
def sandbox():
    with Sandbox() as running:
        running.chat.hear(Events().message("Hello"))
        yield running


@pytest.fixture
def http(sandbox):
    with loopback_session() as session:
        session.headers["Authorization"] = f"Bearer {sandbox.tokens.issue(CHAT_SCOPE, CLOUD_SCOPE)}"
        yield session


def ask(sandbox, http, script, query="?alt=sse", **options):
    sandbox.assistant.queue(script)
    url = f"{sandbox.url}/v1beta/{SESSION}:streamChatAiAssistant{query}"
    return http.post(url, json={"message": "Hello"}, timeout=10, **options)


def get_space(sandbox, http, token):
    return http.get(f"{sandbox.url}/v1/spaces/Team", headers={"Authorization": token and f"Bearer {token}"})


def test_google_auth_gets_a_token_that_works_until_it_is_expired(sandbox, http):
    credentials = Credentials.from_service_account_info(sandbox.tokens.service_account(), scopes=[CHAT_SCOPE])
    credentials.refresh(Request(http))
    assert get_space(sandbox, http, credentials.token).status_code == 200
    sandbox.tokens.expire_tokens()
    assert (get_space(sandbox, http, credentials.token).status_code, sandbox.refusals) == (401, [])


@pytest.mark.parametrize(
    ("key", "change", "code"),
    [
        ("stranger", {}, "invalid_grant"),
        ("service-account", {"aud": "https://example.com"}, "invalid_grant"),
        ("service-account", {"iss": "other@example.com"}, "invalid_grant"),
        ("service-account", {"exp": 1}, "invalid_grant"),
        ("service-account", {"scope": ""}, "invalid_scope"),
    ],
)
def test_a_bad_assertion_gets_no_token(sandbox, http, key, change, code):
    url = f"{sandbox.url}/token"
    claims = {"iss": ACCOUNT, "aud": url, "scope": CHAT_SCOPE, "iat": 0, "exp": 2**40} | change
    form = {
        "grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer",
        "assertion": key_named(key).sign(claims),
    }
    assert http.post(url, form).json()["error"] == code


def test_a_missing_unknown_or_narrow_token_is_refused(sandbox, http):
    tokens = ["", "made-up", sandbox.tokens.issue(CLOUD_SCOPE)]
    assert [get_space(sandbox, http, token).status_code for token in tokens] == [401, 401, 403]
    chat_only = {"Authorization": f"Bearer {sandbox.tokens.issue(CHAT_SCOPE)}"}
    assert ask(sandbox, http, Script(), headers=chat_only).status_code == 403
    assert len(sandbox.refusals) == 4


@pytest.mark.parametrize(
    ("kind", "keys", "audience", "email"),
    [
        (
            "addon",
            OIDC_KEYS,
            ENDPOINT_URL,
            f"service-{PROJECT_NUMBER}@gcp-sa-gsuiteaddons.iam.gserviceaccount.com",
        ),
        ("classic", CHAT_KEYS, PROJECT_NUMBER, None),
        ("classic_url", OIDC_KEYS, ENDPOINT_URL, CHAT_ACCOUNT),
    ],
)
def test_signed_tokens_verify_against_the_published_keys(sandbox, http, kind, keys, audience, email):
    reply = http.get(sandbox.url + keys)
    assert jwt.decode(sandbox.signer.token(kind), reply.json(), audience=audience).get("email") == email
    assert "max-age=3600" in reply.headers["Cache-Control"]
    assert sandbox.certificate_fetches.total() == 1
    with pytest.raises(ValueError, match="signature"):
        jwt.decode(sandbox.signer.token(kind, forged=True), reply.json())


def test_claims_can_be_changed_or_left_out(sandbox):
    claims = jwt.decode(sandbox.signer.token(aud="other", email=None), verify=False)
    assert claims["aud"] == "other"
    assert "email" not in claims


def test_after_a_rotation_tokens_need_freshly_fetched_keys(sandbox, http):
    old = http.get(sandbox.url + OIDC_KEYS).json()
    sandbox.signer.rotate_keys()
    assert jwt.decode(sandbox.signer.token(), http.get(sandbox.url + OIDC_KEYS).json())["aud"] == ENDPOINT_URL
    with pytest.raises(ValueError, match="not found"):
        jwt.decode(sandbox.signer.token(), old)


@pytest.mark.parametrize(("framing", "gap"), [("sse", "\n\n"), ("sse_crlf", "\r\n\r\n")])
def test_sse_framing(sandbox, http, framing, gap):
    sandbox.assistant.switches.framing = framing
    reply = ask(sandbox, http, Script().say("né 🙂", chunk=2, every=0.01))
    blocks = reply.content.decode().split(gap)
    assert reply.headers["Content-Type"] == "text/event-stream"
    assert (": keep-alive" in blocks) == (framing == "sse_crlf")
    assert text_of(json.loads(block[5:]) for block in blocks if block.endswith("}")) == "né 🙂"


@pytest.mark.parametrize(("framing", "query"), [("json_array", "?alt=sse"), ("sse", "")])
def test_array_framing_also_wraps_an_error(sandbox, http, framing, query):
    sandbox.assistant.switches.framing = framing
    reply = ask(sandbox, http, Script().say("Hi"), query)
    assert (reply.headers["Content-Type"], text_of(reply.json())) == ("application/json", "Hi")
    sandbox.assistant.fail_next("stream", 429)
    assert ask(sandbox, http, Script(), query).json()[0]["error"]["code"] == 429


def test_a_stream_can_be_split_at_every_byte(sandbox, http):
    sandbox.assistant.switches.split_every_byte = True
    assert set(map(len, ask(sandbox, http, Script().say("🙂"), stream=True).iter_content(None))) == {1}


def test_an_error_can_follow_the_events_as_bare_text(sandbox, http):
    reply = ask(sandbox, http, Script().fail(14, form="error_text"))
    assert json.loads(reply.text.rpartition("\n\n")[2])["error"]["status"] == "UNAVAILABLE"


def test_a_cut_breaks_the_connection(sandbox, http):
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        ask(sandbox, http, Script().say("Hi").cut())


def test_a_cancel_ends_a_waiting_stream(sandbox, http):
    reply = ask(sandbox, http, Script().wait(3600), stream=True)
    http.post(f"{sandbox.url}/v1beta/{SESSION}:cancelAssistantTurn", json={})
    assert "turnCompleted" in reply.text


def test_a_client_that_hangs_up_in_silence_is_noticed(harness):
    with loopback_session() as http:
        http.headers["Authorization"] = f"Bearer {harness.sandbox.tokens.issue(CLOUD_SCOPE)}"
        ask(harness.sandbox, http, Script().silence().wait(3600), stream=True).close()
    assert harness.wait_for(lambda: harness.assistant.turns[0].clients == 0)


def test_a_lost_reply_drops_the_connection_after_the_write(sandbox, http):
    sandbox.chat.lose_next_reply("messages.create")
    with pytest.raises(requests.ConnectionError):
        http.post(f"{sandbox.url}/v1/spaces/Team/messages", json={"text": "Hi"})
    assert [message.text for message in sandbox.chat.app_messages()] == ["Hi"]


@pytest.mark.parametrize(
    ("content_type", "body"), [("application/json", "{"), ("text/plain", '{"text": "Hi"}')]
)
def test_a_body_must_be_json_and_say_so(sandbox, http, content_type, body):
    reply = http.post(f"{sandbox.url}/v1/spaces/Team/messages", body, headers={"Content-Type": content_type})
    assert "expected object" in reply.json()["error"]["message"]


def test_latency_holds_a_request_back(sandbox, http):
    sandbox.latency = 3600
    with pytest.raises(requests.Timeout):
        http.get(f"{sandbox.url}/v1/spaces/Team", timeout=0.05)
    assert sandbox.chat.calls == []


def test_a_latency_function_can_hold_back_the_reply_alone(sandbox, http):
    applied = threading.Event()
    sandbox.latency, sandbox.before_reply = lambda request: (0, 3600), lambda request: applied.set()
    with pytest.raises(requests.Timeout):
        http.get(f"{sandbox.url}/v1/spaces/Team", timeout=0.05)
    assert applied.wait(30)


def test_a_hook_runs_between_a_write_and_its_reply(sandbox, http):
    applied = threading.Event()
    sandbox.before_reply = lambda request: applied.set() if sandbox.chat.app_messages() else None
    http.post(f"{sandbox.url}/v1/spaces/Team/messages", json={"text": "Hi"})
    assert applied.is_set()


@pytest.mark.parametrize("length", ["absent", "sent"])
def test_a_file_streams_from_chat_into_storage(sandbox, http, length):
    sandbox.chat.switches.media_length = length
    sandbox.storage.buckets.add("files")
    name = sandbox.chat.upload("a.pdf", 3_000_000)["attachmentDataRef"]["resourceName"]

    def pieces():  # the download begins only once the upload is under way
        yield from http.get(f"{sandbox.url}/v1/media/{name}?alt=media", stream=True, timeout=10).iter_content(
            50_000
        )

    url = f"{sandbox.url}/upload/storage/v1/b/files/o?uploadType=media&name=in%2Fa.pdf"
    assert http.post(url, pieces(), timeout=10).json()["size"] == "3000000"
    assert list(sandbox.storage.objects) == ["gs://files/in/a.pdf"]


def test_a_download_that_breaks_off_is_seen_to(sandbox, http):
    name = sandbox.chat.upload("a.pdf", 900, cut_after=100)["attachmentDataRef"]["resourceName"]
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        http.get(f"{sandbox.url}/v1/media/{name}?alt=media", timeout=10)


def test_a_repeated_query_parameter_keeps_every_value(sandbox, http):
    sandbox.storage.buckets.add("files")
    asked = {"permissions": ["storage.objects.create", "storage.buckets.get"]}
    reply = http.get(f"{sandbox.url}/storage/v1/b/files/iam/testPermissions", params=asked)
    assert reply.json()["permissions"] == asked["permissions"]
