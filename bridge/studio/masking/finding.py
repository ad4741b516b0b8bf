"""Runs every search for credentials over one text, and merges the spans that they find."""

from collections.abc import Iterable, Iterator

from bridge.studio.masking.assignments import find_assignments
from bridge.studio.masking.layout import find_in_tables, find_in_yaml
from bridge.studio.masking.literals import LiteralFinder
from bridge.studio.masking.names import Hint
from bridge.studio.masking.prose import find_in_prose
from bridge.studio.masking.shapes import find_random_keys, find_shapes
from bridge.studio.masking.values import Span, secret_part

# Fields that look random and are public.
_PUBLIC_FIELDS = ("etag", "cert", "name", "id")
_SHORTEST_TEXT = 6  # shorter text can't hold both a name and a value


def find_secrets(text: str, field: str, hint: Hint) -> list[Span]:
    """Return the (start, end) of each credential in a text, in order and without overlaps.

    `field` is the JSON key that holds the text, and `hint` says how strongly the keys that lead to it suggest
    that the whole text is a credential.
    """
    spans: list[Span] = []
    if whole_value := secret_part(text, 0, len(text), hint):
        spans.append(whole_value)
    if len(text) < _SHORTEST_TEXT:
        return spans
    spans += find_shapes(text)
    if field not in _PUBLIC_FIELDS and not field.endswith("Id"):
        spans += find_random_keys(text)
    is_python = field == "pythonCode"
    literals = LiteralFinder(text, is_python=is_python)
    spans += literals.secrets
    # In Python an unquoted word is a variable, except within a string or a comment.
    stretches = literals.free_text if is_python else [(0, len(text))]
    for start, end in stretches:
        if end - start >= _SHORTEST_TEXT:
            spans += [(start + first, start + last) for first, last in _find_unquoted(text[start:end])]
    return _merged(spans)


def _find_unquoted(text: str) -> Iterator[Span]:
    yield from find_assignments(text)
    yield from find_in_yaml(text)
    yield from find_in_tables(text)
    yield from find_in_prose(text)


def _merged(spans: Iterable[Span]) -> list[Span]:
    """Sort the spans, and join those that touch or overlap."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            previous_start, previous_end = merged.pop()
            merged.append((previous_start, max(end, previous_end)))
        else:
            merged.append((start, end))
    return merged
