"""examples/oncall.py, as a team would use it: from its own folder, against an installed chat-bridge."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bridge.cli.demo import playground_on
from bridge.sandbox.events import SAM, Events
from examples import oncall
from tests.api.parts import shown, skip_time
from tests.scenes import click, read, reply_to, say

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def folder(tmp_path):
    """A team's folder, outside the checkout."""
    (tmp_path / "team").mkdir()
    for name in ("oncall.py", "test_oncall.py", "oncall.jsonl"):
        shutil.copy(ROOT / "examples" / name, tmp_path / "team")
    return tmp_path / "team"


def run(folder, *command, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    return subprocess.run(
        command,
        cwd=folder,
        env=environment | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_its_own_tests_pass_against_a_wheel_and_fail_when_a_reply_changes(folder, tmp_path):
    installed = tmp_path / "installed"
    install = run(folder, sys.executable, "-m", "pip", "install", "--no-deps", "--target", installed, ROOT)
    assert install.returncode == 0, install.stdout
    where = run(folder, sys.executable, "-c", "import bridge; print(bridge)", PYTHONPATH=str(installed))
    assert str(installed) in where.stdout

    tests = run(folder, sys.executable, "-m", "pytest", PYTHONPATH=str(installed))
    assert "2 passed" in tests.stdout

    source = folder / "oncall.py"
    source.write_text(source.read_text().replace("Nobody is on call now", "No one is on call"))
    replay = installed / "bin/chat-bridge", "replay", "--check", "oncall.jsonl"
    changed = run(folder, *replay, PYTHONPATH=str(installed), BRIDGE_FEATURES="oncall")
    assert changed.returncode == 1
    assert "+No one is on call" in changed.stdout


def test_a_recording_of_its_command_fails_on_a_bridge_without_it(chat_bridge, folder, monkeypatch):
    monkeypatch.chdir(folder)
    chat_bridge.settings |= {"BRIDGE_FEATURES": "oncall", "BRIDGE_RECORD": str(folder / "recordings")}
    chat_bridge.send("/oncall 8")
    [recording] = (folder / "recordings").glob("*.jsonl")
    update = run(folder, sys.executable, "-m", "bridge", "replay", "--update", recording)
    assert update.returncode == 1
    assert "Set BRIDGE_FEATURES=oncall" in update.stdout
    assert '"expected"' not in recording.read_text()


def test_a_bare_event_of_its_command_fails_on_a_bridge_without_it(folder):
    (folder / "event.json").write_text(json.dumps(Events().slash_command("/oncall", 100)))
    replay = run(folder, sys.executable, "-m", "bridge", "replay", "--update", "event.json")
    assert replay.returncode == 1
    assert "has no command with the id 100" in replay.stdout


def test_the_playground_offers_its_command(harness):
    harness.settings["BRIDGE_FEATURES"] = "examples.oncall"
    assert playground_on(harness, speed=1)._facts.commands["/oncall"] == 100


def test_a_shift_is_handed_over_and_shown_on_the_welcome(world, install):
    install(oncall.FEATURE)
    say(world, "/oncall 1")
    stale = world.events.click(world.answers[0], "End shift")
    say(world, "/oncall 2", user=SAM)
    assert reply_to(world, stale).readable == "That shift has ended."
    skip_time(world, 3700)
    assert shown(world) == ["Alex Example handed over to Sam Example.", "Sam Example is on call."]
    assert "On call: Sam Example" in read(reply_to(world, world.events.added()))
    click(world, world.answers[1], "End shift", SAM)
    assert "On call: Nobody" in read(say(world, "/oncall"))


@pytest.mark.parametrize("hours", ["0", "169", "1.5", "soon"])
def test_it_refuses_what_is_not_a_number_of_hours(world, install, hours):
    install(oncall.FEATURE)
    assert say(world, f"/oncall {hours}").readable == oncall.USAGE
    assert world.answers == []
