"""Saves masking the whole of a very long instruction, which takes far longer than comparing it.

Only lines near an edit are ever drawn. If those and a wide margin around them hold no credential, the rest
of the text is dropped unread. Otherwise the caller masks all of it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bridge.diff.fields import FieldDiff, ValueKind, field_diffs
from bridge.studio.masking import holds_secret

MIN_CHARACTERS = 20_000
MARGIN_CHARACTERS = 4_000  # more than a private key takes
MARGIN_LINES = 5  # more than any drawing has as context


def compare_long_prose(key: str, old: object, new: object) -> FieldDiff | None:
    """Return the diff of a top-level field, or None if the field has to be masked whole first."""
    if not (isinstance(old, str) and isinstance(new, str) and len(old) > MIN_CHARACTERS):
        return None
    [field] = field_diffs({key: old}, {key: new}, str)
    if field.kind is not ValueKind.PROSE:
        return None
    old_stretches = _surroundings(field.old, (edit.old for edit in field.edits))
    new_stretches = _surroundings(field.new, (edit.new for edit in field.edits))
    for lines, stretches in ((field.old, old_stretches), (field.new, new_stretches)):
        if any(holds_secret("\n".join(lines[each.start : each.stop]), [key]) for each in stretches):
            return None
    return replace(field, old=_only(field.old, old_stretches), new=_only(field.new, new_stretches))


def _surroundings(lines: Sequence[str], places: Iterable[range]) -> list[range]:
    """Return the stretches of lines that hold these places and their margins, with overlaps merged."""
    stretches: list[range] = []
    for place in places:
        floor = stretches[-1].stop if stretches else 0
        start, characters = max(floor, place.start - MARGIN_LINES), 0
        while start > floor and (characters < MARGIN_CHARACTERS or _continues(lines[start])):
            start -= 1
            characters += len(lines[start]) + 1
        # What makes a value a credential stands before it or close behind, so the margin below is short.
        stop = min(len(lines), place.stop + 2 * MARGIN_LINES)
        if stretches and start == floor:
            start = stretches.pop().start
        stretches.append(range(start, stop))
    return stretches


def _continues(line: str) -> bool:
    """Whether a line may depend on one far above it, as in a table, an indented block or an encoded key."""
    return bool(line) and (line[0] in " \t" or "|" in line or " " not in line)


def _only(lines: Sequence[str], stretches: Iterable[range]) -> tuple[str, ...]:
    """Blank the lines outside the stretches, so that nothing unchecked is kept."""
    kept = [""] * len(lines)
    for each in stretches:
        kept[each.start : each.stop] = lines[each.start : each.stop]
    return tuple(kept)
