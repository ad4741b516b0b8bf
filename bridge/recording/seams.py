"""Moves the boundaries between pieces of a text, so that none falls inside something that must be disguised.

Streamed text is recorded piece by piece, and half an email address or half a token can't be recognised.
"""

from collections.abc import Callable
from itertools import groupby

from bridge.base.values import Json

# The paths, within an event, of the texts that come in pieces.
_STREAMED_FIELDS = (("textChunk",), ("thoughtChunk",), ("artifactChunk", "contentDelta"))
_LOOK_AHEAD = 400  # characters after a boundary that are disguised to see whether it is safe


def mend_seams(events: list[Json], disguise: Callable[[str], str]) -> None:
    """Move the boundaries in each streamed text of the assistant's events, in place."""
    events = [each for event in events for each in event.get("resumeSnapshot", {}).get("events", [event])]
    last_event = next((event for event in reversed(events) if "handoff" not in event), {})
    for *parents, key in _STREAMED_FIELDS:
        holders = [event.get(parents[0]) if parents else event for event in events]
        pieces = [each for each in holders if isinstance(each, dict) and isinstance(each.get(key), str)]
        last_holder = last_event.get(parents[0]) if parents else last_event
        if pieces and pieces[-1] is last_holder:
            _drop_last_word(pieces, key)
        for _, group in groupby(pieces, lambda piece: piece.get("artifactId")):
            mend(list(group), key, disguise)


def _drop_last_word(pieces: list[Json], key: str) -> None:
    """Drop the word in which the connection broke. The next connection's snapshot has all of it."""
    for piece in reversed(pieces):
        text = piece[key]
        if text and not text[-1].isspace():
            piece[key] = text.removesuffix(text.split()[-1])
        if piece[key]:
            return


def mend(pieces: list[Json], key: str, disguise: Callable[[str], str]) -> None:
    """Move text on to later pieces until disguising each piece gives the same as disguising the whole."""
    whole = "".join(piece[key] for piece in pieces)
    disguised = disguise(whole)
    start = end = 0  # of the text that no piece has taken yet
    disguised_start = 0  # the same place as `start`, in the disguised text
    failed_length = 0  # of that text, when a boundary after it was last found unsafe
    for piece in pieces[:-1]:
        end += len(piece[key])
        piece[key] = ""
        # Wait until a long text has doubled, or a huge token would be scanned again at every boundary.
        if failed_length > _LOOK_AHEAD and end - start < 2 * failed_length:
            continue
        before = disguise(whole[start:end])
        after = disguise(whole[end : end + _LOOK_AHEAD])[: _LOOK_AHEAD // 10]
        if disguised.startswith(before + after, disguised_start):  # the boundary changes neither side
            piece[key] = whole[start:end]
            start = end
            disguised_start += len(before)
            failed_length = 0
        else:
            failed_length = end - start
    pieces[-1][key] = whole[start:]
