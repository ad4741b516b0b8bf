"""Moves the boundaries between pieces of a text, so that none falls inside something that must be disguised.

Streamed text is recorded piece by piece, and half an email address or half a token can't be recognised.
"""

from collections.abc import Callable
from itertools import groupby

from bridge.base.values import Json

# The paths, within an event, of the texts that come in pieces.
_STREAMED_FIELDS = (("textChunk",), ("thoughtChunk",), ("artifactChunk", "contentDelta"))
_ENDS_A_TEXT = {"toolCall", "toolResponse", "confirmationRequest", "optionQuestionsChunk", "turnCompleted"}
_LOOK_AHEAD = 400  # characters after a boundary that are disguised to see whether it is safe


class HeldEvents:
    """The events of one connection that can't be written yet, because their text may go on in the next."""

    def __init__(self, disguise: Callable[[str], str], unfinished_length: Callable[[str], int]) -> None:
        self._disguise = disguise
        self._unfinished_length = unfinished_length
        self._events: list[Json] = []

    def release(self, arrived: list[Json], *, is_last: bool) -> list[Json]:
        """Take the events that have just arrived, and return those that can now be disguised one by one."""
        events = self._events + arrived
        if is_last:
            self._events = []
            mend_seams(events, self._disguise)
            return events
        count = self._count_finished(events)
        if count:
            _mend_fields(_flattened(events), self._disguise)
        self._events = events[count:]
        return events[:count]

    def _count_finished(self, events: list[Json]) -> int:
        """Return how many events come before the one in which an unfinished word or name begins."""
        path = _open_field(_flattened(events))
        if path is None:
            return len(events)
        texts = ["".join(piece[path[-1]] for piece in _pieces(_flattened([each]), path)) for each in events]
        unfinished = self._unfinished_length("".join(texts))
        count = len(events)
        while unfinished > 0:
            count -= 1
            unfinished -= len(texts[count])
        return count


def mend_seams(events: list[Json], disguise: Callable[[str], str]) -> None:
    """Move the boundaries in each streamed text of a connection's last events, in place."""
    events = _flattened(events)
    if path := _open_field(events):
        _drop_last_word(_pieces(events, path), path[-1])
    _mend_fields(events, disguise)


def _mend_fields(events: list[Json], disguise: Callable[[str], str]) -> None:
    for path in _STREAMED_FIELDS:
        for _, group in groupby(_pieces(events, path), lambda piece: piece.get("artifactId")):
            mend(list(group), path[-1], disguise)


def _flattened(events: list[Json]) -> list[Json]:
    """Return the events with each snapshot replaced by the events inside it."""
    return [each for event in events for each in event.get("resumeSnapshot", {}).get("events", [event])]


def _pieces(events: list[Json], path: tuple[str, ...]) -> list[Json]:
    """Return the objects that hold the pieces of one streamed text."""
    *parents, key = path
    holders = [event.get(parents[0]) if parents else event for event in events]
    return [each for each in holders if isinstance(each, dict) and isinstance(each.get(key), str)]


def _open_field(events: list[Json]) -> tuple[str, ...] | None:
    """Return the path of the text that the assistant is in the middle of, if there is one.

    A model writes one thing at a time, so a word ends when another text or a tool's call begins.
    """
    for event in reversed(events):
        for path in _STREAMED_FIELDS:
            if _pieces([event], path):
                return path
        if event.keys() & _ENDS_A_TEXT:
            break
    return None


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
