"""What becomes of the records of a feature that the bridge no longer has."""

import pytest

from bridge import api
from tests.api.parts import Note, adding, shown, skip_time
from tests.scenes import say

pytestmark = pytest.mark.both_wakers

NOTE = api.State("note", Note, api.Scope.SPACE, lifetime=api.HOUR)


def ring(_background, _record):
    return lambda tx, record: tx.say(f"Ring: {record.value.text}")


ALARM = api.Feature(commands=[adding(NOTE, due_in=600)], states=[NOTE], timers=[api.Timer(NOTE, ring)])


def pass_days(world, days):
    """Let the days pass, and have the sweep run after them."""
    skip_time(world, days * api.DAY)
    world.deliver(world.events.message("/help"))
    world.run(700)


def test_a_record_with_a_timer_is_deleted_a_week_after_that_was_due(world, install):
    install(ALARM)
    say(world, "/do tea at five")
    install()
    pass_days(world, 8)
    assert "tea at five" not in str(world.everything_stored())
    assert world.rows("SELECT * FROM jobs WHERE due_at IS NOT NULL") == []


def test_it_carries_on_if_the_feature_is_back_within_that_week(world, install):
    install(ALARM)
    say(world, "/do tea")
    install()
    pass_days(world, 6)
    install(ALARM)
    pass_days(world, 0)
    assert shown(world) == ["Ring: tea"]


def test_a_known_timer_still_runs_after_the_bridge_was_off_for_longer(world, install):
    install(ALARM)
    say(world, "/do tea")
    pass_days(world, 8)
    assert shown(world) == ["Ring: tea"]
