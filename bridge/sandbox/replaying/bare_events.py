"""Finds Chat events to replay in files that the bridge didn't record itself.

Such a file holds one event, a list of events, or an export from Cloud Logging. A `place` describes a position
in the file for error messages, such as "line 3".
"""

import ast
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat.envelope import object_at, string_at
from bridge.sandbox.replaying.case import SavedEvent
from bridge.sandbox.replaying.files import BadFile, kind_of, read_time

NOT_AN_EVENT = 'not a Chat event, which has a "type" such as MESSAGE (classic) or a "chat" object (add-on).'

_PAYLOADS = ("jsonPayload", "textPayload")
_DEPTH = 4  # how far inside a log entry's payload an event is looked for


def is_event(value: Any) -> bool:
    """Return whether a JSON value looks like a classic or an add-on event."""
    return bool(string_at(value, "type").isupper() or object_at(value, "chat"))


def events_in(path: Path, items: Sequence[tuple[str, Any]], notes: list[str]) -> list[SavedEvent]:
    """Return the events among a file's `(place, value)` items, or raise BadFile. Warnings go to `notes`."""
    if all(_is_log_entry(value) for _, value in items):
        return _from_logs(path, items, notes)
    for place, value in items:
        if not is_event(value):
            raise BadFile(f"{path}: {place}: {_why_not(value)}")
    return [SavedEvent(path, place, value) for place, value in items]


def _why_not(value: Any) -> str:
    """Explain why a value is not a Chat event."""
    if not isinstance(value, dict):
        found = "an empty array" if value == [] else kind_of(value)
        return f"expected a Chat event, but found {found}."
    if value.keys() & {"turnMetadata", "textChunk", "thoughtChunk", "sequenceNumber"}:
        return "this is a turn of the assistant, not a Chat event. Pass it with --turn."
    return NOT_AN_EVENT


def _is_log_entry(value: Any) -> bool:
    return bool(object_at(value).keys() & {*_PAYLOADS, "logName", "insertId"})


def _from_logs(path: Path, entries: Sequence[tuple[str, Json]], notes: list[str]) -> list[SavedEvent]:
    """Return the events inside Cloud Logging entries, oldest first, skipping entries without an event."""
    found, skipped = [], []
    for place, entry in entries:
        # The list that wraps the payloads adds one level of depth.
        payloads = [entry.get(key) for key in _PAYLOADS]
        if event := _find(payloads, depth=_DEPTH + 1):
            stamp = entry.get("timestamp")
            time = read_time(stamp, f"{path}: {place}: timestamp") if stamp else 0.0
            found.append(SavedEvent(path, place, event, time))
        else:
            skipped.append(place)
    if not found:
        raise BadFile(
            f"{path}: {skipped[0]}: a log entry, but no jsonPayload or textPayload in this file holds a "
            "whole Chat event. Log the request's body on one line, or record with BRIDGE_RECORD."
        )
    if skipped:
        notes.append(f"{path}: log entries without a whole Chat event were skipped: {', '.join(skipped)}.")
    return sorted(found, key=lambda saved: saved.time)  # an export lists the newest first


def _find(value: Any, depth: int) -> Json | None:
    """Return the first event within `depth` levels of a value, looking inside printed objects too."""
    if isinstance(value, str):
        value = _printed_object(value)
    # A logger's own "type" may be upper-case too, so also require a key that only a Chat event has.
    if is_event(value) and value.keys() & {"chat", "space", "systemCommandMetadata"}:
        return dict(value)
    if depth == 0 or not isinstance(value, dict | list):
        return None
    children = value.values() if isinstance(value, dict) else value
    for inner in children:
        if event := _find(inner, depth - 1):
            return event
    return None


def _printed_object(line: str) -> Any:
    """Parse the object in a line like `Received: {...}`, written as JSON or as Python prints a dict."""
    text = line[line.find("{") : line.rfind("}") + 1]
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return json.loads(json.dumps(ast.literal_eval(text)))
    return None
