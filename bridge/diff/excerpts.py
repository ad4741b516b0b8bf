"""Chooses the most informative lines of a field's diff, when the diff is too large to show whole.

An edit is one hunk: a run of removed lines and the added lines that replace them. A line is informative if it
is unfamiliar, meaning that its words don't occur on the other side (old or new) of the field. So new content
is chosen before lines that only moved.
"""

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
    """Yield a field's changed lines in groups of one or two, the most informative first.

    Each edit contributes one group before any edit contributes a second. At most `limit` edits are used, and
    at most `limit` added and `limit` removed lines of each.
    """
    old, new = _Side(field.old), _Side(field.new)

    def familiarity(edit: Replacement) -> int:
        if edit.new:
            return min(old.familiarity(field.new[index]) for index in edit.new)
        return min(new.familiarity(field.old[index]) for index in edit.old)

    edits = sorted(field.edits, key=familiarity)
    return in_turn(_edit_rows(field, edit, old, new, limit) for edit in edits[:limit])


class _Side:
    """The lines and words of the old or the new text, for judging how familiar a line of the other is."""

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


def _edit_rows(
    field: FieldDiff, edit: Replacement, old: _Side, new: _Side, limit: int
) -> Iterator[list[DiffRow]]:
    """Yield one edit's added lines, least familiar first, and then its remaining removed lines.

    Each added line comes with the removed line that it was edited from, or else with any unpaired removed
    line.
    """
    added = sorted(added_rows(field, edit), key=lambda row: old.familiarity(row.text))[:limit]
    removed = sorted(removed_rows(field, edit), key=lambda row: new.familiarity(row.text))[:limit]
    pairs = {row: counterpart(field, row) for row in added}
    unpaired = (row for row in removed if row not in pairs.values())
    for row, other in pairs.items():
        if other:
            yield [row, other]
        else:
            yield [row, *islice(unpaired, 1)]  # with the next unpaired removed line, if one is left
    for row in unpaired:
        yield [row]
