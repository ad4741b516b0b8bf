"""Measures 30 turns at once in 30 spaces on one instance, with the database further and further away."""

import math
from dataclasses import dataclass
from statistics import fmean

from benchmarks import scoring
from benchmarks.deployed import PATHS, Deployed, Site
from benchmarks.report import Figure, table
from benchmarks.stage import wait
from benchmarks.workloads import SHORT, prose

TURNS = 30
MAX_ROUND_TRIPS = 12
_PATIENCE = 60
_MIN_PACE = 0.8  # writes a second. The gap and a call of 100 ms allow 0.91


@dataclass(frozen=True)
class Distance:
    """A round-trip time to the database, with the targets that apply at that distance."""

    milliseconds: int
    max_ratio: float | None = None
    max_webhook_seconds: float | None = None
    min_pace: float | None = None


DISTANCES = (Distance(0, min_pace=_MIN_PACE), Distance(3, 1.2, 3, _MIN_PACE), Distance(20, 2.5))


@dataclass(frozen=True)
class Outcome:
    """The measurements at one distance."""

    seconds: float  # from the first question to the last write
    round_trips: float  # for each write to Chat
    slowest_webhook: float
    pace: float  # a turn's writes a second
    refused: int  # questions by the bridge, and writes by Chat
    unfinished: int


def measure(site: Site) -> str:
    """Run this part, and return its table as Markdown."""
    rows = []
    for path in PATHS:
        outcomes = [_play(site, path, distance) for distance in DISTANCES]
        rows += [row(path, *pair, outcomes[0]) for pair in zip(DISTANCES, outcomes, strict=True)]
    return table(rows)


def row(path: str, distance: Distance, outcome: Outcome, nearest: Outcome) -> dict[str, object]:
    """Return the table's row for one distance. `nearest` is the outcome with no added distance."""
    return {
        "Round trip": f"{path}, {distance.milliseconds} ms",
        "Seconds": Figure(outcome.seconds, ".1f"),
        "Ratio": Figure(outcome.seconds / nearest.seconds, ".2f", at_most=distance.max_ratio),
        "Trips a write": Figure(
            outcome.round_trips, ".1f", at_most=None if distance.milliseconds else MAX_ROUND_TRIPS
        ),
        "Slowest webhook, s": Figure(outcome.slowest_webhook, ".1f", at_most=distance.max_webhook_seconds),
        "Writes a second": Figure(outcome.pace, ".2f", at_least=distance.min_pace),
        "Refused": Figure(outcome.refused, at_most=0),
        "Unfinished": Figure(outcome.unfinished, at_most=0),
    }


def _play(site: Site, path: str, distance: Distance) -> Outcome:
    speeches = [prose(SHORT, seed=seed) for seed in range(TURNS)]
    with Deployed(site, path, distance.milliseconds / 1000) as bridge:
        bridge.start()
        before = bridge.network.round_trips
        turns = [bridge.ask(speech) for speech in speeches]
        in_time = bridge.await_end(turns, _PATIENCE)
        finished = bridge.finished()
        if in_time:
            bridge.await_rest()
        round_trips = bridge.network.round_trips - before
        wait(lambda: all(turn.webhook_seconds for turn in turns), _PATIENCE)
    writes = [write for turn in turns for write in turn.writes]
    whole = sum(turn.space in finished and scoring.showing_of(turn).whole for turn in turns)
    return Outcome(
        seconds=max(write.returned for write in writes) - turns[0].asked if whole == TURNS else math.inf,
        round_trips=round_trips / len(writes) if writes else math.inf,
        slowest_webhook=max(turn.webhook_seconds for turn in turns),
        pace=fmean(map(scoring.writes_a_second, turns)),
        refused=sum(turn.refused for turn in turns) + sum(write.status != 200 for write in writes),
        unfinished=TURNS - whole,
    )
