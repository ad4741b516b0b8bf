"""Renders code that runs until a closing line: a fenced block, or XML-like text such as an instruction.

Models nest fences of the same length, and leave the code of a list item unindented. CommonMark would end
the block in either case, so these blocks find their own end.
"""

import re
from enum import Enum, auto

from bridge.chat.markdown.code import FENCE, Code
from bridge.chat.markdown.escaping import may_be_tag
from bridge.chat.markdown.layout import Layout, Nesting
from bridge.chat.markdown.lines import FILLER, read_line

LOOKAHEAD = 4000  # how many characters to wait for a sign that a tag begins an element

_LONGEST_FENCE = 12
_LONG_FENCE = FENCE + "`"  # for text that is likely to hold fences of its own
_MARKDOWN = ("markdown", "md", "mdx", "gfm")
_INNER_LANGUAGE = re.compile(r"[`~]+([A-Za-z][\w+#.-]*)[^`]*")
_OPENING = re.compile(r"<!--|<[!?]\w[^>\n]*>|<([^\W\d][\w.:-]*+)(?<!:)(?: +[\w.:-]+ *=[^>\n]*| */?)>")
_MAYBE_OPENING = re.compile(r"<[^>\n]*")
_NEXT_INDENT = re.compile(r"\n(?:[ \t>]*+\n)*+([ \t>]*+)[^\n]")
# HTML that only formats prose, which should still be read as Markdown.
_FORMATTING_TAG = re.compile(
    "[abiu]|br|center|code|details|em|h[1-6r]|img|kbd|small|span|strong|su[bp]|summary"
)


class Tag(Enum):
    """What a `<` at the start of a line begins."""

    ELEMENT = auto()
    TEXT = auto()
    UNDECIDED = auto()


def read_tag(ahead: str, column: int, *, ended: bool) -> Tag:
    """Decide whether a `<` at the start of a line begins an XML-like element or ordinary text.

    An element must be closed, or indent its content, since a lone `<name>` is a placeholder. `ahead` is the
    source from the `<` on. Once the result is not UNDECIDED, more source would not change it.
    """
    full = len(ahead) >= LOOKAHEAD
    otherwise = Tag.TEXT if ended or full else Tag.UNDECIDED
    if not (opening := _OPENING.match(ahead)):
        return otherwise if _MAYBE_OPENING.fullmatch(ahead) else Tag.TEXT
    if may_be_tag(opening[0]) or _FORMATTING_TAG.fullmatch(opening[1] or ""):
        return Tag.TEXT
    if ended and not full:
        ahead += "\n"
    if (newline := ahead.find("\n")) < 0:
        return otherwise
    closer = _closer(opening)
    if ahead[:newline].rstrip().endswith(">"):
        indent = _NEXT_INDENT.match(ahead, newline)
        deeper = indent and len(indent[1].expandtabs(4)) > column
        return Tag.ELEMENT if full or deeper or closer in ahead else otherwise
    # With words after it, the tag may only be the subject of a sentence.
    paragraph, blank, _ = ahead.partition("\n\n")
    line_end, newline_after, _ = (paragraph + blank).partition(closer)[2].partition("\n")
    if newline_after:
        return Tag.TEXT if line_end.strip() else Tag.ELEMENT
    return Tag.TEXT if blank else otherwise


def _closer(opening: re.Match[str]) -> str:
    """Return the text that closes this opening tag."""
    if opening[0].endswith("/>"):
        return "/>"
    if tag_name := opening[1]:
        return f"</{tag_name}>"
    return "-->" if opening[0] == "<!--" else ">"


