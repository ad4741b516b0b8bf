"""Draws a short version of a diff, to post in a Chat space within a budget of bytes (`room`).

A small diff is shown whole. A larger one is shown as an excerpt of its most informative lines, and whatever
is left out is named or counted. Unchanged lines are shown as context only in prose, and are the first thing
to be dropped. pages.py draws the whole diff.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bridge.chat import cards
from bridge.chat.cards import Widget
from bridge.diff import markup
from bridge.diff.excerpts import excerpt_rows, in_turn
from bridge.diff.fields import FieldDiff, ValueKind
from bridge.diff.markup import BREAK, counted
from bridge.diff.resources import ResourceDiff
from bridge.diff.rows import (
    DiffRow,
    Sign,
    WordMarker,
    rows_with_context,
)
from bridge.diff.words import Segment

MAX_WHOLE_LINES = 30  # a diff of up to this many changed lines, not counting blank ones, is shown whole
MAX_EXCERPT_LINES = 20
EXCERPT_CHARACTERS = 240  # of each line
CONTEXT_MARGIN = 80  # how many characters of a long context line are kept
WORD_MARGIN = 40  # how many unchanged characters an abridged line keeps beside each change
MAX_NAMED = 8  # how many of the fields that are left out are listed by name
MAX_DRAWN_RESOURCES = 20
MIN_RESOURCE_BYTES = 900  # the least room in which a resource's diff is worth drawing
NO_DIFFERENCE = "No field differs."

_Selection = dict[int, list[DiffRow]]  # the rows to draw, by the index of their field


@dataclass(frozen=True)
class DiffSummary:
    """The widgets that show a diff in a space, which may leave some of it out."""

    widgets: list[Widget]
    has_more: bool  # whether the whole diff shows anything that these widgets leave out


def summarize(fields: Sequence[FieldDiff], room: int) -> DiffSummary:
    """Draw one resource's changed fields as one widget of at most `room` bytes.

    If nothing else fits, the widget only counts the fields, which takes under 100 bytes.
    """
    if not fields:
        return DiffSummary([cards.markup(NO_DIFFERENCE)], has_more=False)
    text, has_more = _Summarizer(fields, room).fit()
    return DiffSummary([cards.markup(text)], has_more)


def summarize_resources(resources: Sequence[ResourceDiff], room: int) -> DiffSummary:
    """Draw several resources, each under its headline, as widgets that share `room` bytes.

    There is one widget for each of up to MAX_DRAWN_RESOURCES, and one more that lists any others.
    """
    if not resources:
        return DiffSummary([cards.paragraph(NO_DIFFERENCE)], has_more=False)
    # Creations and deletions come first, so that they are the last to be left out. They matter more than
    # edits.
    ordered = sorted(resources, key=lambda resource: resource.verb == "update")
    count = min(len(ordered), MAX_DRAWN_RESOURCES, room // MIN_RESOURCE_BYTES)
    rest = []
    if count < len(ordered):
        # Keep a quarter of the room for listing the resources that are not drawn.
        room_for_diffs = room * 3 // 4
        count = min(count, room_for_diffs // MIN_RESOURCE_BYTES)
        rest = [_undrawn_resources(ordered[count:], room - count * MIN_RESOURCE_BYTES)]
        room -= cards.size(rest)

    # The smallest go first, so that the room which they don't need passes to the larger ones.
    widgets: dict[int, Widget] = {}
    has_more = bool(rest)
    for index in sorted(range(count), key=lambda index: _changed_characters(ordered[index].fields)):
        resource = ordered[index]
        text = f"<b>{markup.escaped(resource.headline)}</b>"
        if resource.fields:
            # An equal share of the remaining room, less the headline and the comma between widgets in JSON.
            still_to_draw = count - len(widgets)
            share = room // still_to_draw - cards.size(text + BREAK) - len(", ")
            body, is_partial = _Summarizer(resource.fields, share).fit()
            text += BREAK + body
            has_more = has_more or is_partial
        widgets[index] = cards.markup(text)
        room -= cards.size([widgets[index]])
    return DiffSummary([widgets[index] for index in range(count)] + rest, has_more)


def _changed_characters(fields: Iterable[FieldDiff]) -> int:
    return sum(
        len(line)
        for field in fields
        for edit in field.edits
        for line in field.old[edit.old.start : edit.old.stop] + field.new[edit.new.start : edit.new.stop]
    )


def _undrawn_resources(resources: Sequence[ResourceDiff], room: int) -> Widget:
    """Name as many resources as fit, each with the size of its change, and count the others."""
    lines = (markup.escaped(f"{each.headline} {_line_counts(each.fields)}".rstrip()) for each in resources)
    last_line_bytes = 100
    named = cards.fitting(lines, room - last_line_bytes, lambda line: cards.size(line + BREAK))
    if len(named) < len(resources):
        named.append(cards.more(len(resources) - len(named), "changed resource"))
    return cards.markup(BREAK.join(named))


def _line_counts(fields: Sequence[FieldDiff]) -> str:
    removed, added = sum(field.removed for field in fields), sum(field.added for field in fields)
    counts = [f"{sign}{count:,}" for sign, count in ((Sign.REMOVED, removed), (Sign.ADDED, added)) if count]
    return f"({' '.join(counts)})" if counts else ""


class _Summarizer:
    """Tries ever shorter renderings of one resource's fields until one fits.

    Fields are referred to by their index. A compact rendering abridges each line.
    """

    def __init__(self, fields: Sequence[FieldDiff], room: int) -> None:
        self._fields = fields
        self._room = room
        self._by_importance = sorted(range(len(fields)), key=lambda index: _is_detail(fields[index]))
        self._markers = [WordMarker(field) for field in fields]
        # Caches the results of `_line`, since the same rows are drawn again for each attempt.
        self._lines: dict[tuple[int, DiffRow, bool], tuple[str, bool]] = {}

    def fit(self) -> tuple[str, bool]:
        """Return the fullest drawing that fits, and whether the whole diff shows more."""
        for text, has_more in self._drawings():
            if cards.size(cards.markup(text)) <= self._room:
                return text, has_more
        return f"{counted(len(self._fields), 'field')} changed.", True

    def _drawings(self) -> Iterator[tuple[str, bool]]:
        """Yield the candidate renderings, longest first, each with whether it leaves anything out."""
        if self._is_small():
            yield self._draw(self._everything(prose_context=1), compact=False)
            yield self._draw(self._everything(prose_context=0), compact=False)
            yield self._draw(self._everything(prose_context=0), compact=True)
        picks = self._picks()
        for count in reversed(range(len(picks) + 1)):  # all the picks, then one fewer each time
            selection: _Selection = {}
            for index, rows in picks[:count]:
                selection[index] = list({*selection.get(index, ()), *rows})
            yield self._draw(selection, compact=True)

    def _is_small(self) -> bool:
        """Return whether the diff has few enough changed lines to be shown whole."""
        # A quick upper limit that includes blank lines. A field with only a note counts as one line.
        changed_lines = sum(max(field.removed + field.added, 1) for field in self._fields)
        if changed_lines > 3 * MAX_WHOLE_LINES:
            return False
        rows = (row for field in self._fields for row in rows_with_context(field, context=0))
        return sum(1 for row in rows if row.text.strip()) <= MAX_WHOLE_LINES

    def _everything(self, prose_context: int) -> _Selection:
        return {
            index: list(rows_with_context(field, prose_context if field.kind is ValueKind.PROSE else 0))
            for index, field in enumerate(self._fields)
        }

    def _picks(self) -> list[tuple[int, list[DiffRow]]]:
        """Choose the rows of an excerpt, as (field index, rows) pairs, taking from each field in rotation."""
        first_fields = self._by_importance[:MAX_EXCERPT_LINES]
        picks, lines = [], 0
        for index, rows in in_turn(self._field_picks(index) for index in first_fields):
            lines += max(len(rows), 1)  # a field with only a note takes one line
            if lines > MAX_EXCERPT_LINES:
                break
            picks.append((index, rows))
        return picks

    def _field_picks(self, index: int) -> Iterator[tuple[int, list[DiffRow]]]:
        field = self._fields[index]
        if not field.edits:
            yield index, []
        for rows in excerpt_rows(field, MAX_EXCERPT_LINES):
            yield index, rows

    def _draw(self, selection: _Selection, *, compact: bool) -> tuple[str, bool]:
        """Return the HTML for the selected rows, and whether the whole diff shows more."""
        blocks, has_more = [], False
        for index in sorted(selection):
            field = self._fields[index]
            rows = sorted(selection[index], key=lambda row: row.order)
            lines: list[str] = []
            for previous, row in zip([None, *rows], rows, strict=False):
                line, is_shortened = self._line(index, row, compact)
                if field.is_text or compact:  # a list or an object that is shown whole needs no positions
                    lines += markup.position_markup(field, row, previous)
                lines.append(line)
                has_more = has_more or is_shortened
            block = markup.field_markup(field, lines)
            if left_out := _left_out(field, rows):
                block = markup.stacked([block, markup.grey(left_out)])
            new_lines_drawn = sum(1 for row in rows if row.sign is not Sign.REMOVED)
            has_more_context = field.is_text and bool(rows) and new_lines_drawn < len(field.new)
            has_more = has_more or bool(left_out) or has_more_context
            blocks.append(block)
        undrawn = [self._fields[index] for index in self._by_importance if index not in selection]
        if undrawn:
            lead = "Also changed" if blocks else "Changed"
            names = _field_names(undrawn, room=self._room // 3)  # the names may take a third of the room
            blocks.append(markup.escaped(f"{lead}: {names}."))
            has_more = True
        return markup.stacked(blocks), has_more

    def _line(self, index: int, row: DiffRow, compact: bool) -> tuple[str, bool]:
        """Draw one row, and say whether some of its changed text is left out."""
        key = (index, row, compact)
        if key not in self._lines:
            segments = self._markers[index].segments(row)
            parts: Sequence[Segment | str] = segments
            if row.sign is Sign.KEPT:
                parts = markup.shortened(segments, CONTEXT_MARGIN)
            elif compact or len(row.text) > markup.LONG_LINE:
                parts = markup.shortened(segments, WORD_MARGIN)
            limit = EXCERPT_CHARACTERS if compact else cards.MESSAGE_BYTES
            kept = markup.truncated(parts, limit)
            line = markup.sign_markup(row) + "".join(markup.pieces_markup(self._fields[index], row, kept))
            is_shortened = row.sign is not Sign.KEPT and kept != segments
            self._lines[key] = (line, is_shortened)
        return self._lines[key]


def _is_detail(field: FieldDiff) -> bool:
    """Return whether a field is minor: neither top-level prose, such as an instruction, nor code."""
    is_main_prose = field.kind is ValueKind.PROSE and len(field.path) == 1
    return not (is_main_prose or field.kind is ValueKind.CODE)


def _field_names(fields: Sequence[FieldDiff], room: int) -> str:
    """Name the first field and as many others as fit, and count the rest."""
    first, *others = (markup.label_text(field) for field in fields[:MAX_NAMED])
    names = [first, *cards.fitting(others, room - cards.size(first))]
    if len(names) < len(fields):
        names.append(f"and {counted(len(fields) - len(names), 'more field')}")
    return ", ".join(names)


def _left_out(field: FieldDiff, rows: Sequence[DiffRow]) -> str:
    """Return a line that counts the field's changed lines that are not in `rows`, or "" if there are none."""
    removed = field.removed - sum(1 for row in rows if row.sign is Sign.REMOVED)
    added = field.added - sum(1 for row in rows if row.sign is Sign.ADDED)
    if not removed and not added:
        return ""
    counts = [f"{count:,} {verb}" for count, verb in ((removed, "removed"), (added, "added")) if count]
    return f"…and {counted(removed + added, 'more changed line')} ({', '.join(counts)})"
