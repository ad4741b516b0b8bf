"""Classifies one line of streamed Markdown, without parsing the whole document again.

A line's meaning depends only on the blocks that are open and on its *head*: the markers that it begins with,
such as `> 1. `. Open blocks are *containers* (quotes and list items) around one *leaf* (a paragraph, heading
or code block). So markdown-it-py is given two made-up *stand-in* lines that open the same blocks, and then
the head. This bounds the work for each line, and since heads repeat, most results come from a cache.
"""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

QUOTE = ">"
MAX_DEPTH = 8  # markers nested deeper than this are shown as text
LONGEST_HEAD = 10_000
MARKUP = " \t>+*_=#~`|:-"  # every character that a head can hold, except a list's number
FILLER = "x"  # stands in for whatever follows a head

# Any sequence of markup characters and list numbers, such as `1.` or `2)`.
_MARKERS = re.compile(rf"(?:[{MARKUP}]+|[0-9]{{1,9}}[.)](?![^ \t]))*+")
# Captures a fence, or matches text that only looks like markers: a cron schedule or a comparison.
_FENCE_OR_LITERAL = re.compile(r"(```|~~~)|\* \* \* |>=")
_MAYBE_NUMBER = re.compile(r"[0-9]{0,9}")
_ITEM_MARKER = re.compile(r"( *(?:[-+*]|[0-9]+[.)]))( *)")
_QUOTE_MARKER = re.compile(r" *> ?")
_LINE = 2  # the index of the real line, which comes after the two stand-ins

_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 2 * MAX_DEPTH + 4}).disable("reference")
_PARSER.parse("a")  # compiles the rule chains now, since threads will share them


class LineKind(Enum):
    """The role that a line of Markdown plays in the document's block structure."""

    BLANK = auto()
    PARAGRAPH = auto()
    MORE_PARAGRAPH = auto()
    HEADING = auto()
    UNDERLINE = auto()
    RULE = auto()
    FENCE = auto()
    FENCED_CODE = auto()
    INDENTED_CODE = auto()


# For each type of leaf block's token: the kind of the block's first line, and the kind of its later lines.
_LEAVES = {
    "paragraph_open": (LineKind.PARAGRAPH, LineKind.MORE_PARAGRAPH),
    "heading_open": (LineKind.HEADING, LineKind.UNDERLINE),
    "hr": (LineKind.RULE, LineKind.RULE),
    "fence": (LineKind.FENCE, LineKind.FENCED_CODE),
    "code_block": (LineKind.INDENTED_CODE, LineKind.INDENTED_CODE),
}


class Opening(NamedTuple):
    """A quote or list item, as the source opens it."""

    markup: str  # `>`, a bullet, or the `.` or `)` after a number
    width: int = 0  # how far an item's content is indented
    number: int | None = None


class SourceLine(NamedTuple):
    """What kind of line this is, and which quotes and list items it continues or opens."""

    kind: LineKind
    kept: int  # how many of the open quotes and items it stays in
    opened: tuple[Opening, ...] = ()
    text: str = ""  # its content, or a fence's info string
    fence: str = ""  # an opening fence, with its indent


def head_length(start: str) -> int | None:
    """Return the length of the head of a line that starts like this, or None if more text is needed."""
    markers = _MARKERS.match(start, 0, LONGEST_HEAD)
    assert markers
    special = _FENCE_OR_LITERAL.search(markers[0])
    # A cron schedule or a comparison, with words after it, is text. The head ends before it.
    if special and not special[1] and start[special.end() :].strip(MARKUP):
        return special.start()
    # Wait for the rest of the line after a fence, whose language is needed, or after digits that may yet
    # become a list's number.
    if special or _MAYBE_NUMBER.fullmatch(start, markers.end(), LONGEST_HEAD):
        return LONGEST_HEAD if len(start) > LONGEST_HEAD else None
    return markers.end()


