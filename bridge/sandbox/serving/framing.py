"""Encodes the assistant's events for an HTTP response."""

import json

from bridge.sandbox.assistant.switches import Framing
from bridge.sandbox.base.wire import Json


class Framer:
    """Encodes the events of one response, as server-sent events or as a JSON array."""

    def __init__(self, framing: Framing) -> None:
        self._framing = framing
        self._count = 0
        self.content_type = "application/json" if framing == "json_array" else "text/event-stream"

    def event(self, event: Json, bare: bool = False) -> bytes:
        """Encode the next event. A `bare` event is sent as plain JSON, without the "data:" prefix."""
        self._count += 1
        indent = 2 if bare or self._framing == "json_array" else None
        data = json.dumps(event, ensure_ascii=False, indent=indent)
        if self._framing == "json_array":
            text = ("[" if self._count == 1 else ",\r\n") + data
        elif bare:
            text = data + "\n"
        elif self._framing == "sse_crlf":
            # Exercise the client's parser with CRLF line ends, a comment and an empty event.
            text = f": keep-alive\r\n\r\ndata:\r\n\r\ndata:{data}\r\n\r\n"
        else:
            text = f"data: {data}\n\n"
        # Half a surrogate pair has no UTF-8 form; this writes it as its JSON escape.
        return text.encode(errors="backslashreplace")

    def end(self) -> bytes:
        """Return the bytes that end the response."""
        if self._framing != "json_array":
            return b""
        return b"]" if self._count else b"[]"
