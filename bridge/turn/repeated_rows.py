"""Finds the rows of a card's table that the answer's text doesn't already show.

The assistant often writes a card's table out in its text too, sometimes in other words.
"""

import re
from collections.abc import Sequence
from typing import Any

PROSE_WORDS = 5  # a cell with this many words may be reworded; a shorter one must match exactly
LONG_WORD_LENGTH = 4  # shorter words, such as "the", are too common to show that two cells are alike
MIN_SHARED_WORDS = 2  # how many long words a rewording must keep
MAX_CANDIDATES = 20  # how many of the text's rows are compared with each of the card's

Cell = tuple[str, ...]  # a cell's words


def rows_not_in(text: str, rows: Sequence[Any]) -> list[Any]:
    """Return the rows that no Markdown table in the text repeats."""
    written: dict[Cell, list[list[Cell]]] = {}  # the rows of the text's tables, by each of their cells
    for line in text.splitlines():
        cells = [_words(cell) for cell in line.split("|")] if "|" in line else []
        for cell in set(cells):
            written.setdefault(cell, []).append(cells)

    def is_written(row: object) -> bool:
        values = row.values() if isinstance(row, dict) else ()
        cells = [_words(str(value)) for value in values if value not in (None, "")]
        # Compare only with the text's rows that contain this row's rarest cell.
        found = (written[cell] for cell in cells if cell in written)
        candidates: list[list[Cell]] = min(found, key=len, default=[])
        return any(_repeats(list(candidate), cells) for candidate in candidates[:MAX_CANDIDATES])

    return [row for row in rows if not is_written(row)]


def _words(cell: str) -> Cell:
    """Split a cell into words.

    Signs and symbols count, since `-5` is not `5`, but Markdown and punctuation don't.
    """
    # A number with its sign, a run of letters, or one symbol that isn't Markdown or punctuation.
    return tuple(re.findall(r"-?\d+(?:[.,]\d+)*|[^\W\d_]+|[^\w\s*`~.,;:()\[\]\"'&\\/-]", cell.casefold()))


def _repeats(unmatched: list[Cell], cells: list[Cell]) -> bool:
    """Return whether each of `cells` matches a different cell of `unmatched`, a row in the answer's text."""
    for cell in sorted(cells, key=lambda cell: cell not in unmatched):  # exact matches first
        twin = _matching_cell(cell, unmatched)
        if twin is None:
            return False
        unmatched.remove(twin)
    return True


def _matching_cell(cell: Cell, candidates: list[Cell]) -> Cell | None:
    """Return the candidate that equals `cell`, or else the first that rewords it, or else None."""
    if cell in candidates:
        return cell
    return next((other for other in candidates if _rewords(other, cell)), None)


def _rewords(other: Cell, cell: Cell) -> bool:
    """Return whether `other` says what `cell` says in other words.

    It must be at least as long, have the same figures, and share at least a quarter of the longer words.
    """
    if not PROSE_WORDS <= len(cell) <= len(other):
        return False
    long_words = {word for word in cell if len(word) >= LONG_WORD_LENGTH}
    figures = {word for word in cell if word[-1].isdigit()}
    shared = len(long_words.intersection(other))
    return figures.issubset(other) and shared >= MIN_SHARED_WORDS and shared >= len(long_words) / 4
