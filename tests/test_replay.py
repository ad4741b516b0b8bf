import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bridge.sandbox.chat import Message, Stream
from bridge.sandbox.events import Events, person, thread_of
from bridge.sandbox.replaying.case import Case
from bridge.sandbox.replaying.player import Player

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
MENTION = EXAMPLES / "mention.json"
TURN = EXAMPLES / "explain-app.json"


@pytest.fixture
def replay(tmp_path):
    def run(*arguments, **settings):
        command = [sys.executable, "-m", "bridge", "replay", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True
        )

    return run


@pytest.fixture
def save(tmp_path):
    def write(name, value, encoding="utf-8"):
        (tmp_path / name).write_text(json.dumps(value, indent=2), encoding, newline="\r\n")
        return name

    return write


def test_the_example_is_shown_as_chat_would_show_it(replay):
    result = replay(MENTION, "--turn", TURN, "--speed", "50")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("answers customers' questions about orders and returns") == 1
    for part in (
        "what does our support agent do?",
        "▸ ",
        "[1] Bike Shop Support",
        "┃ Bike Shop Support at a",
    ):
        assert part in result.stdout
    assert "/apps/bike-shop-support" in result.stdout.partition("Sources")[2]
    assert not any(raw in result.stdout for raw in ("**", "###", "<chat-", "\x1b"))


def test_events_from_any_sender_are_played_in_order_with_a_scripted_answer(replay, save):
    events, kim = Events("classic"), person("Kim", "kim@example.org")
    first = events.message("One", user=kim)
    second = events.message("Two", user=kim, thread=thread_of(first))
    files = save("1.json", first, "utf-16"), save("2.json", second, "utf-8-sig")
    report = json.loads(replay(*files, "--json", "--speed", "50", BRIDGE_STREAMS="off").stdout)
    assert report["turns"] == [{"message": text, "ending": "completed"} for text in ("One", "Two")]
    assert sum("scripted answer" in message["readable"] for message in report["messages"]) == 2
    assert report["streams"] == report["refusals"] == []


def test_a_stop_is_aimed_at_the_live_stream_once_text_shows(replay, save):
    anchor = Message(name="spaces/Other/messages/A.A", thread="", created=0, sender=person("Alex"))
    old = Stream(name="spaces/Other/streamMessages/Old", anchor=anchor, created=0, expires=0, progress="")
    stop = save("stop.json", Events().stop(old, with_user_and_space=True))
    turn = [
        {"eventTime": "2026-01-01T00:00:00Z", "textChunk": "Early words.\n\nMore "},
        {"eventTime": "2026-01-01T00:10:00Z", "textChunk": "Late words."},
    ]
    result = replay(MENTION, stop, "--turn", save("turn.json", turn), "--json", "--speed", "20")
    report = json.loads(result.stdout)
    [message] = report["messages"]
    assert (result.returncode, report["turns"][0]["ending"]) == (0, "cancelled")
    assert "Early words" in message["text"]
    assert "Late words" not in message["text"]


def test_an_event_that_the_bridge_rejects_fails_the_replay(replay, save):
    result = replay(save("broken.json", {"type": "MESSAGE", "message": 7}), "--turn", TURN)
    assert result.returncode == 1
    assert "broken.json: the bridge rejected this event with 400" in result.stderr
    assert "explain-app.json was not played" in result.stderr


def test_an_ascii_terminal_gets_stand_ins_for_what_it_cannot_show(replay):
    result = replay(MENTION, "--turn", TURN, "--speed", "100", PYTHONIOENCODING="ascii")
    assert result.returncode == 0
    assert "? It hands returns" in result.stdout


def test_a_refusal_by_the_sandbox_fails_the_replay(harness):
    harness.chat.accept_reply(harness.events.removed(), {"text": "Bye"})
    [problem] = Player(Case(MENTION, MENTION), harness).problems
    assert problem.startswith("The sandbox refused reply spaces/Team: 400 ")


def test_a_wrong_file_is_named_without_a_traceback_or_its_escapes(replay):
    result = replay("gone\x1b[2J.json")
    assert (result.returncode, result.stderr) == (2, "gone\ufffd[2J.json: No such file or directory.\n")


def test_a_speed_must_be_above_zero(replay):
    result = replay(MENTION, "--speed", "0")
    assert result.returncode == 2
    assert "above 0" in result.stderr
