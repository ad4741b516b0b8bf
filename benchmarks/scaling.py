"""Gives one instance and then three the same work, with the database so far away that it is the limit.

The answers are brief. Long ones would hide the limit, since a bridge that falls behind makes fewer writes.
"""

import time
from dataclasses import dataclass

from benchmarks import scoring
from benchmarks.deployed import Deployed, Site
from benchmarks.report import Figure, table
from benchmarks.stage import Turn, wait
from benchmarks.workloads import brief
from bridge.store.postgresql import POOL_SIZE

ROUND_TRIP = 0.04
TURNS, AT_ONCE = 180, 40
MIN_GAIN = 2.7  # of three instances over one
_PATIENCE = 60  # for the next turn to end


@dataclass(frozen=True)
class Outcome:
    """The measurements for one number of instances."""

    turns_a_second: float
    pool_busy: float  # the share of its time that a connection waits for the network
    cores_busy: float  # everything on the machine counts
    unfinished: int


def measure(site: Site) -> str:
    """Run this part, and return its table as Markdown."""
    one, three = (_play(site, instances) for instances in (1, 3))
    return table([_row(1, one, one), _row(3, three, one)])


def _row(instances: int, outcome: Outcome, alone: Outcome) -> dict[str, object]:
    gain = outcome.turns_a_second / alone.turns_a_second if alone.turns_a_second else 0
    return {
        "Instances": instances,
        "Turns a second": Figure(outcome.turns_a_second, ".2f"),
        "Ratio": Figure(gain, ".2f", at_least=MIN_GAIN if instances > 1 else None),
        "Connections busy": Figure(outcome.pool_busy, ".0%"),
        "Cores busy": Figure(outcome.cores_busy, ".0%"),
        "Unfinished": Figure(outcome.unfinished, at_most=0),
    }


def _play(site: Site, instances: int) -> Outcome:
    import psutil  # the tests run without it

    turns: list[Turn] = []
    with Deployed(site, round_trip=ROUND_TRIP) as bridge:

        def room() -> int:
            finished = bridge.finished()
            return AT_ONCE - sum(not (turn.refused or turn.space in finished) for turn in turns)

        bridge.start(instances)
        began, before, _ = time.time(), bridge.network.round_trips, psutil.cpu_percent()
        while len(turns) < TURNS and wait(room, _PATIENCE):
            turns.append(bridge.ask(brief()))
        bridge.await_end(turns, _PATIENCE)
        seconds, round_trips = time.time() - began, bridge.network.round_trips - before
        cores_busy = psutil.cpu_percent() / 100
    whole = sum(scoring.showing_of(turn).whole for turn in turns)
    pool_busy = round_trips * ROUND_TRIP / (seconds * instances * POOL_SIZE)
    return Outcome(whole / seconds, pool_busy, cores_busy, TURNS - whole)
