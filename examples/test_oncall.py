"""Tests oncall.py against a real bridge in the sandbox. Run it with: pytest test_oncall.py"""

from pathlib import Path

import pytest

from bridge.sandbox.events import SAM

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def _with_the_feature(chat_bridge, monkeypatch):
    monkeypatch.chdir(HERE)
    chat_bridge.settings["BRIDGE_FEATURES"] = "oncall"


def test_a_shift_is_taken_and_only_its_owner_ends_it(chat_bridge):
    chat_bridge.send("/help")
    assert "/oncall: See who is on call" in chat_bridge.text

    [card] = chat_bridge.send("/oncall 8")
    assert card.readable == "Alex Example is on call."

    chat_bridge.click("End shift", user=SAM)
    assert card.readable == "Alex Example is on call."

    chat_bridge.click("End shift")
    assert card.readable == "Alex Example's shift ended early."


def test_a_shift_ends_when_its_time_is_up(chat_bridge):
    """A replay moves the bridge's clock, so the recording's hour takes no time."""
    chat_bridge.replay(HERE / "oncall.jsonl")
