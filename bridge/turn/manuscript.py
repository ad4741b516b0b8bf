"""The whole answer as rendered Markdown, addressed by offset.

Offsets count the rendered text without citations. That depends on the assistant's text alone, so a process
that takes a turn over finds the same offsets, whatever else its snapshot lacks.
"""

import hashlib
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from bridge.chat.markdown import Link, Piece, Rendering, Span

_LETTER = "[0-9A-Za-z\u00c0-\u052f]"  # of scripts that put spaces between words
_BROKEN_WORD = re.compile(rf"(?<!{_LETTER}){_LETTER}+\Z")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _width(piece: Piece) -> int:
    return len(piece.lead) + len(piece.text)


class Manuscript:
    def __init__(self) -> None:
        self._rendering = Rendering()
        self._starts = array("q", [0])  # of each settled piece, and of whatever comes after them
        self.links: list[Link] = []
        self._digests: dict[tuple[int, int], str] = {}

    def extend(self, source: str) -> None:
        self._rendering.feed(source)
        self._index()

    def close_blocks(self, *, cut_short: bool) -> None:
        self._rendering.close_blocks(cut_short=cut_short)
        self._index()

    def finish(self, *, cut_short: bool) -> None:
        self._rendering.finish(cut_short=cut_short)
        self._index()

    @property
    def settled(self) -> int:
        """The text before this offset will not change."""
        return self._starts[-1]

    @property
    def length(self) -> int:
        return self.settled + sum(map(_width, self._rendering.draft()))

    @property
    def at_rest(self) -> bool:
        return self._rendering.at_rest

    def pieces_from(self, offset: int) -> Iterator[tuple[Piece, int]]:
        """Each piece with the offset of its end."""
        for piece, start in self._around(offset):
            skip = offset - start - len(piece.lead)
            yield _without_first(skip, piece) if skip > 0 else piece, start + _width(piece)

    def digest(self, start: int, end: int) -> str:
        if (start, end) in self._digests:
            return self._digests[start, end]
        texts = []
        for piece, at in self._around(start):
            if at >= end:
                break
            texts.append((piece.lead + piece.text)[max(start - at, 0) : end - at])
        result = digest("".join(texts))
        if end <= self.settled:
            self._digests[start, end] = result
        return result

    def _around(self, offset: int) -> Iterator[tuple[Piece, int]]:
        """The pieces that end after the offset, each with its start."""
        pieces, first = self._rendering.pieces, bisect_right(self._starts, offset) - 1
        start = self._starts[first]
        for piece in chain((pieces[n] for n in range(first, len(pieces))), self._rendering.draft()):
            if start + _width(piece) > offset:
                yield piece, start
            start += _width(piece)

    def _index(self) -> None:
        for piece in self._rendering.pieces[len(self._starts) - 1 :]:
            self._starts.append(self._starts[-1] + _width(piece))
            self.links += piece.links


def _without_first(count: int, piece: Piece) -> Piece:
    """A part that had to be sealed as it stood may end inside a word. That word is begun again."""
    if broken := _BROKEN_WORD.search(piece.text, max(count - 40, 0), count + 1):
        count = broken.start()
    spans = tuple(Span(max(s.start - count, 0), s.end - count, s.style) for s in piece.spans if s.end > count)
    return replace(piece, text=piece.text[count:], spans=spans)