class Enclosed(Code):
    """A code block that decides for itself which lines belong to it."""

    def __init__(
        self, layout: Layout, containers: Nesting, widths: tuple[int, ...], fence: str, language: str = ""
    ) -> None:
        super().__init__(layout, containers, fence, language)
        self.depth = 1  # how many closing lines are still to come
        self._widths = widths  # of the source's items and quotes around it
        self._indent = 0  # of the block's first line, inside those items and quotes
        self._previous: str | None = None  # how the line before began

    def takes(self, head: str, rest: str) -> bool:
        """Begin a line and return True, or return False if the line is outside the block."""
        raise NotImplementedError

    def _content(self, head: str, rest: str) -> str | None:
        """Return the start of a line without its list and quote markers, or None if it has left the block."""
        stand_in = " " * max(self._indent, 0) + FENCE
        line = read_line(self._widths, stand_in, head + FILLER)
        if left := self._widths[line.kept :]:
            if not rest and (blank := read_line(self._widths, stand_in, head)).kept == len(self._widths):
                return blank.text
            # Once code has been indented, a new item or paragraph means that it was never closed.
            moved_on = self._previous is not None and (line.opened or not self._previous)
            if 0 in left or (moved_on and head.strip(" \t>`~") + rest):
                return None
            widths = self._widths[: line.kept]
            if self._previous is None:
                self._widths, self._indent = widths, -sum(left)
            line = read_line(widths, FENCE, head + FILLER)
        return line.text.removesuffix(FILLER) + rest


class Fenced(Enclosed):
    """A fenced code block, which may hold other fenced blocks."""

    def __init__(
        self, layout: Layout, containers: Nesting, widths: tuple[int, ...], opening: str, language: str = ""
    ) -> None:
        self._fence, self._language = opening.lstrip(), language.lower()
        least = _LONG_FENCE if self._language in _MARKDOWN else FENCE
        fence = least.ljust(min(opening.count("`"), _LONGEST_FENCE), "`")
        super().__init__(layout, containers, widths, fence, language)
        self._indent = opening.count(" ")
        self._announced = False  # the line before ended with a colon

    def takes(self, head: str, rest: str) -> bool:
        if (text := self._content(head, rest)) is None:
            return False
        self._previous = bare = text.strip(" \t")
        if not rest and bare.startswith(self._fence):
            indent = text.expandtabs(4).index(bare[0]) + self._indent
            if indent < 4:  # a fence that is indented further is just code
                self.depth += self._nesting(bare)
        if self.depth:
            self.write(text)
        return True

    def write(self, text: str) -> None:
        super().write(text)
        if text.strip():
            self._announced = text.rstrip().endswith(":")

    def _nesting(self, fence_line: str) -> int:
        """Return 1 if a fence line opens an inner block, -1 if it closes one, and 0 if it is code."""
        markdown = self._language in _MARKDOWN
        if not fence_line.strip(self._fence[0]):
            return 1 if markdown and self._announced and self.depth == 1 else -1
        inner = _INNER_LANGUAGE.fullmatch(fence_line)
        # The same language again is more likely a fresh start than a block within the block.
        opens_inner_block = inner is not None and (markdown or inner[1].lower() != self._language)
        return 1 if opens_inner_block else 0


class Element(Enclosed):
    """XML-like text.

    It is shown as code, since only that keeps its indentation and lets its tags be copied.
    """

    def __init__(self, layout: Layout, containers: Nesting, widths: tuple[int, ...]) -> None:
        super().__init__(layout, containers, widths, _LONG_FENCE)
        self.depth = 0
        self._closer = ""
        self._parts: list[str] = []  # of the current line

    def begin(self, text: str) -> None:
        """Begin a top-level element. Consecutive elements share one code block."""
        self._closer, self.depth = "", 1
        self.write(text)

    def takes(self, head: str, rest: str) -> bool:
        if not self.depth and (head.strip(" \t>") or rest):
            return False
        if (text := self._content(head, rest)) is None:
            return False
        self._previous = text.strip()
        self.write(text if self.depth else "")
        return True

    def write(self, text: str) -> None:
        super().write(text)
        self._parts.append(text)

    def end_line(self) -> None:
        """Finish the current line, and track whether it opens or closes the element."""
        super().end_line()
        line, self._parts = "".join(self._parts).lstrip(), []
        opening = _OPENING.match(line)
        if opening and not self._closer:
            self._closer = _closer(opening)
        elif opening and opening[1] and _closer(opening) == self._closer:
            self.depth += 1
        if self.depth and self._closer in line:
            self.depth -= 1
