"""Parses the assistant's streamed reply into JSON events, wherever the network splits its chunks.

The reply may be server-sent events, or one JSON array that arrives a little at a time. To bound memory, each
event is read through a *shape* (see `reader`), which says which members to keep whole and which to shorten.
"""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import Any

from bridge.assistant.reader import Reader, Shape, each, fields, full_text
from bridge.base.errors import GoogleError
from bridge.base.memory import Claim

EVENT_BYTES = 16_000_000  # the largest event that is read

# The shape of each member of an event. Content that people read or approve is kept whole. Anything else, such
# as a tool's result, may be shortened. The numbers are limits in bytes.
_CONTENTS: dict[str, Shape] = {
    "textChunk": full_text,
    "artifactChunk": fields({"contentDelta": full_text}, Reader.whole),
    "confirmationRequest": Reader.whole,
    "optionQuestionsChunk": Reader.whole,
    "uiEvent": Reader.whole,
    "thoughtChunk": lambda reader: reader.abridged(100_000),
    "toolCall": fields({"args": lambda reader: reader.abridged(1_000_000)}, Reader.abridged),
    "toolResponse": fields({}, Reader.abridged),
}
_SNAPSHOT = fields({"events": each(fields(_CONTENTS, Reader.abridged))}, Reader.abridged)
_EVENT = fields(_CONTENTS | {"resumeSnapshot": _SNAPSHOT}, Reader.abridged)

_DATA = b"data:"


def read_objects(content_type: str, chunks: Iterator[bytes]) -> Iterator[dict[str, Any]]:
    """Yield each event of a reply. An event that is too large raises TooLarge before it has all arrived."""
    is_sse = "text/event-stream" in content_type.lower()
    with Claim() as claim:  # counts the memory in use, against the process's limit
        reader = Reader(_sse_data(chunks) if is_sse else chunks, claim, EVENT_BYTES)
        try:
            while first := reader.peek():
                # The loop runs once for each item of an array, or just once for any other value.
                positions = reader.items() if first == "[" else [None]
                for _ in positions:
                    # The caller still holds the previous event, so release its memory only after this read.
                    previous_bytes = claim.size
                    value = _EVENT(reader)
                    claim.add(-previous_bytes)
                    reader.begin()  # the size limits apply to each event separately
                    if isinstance(value, dict):
                        yield value
        except ValueError:
            raise GoogleError(None, "BROKEN_STREAM", "the reply is cut short or is not JSON") from None


def _sse_data(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield the content of the `data:` lines as it arrives. The JSON itself shows where an event ends."""
    start = b""  # the first bytes of the current line
    is_data = None  # whether the line begins with `data:`; None until enough of it has arrived
    for chunk in chunks:
        pieces = iter(chunk.splitlines(keepends=True))
        data: list[bytes] = []
        for piece in pieces:
            ended = piece.endswith((b"\r", b"\n"))
            if is_data is None:
                start = (start + piece).removeprefix(codecs.BOM_UTF8)
                # Google writes an error last, as bare JSON, so pass on the rest of the stream unchanged.
                if start.startswith(b"{"):
                    rest_of_chunk = b"".join([*data, start, *pieces])
                    yield from chain([rest_of_chunk], chunks)
                    return
                if len(start) >= len(_DATA):
                    is_data = start.startswith(_DATA)
                    piece = start[len(_DATA) :]
            if is_data:
                data.append(piece)
            if ended:
                start, is_data = b"", None
        yield b"".join(data)
