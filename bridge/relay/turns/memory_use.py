"""Estimates how much memory a turn's answer will take, from its events and before they are rendered."""

import sys
from collections import Counter
from collections.abc import Hashable

from bridge.assistant import events
from bridge.assistant.reader import CONTAINER_BYTES
from bridge.base.memory import Claim
from bridge.base.wire import Wire
from bridge.turn import answer

CHARACTER_BYTES = 16  # measured for prose with emoji, as source and as rendered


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
    """One turn's claim on the memory that the process sets aside for large content."""

    def __init__(self) -> None:
        self._claim = Claim()
        self._sizes: Counter[Hashable] = Counter()
        self.close = self._claim.close

    def add(self, content: object) -> None:
        """Count an event. Raises TooLarge if the process has no room for it."""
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

    def longer(key: Hashable, text: str, limit: int) -> tuple[Hashable, int]:
        return key, min(sizes[key] + len(text) * CHARACTER_BYTES, limit * CHARACTER_BYTES)

    match content:
        case events.Text():
            key, size = longer("text", content.text, answer.MAX_CHARACTERS)
        case events.Artifact():
            document = "document", content.artifact_id
            key, size = longer(document, content.content_delta, events.DOCUMENT_CHARACTERS)
        case events.ToolCall():
            key, size = ("call", content.id or object()), weight(content)
        case events.ToolResponse():  # the answer now drops the call's arguments
            key, size = ("call", content.id), 0
        case events.Questions() | events.UiEvent():
            key, size = hash(content), weight(content)
        case _:
            return 0
    growth, sizes[key] = size - sizes[key], size
    return growth
