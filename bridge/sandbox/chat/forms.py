"""Checks the input widgets of a Chat card, and builds the form values that a click on the card submits.

A test can submit only values that a person could enter in the real Chat.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bridge.sandbox.base.wire import Json, Refusal

Form = Mapping[str, str | Sequence[str]]  # by input name: a text, or the values of the chosen items

SELECTION_ITEMS = 100

_SINGLE_CHOICE = ("RADIO_BUTTON", "DROPDOWN")


def check_inputs(card: Json) -> None:
    """Refuse a card whose inputs lack unique names, or have too many items."""
    inputs = [widget for _, widget in _inputs(card)]
    names = [widget.get("name") for widget in inputs]
    if not all(names) or len(set(names)) < len(names):
        raise Refusal(400, "Each input of a card needs a name of its own.")
    if any(len(widget.get("items", [])) > SELECTION_ITEMS for widget in inputs):
        raise Refusal(400, f"A selection input has at most {SELECTION_ITEMS} items.")


def form_inputs(card: Json, action: Json, form: Form) -> Json:
    """Return a click's `formInputs`, or raise ValueError if a person could not submit this form.

    `action` is the clicked button's action. An input that `form` omits sends its preset value, and an empty
    input sends nothing.
    """
    inputs = {widget["name"]: (kind, widget) for kind, widget in _inputs(card)}
    if unknown := form.keys() - inputs.keys():
        raise ValueError(f"No input {min(unknown)!r} among {list(inputs)}")
    values = {}
    for name, (kind, widget) in inputs.items():
        read_values = _text_values if kind == "textInput" else _selected_values
        values[name] = read_values(widget, form.get(name))
    required = inputs if action.get("allWidgetsAreRequired") else action.get("requiredWidgets", [])
    if empty := [name for name in required if not values.get(name)]:
        raise ValueError(f"The button requires a value for {empty[0]!r}")
    return {name: {"stringInputs": {"value": value}} for name, value in values.items() if value}


def _text_values(widget: Json, given: str | Sequence[str] | None) -> list[str]:
    text = widget.get("value", "") if given is None else given
    if not isinstance(text, str):
        raise ValueError(f"The text input {widget['name']!r} takes one string")
    if "\n" in text and widget.get("type") != "MULTIPLE_LINE":
        raise ValueError(f"The text input {widget['name']!r} takes a single line")
    limit = widget.get("validation", {}).get("characterLimit")
    if limit and len(text) > limit:
        raise ValueError(f"The text is over the character limit of {widget['name']!r}")
    return [text] if text else []


def _selected_values(widget: Json, given: str | Sequence[str] | None) -> list[str]:
    items = widget.get("items", [])
    if given is None:
        return [item.get("value", "") for item in items if item.get("selected")]
    chosen = [given] if isinstance(given, str) else list(given)
    offered = [item.get("value") for item in items]
    if not set(chosen).issubset(offered):
        raise ValueError(f"The input {widget['name']!r} offers {offered}, not {chosen}")
    if widget.get("type") in _SINGLE_CHOICE and len(chosen) > 1:
        raise ValueError(f"The input {widget['name']!r} takes one choice")
    return chosen


def _inputs(value: Any) -> Iterator[tuple[str, Json]]:
    """Yield the kind and the JSON of each input widget, at any depth in a card."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key in ("textInput", "selectionInput"):
                yield key, inner
            else:
                yield from _inputs(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _inputs(inner)
