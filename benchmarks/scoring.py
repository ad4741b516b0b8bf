"""Works out what a person saw of each turn, and when."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from benchmarks import ideal, measures
from benchmarks.stage import Turn

_MIN_KEPT = 0.95  # of the answer's letters must be in Chat at the end; the rest may be list numbers


@dataclass(frozen=True)
class Showing:
    """When each letter came and when it appeared, in seconds from the turn's start at the assistant."""

    came: list[float]
    seen: list[float]
    whole: bool = True
    asking_seconds: float = 0  # from the question's arrival until the assistant had it


def showing_of(turn: Turn) -> Showing:
    """Return what the contender showed of a turn."""
    chunks, writes = turn.speech.chunks, list(turn.writes)
    came = measures.arrivals(chunks)
    reached = measures.reaches(chunks, [(write.applied - turn.start, write.tail) for write in writes])
    seen = measures.appearances((write.returned - turn.start for write in writes), reached)
    kept = len(measures.letters(turn.kept)) >= _MIN_KEPT * len(came)
    return Showing(came, seen, len(seen) == len(came) and kept, turn.start - turn.asked)


def ideal_showing(turn: Turn) -> Showing:
    """Return what the ideal writer would have shown of the same turn."""
    chunks = turn.speech.chunks
    return Showing(measures.arrivals(chunks), ideal.appearances(chunks, turn.latency))


def mean_wait(showings: Sequence[Showing]) -> float:
    """Return the mean wait of the letters that appeared.

    Read it beside `whole`, since the others don't count.
    """
    waits = [wait for each in showings for wait in measures.waits(each.came, each.seen)]
    return fmean(waits or [math.inf])


def first_wait(showings: Sequence[Showing]) -> float:
    """Return the mean seconds from a question's arrival to its first text, less the assistant's own time."""
    waits = [each.asking_seconds + each.seen[0] - each.came[0] for each in showings if each.seen]
    return fmean(waits or [math.inf])


def writes_a_second(turn: Turn) -> float:
    """Return the rate of a turn's successful writes, from its first to its last."""
    times = [write.applied for write in turn.writes if write.status == 200]
    return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0
