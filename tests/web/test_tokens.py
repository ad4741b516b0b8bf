"""Which tokens pass, what a refusal logs, and how often the keys are fetched."""

import io
import threading
import time
from types import SimpleNamespace

import pytest

from bridge.base import deadline, renewal
from bridge.base.logs import JsonFormatter
from bridge.sandbox.base.wire import Reply

OTHER_ADD_ON = "service-999@gcp-sa-gsuiteaddons.iam.gserviceaccount.com"


def refusal(webhook, caplog, token, **options):
    """Returns the log line of a request that must get 401."""
    assert (webhook.post(token, **options).status_code, webhook.handled) == (401, [])
    [line] = [JsonFormatter().format(record) for record in caplog.records]
    assert token not in line
    return line


def test_add_on_and_classic_tokens_both_pass_with_no_mode_to_choose(webhook):
    tokens = [webhook.token("addon"), webhook.token("classic"), webhook.token(iss="accounts.google.com")]
    assert [webhook.post(token).status_code for token in tokens] == [200] * 3
    assert len(webhook.handled) == 3


@pytest.mark.parametrize(
    ("kind", "claim", "value", "setting"),
    [
        ("addon", "aud", "https://other.example.com/", "BRIDGE_URL"),
        ("addon", "aud", None, "BRIDGE_URL"),
        ("addon", "email", None, "BRIDGE_PROJECT_NUMBER"),
        ("classic", "aud", "999", "BRIDGE_PROJECT_NUMBER"),
    ],
)
def test_a_refusal_logs_the_claim_that_failed_and_the_setting_to_change(
    webhook, caplog, kind, claim, value, setting
):
    line = refusal(webhook, caplog, webhook.token(kind, **{claim: value}))
    assert f'"claim": "{claim}"' in line
    assert setting in line


def test_a_validly_signed_token_for_our_url_from_another_projects_add_on(webhook, caplog):
    assert '"claim": "email"' in refusal(webhook, caplog, webhook.token(email=OTHER_ADD_ON))


def test_a_forged_host_header_that_matches_the_tokens_audience(webhook, caplog):
    token = webhook.token(aud="https://other.example.com/")
    headers = {"Host": "other.example.com", "X-Forwarded-Host": "other.example.com"}
    assert '"claim": "aud"' in refusal(webhook, caplog, token, headers=headers)


def test_the_classic_endpoint_url_token_is_refused_with_the_option_to_pick(webhook, caplog):
    line = refusal(webhook, caplog, webhook.token("classic_url"))
    assert "Authentication Audience" in line
    assert "Project Number" in line


@pytest.mark.parametrize(
    ("kind", "options", "claim"),
    [
        ("addon", {"forged": True}, "signature"),
        ("classic", {"forged": True}, "signature"),
        ("addon", {"iss": "https://example.com"}, "iss"),
        ("addon", {"iss": None}, "iss"),
        ("addon", {"iss": "chat@system.gserviceaccount.com", "aud": "123456789012"}, "signature"),
        ("addon", {"email_verified": False}, "email_verified"),
        ("addon", {"iat": 1, "exp": 2}, "exp"),
        ("classic", {"iat": 1, "exp": 2}, "exp"),
        ("classic", {"iat": 2**33, "exp": 2**34}, "exp"),
        ("classic", {"exp": None}, "signature"),
        ("classic", {"exp": "soon"}, "signature"),
    ],
)
def test_a_token_that_is_not_chats_is_refused(webhook, caplog, kind, options, claim):
    assert f'"claim": "{claim}"' in refusal(webhook, caplog, webhook.token(kind, **options))


def test_a_clock_that_is_a_few_seconds_behind_is_forgiven(webhook):
    assert webhook.post(webhook.token(iat=int(time.time()) + 15)).status_code == 200


@pytest.mark.parametrize(
    "header",
    [
        "",
        "Bearer",
        "Basic YTpi",
        "Bearer a.b.c",
        "Bearer ..",
        "Bearer é.é.é",
        "Bearer W10.W10.",
        "Bearer e30.MQ.",
    ],
)
def test_a_header_that_holds_no_token_gets_401(webhook, header):
    assert webhook.post(headers={"Authorization": header}).status_code == 401


def test_a_signature_that_cloud_run_removed_is_explained(webhook, caplog):
    token = webhook.token().rpartition(".")[0] + ".SIGNATURE_REMOVED_BY_GOOGLE"
    assert "--no-invoker-iam-check" in refusal(webhook, caplog, token)


def test_a_bad_token_gets_401_before_the_body_is_read(webhook):
    body = io.BytesIO(b"x" * 2_000_000)
    reply = webhook.post(webhook.token(forged=True), input_stream=body)
    assert (reply.status_code, body.tell()) == (401, 0)


def test_keys_are_kept_for_as_long_as_google_says(webhook):
    webhook.sandbox.certificate_max_age = 500
    for webhook.now, fetches in ((0, 1), (499, 1), (501, 2)):
        assert [webhook.post(webhook.token(kind)).status_code for kind in ("addon", "classic")] == [200, 200]
        assert webhook.sandbox.certificate_fetches == {"oidc": fetches, "chat": fetches}


def test_a_new_key_is_fetched_but_unknown_keys_cannot_cause_a_fetch_each(webhook):
    webhook.post()
    webhook.sandbox.signer.rotate_keys()
    for _ in range(5):
        webhook.post()
    assert webhook.sandbox.certificate_fetches["oidc"] <= 2
    webhook.now += 31
    assert webhook.post().status_code == 200


def test_old_keys_serve_while_google_is_out_of_reach(webhook):
    webhook.post()
    webhook.sandbox.handle = lambda request: Reply(503, "down")
    webhook.now += 4000
    assert webhook.post().status_code == 200


@pytest.mark.parametrize("reply", [Reply(503, "down"), Reply(200, "<html>")], ids=["error", "not JSON"])
def test_without_any_keys_chat_is_asked_to_deliver_again(webhook, reply):
    webhook.sandbox.handle = lambda request: reply
    assert (webhook.post().status_code, webhook.handled) == (503, [])
    del webhook.sandbox.handle
    webhook.now += 31
    assert webhook.post().status_code == 200


@pytest.fixture
def held_keys(webhook):
    """Google doesn't reply between `hold` and the test's end, or until `release` is set."""
    asked, release = threading.Event(), threading.Event()

    def hold():
        webhook.sandbox.before_reply = lambda request: (asked.set(), release.wait())

    yield SimpleNamespace(hold=hold, asked=asked, release=release)
    release.set()


def test_old_keys_serve_while_google_is_slow(webhook, held_keys, monkeypatch):
    monkeypatch.setattr(renewal, "STARTER_WAIT_SECONDS", 0)
    webhook.post()
    held_keys.hold()
    webhook.now += 4000
    assert [webhook.post().status_code for _ in range(5)] == [200] * 5
    assert held_keys.asked.wait(30)
    webhook.sandbox.signer.rotate_keys()
    with deadline.within(0.02, time.monotonic):  # it would be a 401 if the fetch were over
        assert (webhook.post().status_code, webhook.sandbox.certificate_fetches["oidc"]) == (503, 2)


def test_requests_without_keys_share_one_fetch_and_each_leaves_at_its_deadline(webhook, held_keys):
    held_keys.hold()
    for _ in range(3):
        with deadline.within(0.02, time.monotonic):
            assert webhook.post().status_code == 503
    held_keys.release.set()
    assert (webhook.post().status_code, webhook.sandbox.certificate_fetches["oidc"]) == (200, 1)
