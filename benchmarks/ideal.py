"""The ideal writer: no foresight, no risk of a 429, no time to think, and no write for anything but text."""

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
    """When each letter could first be written."""
    text, times = joined(chunks), character_times(chunks)
    for held in _HELD.finditer(text):
        times[held.start()] = times[held.end() - 1]
    times = list(accumulate(times, max))
    return [times[offset] for offset in letter_offsets(text)]


def appearances(chunks: Timed, latency: Latency) -> list[float]:
    """When each letter becomes visible. The gap counts from a call's end, when it has surely arrived."""
    ready, free_at, places = ready_times(chunks), -math.inf, count()
    seen: list[float] = []
    while len(seen) < len(ready):
        begins = max(free_at, ready[len(seen)])
        ends = begins + sum(latency(next(places)))
        seen += [ends] * (bisect_right(ready, begins) - len(seen))
        free_at = ends + GAP
    return seen