@lru_cache(maxsize=512)
def read_line(containers: tuple[int, ...], leaf: str, line: str) -> SourceLine:
    """Parse one line in its context.

    `containers` has the width of each open list item, and 0 for each open quote. `leaf` stands for the
    block that the previous line was in: a fence, FILLER for a paragraph, or "" for none.
    """
    quotes = [depth for depth, width in enumerate(containers) if not width]
    # A shortcut for blank lines, which stay in every container up to the first quote whose `>` they lack.
    if not line.strip(" \t>") and line.count(QUOTE) <= len(quotes):
        return SourceLine(LineKind.BLANK, [*quotes, len(containers)][line.count(QUOTE)])

    tokens: list[Token] = []
    _PARSER.block.parse(_stand_ins(containers, leaf) + line + "\n", _PARSER, {}, tokens)
    # Find the blocks that cover the real line, the containers among them, and the containers that it opens.
    here = [token for token in tokens if token.map and token.map[0] <= _LINE < token.map[1]]
    around = [token for token in here if token.type in ("blockquote_open", "list_item_open")]
    new = [token for token in around[:MAX_DEPTH] if _begins_here(token)]
    kept = sum(not _begins_here(token) for token in around)
    columns = line.expandtabs(4)
    opened, indent = _measure(columns, containers[:kept], new)
    if len(around) > MAX_DEPTH:
        return SourceLine(LineKind.PARAGRAPH, kept, opened, columns[indent:].lstrip(" \t>"))

    block = next((token for token in here if token.type in _LEAVES), None)
    if block is None:
        return SourceLine(LineKind.BLANK, kept, opened)
    first_line_kind, later_line_kind = _LEAVES[block.type]
    kind = first_line_kind if _begins_here(block) else later_line_kind
    if kind is LineKind.FENCE:
        fence = " " * min(3, columns.index(block.markup) - indent) + block.markup
        return SourceLine(kind, kept, opened, block.info, fence)
    # A paragraph or heading has its text in the inline token that follows. The real line is its last line.
    content = (here[-1] if block.nesting else block).content
    text = content.removesuffix("\n").rpartition("\n")[2]
    return SourceLine(kind, kept, opened, text.lstrip(" \t") if kind is LineKind.MORE_PARAGRAPH else text)


def _begins_here(token: Token) -> bool:
    return token.map is not None and token.map[0] == _LINE


def _stand_ins(containers: tuple[int, ...], leaf: str) -> str:
    """Return two lines that leave these containers and this leaf block open."""
    markers = indent = ""
    for width in containers:
        # At most four spaces may follow a marker, so a wide item needs a long number.
        marker = "-" if width <= 5 else "1" * (width - 5) + "."
        markers += marker.ljust(width) if width else "> "
        indent += " " * width or "> "
    return f"{markers}#\n{indent}{leaf or '#'}\n"


def _measure(line: str, kept: tuple[int, ...], new: list[Token]) -> tuple[tuple[Opening, ...], int]:
    """Return the containers that a line opens, and the column where its content starts.

    `kept` has the widths of the containers that the line continues, and `new` the tokens of those that it
    opens. The parser's tokens have no columns, so the widths are measured here.
    """
    column = 0
    for width in kept:
        column = column + width if width else _after_quote(line, column)
    opened = []
    for token in new:
        if token.markup == QUOTE:
            opened.append(Opening(QUOTE))
            column = _after_quote(line, column)
            continue
        item = _ITEM_MARKER.search(line, column)
        width = 2
        if item:
            # In CommonMark, up to four spaces before an item's content count as part of its marker.
            spaces = len(item[2]) if len(item[2]) <= 4 and line[item.end() :] else 1
            width = item.end(1) - column + spaces
        # The widest marker that a stand-in can have is 14: nine digits, a dot and four spaces.
        opened.append(Opening(token.markup, min(width, 14), int(token.info) if token.info else None))
        column += width
    return tuple(opened), column


def _after_quote(line: str, column: int) -> int:
    marker = _QUOTE_MARKER.match(line, column)
    return marker.end() if marker else column
