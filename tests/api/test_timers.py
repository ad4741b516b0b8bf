"""What `Timer` and `Effect` promise, with the process killed at every step."""

from itertools import count

import pytest

from bridge import api
from bridge.base.errors import GoogleError
from bridge.sandbox.events import SPACE
from tests.api.parts import Console, Note, adding, at_nth_point, shown, skip_time
from tests.scenes import restart, say

pytestmark = pytest.mark.both_wakers

NOTE = api.State("note", Note, api.Scope.SPACE, lifetime=api.HOUR)
SENDING = 1  # a note's count while its call may have been made


def ring(_background, _record):
    return lambda tx, record: tx.say(f"Ring: {record.value.text}")


def timed(function, *effects, due_in=30, state=NOTE, commands=()):
    timer = api.Timer(state, function, effects)
    return api.Feature(commands=[adding(state, due_in=due_in), *commands], states=[state], timers=[timer])


def kill_at_each_point(world, begin):
    """Yield after each run of a timer whose process was killed one step later than in the run before."""
    for number in count(1):
        begin(str(number))
        [due_at] = [row["due_at"] for row in world.rows("SELECT due_at FROM jobs WHERE due_at IS NOT NULL")]
        world.run(due_at - world.now() - 0.01)
        points = at_nth_point(world, number, lambda process: process.kill())
        world.run(1.5)  # threads look for due work once a second
        world.at_point = lambda process, point: None
        if len(points) < number:
            assert number > 8, "the timer didn't run while the steps were counted"
            return
        world.start()
        world.run(15)
        world.rest(horizon=20)
        yield str(number)


@pytest.mark.parametrize("scope", [api.Scope.CONVERSATION, api.Scope.SPACE, api.Scope.SHARED])
def test_a_timer_runs_once_at_its_time(world, install, scope):
    install(timed(ring, state=api.State("note", Note, scope)))
    say(world, "/do tea")
    world.run(25)
    assert shown(world) == []
    world.run(100)
    assert shown(world) == ["Ring: tea"]


def test_an_update_takes_effect_once_wherever_the_process_is_killed(world, install):
    install(timed(ring, due_in=5))
    for text in kill_at_each_point(world, lambda text: say(world, f"/do {text}")):
        assert shown(world).count(f"Ring: {text}") == 1


def test_a_timer_repeats_while_its_update_sets_a_new_time(world, install):
    def update(tx, record):
        tx.say(f"Round {record.value.count}")
        if record.value.count < 2:
            tx.update(record.with_value(Note("", record.value.count + 1)).with_timer(tx.now + 10))

    install(timed(lambda *_: update))
    say(world, "/do")
    world.run(100)
    assert shown(world) == ["Round 0", "Round 1", "Round 2"]


def test_a_timer_may_have_nothing_to_change(world, install):
    runs = []
    install(timed(lambda _, record: runs.append(record.value.text)))
    say(world, "/do tea")
    world.run(100)
    assert runs == ["tea"]


@pytest.mark.parametrize(
    "change",
    [
        lambda tx, record: tx.delete(record),
        lambda tx, record: tx.update(record.closed()),
        lambda tx, record: tx.update(record.with_timer(None)),
    ],
    ids=["deleted", "closed", "cleared"],
)
@pytest.mark.parametrize("seconds", [5, 32], ids=["before its time", "while its function runs"])
def test_a_cancelled_timer_changes_nothing(world, install, change, seconds):
    def slow(background, record):
        background.services.runtime.sleep(10)
        return ring(background, record)

    console = Console(world)
    install(timed(slow, commands=[console.command]))
    say(world, "/do tea")
    world.run(seconds)
    assert console(lambda tx: [change(tx, record) for record in tx.all(NOTE)]) == [None]
    world.run(100)
    assert shown(world) == []


def test_an_update_that_stores_a_stale_record_does_not_run_without_end(world, install, take_bugs):
    def stale(background, record):
        background.services.runtime.sleep(1)

        def update(tx, _current):
            tx.say("Ring")
            tx.update(record.with_value(Note("rung")))  # it still has the time that has just passed

        return update

    install(timed(stale))
    say(world, "/do")
    world.run(60)
    assert "Ring" not in shown(world)
    assert take_bugs()


class Pager:
    """A feature whose effect is a call that Google would carry out again if it were repeated."""

    def __init__(self, world, due_in=5):
        self._world, self.sent, self.failure = world, [], None
        effect = api.Effect(lambda note: note.count == SENDING, self._settle, settle_after=3)
        self.feature = timed(self._attempt, effect, due_in=due_in)

    def _attempt(self, background, due):
        def call():
            self.sent.append(due.value.text)
            if self.failure:
                raise self.failure
            return background.services.chat.allows_outsiders(SPACE["name"])

        return api.Attempt(
            intend=lambda tx, record: tx.update(record.with_value(Note(record.value.text, SENDING))),
            call=call,
            succeeded=lambda tx, record, _result: self._end(tx, record, "sent"),
            refused=lambda tx, record, _error: self._end(tx, record, "refused"),
        )

    def _settle(self, _background, due):
        outcome = "found sent" if due.value.text in self.sent else "found unsent"
        return lambda tx, record: self._end(tx, record, outcome)

    def _end(self, tx, record, outcome):
        tx.say(f"{record.value.text}: {outcome}")
        tx.update(record.closed())


@pytest.mark.parametrize(
    ("failure", "outcome"),
    [
        (None, "sent"),
        (GoogleError(403, "PERMISSION_DENIED"), "refused"),
        (GoogleError(None, "NO_REPLY", sent=False), "refused"),
        (GoogleError(None, "NO_REPLY"), "found sent"),
        (GoogleError(503, "UNAVAILABLE"), "found sent"),
        (TimeoutError("from a client that isn't ours"), "found sent"),
    ],
)
def test_an_effect_is_called_once_and_settled_if_its_outcome_is_unclear(
    world, install, take_bugs, failure, outcome
):
    pager = Pager(world)
    pager.failure = failure
    install(pager.feature)
    say(world, "/do page")
    world.run(60)
    assert pager.sent == ["page"]
    assert shown(world) == [f"page: {outcome}"]
    assert bool(take_bugs()) == isinstance(failure, TimeoutError)


def test_an_effect_is_called_at_most_once_and_settled_wherever_the_process_is_killed(world, install):
    pager, outcomes = Pager(world), set()
    install(pager.feature)
    for text in kill_at_each_point(world, lambda text: say(world, f"/do {text}")):
        [outcome] = [line.partition(": ")[2] for line in shown(world) if line.startswith(f"{text}: ")]
        assert pager.sent.count(text) == (0 if outcome == "found unsent" else 1)
        outcomes.add(outcome)
    assert outcomes == {"sent", "found sent", "found unsent"}


def test_an_effect_works_on_a_record_that_has_outlived_its_lifetime(world, install):
    pager = Pager(world, due_in=2 * api.HOUR)
    install(pager.feature)
    say(world, "/do late")
    skip_time(world, 2 * api.HOUR - 100)
    world.run(700)
    assert shown(world) == ["late: sent"]


def test_a_timer_survives_a_restart(world, install):
    install(timed(ring))
    say(world, "/do tea")
    restart(world)
    world.run(60)
    assert shown(world) == ["Ring: tea"]
