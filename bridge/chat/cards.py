"""Builds cards, buttons and sources. Text is escaped, so that Chat never reads it as markup."""

import html
import json
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NewType, TypeVar
from urllib.parse import quote

from bridge.base.values import Json
from bridge.chat.markdown import defuse

MESSAGE_BYTES = 32_000
PROGRESS_UNITS = 250
# Chat gives a button or a label one line, and cuts off the rest. Google states no widths, so these are
# estimates for a phone.
BUTTON_CHARACTERS = 30
LABEL_CHARACTERS = 42

T = TypeVar("T")

# Each is the JSON that Chat takes. With types of their own, they can't be mixed up with other JSON.
Widget = NewType("Widget", Json)  # one row of a card
ButtonWidget = NewType("ButtonWidget", Json)  # it can stand only in a row of buttons

_as_html = partial(html.escape, quote=False)


def clip(text: str, limit: int) -> str:
    """Return the text as one line of at most `limit` characters, with Chat's tags defused.

    Characters are counted in UTF-16 units, the stricter of the two ways that Chat might count them.
    """
    line = defuse(" ".join(text[: 4 * limit].split()))
    units = line.encode("utf-16-le", "replace")
    if len(units) <= 2 * limit:
        return units.decode("utf-16-le")
    return units[: 2 * limit - 2].decode("utf-16-le", "ignore").rstrip() + "…"


def size(value: object) -> int:
    """Return the size of a value as JSON, in bytes."""
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def fitting(items: Iterable[T], room: int, measure: Callable[[T], int] = size) -> list[T]:
    """Return as many of the first items as fit in `room` together."""
    kept = []
    for item in items:
        room -= measure(item)
        if room < 0:
            break
        kept.append(item)
    return kept


def paragraph(*lines: str) -> Widget:
    return markup("<br>".join(map(_as_html, lines)))


def heading(text: str, *lines: str) -> Widget:
    return markup("<br>".join([f"<b>{_as_html(text)}</b>", *map(_as_html, lines)]))


def markup(text: str) -> Widget:
    """Build a paragraph from HTML, which the caller must have escaped."""
    return Widget({"textParagraph": {"text": text}})


def _anchor(text: str, url: str) -> str:
    href = html.escape(quote(url, safe="%/:?#[]@!$&'()*+,;=", errors="replace"))
    return f'<a href="{href}">{_as_html(text)}</a>'


def link(text: str, url: str) -> Widget:
    return markup(_anchor(text, url))


def source_line(cited: Json) -> str:
    """Write a source that `source` built as a line of HTML."""
    snippet = _as_html(cited.get("snippet", {}).get("text", ""))
    return ": ".join(filter(None, (_anchor(cited["title"], cited["uri"]), snippet)))


def lines_of(text: str, limit: int) -> list[str]:
    """Split the first `limit` characters into lines for a paragraph, adding "…" if there were more."""
    lines = [defuse(line) for line in text[:limit].splitlines()]
    return [*lines, "…"] if len(text) > limit else lines


def long_text(title: str, text: str, room: int) -> Widget:
    """Show as much of a text as fits in about `room` bytes, and say so if that isn't all of it."""
    kept = len(text)
    while (used := size(widget := heading(title, *lines_of(text, kept)))) > room and kept:
        kept = min(kept - 1, kept * room // used)
    if kept < len(text):
        return heading(f"{title} (only its start fits here)", *lines_of(text, kept))
    return widget


def text_input(name: str, label: str, value: str = "", *, hint: str = "") -> Widget:
    """Build a text box. A label that is too long for one line goes into the hint below the box."""
    if len(label) > LABEL_CHARACTERS:
        label, hint = "", f"{label} {hint}".strip()
    box = {"name": name, "label": label, "hintText": hint, "value": value, "type": "MULTIPLE_LINE"}
    return Widget({"textInput": {key: text for key, text in box.items() if text}})


def when(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"


def more(count: int, thing: str) -> str:
    noun = thing if count == 1 else f"{thing}s"
    return f"…and {count} more {noun}"


def first(lines: Sequence[str], most: int) -> list[str]:
    """Return the first `most` lines, and a line that counts the rest."""
    return [*lines[:most], f"…and {len(lines) - most} more"] if len(lines) > most else list(lines)


def radio_buttons(name: str, choices: Sequence[str]) -> Widget:
    """Build a set of radio buttons. The value of each is its index."""
    items = [{"text": choice, "value": str(index)} for index, choice in enumerate(choices)]
    return Widget({"selectionInput": {"name": name, "type": "RADIO_BUTTON", "items": items}})


def labelled(label: str, value: str) -> Widget:
    """Show a value under its label. A long label makes it a paragraph, because a top label never wraps."""
    text = f"<b>{_as_html(value)}</b>"
    if len(label) > LABEL_CHARACTERS:
        return markup(f"{_as_html(label)}<br>{text}")
    return Widget({"decoratedText": {"topLabel": _as_html(label), "text": text, "wrapText": True}})


def section(widgets: Sequence[Widget]) -> Json:
    return {"widgets": list(widgets)}


def collapsed(header: str, widgets: Sequence[Widget]) -> Json:
    return {"header": _as_html(header), "collapsible": True, "widgets": list(widgets)}


def card(card_id: str, sections: Sequence[Json]) -> Json:
    return {"cardId": card_id, "card": {"sections": list(sections)}}


def link_button(label: str, url: str) -> ButtonWidget:
    return ButtonWidget({"text": label, "onClick": {"openLink": {"url": url}}})


def action_button(label: str, endpoint: str, action: str, target: str) -> ButtonWidget:
    """Build a button that sends the action's name and the id `target` to the bridge.

    An add-on needs `function` to be the endpoint, so the action goes in a parameter.
    """
    parameters = [{"key": "action", "value": action}, {"key": "id", "value": target}]
    return ButtonWidget(
        {"text": label, "onClick": {"action": {"function": endpoint, "parameters": parameters}}}
    )


def button_row(buttons: Sequence[ButtonWidget]) -> Widget:
    return Widget({"buttonList": {"buttons": list(buttons)}})


def button_choices(buttons: Sequence[ButtonWidget]) -> list[Widget]:
    """Build a row of buttons whose labels aren't ours, and so may be too long for a button.

    If one is, all the labels are listed whole and numbered, and each button has its number and what fits.
    """
    if all(len(button["text"]) <= BUTTON_CHARACTERS for button in buttons):
        return [button_row(buttons)]
    labels = [f"{number}. {button['text']}" for number, button in enumerate(buttons, start=1)]
    numbered = [
        ButtonWidget(button | {"text": clip(label, BUTTON_CHARACTERS)})
        for button, label in zip(buttons, labels, strict=True)
    ]
    return [paragraph(*labels), button_row(numbered)]


def source(title: str, url: str, *, snippet: str = "", footer: str = "") -> Json:
    """Build a cited source, for a hover card or a message's footer."""
    cited: Json = {"title": title, "uri": url}
    if snippet:
        cited["snippet"] = {"text": snippet}
    if footer:
        cited["footer"] = {"text": footer}
    return cited
