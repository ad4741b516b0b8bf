"""Draws the whole of a diff as pages, which one person views privately.

Every changed line is shown, with a few lines of context. Each page is a list of card widgets.
"""

from collections.abc import Iterator, Sequence

from bridge.chat import cards
from bridge.chat.cards import Widget
from bridge.diff import markup
from bridge.diff.characters import bracketed_note
from bridge.diff.fields import FieldDiff
from bridge.diff.resources import ResourceDiff
from bridge.diff.rows import DiffRow, Sign, WordMarker, rows_with_context, unmarked
from bridge.diff.summary import NO_DIFFERENCE
from bridge.diff.words import Segment

PAGE_BYTES = 24_000
LINE_BYTES = 4_000  # a longer line is broken into several
CONTEXT_LINES = 3
WORD_MARGIN = 200  # how many unchanged characters a very long line keeps beside each change
# Highlighting the changed words is the slowest step, and someone is waiting, so later lines go without it.
MAX_MARKED_LINES = 2_000


def paginate(fields: Sequence[FieldDiff]) -> list[list[Widget]]:
    """Return the widgets of each page of one resource's diff. There is always at least one page."""
    book = _Book()
    for field in fields:
        book.add_field(field)
    return book.finish()


def paginate_resources(resources: Sequence[ResourceDiff]) -> list[list[Widget]]:
    """Return the widgets of each page of several resources' diffs, each under its headline."""
    book = _Book()
    for resource in resources:
        book.start_resource(resource.headline)
        for field in resource.fields:
            book.add_field(field)
    return book.finish()


class _Book:
    """Fills pages with HTML. A page that starts inside a resource or a field repeats its heading."""

    def __init__(self) -> None:
        self._pages: list[list[str]] = [[]]
        self._used = 0  # bytes on the current page
        self._headline = ""
        self._marked_lines = 0

    def start_resource(self, headline: str) -> None:
        self._headline = f"<b>{markup.escaped(headline)}</b>"
        if self._used > PAGE_BYTES - LINE_BYTES:
            self._turn_page()
        else:
            self._add_headline()

    def add_field(self, field: FieldDiff) -> None:
        heading_bytes = cards.size(markup.field_markup(field, [""]))
        lines: list[str] = []
        is_continued = False
        if self._used + heading_bytes > PAGE_BYTES:
            self._turn_page()
        self._used += heading_bytes
        for line in self._lines(field):
            line_bytes = cards.size(line + markup.BREAK)
            if self._used + line_bytes > PAGE_BYTES:
                if lines:
                    self._pages[-1].append(markup.field_markup(field, lines, is_continued=is_continued))
                    lines, is_continued = [], True
                self._turn_page()
                self._used += heading_bytes
            lines.append(line)
            self._used += line_bytes
        self._pages[-1].append(markup.field_markup(field, lines, is_continued=is_continued))

    def finish(self) -> list[list[Widget]]:
        return [[cards.markup(markup.stacked(blocks) or NO_DIFFERENCE)] for blocks in self._pages]

    def _turn_page(self) -> None:
        self._pages.append([])
        self._used = 0
        self._add_headline()

    def _add_headline(self) -> None:
        if self._headline:
            self._pages[-1].append(self._headline)
            self._used += cards.size(self._headline + markup.BREAK)

    def _lines(self, field: FieldDiff) -> Iterator[str]:
        """Yield each row's HTML. A heading such as "Line 12" is joined to its row, to share its page."""
        marker = WordMarker(field)
        previous = None
        for row in rows_with_context(field, CONTEXT_LINES):
            line = markup.stacked([*markup.position_markup(field, row, previous), markup.sign_markup(row)])
            pieces = markup.pieces_markup(field, row, self._parts(marker, row))
            for number, piece in enumerate(pieces):
                if number > 0 and len((line + piece).encode()) > LINE_BYTES:
                    yield line
                    line = markup.sign_markup(row) + markup.grey(bracketed_note("continued"))
                line += piece
            yield line
            previous = row

    def _parts(self, marker: WordMarker, row: DiffRow) -> Sequence[Segment | str]:
        """Split a row into changed and unchanged segments, abridging it if it is very long."""
        if len(row.text) > markup.LONG_LINE:
            return markup.shortened(marker.segments(row), WORD_MARGIN)
        if row.sign is Sign.KEPT or self._marked_lines >= MAX_MARKED_LINES:
            return unmarked(row)
        self._marked_lines += 1
        return marker.segments(row)
