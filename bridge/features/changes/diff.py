"""The difference between two sides of a resource, as lines with no credential in them."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq

from bridge.base.values import Json
from bridge.features.changes.secrets import FIELD, NAMED, Hider
from bridge.turn.resources import words

LINE_CHARACTERS = 200
MOST_COMPARED = 1500  # lines a side. Comparing takes quadratic time, so more are compared in blocks.
REMOVED, ADDED, KEPT, GAP = "\u2212", "+", " ", "…"

Row = tuple[str, str]  # a sign, and a line

_APP = re.compile(r"projects/[\w.:-]+/locations/[\w-]+/apps/[\w-]+/")
# Cuts depend on the text near them, so an edit in a long paragraph leaves its other lines alone.
_SOME = f".{{1,{LINE_CHARACTERS}}}"
_LINE = re.compile(f"{_SOME}$|{_SOME}?[.!?] |{_SOME} |{_SOME}")


def holds_credential(sides: Sequence[Json], fields: Sequence[str]) -> bool:
    hider = Hider()
    for side in sides:
        _leaves(side, fields, hider)
    return bool(hider.found)


def compare(
    old: Json, new: Json, fields: Sequence[str], context: int | None
) -> Iterator[tuple[str, list[Row]]]:
    """Each value that differs, by its label. Without a number, the context is all of the value."""
    hider = Hider()
    before, after = _leaves(old, fields, hider), _leaves(new, fields, hider)
    for label in before | after:
        if before.get(label) != after.get(label):
            rows = _rows(_lines(before.get(label)), _lines(after.get(label)))
            yield label, rows if context is None else _near_edits(rows, context)


def _leaves(side: Json, fields: Sequence[str], hider: Hider) -> dict[str, str]:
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
                step = hider.within(_APP.sub("", str(name))) if keyed else str(number)
                inner = ({k: v for k, v in each.items() if k != "name"} or name) if keyed else each
                yield from walk(inner, (*path, step), secret, named or bool(NAMED.search(str(name))))
        elif value is not None:
            items = value if isinstance(value, list) else [value]
            text = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in items)
            hide = secret and not isinstance(value, bool)
            yield " \u203a ".join(path), hider.whole(text) if hide else hider.within(_APP.sub("", text))

    found: dict[str, str] = {}
    for label, text in walk({key: side.get(key) for key in fields}, (), False, False):
        found[label] = f"{found[label]}\n{text}" if label in found else text  # two keys can read alike
    return found


def _lines(text: str | None) -> list[str]:
    return [] if text is None else [cut for line in text.split("\n") for cut in _LINE.findall(line) or [""]]


def _rows(old: list[str], new: list[str]) -> list[Row]:
    rows: list[Row] = []
    while old or new:
        same = sum(takewhile(bool, map(eq, old, new)))
        rows += [(KEPT, line) for line in old[:same]]
        old, new = old[same:], new[same:]
        steps = SequenceMatcher(None, old[:MOST_COMPARED], new[:MOST_COMPARED]).get_opcodes()
        if max(len(old), len(new)) > MOST_COMPARED and len(steps) > 1 and steps[-1][0] != "equal":
            steps.pop()  # it may differ only because the block ends there
        for step, start, end, new_start, new_end in steps:
            rows += [(KEPT if step == "equal" else REMOVED, line) for line in old[start:end]]
            rows += [(ADDED, line) for line in new[new_start:new_end] if step != "equal"]
        old, new = (old[steps[-1][2] :], new[steps[-1][4] :]) if steps else ([], [])
    return rows


def _near_edits(rows: list[Row], context: int) -> list[Row]:
    edits = [number for number, (sign, _) in enumerate(rows) if sign != KEPT]
    near = {number + offset for number in edits for offset in range(-context, context + 1)}
    return [
        row if n in near else (GAP, "") for n, row in enumerate(rows) if n in near or n == 0 or n - 1 in near
    ]
