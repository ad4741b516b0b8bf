"""Reads that are made at the same time, on a simulated clock."""

import pytest

from bridge.base import deadline, overlap
from tests.simulation.scheduler import EPOCH, Scheduler, SimulatedRuntime


@pytest.fixture
def runtime():
    return SimulatedRuntime(Scheduler())


def outcome_of(runtime, work):
    """Run `work` on a thread, and return its result or error, and the simulated seconds that it took."""
    outcomes = []

    def run():
        try:
            result = work()
        except ValueError as error:
            result = error
        outcomes.append((result, runtime.now() - EPOCH))

    runtime.spawn("test", run)
    runtime._scheduler.run(100)
    return outcomes[0]


@pytest.mark.parametrize(
    ("pauses", "expected"), [([], 0), ([3, 1, 2], 3), ([1] * (overlap.MAX_AT_ONCE + 1), 2)]
)
def test_a_limited_number_run_at_once_and_results_keep_their_order(runtime, pauses, expected):
    def read(pause):
        runtime.sleep(pause)
        return pause

    results, seconds = outcome_of(runtime, lambda: overlap.each(runtime, read, pauses))
    assert results == pauses
    assert seconds == expected


def test_after_a_failure_no_read_begins_and_none_is_left_running(runtime):
    begun = []

    def read(number):
        begun.append(number)
        runtime.sleep({1: 2, 2: 1}.get(number, 5))
        if number in (1, 2):
            raise ValueError(number)

    error, seconds = outcome_of(runtime, lambda: overlap.each(runtime, read, range(20)))
    assert error.args == (1,)
    assert seconds == 5
    assert len(begun) == overlap.MAX_AT_ONCE


def test_every_read_has_the_callers_deadline(runtime):
    def read():
        runtime.sleep(1)
        return deadline.left()

    def work():
        with deadline.within(4, runtime.now):
            return overlap.both(runtime, read, read)

    assert outcome_of(runtime, work)[0] == (3, 3)
