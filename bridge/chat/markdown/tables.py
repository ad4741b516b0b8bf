"""Renders a Markdown table while it streams in. Chat can't display tables, so one of two forms is used.

A table that fits a phone's width is *aligned* in columns inside a code block. A *wide* table becomes a list
with one bullet for each row. The first rows are held back until the form is chosen. A cell is a list of
*runs*: stretches of text with one style each. Output goes to a `Layout`, which also counts the parsing
`work`.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token
from wcwidth import wcswidth

from bridge.chat.markdown.characters import cluster_start
from bridge.chat.markdown.code import FENCE, with_fences_defused
from bridge.chat.markdown.escaping import defuse
from bridge.chat.markdown.fragments import emboldened, fragments, split_runs
from bridge.chat.markdown.inline import STRUCK, Run, parse, parse_cut_off
from bridge.chat.markdown.layout import BULLET, Block, Container, Layout, Nesting
from bridge.chat.markdown.pieces import Seam
from bridge.chat.markdown.work import text_work

_PHONE_COLUMNS = 40
_ROWS_TO_DECIDE = 20  # a table is aligned if this many rows fit
_MAX_SPARE_WIDTH = 2  # added to each column for the rows that come after that decision
_ROW_PASSES = 2  # a row costs twice the work of other text: it is split, and then its cells are parsed
_MAX_ALIGNED_BYTES = 250  # for one row; combining marks have no width, so width alone is no limit
_LONGEST_ROW = 8000  # a longer row is not buffered whole, but rendered in parts ("stretches")
_LONGEST_LABEL = 60  # in the list form, a longer header is shortened when it is repeated
_LONGEST_TITLE = 120  # in the list form, a longer first cell is not made bold
_GUTTER = "  "
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`[^`]+`")
# Inline code and `<url|name>` links, in which a pipe does not separate cells.
_HOLDS_PIPES = re.compile(rf"{_CODE_SPAN.pattern}|<(?:https?|mailto):[^<>]*>")
_UNESCAPED_PIPE = re.compile(r"(?<!\\)\|")

_PARSER = MarkdownIt("zero").enable("table")
_PARSER.parse("a")  # compiles the rule chains now, since threads will share them

Cell = list[Run]


def column_alignments(header: str, delimiter: str) -> list[str]:
    """Return each column's alignment if these two lines begin a table, and otherwise an empty list."""
    if "|" not in header or delimiter.strip("|:- \t"):  # a delimiter line has no other characters
        return []
    tokens: list[Token] = []
    env: dict[str, object] = {}  # the parser's scratch space
    _PARSER.block.parse(f"{header.strip()}\n{delimiter.strip()}\n", _PARSER, env, tokens)
    styles = (str(token.attrs.get("style", "")) for token in tokens if token.type == "th_open")
    return [style.removeprefix("text-align:") for style in styles]


