"""Reads the styles of a message whose `formattedText` is in Chat's own markup.

That markup is `*bold*`, `_italic_`, `~struck~`, backticks for code, and `<address|label>` for a link. It has
no escapes, so the tilde of `~5 minutes` looks like markup. The message's plain `text` settles the question: a
character is markup only if the plain text lacks it at that place. The two strings are compared side by side,
in one pass.

Here a *mark* is one of the style characters, and *markers* are the bullets or quote signs that begin a line.
"""

import re
from collections.abc import Mapping

from bridge.chat.writing import ChatStyle, StyledRange

_MARKERS = r"(?:>+ ?|[*•-] )"
_LINK = r"<(?P<address>[^\s<>|]++)\|"
# Splits formatted text into line markers, link openings, runs of one mark, words and single characters.
_TOKEN = re.compile(
    rf"(?P<markers>^[ \t]*+{_MARKERS}++)|{_LINK}|(?P<marks>\*+|_+|~+|`+)|(?P<word>[^\W_]+)|.",
    re.MULTILINE | re.DOTALL,
)
_MARKERS_IN_TEXT = re.compile(rf"[ \t]*+{_MARKERS}*+")
# Matches one styled range: a code block, inline code, a link, or emphasis that begins and ends at word edges.
_PAIR = re.compile(
    rf"```(?P<block>.+?)```|`(?P<code>[^`\n]++)`|{_LINK}(?P<label>[^<>\n]*+)>"
    r"|(?<![^\W_])"  # emphasis has no letter or digit before it
    r"(?:\*(?!\s)(?P<bold>[^*\n]++)\*|_(?!\s)(?P<italic>[^_\n]++)_|~(?!\s)(?P<struck>[^~\n]++)~)"
    r"(?<!\s.)(?![^\W_])",  # no space precedes its closing mark, and no letter or digit follows
    re.DOTALL,
)
_STYLES = {"*": ChatStyle.BOLD, "_": ChatStyle.ITALIC, "~": ChatStyle.STRUCK, "`": ChatStyle.CODE}


def without_markup(formatted: str) -> str:
    """Guess the plain text by removing pairs of marks, for when the message's own `text` doesn't match."""

    def inside(pair: re.Match[str]) -> str:
        if code := pair["block"] or pair["code"]:
            return code  # marks inside code are not markup
        return without_markup(pair["bold"] or pair["italic"] or pair["struck"] or pair["label"])

    return _PAIR.sub(inside, formatted)


def spans_in(formatted: str, text: str, gaps: Mapping[int, int], start: int = 0) -> list[StyledRange] | None:
    """Return the styles as ranges of `text`, or None if `formatted` has words that `text` lacks.

    `gaps` has the ranges of `text` that `formatted` may leave out, such as mentions, as start: end. Matching
    begins at the position `start` in `text`.
    """
    walk = _Walk(text, gaps, start)
    for token in _TOKEN.finditer(formatted):
        if not walk.step(token):
            return None
    walk.close(ChatStyle.LINK)
    return walk.spans


class _Walk:
    """A cursor in the plain text. It advances with each formatted token, and collects the styles."""

    def __init__(self, text: str, gaps: Mapping[int, int], start: int) -> None:
        self.spans: list[StyledRange] = []
        # The styles that are open, each with the mark that will close it or, for a link, its address.
        self.open: dict[ChatStyle, str] = {}
        self._starts: dict[ChatStyle, int] = {}  # where each open style began, once it covers some text
        self._text = text
        self._gaps = gaps
        self._first = start  # where matching began
        self._at = start  # the cursor
        self._in_item = False  # the current line belongs to a list or a quote
        self._item_ended = False  # the previous token was the newline that ended such a line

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
        after_gap = self._gaps.get(self._at, self._at)
        if token["marks"]:
            self._marks(piece)
        elif self._take(piece, self._at) or self._take(piece, after_gap):
            pass  # the plain text has these characters too, so they are not markup
        elif token["markers"]:
            self._markers(piece)
        elif token["address"]:
            self.close(ChatStyle.LINK)
            self.open[ChatStyle.LINK] = token["address"]
        elif piece == ">":
            self.close(ChatStyle.LINK)
        return True

    def close(self, style: ChatStyle) -> None:
        """End a style at the cursor and add its span, if the style is open."""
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
            if at in self._gaps:
                at = self._gaps[at]
            elif at == len(self._text) or self._text[at].isalnum():
                return False
            else:
                at += 1
        return True

    def _marks(self, marks: str) -> None:
        """Read a run of one mark, such as `**`.

        The marks that the plain text also has are literal. The remaining marks close or open a style.
        """
        mark = marks[0]
        ahead = self._text[self._at : self._at + len(marks)]
        literal_count = len(ahead) - len(ahead.lstrip(mark))
        literal = mark * literal_count
        markup_count = len(marks) - literal_count
        # Literal marks go inside the style: before a closing mark, or after an opening mark.
        for style, closer in list(self.open.items()):
            if markup_count and style is not ChatStyle.LINK and closer[0] == mark:
                self._take(literal, self._at)
                literal = ""
                self.close(style)
                markup_count = max(0, markup_count - len(closer))
        if markup_count:
            opener = mark * markup_count
            style = ChatStyle.BLOCK if opener.startswith("```") else _STYLES[mark]
            self.open[style] = opener
        if literal:
            self._take(literal, self._at)

    def _markers(self, markers: str) -> None:
        """Add a line's bullet or quote marks, in place of any that the text has there."""
        while self._text.startswith("\n", self._at):
            self._at += 1
        mid_line = self._at > self._first and self._text[self._at - 1] != "\n"
        line_break = "\n" if mid_line else ""
        self._add(line_break + markers.replace("•", "*"))
        if in_text := _MARKERS_IN_TEXT.match(self._text, self._at):
            self.spans.append(StyledRange(in_text.start(), in_text.end(), ChatStyle.OMITTED))
            self._at = in_text.end()
        self._in_item = True

    def _add(self, markdown: str) -> None:
        """Insert Markdown at the cursor, unless the cursor is inside a code block."""
        if ChatStyle.BLOCK not in self.open:
            self.spans.append(StyledRange(self._at, self._at, ChatStyle.ADDED, markdown))
