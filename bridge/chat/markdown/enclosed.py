"""Renders code that runs until a closing line: a fenced block, or XML-like text such as an instruction.

Models nest fences of the same length, and leave the code of a list item unindented. CommonMark would end the
block in either case, so these blocks find their own end.

The renderer offers each new line to the open block's `takes`, in two parts. The `head` is the line's leading
indent and markers, such as `> 1. `. `rest` is the one character after the head, or "" if the head is the
whole line. The remainder of the line arrives through `write`. `containers` are the quotes and list items
around the block in the output. `widths` describes them in the source: each item's indent, or 0 for a quote.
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
# A fence that names a language, which is captured.
_INNER_LANGUAGE = re.compile(r"[`~]+([A-Za-z][\w+#.-]*)[^`]*")
# The start of a comment, a declaration such as `<?xml …>`, or an opening tag, whose name is captured.
_OPENING = re.compile(r"<!--|<[!?]\w[^>\n]*>|<([^\W\d][\w.:-]*+)(?<!:)(?: +[\w.:-]+ *=[^>\n]*| */?)>")
_MAYBE_OPENING = re.compile(r"<[^>\n]*")
# Captures the indent of the next line that is not blank.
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

    A lone `<name>` is usually a placeholder, so a tag counts as an element only if it is closed or its
    content is indented. `ahead` is the source from the `<` on, `column` is the column of the `<`, and `ended`
    means that no more source will come. Once the result is not UNDECIDED, more source would not change it.
    """
    full = len(ahead) >= LOOKAHEAD
    without_evidence = Tag.TEXT if ended or full else Tag.UNDECIDED
    if not (opening := _OPENING.match(ahead)):
        return without_evidence if _MAYBE_OPENING.fullmatch(ahead) else Tag.TEXT
    if may_be_tag(opening[0]) or _FORMATTING_TAG.fullmatch(opening[1] or ""):
        return Tag.TEXT
    if ended and not full:
        ahead += "\n"
    if (newline := ahead.find("\n")) < 0:
        return without_evidence
    closer = _closer(opening)
    if ahead[:newline].rstrip().endswith(">"):
        indent = _NEXT_INDENT.match(ahead, newline)
        deeper = indent and len(indent[1].expandtabs(4)) > column
        return Tag.ELEMENT if full or deeper or closer in ahead else without_evidence
    # With words after it, the tag may only be the subject of a sentence.
    paragraph, blank, _ = ahead.partition("\n\n")
    line_end, newline_after, _ = (paragraph + blank).partition(closer)[2].partition("\n")
    if newline_after:
        return Tag.TEXT if line_end.strip() else Tag.ELEMENT
    return Tag.TEXT if blank else without_evidence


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
        self._widths = widths
        self._indent = 0  # the indent of the block's first line, relative to its list item or quote
        self._previous: str | None = None  # the start of the previous line; None before the first line

    def takes(self, head: str, rest: str) -> bool:
        """Begin a line and return True, or return False if the line is outside the block."""
        raise NotImplementedError

    def _content(self, head: str, rest: str) -> str | None:
        """Return the start of a line without its list and quote markers, or None if it has left the block."""
        # Parse the head as if it followed an opening fence. FILLER stands for the rest of the line.
        stand_in = " " * max(self._indent, 0) + FENCE
        line = read_line(self._widths, stand_in, head + FILLER)
        # `left` has the quotes and list items that this line is not indented or marked enough to stay in.
        if left := self._widths[line.kept :]:
            if not rest and (blank := read_line(self._widths, stand_in, head)).kept == len(self._widths):
                return blank.text
            # After the first line, a new list item or text after a blank line means that the block was never
            # closed.
            moved_on = self._previous is not None and (line.opened or not self._previous)
            left_a_quote = 0 in left
            has_text = bool(head.strip(" \t>`~") + rest)
            if left_a_quote or (moved_on and has_text):
                return None
            widths = self._widths[: line.kept]
            if self._previous is None:  # the first line is unindented, so expect the same of the rest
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
        self._after_colon = False  # the previous line ended with a colon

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
            self._after_colon = text.rstrip().endswith(":")

    def _nesting(self, fence_line: str) -> int:
        """Return 1 if a fence line opens an inner block, -1 if it closes one, and 0 if it is code."""
        markdown = self._language in _MARKDOWN
        if not fence_line.strip(self._fence[0]):
            # A bare fence closes a block, unless it follows a line such as "Example:" in a Markdown sample.
            return 1 if markdown and self._after_colon and self.depth == 1 else -1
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
        self._closer = ""  # the text that will close the top-level element, such as `</role>`
        self._parts: list[str] = []  # the text of the current line so far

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
