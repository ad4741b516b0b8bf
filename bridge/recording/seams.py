"""Re-splits streamed text, so that no chunk boundary falls inside a name, an email or a token.

A recording anonymises ("disguises") each of the assistant's events separately, and half an email address or
half a token would not be recognised. So text is moved from one *piece* (an event's part of the text) to the
next, until every boundary is safe. The joined text stays the same.

`disguise` is the function that anonymises a string. `unfinished_length` returns how many characters at the
end of a text could be the start of something sensitive.
"""

from collections.abc import Callable
from itertools import groupby

from bridge.base.values import Json

# The paths, within an event, of the texts that come in pieces.
_STREAMED_FIELDS = (("textChunk",), ("thoughtChunk",), ("artifactChunk", "contentDelta"))
# The kinds of event that show that the preceding text is complete.
_ENDS_A_TEXT = {"toolCall", "toolResponse", "confirmationRequest", "optionQuestionsChunk", "turnCompleted"}
_LOOK_AHEAD = 400  # characters after a boundary that are disguised to see whether it is safe
_COMPARED_LENGTH = 40  # how many of those disguised characters are compared


class HeldEvents:
    """Buffers a connection's events while their text ends in something that the next event may continue."""

    def __init__(self, disguise: Callable[[str], str], unfinished_length: Callable[[str], int]) -> None:
        self._disguise = disguise
        self._unfinished_length = unfinished_length
        self._events: list[Json] = []

    def release(self, arrived: list[Json], *, is_last: bool) -> list[Json]:
        """Add newly arrived events, and return the buffered events that are now safe to disguise separately.

        `is_last` means that the connection has ended, so every event is returned.
        """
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
        texts = [_text_in(event, path) for event in events]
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
    """Make the boundaries safe in each streamed text: the answer, the reasoning and each document."""
    for path in _STREAMED_FIELDS:
        # Each document (artifact) is a text of its own. The other fields have no id, and so form one group.
        for _, group in groupby(_pieces(events, path), key=lambda piece: piece.get("artifactId")):
            mend(list(group), path[-1], disguise)


def _flattened(events: list[Json]) -> list[Json]:
    """Return the events, with each snapshot (a summary sent after a reconnect) replaced by its own events."""
    flattened = []
    for event in events:
        snapshot = event.get("resumeSnapshot", {})
        flattened += snapshot.get("events", [event])
    return flattened


def _pieces(events: list[Json], path: tuple[str, ...]) -> list[Json]:
    """Return the objects that hold the pieces of one streamed text."""
    *parents, key = path
    holders = [event.get(parents[0]) if parents else event for event in events]
    return [each for each in holders if isinstance(each, dict) and isinstance(each.get(key), str)]


def _text_in(event: Json, path: tuple[str, ...]) -> str:
    """Return one event's part of the streamed text at `path`."""
    key = path[-1]
    return "".join(piece[key] for piece in _pieces(_flattened([event]), path))


def _open_field(events: list[Json]) -> tuple[str, ...] | None:
    """Return the path of the field that the assistant is still streaming, or None.

    A model writes one thing at a time, so a text is complete once another text or a tool call begins.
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
    """Move text to later pieces until disguising each piece gives the same result as disguising the whole.

    Each piece is a dict with its text under `key`, and is changed in place. For example, the pieces
    "Ask ", "ann@exa" and "mple.com" become "Ask ", "" and "ann@example.com".
    """
    whole = "".join(piece[key] for piece in pieces)
    disguised = disguise(whole)
    start = end = 0  # the range of `whole` that has been read but not yet assigned to a piece
    disguised_start = 0  # the same place as `start`, in the disguised text
    failed_length = 0  # the length of that range when its end was last found to be unsafe
    for piece in pieces[:-1]:
        end += len(piece[key])
        piece[key] = ""
        # After a long range has failed, skip boundaries until the range has doubled. Otherwise a huge token
        # would be scanned again at every boundary.
        if failed_length > _LOOK_AHEAD and end - start < 2 * failed_length:
            continue
        before = disguise(whole[start:end])
        # Only the start is compared, since the look-ahead may itself end in the middle of a token.
        after = disguise(whole[end : end + _LOOK_AHEAD])[:_COMPARED_LENGTH]
        if disguised.startswith(before + after, disguised_start):  # the boundary changes neither side
            piece[key] = whole[start:end]
            start = end
            disguised_start += len(before)
            failed_length = 0
        else:
            failed_length = end - start
    pieces[-1][key] = whole[start:]
