"""Copies the assistant's reply while the relay reads it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from bridge.assistant.framing import read_objects
from bridge.base.errors import GoogleError
from bridge.base.memory import TooLarge
from bridge.base.values import Json

# Where text comes in pieces, any of which may hold half an email or half a token.
_PIECES = (("textChunk",), ("thoughtChunk",), ("artifactChunk", "contentDelta"))
_LOOK_AHEAD = 400


def now() -> str:
    return datetime.now(UTC).isoformat()


class Tap:
    """Stands in for a response's `raw`. When that is closed, `done` gets the events, timed by arrival."""

    def __init__(self, raw: Any, content_type: str, done: Callable[[list[Json]], None]) -> None:
        self._raw, self._content_type, self._done = raw, content_type, done
        self._chunks: list[tuple[str, bytes]] = []
        self._once = threading.Lock()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._raw, name)

    def read1(self, *arguments: Any, **options: Any) -> bytes:
        chunk: bytes = self._raw.read1(*arguments, **options)
        self._chunks.append((now(), chunk))
        return chunk

    def shutdown(self) -> None:
        self._finish()
        self._raw.shutdown()

    def close(self) -> None:
        self._finish()
        self._raw.close()

    def _finish(self) -> None:
        if not self._once.acquire(blocking=False):
            return
        events, arrival = [], ""

        def chunks() -> Iterator[bytes]:
            nonlocal arrival
            for time, chunk in list(self._chunks):
                arrival = time
                yield chunk

        with suppress(GoogleError, TooLarge):  # the relay reports these; what came before is sound
            for event in read_objects(self._content_type, filter(None, chunks())):
                events.append(event | {"eventTime": arrival})
        self._done(events)


def mend_seams(events: list[Json], disguise: Callable[[str], str]) -> None:
    """Moves the cuts in streamed text, so that none goes through anything that is to be disguised."""
    events = [each for event in events for each in event.get("resumeSnapshot", {}).get("events", [event])]
    last = next((event for event in reversed(events) if "handoff" not in event), {})
    for *path, key in _PIECES:
        holders = [event.get(path[0]) if path else event for event in events]
        pieces = [each for each in holders if isinstance(each, dict) and isinstance(each.get(key), str)]
        if pieces and pieces[-1] is (last.get(path[0]) if path else last):
            _drop_last_word(pieces, key)
        for _, group in groupby(pieces, lambda piece: piece.get("artifactId")):
            mend(list(group), key, disguise)


def _drop_last_word(pieces: list[Json], key: str) -> None:
    """The connection broke here, and half an email can't be recognised. The next one's snapshot has it."""
    for piece in reversed(pieces):
        if (text := piece[key]) and not text[-1].isspace():
            piece[key] = text.removesuffix(text.split()[-1])
        if piece[key]:
            return


def mend(pieces: list[Json], key: str, disguise: Callable[[str], str]) -> None:
    whole = "".join(piece[key] for piece in pieces)
    disguised, start, end, done = disguise(whole), 0, 0, 0
    tried = 0  # the length at which a cut last failed
    for piece in pieces[:-1]:
        end += len(piece[key])
        if end - start < 2 * tried and tried > _LOOK_AHEAD:  # or a huge token would be scanned at every cut
            piece[key] = ""
            continue
        alone = disguise(text := whole[start:end])
        rest = disguise(whole[end : end + _LOOK_AHEAD])[: _LOOK_AHEAD // 10]
        if disguised.startswith(alone + rest, done):  # the cut changes nothing on either side
            piece[key], start, done, tried = text, end, done + len(alone), 0
        else:
            piece[key], tried = "", end - start
    pieces[-1][key] = whole[start:]
