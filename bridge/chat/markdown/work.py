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

_MARKUP = re.compile(r"[\\`*_~\[\]<&|:!\n]")


def text_work(source: str) -> int:
    """Return the cost of parsing inline text."""
    return 1 + len(source) // 100 + len(_MARKUP.findall(source))


def head_work(head: str) -> int:
    """Return the cost of parsing the markers that begin a line."""
    return 1 + 2 * (len(head) - head.count(" "))


def piece_work(piece: Piece) -> int:
    """Return the cost of one piece of output. Its size counts too, since it is kept and has to be sent."""
    return 3 + len(piece.spans) + (len(piece.lead) + len(piece.opener) + len(piece.text)) // 20
