"""Turns a reply's bytes, split anywhere, into JSON objects: from SSE, or from one array sent piecemeal."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import Any

from bridge.assistant.reader import Reader, Shape, each, fields, words
from bridge.base.errors import GoogleError
from bridge.base.memory import Claim

EVENT_BYTES = 16_000_000

# What people read or decide on is kept. Of anything else, such as a tool's result, the gist will do.
_CONTENTS: dict[str, Shape] = {
    "textChunk": words,
    "artifactChunk": fields({"contentDelta": words}, Reader.whole),
    "confirmationRequest": Reader.whole,
    "optionQuestionsChunk": Reader.whole,
    "uiEvent": Reader.whole,
    "thoughtChunk": lambda reader: reader.gist(100_000),
    "toolCall": fields({"args": lambda reader: reader.gist(1_000_000)}, Reader.gist),
    "toolResponse": fields({}, Reader.gist),
}
_SNAPSHOT = fields({"events": each(fields(_CONTENTS, Reader.gist))}, Reader.gist)
_EVENT = fields(_CONTENTS | {"resumeSnapshot": _SNAPSHOT}, Reader.gist)

_DATA = b"data:"


def read_objects(content_type: str, chunks: Iterator[bytes]) -> Iterator[dict[str, Any]]:
    """Raises TooLarge before an event that is too large is whole."""
    is_sse = "text/event-stream" in content_type.lower()
    with Claim() as claim:
        reader = Reader(_sse_data(chunks) if is_sse else chunks, claim, EVENT_BYTES)
        try:
            while first := reader.peek():
                for _ in reader.items() if first == "[" else [None]:
                    previous = claim.size  # which the caller holds until it has the next
                    value = _EVENT(reader)
                    claim.add(-previous)
                    reader.begin()
                    if isinstance(value, dict):
                        yield value
        except ValueError:
            raise GoogleError(None, "BROKEN_STREAM", "the reply is cut short or is not JSON") from None


def _sse_data(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The content of the data lines, without waiting for their ends. JSON itself says where an event ends."""
    start, is_data = b"", None  # of this line; None until enough of it has come
    for chunk in chunks:
        pieces = iter(chunk.splitlines(keepends=True))
        data: list[bytes] = []
        for piece in pieces:
            ended = piece.endswith((b"\r", b"\n"))
            if is_data is None:
                start = (start + piece).removeprefix(codecs.BOM_UTF8)
                if start.startswith(b"{"):  # an error, which Google writes bare and last
                    yield from chain([b"".join([*data, start, *pieces])], chunks)
                    return
                if len(start) >= len(_DATA):
                    is_data, piece = start.startswith(_DATA), start[len(_DATA) :]
            if is_data:
                data.append(piece)
            if ended:
                start, is_data = b"", None
        yield b"".join(data)
