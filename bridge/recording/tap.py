"""Copies the assistant's streamed reply for a recording, while the bridge reads the reply as usual."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from queue import Queue
from typing import Any, Protocol

from bridge.assistant.framing import read_objects
from bridge.base.errors import GoogleError
from bridge.base.memory import TooLarge
from bridge.base.values import Json


def now() -> str:
    """Return the current time in ISO 8601, the format that recordings use."""
    return datetime.now(UTC).isoformat()


def timestamp(seconds: float) -> str:
    """Convert a Unix time to ISO 8601, the format that recordings use."""
    return datetime.fromtimestamp(seconds, UTC).isoformat()


class EventHandler(Protocol):
    """Receives a batch of a reply's events. `is_last` is true for the last batch."""

    def __call__(self, events: list[Json], is_last: bool) -> None: ...


class Tap:
    """Wraps an HTTP response's `raw` stream, and passes the events in it to `on_events` as they arrive.

    Each event is stamped with its arrival time. `close` waits until `on_events` has handled the last batch.
    Parsing runs on a separate thread, because the parser blocks while it waits for input.
    """

    def __init__(self, raw: Any, content_type: str, on_events: EventHandler) -> None:
        self._raw = raw
        self._content_type = content_type
        self._on_events = on_events
        self._chunks: Queue[tuple[str, bytes] | None] = Queue()  # (arrival time, chunk), or None at the end
        self._parser = threading.Thread(target=self._parse, name="record-reply", daemon=True)
        self._parser.start()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._raw, name)

    def read1(self, *arguments: Any, **options: Any) -> bytes:
        """Read from the real reply, and keep a copy of the chunk with its time of arrival."""
        chunk: bytes = self._raw.read1(*arguments, **options)
        if chunk:
            self._chunks.put((now(), chunk))
        return chunk

    def shutdown(self) -> None:
        """End the copy, and shut the real reply down."""
        self._finish()
        self._raw.shutdown()

    def close(self) -> None:
        self._finish()
        self._raw.close()

    def _finish(self) -> None:
        self._chunks.put(None)
        self._parser.join()

    def _parse(self) -> None:
        events: list[Json] = []  # parsed, and not yet passed on
        arrival = ""  # when the chunk that is being parsed arrived

        def chunks() -> Iterator[bytes]:
            nonlocal arrival, events
            while item := self._chunks.get():
                arrival, chunk = item
                yield chunk
                # The parser has used up that chunk. Pass its events on, unless another chunk is waiting.
                if events and self._chunks.empty():
                    self._on_events(events, is_last=False)
                    events = []

        # The bridge's own reader reports these errors. The events before the error are still recorded.
        with suppress(GoogleError, TooLarge):
            for event in read_objects(self._content_type, chunks()):
                events.append(event | {"eventTime": arrival})
        self._on_events(events, is_last=True)
