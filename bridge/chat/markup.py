"""Reads the styles of a message whose `formattedText` is in Chat's own markup.

That markup has no escapes, so only the plain `text` tells the tilde of `~5 minutes` from one that strikes
text out: a mark is markup if the text lacks it at that place. The two are compared side by side, in one
pass.
"""

import re
from collections.abc import Mapping

from bridge.chat.writing import ChatStyle, StyledRange

_MARKERS = r"(?:>+ ?|[*•-] )"
_LINK = r"<(?P<address>[^\s<>|]++)\|"
_TOKEN = re.compile(
    rf"(?P<markers>^[ \t]*+{_MARKERS}++)|{_LINK}|(?P<marks>\*+|_+|~+|`+)|(?P<word>[^\W_]+)|.",
    re.MULTILINE | re.DOTALL,
)
_OWN_MARKERS = re.compile(rf"[ \t]*+{_MARKERS}*+")
_PAIR = re.compile(
    rf"```(?P<block>.+?)```|`(?P<code>[^`\n]++)`|{_LINK}([^<>\n]*+)>"
    r"|(?<![^\W_])(?:\*(?!\s)([^*\n]++)\*|_(?!\s)([^_\n]++)_|~(?!\s)([^~\n]++)~)(?<!\s.)(?![^\W_])",
    re.DOTALL,
)
_STYLES = {"*": ChatStyle.BOLD, "_": ChatStyle.ITALIC, "~": ChatStyle.STRUCK, "`": ChatStyle.CODE}


def without_markup(formatted: str) -> str:
    """Guess the plain text by removing pairs of marks.

    This is for when the message's own text doesn't match.
    """

    def inside(pair: re.Match[str]) -> str:
        return pair["block"] or pair["code"] or without_markup(pair[pair.lastindex or 0])

    return _PAIR.sub(inside, formatted)


def spans_in(formatted: str, text: str, gaps: Mapping[int, int], start: int = 0) -> list[StyledRange] | None:
    """Return the styles as ranges of `text`, or None if `formatted` has words that `text` lacks.

    `gaps` maps the start of each stretch of `text` that `formatted` may leave out to its end.
    """
    walk = _Walk(text, gaps, start)
    if not all(map(walk.step, _TOKEN.finditer(formatted))):
        return None
    walk.close(ChatStyle.LINK)
    return walk.spans


class _Walk:
    """Follows the plain text while it is given the tokens of the formatted text, and collects the styles."""

    def __init__(self, text: str, gaps: Mapping[int, int], start: int) -> None:
        self.spans: list[StyledRange] = []
        self.open: dict[ChatStyle, str] = {}  # with the mark that will close it, or a link's address
        self._starts: dict[ChatStyle, int] = {}  # of the open styles that cover some text already
        self._text, self._gaps, self._first, self._at = text, gaps, start, start
        self._in_item = self._item_ended = False  # a line of a list or a quote

    def step(self, token: re.Match[str]) -> bool:
        """Read one token. Returns False if it is a word that the text lacks."""
        piece = token[0]
        if self._item_ended and not token["markers"] and piece != "\n":
            self._add("\n")  # without a blank line, Markdown would continue the item
        self._item_ended = piece == "\n" and self._in_item
        if piece == "\n":
            self._in_item = False
        if token["word"]:
            return self._find(piece)
        if token["marks"]:
            self._marks(piece)
        elif self._take(piece, self._at) or self._take(piece, self._gaps.get(self._at, self._at)):
            pass
        elif token["markers"]:
            self._markers(piece)
        elif token["address"]:
            self.close(ChatStyle.LINK)
            self.open[ChatStyle.LINK] = token["address"]
        elif piece == ">":
            self.close(ChatStyle.LINK)
        return True

    def close(self, style: ChatStyle) -> None:
        if style in self.open:
            start = self._starts.pop(style, self._at)
            self.spans.append(StyledRange(start, self._at, style, self.open.pop(style)))

    def _take(self, piece: str, at: int) -> bool:
        """Move past `piece` if the text has it at this position, and return whether it did."""
        if not self._text.startswith(piece, at):
            return False
        for style in self.open:
            self._starts.setdefault(style, at)
        self._at = at + len(piece)
        return True

    def _find(self, word: str) -> bool:
        """Move past a word, skipping gaps and punctuation but not another word."""
        at = self._at
        while not self._take(word, at):
            if at not in self._gaps and (at == len(self._text) or self._text[at].isalnum()):
                return False
            at = self._gaps.get(at, at + 1)
        return True

    def _marks(self, marks: str) -> None:
        """Read a run of one mark.

        Those that the text has too are literal, and the rest close or open a style.
        """
        mark, ahead = marks[0], self._text[self._at : self._at + len(marks)]
        literal = ahead[: len(ahead) - len(ahead.lstrip(mark))]
        count = len(marks) - len(literal)
        for style, closer in list(self.open.items()):
            if count and style is not ChatStyle.LINK and closer[0] == mark:
                self._take(literal, self._at)
                self.close(style)
                count, literal = max(0, count - len(closer)), ""
        if count:
            style = ChatStyle.BLOCK if mark == "`" and count >= 3 else _STYLES[mark]
            self.open[style] = mark * count
        if literal:
            self._take(literal, self._at)

    def _markers(self, markers: str) -> None:
        """Add a line's bullet or quote marks, in place of any that the text has there."""
        while self._text.startswith("\n", self._at):
            self._at += 1
        mid_line = self._at > self._first and self._text[self._at - 1] != "\n"
        line_break = "\n" if mid_line else ""
        self._add(line_break + markers.replace("•", "*"))
        if own := _OWN_MARKERS.match(self._text, self._at):
            self.spans.append(StyledRange(*own.span(), ChatStyle.OMITTED))
            self._at = own.end()
        self._in_item = True

    def _add(self, markdown: str) -> None:
        if ChatStyle.BLOCK not in self.open:
            self.spans.append(StyledRange(self._at, self._at, ChatStyle.ADDED, markdown))
