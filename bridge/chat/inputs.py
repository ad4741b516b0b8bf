"""Reads the text that a person had typed or selected on a card when they clicked one of its buttons."""

import json
from collections.abc import Mapping
from contextlib import suppress

from pydantic import ValidationError

from bridge.base.values import Json
from bridge.base.wire import Wire


class _Item(Wire):
    text: str = ""
    value: str = ""


class _Selection(Wire):
    name: str = ""
    items: tuple[_Item, ...] = ()


def entered(raw_event: bytes, form: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    """Return each typed text, and the label of each selected item.

    `form` maps each input's name to its values. It has no labels, so they are looked up in the copy of the
    card that Chat includes in the click event, `raw_event`.
    """
    labels: dict[tuple[str, str], str] = {}  # by the input's name and the item's value

    def note_labels(node: Json) -> Json:
        if "selectionInput" in node:
            with suppress(ValidationError):
                selection = _Selection.model_validate(node["selectionInput"])
                labels.update({(selection.name, item.value): item.text for item in selection.items})
        return node

    # The hook visits every JSON object, wherever the event's format puts the card.
    json.loads(raw_event, object_hook=note_labels)
    texts = []
    for name, values in form.items():
        for value in values:
            text = labels.get((name, value), value)  # typed text has no label
            if text.strip():
                texts.append(text)
    return tuple(texts)
