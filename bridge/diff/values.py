"""Formats a JSON value as readable lines for a diff. Values of different types never look the same."""

import json
import re
from collections.abc import Callable

BULLET = "\N{BULLET} "
INDENT = "  "

# Strings that are shown in quotes, because they would look like something else: the empty string, a JSON
# literal, a number, an empty list or object, the `|` that starts multi-line text, or a quoted string.
_AMBIGUOUS = re.compile(r'|true|false|null|-?\d+(\.\d+)?(e[+-]?\d+)?|\[\]|\{\}|\||".*"')
_PLAIN_KEY = re.compile(r"[\w$@./-]+")

# Turns a reference to a resource into its display name, and leaves other text unchanged.
Namer = Callable[[str], str]


def canonical(value: object) -> str:
    """Return a string for comparing JSON values exactly. Python's own `==` says that `False` equals `0`."""
    return json.dumps(value, sort_keys=True)


def uses_crlf(value: object) -> bool:
    """Whether this is text in which most lines end with CRLF."""
    return isinstance(value, str) and value.count("\r\n") > value.count("\n") / 2


def value_lines(value: object, name: Namer) -> list[str]:
    """Return the lines of a text, the one line of a scalar, or an outline of a list or an object."""
    if isinstance(value, str) and "\n" in value:
        return _text_lines(value)
    return _outline(value, name) if _has_parts(value) else [_scalar(value, name)]


def _text_lines(text: str) -> list[str]:
    """Split text into lines.

    A line whose ending differs from the majority's keeps a trailing CR or LF, so that the diff shows the
    difference.
    """
    *ended, last = text.split("\n")
    if uses_crlf(text):
        # Drop the usual CR, and put the LF back on any line that ended without a CR.
        ended = [line[:-1] if line.endswith("\r") else f"{line}\n" for line in ended]
    return [*ended, last]


def _has_parts(value: object) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _scalar(value: object, name: Namer) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    return f'"{value}"' if _AMBIGUOUS.fullmatch(value) else name(value)


def _outline(value: object, name: Namer) -> list[str]:
    """Lay a value out much as YAML does. A `|` introduces text of several lines."""
    lines = []
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            lead = f"{key}:" if _PLAIN_KEY.fullmatch(key) else f"{json.dumps(key, ensure_ascii=False)}:"
            inner_lines = _outline(inner, name)
            if _has_parts(inner):
                lines += [lead, *_indented(inner_lines)]
            else:
                lines += [f"{lead} {inner_lines[0]}", *inner_lines[1:]]
    elif isinstance(value, list) and value:
        for item in value:
            first, *rest = _outline(item, name)
            reads_as_outline = ": " in first or first.endswith(":") or first.startswith(BULLET)
            if isinstance(item, str) and reads_as_outline:
                first = f'"{first}"'
            lines += [BULLET + first, *_indented(rest)]
    elif isinstance(value, str) and "\n" in value:
        lines = ["|", *_indented(value.split("\n"))]
    else:
        lines = [_scalar(value, name)]
    return lines


def _indented(lines: list[str]) -> list[str]:
    return [INDENT + line if line else "" for line in lines]
