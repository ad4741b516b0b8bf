"""Works out which item of an old list became which item of a new list."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from bridge.diff.alignment import common_items, most_similar
from bridge.diff.values import canonical

MIN_SIMILARITY = 55
MAX_CANDIDATES = 50

_NAMING_KEYS = ("name", "toolset", "displayName")


@dataclass(frozen=True)
class ListItem:
    """An item's index on each side. It is None on the side that lacks the item."""

    old: int | None
    new: int | None
    moved: bool = False


def item_name(item: object) -> str:
    """Return the text that identifies an item, or nothing if it has none."""
    if not isinstance(item, dict):
        return ""
    return next((item[key] for key in _NAMING_KEYS if isinstance(item.get(key), str)), "")


def match_items(old: Sequence[object], new: Sequence[object]) -> list[ListItem]:
    """Return the removed items, and then every item of the new list."""
    old_texts, new_texts = [canonical(item) for item in old], [canonical(item) for item in new]
    old_names, new_names = [item_name(item) for item in old], [item_name(item) for item in new]
    origins = {new_index: old_index for old_index, new_index in common_items(old_texts, new_texts)}
    _match_equal(old_texts, new_texts, origins)
    _match_equal(old_names, new_names, origins)

    # What is left without a name goes with the item that it is most like.
    taken = set(origins.values())
    unnamed = [index for index, name in enumerate(old_names) if not name and index not in taken]
    guesses = []
    arrivals = [index for index, name in enumerate(new_names) if not name and index not in origins]
    for rank, new_index in enumerate(arrivals):
        start = max(0, rank - MAX_CANDIDATES // 2)
        candidates = unnamed[start : start + MAX_CANDIDATES]
        best = most_similar(new_texts[new_index], [old_texts[index] for index in candidates], MIN_SIMILARITY)
        if best:
            guesses.append((-best[1], candidates[best[0]], new_index))
    for _, old_index, new_index in sorted(guesses):
        if old_index not in taken:
            origins[new_index] = old_index
            taken.add(old_index)

    old_order, new_order = sorted(taken), [origins[index] for index in sorted(origins)]
    moved = taken - {old_order[index] for index, _ in common_items(old_order, new_order)}
    removed = [ListItem(index, None) for index in range(len(old)) if index not in taken]
    return removed + [ListItem(origins.get(i), i, origins.get(i) in moved) for i in range(len(new))]


def _match_equal(old_keys: list[str], new_keys: list[str], origins: dict[int, int]) -> None:
    """Add to `origins` the items still unmatched whose keys are equal and not empty."""
    taken = set(origins.values())
    waiting: defaultdict[str, deque[int]] = defaultdict(deque)
    for index, key in enumerate(old_keys):
        if key and index not in taken:
            waiting[key].append(index)
    for index, key in enumerate(new_keys):
        if index not in origins and waiting[key]:
            origins[index] = waiting[key].popleft()
