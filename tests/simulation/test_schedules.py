"""A quick slice of the simulation, and proof that it can fail."""

import logging

import pytest

from bridge.api import policy
from bridge.features.changes import undoing
from bridge.features.trying import saying
from bridge.features.watching import news
from bridge.turn import drafting, outcomes, pages, streaming
from tests.simulation.planting import plant
from tests.simulation.promises import Violation, is_studio, run_and_check

# The seeds that last caught the rarer planted bugs. One that no longer does only makes its test slow.
# To renew it, read the seed in the Violation that the test catches.
TRIED_FIRST = {
    outcomes._stream_gone: [75],
    undoing._begin: [74],
    saying._give_up_on_line: [29],
}


@pytest.fixture(autouse=True)
def _quiet(caplog):
    caplog.set_level(logging.ERROR, "bridge")


@pytest.mark.parametrize("first", [0, 100])
def test_every_promise_holds(first):
    played = [run_and_check(seed) for seed in range(first, first + 100)]
    assert sum(len(schedule.world.assistant.turns) for schedule in played) > 100
    assert {"kill", "terminate", "freeze", "outage", "silence"} == {
        kind for s in played for kind in s.mishaps
    }


def test_a_seed_tells_the_same_story_every_time():
    def story(seed):
        """Without the webhook's replies, where a sign-in's link is random."""
        calls = run_and_check(seed).world.chat.calls
        return [(call.time, call.request, call.status) for call in calls if call.method != "reply"]

    assert [story(seed) for seed in range(15)] == [story(seed) for seed in range(15)]


@pytest.mark.parametrize(
    ("function", "right", "wrong", "symptom"),
    [
        (outcomes._stream_gone, "if stream.shows is None:", "if True:", "repeats words unmarked"),
        (
            streaming.stream_write,
            "[written.length :]",
            "[max(0, written.length - 9) :]",
            "out of order|words",
        ),
        (pages.lay_out, "end = kept[-1].end if", "end = lines[-1].end if", "words"),
        (drafting.tidy_up, "Edit(draft.id, line)", "Edit(draft.id, {})", "progress|repeats"),
        (undoing._begin, "if edited:", "if False:", "silently overwrote"),
        (policy.require_may_approve, "and email in excluded", "and False", "against the rule"),
        (
            saying._give_up_on_line,
            "return partial(_finish_line, remark=UNCLEAR)",
            "return next_step(background, replace(record, value=replace(record.value, in_flight=False)))",
            "said twice",
        ),
        (news.untold_changes, "each.id not in told and ", "", "was told"),
    ],
    ids=[
        "unmarked repeat",
        "doubled text",
        "text lost at a cut",
        "draft left spinning",
        "blind Undo",
        "no second person",
        "line sent again",
        "news repeated",
    ],
)
def test_a_planted_bug_is_caught_with_its_seed(monkeypatch, function, right, wrong, symptom):
    plant(monkeypatch, function, right, wrong)
    seeds = [seed for seed in range(1000) if is_studio(seed) == ("bridge.turn" not in function.__module__)]
    with pytest.raises(Violation, match=rf"seed \d+: .*({symptom})"):
        [run_and_check(seed) for seed in [*TRIED_FIRST.get(function, ()), *seeds]]
