"""Renders a code block while its text streams in.

The code is added to a `Layout` as *pieces*: units of output between which an answer can be split into
messages. Each line that is ended with `end_line` becomes a piece, and a very long line becomes several. Lines
that are passed to `write` together with their newlines share pieces. To *defuse* a fence or one of Chat's
tags (such as a mention) is to insert a zero-width space, so that Chat shows it as text.
"""

import re

from bridge.chat.markdown.characters import ZERO_WIDTH_SPACE, cluster_start
from bridge.chat.markdown.escaping import TAG_LENGTH, defuse, may_be_tag
from bridge.chat.markdown.layout import Block, Layout, Nesting

FENCE = "```"

_LONGEST_SLICE = 400  # the most characters of a long line that go in one piece
_MAX_NEWLINES = 8  # consecutive newlines are capped, since they count towards the next piece's size
_LANGUAGE = re.compile(r"\s*([A-Za-z0-9_+#.-]{1,30})(?:\s+|$)")


def split_info(info: str) -> tuple[str, str]:
    """Split the text after an opening fence into the language and whatever follows it."""
    if language := _LANGUAGE.match(info):
        return language[1], info[language.end() :]
    return "", info.strip()


def with_fences_defused(fence: str, code: str) -> str:
    """Put a zero-width space before each line of code that would close the fence around it."""
    if fence not in code:
        return code
    start_of_closing_line = rf"(?m)^(?=[ \t]*{fence}`*[ \t]*$)"
    return re.sub(start_of_closing_line, ZERO_WIDTH_SPACE, code)


class Code:
    """One code block. `containers` are the quotes and list items that it is inside."""

    def __init__(self, layout: Layout, containers: Nesting, fence: str = FENCE, language: str = "") -> None:
        self._layout = layout
        self._block = Block(containers, fence=fence, language=language)
        self._line = ""  # code that has not been added to the layout yet
        self._newlines = 1  # how many newlines go before that code

    def write(self, text: str) -> None:
        """Buffer more code, and add slices of it to the layout while the buffer is too long."""
        self._line += text
        while len(self._line) > _LONGEST_SLICE + TAG_LENGTH:
            end, at_newline = self._end_of_slice()
            code = self._line[:end]
            if code.strip():  # blank slices are dropped, or a whole message could be blank
                self._add(self._layout, code)
                self._newlines = 1 if at_newline else 0
            self._line = self._line[end + 1 :] if at_newline else self._line[end:]

    def _end_of_slice(self) -> tuple[int, bool]:
        """Return where to cut the buffer, and whether there is a newline at that position."""
        newline = self._line.rfind("\n", 0, _LONGEST_SLICE)
        if newline > 0:
            return newline, True
        end = cluster_start(self._line, _LONGEST_SLICE)  # so as not to split an emoji or an accented letter
        # Cut before a nearby `<`, since a tag that is split between pieces would not be defused.
        bracket = self._line.rfind("<", end - TAG_LENGTH, end)
        if bracket > 0:
            end = bracket
        return end, False

    def end_line(self) -> None:
        """Finish the current line of code. Blank lines are only counted until more code follows."""
        if self._line:
            self._add(self._layout, self._line)
            self._newlines = 0
        self._line = ""
        self._newlines = min(self._newlines + 1, _MAX_NEWLINES)

    def close(self, *, cut_short: bool = False) -> None:
        """End the block. `cut_short` means that the answer was interrupted here."""
        self.end_line()
        if self._block.language and not self._layout.has_begun(self._block) and not cut_short:
            # The block is empty, so show the word that was taken for its language: it may be the content.
            self._layout.add_code(Block(self._block.containers, fence=FENCE), self._block.language)

    def draft(self, layout: Layout) -> bool:
        """Add the unfinished line to the preview `layout`, and return whether a message could end here."""
        before, bracket, after = self._line.rpartition("<")
        # Hold back an ending that may turn out to be one of Chat's tags.
        shown = before if bracket and may_be_tag(bracket + after) else self._line
        if shown.strip():
            self._add(layout, shown)
        return not self._line

    def _add(self, layout: Layout, code: str) -> None:
        inert = with_fences_defused(self._block.fence, defuse(code))
        layout.add_code(self._block, inert, newlines=self._newlines)
