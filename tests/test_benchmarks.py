"""The benchmark's ideal writer, scoring and verdicts, on made-up timetables. Nothing here is timed."""

import itertools
import math
from dataclasses import replace
from statistics import fmean

import pytest

from benchmarks import (
    actions,
    apps,
    command_scenes,
    crowd,
    distance,
    ideal,
    latency,
    measures,
    race,
    report,
    scoring,
)
from benchmarks.__main__ import PAGE, PARTS
from benchmarks.deployed import ORDINARY, STREAMS
from benchmarks.stage import Turn, Write
from benchmarks.workloads import GAP, SHORT, prose

SPEECH = prose(SHORT, thinking=3)


def turn_of(*, delay=0.0, pause=GAP, at_most=None):
    """A writer that begins so long after the first chunk, and shows all that has come at each write."""
    turn, text = Turn(SPEECH, latency.varying(7), "spaces/A", {}, asked=0, start=0), ""
    at = SPEECH.chunks[0][0] + delay
    while len(text) < SHORT:
        text = measures.joined([chunk for chunk in SPEECH.chunks if chunk[0] <= at])
        there, back = turn.next_latency(at)
        turn.kept = text[:at_most]
        turn.writes.append(Write(200, len(text), at + there, at + there + back, turn.kept))
        at += there + back + pause
    return turn


def misses(row):
    return [heading for heading, cell in row.items() if report.MISSED in str(cell)]


def test_latency_spans_its_range_and_is_split_unevenly():
    draws = [latency.varying(seed)(place) for seed in range(30) for place in range(-3, 12)]
    seconds, shares = sorted(map(sum, draws)), sorted(there / (there + back) for there, back in draws)
    assert 0.06 <= seconds[0] < 0.07 < 0.39 < seconds[-1] <= 0.4
    assert shares[0] < 0.2 < 0.8 < shares[-1]


def test_first_text_meets_the_same_latency_whatever_was_written_before():
    quiet, busy, other = (Turn(SPEECH, latency.varying(seed), "", {}, start=0) for seed in (1, 1, 2))
    assert busy.next_latency(0) != busy.next_latency(2)
    assert quiet.next_latency(3.1) == busy.next_latency(3.6) != other.next_latency(3.1)


def test_the_ideal_writer_has_no_foresight_and_pauses_from_a_calls_end():
    chunks = [(0, "a"), (0.01, "bb"), (1.2, "c"), (5, "d")]
    calls = [(0.1, 0.2), (0.05, 0.05), (0.3, 0.1)]
    assert ideal.appearances(chunks, calls.__getitem__) == pytest.approx([0.3, 1.4, 1.4, 1.4, 5.4])


@pytest.mark.parametrize(
    ("texts", "ready"),
    [
        (["a b", "c"], [0, 0, 1]),
        (["a **b", "c", "** d"], [0, 2, 2, 2]),
        (["`a", "b` c"], [1, 1, 1]),
        (["[a](https://exa", "mple.com) b"], [1, 1]),
        (["| a |\n", "|---|\n", "| b", " |\n", "| c", " |\n", "d"], [3, 3, 5, 6]),
        (["```python\na\n", "b\n```"], [0, 1]),
    ],
)
def test_markup_is_held_back_until_it_can_be_drawn(texts, ready):
    assert ideal.ready_times(list(enumerate(texts))) == ready


def test_markup_and_a_contenders_own_words_are_not_counted():
    source = measures.letters("The **refund** tool looks up an order, and then pays it back.")
    shown = measures.letters(
        'The *refund* <chat-citation id="1">tool</chat-citation> looks up\n\nStill working'
    )
    assert source[: measures.reach(source, shown)] == "Therefundtoollooksup"


def test_a_phrase_that_recurs_is_not_taken_for_another_place():
    phrase = "checkstheorderstatus"
    source = f"First{phrase}andlater{phrase}andlastly{phrase}"
    shown = f"First{phrase}andlater{phrase}"
    assert measures.reach(source, shown) == len(shown)


def test_a_writer_that_keeps_the_ideal_writers_times_gets_its_score_and_no_429():
    turn = turn_of()
    showing = scoring.showing_of(turn)
    assert showing.seen == pytest.approx(scoring.ideal_showing(turn).seen)
    assert showing.whole is True
    assert scoring.first_wait([showing]) == pytest.approx(sum(turn.latency(0)))
    assert scoring.mean_wait([showing]) == pytest.approx(fmean(showing.seen) - fmean(showing.came))
    assert min(later.applied - earlier.applied for earlier, later in itertools.pairwise(turn.writes)) > GAP


