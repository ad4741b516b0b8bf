"""Estimates the cost of rendering, so that one answer can't take unbounded time.

Work is counted and not timed, so that every process stops at the same place. One unit is about what the
parser spends on one character of markup: some 5 microseconds.
"""

import re

from bridge.chat.markdown.pieces import Piece

MAX_WORK = 400_000  # a million characters of ordinary prose, lists or code take less

# Small feeds and their drafts go over the same text again. That work has to be earned by new text.
FREE_REREADING = 100_000
EARNED_BY_A_CHARACTER = 0.2
FEED_WORK = 10

_MARKUP = re.compile(r"[\\`*_~\[\]<&|:!\n]")


def text_work(source: str) -> int:
    """Return the cost of parsing inline text."""
    return 1 + len(source) // 100 + len(_MARKUP.findall(source))


def head_work(head: str) -> int:
    """Return the cost of parsing the markers that begin a line."""
    return 1 + 2 * (len(head) - head.count(" "))


def piece_work(piece: Piece) -> int:
    """Return the cost of a piece. Its size counts too, since it is kept and has to be sent."""
    return 3 + len(piece.spans) + (len(piece.lead) + len(piece.opener) + len(piece.text)) // 20
