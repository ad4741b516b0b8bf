"""Walks the old and the new JSON of a resource, and describes each field in which they differ.

The two values are called sides. Most keys in them are defined by Google's API, and are shown as words
("global instruction"). Some parts hold user data, such as a tool's arguments, whose keys were chosen by the
app's author. Those keys are shown as written, and are not used to guess the kind of a value.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from bridge.diff.alignment import Replacement, replacements
from bridge.diff.items import ListItem, item_name, match_items
from bridge.diff.values import Namer, canonical, uses_crlf, value_lines

LABEL_SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
ABSENT = object()  # stands for the value on a side that lacks the field

_PROSE_KEY = re.compile(r"(instruction|description|prompt|disclaimer|summary)s?$|^text$", re.IGNORECASE)
_CODE_KEYS = frozenset({"pythonCode", "openApiSchema"})
# Everything below these keys is user data.
_DATA_KEYS = frozenset({"default", "args", "response", "payload", "customHeaders", "updatedVariables"})
_SCHEMA_MAPS = frozenset({"properties", "defs"})  # only the keys directly inside these are the author's
_CAMEL_CASE = re.compile(r"[a-z][A-Za-z0-9]*")


class ValueKind(Enum):
    """The kind of content in a field, which decides how its diff is drawn."""

    PROSE = auto()  # such as an instruction; the only kind shown with context lines in a public summary
    CODE = auto()  # drawn in a fixed-width font
    SETTING = auto()  # any other value


@dataclass(frozen=True)
class FieldDiff:
    """One field that differs. `old` and `new` hold its value as lines, and are empty where it is absent."""

    path: tuple[str | ListItem, ...]
    label: str  # the path in words
    kind: ValueKind = ValueKind.SETTING
    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    edits: tuple[Replacement, ...] = ()  # the hunks, as ranges of lines
    is_text: bool = False  # the value is a string, so its lines are real lines
    note: str = ""  # a difference that the lines don't show

    @property
    def removed(self) -> int:
        return sum(len(edit.old) for edit in self.edits)

    @property
    def added(self) -> int:
        return sum(len(edit.new) for edit in self.edits)


@dataclass(frozen=True)
class _Location:
    """Where in a resource the walk has got to."""

    path: tuple[str | ListItem, ...] = ()
    steps: tuple[str, ...] = ()  # the path in words
    key: str = ""  # the nearest key, or "" if the app's author chose that key
    in_data: bool = False  # whether the location is inside user data

    @property
    def label(self) -> str:
        return LABEL_SEPARATOR.join(self.steps)

    def at_key(self, key: str) -> "_Location":
        is_authors_key = self.in_data or self.key in _SCHEMA_MAPS
        step = key if is_authors_key and key else key_in_words(key)  # `key_in_words` shows an empty key as ""
        in_data = self.in_data or (key in _DATA_KEYS and not is_authors_key)
        return _Location(
            path=(*self.path, key),
            steps=(*self.steps, step),
            key="" if is_authors_key else key,
            in_data=in_data,
        )

    def at_item(self, item: ListItem, step: str) -> "_Location":
        return replace(self, path=(*self.path, item), steps=(*self.steps, step))


def key_in_words(key: str) -> str:
    """Turn `globalInstruction` into `global instruction`. A key of any other form stays recognisable."""
    if _CAMEL_CASE.fullmatch(key):
        return re.sub("[A-Z]", lambda capital: f" {capital[0].lower()}", key)
    return f'"{key}"' if " " in key or not key else key


def field_diffs(old: object, new: object, name: Namer) -> list[FieldDiff]:
    """Return the fields in which two values differ, in the order in which they stand.

    `name` turns a reference to another resource into that resource's display name.
    """
    return list(_walk(old, new, _Location(), name))


def _walk(old: object, new: object, location: _Location, name: Namer) -> Iterator[FieldDiff]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _walk(old.get(key, ABSENT), new.get(key, ABSENT), location.at_key(key), name)
    elif old == new and canonical(old) == canonical(new):  # `==` alone takes False for 0
        return
    elif isinstance(old, list) and isinstance(new, list) and any(isinstance(i, dict) for i in old + new):
        yield from _walk_items(old, new, location, name)
    else:
        yield _compare_lines(old, new, location, name)


def _walk_items(
    old: list[object], new: list[object], location: _Location, name: Namer
) -> Iterator[FieldDiff]:
    """Compare two lists of objects, by pairing up their items and comparing each pair."""
    for item in match_items(old, new):
        before = ABSENT if item.old is None else old[item.old]
        after = ABSENT if item.new is None else new[item.new]
        old_position = None if item.old is None else item.old + 1  # people count from 1
        new_position = None if item.new is None else item.new + 1
        title = item_name(before if after is ABSENT else after)
        step = name(title) or str(new_position or old_position)  # an item with no name is shown by position
        inner = location.at_item(item, step)
        if item.moved:
            yield FieldDiff(
                inner.path, inner.label, note=f"Moved from place {old_position} to {new_position}."
            )
        yield from _walk(before, after, inner, name)


def _compare_lines(old: object, new: object, location: _Location, name: Namer) -> FieldDiff:
    """Compare two values as lines of text. Either value may be ABSENT."""
    present = [side for side in (old, new) if side is not ABSENT]
    old_lines = () if old is ABSENT else tuple(value_lines(old, name))
    new_lines = () if new is ABSENT else tuple(value_lines(new, name))
    if old_lines == new_lines and name is not str:
        # Display names have hidden the difference, so compare again with `str`, which renames nothing.
        return _compare_lines(old, new, location, str)

    if len(present) == 2 and _type_in_words(old) != _type_in_words(new):
        note = f"Was {_type_in_words(old)}, and is now {_type_in_words(new)}."
        if uses_crlf(new):
            note += " Its line ends are CRLF."
        edits = [Replacement(range(len(old_lines)), range(len(new_lines)))]
    else:
        edits = replacements(old_lines, new_lines)
        note = _unseen_difference(old, new, old_lines, new_lines)

    is_text = all(isinstance(side, str) for side in present)
    if is_text and _PROSE_KEY.search(location.key):
        kind = ValueKind.PROSE
    elif any(_holds_code(side, location.key) for side in present):
        kind = ValueKind.CODE
    else:
        kind = ValueKind.SETTING
    return FieldDiff(location.path, location.label, kind, old_lines, new_lines, tuple(edits), is_text, note)


def _unseen_difference(old: object, new: object, old_lines: Sequence[str], new_lines: Sequence[str]) -> str:
    """Describe a change of line ends or of order, which the changed lines alone wouldn't explain."""
    if uses_crlf(new) and not uses_crlf(old):
        return "The line ends changed from LF to CRLF." if len(old_lines) > 1 else "The line ends are CRLF."
    if uses_crlf(old) and not uses_crlf(new) and len(new_lines) > 1:
        return "The line ends changed from CRLF to LF."
    if isinstance(new, list) and sorted(old_lines) == sorted(new_lines):
        return "Only the order changed."
    return ""


def _type_in_words(value: object) -> str:
    types = {str: "text", bool: "true or false", dict: "an object", list: "a list", type(None): "null"}
    return types.get(type(value), "a number")


def _holds_code(value: object, key: str) -> bool:
    """Return whether a value contains code: a known code field, or multi-line text that isn't prose."""
    if isinstance(value, dict):
        return any(_holds_code(inner, inner_key) for inner_key, inner in value.items())
    if isinstance(value, list):
        return any(_holds_code(item, key) for item in value)
    if not isinstance(value, str):
        return False
    return key in _CODE_KEYS or ("\n" in value and not _PROSE_KEY.search(key))
