"""Checks a message's content against Google Chat's rules and limits, for the fake Chat.

The same rules apply to ordinary messages, to an app's HTTP response to an event, and to streams, which are
messages that an app sends in chunks. Each check raises a `Refusal` (an HTTP error). Where Google doesn't
document a behaviour, the test's `switches` choose it.
"""

import json
import re
from functools import cache
from typing import Any

from bridge.sandbox.base import discovery
from bridge.sandbox.base.wire import Json, Refusal
from bridge.sandbox.chat.forms import check_inputs
from bridge.sandbox.chat.markup import CITATION_TAG
from bridge.sandbox.chat.state import Content, drawn_buttons_in, menu_of
from bridge.sandbox.chat.switches import ChatSwitches

MESSAGE_BYTES = 32_000
CARD_WIDGETS = 100
SNIPPET_LENGTH = 1_000

_CITATION_ID = re.compile(r"[A-Za-z0-9]{1,62}")
# The keys that any widget may have besides the key that gives its kind.
_WIDGET_OPTIONS = {"horizontalAlignment", "id", "visibility", "eventActions"}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties}


@cache
def schemas() -> discovery.Schemas:
    """Return the schemas of Chat's discovery document, plus schemas for streams and add-ons' dialogs.

    The added schemas are written by hand, since only Google's reference pages describe them.
    """
    string = {"type": "string"}
    chunks = {"type": "array", "items": {"$ref": "StreamContentChunk"}}
    syntaxes = ["MARKUP_SYNTAX_UNSPECIFIED", "MARKUP_SYNTAX_CHAT", "MARKUP_SYNTAX_MARKDOWN"]
    card = {"$ref": "GoogleAppsCardV1Card"}
    closes = ["CLOSE_DIALOG", "CLOSE_DIALOG_AND_EXECUTE"]
    ending = _object(action={"type": "string", "enum": closes})
    navigation = _object(pushCard=card, updateCard=card, endNavigation=ending)
    return discovery.schemas("chat.v1").extended(
        {
            "StreamContentChunk": _object(
                text=string,
                step=_object(title=string, description=string),
                citation={"$ref": "Citation"},
                card={"$ref": "CardWithId"},
                accessoryWidget={"$ref": "AccessoryWidget"},
                citedSource={"$ref": "CitedSource"},
            ),
            "StreamMessage": _object(
                name=string,
                referencedMessage=string,
                progressText=string,
                markupSyntax={"type": "string", "enum": syntaxes},
                nextChunkToken=string,
                streamContentChunks=chunks,
            ),
            "AppendRequest": _object(chunkToken=string, progressText=string, streamContentChunks=chunks),
            "CommitRequest": _object(chunkToken=string, streamContentChunks=chunks),
            "RenderActions": _object(
                action=_object(
                    navigations={"type": "array", "items": navigation}, notification=_object(text=string)
                )
            ),
        }
    )


def is_markdown(body: Json, switches: ChatSwitches) -> bool:
    """Return whether a body's text is Markdown. If it names no syntax, the app's setting decides."""
    syntax = body.get("markupSyntax", "MARKUP_SYNTAX_UNSPECIFIED")
    if syntax == "MARKUP_SYNTAX_UNSPECIFIED":
        return switches.app_markup == "markdown"
    return bool(syntax == "MARKUP_SYNTAX_MARKDOWN")


def check_length(what: str, text: str, limit: int, switches: ChatSwitches) -> None:
    """Refuse a text with more than `limit` characters. `what` names it in the error."""
    length = len(text.encode("utf-16-le")) // 2 if switches.length_unit == "utf16" else len(text)
    if length > limit:
        raise Refusal(400, f"{what} has {length} characters; the limit is {limit}.")


def check_size(content: Content, switches: ChatSwitches) -> None:
    """Refuse content that exceeds a message's size limit."""
    size = len(content.text.encode())
    for drawn in (*content.cards, *content.accessory_widgets):
        size += len(json.dumps(drawn, ensure_ascii=False, separators=(",", ":")).encode())
    if switches.size_counts != "text_and_cards":
        size += _string_bytes([content.steps, content.sources, content.citations])
    if size > MESSAGE_BYTES:
        raise Refusal(400, f"The message has {size} bytes; the limit is {MESSAGE_BYTES}.")


def _string_bytes(value: Any) -> int:
    """Return the total UTF-8 size of the strings in nested lists and dicts."""
    if isinstance(value, str):
        return len(value.encode())
    return sum(map(_string_bytes, value.values() if isinstance(value, dict) else value))


def check_source(source: Json, switches: ChatSwitches) -> None:
    """Refuse a cited source that lacks a title or a URI, or whose snippet is too long."""
    if not source.get("title") or not source.get("uri"):
        raise Refusal(400, "A cited source needs a title and a uri.")
    check_length("snippet.text", source.get("snippet", {}).get("text", ""), SNIPPET_LENGTH, switches)


def add_citation(content: Content, citation: Json, switches: ChatSwitches) -> None:
    """Check a citation, and add it to the content."""
    if not content.markdown:
        refuse_misplaced("A citation needs MARKUP_SYNTAX_MARKDOWN.", switches)
        return
    if not _CITATION_ID.fullmatch(citation.get("id", "")):
        raise Refusal(400, "A citation id is 1 to 62 ASCII letters and digits.")
    for source in citation.get("citedSources", []):
        check_source(source, switches)
    content.citations = content.citations | {citation["id"]: citation.get("citedSources", [])}


