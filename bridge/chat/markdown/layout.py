"""Adds list markers, quote marks, indents and code fences to rendered text, and collects it as pieces.

A `Piece` is a short part of the output, before which a long answer may be split into messages. Besides its
text, it has a *lead* (what joins it to the previous piece), an *opener* (used instead of the lead when it
begins a message), a *closer* (added when it ends a message), and a *seam* (the kind of boundary before it).
"""

from dataclasses import dataclass, field
from typing import Self

from bridge.chat.markdown.characters import FULL_WIDTH_STOPS
from bridge.chat.markdown.escaping import piece_separator
from bridge.chat.markdown.fragments import Fragment
from bridge.chat.markdown.pieces import Piece, Seam
from bridge.chat.markdown.work import piece_work

QUOTE_MARKER = "> "
BULLET = "- "
_HARD_BREAK = "  \n"


@dataclass(frozen=True, slots=True, eq=False)
class Container:
    """One quote or list item of the output. Containers compare by identity, not by their marker."""

    marker: str
    follows: bool = False  # an item that is not the first of its list

    @property
    def indent(self) -> str:
        """The prefix of the container's later lines: a quote's marker, or spaces as wide as a list item's."""
        return QUOTE_MARKER if self.marker == QUOTE_MARKER else " " * len(self.marker)


Nesting = tuple[Container, ...]  # outermost first


class Block:
    """One paragraph, heading or code block of the output."""

    __slots__ = ("containers", "fence", "heading", "indent", "language", "markers")

    def __init__(
        self, containers: Nesting, *, heading: bool = False, fence: str = "", language: str = ""
    ) -> None:
        self.containers = containers
        self.heading = heading
        self.fence = fence
        self.language = language
        self.indent = "".join([container.indent for container in containers])
        # A message that begins inside this block repeats all its markers, so that later indents stay valid.
        self.markers = "".join([container.marker for container in containers])

    @property
    def closer(self) -> str:
        """The text that closes the block's code fence, or "" if it has none."""
        return f"\n{self.indent}{self.fence}" if self.fence else ""


@dataclass(slots=True)
class Layout:
    """Collects pieces, working out what joins each one to the piece before it."""

    pieces: list[Piece] = field(default_factory=list)
    _block: Block | None = None
    _last_text: str = ""
    work: int = 0  # the cost of making the pieces so far (see the `work` module)

    def fork(self) -> Self:
        """Return an empty layout that continues from this one, for a preview of unfinished text."""
        return type(self)(pieces=[], _block=self._block, _last_text=self._last_text)

    def has_begun(self, block: Block) -> bool:
        """Return whether this block is the one that text was last added to."""
        return block is self._block

    def add_text(self, block: Block, fragment: Fragment) -> None:
        """Append a fragment of text to a block, after any line break and indent that it needs."""
        text, seam = fragment.text, fragment.seam
        if block is not self._block:
            lead, seam = self._enter(block)
        elif seam is Seam.LINE:
            lead = _HARD_BREAK + block.indent
        elif self._joins_without_space(seam):
            lead = piece_separator(self._last_text, text)
        else:
            lead = " "
        self._last_text = text
        self._add(Piece(text, lead, block.markers, seam=seam, spans=fragment.spans, links=fragment.links))

    def _joins_without_space(self, seam: Seam) -> bool:
        """Return whether the seam is inside a word, or after a Chinese or Japanese sentence."""
        if seam is Seam.SENTENCE:
            return self._last_text[-1] in FULL_WIDTH_STOPS
        return seam is Seam.ANYWHERE

    def add_code(self, block: Block, text: str, *, newlines: int = 1, header: str = "") -> None:
        """Add code to a block, after `newlines` line breaks.

        `header`, such as a table's column titles, is repeated whenever this code has to open the fence.
        """
        newline = "\n" + block.indent
        opening = f"{block.fence}{block.language}\n{header}".replace("\n", newline)
        if block is not self._block:
            lead, seam = self._enter(block)
            lead += opening
        elif newlines:
            blank_lines = newline.rstrip(" ") * (newlines - 1)
            lead, seam = blank_lines + newline, Seam.LINE
        else:
            lead, seam = "", Seam.ANYWHERE
        self._add(Piece(text.replace("\n", newline), lead, block.markers + opening, block.closer, seam))

    def _add(self, piece: Piece) -> None:
        self.pieces.append(piece)
        self.work += piece_work(piece)

    def _enter(self, block: Block) -> tuple[str, Seam]:
        """Move to a new block. Returns the lead that separates it from the previous block, and the seam."""
        previous = self._block
        self._block = block
        if previous is None:
            return block.markers, Seam.BLOCK
        # Both blocks are inside the `kept` containers, and the `opened` containers begin with the new block.
        pairs = zip(previous.containers, block.containers, strict=False)
        shared = len([new for old, new in pairs if old is new])
        kept, opened = block.containers[:shared], block.containers[shared:]
        indent = "".join([container.indent for container in kept])
        in_item = any(container.marker != QUOTE_MARKER for container in kept)
        left_a_container = len(previous.containers) > shared
        next_item = bool(opened) and opened[0].follows and left_a_container
        # Only these markers can interrupt a paragraph; anything else needs a blank line.
        sublist = in_item and bool(opened) and opened[0].marker in (BULLET, "1. ")
        line_breaks = "\n" if next_item or sublist else f"\n{indent.rstrip(' ')}\n"
        new_markers = "".join([container.marker for container in opened])
        lead = previous.closer + line_breaks + indent + new_markers
        if previous.heading:
            return lead, Seam.WORD  # a poor place to split, so that a heading stays with its text
        if in_item:
            return lead, Seam.LINE
        if next_item or kept:  # between a list's items, or between blocks in one quote
            return lead, Seam.ITEM
        return lead, Seam.BLOCK
