"""Follows the block structure of streamed Markdown, and hands each line to the block it belongs to.

The output is a list of *pieces*, between which a long answer can be split into messages. A piece is *settled*
when no later source can change it. The *draft* is a preview of the source that is not settled yet.

Each line begins with a *head*: its indent and markers, such as `> 1. `. Once the head is complete, it decides
which *levels* (quotes and list items) are open, and which *leaf* (paragraph, code block or table) gets the
line. The rest of the line is passed to that leaf in *steps* of bounded length. The output does not depend on
how the source was divided into chunks.

The parsing effort for one answer is limited (see the `work` module). Source past that limit is shown
unparsed, in a code block.
"""

import re
from typing import NamedTuple

from bridge.chat.markdown import lines
from bridge.chat.markdown.characters import ZERO_WIDTH_SPACE, Cleaner, clean
from bridge.chat.markdown.code import Code, split_info
from bridge.chat.markdown.enclosed import LOOKAHEAD, Element, Enclosed, Fenced, Tag, read_tag
from bridge.chat.markdown.fragments import Fragment
from bridge.chat.markdown.layout import BULLET, QUOTE_MARKER, Block, Container, Layout, Nesting
from bridge.chat.markdown.lines import FILLER, QUOTE, LineKind, Opening, SourceLine, read_line
from bridge.chat.markdown.pieces import Piece, Seam
from bridge.chat.markdown.prose import Prose
from bridge.chat.markdown.tables import Table, column_alignments
from bridge.chat.markdown.work import (
    EARNED_BY_A_CHARACTER,
    FEED_WORK,
    FREE_REREADING,
    MAX_WORK,
    PLAIN_CHARACTERS_PER_UNIT,
    head_work,
)

_RULE = "─" * 12
_STEP = 1000  # a long line is taken in steps of one or two times this, so that no buffer is ever huge
_STEP_END = re.compile("[ |]")  # a step ends after a word or a table's cell, if it can
_LARGEST_NUMBER = 999_999_999  # the largest number that CommonMark allows for a list item


class _Draft(NamedTuple):
    """A preview of the source that is not settled yet."""

    pieces: list[Piece]
    may_end_message: bool


class _Level(NamedTuple):
    """An open quote or list item, as the source has it and as we write it."""

    source: Opening
    output: Container


