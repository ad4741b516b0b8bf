"""Works out how long each letter of an answer waited, from the assistant's chunks and a contender's writes.

Contenders mark text up differently, so only letters and digits count, and only outside tags and URLs.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

Timed = Sequence[tuple[float, str]]

_NOT_READ = re.compile(r"</?chat-[^>]*>|https?://[^\s|)>]*|(?<=```)\w+")
# How many letters are matched to find a position in an answer. The long match is tried first, since a few
# words can recur. The short one is for a table's cell, which has no more.
_LONG_ANCHOR, _ANCHOR = 64, 16


def letter_offsets(text: str) -> list[int]:
    """Return the offsets of the characters that count."""
    blanked = _NOT_READ.sub(lambda match: " " * len(match[0]), text)
    return [offset for offset, character in enumerate(blanked) if character.isalnum()]


def letters(text: str) -> str:
    """Return only the characters that count."""
    return "".join(text[offset] for offset in letter_offsets(text))


def joined(chunks: Timed) -> str:
    """Return the chunks' text as one string."""
    return "".join(text for _, text in chunks)


def character_times(chunks: Timed) -> list[float]:
    """Return when each character came, whether it counts or not."""
    return [at for at, text in chunks for _ in text]


def arrivals(chunks: Timed) -> list[float]:
    """Return when each letter came from the assistant."""
    times = character_times(chunks)
    return [times[offset] for offset in letter_offsets(joined(chunks))]


def reach(source: str, shown: str) -> int:
    """Return how far into the source's letters the shown ones go.

    The contender's own words are passed over.
    """
    for end in range(len(shown), _ANCHOR - 1, -1):
        for size in (_LONG_ANCHOR, _ANCHOR):
            anchor = shown[max(0, end - size) : end]
            if (found := source.rfind(anchor)) >= 0:
                return found + len(anchor)
    return next(size for size in range(_ANCHOR, -1, -1) if len(source) >= size and source[:size] in shown)


def reaches(chunks: Timed, screens: Timed) -> list[int]:
    """Return the reach of each screen. A screen is a time and the text that a message ended with then."""
    source, came = letters(joined(chunks)), arrivals(chunks)
    return [reach(source[: bisect_right(came, at)], letters(text)) for at, text in screens]


def appearances(times: Iterable[float], reached: Iterable[int]) -> list[float]:
    """Return when each letter first became visible. Letters that never did are left out."""
    seen: list[float] = []
    for at, count in zip(times, accumulate(reached, max), strict=True):
        seen += [at] * (count - len(seen))
    return seen


def waits(came: Sequence[float], seen: Sequence[float]) -> list[float]:
    """Return the seconds that each visible letter waited."""
    return [visible - arrived for arrived, visible in zip(came, seen, strict=False)]
