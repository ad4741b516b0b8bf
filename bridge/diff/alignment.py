"""Finds what two sequences have in common, whether they hold lines, words or a list's items.

RapidFuzz does the work. It is imported on first use, so that it adds nothing to the server's start.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

# The exact algorithm (longest common subsequence) needs one bit for each pair of an old and a new item, so
# this many pairs take 25 MB.
MAX_EXACT_PAIRS = 200_000_000
# Longer sequences use banded Levenshtein, whose time is proportional to their length times their edit
# distance. This limits that product.
MAX_BANDED_WORK = 2_000_000_000
SIMILARITY_CHARACTERS = 1000  # `most_similar` compares only this much of each text


@dataclass(frozen=True)
class Replacement:
    """One hunk of a diff: a range of old indexes, and the new ones that replace it. Either may be empty."""

    old: range
    new: range


def common_items(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """Yield the old and the new index of each item that is unchanged between the sequences, in order."""
    # Number the items that both sequences contain. No other item can match, and leaving the others out makes
    # a complete rewrite cheap to compare.
    numbers = {item: number for number, item in enumerate(set(old).intersection(new))}
    old_indexes = [index for index, item in enumerate(old) if item in numbers]
    new_indexes = [index for index, item in enumerate(new) if item in numbers]
    runs = _common_runs([numbers[old[i]] for i in old_indexes], [numbers[new[i]] for i in new_indexes])
    for old_start, new_start, length in runs:
        yield from zip(
            old_indexes[old_start : old_start + length],
            new_indexes[new_start : new_start + length],
            strict=True,
        )


def _common_runs(old: list[int], new: list[int]) -> list[tuple[int, int, int]]:
    """Return the old start, the new start and the length of each run of equal items."""
    from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix

    head = Prefix.similarity(old, new)  # the lengths of the common prefix and suffix
    tail = Postfix.similarity(old[head:], new[head:])
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old_middle) * len(new_middle) <= MAX_EXACT_PAIRS:
        blocks = Indel.editops(old_middle, new_middle).as_matching_blocks()
    else:
        limit = MAX_BANDED_WORK // max(len(old_middle), len(new_middle))
        # The hint is only a first guess at the distance, which affects the speed and not the result.
        distance = Levenshtein.distance(old_middle, new_middle, score_cutoff=limit, score_hint=64)
        if distance <= limit:
            blocks = Levenshtein.editops(old_middle, new_middle, score_hint=distance).as_matching_blocks()
        else:
            blocks = []  # too costly: treat the whole middle as replaced, which is verbose but correct
    # A block's `a` and `b` are its starts in the old and the new middle.
    middle = [(head + block.a, head + block.b, block.size) for block in blocks]
    return [(0, 0, head), *middle, (len(old) - tail, len(new) - tail, tail)]


def replacements(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Replacement]:
    """Return the hunks in which the sequences differ, in order."""
    found: list[Replacement] = []
    old_start = new_start = 0
    # Each unchanged item ends a hunk, if anything lies before it. So does the end of the sequences.
    for old_end, new_end in (*common_items(old, new), (len(old), len(new))):
        if old_end > old_start or new_end > new_start:
            hunk = Replacement(range(old_start, old_end), range(new_start, new_end))
            while found:
                joined = _joined(found[-1], hunk, old, new)
                if joined is None:
                    break
                hunk = joined
                found.pop()
            found.append(hunk)
        old_start, new_start = old_end + 1, new_end + 1
    return found


def _joined(
    first: Replacement, second: Replacement, old: Sequence[Hashable], new: Sequence[Hashable]
) -> Replacement | None:
    """Merge two neighbouring hunks if the unchanged items between them can slide to either end.

    Returns None if they can't. Without this, an inserted paragraph would be split in two wherever one of its
    blank lines matched an old blank line. For example, from "b" to "x b y b", matching the first "b" gives
    the two hunks "x" and "y b", and matching the last "b" gives the single hunk "x b y".
    """
    count = second.old.start - first.old.stop  # how many unchanged items are between the hunks
    # The ranges that cover both hunks and the items between them.
    old_both = range(first.old.start, second.old.stop)
    new_both = range(first.new.start, second.new.stop)
    # If that many items match at the start of those ranges, or at their end, the rest is one hunk.
    if old[old_both.start : old_both.start + count] == new[new_both.start : new_both.start + count]:
        return Replacement(old_both[count:], new_both[count:])
    if old[old_both.stop - count : old_both.stop] == new[new_both.stop - count : new_both.stop]:
        return Replacement(old_both[:-count], new_both[:-count])
    return None


def most_similar(text: str, candidates: Sequence[str], at_least: float) -> tuple[int, float] | None:
    """Return the index of the candidate that is most like `text`, and their similarity out of 100.

    The first candidate wins a tie. Returns None if no similarity reaches `at_least`.
    """
    from rapidfuzz import fuzz, process

    starts = [candidate[:SIMILARITY_CHARACTERS] for candidate in candidates]
    best = process.extractOne(text[:SIMILARITY_CHARACTERS], starts, scorer=fuzz.ratio, score_cutoff=at_least)
    if best is None:
        return None
    _, similarity, index = best
    return index, similarity