def refuse_misplaced(reason: str, switches: ChatSwitches) -> None:
    """Refuse a chunk that isn't allowed here, unless the switch says that Chat silently drops it."""
    if switches.misplaced_chunk == "refused":
        raise Refusal(400, reason)


def check_citation_tags(content: Content, chunk_starts: list[int], switches: ChatSwitches) -> None:
    """Find new citation tags that are split across chunks, or that name no citation.

    The switch decides whether they are refused or shown as written. `chunk_starts` are the offsets at which
    the newest chunks of text begin.
    """
    # With "words", Chat shows an invalid tag's inner text, just as it does a valid tag's.
    if not content.markdown or not chunk_starts or switches.loose_citation_tag == "words":
        return
    new_text_start = chunk_starts[0]
    # Start at the last "<" before the new text, in case a tag began in an earlier chunk.
    search_start = max(0, content.text.rfind("<", 0, new_text_start))
    for tag in CITATION_TAG.finditer(content.text, search_start):
        is_new = tag.end() > new_text_start
        is_split = any(tag.start() < start < tag.end() for start in chunk_starts)
        has_citation = tag[1] in content.citations
        if is_new and (is_split or not has_citation):
            if switches.loose_citation_tag == "refused":
                raise Refusal(400, f"The tag of citation {tag[1]!r} is split or has no citation.")
            content.literal_tags |= {tag.start()}


def check_cards(content: Content) -> None:
    """Refuse cards, inputs and buttons that break Chat's rules."""
    ids = [card.get("cardId", "") for card in content.cards]
    if len(ids) > 1 and (not all(ids) or len(set(ids)) < len(ids)):
        raise Refusal(400, "Each of several cards needs a cardId of its own.")
    for entry in content.cards:
        _check_card(entry.get("card", {}))
        check_inputs(entry["card"])
    if not all(widget.get("buttonList", {}).get("buttons") for widget in content.accessory_widgets):
        raise Refusal(400, "An accessory widget needs a buttonList with buttons.")
    for button in drawn_buttons_in([content.cards, content.accessory_widgets]):
        _check_button(button)


def _check_card(card: Json) -> None:
    if not card.get("sections") and not card.get("header"):
        raise Refusal(400, "A card needs a header or a section.")
    if "header" in card and not card["header"].get("title"):
        raise Refusal(400, "A card's header needs a title.")
    for section in card.get("sections", []):
        if not section.get("widgets"):
            raise Refusal(400, "A card's section needs at least one widget.")
        _check_collapsing(section)
        for widget in section["widgets"]:
            if len(widget.keys() - _WIDGET_OPTIONS) != 1:
                raise Refusal(400, f"A widget is of exactly one kind, not {sorted(widget)}.")
            if "decoratedText" in widget and not widget["decoratedText"].get("text"):
                raise Refusal(400, "A decoratedText needs text.")


def _check_collapsing(section: Json) -> None:
    """Refuse collapse options that Chat would ignore, since the card wouldn't look as its author meant."""
    control = section.get("collapseControl")
    if not section.get("collapsible") and (control or section.get("uncollapsibleWidgetsCount")):
        raise Refusal(400, "collapseControl and uncollapsibleWidgetsCount need a collapsible section.")
    if control and ("expandButton" in control) != ("collapseButton" in control):
        raise Refusal(400, "A collapseControl needs both an expandButton and a collapseButton.")


def _check_menu(menu: Json) -> None:
    if not menu.get("items"):
        raise Refusal(400, "An overflowMenu needs items.")
    for item in menu["items"]:
        if not item.get("text") or not item.get("onClick"):
            raise Refusal(400, "An overflowMenu's item needs a text and an onClick.")
        if menu_of(item) is not None:
            raise Refusal(400, "An overflowMenu's item can't open another overflowMenu.")
        _check_button(item)


def _check_button(button: Json) -> None:
    on_click = button.get("onClick", {})
    may_do_nothing = button.get("disabled") and not on_click
    if len(on_click) != 1 and not may_do_nothing:
        raise Refusal(400, "A button needs an onClick of exactly one kind.")
    for kind, required in (("openLink", "url"), ("action", "function")):
        if kind in on_click and not on_click[kind].get(required):
            raise Refusal(400, f"A button's {kind} needs a {required}.")
    menu = menu_of(button)
    if menu is not None:
        _check_menu(menu)


def drop_excess_widgets(content: Content) -> None:
    """Remove the section that exceeds a card's widget limit, and all later ones.

    Chat does this without reporting an error.
    """
    shown = []
    for entry in content.cards:
        count, kept = 0, []
        sections = entry["card"].get("sections", [])
        for section in sections:
            widgets = sum(map(_widget_count, section["widgets"]))
            count += widgets
            if count <= CARD_WIDGETS:
                kept.append(section)
            else:
                content.lost_widgets += widgets
        if len(kept) == len(sections):
            shown.append(entry)
        else:
            shown.append(entry | {"card": entry["card"] | {"sections": kept}})
    content.cards = shown


def _widget_count(widget: Json) -> int:
    columns = widget.get("columns", {}).get("columnItems", [])
    return 1 + sum(len(column.get("widgets", [])) for column in columns)
