"""Holds the whole answer as rendered Markdown, and finds text in it by offset.

Offsets count the rendered text without citations. That text depends only on what the assistant wrote, so a
process that resumes an answer after a crash computes the same offsets, even if it lacks the cited resources.
"""

import hashlib
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from bridge.chat.markdown import Link, Piece, Rendering, Span

_LONGEST_WORD = 40  # how many characters back to look for the start of a word
_LETTER = "[0-9A-Za-z\u00c0-\u052f]"  # a letter in a script that puts spaces between words
_BROKEN_WORD = re.compile(rf"(?<!{_LETTER}){_LETTER}+\Z")  # the word in which the searched text ends


def digest(text: str) -> str:
    """Return a short hash of the text, which can be stored where the text itself must not be."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _width(piece: Piece) -> int:
    """Return how many offsets a piece takes.

    Its `lead` is the text that separates it from the previous one.
    """
    return len(piece.lead) + len(piece.text)


class Manuscript:
    """The rendered text of a whole answer, before it is divided into messages.

    It is a list of pieces, each about a line long. The earlier pieces are settled, meaning final. The last
    few (the rendering's `draft`) can still change, because later Markdown can alter their meaning.
    """

    def __init__(self) -> None:
        self._rendering = Rendering()
        self._starts = array("q", [0])  # where each settled piece starts, and then where the last one ends
        self.links: list[Link] = []
        self._digests: dict[tuple[int, int], str] = {}  # a cache, for ranges of settled text

    def extend(self, source: str) -> None:
        """Add more of the assistant's Markdown."""
        self._rendering.feed(source)
        self._index()

    def close_blocks(self, *, cut_short: bool) -> None:
        """Close any open list, table or code block, so that what is added next starts afresh."""
        self._rendering.close_blocks(cut_short=cut_short)
        self._index()

    def finish(self, *, cut_short: bool) -> None:
        """Settle all the text, since no more will come. `cut_short` means that the answer was interrupted."""
        self._rendering.finish(cut_short=cut_short)
        self._index()

    @property
    def settled(self) -> int:
        """The offset before which the text will not change."""
        return self._starts[-1]

    @property
    def length(self) -> int:
        """The length of all the text, settled or not."""
        return self.settled + sum(map(_width, self._rendering.draft()))

    @property
    def at_rest(self) -> bool:
        """Whether the text so far ends at a point where a message could end, such as after a sentence."""
        return self._rendering.at_rest

    def pieces_from(self, offset: int) -> Iterator[tuple[Piece, int]]:
        """Yield the pieces from that offset on, each with the offset of its end."""
        for piece, start in self._around(offset):
            end = start + _width(piece)
            characters_before_offset = offset - start - len(piece.lead)
            if characters_before_offset > 0:
                yield _without_first(characters_before_offset, piece), end
            else:
                yield piece, end

    def digest(self, start: int, end: int) -> str:
        """Return the digest of the text between two offsets."""
        if (start, end) in self._digests:
            return self._digests[start, end]
        texts = []
        for piece, piece_start in self._around(start):
            if piece_start >= end:
                break
            text = piece.lead + piece.text
            texts.append(text[max(start - piece_start, 0) : end - piece_start])
        result = digest("".join(texts))
        if end <= self.settled:
            self._digests[start, end] = result
        return result

    def _around(self, offset: int) -> Iterator[tuple[Piece, int]]:
        """Yield the pieces that end after the offset, each with the offset of its start."""
        pieces = self._rendering.pieces
        first = bisect_right(self._starts, offset) - 1  # the last piece that starts at or before the offset
        start = self._starts[first]
        settled = (pieces[index] for index in range(first, len(pieces)))  # a slice would copy the list
        for piece in chain(settled, self._rendering.draft()):
            if start + _width(piece) > offset:
                yield piece, start
            start += _width(piece)

    def _index(self) -> None:
        """Note the offsets and links of the pieces that have newly settled."""
        already_indexed = len(self._starts) - 1
        for piece in self._rendering.pieces[already_indexed:]:
            self._starts.append(self._starts[-1] + _width(piece))
            self.links += piece.links


def _without_first(count: int, piece: Piece) -> Piece:
    """Return the piece without its first `count` characters.

    If that would cut a word in two, as when the previous message had to end abruptly, the whole word is kept.
    """
    # Search up to and including the first character that is kept. If it is in a word, go to the word's start.
    if broken := _BROKEN_WORD.search(piece.text, max(count - _LONGEST_WORD, 0), count + 1):
        count = broken.start()
    # Spans give the style of each stretch of the text, so they move left with it.
    spans = tuple(
        Span(max(span.start - count, 0), span.end - count, span.style)
        for span in piece.spans
        if span.end > count
    )
    return replace(piece, text=piece.text[count:], spans=spans)
