"""Converts a message of the fake Chat to JSON for the demo's web page.

Text is parsed here into spans (runs of text in one style), so that the page has no markup to parse.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat import Content, markup
from bridge.sandbox.chat.markup import Span
from bridge.sandbox.display.card_text import card_spans

# The fields that Chat reads as HTML, by the JSON key of the part of the card that has them.
_HTML_FIELDS = {
    "textParagraph": ("text",),
    "decoratedText": ("topLabel", "text", "bottomLabel"),
    "sections": ("header",),
}


def draw(content: Content, names: Mapping[str, str]) -> Json:
    """Return a message's content as JSON. `names` maps user ids and emails to display names, for mentions."""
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
    """Convert spans to dicts, leaving out empty spans and empty fields."""
    return [{key: value for key, value in vars(span).items() if value} for span in spans if span.text]


def _with_spans(value: Any, key: str = "") -> Any:
    """Return a card with spans in place of each text that Chat reads as HTML or Markdown.

    `key` is the JSON key under which `value` was found, which tells the kind of widget.
    """
    if isinstance(value, list):
        return [_with_spans(item, key) for item in value]
    if not isinstance(value, dict):
        return value
    if key == "textParagraph" and value.get("textSyntax") == "MARKDOWN":
        return {"text": _plain(markup.spans(value.get("text", ""), markdown=True))}
    formatted = _HTML_FIELDS.get(key, ())
    return {
        name: _plain(card_spans(inner)) if name in formatted else _with_spans(inner, name)
        for name, inner in value.items()
    }
