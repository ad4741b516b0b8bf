"""Reads the styles of a message whose `formattedText` is Markdown.

Chat's Markdown is not what the person typed: it has escapes, tags for mentions, and line breaks at 80
columns. So it is read in two steps. `read_markdown` parses it into plain text and styles, and
`transfer_styles` lays those styles over the message's `text`, which has the characters as they were typed.

A *span* (`StyledRange`) is a range of text with one style. Bullets and quote marks are not part of the plain
text, so they are empty spans of the style ADDED, whose value is the Markdown to insert.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.token import Token

from bridge.chat.markdown.inline_rules import VerbatimLinkParser, named_link
from bridge.chat.writing import ChatStyle, StyledRange

_STYLES = {"strong": ChatStyle.BOLD, "em": ChatStyle.ITALIC, "s": ChatStyle.STRUCK, "a": ChatStyle.LINK}
_MENTION = re.compile(r"<users/[^\s<>]++>|<chat-user\b[^<>]*+>(?:[^<>]*+</chat-user>)?")
_USER_ID = re.compile(r"users/[^\s<>\"']+")
_EMOJI_NAME = re.compile(r'data-emoji-name="([^"]*)"')
_TAG = re.compile(r"<[^<>]*+>")
_WORD_OR_SYMBOL = re.compile(r"[^\W_]+|\S")
_SPACES = re.compile(r"\s*")
# Matches the quote marks, and then the bullet or number, with which a line may begin.
_LINE_MARKERS = re.compile(r"(?:>+ ?)*+(?:(?:[*•+-]|\d{1,9}[.)]) +)?")
_END_OF_LIST = "\n"  # without a blank line, Markdown takes the next line as part of a list or a quote


class StyledText(NamedTuple):
    """Plain text, with the ranges of it that have a style."""

    text: str
    spans: list[StyledRange]


def read_markdown(formatted: str, text: str, names: Mapping[str, str]) -> StyledText:
    """Parse the Markdown `formatted` into plain text and its styles.

    `names` has the text of each mention, by user id. `text` is the message's plain text. A tag that also
    occurs there was typed by the person, so it is kept as text.
    """
    reader = _Reader(names, set(_TAG.findall(text)))
    for token in _PARSER.parse(formatted):
        reader.read_block(token)
    return StyledText("".join(reader.parts), reader.spans)


def transfer_styles(
    styled: StyledText, text: str, gaps: Mapping[int, int], start: int = 0
) -> list[StyledRange] | None:
    """Return the styles as ranges of `text`, or None if the Markdown has words that `text` lacks.

    `gaps` has the ranges of `text` that the Markdown may leave out, such as mentions, as start: end. Matching
    begins at the position `start` in `text`.
    """
    alignment = _Alignment(styled.text, text, gaps, start)
    markers = {span.start: span.value for span in styled.spans if span.style is ChatStyle.ADDED}
    span_edges = [edge for span in styled.spans for edge in (span.start, span.end)]
    edges = sorted({0, len(styled.text), *span_edges})
    for edge, next_edge in pairwise(edges):
        if edge in markers:
            alignment.add_markers(markers[edge], edge)
        if not alignment.match(edge, next_edge):
            return None
    moved = (alignment.move(span) for span in styled.spans if span.style is not ChatStyle.ADDED)
    return alignment.added + [span for span in moved if span]


class _Reader:
    """Collects plain text and styles from the parser's tokens.

    A span's value is its link address, or else the delimiter that it was written with, such as `**`.
    """

    def __init__(self, names: Mapping[str, str], typed_tags: set[str]) -> None:
        self.parts: list[str] = []
        self.spans: list[StyledRange] = []
        self._names = names
        self._typed_tags = typed_tags
        self._length = 0
        self._containers: list[str] = []  # the next line's prefix for each open quote and list item
        self._after_container = False  # the previous line was in a quote or a list

    def read_block(self, token: Token) -> None:
        if token.type == "blockquote_open":
            self._containers.append("> ")
        elif token.type == "list_item_open":
            number = token.info  # empty for a bulleted item
            self._containers.append(f"{number}. " if number else "* ")
        elif token.type in ("blockquote_close", "list_item_close"):
            self._containers.pop()
        elif token.type == "inline":
            self._begin_line()
            self._read_inline(token.children or [])
        elif token.type in ("fence", "code_block"):
            self._begin_line(with_markers=False)
            self._write(token.content.removesuffix("\n"), ChatStyle.BLOCK, token.markup)

    def _read_inline(self, tokens: Sequence[Token]) -> None:
        opened: list[tuple[int, Token]] = []
        for token in tokens:
            if token.nesting > 0:  # a style or a link opens
                opened.append((self._length, token))
            elif token.nesting < 0:  # the latest one closes
                start, opening = opened.pop()
                value = str(opening.attrs.get("href", opening.markup))
                self.spans.append(StyledRange(start, self._length, _STYLES[token.tag], value))
            elif token.type == "code_inline":
                self._write(token.content, ChatStyle.CODE, token.markup)
            elif token.type == "softbreak":
                self._write(" ")
            elif token.type == "hardbreak":
                self._begin_line()
            elif token.type in ("mention", "html_inline"):
                self._write(self._text_of_tag(token.content))
            else:
                self._write(token.content)

    def _text_of_tag(self, tag: str) -> str:
        """Return the text that a tag stands for: an emoji's name, a person's name, a newline or nothing."""
        if tag in self._typed_tags:
            return tag
        if emoji := _EMOJI_NAME.search(tag):
            return emoji[1]
        if user := _USER_ID.search(tag):
            return self._names.get(user[0], "")
        return "\n" if tag.startswith("<br") else ""

    def _begin_line(self, *, with_markers: bool = True) -> None:
        """Start a new line, and add a span for its bullets and quote marks or for the end of a list."""
        if self._length:
            self._write("\n")
        markers = "".join(self._containers) if with_markers else ""
        if markers or self._after_container:
            self.spans.append(
                StyledRange(self._length, self._length, ChatStyle.ADDED, markers or _END_OF_LIST)
            )
        self._after_container = bool(markers)
        # Only an item's first line has its bullet.
        self._containers = [marker if marker == "> " else "    " for marker in self._containers]

    def _write(self, text: str, style: ChatStyle | None = None, delimiter: str = "") -> None:
        if style:
            self.spans.append(StyledRange(self._length, self._length + len(text), style, delimiter))
        self.parts.append(text)
        self._length += len(text)


class _Alignment:
    """Finds where each word and symbol of the parsed Markdown (the source) stands in the message's text.

    Whitespace is not compared, since Markdown doesn't keep it.
    """

    def __init__(self, source: str, text: str, gaps: Mapping[int, int], start: int) -> None:
        self.added: list[StyledRange] = []  # spans that insert line markers, or omit the text's own
        self._source, self._text, self._gaps = source, text, gaps
        self._cursor = start  # how much of the text has been matched
        # Two parallel lists: each matched token's start in the source, and its range in the text.
        self._source_starts: list[int] = []
        self._text_ranges: list[tuple[int, int]] = []

    def match(self, start: int, end: int) -> bool:
        """Match a stretch of the source. Returns False if the text lacks one of its words."""
        for token in _WORD_OR_SYMBOL.finditer(self._source, start, end):
            self._skip_spaces()
            found = self._find_word(token[0]) if token[0].isalnum() else self._find_symbol(token[0])
            if found is not None:
                self._cursor = found + len(token[0])
                self._source_starts.append(token.start())
                self._text_ranges.append((found, self._cursor))
            elif token[0].isalnum():
                return False
        return True

    def add_markers(self, markers: str, source_position: int) -> None:
        """Begin a line with these bullets or quote marks, in place of any that the text has there."""
        text, previous_end = self._text, self._cursor
        self._skip_spaces()
        spaces = text[previous_end : self._cursor]
        if markers == _END_OF_LIST:
            if spaces.count("\n") == 1:  # the text has a line break here, but no blank line
                self._insert(previous_end, _END_OF_LIST)
            return
        line_start = previous_end + spaces.rfind("\n") + 1
        # Skip the markers that the text has here, unless the source has them too, as part of its content.
        in_text = _LINE_MARKERS.match(text, self._cursor)
        if in_text and not self._source.startswith(in_text[0], source_position):
            self._cursor = in_text.end()
        self._insert(line_start, markers if "\n" in spaces else f"\n{markers}")
        self.added.append(StyledRange(line_start, self._cursor, ChatStyle.OMITTED))

    def move(self, span: StyledRange) -> StyledRange | None:
        """Translate a span of the source into a span of the text.

        Returns None if the text has the span's delimiters too, since the person then typed them literally.
        """
        # The indexes of the matched words and symbols that the span covers.
        first = bisect_left(self._source_starts, span.start)
        last = bisect_left(self._source_starts, span.end) - 1
        if last < first:
            return span._replace(start=0, end=0)  # nothing in it matched, but a link's address is kept
        start, _ = self._text_ranges[first]
        _, end = self._text_ranges[last]
        if span.style is not ChatStyle.LINK and span.value:
            delimiter = span.value
            around_text = self._text.endswith(delimiter, 0, start) and self._text.startswith(delimiter, end)
            # If the parsed source still has the delimiter, it is content that stands beside a real style.
            is_content = self._source.endswith(delimiter, 0, span.start)
            if around_text and not is_content:
                return None
        if span.style is ChatStyle.BLOCK:
            # Matching skips whitespace, so extend a code block back over its first line's indent.
            indent = self._source[span.start : self._source_starts[first]]
            if self._text.endswith(indent, 0, start):
                start -= len(indent)
        return span._replace(start=start, end=end)

    def _insert(self, position: int, markdown: str) -> None:
        self.added.append(StyledRange(position, position, ChatStyle.ADDED, markdown))

    def _skip_spaces(self) -> None:
        if spaces := _SPACES.match(self._text, self._cursor):
            self._cursor = spaces.end()

    def _find_symbol(self, symbol: str) -> int | None:
        """Return the symbol's position if it is next in the text or follows a gap, and otherwise None."""
        after_gap = self._gaps.get(self._cursor, self._cursor)
        candidates = [self._cursor]
        if after_gap > self._cursor:
            candidates += [after_gap, after_gap + 1]  # a space may follow the gap
        return next((at for at in candidates if self._text.startswith(symbol, at)), None)

    def _find_word(self, word: str) -> int | None:
        """Find the word, looking past gaps and punctuation but not past another word."""
        at = self._cursor
        while not self._text.startswith(word, at):
            if at in self._gaps:
                at = self._gaps[at]
            elif at == len(self._text) or self._text[at].isalnum():
                return None
            else:
                at += 1
        return at


