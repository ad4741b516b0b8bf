"""Renders code that runs until a closing line: a fenced block, or XML-like text.

The assistant often quotes an agent's prompt, which is written with tags such as `<role>…</role>`.

Models nest fences of the same length, and leave the code of a list item unindented. CommonMark would end the
block in either case, so these blocks find their own end.

The renderer offers the start of each new line to the open block's `takes`. The `head` is the line's leading
indent and markers, such as `> 1. `, and `next_char` is the one character after the head. If the head is the
whole line, as it is for a blank line or a fence line, `next_char` is "". The remainder of the line arrives
through `write`.

`containers` are the quotes and list items around the block in the output. `widths` describes them in the
source, outermost first: each item's indent, or 0 for a quote.
"""

import re
from enum import Enum, auto

from bridge.chat.markdown.code import FENCE, Code
from bridge.chat.markdown.escaping import may_be_tag
from bridge.chat.markdown.layout import Layout, Nesting
from bridge.chat.markdown.lines import FILLER, TAB_WIDTH, SourceLine, as_code, read_line

LOOKAHEAD = 4000  # how many characters to wait for a sign that a tag begins an element

_QUOTE_WIDTH = 0  # stands for a quote in `widths`
_LONGEST_FENCE = 12
_CODE_INDENT = 4  # in CommonMark, a fence that is indented this far is just code
_LONG_FENCE = FENCE + "`"  # for text that is likely to hold fences of its own
_MARKDOWN = ("markdown", "md", "mdx", "gfm")
# A fence that names a language, which is captured.
_INNER_LANGUAGE = re.compile(r"[`~]+([A-Za-z][\w+#.-]*)[^`]*")
# The start of a comment, a declaration such as `<?xml …>`, or an opening tag, whose name is captured.
# A name can't end with a colon, so that a placeholder such as `<TODO: x=1>` is not a tag.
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
    lookahead_is_full = len(ahead) >= LOOKAHEAD
    without_evidence = Tag.TEXT if ended or lookahead_is_full else Tag.UNDECIDED
    opening = _OPENING.match(ahead)
    if not opening:
        return without_evidence if _MAYBE_OPENING.fullmatch(ahead) else Tag.TEXT
    tag_name = opening[1] or ""
    is_chat_tag = may_be_tag(opening[0])  # such as a mention
    if is_chat_tag or _FORMATTING_TAG.fullmatch(tag_name):
        return Tag.TEXT
    if ended and not lookahead_is_full:
        ahead += "\n"  # the end of the source also ends its last line
    newline = ahead.find("\n")
    if newline < 0:
        return without_evidence
    closer = _closer(opening)
    if ahead[:newline].rstrip().endswith(">"):
        indent = _NEXT_INDENT.match(ahead, newline)
        content_is_indented = indent is not None and len(indent[1].expandtabs(TAB_WIDTH)) > column
        # A tag that ends its line gets the benefit of the doubt if its closer may be beyond the lookahead.
        if content_is_indented or closer in ahead or lookahead_is_full:
            return Tag.ELEMENT
        return without_evidence
    # With words after it, the tag may only be the subject of a sentence. It is an element if its closer is
    # in the same paragraph, and ends a line.
    paragraph, blank_line, _ = ahead.partition("\n\n")
    _, _, after_closer = (paragraph + blank_line).partition(closer)
    rest_of_line, line_ended, _ = after_closer.partition("\n")
    if line_ended:
        return Tag.TEXT if rest_of_line.strip() else Tag.ELEMENT
    return Tag.TEXT if blank_line else without_evidence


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
        # Add this to an indent in the text from `_content` to get the indent within the list item or quote
        # where the block opened. It is the opening fence's own indent, which the parser removes from each
        # line, unless `_leave_list_items` has changed it.
        self._indent = 0
        self._previous: str | None = None  # the start of the previous line; None before the first line

    def takes(self, head: str, next_char: str) -> bool:
        """Begin a line and return True, or return False if the line is outside the block."""
        raise NotImplementedError

    def _content(self, head: str, next_char: str) -> str | None:
        """Return the start of a line without its list and quote markers, or None if it has left the block.

        Take a block that opened in the list item `- `. The line "  a" is indented properly, and gives "a".
        The line "a" lacks the indent, but also gives "a" unless `_ends_block` says otherwise.
        """
        # The placeholder word FILLER stands in for the rest of the line, which hasn't arrived.
        line = self._parse_as_code(head + FILLER)
        if self._stays_in_containers(line):
            return line.text.removesuffix(FILLER) + next_char

        if not next_char:  # a blank line needs no indent to stay in a list item, so try again without FILLER
            whole_line = self._parse_as_code(head)
            if self._stays_in_containers(whole_line):
                return whole_line.text

        if self._ends_block(line, head, next_char):
            return None

        # The line is code that the model didn't indent to match its list item.
        code = as_code(self._widths[: line.kept], head) + next_char
        if self._is_first_line:  # expect the block's other lines to lack the indent too
            self._leave_list_items(keep=line.kept)
        return code

    @property
    def _is_first_line(self) -> bool:
        return self._previous is None

    def _parse_as_code(self, text: str) -> SourceLine:
        """Parse a line as if it followed the block's opening fence, so that the parser treats it as code."""
        opening_fence = " " * max(self._indent, 0) + FENCE
        return read_line(self._widths, opening_fence, text)

    def _stays_in_containers(self, line: SourceLine) -> bool:
        """Whether a line has the indent or `>` of every list item and quote around the block."""
        return line.kept >= len(self._widths)  # `kept` counts the containers that the line continues

    def _ends_block(self, line: SourceLine, head: str, next_char: str) -> bool:
        """Whether a line that lacks some container's indent or `>` is outside the block."""
        exited_widths = self._widths[line.kept :]
        if _QUOTE_WIDTH in exited_widths:  # a missing indent is forgiven, but a missing `>` is not
            return True
        if self._is_first_line:
            return False
        # Backticks and tildes don't count as text, since an unindented fence may be the block's closing line.
        has_text = bool(head.strip(" \t>`~") + next_char)
        opens_item_or_quote = bool(line.opened)
        follows_blank_line = self._previous == ""
        # Either sign means that the model went back to prose without closing the block.
        return has_text and (opens_item_or_quote or follows_blank_line)

    def _leave_list_items(self, keep: int) -> None:
        """Read later lines as if only the outermost `keep` containers were around the block.

        The indent of the other list items is then no longer removed from a line, so `_indent` subtracts it.
        After leaving `- `, for example, a fence at column 2 still counts as having an indent of 0.
        """
        exited_widths = self._widths[keep:]
        self._widths = self._widths[:keep]
        self._indent = -sum(exited_widths)


