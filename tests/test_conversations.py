"""Whole conversations through the pytest plugin, as a team would test them."""

from pathlib import Path

import pytest

from bridge.sandbox.assistant import Script, question
from bridge.sandbox.events import DM
from bridge.sandbox.replaying.player import Player
from bridge.sandbox.replaying.reading import read_cases
from bridge.sandbox.testbed.process import HarnessError

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.jsonl")), ids=lambda path: path.stem)
def test_a_recording_gives_its_expected_messages(chat_bridge, path):
    chat_bridge.replay(path)
    assert len(chat_bridge.messages) == path.read_bytes().count(b'{"expected"')


def test_a_recording_of_version_1_still_plays(harness):
    """The file is frozen, and the bridge's wording is not, so only what was recorded is looked for."""
    [case] = read_cases([FIXTURES / "released" / "version-1.jsonl"])
    player = Player(case, harness)
    player.play()
    assert (player.problems, player.notes, len(case.expected)) == ([], [], 7)
    assert [(turn.message, turn.text, turn.cancel_hit) for turn in harness.assistant.turns] == [
        ("Rename the app.", "Shall I rename it?", False),
        ("", "Renamed.", False),
        ("Go on and on.", "Early words.\n\n", True),
    ]
    assert harness.assistant.turns[1].request["confirmationResponse"]["confirmed"] is True
    labels = {button["text"] for message in harness.chat.app_messages() for button in message.buttons}
    assert {"Explain this app", "Retry"} <= labels
    assert any("'text': 'Go on'" in str(call.request.body) for call in harness.chat.calls)


def test_a_recording_of_version_2_still_plays(harness):
    [case] = read_cases([FIXTURES / "released" / "version-2.jsonl"])
    player = Player(case, harness)
    player.play()
    assert (player.problems, player.notes) == ([], [])
    assert len(harness.assistant.turns) == len(case.turns)
    assert {"agents.patch", "sessions.runSession"} <= {
        call.method for call in harness.studio.calls if call.applied
    }
    assert [grant.state for grant in harness.sign_in.grants] == ["active", "active", "revoked"]
    shown = str(player.shown)
    assert all(each in shown for each in ("Website chat", "is 60 days from delivery", "Return too late"))


def test_a_file_a_form_and_a_stop_in_a_dm_without_streams(chat_bridge):
    chat_bridge.settings["BRIDGE_STREAMS"] = "off"
    chat_bridge.space = DM
    asking = Script().say("One thing first.").ask(question("Which channel?", "Voice", "Chat"))
    chat_bridge.send("Plan from this", files={"notes.txt": b"Notes"}, reply=asking)
    with pytest.raises(HarnessError, match=r"(?s)sees no button 'Approve'.*Which channel\?"):
        chat_bridge.click("Approve")
    slow = Script().say("Chat it is.\n\n").wait(600)
    chat_bridge.click("Send answers", form={"choice0": "1"}, reply=slow, wait=False)
    chat_bridge.wait_for("Chat it is.")
    [answer] = chat_bridge.stop()
    assert (answer.readable, answer.stream) == ("Chat it is.\n\nStopped.", "")
    first, second = chat_bridge.harness.assistant.turns
    assert first.request["attachedGcsUris"][0].endswith("/notes.txt")
    assert second.message == "> Which channel?\nChat"
