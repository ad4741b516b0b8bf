"""A shortcut for comparing very long text, such as an agent's instruction, without masking all of it.

Masking (finding and hiding credentials) takes far longer than comparing, and only the lines near an edit are
ever shown. So this searches only the edited lines and a wide margin around them. If they hold no credential,
the other lines are blanked and the diff is ready. Otherwise the caller masks the whole text.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bridge.diff.fields import FieldDiff, ValueKind, field_diffs
from bridge.studio.masking import holds_secret

MIN_CHARACTERS = 20_000  # shorter text is masked whole
MARGIN_CHARACTERS = 4_000  # searched above each edit; longer than a private key
MARGIN_LINES = 5  # more than the context lines that any diff shows


def compare_long_prose(key: str, old: object, new: object) -> FieldDiff | None:
    """Return the diff of a top-level field, or None if the field has to be masked whole first."""
    if not (isinstance(old, str) and isinstance(new, str) and len(old) > MIN_CHARACTERS):
        return None
    [field] = field_diffs({key: old}, {key: new}, name=str)  # `str` leaves references as they are
    if field.kind is not ValueKind.PROSE:
        return None
    old_stretches = _surroundings(field.old, (edit.old for edit in field.edits))
    new_stretches = _surroundings(field.new, (edit.new for edit in field.edits))
    for lines, stretches in ((field.old, old_stretches), (field.new, new_stretches)):
        if any(holds_secret("\n".join(lines[each.start : each.stop]), path=[key]) for each in stretches):
            return None
    return replace(field, old=_only(field.old, old_stretches), new=_only(field.new, new_stretches))


def _surroundings(lines: Sequence[str], edited: Iterable[range]) -> list[range]:
    """Return the ranges of lines to search: each range in `edited` with its margins, with overlaps merged."""
    stretches: list[range] = []
    for edit in edited:
        # The margin needn't reach back into the previous stretch.
        floor = stretches[-1].stop if stretches else 0
        start = max(floor, edit.start - MARGIN_LINES)
        characters = 0
        while start > floor and (characters < MARGIN_CHARACTERS or _continues(lines[start])):
            start -= 1
            characters += len(lines[start]) + 1
        # The name that marks a value as a credential comes before it or just after, so the lower margin is
        # short.
        stop = min(len(lines), edit.stop + 2 * MARGIN_LINES)
        if stretches and start == floor:  # the two stretches touch, so merge them
            start = stretches.pop().start
        stretches.append(range(start, stop))
    return stretches


def _continues(line: str) -> bool:
    """Return whether a line may continue something above it: an indented block, a table or an encoded key."""
    return bool(line) and (line[0] in " \t" or "|" in line or " " not in line)


def _only(lines: Sequence[str], stretches: Iterable[range]) -> tuple[str, ...]:
    """Blank the lines outside the stretches, so that nothing unchecked is kept."""
    kept = [""] * len(lines)
    for each in stretches:
        kept[each.start : each.stop] = lines[each.start : each.stop]
    return tuple(kept)
