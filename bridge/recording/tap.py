"""Copies the assistant's reply while the relay reads it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from queue import Queue
from typing import Any

from bridge.assistant.framing import read_objects
from bridge.base.errors import GoogleError
from bridge.base.memory import TooLarge
from bridge.base.values import Json


def now() -> str:
    """Return the present time as a recording writes it."""
    return datetime.now(UTC).isoformat()


def timestamp(seconds: float) -> str:
    """Return a Unix time as a recording writes it."""
    return datetime.fromtimestamp(seconds, UTC).isoformat()


class Tap:
    """Wraps a response's `raw`, and passes its events to `on_events` as they arrive.

    Each event gets its arrival time. The second argument of `on_events` is true in the last call, which is
    over by the time that the response is closed. The calls come on a thread of their own, because the parser
    asks for its input and would otherwise block the relay.
    """

    def __init__(self, raw: Any, content_type: str, on_events: Callable[[list[Json], bool], None]) -> None:
        self._raw = raw
        self._content_type = content_type
        self._on_events = on_events
        self._chunks: Queue[tuple[str, bytes] | None] = Queue()  # each with its arrival time; None ends them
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
        arrival = ""  # of the chunk that is being parsed

        def chunks() -> Iterator[bytes]:
            nonlocal arrival, events
            while item := self._chunks.get():
                arrival, chunk = item
                yield chunk
                if events and self._chunks.empty():
                    self._on_events(events, False)
                    events = []

        # The relay reports these errors, and the events before them are sound.
        with suppress(GoogleError, TooLarge):
            for event in read_objects(self._content_type, chunks()):
                events.append(event | {"eventTime": arrival})
        self._on_events(events, True)
