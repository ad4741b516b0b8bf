"""Renders the fake Chat's messages and cards as styled text for a terminal, using the rich library.

All message text passes through `plain`, so it can't act as a terminal escape sequence or as rich's markup.
"""

import re
from collections.abc import Iterator

from rich.text import Text

from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat import Content, markup
from bridge.sandbox.chat.envelope import string_at
from bridge.sandbox.chat.state import drawn_buttons_in, menu_of
from bridge.sandbox.display.card_text import card_spans

# Control characters other than tab and newline, bidirectional overrides, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = {"bold": "bold", "italic": "italic", "strike": "strike", "code": "cyan"}


def plain(text: str, style: str = "") -> Text:
    """Return text for the terminal, with any character that could control it replaced."""
    return Text(_UNSAFE.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n")), style)


def lines(parts: list[Text], gap: str = "\n") -> Text:
    """Join the parts that aren't empty, with `gap` between them."""
    return Text(gap).join(part for part in parts if part)


def draw(content: Content, progress: str = "") -> Text:
    """Draw a message's steps, text, citations, cards, sources and buttons, from top to bottom.

    `progress` is the status line of a message that is still streaming. If it is given, only the steps, the
    text and that line are drawn.
    """
    numbers: dict[str, int] = {}  # each citation's footnote number by id, filled in by `_spans`
    body = [lines([_step(step) for step in content.steps]), _spans(content.spans, content.citations, numbers)]
    if progress:
        return lines([*body, plain(f"… {progress}", "italic yellow")], "\n\n")
    parts = [
        *body,
        lines([_citation(number, content.citations[key]) for key, number in numbers.items()]),
        *(_card(entry["card"]) for entry in content.cards),
        _sources(content.footer),
        _buttons(list(drawn_buttons_in(content.accessory_widgets))),
    ]
    return lines(parts, "\n\n")


def _step(step: Json) -> Text:
    description = step.get("description", "")
    return plain(f"▸ {step['title']}" + (f": {description}" if description else ""), "dim")


def _spans(spans: list[markup.Span], citations: dict[str, list[Json]], numbers: dict[str, int]) -> Text:
    """Draw styled text, with each link followed by its URL and each citation by a footnote number.

    New footnote numbers are added to `numbers`.
    """
    text = Text()
    for span, following in zip(spans, [*spans[1:], markup.Span("")], strict=False):
        styles = [_STYLES[style] for style in span.styles]
        if span.link:
            styles.append("underline")
        text.append(plain(span.text, " ".join(styles)))
        if span.link and span.link not in (following.link, span.text):
            text.append(plain(f" ({span.link})", "dim"))
        if span.citation in citations and span.citation != following.citation:
            number = numbers.setdefault(span.citation, len(numbers) + 1)
            text.append(f"[{number}]", "magenta")
    return text


def _citation(number: int, sources: list[Json]) -> Text:
    described = []
    for source in sources:
        kind, snippet = string_at(source, "footer", "text"), string_at(source, "snippet", "text")
        description = source["title"]
        if kind:
            description += f" ({kind})"
        if snippet:
            description += f": {snippet}"
        described.append(description)
    return Text.assemble((f"[{number}] ", "magenta"), plain("; ".join(described), "dim"))


def _sources(sources: list[Json]) -> Text:
    links = [Text.assemble(plain(f"  {each['title']}"), plain(f" {each['uri']}", "dim")) for each in sources]
    return lines([Text("Sources", "bold"), *links]) if links else Text()


def _buttons(buttons: list[Json]) -> Text:
    drawn = []
    for button in buttons:
        if menu := menu_of(button):
            drawn.append(Text.assemble(("⋮ ", "dim"), _buttons(menu["items"])))
            continue
        label = button.get("text") or button.get("altText", "")
        url = string_at(button, "onClick", "openLink", "url")
        style = "dim" if button.get("disabled") else "bold blue"
        drawn.append(Text.assemble(plain(f"[ {label} ]", style), plain(f" {url}" if url else "", "dim")))
    return lines(drawn, "  ")


def _card(card: Json) -> Text:
    parts = [plain(string_at(card, "header", "title"), "bold"), plain(string_at(card, "header", "subtitle"))]
    for section in card.get("sections", []):
        parts.append(_card_text(section.get("header", ""), "bold"))
        label = string_at(section, "collapseControl", "expandButton", "text")
        for index, widget in enumerate(section["widgets"]):
            if label and index == section.get("uncollapsibleWidgetsCount", 0):
                parts.append(plain(f"▾ {label}", "dim"))
            parts += _widget(widget)
    return lines([Text.assemble(("┃ ", "blue"), line) for line in lines(parts).split(allow_blank=True)])


def _widget(widget: Json) -> Iterator[Text]:
    for kind, value in widget.items():
        if kind == "textParagraph" and value.get("textSyntax") == "MARKDOWN":
            yield _spans(markup.spans(value.get("text", ""), markdown=True), citations={}, numbers={})
        elif kind == "textParagraph":
            yield _card_text(value.get("text", ""))
        elif kind == "decoratedText":
            label, note = value.get("topLabel", ""), value.get("bottomLabel", "")
            parts = [
                _card_text(f"{label}:" if label else "", "dim"),
                _card_text(value.get("text", "")),
                _card_text(f"({note})" if note else "", "dim"),
            ]
            yield lines(parts, " ")
            yield _buttons(list(drawn_buttons_in(value)))
        elif kind == "buttonList":
            yield _buttons(value.get("buttons", []))
        elif kind == "columns":
            for column in value.get("columnItems", []):
                for inner in column.get("widgets", []):
                    yield from _widget(inner)
        elif kind == "divider":
            yield Text("───", "dim")
        elif kind == "selectionInput":
            yield lines([plain(value.get("label", "")), *(_option(item) for item in value.get("items", []))])
        elif isinstance(value, dict):
            words = [value.get(key) for key in ("label", "altText", "hintText")]
            yield plain(f"({kind}) {' '.join(filter(None, words))}", "dim")


def _option(item: Json) -> Text:
    return plain(f"({'x' if item.get('selected') else ' '}) {item.get('text', '')}")


def _card_text(text: str, style: str = "") -> Text:
    """Draw a card's HTML. Bold, italic and struck text keep their styles, which mark a diff's words."""
    drawn = Text(style=style)
    for span in card_spans(text):
        drawn.append(plain(span.text, " ".join(_STYLES[each] for each in span.styles if each in _STYLES)))
    return drawn
