"""A message of the fake Chat as plain data for the page, which builds elements from it and parses nothing."""

import re
from collections.abc import Mapping
from dataclasses import replace
from html.parser import HTMLParser
from typing import Any

from bridge.sandbox.chat import Content, markup
from bridge.sandbox.chat.markup import Span
from bridge.sandbox.wire import Json

_CARD_STYLES = {"b": "bold", "i": "italic", "s": "strike", "u": "underline", "code": "code", "pre": "code"}
_COLOUR = re.compile(r"#(?:[0-9a-f]{3}){1,2}|[a-z]+", re.IGNORECASE)


def drawn(content: Content, names: Mapping[str, str]) -> Json:
    """`names` has those who can be mentioned, by id and by email."""
    spans = [
        replace(span, text=f"@{names.get(span.mention, span.mention)}") if span.mention else span
        for span in content.spans
    ]
    return {
        "spans": _plain(spans),
        "steps": content.steps,
        "citations": content.citations,
        "sources": content.footer,
        "cards": [_with_spans(entry["card"]) for entry in content.cards],
        "widgets": content.accessory_widgets,
    }


def _plain(spans: list[Span]) -> list[Json]:
    return [{key: value for key, value in vars(span).items() if value} for span in spans if span.text]


def _with_spans(value: Any, key: str = "") -> Any:
    """A card, with spans in place of each text that Chat reads as HTML or Markdown."""
    if isinstance(value, list):
        return [_with_spans(item, key) for item in value]
    if not isinstance(value, dict):
        return value
    if key == "textParagraph" and value.get("textSyntax") == "MARKDOWN":
        return {"text": _plain(markup.spans(value.get("text", ""), markdown=True))}
    formatted = {
        "textParagraph": ("text",),
        "decoratedText": ("topLabel", "text", "bottomLabel"),
        "sections": ("header",),
    }.get(key, ())
    return {
        name: _plain(_CardText(inner).spans) if name in formatted else _with_spans(inner, name)
        for name, inner in value.items()
    }


class _CardText(HTMLParser):
    """Tags that Chat doesn't draw disappear."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.spans: list[Span] = []
        self._look = Span("")
        self._outer_colours: list[str] = []
        self.feed(text)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "br":
            self.spans.append(Span("\n"))
        elif tag == "a":
            self._look = replace(self._look, link=dict(attrs).get("href") or "")
        elif tag == "font":
            self._outer_colours.append(self._look.colour)
            if colour := _COLOUR.fullmatch(dict(attrs).get("color") or ""):
                self._look = replace(self._look, colour=colour[0])
        elif tag in _CARD_STYLES:
            self._look = replace(self._look, styles=(*self._look.styles, _CARD_STYLES[tag]))

    def handle_endtag(self, tag: str) -> None:
        if tag == "font" and self._outer_colours:
            self._look = replace(self._look, colour=self._outer_colours.pop())
        styles = tuple(style for style in self._look.styles if style != _CARD_STYLES.get(tag))
        self._look = replace(self._look, styles=styles, link="" if tag == "a" else self._look.link)

    def handle_data(self, data: str) -> None:
        self.spans.append(replace(self._look, text=data))
