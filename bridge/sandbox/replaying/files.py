"""Reads the input files of `chat-bridge replay`: JSON values, and saved replies of the assistant.

A saved reply is a JSON array of events, or server-sent events (SSE). Every error names the position in the
file, which the code calls a `place`.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat.envelope import object_at

TOP = "top level"  # the place of a value that makes up its whole file

_APP = re.compile(r"projects/[\w.:-]+/locations/[\w-]+/apps/[\w-]+", re.ASCII)
_EXCERPT_RADIUS = 15  # how many characters on each side of a syntax error are quoted
_NOT_BLANK = re.compile(r"\S")
_SSE_FIELD = re.compile(r"(data|event|id|retry)?:")
# The event fields that the fake assistant reads. Other fields aren't checked, so newer recordings still play.
_FIELD_TYPES = {
    "eventTime": str,
    "textChunk": str,
    "thoughtChunk": str,
    "status": dict,
    "toolCall": dict,
    "toolResponse": dict,
    "confirmationRequest": dict,
    "turnMetadata": dict,
    "turnCompleted": dict,
}
_JSON_NAMES = {
    dict: "an object",
    list: "an array",
    str: "a string",
    bool: "true or false",
    type(None): "null",
}


class BadFile(Exception):
    """A file can't be replayed. The message names the file, the position in it and the cause."""


def read_values(path: Path) -> list[tuple[str, Any]]:
    """Return each JSON value in a file, with a description of its position.

    The file can hold one document, an array of items, or several documents in a row.
    """
    text = _read(path)
    decoder = json.JSONDecoder()
    values = []
    line = 1  # the line on which the latest value starts
    previous_start = end = 0  # that value's offsets in the text
    while next_character := _NOT_BLANK.search(text, end):
        start = next_character.start()
        line += text.count("\n", previous_start, start)
        previous_start = start
        with _locating_errors(text, path):
            value, end = decoder.raw_decode(text, start)
        values.append((f"line {line}", value))
    if len(values) != 1:
        return values
    [(_, document)] = values
    document = object_at(document).get("entries", document)  # Cloud Logging's API lists them under this key
    if isinstance(document, list) and document:
        return [(f"item {number}", item) for number, item in enumerate(document, start=1)]
    return [(TOP, document)]


def read_recording(path: Path) -> list[Json]:
    """Return the events of a saved reply of streamChatAiAssistant, in a JSON array or as SSE."""
    text = _read(path)
    if _SSE_FIELD.match(text.lstrip()):
        placed = list(_sse_events(text, path))
    else:
        array = _parse(text, path)
        if not isinstance(array, list):
            raise BadFile(
                f"{path}: top level: expected an array of events or SSE, but found {kind_of(array)}."
            )
        placed = [(f"event {number}", event) for number, event in enumerate(array, start=1)]
    for place, event in placed:
        check_assistant_event(event, f"{path}: {place}")
    events = [event for _, event in placed]
    content_fields = _FIELD_TYPES.keys() - {"eventTime"}
    if not any(event.keys() & content_fields for event in events):
        raise BadFile(f"{path}: top level: none of the assistant's events, such as textChunk, is here.")
    return events


def read_script(path: Path, speed: float = 1.0) -> Script:
    """Read a recorded turn as a script that the fake assistant can play at that speed."""
    return Script.from_events(read_recording(path), speed)


def app_named_in(events: list[Json]) -> str | None:
    """Return the first app named in the tool events. The answer's text is ignored, since a model wrote it."""
    tool_events = [event.get("toolCall") or event.get("toolResponse") for event in events]
    match = _APP.search(json.dumps(tool_events))
    return match[0] if match else None


def _read(path: Path) -> str:
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))  # what json.loads does with bytes, for SSE too
    except OSError as error:
        raise BadFile(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise BadFile(f"{path}: byte {error.start}: not {error.encoding} text. Save it as UTF-8.") from None
    if not text.strip():
        raise BadFile(f"{path}: the file is empty.")
    return text


def _parse(text: str, path: Path, first_line: int = 1) -> Any:
    with _locating_errors(text, path, first_line):
        return json.loads(text)


@contextmanager
def _locating_errors(text: str, path: Path, first_line: int = 1) -> Iterator[None]:
    """Convert a JSON parsing error to a BadFile that gives the line and column."""
    try:
        yield
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        excerpt = text[max(0, error.pos - _EXCERPT_RADIUS) : error.pos + _EXCERPT_RADIUS]
        near = " ".join(excerpt.split())
        raise BadFile(f"{path}: {place}: not valid JSON: {error.msg}, near {near!r}.") from None
    except (RecursionError, ValueError):
        raise BadFile(
            f"{path}: from line {first_line}: nested too deeply, or a number is too long."
        ) from None


def _sse_events(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    """Yield the place and the parsed data of each server-sent event."""
    data: list[str] = []
    first_line = 0
    lines = [*re.split(r"\r\n|\r|\n", text), ""]  # a blank line ends an event, so add one for the last event
    for number, line in enumerate(lines, start=1):
        if line.startswith("data:"):
            if not data:
                first_line = number
            # Replace the prefix with spaces, so that an error gives the right column.
            data.append(" " * len("data:") + line.removeprefix("data:"))
        elif not line.strip():
            if "".join(data).strip():
                yield f"line {first_line}", _parse("\n".join(data), path, first_line)
            data = []
        elif not _SSE_FIELD.match(line):
            raise BadFile(f'{path}: line {number}: expected an SSE line, which starts with "data:".')


def check_assistant_event(event: Any, place: str) -> None:
    """Raise BadFile unless the event is an object whose known fields have the right types."""
    if not isinstance(event, dict):
        raise BadFile(f"{place}: expected an object, but found {kind_of(event)}.")
    for key, kind in _FIELD_TYPES.items():
        if key in event and not isinstance(event[key], kind):
            raise BadFile(f"{place}: {key} should be {_JSON_NAMES[kind]}, but is {kind_of(event[key])}.")
    if "eventTime" in event:
        read_time(event["eventTime"], f"{place}: eventTime")


def read_time(value: Any, place: str) -> float:
    """Parse an ISO 8601 time into Unix time, or raise BadFile, naming `place` as its position in the file."""
    try:
        return datetime.fromisoformat(value).timestamp()
    except (ValueError, TypeError):
        raise BadFile(f"{place} {value!r} is not a time like 2026-01-31T09:00:00Z.") from None


def kind_of(value: Any) -> str:
    """Name a JSON value's type, for an error message."""
    return _JSON_NAMES.get(type(value), "a number")
