"""Finds the rows of a card's table that the answer's text doesn't already show.

The assistant often writes a card's table out in its text too, sometimes in other words.
"""

import re
from collections.abc import Sequence
from typing import Any

PROSE_WORDS = 5  # a cell this long may be reworded. A shorter one is a value, and must be the same
MAX_CANDIDATES = 20

Cell = tuple[str, ...]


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
        found = (written[cell] for cell in cells if cell in written)
        candidates: list[list[Cell]] = min(found, key=len, default=[])
        return any(_repeats(list(candidate), cells) for candidate in candidates[:MAX_CANDIDATES])

    return [row for row in rows if not is_written(row)]


def _words(cell: str) -> Cell:
    """Split a cell into words.

    Signs and symbols count, since `-5` is not `5`, but Markdown and punctuation don't.
    """
    return tuple(re.findall(r"-?\d+(?:[.,]\d+)*|[^\W\d_]+|[^\w\s*`~.,;:()\[\]\"'&\\/-]", cell.casefold()))


def _repeats(spare: list[Cell], cells: list[Cell]) -> bool:
    """Return whether each of `cells` matches a different cell of `spare`, a table row in the answer."""
    for cell in sorted(cells, key=lambda cell: cell not in spare):  # exact matches first
        twin = cell if cell in spare else next((other for other in spare if _rewords(other, cell)), None)
        if twin is None:
            return False
        spare.remove(twin)
    return True


def _rewords(other: Cell, cell: Cell) -> bool:
    """Return whether `other` says what `cell` says in other words.

    It must be at least as long, have the same figures, and share a fair part of the longer words.
    """
    if not PROSE_WORDS <= len(cell) <= len(other):
        return False
    long_words = {word for word in cell if len(word) > 3}
    figures = {word for word in cell if word[-1].isdigit()}
    return figures.issubset(other) and len(long_words.intersection(other)) >= max(2, len(long_words) / 4)
