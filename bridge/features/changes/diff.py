"""The difference between two sides of a resource, as lines with no credential in them."""

import json
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile
from operator import eq

from bridge.base.values import Json
from bridge.studio.resources import Entry, relative
from bridge.studio.secrets import FIELD, NAMED, Hider
from bridge.turn.resources import words

LINE_CHARACTERS = 200
REMOVED, ADDED, KEPT, GAP = "\u2212", "+", " ", "…"

Row = tuple[str, str]  # a sign, and a line

# Cuts depend on the text near them, so an edit in a long paragraph leaves its other lines alone.
_SOME = f".{{1,{LINE_CHARACTERS}}}"
_LINE = re.compile(f"{_SOME}$|{_SOME}?[.!?] |{_SOME} |{_SOME}")


def holds_credential(entry: Entry) -> bool:
    """In a field of its own, which Google may have redacted, or as a part of some text that changed."""
    old, new = Hider(), Hider()
    for side, hider in zip(entry.sides or (), (old, new), strict=False):
        _leaves(entry, side, hider)
    return old.in_field or new.in_field or old.found.keys() != new.found.keys()


def compare(entry: Entry, context: int | None) -> Iterator[tuple[str, list[Row]]]:
    """Each value that differs, by its label. Without a number, the context is all of the value."""
    hider = Hider()
    before, after = (_leaves(entry, side, hider) for side in entry.sides or ({}, {}))
    for label in before | after:
        if before.get(label) != after.get(label):
            rows = _rows(_lines(before.get(label)), _lines(after.get(label)))
            yield label, rows if context is None else _near_edits(rows, context)


def _leaves(entry: Entry, side: Json, hider: Hider) -> dict[str, str]:
    def walk(value: object, path: tuple[str, ...], secret: bool, named: bool) -> Iterator[tuple[str, str]]:
        """`named` is within a list's item that has a secret's name, such as a variable."""
        if isinstance(value, dict) and value:
            for key, inner in value.items():
                hidden = secret or bool(FIELD.search(key)) or (named and key in ("default", "value"))
                yield from walk(inner, (*path, words(key) or key), hidden, named)
        elif isinstance(value, list) and any(isinstance(each, dict) for each in value):
            names = [each.get("name") if isinstance(each, dict) else None for each in value]
            keyed = all(isinstance(name, str) for name in names) and len(set(map(str, names))) == len(names)
            for number, (name, each) in enumerate(zip(names, value, strict=True), 1):
                step = hider.within(relative(str(name), entry.resource)) if keyed else str(number)
                inner = ({k: v for k, v in each.items() if k != "name"} or name) if keyed else each
                yield from walk(inner, (*path, step), secret, named or bool(NAMED.search(str(name))))
        elif value is not None:
            items = value if isinstance(value, list) else [value]
            text = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in items)
            hide = secret and not isinstance(value, bool)
            yield (
                " \u203a ".join(path),
                hider.field(text) if hide else hider.within(relative(text, entry.resource)),
            )

    found: dict[str, str] = {}
    for label, text in walk({key: side.get(key) for key in entry.changed_fields}, (), False, False):
        found[label] = f"{found[label]}\n{text}" if label in found else text  # two keys can read alike
    return found


def _lines(text: str | None) -> list[str]:
    return [] if text is None else [cut for line in text.split("\n") for cut in _LINE.findall(line) or [""]]


def _rows(old: list[str], new: list[str], depth: int = 4) -> list[Row]:
    """Patience diff. difflib takes minutes over many lines that repeat."""
    head = sum(takewhile(bool, map(eq, old, new)))
    tail = sum(takewhile(bool, map(eq, old[head:][::-1], new[head:][::-1])))
    rows, last = [(KEPT, line) for line in old[:head]], [(KEPT, line) for line in old[len(old) - tail :]]
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if not (anchors := _anchors(old, new) if depth else []):
        return [*rows, *((REMOVED, line) for line in old), *((ADDED, line) for line in new), *last]
    for (start, new_start), (end, new_end) in pairwise([(-1, -1), *anchors, (len(old), len(new))]):
        rows += _rows(old[start + 1 : end], new[new_start + 1 : new_end], depth - 1)
        rows += [(KEPT, line) for line in old[end : end + 1]]
    return rows + last


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The places of the most lines that stand once on each side, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: place for place, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[int] = []  # of the best run of each length
    before: dict[int, int] = {}
    origins = {places[line]: place for place, line in enumerate(old) if line in places}
    for place in origins:
        length = bisect(ends, place)
        before[place] = ends[length - 1] if length else -1
        ends[length : length + 1] = [place]
    run = ends[-1:]
    while run and before[run[-1]] >= 0:
        run.append(before[run[-1]])
    return [(origins[place], place) for place in reversed(run)]


def _near_edits(rows: list[Row], context: int) -> list[Row]:
    edits = [number for number, (sign, _) in enumerate(rows) if sign != KEPT]
    near = {number + offset for number in edits for offset in range(-context, context + 1)}
    return [
        row if n in near else (GAP, "") for n, row in enumerate(rows) if n in near or n == 0 or n - 1 in near
    ]
