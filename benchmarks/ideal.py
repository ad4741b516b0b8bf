"""Computes what an ideal writer would show, as a yardstick for the contenders.

It can't see the future and never risks a 429, but it needs no time to compute and writes nothing but text.
"""

import math
import re
from bisect import bisect_right
from itertools import accumulate, count

from benchmarks.latency import Latency
from benchmarks.measures import Timed, character_times, joined, letter_offsets
from benchmarks.workloads import GAP

# What can't be drawn until its end is known.
_HELD = re.compile(
    r"""^\|.*\n\|[-:| ]+\n.*\n?     # a table's header, with its first row
      | ^\|.*\n?                    # a later row
      | \*\*[^\n]+?\*\*             # bold
      | (?<!`)`[^`\n]+`             # a code span
      | \[[^\]\n]*\]\([^)\n]*\)     # a link""",
    re.MULTILINE | re.VERBOSE,
)


def ready_times(chunks: Timed) -> list[float]:
    """Return the earliest time at which each letter could be written."""
    text, times = joined(chunks), character_times(chunks)
    for held in _HELD.finditer(text):
        times[held.start()] = times[held.end() - 1]
    times = list(accumulate(times, max))
    return [times[offset] for offset in letter_offsets(text)]


def appearances(chunks: Timed, latency: Latency) -> list[float]:
    """Return when each letter becomes visible.

    The gap between writes counts from the end of a call, since only then has the call certainly reached Chat.
    """
    ready, free_at, write_numbers = ready_times(chunks), -math.inf, count()
    seen: list[float] = []
    while len(seen) < len(ready):
        begins = max(free_at, ready[len(seen)])
        ends = begins + sum(latency(next(write_numbers)))
        seen += [ends] * (bisect_right(ready, begins) - len(seen))
        free_at = ends + GAP
    return seen
