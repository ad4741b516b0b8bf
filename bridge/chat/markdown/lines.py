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
FILLER = "x"  # a placeholder word, which stands in for whatever follows a head
TAB_WIDTH = 4

# Limits that CommonMark sets.
_MAX_FENCE_INDENT = 3
_MAX_MARKER_SPACES = 4  # this many spaces after a list item's marker count as part of the marker
_WIDEST_BULLET = len("-") + _MAX_MARKER_SPACES
_WIDEST_MARKER = len("123456789.") + _MAX_MARKER_SPACES

# Any sequence of markup characters and list numbers, such as `1.` or `2)`.
_MARKERS = re.compile(rf"(?:[{MARKUP}]+|[0-9]{{1,9}}[.)](?![^ \t]))*+")
# A fence, or text that only looks like markers: a cron schedule (`* * * * *`) or a comparison (`>= 5`).
_FENCE_OR_LITERAL = re.compile(r"(?P<fence>```|~~~)|\* \* \* |>=")
_MAYBE_NUMBER = re.compile(r"[0-9]{0,9}")
_ITEM_MARKER = re.compile(r"(?P<marker> *(?:[-+*]|[0-9]+[.)]))(?P<spaces> *)")
_QUOTE_MARKER = re.compile(r" *> ?")
_LINE = 2  # the index of the real line, which comes after the two stand-ins

_MAX_NESTING = 2 * MAX_DEPTH + 4  # the parser counts a list and its item as two levels; 4 are to spare
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_NESTING}).disable("reference")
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
    if special:
        is_fence = special["fence"] is not None
        # A cron schedule or a comparison, with words after it, is text. The head ends before it.
        if not is_fence and start[special.end() :].strip(MARKUP):
            return special.start()
    # The head can't be measured yet in these cases:
    # - after a fence, since the whole line is needed for its language;
    # - after `* * * ` or `>=` with no words yet, since the line may still be markup, such as a rule;
    # - when nothing follows the markers, or only digits that may become a list's number.
    may_have_more_markers = _MAYBE_NUMBER.fullmatch(start, markers.end(), LONGEST_HEAD)
    if special or may_have_more_markers:
        return LONGEST_HEAD if len(start) > LONGEST_HEAD else None
    return markers.end()


@lru_cache(maxsize=512)
def read_line(containers: tuple[int, ...], leaf: str, line: str) -> SourceLine:
    """Parse one line in its context.

    `containers` has the width of each open list item, and 0 for each open quote. `leaf` stands for the
    block that the previous line was in: a fence, FILLER for a paragraph, or "" for none.
    """
    if not line.strip(" \t>"):
        # A shortcut for blank lines, which stay in every container up to the first quote whose `>` they lack.
        quote_depths = [depth for depth, width in enumerate(containers) if width == 0]
        quote_marks = line.count(QUOTE)
        if quote_marks < len(quote_depths):
            return SourceLine(LineKind.BLANK, kept=quote_depths[quote_marks])
        if quote_marks == len(quote_depths):
            return SourceLine(LineKind.BLANK, kept=len(containers))

    tokens: list[Token] = []
    env: dict[str, object] = {}  # the parser's scratch space
    _PARSER.block.parse(_stand_ins(containers, leaf) + line + "\n", _PARSER, env, tokens)
    # Find the blocks that cover the real line, the containers among them, and the containers that it opens.
    # A token's `map` is its range of lines.
    here = [token for token in tokens if token.map and token.map[0] <= _LINE < token.map[1]]
    around = [token for token in here if token.type in ("blockquote_open", "list_item_open")]
    new = [token for token in around[:MAX_DEPTH] if _begins_here(token)]
    kept = len([token for token in around if not _begins_here(token)])
    columns = line.expandtabs(TAB_WIDTH)  # the line, with one character for each column
    opened, indent = _measure(columns, containers[:kept], new)
    if len(around) > MAX_DEPTH:
        return SourceLine(LineKind.PARAGRAPH, kept, opened, columns[indent:].lstrip(" \t>"))

    block = next((token for token in here if token.type in _LEAVES), None)
    if block is None:
        return SourceLine(LineKind.BLANK, kept, opened)
    first_line_kind, later_line_kind = _LEAVES[block.type]
    kind = first_line_kind if _begins_here(block) else later_line_kind
    if kind is LineKind.FENCE:
        fence_indent = min(_MAX_FENCE_INDENT, columns.index(block.markup) - indent)
        return SourceLine(kind, kept, opened, text=block.info, fence=" " * fence_indent + block.markup)
    # A paragraph or heading has its text in the inline token that follows. The real line is its last line.
    has_inline_token = block.type in ("paragraph_open", "heading_open")
    content = here[-1].content if has_inline_token else block.content
    _, _, text = content.removesuffix("\n").rpartition("\n")
    if kind is LineKind.MORE_PARAGRAPH:
        text = text.lstrip(" \t")
    return SourceLine(kind, kept, opened, text)


def as_code(containers: tuple[int, ...], head: str) -> str:
    """Return what remains of a line's head inside a code block, once the containers' markers are removed.

    The head is parsed as if it followed an opening fence, since only there does the parser keep an indent.
    """
    return read_line(containers, "```", head + FILLER).text.removesuffix(FILLER)


def _begins_here(token: Token) -> bool:
    return token.map is not None and token.map[0] == _LINE


def _stand_ins(containers: tuple[int, ...], leaf: str) -> str:
    """Return two lines that leave these containers and this leaf block open.

    For a paragraph in a list item in a quote, the lines are "> - #" and ">   x". The `#` is an empty heading,
    which gives a container some content but leaves no leaf open.
    """
    markers = indent = ""
    for width in containers:
        if width == 0:
            markers += "> "
            indent += "> "
            continue
        # Make up a marker that is `width` columns wide once it is padded with spaces. At most four spaces may
        # follow a marker, so a wide item needs a number: a width of 7 gives "11." and four spaces.
        if width <= _WIDEST_BULLET:
            marker = "-"
        else:
            digits = width - len(".") - _MAX_MARKER_SPACES
            marker = "1" * digits + "."
        markers += marker.ljust(width)
        indent += " " * width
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
        width = len("- ")
        if item:
            spaces = len(item["spaces"])
            has_content = item.end() < len(line)
            if spaces > _MAX_MARKER_SPACES or not has_content:
                spaces = 1  # in CommonMark, the other spaces then belong to the content
            width = item.end("marker") - column + spaces
        number = int(token.info) if token.info else None
        opened.append(Opening(token.markup, min(width, _WIDEST_MARKER), number))
        column += width
    return tuple(opened), column


def _after_quote(line: str, column: int) -> int:
    marker = _QUOTE_MARKER.match(line, column)
    return marker.end() if marker else column
