"""Turns a field's diff into rows, one for each line shown, and finds the changed words in each row.

An edit is one hunk: a run of removed lines and the added lines that replace them. Within an edit, a removed
and an added line are counterparts if one looks like a revision of the other. Changed words are found by
comparing a line with its counterpart.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from bridge.diff.alignment import Replacement, most_similar
from bridge.diff.fields import FieldDiff
from bridge.diff.words import Segment, WordState, mark_words

COUNTERPART_DISTANCE = 40  # how many lines away to look for a counterpart
MIN_SIMILARITY = 50  # of counterparts, out of 100


class Sign(StrEnum):
    """Whether a line was removed, added or kept. The value is the character shown before it."""

    REMOVED = "\N{MINUS SIGN}"
    ADDED = "+"
    KEPT = " "


@dataclass(frozen=True)
class DiffRow:
    """One line of a diff. `old` and `new` are how many lines of the old and the new text come before it."""

    sign: Sign
    old: int
    new: int
    text: str
    edit: Replacement | None = None  # None for a kept line

    @property
    def order(self) -> int:
        """The key that sorts rows as they are shown.

        A removed row advances `old`, an added row advances `new`, and a kept row advances both.
        """
        return self.old + self.new

    @property
    def next_order(self) -> int:
        """The `order` of the row that directly follows this one."""
        return self.order + (2 if self.sign is Sign.KEPT else 1)


def _removed_row(field: FieldDiff, edit: Replacement, index: int) -> DiffRow:
    return DiffRow(Sign.REMOVED, index, edit.new.start, field.old[index], edit)


def _added_row(field: FieldDiff, edit: Replacement, index: int) -> DiffRow:
    return DiffRow(Sign.ADDED, edit.old.stop, index, field.new[index], edit)


def removed_rows(field: FieldDiff, edit: Replacement) -> Iterator[DiffRow]:
    """Return a row for each line that an edit removed."""
    return (_removed_row(field, edit, index) for index in edit.old)


def added_rows(field: FieldDiff, edit: Replacement) -> Iterator[DiffRow]:
    """Return a row for each line that an edit added."""
    return (_added_row(field, edit, index) for index in edit.new)


def rows_with_context(field: FieldDiff, context: int) -> Iterator[DiffRow]:
    """Yield every changed line, and up to `context` unchanged lines on either side of each edit."""
    done = 0  # the new side's lines before this one have been yielded or skipped
    for number, edit in enumerate(field.edits):
        before = range(max(done, edit.new.start - context), edit.new.start)
        # Where the context starts after a gap, drop its leading blank lines.
        if before.start > done or number == 0:
            while before and not field.new[before[0]].strip():
                before = before[1:]
        yield from _kept_rows(field, before, old_offset=edit.old.start - edit.new.start)
        yield from removed_rows(field, edit)
        yield from added_rows(field, edit)

        is_last = number + 1 == len(field.edits)
        limit = len(field.new) if is_last else field.edits[number + 1].new.start
        after = range(edit.new.stop, min(limit, edit.new.stop + context))
        # Likewise, drop trailing blank lines unless the next edit's context follows directly.
        if is_last or after.stop < limit - context:
            while after and not field.new[after[-1]].strip():
                after = after[:-1]
        yield from _kept_rows(field, after, old_offset=edit.old.stop - edit.new.stop)
        done = after.stop


def _kept_rows(field: FieldDiff, indexes: range, old_offset: int) -> Iterator[DiffRow]:
    """Return rows for unchanged lines. Adding `old_offset` to a line's new index gives its old index."""
    return (DiffRow(Sign.KEPT, index + old_offset, index, field.new[index]) for index in indexes)


def counterpart(field: FieldDiff, row: DiffRow) -> DiffRow | None:
    """Return the row's counterpart, or None. Each of the two must be the other's most similar line."""
    other = _most_similar_row(field, row)
    return other if other and _most_similar_row(field, other) == row else None


def _most_similar_row(field: FieldDiff, row: DiffRow) -> DiffRow | None:
    """Return the most similar line on the other side of the row's edit, if any is similar enough."""
    edit = row.edit
    if edit is None or not edit.old or not edit.new:
        return None
    if row.sign is Sign.REMOVED:
        index = row.old
        own, others = edit.old, edit.new  # the edit's line indexes on the row's side, and on the other side
        lines = field.new
        make_row = _added_row
    else:
        index = row.new
        own, others = edit.new, edit.old
        lines = field.old
        make_row = _removed_row
    if len(own) == len(others) == 1:
        return make_row(field, edit, others[0])
    # Search around the same relative position on the other side. The nearest line wins a tie.
    expected = (index - own.start) * len(others) // len(own)
    nearby = others[max(0, expected - COUNTERPART_DISTANCE) : expected + COUNTERPART_DISTANCE]
    nearest_first = sorted(nearby, key=lambda other: abs(other - others[expected]))
    best = most_similar(row.text.strip(), [lines[other].strip() for other in nearest_first], MIN_SIMILARITY)
    if best is None:
        return None
    position, _ = best
    return make_row(field, edit, nearest_first[position])


def unmarked(row: DiffRow) -> list[Segment]:
    """Return a row's text as one segment, with no words marked as changed."""
    return [Segment(row.text, WordState.KEPT if row.sign is Sign.KEPT else WordState.WHOLE)]


class WordMarker:
    """Marks the changed words in one field's rows. It compares each pair of lines only once."""

    def __init__(self, field: FieldDiff) -> None:
        self._field = field
        self._segments: dict[DiffRow, list[Segment]] = {}

    def segments(self, row: DiffRow) -> list[Segment]:
        """Split a row into changed and unchanged segments, by comparing it with its counterpart."""
        if row not in self._segments:
            other = counterpart(self._field, row)
            if other is None:
                return unmarked(row)
            removed, added = (row, other) if row.sign is Sign.REMOVED else (other, row)
            self._segments[removed], self._segments[added] = mark_words(removed.text, added.text)
        return self._segments[row]
