"""Estimates the CPU cost of rendering Markdown, so that one answer can't take unbounded time.

The cost is counted in units of *work* rather than timed, so that every process that renders the same answer
reaches the limit at the same place. One unit is about what the parser spends on one character of markup: some
5 microseconds.
"""

import re

from bridge.chat.markdown.pieces import Piece

MAX_WORK = 400_000  # the limit for one answer; a million characters of ordinary text take less

# When an answer streams in as small chunks, its unfinished end is parsed again after each chunk. That
# repeated work has a separate budget.
FREE_REREADING = 100_000  # the budget at the start
EARNED_BY_A_CHARACTER = 0.2  # added to the budget for each new character
FEED_WORK = 10  # the fixed cost of reading one chunk

PLAIN_CHARACTERS_PER_UNIT = 100  # this many characters without markup cost one unit to scan
_OUTPUT_CHARACTERS_PER_UNIT = 20
_PIECE_WORK = 3  # the fixed cost of one piece of output
_LINE_MARKER_WORK = 2  # the cost of each character in a line's leading markers, other than a space

_MARKUP = re.compile(r"[\\`*_~\[\]<&|:!\n]")


def text_work(source: str) -> int:
    """Return the cost of parsing inline text."""
    return 1 + len(source) // PLAIN_CHARACTERS_PER_UNIT + len(_MARKUP.findall(source))


def head_work(head: str) -> int:
    """Return the cost of parsing the markers that begin a line."""
    return 1 + _LINE_MARKER_WORK * (len(head) - head.count(" "))


def piece_work(piece: Piece) -> int:
    """Return the cost of one piece of output. Its size counts too, since it is kept and has to be sent."""
    characters = len(piece.lead) + len(piece.opener) + len(piece.text)
    return _PIECE_WORK + len(piece.spans) + characters // _OUTPUT_CHARACTERS_PER_UNIT
