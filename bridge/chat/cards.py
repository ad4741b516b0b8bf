"""Builds the JSON of Chat's cards, buttons and cited sources.

A card is a panel under a message's text. It has sections, and each section has rows called widgets. Cards
read their text as HTML, so the builders here escape it.
"""

import html
import json
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NewType, TypeVar
from urllib.parse import quote

from bridge.base.values import Json
from bridge.chat.markdown import defuse

MESSAGE_BYTES = 32_000  # the largest message that Chat accepts
PROGRESS_UNITS = 250  # the longest progress line of a streamed message, in UTF-16 units
# Chat gives a button or a label one line, and cuts off the rest. Google states no widths, so these are
# estimates for a phone.
BUTTON_CHARACTERS = 30
LABEL_CHARACTERS = 42
# Google doesn't say that the dark theme adjusts colours, so this grey suits both of Chat's backgrounds.
GREY = "#7a7f85"

T = TypeVar("T")

# Both are plain JSON at run time. Distinct types let the type checker tell them from other JSON.
Widget = NewType("Widget", Json)
ButtonWidget = NewType("ButtonWidget", Json)  # it can stand only in a row of buttons

_COLLAPSIBLE = "collapsible"  # marks our own placeholder widget, which `sections` turns into a section

_UTF16_UNIT_BYTES = 2
_CLIP_SLACK = 4  # `clip` reads this many times the characters that it may keep

_as_html = partial(html.escape, quote=False)


def clip(text: str, limit: int) -> str:
    """Return the text as one line of at most `limit` characters, in which no tag can mention anyone.

    Characters are counted in UTF-16 units, the stricter of the two ways that Chat might count them.
    """
    # The slice bounds the work on a huge text, and leaves slack for whitespace that is collapsed.
    one_line = " ".join(text[: _CLIP_SLACK * limit].split())
    encoded = defuse(one_line).encode("utf-16-le", "replace")  # `defuse` disables mention tags
    if len(encoded) <= limit * _UTF16_UNIT_BYTES:
        return encoded.decode("utf-16-le")
    kept = encoded[: (limit - len("…")) * _UTF16_UNIT_BYTES]
    return kept.decode("utf-16-le", "ignore").rstrip() + "…"  # "ignore" drops half of a cut emoji


def size(value: object) -> int:
    """Return the size of a value as JSON, in bytes."""
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def fitting(items: Iterable[T], room: int, measure: Callable[[T], int] = size) -> list[T]:
    """Return the longest prefix of `items` whose sizes, according to `measure`, add up to at most `room`."""
    kept = []
    for item in items:
        room -= measure(item)
        if room < 0:
            break
        kept.append(item)
    return kept


def paragraph(*lines: str) -> Widget:
    """Return a widget that shows each string on its own line."""
    return markup("<br>".join(map(_as_html, lines)))


def heading(text: str, *lines: str) -> Widget:
    """Return a widget that shows `text` in bold, with any further lines below it."""
    return markup("<br>".join([f"<b>{_as_html(text)}</b>", *map(_as_html, lines)]))


def quiet(*lines: str) -> Widget:
    """Build a grey paragraph, for minor details such as an author, a time or a reminder."""
    return markup(f'<font color="{GREY}">{"<br>".join(map(_as_html, lines))}</font>')


def said(speaker: str, *lines: str, note: str = "") -> Widget:
    """Build a paragraph of someone's words after their name, with a grey note below if one is given."""
    text = f"<b>{_as_html(speaker)}:</b> {'<br>'.join(map(_as_html, lines))}"
    if note:
        text += f'<br><font color="{GREY}">{_as_html(note)}</font>'
    return markup(text)


def bullets(items: Iterable[str], *, title: str = "") -> Widget:
    """Build a bulleted list, under a bold title if one is given."""
    return _list("ul", items, title)


def numbered(items: Iterable[str], *, title: str = "") -> Widget:
    """Build a numbered list, under a bold title if one is given."""
    return _list("ol", items, title)


