"""A schedule that never comes to rest fails with its seed, whichever way it goes on."""

import pytest

from bridge.relay.turns.run import TurnRun
from tests.simulation import __main__ as command
from tests.simulation import promises
from tests.simulation.schedule import Schedule, Violation

SEED = 2


@pytest.fixture(autouse=True)
def _small_budget(monkeypatch):
    monkeypatch.setattr(promises, "MAX_WORK", 50_000)


def test_the_schedule_itself_comes_to_rest():
    assert promises.run_and_check(SEED).world.assistant.turns


@pytest.mark.parametrize("pause", [0, 1e-6], ids=["never waits", "barely waits"])
def test_a_turn_that_loops(monkeypatch, pause):
    monkeypatch.setattr(TurnRun, "step", lambda run: pause)
    with pytest.raises(Violation, match=f"seed {SEED}: NeverRests"):
        promises.run_and_check(SEED)


def test_people_who_always_find_another_card_to_click(monkeypatch):
    monkeypatch.setattr(Schedule, "_click_cards", lambda schedule: True)
    with pytest.raises(Violation, match=f"seed {SEED}: NeverRests"):
        promises.run_and_check(SEED)


def test_a_loop_that_never_reads_the_clock(monkeypatch):
    def spin(run):
        while True:
            pass

    monkeypatch.setattr(TurnRun, "step", spin)
    monkeypatch.setattr(command, "MAX_CPU_SECONDS", 0.3)
    with pytest.raises(Violation, match=rf"seed {SEED}: NeverRests: .* of CPU"):
        command.run_and_check(SEED)