class Rendering:
    """One answer's Markdown, rendered as it arrives.

    `pieces` holds what is settled. It only grows, and depends on the source alone.
    """

    def __init__(self) -> None:
        self._layout = Layout()
        self.pieces: list[Piece] = self._layout.pieces
        self._cleaner = Cleaner()
        self._levels: list[_Level] = []
        self._leaf: Prose | Code | Table | None = None
        self._unread = ""
        self._in_line = False  # the current line's head has been read
        self._step_length = 0  # how many characters the current step has taken; 0 between steps
        self._in_heading = False
        self._as_written: Code | None = None  # the code block for source past the work limit
        # A budget, in units of work, for parsing the same unsettled text again after each chunk. New text
        # adds to it. While it is used up, chunks are only buffered.
        self._credit: float = FREE_REREADING
        self._finished = False
        # The cached result of `_current_draft`, or None if it is out of date.
        self._draft: _Draft | None = _Draft(pieces=[], may_end_message=False)

    def feed(self, source: str) -> None:
        """Add the next chunk of the source."""
        if self._finished:
            raise ValueError("this rendering is finished")
        self._unread += self._cleaner.feed(source)
        self._credit += len(source) * EARNED_BY_A_CHARACTER
        if source and self._credit > 0:
            self._read()
            # Source that is still unread will be scanned again with the next chunk.
            self._credit -= FEED_WORK + len(self._unread) // PLAIN_CHARACTERS_PER_UNIT
            self._draft = None

    def draft(self) -> list[Piece]:
        """Return the pieces that are not settled yet but are safe to show."""
        return self._current_draft().pieces

    @property
    def at_rest(self) -> bool:
        """Whether a message could end here: the draft shows all the source, and ends a sentence or a line."""
        has_unread_source = self._unread.strip() or self._cleaner.half_pair  # or half a surrogate pair
        return self._current_draft().may_end_message and not has_unread_source

    def finish(self, *, cut_short: bool = False) -> None:
        """Settle everything. With `cut_short`, markup left open at the very end is closed or dropped."""
        if not self._finished:
            self.close_blocks(cut_short=cut_short)
            self._finished = True

    def close_blocks(self, *, cut_short: bool = False) -> None:
        """Settle everything as `finish` does, but allow more text, which starts outside any open block."""
        if not cut_short:
            self._unread += clean(self._cleaner.half_pair)
        self._read(ended=True)
        # An unfinished head may remain. If the answer was interrupted, drop it when it is only markup.
        markup = " \t`" if isinstance(self._leaf, Code) else lines.MARKUP
        content = self._unread.strip(markup) if cut_short else self._unread
        if content:
            self._begin_line(head=self._unread, rest="", tag=Tag.TEXT)
        self._close_leaf(cut_short=cut_short)
        self._cleaner = Cleaner()
        self._levels = []
        self._draft = _Draft(pieces=[], may_end_message=True)
        self._unread = ""
        self._in_line = False
        self._step_length = 0

    def _current_draft(self) -> _Draft:
        """Return the draft, making it again if source has been read since the last call."""
        if self._draft is None:
            preview = self._layout.fork()
            may_end_message = self._leaf.draft(preview) if self._leaf else True
            self._draft = _Draft(preview.pieces, may_end_message)
            self._credit -= preview.work
        return self._draft

    def _read(self, *, ended: bool = False) -> None:
        """Consume as much buffered source as possible. `ended` means that no more source will come."""
        text, at = self._unread, 0
        while at < len(text):
            # Check the limit only between steps, where the count doesn't depend on the chunk sizes.
            if self._step_length == 0 and self._layout.work > MAX_WORK:
                at = self._read_as_written(text, at)
            elif self._in_line:
                at = self._read_step(text, at)
            else:
                at = self._read_head(text, at, ended)
                if not self._in_line:  # the head is incomplete
                    break
        self._unread = text[at:]

    def _read_as_written(self, text: str, at: int) -> int:
        """Pass source on as code, once the work limit is reached. Returns the new position."""
        if self._as_written is None or self._leaf is not self._as_written:
            self._close_leaf()
            self._leaf = self._as_written = Code(self._layout, containers=())
        self._as_written.write(text[at : at + _STEP])
        return at + _STEP

    def _read_step(self, text: str, at: int) -> int:
        """Pass the next part of the current line to the open block. Returns the new position."""
        step_start = at - self._step_length  # negative if the step began in an earlier chunk
        limit = step_start + 2 * _STEP
        if gap := _STEP_END.search(text, max(at, step_start + _STEP), limit):
            limit = gap.end()
        part, newline, _ = text[at:limit].partition("\n")
        if part and self._leaf:
            self._leaf.write(part)
        if newline:
            self._end_line()
        at += len(part) + len(newline)
        step_ended = bool(newline) or at == limit
        self._step_length = 0 if step_ended else at - step_start
        return at

    def _read_head(self, text: str, at: int, ended: bool) -> int:
        """Read the markers that begin a line. Returns the new position, which is `at` if more is needed."""
        limit = at + lines.LONGEST_HEAD + 1  # the longest head, and the character after it
        newline = text.find("\n", at, limit)
        line_ended = newline >= 0
        line_start = text[at:newline] if line_ended else text[at:limit]
        length = lines.head_length(line_start)
        if length is not None:
            head, rest = line_start[:length], line_start[length]
        elif line_ended:  # the head is the whole line
            head, rest = line_start, ""
        else:
            return at
        tag = Tag.TEXT
        if rest == "<":
            tag_start = at + len(head)
            ahead = text[tag_start : tag_start + LOOKAHEAD]
            tag = read_tag(ahead, column=len(head.expandtabs(lines.TAB_WIDTH)), ended=ended)
        if not self._begin_line(head, rest, tag):
            return at
        self._layout.work += head_work(head)
        self._in_line = True
        # The head begins the line's first step. It counts as one character, however long it is, so that the
        # step has room left for the line's content.
        self._step_length = 1
        return at + len(head) + len(rest)

    def _end_line(self) -> None:
        was_closing_fence = isinstance(self._leaf, Fenced) and self._leaf.depth == 0
        if self._in_heading or was_closing_fence:
            self._close_leaf()
        elif self._leaf:
            self._leaf.end_line()
        self._in_line = False

    def _begin_line(self, head: str, rest: str, tag: Tag) -> bool:
        """Open or close blocks as a line's head requires. Returns False if more source is needed first.

        `rest` is the character after the head, or "" if the head is the whole line. `tag` says whether that
        character begins an XML-like element.
        """
        leaf = self._leaf
        # A fenced block or an XML-like element decides for itself whether the line belongs to it.
        if isinstance(leaf, Enclosed) and leaf.takes(head, rest):
            return True
        if tag is Tag.UNDECIDED:
            return False
        # `read_line` parses whole lines, but only the start of this one is known. So the placeholder word
        # FILLER stands in for the content: "> - " is parsed as "> - x". FILLER also serves as the previous
        # line if a paragraph is open, so that the parser can tell whether this line continues the paragraph.
        previous_line = FILLER if isinstance(leaf, Prose) and tag is Tag.TEXT else ""
        if rest:
            line = read_line(self._widths(), previous_line, head + FILLER)
            text = line.text.removesuffix(FILLER) + rest
        else:
            line = read_line(self._widths(), previous_line, head)
            text = line.text
        leaves_a_level = line.kept < len(self._levels)  # `kept` counts the levels that the line stays in
        if line.opened or leaves_a_level:
            self._close_leaf()
            self._change_levels(line)
        begins_with_element = tag is Tag.ELEMENT and text == "<"
        if begins_with_element and line.kind is LineKind.PARAGRAPH:
            self._open_element(head, line)
        elif not self._continue_leaf(line.kind, text, whole=not rest):
            self._close_leaf()
            self._open_leaf(line, text)
        return True

    def _continue_leaf(self, kind: LineKind, text: str, *, whole: bool) -> bool:
        """Add a line to the open paragraph, code block or table. Returns False if it doesn't belong there.

        `whole` means that `text` is the entire line, as it is for the `|---|` line under a table's header.
        """
        leaf = self._leaf
        if isinstance(leaf, Prose) and kind is LineKind.MORE_PARAGRAPH:
            header = leaf.last_line()
            alignments = column_alignments(header, text) if whole else []
            if alignments:
                leaf.close_before_last_line()
                self._leaf = Table(self._layout, self._containers(), header, alignments)
            else:
                leaf.write(text)
        elif isinstance(leaf, Prose) and kind is LineKind.UNDERLINE:
            title = leaf.last_line()
            if not title:  # the line above is already settled, so it can't become a heading
                return False
            leaf.close_before_last_line()
            self._open_heading(title)
        elif type(leaf) is Code:  # indented code; the subclasses have taken their own lines already
            if kind not in (LineKind.BLANK, LineKind.INDENTED_CODE):
                return False
            leaf.write(text)
        elif isinstance(leaf, Table) and kind is LineKind.PARAGRAPH and leaf.takes(text):
            leaf.write(text)
        else:
            return False
        return True

    def _open_leaf(self, line: SourceLine, text: str) -> None:
        """Start the block that a line begins. `text` is the line's content so far."""
        if line.kind is LineKind.PARAGRAPH:
            self._leaf = Prose(self._layout, self._containers())
            self._leaf.write(text)
        elif line.kind is LineKind.HEADING:
            self._open_heading(text)
        elif line.kind is LineKind.INDENTED_CODE:
            self._leaf = Code(self._layout, self._containers())
            self._leaf.write(text)
        elif line.kind is LineKind.FENCE:
            self._open_fence(line.fence, line.text, text)
        elif line.kind in (LineKind.RULE, LineKind.UNDERLINE):
            self._add_line(_RULE)  # also for an underline that came too late to make a heading
        elif any(opening.markup != QUOTE for opening in line.opened):
            self._add_line(ZERO_WIDTH_SPACE)  # an empty item keeps its number, as in the answer "42."

    def _open_heading(self, text: str) -> None:
        self._leaf = Prose(self._layout, self._containers(), heading=True)
        self._in_heading = True
        self._leaf.write(text)

    def _open_fence(self, fence: str, info: str, text: str) -> None:
        """Start a fenced code block. Words after the language become a caption above the block.

        `info` is what the parser found after the fence, and `text` is what the source has there.
        """
        # An opening fence's whole line is its head, unless it is longer than `lines.LONGEST_HEAD`. Only then
        # does `info` end in FILLER, and so differ from `text`. Such a line is code, not a language's name.
        if text != info:
            self._leaf = Fenced(self._layout, self._containers(), self._widths(), fence)
            self._leaf.write(text)
            return
        language, remark = split_info(info)
        if remark:
            caption = Prose(self._layout, self._containers())
            caption.write(remark)
            caption.close()
        self._leaf = Fenced(self._layout, self._containers(), self._widths(), fence, language)

    def _open_element(self, head: str, line: SourceLine) -> None:
        """Start showing an XML-like element as code, in the open block of elements if there is one."""
        if not isinstance(self._leaf, Element):
            self._close_leaf()
            self._leaf = Element(self._layout, self._containers(), self._widths())
        indent = "" if line.opened else lines.as_code(self._widths(), head)
        self._leaf.begin(indent + "<")

    def _add_line(self, text: str) -> None:
        self._layout.add_text(Block(self._containers()), Fragment(text, Seam.LINE))

    def _close_leaf(self, *, cut_short: bool = False) -> None:
        if self._leaf:
            self._leaf.close(cut_short=cut_short)
        self._leaf = None
        self._in_heading = False

    def _containers(self) -> Nesting:
        """Return the open quotes and list items, as the output has them."""
        return tuple([level.output for level in self._levels])

    def _widths(self) -> tuple[int, ...]:
        """Return the indent in the source of each open list item, and 0 for each open quote."""
        return tuple([level.source.width for level in self._levels])

    def _change_levels(self, line: SourceLine) -> None:
        """Close the quotes and list items that a line leaves, and open those that it begins."""
        # The outermost level that closes may be the previous item of the list that this line continues.
        sibling = self._levels[line.kept] if line.kept < len(self._levels) else None
        del self._levels[line.kept :]
        for opening in line.opened:
            self._levels.append(_Level(opening, _container(opening, sibling)))
            sibling = None


def _container(opening: Opening, sibling: _Level | None) -> Container:
    """Choose the output marker of a new quote or list item, given the item before it."""
    if opening.markup == QUOTE:
        return Container(QUOTE_MARKER)
    numbered = opening.number is not None
    if sibling:
        sibling_numbered = sibling.source.number is not None
        if sibling.source.markup == QUOTE or sibling_numbered != numbered:
            sibling = None  # this item begins a new list
    if not numbered:
        return Container(BULLET, follows=sibling is not None)
    if sibling is None:
        return Container(f"{opening.number}. ")
    # The previous item's marker is its number, a delimiter and a space, such as "3. ".
    marker = sibling.output.marker.rstrip()
    previous_number, delimiter = int(marker[:-1]), marker[-1]
    expected = min(previous_number + 1, _LARGEST_NUMBER)
    if opening.number in (expected, sibling.source.number):  # "1. 1. 1." counts up
        return Container(f"{expected}{delimiter} ", follows=True)
    # CommonMark ignores every number but a list's first. Changing the delimiter begins a new list.
    other_delimiter = ")" if delimiter == "." else "."
    return Container(f"{opening.number}{other_delimiter} ", follows=True)
