"""Copies the assistant's reply while the relay reads it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from bridge.assistant.framing import read_objects
from bridge.base.errors import GoogleError
from bridge.base.memory import TooLarge
from bridge.base.values import Json


def now() -> str:
    """Return the time as a recording writes it."""
    return datetime.now(UTC).isoformat()


class Tap:
    """Wraps a response's `raw`. When that is closed, `on_end` gets its events, each with its arrival time."""

    def __init__(self, raw: Any, content_type: str, on_end: Callable[[list[Json]], None]) -> None:
        self._raw = raw
        self._content_type = content_type
        self._on_end = on_end
        self._chunks: list[tuple[str, bytes]] = []
        self._finished = threading.Lock()  # never released: two threads may close the response at once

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
        if not self._finished.acquire(blocking=False):
            return
        events = []
        arrival = ""  # of the chunk that is being parsed

        def chunks() -> Iterator[bytes]:
            nonlocal arrival
            for time, chunk in list(self._chunks):
                arrival = time
                yield chunk

        # The relay reports these errors, and the events before them are sound.
        with suppress(GoogleError, TooLarge):
            for event in read_objects(self._content_type, filter(None, chunks())):
                events.append(event | {"eventTime": arrival})
        self._on_end(events)
