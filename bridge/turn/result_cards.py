"""Converts the visual results that the assistant sends into widgets for a Chat card.

There are two kinds. A call of its `render_console_card` tool describes metrics, a chart and a table. An A2UI
surface is a JSON description of a user interface. A model writes both, so any value may be missing or have
the wrong type. The numbers that are passed to `_text` and `clip` are limits on length.
"""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from bridge.assistant.events import UiEvent
from bridge.chat import cards
from bridge.chat.cards import Widget
from bridge.turn.repeated_rows import rows_not_in

MAX_METRICS = 12
MAX_BARS = 12
MAX_ROWS = 15
MAX_COLUMNS = 8
MAX_SURFACE_LINES = 30
MAX_URL_LENGTH = 500
BAR_CELLS = 12  # the width of a chart's bar, in characters

A2UI_TYPES = ("application/a2ui+json", "application/json+a2ui")


def console_card(arguments: dict[str, Any], text: str = "") -> list[Widget]:
    """Return the widgets for a `render_console_card` call.

    Rows that a table in the answer's `text` already shows are left out.
    """
    widgets = []
    if title := _text(arguments.get("title"), 120):
        widgets.append(cards.heading(title))
    if summary := _text(arguments.get("summary"), 600):
        widgets.append(cards.paragraph(summary))
    listed = _listed(arguments.get("metrics"))
    # A metric should be {"label": ..., "value": ...}. Anything else is taken as a value without a label.
    metrics = [m if isinstance(m, dict) and "value" in m else {"value": m} for m in listed]
    widgets += (
        cards.labelled(_text(metric.get("label"), 60), _text(metric.get("value"), 80) or "none")
        for metric in metrics[:MAX_METRICS]
    )
    widgets += _more(len(metrics) - MAX_METRICS, "metric")
    return widgets + _chart(arguments.get("chart")) + _table(arguments, text)


def surface(event: UiEvent) -> list[Widget]:
    """Return widgets for the text and links of an A2UI surface, in order.

    Nothing else is drawn, because we have no recording of a real surface to go by.
    """
    if event.mime_type.lower() not in A2UI_TYPES:
        return []
    try:
        lines = list(_surface_lines(json.loads(event.json_payload), key=""))
    except (ValueError, RecursionError):
        return [cards.paragraph("The assistant sent a view that can't be drawn here.")]
    widgets = [
        cards.link(cards.clip(line, 80), line) if is_link else cards.paragraph(cards.clip(line, 400))
        for line, is_link in lines[:MAX_SURFACE_LINES]
    ]
    return widgets + _more(len(lines) - MAX_SURFACE_LINES, "line")


def _surface_lines(value: object, key: str) -> Iterator[tuple[str, bool]]:
    """Yield each line of text in a surface, and whether it is a link. `key` is the key above `value`."""
    if isinstance(value, dict):
        for name, inner in value.items():
            # A2UI wraps a string as {"literalString": ...}, so the outer key is the one that matters.
            yield from _surface_lines(inner, key if name == "literalString" else name)
    elif isinstance(value, list):
        for inner in value:
            yield from _surface_lines(inner, key)
    elif isinstance(value, str) and value.strip():
        is_url = value.startswith(("https://", "http://")) and len(value) <= MAX_URL_LENGTH
        if key in ("url", "href") and is_url:
            yield value, True
        elif key == "items":
            yield f"• {value}", False
        elif key in ("text", "title", "label"):
            yield value, False


def _table(arguments: dict[str, Any], text: str) -> list[Widget]:
    """Draw each row as a heading and labelled lines, since Chat's cards have no tables."""
    rows = rows_not_in(text, _listed(arguments.get("table_rows")))
    headers = {  # each column's label, by its field
        column["field"]: _text(column.get("header"), 40) or _text(column["field"], 40)
        for column in _objects(arguments.get("table_columns"))
        if isinstance(column.get("field"), str)
    }
    widgets = []
    for row in rows[:MAX_ROWS]:
        if not isinstance(row, dict):
            widgets.append(cards.paragraph(_text(row, 300) or "…"))
        elif row:
            widgets.append(_row_widget(row, headers))
    return widgets + _more(len(rows) - MAX_ROWS, "row")