def _list(tag: str, items: Iterable[str], title: str) -> Widget:
    lead = f"<b>{_as_html(title)}</b>" if title else ""
    rows = "".join(f"<li>{_as_html(item)}</li>" for item in items)
    return markup(f"{lead}<{tag}>{rows}</{tag}>")


def markup(text: str) -> Widget:
    """Build a paragraph from HTML, which the caller must have escaped."""
    return Widget({"textParagraph": {"text": text}})


def _anchor(text: str, url: str) -> str:
    href = html.escape(quote(url, safe="%/:?#[]@!$&'()*+,;=", errors="replace"))
    return f'<a href="{href}">{_as_html(text)}</a>'


def link(text: str, url: str) -> Widget:
    """Return a widget that shows `text` as a link."""
    return markup(_anchor(text, url))


def source_line(cited: Json) -> str:
    """Format a cited source (see `source`) as a line of HTML: its link, then its snippet."""
    snippet = _as_html(cited.get("snippet", {}).get("text", ""))
    anchor = _anchor(cited["title"], cited["uri"])
    return f"{anchor}: {snippet}" if snippet else anchor


def lines_of(text: str, limit: int) -> list[str]:
    """Split the first `limit` characters into lines for a paragraph, adding "…" if there were more."""
    lines = [defuse(line) for line in text[:limit].splitlines()]
    return [*lines, "…"] if len(text) > limit else lines


