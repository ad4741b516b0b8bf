"""Chooses the lines that stand for an edit which is too large to show whole."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import TypeVar

from bridge.diff.alignment import Replacement
from bridge.diff.fields import FieldDiff
from bridge.diff.rows import DiffRow, added_rows, counterpart, removed_rows

T = TypeVar("T")


def in_turn(sources: Iterable[Iterator[T]]) -> Iterator[T]:
    """Yield the first item of each source, then the second of each, and so on."""
    for items in zip_longest(*sources):
        yield from (item for item in items if item is not None)


def excerpt_rows(field: FieldDiff, limit: int) -> Iterator[list[DiffRow]]:
    """Yield a field's changed lines, best first: a removed and an added line from each place, then more.

    It looks at no more than `limit` places, and `limit` lines on each side of them.
    """
    old, new = _Side(field.old), _Side(field.new)

    def familiarity(edit: Replacement) -> int:
        if edit.new:
            return min(old.familiarity(field.new[index]) for index in edit.new)
        return min(new.familiarity(field.old[index]) for index in edit.old)

    edits = sorted(field.edits, key=familiarity)
    return in_turn(_place_rows(field, edit, old, new, limit) for edit in edits[:limit])


class _Side:
    """What one side of a field says, to judge how much of a line of the other side is news."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = {line.strip() for line in lines}
        self._words = {word for line in self._lines for word in line.split()}

    def familiarity(self, line: str) -> int:
        """Return 0 for a line with new words, 1 for a new line, 2 for one that moved, and 3 for a blank."""
        if not line.strip():
            return 3
        if line.strip() in self._lines:
            return 2
        return 1 if self._words.issuperset(line.split()) else 0


def _place_rows(
    field: FieldDiff, edit: Replacement, old: _Side, new: _Side, limit: int
) -> Iterator[list[DiffRow]]:
    added = sorted(added_rows(field, edit), key=lambda row: old.familiarity(row.text))[:limit]
    removed = sorted(removed_rows(field, edit), key=lambda row: new.familiarity(row.text))[:limit]
    pairs = {row: counterpart(field, row) for row in added}
    unpaired = (row for row in removed if row not in pairs.values())
    for row, other in pairs.items():
        yield [row, other] if other else [row, *islice(unpaired, 1)]
    for row in unpaired:
        yield [row]
