"""A real server, with verification on, from its start to a committed answer."""

import json
import re

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.testbed.process import HarnessError, loopback_session
from tests.scenes import is_report
from tests.story import flowing, numbers, upto


def only_words(text):
    return re.findall(r"[^\W_]+", text)


def assert_every_word_once(source, shown):
    """A wide table's headings are repeated as labels, so they are left out on both sides."""
    headings = set(only_words(" ".join(re.findall(r"^(\|.*\|)\n\|[ :|-]+\|$", source, re.MULTILINE))))
    source, shown = ([word for word in only_words(text) if word not in headings] for text in (source, shown))
    assert shown == source


def test_each_recorded_turn_ends_as_one_committed_message(harness, gunicorn, shared):
    texts = {
        n: (shared / "streams" / f"{n}.json").read_text("utf-8")
        for n in ("chat_sse", "card_confirm", "lro_resume")
    }
    app = re.search(r"projects/[\w-]+/locations/[\w-]+/apps/[\w-]+", texts["chat_sse"])[0]
    gunicorn(BRIDGE_APP=app)
    messages = {}
    for (name, text), framing in zip(texts.items(), ("sse", "sse_crlf", "json_array"), strict=True):
        events, harness.assistant.switches.framing = json.loads(text), framing
        shown = harness.ask("Tell me.", Script.from_events(events, speed=40))
        [message] = messages[name] = [each for each in shown if not is_report(each)]
        assert_every_word_once("".join(event.get("textChunk", "") for event in events), message.readable)
        assert not re.search(r"###|\*\*|^---$", message.readable, re.MULTILINE)
        assert message.stream
        assert message.steps
        assert message.sources[0]["uri"] == f"https://ces.cloud.google.com/{app}"
        returned = json.dumps([event.get("toolResponse") for event in events], ensure_ascii=False)
        for [source] in message.citations.values():
            assert f'"{source["title"]}"' in returned
            assert source["title"] in message.readable
    assert messages["chat_sse"][0].citations
    assert messages["lro_resume"][0].cards
    assert (harness.refusals, harness.chat.open_streams) == ([], [])


def test_stop_in_either_format_reaches_the_assistant_and_ends_the_stream(harness, gunicorn):
    gunicorn()
    for harness.events.format in ("addon", "classic"):
        harness.assistant.queue(flowing(5000, 100))
        harness.deliver(harness.events.message("Hello"))
        assert harness.press_stop().json() == {}
        harness.settle()
        assert harness.assistant.turns[-1].cancel_hit
        assert harness.chat.streams[-1].message.readable.endswith("Stopped.")
    assert (len(harness.assistant.cancels), harness.refusals) == (2, [])


def test_bad_requests_are_refused_and_the_server_goes_on(harness, gunicorn):
    bridge, token, large = gunicorn(), harness.signer.token(), b" " * (1024 * 1024 + 1)
    event = json.dumps(harness.events.message("Hello")).encode()
    assert harness.post(b"not an event", token=token).status_code == 400
    assert harness.post(event, token="").status_code == 401
    assert harness.post(event, token=harness.signer.token(forged=True)).status_code == 401
    assert harness.post(large, token=token).status_code == 413
    with loopback_session() as http:
        chunked = http.post(bridge.url, iter([event, large]), headers={"Authorization": f"Bearer {token}"})
    assert chunked.status_code == 413
    assert harness.assistant.calls == []
    assert len(harness.ask("Hello")) == 1
    assert harness.sandbox.certificate_fetches == {"oidc": 1, "chat": 1}  # both at the start


def test_an_access_token_that_expires_in_mid_answer_is_renewed(harness):
    harness.assistant.switches.split_every_byte = True
    harness.assistant.queue(flowing(100, 1).cut(at=0.75))
    harness.sandbox.before_reply = lambda request: (
        "append" in request.path
        and len(harness.sandbox.tokens.issued) < 3
        and harness.sandbox.tokens.expire_tokens()
    )
    [message] = harness.ask("Hello")
    assert (numbers(message), len(harness.assistant.turns), len(harness.chat.streams)) == (upto(100), 1, 1)
    assert len(harness.sandbox.tokens.issued) > 1


def test_logs_are_json_and_hold_no_text_or_token(harness):
    event, token = harness.events.message("private-question"), harness.signer.token()
    harness.assistant.queue(Script().think("private-thought").say("private-answer").cut().wait(0.2))
    harness.deliver(event, token=token)
    harness.settle()
    kept = b"".join(path.read_bytes() for path in harness.folder.glob("bridge.db*")).decode("latin-1")
    secrets = [token, event["authorizationEventObject"]["userOAuthToken"], *harness.sandbox.tokens.issued]
    secrets += ["private-thought", "private-answer"]
    assert [secret for secret in secrets if secret in harness.output + kept] == []
    assert "private-question" not in harness.output
    assert all(
        {"severity", "time", "message"} <= json.loads(line).keys() for line in harness.output.splitlines()
    )
    assert {path.stat().st_mode & 0o077 for path in harness.folder.glob("bridge.db*")} == {0}


def test_a_question_is_gone_from_the_databases_files_once_it_is_answered(harness):
    harness.ask("private-question")
    harness.bridge.kill()
    assert [p.name for p in harness.folder.glob("bridge.db*") if b"private-question" in p.read_bytes()] == []


@pytest.mark.parametrize("command", ["gunicorn", "serve"])
def test_all_mistakes_in_the_settings_are_listed_at_once_without_a_traceback(harness, gunicorn, command):
    wrong = {
        "BRIDGE_APP": "",
        "BRIDGE_ALLOW": "alex",
        "BRIDGE_PROJECT_NUMBER": "demo",
        "BRIDGE_STREAMS": "no",
    }
    with pytest.raises(HarnessError, match="did not start"):
        gunicorn(**wrong) if command == "gunicorn" else harness.start_bridge(wrong)
    assert [harness.output.count(name) for name in wrong] == [1] * len(wrong)
    assert "Traceback" not in harness.output


def test_a_wrong_port_is_listed_with_the_other_mistakes(harness):
    with pytest.raises(HarnessError, match="PORT"):
        harness.start_bridge({"PORT": "http", "BRIDGE_ALLOW": "alex"})
    assert "BRIDGE_ALLOW" in harness.output