class Table:
    """One table. Its first rows are held back until it is clear whether it can be aligned."""

    def __init__(self, layout: Layout, containers: Nesting, header: str, alignments: list[str]) -> None:
        self._layout = layout
        self._containers = containers
        self._alignments = alignments
        self._piped = header.startswith("|")  # the table's rows have outer pipes
        self._header = [_cell(source) for source in self._split(header)]
        self._line = ""
        self._waiting: list[list[Cell]] = []  # rows held until the form is chosen
        self._widths = [0] * len(alignments)
        self._aligned: Block | None = None  # the code block, once the aligned form has begun
        self._items = _Items(layout, containers, self._header)
        header_fits = self._widen_for(self._header)
        self._wide = not header_fits  # the list form has been chosen
        self._column: int | None = None  # the current column of a row that is taken in stretches

    def takes(self, start: str) -> bool:
        """Return whether a line that begins with `start` is a row of this table.

        If the header has outer pipes, a line without them is not a row.
        """
        return start.startswith("|") or not self._piped

    def write(self, text: str) -> None:
        """Buffer more of the current row. A very long row switches the table to the list form."""
        self._line += text
        while len(self._line) > _LONGEST_ROW:
            space = self._line.rfind(" ", _LONGEST_ROW // 2, _LONGEST_ROW)
            end = space if space > 0 else cluster_start(self._line, _LONGEST_ROW)
            self._go_wide()
            self._add_stretch(self._line[:end])
            self._line = self._line[end:]

    def end_line(self, *, cut_short: bool = False) -> None:
        """Finish the current row. `cut_short` means that its source ended before the row did."""
        line = self._line
        self._line = ""
        if self._column is not None:
            self._add_stretch(line)
            self._column = None
        elif line.strip("| \t"):
            self._add_row([_cell(source, cut_short=cut_short) for source in self._split(line)])

    def close(self, *, cut_short: bool = False) -> None:
        """End the table, and write any rows that were held back."""
        self.end_line(cut_short=cut_short)
        if self._wide:
            self._items.close()
        elif self._aligned is None:
            self._begin_aligned()

    def draft(self, layout: Layout) -> bool:
        """Return whether a message could end here. An unfinished row is never shown."""
        has_output = self._aligned is not None or self._items.begun
        return has_output and not self._line

    def _split(self, line: str) -> list[str]:
        """Split a row into the source of its cells."""
        self._layout.work += _ROW_PASSES * text_work(line)
        cells = _split_row(line)
        if len(cells) > len(self._alignments):
            # Models often leave a pipe inside inline code or `<url|name>` unescaped.
            mended = _split_row(_HOLDS_PIPES.sub(_with_pipes_escaped, line))
            if len(mended) == len(self._alignments):
                return mended
        return cells

    def _add_row(self, row: list[Cell]) -> None:
        """Write a complete row in the chosen form, or hold it back if no form is chosen yet."""
        earlier_widths = self._widths
        if self._wide or not self._widen_for(row):
            self._go_wide()
            self._items.add_row(row)
        elif self._aligned is None:
            self._waiting.append(row)
            if len(self._waiting) == _ROWS_TO_DECIDE:
                self._leave_room()
                self._begin_aligned()
        else:
            if self._widths != earlier_widths:  # the rows above can't move, so start again under a new header
                self._aligned = Block(self._containers, fence=FENCE)
            self._layout.add_code(self._aligned, self._align(row), header=self._aligned_header() + "\n")

    def _add_stretch(self, source: str) -> None:
        """Add the next part of a row that is too long to hold whole."""
        self._layout.work += _ROW_PASSES * text_work(source)
        if self._column is None:
            self._items.begin_row()
            self._column = 0
            source = source.removeprefix("|")
        seam = Seam.WORD if source.startswith(" ") else Seam.ANYWHERE
        for number, cell in enumerate(escapedSplit(source)):
            if number > 0:  # the first part continues the current cell
                self._column += 1
            self._items.add_cell(self._column, _cell(cell), seam)

    def _widen_for(self, row: list[Cell]) -> bool:
        """Widen the columns for a row. Returns False if the table can't be aligned with that row in it."""
        if len(row) > len(self._widths):
            return False
        if not all(_survives_as_code(run) for cell in row for run in cell):
            return False
        texts = self._texts(row)
        if len("".join(texts).encode()) > _MAX_ALIGNED_BYTES:
            return False
        widths = [max(width, _width(text)) for width, text in zip(self._widths, texts, strict=True)]
        if _total(widths) > _PHONE_COLUMNS:
            return False
        self._widths = widths
        return True

    def _leave_room(self) -> None:
        """Widen the columns a little for the rows still to come, as when a count gains a digit."""
        unused_width = _PHONE_COLUMNS - _total(self._widths)
        spare = min(_MAX_SPARE_WIDTH, unused_width // len(self._widths))
        self._widths = [width + spare for width in self._widths]

    def _go_wide(self) -> None:
        """Switch to the list form, and write the rows that were held back."""
        self._wide = True
        for row in self._waiting:
            self._items.add_row(row)
        self._waiting = []

    def _begin_aligned(self) -> None:
        """Start the code block, and write the header and the rows that were held back."""
        self._aligned = Block(self._containers, fence=FENCE)
        header = self._aligned_header()
        # The first row shares a piece of output with the header, so that no message ends between them.
        rows = [self._align(row) for row in self._waiting]
        self._layout.add_code(self._aligned, "\n".join([header, *rows[:1]]))
        for row in rows[1:]:
            self._layout.add_code(self._aligned, row, header=header + "\n")
        self._waiting = []

    def _aligned_header(self) -> str:
        rule = _GUTTER.join("─" * max(1, width) for width in self._widths)
        return f"{self._align(self._header)}\n{rule}"

    def _align(self, row: list[Cell]) -> str:
        """Format a row as one line, with each cell padded to its column's width."""
        cells = []
        for text, width, alignment in zip(self._texts(row), self._widths, self._alignments, strict=True):
            spare = max(1, width) - _width(text)
            left = {"right": spare, "center": spare // 2}.get(alignment, 0)
            cells.append(" " * left + text + " " * (spare - left))
        return with_fences_defused(FENCE, _GUTTER.join(cells).rstrip() or " ")

    def _texts(self, row: list[Cell]) -> list[str]:
        """Return each column's text as one line, in which Chat's tags (such as mentions) have no effect."""
        texts = [defuse(" ".join(_text(cell).split())) for cell in row]
        return texts + [""] * (len(self._widths) - len(texts))


class _Items:
    """Writes a table as a list: a bullet for each row, and a "header: value" line for each cell.

    The line of the first column is bold, as the row's title.
    """

    def __init__(self, layout: Layout, containers: Nesting, header: list[Cell]) -> None:
        self.begun = False
        self._layout = layout
        self._containers = containers
        self._labels = [[Run(" ") if run.text == "\n" else run for run in cell] for cell in header]
        self._unused = set(range(len(header)))  # the columns whose header has not been shown yet
        self._block = Block(containers)
        self._column: int | None = None  # the column of the current row's latest cell

    def begin_row(self) -> None:
        self._block = Block((*self._containers, Container(BULLET, follows=self.begun)))
        self._column = None

    def add_row(self, row: list[Cell]) -> None:
        self.begin_row()
        for column, cell in enumerate(row):
            self.add_cell(column, cell)

    def add_cell(self, column: int, cell: Cell, seam: Seam = Seam.LINE) -> None:
        """Add a cell, or more of the latest one, joined to it by `seam`."""
        if not _text(cell).strip():
            return
        if column != self._column:
            self._column = column
            seam = Seam.LINE
            is_title = column == 0 and len(_text(cell)) <= _LONGEST_TITLE
            cell = self._label(column) + cell
            if is_title:
                cell = emboldened(cell)
        self.begun = True
        for fragment in fragments(cell, seam):
            self._layout.add_text(self._block, fragment)

    def close(self) -> None:
        """List the headers of the columns that were empty in every row, so that they aren't lost."""
        block = Block(self._containers)
        for column in sorted(self._unused):
            for fragment in fragments(self._labels[column], Seam.LINE):
                self._layout.add_text(block, fragment)

    def _label(self, column: int) -> Cell:
        """Return the label that goes before a cell: its column's header, shortened after the first use."""
        label = self._labels[column] if column < len(self._labels) else []
        text = _text(label)
        if column in self._unused:  # only the first use shows the full header, with its links
            self._unused.remove(column)
            short = [run._replace(url="", bare=False) for run in label]
            if len(text) > _LONGEST_LABEL:
                kept, _ = split_runs(short, cluster_start(text, _LONGEST_LABEL - len("…")))
                short = [*kept, Run("…")]
            self._labels[column] = short
        if not text.strip():
            return []
        return [*label, Run(" " if text.endswith((":", "?")) else ": ")]


def _with_pipes_escaped(match: re.Match[str]) -> str:
    return _UNESCAPED_PIPE.sub(r"\\|", match[0])


def _split_row(line: str) -> list[str]:
    cells = escapedSplit(line.strip())
    # The outer pipes leave an empty cell at each end.
    start = 0 if cells[0] else 1
    end = len(cells) if cells[-1] else len(cells) - 1
    return cells[start:end]


def _cell(source: str, *, cut_short: bool = False) -> Cell:
    """Parse a cell's source into runs, turning each `<br>` outside inline code into a line break."""
    # The split leaves the text outside inline code at the even indexes.
    parts = re.split(f"({_CODE_SPAN.pattern})", source.strip())
    parts[::2] = [_BREAK.sub("\n", part) for part in parts[::2]]
    source = "".join(parts).strip()
    inline = parse_cut_off(source) if cut_short else parse(source)
    return inline.runs


def _survives_as_code(run: Run) -> bool:
    """Whether a run keeps its meaning in a code block, which shows no link, strike or break within a cell."""
    return not (run.url or STRUCK in run.styles or run.text == "\n")


def _text(cell: Cell) -> str:
    return "".join(run.text for run in cell)


def _width(text: str) -> int:
    """Return how many columns the text takes in a fixed-width font."""
    width = wcswidth(text)  # negative if the text has an unprintable character
    return width if width >= 0 else len(text)


def _total(widths: list[int]) -> int:
    """Return the width of an aligned table with these columns, including the gutters."""
    return sum(max(1, width) for width in widths) + len(_GUTTER) * (len(widths) - 1)