def long_text(title: str, text: str, room: int) -> Widget:
    """Show as much of a text as fits in about `room` bytes, and say so if that isn't all of it."""
    kept = len(text)
    widget = heading(title, *lines_of(text, kept))
    used = size(widget)
    while used > room and kept > 0:
        kept = min(kept - 1, kept * room // used)  # shrink in proportion to the excess
        widget = heading(title, *lines_of(text, kept))
        used = size(widget)
    if kept < len(text):
        return heading(f"{title} (only its start fits here)", *lines_of(text, kept))
    return widget


def text_input(name: str, label: str, value: str = "", *, hint: str = "") -> Widget:
    """Build a text box. A label that is too long for one line goes into the hint below the box."""
    if len(label) > LABEL_CHARACTERS:
        hint = f"{label} {hint}".strip()
        label = ""
    box = {"name": name, "label": label, "hintText": hint, "value": value, "type": "MULTIPLE_LINE"}
    return Widget({"textInput": {key: text for key, text in box.items() if text}})


def when(time: float) -> str:
    """Format a Unix time for people to read, such as "2026-01-31 09:00 UTC"."""
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"


def more(count: int, thing: str) -> str:
    """Return the last line of a shortened list, such as "…and 3 more tools"."""
    noun = thing if count == 1 else f"{thing}s"
    return f"…and {count} more {noun}"


def first(lines: Sequence[str], limit: int) -> list[str]:
    """Return the first `limit` lines, and a line that counts the rest."""
    return [*lines[:limit], f"…and {len(lines) - limit} more"] if len(lines) > limit else list(lines)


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


def collapsible(label: str, *widgets: Widget) -> Widget:
    """Hide widgets until the reader presses `label`. Use it among the widgets of a message or a reply.

    It needs at least one widget, and can't hold another collapsible.
    """
    if not widgets or any(_COLLAPSIBLE in widget for widget in widgets):
        raise ValueError("A collapsible needs at least one widget, and can't hold another collapsible.")
    control = {
        "horizontalAlignment": "START",
        "expandButton": {"text": clip(label, BUTTON_CHARACTERS), "type": "BORDERLESS"},
        "collapseButton": {"text": "Show less", "type": "BORDERLESS"},
    }
    return Widget({_COLLAPSIBLE: {"collapseControl": control, "widgets": list(widgets)}})


def sections(widgets: Iterable[Widget]) -> list[Json]:
    """Arrange widgets in a card's sections.

    Chat can collapse only the end of a section, so a new section begins after each `collapsible` widget.
    """
    arranged: list[Json] = []
    visible: list[Widget] = []
    for widget in widgets:
        if hidden := widget.get(_COLLAPSIBLE):
            arranged.append(
                {
                    "collapsible": True,
                    "uncollapsibleWidgetsCount": len(visible),
                    "collapseControl": hidden["collapseControl"],
                    "widgets": [*visible, *hidden["widgets"]],
                }
            )
            visible = []
        else:
            visible.append(widget)
    return [*arranged, section(visible)] if visible else arranged


def section(widgets: Sequence[Widget]) -> Json:
    """Build one plain section. For widgets that may include a collapsible, use `sections`."""
    return {"widgets": list(widgets)}


def collapsed(header: str, widgets: Sequence[Widget]) -> Json:
    """Build a whole section that shows only its header until it is opened."""
    return {"header": _as_html(header), "collapsible": True, "widgets": list(widgets)}


def card(card_id: str, sections: Sequence[Json]) -> Json:
    """Return one entry of a message's `cardsV2` list."""
    return {"cardId": card_id, "card": {"sections": list(sections)}}


def link_button(label: str, url: str) -> ButtonWidget:
    """Return a button that opens a URL."""
    return ButtonWidget({"text": label, "onClick": {"openLink": {"url": url}}})


def action_button(label: str, endpoint: str, action: str, target: str) -> ButtonWidget:
    """Build a button that sends `action` and the id `target` to the bridge at the URL `endpoint`.

    In a Chat app that is a Workspace add-on, `function` must be the URL, so the action goes in a parameter.
    """
    parameters = [{"key": "action", "value": action}, {"key": "id", "value": target}]
    return ButtonWidget(
        {"text": label, "onClick": {"action": {"function": endpoint, "parameters": parameters}}}
    )


def primary(button: ButtonWidget) -> ButtonWidget:
    """Fill a button with colour, to mark it as the usual choice. A card should have only one such button."""
    return ButtonWidget(button | {"type": "FILLED"})


def menu(*buttons: ButtonWidget) -> ButtonWidget:
    """Build the ⋮ button, which opens a menu with an item for each of the given buttons."""
    if not buttons:
        raise ValueError("A menu needs at least one button.")
    items = [{"text": button["text"], "onClick": button["onClick"]} for button in buttons]
    return ButtonWidget(
        {
            "icon": {"materialIcon": {"name": "more_vert"}, "altText": "More actions"},
            "altText": "More actions",
            "type": "BORDERLESS",
            "onClick": {"overflowMenu": {"items": items}},
        }
    )


def button_row(buttons: Sequence[ButtonWidget]) -> Widget:
    """Return a widget that shows the buttons side by side."""
    return Widget({"buttonList": {"buttons": list(buttons)}})


def button_choices(buttons: Sequence[ButtonWidget]) -> list[Widget]:
    """Build a row of buttons whose labels come from elsewhere, and so may be too long for a button.

    If any label is too long, all the labels are listed in full in a numbered paragraph, and each button shows
    its number and the start of its label.
    """
    if all(len(button["text"]) <= BUTTON_CHARACTERS for button in buttons):
        return [button_row(buttons)]
    labels = [f"{number}. {button['text']}" for number, button in enumerate(buttons, start=1)]
    shortened = [
        ButtonWidget(button | {"text": clip(label, BUTTON_CHARACTERS)})
        for button, label in zip(buttons, labels, strict=True)
    ]
    return [paragraph(*labels), button_row(shortened)]


def source(title: str, url: str, *, snippet: str = "", footer: str = "") -> Json:
    """Build a cited source, for a hover card or a message's footer."""
    cited: Json = {"title": title, "uri": url}
    if snippet:
        cited["snippet"] = {"text": snippet}
    if footer:
        cited["footer"] = {"text": footer}
    return cited
