"""Extracts the text of a message's cards, so that the assistant can read it. The cards may be any app's.

A card is Chat's JSON layout of widgets. Its text fields may hold a small subset of HTML. The result is a
`Writing`: text with its styles, which can be turned into Markdown.
"""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

from bridge.base.values import Json
from bridge.chat.writing import ChatStyle, StyledRange, Writing

# The fields that hold something to read, in the order in which Chat draws them within one object.
_TEXT_FIELDS = (
    "title",
    "subtitle",
    "header",
    "label",
    "topLabel",
    "text",
    "content",
    "bottomLabel",
    "altText",
)
_PLAIN_FIELDS = ("label", "altText")  # never HTML
# Buttons and inputs are skipped: they are not the card's content, and their parameters are hidden from the
# reader.
_CONTROLS = frozenset(
    {"buttonList", "buttons", "button", "onClick", "cardActions", "fixedFooter", "textInput", "switchControl"}
)
_MAX_DEPTH = 20
_STYLES = {
    "b": ChatStyle.BOLD,
    "i": ChatStyle.ITALIC,
    "s": ChatStyle.STRUCK,
    "strike": ChatStyle.STRUCK,
    "a": ChatStyle.LINK,
    "code": ChatStyle.CODE,
    "pre": ChatStyle.BLOCK,
}
_TAG_NAMES = "|".join([*_STYLES, "u", "font", "ul", "ol", "li", "br"])
_ATTRIBUTE = r"""\s++[\w-]++=(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
# Matches a `<` that does not begin one of the allowed tags, and so is text. Escaping it also keeps broken
# tags from the parser, which takes quadratic time on them.
_NOT_A_TAG = re.compile(rf"<(?!/?(?:{_TAG_NAMES})(?:{_ATTRIBUTE})*\s*+/?>)", re.IGNORECASE)


def card_text(card: Json) -> Writing:
    """Return what a card says, from top to bottom, including its collapsed sections."""
    reader = _HtmlReader()
    for text, is_html in _texts(card, _MAX_DEPTH):
        reader.read(text, is_html=is_html)
    return Writing.of("".join(reader.parts), reader.spans)


def _texts(value: object, levels_left: int) -> Iterator[tuple[str, bool]]:
    """Yield each text in a part of a card, and whether it is HTML. Descend at most `levels_left` levels."""
    if levels_left == 0:
        return
    if isinstance(value, list):
        for item in value:
            yield from _texts(item, levels_left - 1)
    elif isinstance(value, dict):
        for key in _TEXT_FIELDS:
            content = value.get(key)
            if isinstance(content, str):
                is_html = key not in _PLAIN_FIELDS and value.get("textSyntax") != "MARKDOWN"
                yield content, is_html
            else:  # an object, such as a card's header, or nothing
                yield from _texts(content, levels_left - 1)
        for key, inner in value.items():
            if key not in _TEXT_FIELDS and key not in _CONTROLS:
                yield from _texts(inner, levels_left - 1)


class _HtmlReader(HTMLParser):
    """Collects plain text and styles from the HTML that cards allow. Any other tag stays as text."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.spans: list[StyledRange] = []
        self._length = 0
        self._open: dict[str, tuple[int, str]] = {}  # by tag: where it began, and a link's address

    def read(self, text: str, *, is_html: bool) -> None:
        """Add one field's text, on lines of its own."""
        if is_html:
            self.feed(_NOT_A_TAG.sub("&lt;", text))
            self.close()
            self.reset()
        else:
            self.handle_data(text)
        for tag in list(self._open):  # a style that the field left open ends with the field
            self.handle_endtag(tag)
        self._end_line()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _STYLES:
            self._open.setdefault(tag, (self._length, dict(attrs).get("href") or ""))
        elif tag == "br":
            self.handle_data("\n")
        elif tag == "li":
            self._end_line()
            self.handle_data("* ")

    def handle_endtag(self, tag: str) -> None:
        if tag in self._open:
            start, address = self._open.pop(tag)
            if address or tag != "a":  # a link without an address is only text
                self.spans.append(StyledRange(start, self._length, _STYLES[tag], address))
        elif tag in ("ul", "ol"):
            self._end_line()

    def handle_data(self, data: str) -> None:
        if data:
            self.parts.append(data.replace("\xa0", " "))  # cards keep indentation with no-break spaces
            self._length += len(data)

    def _end_line(self) -> None:
        if self.parts and not self.parts[-1].endswith("\n"):
            self.handle_data("\n")
