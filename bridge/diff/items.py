"""Works out which item of an old list became which item of a new list.

The matching runs in passes, from the surest test to the loosest. Each pass adds to `origins`, a map from an
item's new index to its old index, and considers only the items that are still unmatched.
"""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from bridge.diff.alignment import common_items
from bridge.diff.values import canonical

MIN_SHARED = 0.5  # two items are similar if they share this fraction of the shorter one's words
MAX_DISTANCE = 25  # how many positions away, among the unmatched items, to look for a similar item

_NAMING_KEYS = ("name", "toolset", "displayName")


@dataclass(frozen=True)
class ListItem:
    """An item's index on each side. It is None on the side that lacks the item."""

    old: int | None
    new: int | None
    moved: bool = False


def item_name(item: object) -> str:
    """Return an item's name, or "" if it has none."""
    if not isinstance(item, dict):
        return ""
    return next((item[key] for key in _NAMING_KEYS if isinstance(item.get(key), str)), "")


def match_items(old: Sequence[object], new: Sequence[object]) -> list[ListItem]:
    """Return the removed items, and then every item of the new list.

    Items are matched if they are equal, then by name, then if only their names differ, and then, if they
    have no name, by their words.
    """
    old_texts, new_texts = [canonical(item) for item in old], [canonical(item) for item in new]
    old_names, new_names = [item_name(item) for item in old], [item_name(item) for item in new]
    origins = {new_index: old_index for old_index, new_index in common_items(old_texts, new_texts)}
    _match_equal(old_texts, new_texts, origins)
    _match_equal(old_names, new_names, origins)

    _match_equal([_without_name(item) for item in old], [_without_name(item) for item in new], origins)
    old_unnamed = {index: text for index, text in enumerate(old_texts) if not old_names[index]}
    new_unnamed = {index: text for index, text in enumerate(new_texts) if not new_names[index]}
    _match_similar(old_unnamed, new_unnamed, origins)

    taken = set(origins.values())
    # The old indexes of the matched items, in the order of the old list and in that of the new list.
    old_order = sorted(taken)
    new_order = [origins[index] for index in sorted(origins)]
    # An item counts as moved if it is outside the longest sequence of items that kept their relative order.
    in_order = {old_order[index] for index, _ in common_items(old_order, new_order)}
    moved = taken - in_order
    items = [ListItem(old=index, new=None) for index in range(len(old)) if index not in taken]
    for new_index in range(len(new)):
        origin = origins.get(new_index)
        items.append(ListItem(old=origin, new=new_index, moved=origin in moved))
    return items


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


def _without_name(item: object) -> str:
    """Return a named item's JSON without its name, to recognise a renamed item. Others give ""."""
    name = item_name(item)
    if not (name and isinstance(item, dict)):
        return ""
    rest = {key: value for key, value in item.items() if not (key in _NAMING_KEYS and value == name)}
    return canonical(rest) if rest else ""


def _match_similar(old_texts: dict[int, str], new_texts: dict[int, str], origins: dict[int, int]) -> None:
    """Add to `origins` the items still unmatched that share the most words, best pairs first."""
    taken = set(origins.values())
    old = [(index, _words(text)) for index, text in old_texts.items() if index not in taken]
    new = [(index, _words(text)) for index, text in new_texts.items() if index not in origins]
    pairs = []
    for rank, (new_index, new_words) in enumerate(new):
        for old_index, old_words in old[max(0, rank - MAX_DISTANCE) : rank + MAX_DISTANCE]:
            shared = len(old_words & new_words)
            # If only one item is left on each side, treat the pair as an edit, however much has changed.
            if shared >= MIN_SHARED * min(len(old_words), len(new_words)) or len(old) == len(new) == 1:
                similarity = shared / len(old_words | new_words)
                pairs.append((-similarity, old_index, new_index))  # negated, so that the best sorts first
    for _, old_index, new_index in sorted(pairs):
        if old_index not in taken and new_index not in origins:
            origins[new_index] = old_index
            taken.add(old_index)


def _words(text: str) -> set[str]:
    return set(re.split(r"\W+", text))