def _row_widget(row: dict[str, Any], headers: dict[str, str]) -> Widget:
    """Draw a row's first value as a heading, and its other values as "label: value" lines."""

    def label(field: str) -> str:
        return headers.get(field) or _text(field, 40)

    fields = [field for field in headers if field in row]
    fields += [field for field in row if field not in headers]
    cells = [f"{label(field)}: {_text(row[field], 200)}" for field in fields[1:MAX_COLUMNS]]
    if len(fields) > MAX_COLUMNS:
        cells.append(cards.more(len(fields) - MAX_COLUMNS, "column"))
    title = _text(row[fields[0]], 120)
    first_column = next(iter(headers), None)
    # The heading normally comes from the table's first column. If the row lacks that one, say which it is.
    if first_column is not None and fields[0] != first_column:
        title = f"{label(fields[0])}: {title}"
    return cards.heading(title, *cells)


def _chart(chart: object) -> list[Widget]:
    """Draw a Vega-Lite chart of any type as bars made of characters."""
    if not chart:
        return []
    spec = chart if isinstance(chart, dict) else {}
    values = _objects(spec["data"].get("values")) if isinstance(spec.get("data"), dict) else []
    fields, measures = _chart_fields(spec.get("encoding"), sample=values[0] if values else {})
    measure = _first_numeric_field(measures, values)
    if measure is None:
        lines = [_text(value, 120) for value in values[:MAX_BARS]] or ["A chart can't be drawn here."]
    else:
        lines = _bars(values, fields, measure)
    return [cards.paragraph(*lines), *_more(len(values) - MAX_BARS, "value")]


def _first_numeric_field(fields: list[str], rows: list[dict[str, Any]]) -> str | None:
    """Return the first of the fields that has a number in any row."""
    for field in fields:
        if any(_number(row.get(field)) is not None for row in rows):
            return field
    return None


def _bars(rows: list[dict[str, Any]], fields: list[str], measure: str) -> list[str]:
    """Draw a bar for each row. The field `measure` sets its length, and the other fields make its label."""
    sizes = [abs(_number(row.get(measure)) or 0) for row in rows]
    largest = max(sizes) or 1  # never 0, since it is a divisor
    lines = []
    for row, size in zip(rows[:MAX_BARS], sizes, strict=False):
        filled = round(BAR_CELLS * (size / largest))
        bar = "█" * filled + "░" * (BAR_CELLS - filled)
        label = ", ".join(_text(row.get(field), 40) for field in fields if field != measure)
        figure = _text(row.get(measure), 20) or "none"
        lines.append(f"{bar} {label or _text(measure, 40)}: {figure}")
    return lines


def _chart_fields(encoding: object, sample: dict[str, Any]) -> tuple[list[str], list[str]]:
    """Return all the fields that a chart shows, and the candidates for the bars' lengths, likeliest first.

    `encoding` is Vega-Lite's map from channels, such as x and y, to fields. Without it, the fields come from
    `sample`, which is one row of the data.
    """
    if not isinstance(encoding, dict):
        encoding = {}
    channels = {
        name: channel
        for name, channel in encoding.items()
        if isinstance(channel, dict) and isinstance(channel.get("field"), str)
    }
    if not channels:
        fields = list(sample)[:MAX_COLUMNS]
        return fields, fields[::-1]  # reversed, since a row usually has its labels first and its number last
    types = {name: channel.get("type") for name, channel in channels.items()}
    # Quantitative channels first, and among equals those that usually hold the value: y, or theta in a pie.
    ranked = sorted(channels, key=lambda c: (types[c] != "quantitative", c not in ("y", "theta")))
    measures = [c for c in ranked if types[c] not in ("nominal", "ordinal", "temporal")]
    fields = list(dict.fromkeys(channel["field"] for channel in channels.values()))
    return fields[:MAX_COLUMNS], [channels[c]["field"] for c in measures[:MAX_COLUMNS]]


def _more(count: int, thing: str) -> list[Widget]:
    """Return a widget that says how many things were left out, or no widget if none was."""
    return [cards.paragraph(cards.more(count, thing))] if count > 0 else []


def _listed(value: object) -> list[Any]:
    """Coerce a value that should have been a list into one."""
    if isinstance(value, dict):
        return [f"{key}: {_text(inner, 300)}" for key, inner in value.items()]
    if isinstance(value, list):
        return value
    return [value] if value else []


def _objects(value: object) -> list[dict[str, Any]]:
    """Return the JSON objects in a value that should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _number(value: object) -> float | None:
    """Return the value as a finite number, or None if it isn't one."""
    try:
        number = float(value) if isinstance(value, str | int | float | Decimal) else math.nan
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _text(value: object, limit: int) -> str:
    """Return any JSON value as text, clipped to `limit`."""
    if isinstance(value, dict):
        value = [f"{key}: {inner}" for key, inner in value.items()]
    if isinstance(value, list):
        value = ", ".join(map(str, value[:limit]))
    return "" if value is None else cards.clip(str(value), limit)