class Fenced(Enclosed):
    """A fenced code block, which may hold other fenced blocks."""

    def __init__(
        self, layout: Layout, containers: Nesting, widths: tuple[int, ...], opening: str, language: str = ""
    ) -> None:
        """`opening` is the source's opening fence, with its indent."""
        self._fence = opening.lstrip()
        self._language = language.lower()
        # The output's fence has as many backticks as the source's, within limits.
        shortest_fence = _LONG_FENCE if self._language in _MARKDOWN else FENCE
        backticks = min(opening.count("`"), _LONGEST_FENCE)
        fence = "`" * max(backticks, len(shortest_fence))
        super().__init__(layout, containers, widths, fence, language)
        self._indent = opening.count(" ")
        self._after_colon = False  # the previous line ended with a colon

    def takes(self, head: str, next_char: str) -> bool:
        text = self._content(head, next_char)
        if text is None:
            return False
        stripped = text.strip(" \t")
        self._previous = stripped
        is_whole_line = not next_char  # a fence line always arrives whole
        if is_whole_line and stripped.startswith(self._fence):
            fence_column = text.expandtabs(TAB_WIDTH).index(self._fence)
            indent = fence_column + self._indent  # within the list item or quote where the block opened
            if indent < _CODE_INDENT:
                self.depth += self._depth_change(stripped)
        if self.depth:  # the fence that closes the whole block is not part of the code
            self.write(text)
        return True

    def write(self, text: str) -> None:
        super().write(text)
        if text.strip():
            self._after_colon = text.rstrip().endswith(":")

    def _depth_change(self, fence_line: str) -> int:
        """Return 1 if a fence line opens an inner block, -1 if it closes one, and 0 if it is code."""
        markdown = self._language in _MARKDOWN
        is_only_a_fence = not fence_line.strip(self._fence[0])
        if is_only_a_fence:
            # Such a fence closes a block, unless it follows a line such as "Example:" in a Markdown sample.
            begins_example = markdown and self._after_colon and self.depth == 1
            return 1 if begins_example else -1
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
        self._closer = ""
        self.depth = 1
        self.write(text)

    def takes(self, head: str, next_char: str) -> bool:
        is_blank = not (head.strip(" \t>") or next_char)
        if self.depth == 0 and not is_blank:  # between elements, only blank lines stay in the block
            return False
        text = self._content(head, next_char)
        if text is None:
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
        line = "".join(self._parts).lstrip()
        self._parts = []
        opening = _OPENING.match(line)
        if opening and not self._closer:
            self._closer = _closer(opening)
        elif opening and opening[1] and _closer(opening) == self._closer:
            self.depth += 1  # a nested element whose name (`opening[1]`) is that of the top-level one
        if self.depth and self._closer in line:
            self.depth -= 1