def _mention(state: StateInline, silent: bool) -> bool:
    """Read a mention as one token. This is a markdown-it rule: it returns whether it consumed source."""
    if not (mention := _MENTION.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("mention", tag="", nesting=0).content = mention[0]
    state.pos = mention.end()
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Read emphasis markers more leniently than CommonMark does. This is a markdown-it rule.

    In Chat a person can style any selection, which gives Markdown such as `~~$5~~6`. So a star or tilde may
    open before any non-space, and close after any non-space.
    """
    start = state.pos
    earlier_count = len(state.delimiters)  # the standard rules append the markers that they read to this list
    if not (emphasis.tokenize(state, silent) or strikethrough.tokenize(state, silent)):
        return False
    if state.src[start] != "_":
        before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
        for delimiter in state.delimiters[earlier_count:]:
            delimiter.open = bool(after.strip())
            delimiter.close = bool(before.strip())
    return True


def _build_parser() -> MarkdownIt:
    parser = VerbatimLinkParser("commonmark").enable("strikethrough")
    parser.disable(["heading", "lheading", "hr", "html_block", "image", "reference"])
    parser.inline.ruler.before("autolink", "mention", _mention)
    parser.inline.ruler.before("autolink", "named_link", named_link)
    parser.inline.ruler.at("emphasis", _emphasis)
    parser.inline.ruler.disable("strikethrough")  # `_emphasis` reads it
    parser.parse("*a*")  # compiles the rule chains now, since threads will share them
    return parser


_PARSER = _build_parser()
