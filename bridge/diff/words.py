"""Finds the words that changed between the old and the new version of one line.

Both lines are split into tokens (words and single symbols), and the tokens are aligned. A changed span is a
pair of slices: a stretch of the old line, and the stretch of the new line that replaces it.
"""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum, auto

from bridge.diff.alignment import common_items

# Up to this many unchanged characters between two longer changes match only by chance. The two changes are
# then merged, which reads better.
MAX_COINCIDENCE = 8
# If two lines share less than this fraction of the shorter one, they are unrelated, and no word is marked.
MIN_SHARED = 0.25

# Thai, Lao, Myanmar, Khmer, Japanese and Chinese put no spaces between words, so each character is a token.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
_UNSPACED += "\U00020000-\U0003ffff"
_WORD = re.compile(rf"[^\W{_UNSPACED}]+")
_TOKEN = re.compile(rf"{_WORD.pattern}|[^ ]")
_CONFUSABLE_ALPHABETS = ({"LATIN", "CYRILLIC"}, {"LATIN", "GREEK"}, {"CYRILLIC", "GREEK"})


class WordState(Enum):
    """How a segment of a line compares with the other side of the diff."""

    KEPT = auto()  # the other side has this text too
    CHANGED = auto()
    LOOKALIKE = auto()  # changed, but looks the same, as when a Cyrillic letter replaces a Latin one
    WHOLE = auto()  # a whole added or removed line, in which no words are marked


@dataclass(frozen=True)
class Segment:
    """A stretch of a line that is drawn in one way."""

    text: str
    state: WordState


def mark_words(old: str, new: str) -> tuple[list[Segment], list[Segment]]:
    """Split the old and the new line into segments, which are alternately kept and changed.

    Segments may be empty, so that the two lists correspond one to one. Lines that have too little in common
    are one segment each.
    """
    old_segments, new_segments = [], []
    old_end = new_end = 0
    for old_span, new_span in _without_coincidences(_changed_spans(old, new)):
        state = WordState.LOOKALIKE if _look_alike(old[old_span], new[new_span]) else WordState.CHANGED
        old_segments += [
            Segment(old[old_end : old_span.start], WordState.KEPT),
            Segment(old[old_span], state),
        ]
        new_segments += [
            Segment(new[new_end : new_span.start], WordState.KEPT),
            Segment(new[new_span], state),
        ]
        old_end, new_end = old_span.stop, new_span.stop
    old_segments.append(Segment(old[old_end:], WordState.KEPT))
    new_segments.append(Segment(new[new_end:], WordState.KEPT))

    shared = sum(len(each.text.strip()) for each in old_segments if each.state is not WordState.CHANGED)
    has_lookalike = any(each.state is WordState.LOOKALIKE for each in old_segments)
    if shared < MIN_SHARED * min(len(old.strip()), len(new.strip())) and not has_lookalike:
        return [Segment(old, WordState.WHOLE)], [Segment(new, WordState.WHOLE)]
    return old_segments, new_segments


def _tokens(line: str) -> list[tuple[int, int]]:
    """Return the start and end of each word and each other character, leaving out spaces."""
    spans = [match.span() for match in _TOKEN.finditer(line)]
    if line.isascii():
        return spans
    # Python's \w excludes combining marks, such as Hindi's vowels, so rejoin the words that they split.
    joined: list[tuple[int, int]] = []
    for start, end in spans:
        if joined and _continues_word(line, start, previous_end=joined[-1][1]):
            word_start, _ = joined.pop()
            joined.append((word_start, end))
        else:
            joined.append((start, end))
    return joined


def _continues_word(line: str, start: int, *, previous_end: int) -> bool:
    """Return whether the token at `start` belongs to the previous one, with a combining mark as the link."""
    if previous_end != start:
        return False
    if _is_combining(line[start]):
        return True
    return _is_combining(line[start - 1]) and bool(_WORD.match(line, start, start + 1))


def _is_combining(character: str) -> bool:
    is_variation_selector = "\ufe00" <= character <= "\ufe0f"
    return unicodedata.category(character).startswith("M") and not is_variation_selector


def _changed_spans(old: str, new: str) -> list[tuple[slice, slice]]:
    """Return each stretch of the old line that differs, with what the new line has in its place.

    Spaces are not aligned, since they would match by chance. They are compared as part of the gaps between
    the matching tokens.
    """
    old_tokens, new_tokens = _tokens(old), _tokens(new)
    common = common_items([old[a:b] for a, b in old_tokens], [new[a:b] for a, b in new_tokens])
    kept = [(old_tokens[old_index], new_tokens[new_index]) for old_index, new_index in common]
    # An empty last token, so that the final gap is compared.
    kept.append(((len(old), len(old)), (len(new), len(new))))

    spans = []
    old_start = new_start = 0
    # A gap ends where a matching token starts, and the next gap starts where that token ends.
    for (old_end, old_next), (new_end, new_next) in kept:
        removed, added = old[old_start:old_end], new[new_start:new_end]
        if removed != added:
            # Leave out the spaces that both gaps start with or end with.
            head = _common_spaces(removed, added)
            tail = _common_spaces(removed[head:][::-1], added[head:][::-1])
            spans.append((slice(old_start + head, old_end - tail), slice(new_start + head, new_end - tail)))
        old_start, new_start = old_next, new_next
    return spans


def _common_spaces(one: str, other: str) -> int:
    """Count the spaces that both texts start with."""
    return min(len(text) - len(text.lstrip(" ")) for text in (one, other))


def _without_coincidences(spans: list[tuple[slice, slice]]) -> list[tuple[slice, slice]]:
    """Merge neighbouring changed spans when the text between them is short, and shorter than both."""
    merged: list[tuple[slice, slice]] = []
    for span in spans:
        while merged:
            previous = merged[-1]
            previous_old, previous_new = previous
            old, new = span
            between = old.start - previous_old.stop
            if between > MAX_COINCIDENCE or between >= min(_length(previous), _length(span)):
                break
            span = slice(previous_old.start, old.stop), slice(previous_new.start, new.stop)
            merged.pop()
        merged.append(span)
    return merged


def _length(span: tuple[slice, slice]) -> int:
    return int(max(side.stop - side.start for side in span))


def _look_alike(old: str, new: str) -> bool:
    """Whether the texts differ only in how accents are encoded, or in letters of look-alike alphabets."""
    if old.isascii() and new.isascii():
        return False
    if unicodedata.normalize("NFC", old) == unicodedata.normalize("NFC", new):
        return True
    return len(old) == len(new) and all(
        one == other or {_alphabet(one), _alphabet(other)} in _CONFUSABLE_ALPHABETS
        for one, other in zip(old, new, strict=True)
    )


def _alphabet(character: str) -> str:
    """Return the first word of a character's Unicode name, such as LATIN or CYRILLIC."""
    return unicodedata.name(character, "").partition(" ")[0]
