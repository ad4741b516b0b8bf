"""Estimates how much memory an answer will take, from the assistant's events, before they are rendered.

The estimate is charged to the process's memory budget through a `Claim`, so that a few huge answers can't
exhaust the memory. Sizes are kept for each piece of the answer: its text, each document, each tool call and
each card. A snapshot is an event that repeats the whole answer so far.
"""

import sys
from collections import Counter
from collections.abc import Hashable

from bridge.assistant import events
from bridge.assistant.reader import CONTAINER_BYTES
from bridge.base.memory import Claim
from bridge.base.wire import Wire
from bridge.turn import answer

# The bytes that one character of an answer takes, as Markdown and rendered. Measured on prose with emoji.
CHARACTER_BYTES = 16


def weight(value: object) -> int:
    """Estimate the bytes that an event takes, with all that it contains."""
    if isinstance(value, Wire | events.Snapshot):
        value = vars(value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return CONTAINER_BYTES + sum(map(weight, value))
    return sys.getsizeof(value)


class MemoryUse:
    """One answer's share of the memory that the process sets aside for large content."""

    def __init__(self) -> None:
        self._claim = Claim()
        self._sizes: Counter[Hashable] = Counter()
        self.close = self._claim.close

    def add(self, content: object) -> None:
        """Count an event. Raises TooLarge if the process's memory budget would be exceeded."""
        if isinstance(content, events.Snapshot):
            in_snapshot: Counter[Hashable] = Counter()
            for inner in content.contents:
                _count(inner, in_snapshot)
            self._sizes |= in_snapshot  # keeps the larger of each, since a snapshot mostly repeats
            self._claim.resize(self._sizes.total())
        else:
            self._claim.add(_count(content, self._sizes))


def _count(content: object, sizes: Counter[Hashable]) -> int:
    """Record the content's size in `sizes`, and return by how many bytes the total grew."""

    def size_with(key: Hashable, text: str, limit: int) -> tuple[Hashable, int]:
        """Return the key and its size with the text appended, capped at `limit` characters."""
        return key, min(sizes[key] + len(text) * CHARACTER_BYTES, limit * CHARACTER_BYTES)

    match content:
        case events.Text():
            key, size = size_with("text", content.text, answer.MAX_CHARACTERS)
        case events.Artifact():
            document = "document", content.artifact_id
            key, size = size_with(document, content.content_delta, events.DOCUMENT_CHARACTERS)
        case events.ToolCall():
            # A call without an id gets a unique key, so that it doesn't replace another call's size.
            key = ("call", content.id or object())
            size = weight(content)
        case events.ToolResponse():
            key = ("call", content.id)
            size = 0  # once a call has its response, its arguments are freed
        case events.Questions() | events.UiEvent():  # these become cards
            key = hash(content)  # so that a repeat of the same event isn't counted twice
            size = weight(content)
        case _:
            return 0
    growth = size - sizes[key]
    sizes[key] = size
    return growth