def test_an_answer_that_is_cut_short_or_later_removed_is_not_whole():
    assert not scoring.showing_of(turn_of(at_most=SHORT - 40)).whole
    assert not scoring.showing_of(replace(turn_of(), kept="")).whole


def test_a_workload_has_its_size_and_its_pace():
    assert len(measures.joined(SPEECH.chunks)) == SHORT
    assert (SPEECH.chunks[0][0], SPEECH.chunks[-1][0]) == pytest.approx((3, 13))


def throttled():
    turn = turn_of()
    turn.writes.append(replace(turn.writes[-1], status=429))
    return turn


@pytest.mark.parametrize(
    ("turn", "missed"),
    [
        (turn_of(), []),
        (turn_of(delay=0.3), ["First text"]),
        (replace(turn_of(), asked=-0.3), ["First text"]),
        (turn_of(pause=1.5), ["÷ ideal"]),
        (turn_of(at_most=SHORT - 40), ["Whole"]),
        (throttled(), ["429s"]),
        (replace(turn_of(), writes=[]), ["Whole", "First text", "÷ ideal"]),
    ],
)
def test_each_target_of_the_race_can_be_missed(turn, missed):
    peers = {"Quick": [turn_of(delay=0.2, pause=3)], "Slow": [turn_of(delay=0.9)]}
    rows = race.rows("Title", {STREAMS: [turn_of()], ORDINARY: [turn], **peers})
    assert list(map(misses, rows)) == [[], missed, [], []]


def test_each_target_of_the_crowd_can_be_missed():
    good = crowd.Outcome([1] * 10, [crowd.IDEAL_SECONDS] * 10, 0)
    bad = crowd.Outcome([1] * 9 + [5], [2 * crowd.IDEAL_SECONDS] * 9 + [math.inf], 1)
    assert misses(crowd.row(STREAMS, good, ours=True)) == []
    assert misses(crowd.row(STREAMS, bad, ours=True)) == ["Got text", "÷ ideal", "Slowest receipt, s", "429s"]
    assert misses(crowd.row("A peer", bad, ours=False)) == []


def test_each_target_of_the_distance_can_be_missed():
    good, bad = distance.Outcome(12, 10, 1, 0.9, 0, 0), distance.Outcome(math.inf, 28, 7, 0.4, 1, 13)
    assert [misses(distance.row(STREAMS, each, good, good)) for each in distance.DISTANCES] == [[]] * 3
    assert [misses(distance.row(STREAMS, each, bad, good))[:-2] for each in distance.DISTANCES] == [
        ["Trips a write", "Writes a second"],
        ["Ratio", "Slowest webhook, s", "Writes a second"],
        ["Ratio"],
    ]
    assert misses(distance.row(STREAMS, distance.DISTANCES[2], bad, good))[-2:] == ["Refused", "Unfinished"]


def test_every_command_and_button_is_timed(monkeypatch):
    assert {"/release", "approve_release"} <= actions.scenes().keys()
    monkeypatch.delitem(command_scenes.SCENES, "/live")
    with pytest.raises(LookupError, match="No scene for /live"):
        actions.scenes()


def test_an_action_that_is_refused_gets_no_figures():
    refused = actions.play(lambda world, _: world.events.message("/release"), apps.USUAL)
    with pytest.raises(RuntimeError, match="didn't do its work"):
        actions.row("/release", refused, refused)


@pytest.mark.parametrize("name", ["/sessions", "/changes", "/live", "/watch", "/release", "/try"])
def test_commands_that_read_much_read_several_things_at_once(name):
    outcome = actions.play(actions.scenes()[name], 2)
    reads = [each for each in outcome.usage.exchanges if each.service == "ces" and each.method == "GET"]
    assert max(sum(other.began <= each.began < other.ended for other in reads) for each in reads) > 1


@pytest.mark.parametrize("name", ["machine", *PARTS])
def test_a_run_replaces_only_its_own_region_of_the_page(name):
    page = report.with_region(PAGE.read_text("utf-8"), name, "Old figures")
    assert report.with_region(page, name, "New") == page.replace("Old figures", "New")
    assert page.count("<!--end-->") == len(PARTS) + 1
    with pytest.raises(ValueError, match="needs the lines"):
        report.with_region("No markers", name, "New")
