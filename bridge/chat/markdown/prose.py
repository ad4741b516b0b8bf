"""Renders a paragraph or a heading while its text streams in.

Source is buffered until it can be *settled*: parsed and added to the `Layout` for good, as pieces of output
between which messages can be split. A *cut* is the position up to which source is settled, and a *seam* is
the kind of boundary there. A *draft* is a temporary preview of the unsettled source.

Cuts are made at the end of a sentence or line, or between words in a long sentence, provided that no inline
construct (such as `**bold` or a link) is open there. Each choice looks at most one character past the cut, so
the output does not depend on how the stream was divided into chunks.
"""

import re

from bridge.chat.markdown.characters import FULL_WIDTH_STOPS, cluster_start
from bridge.chat.markdown.fragments import emboldened, fragments
from bridge.chat.markdown.inline import DELIMITERS, Run, parse, parse_cut_off
from bridge.chat.markdown.layout import Block, Layout, Nesting
from bridge.chat.markdown.literals import decided_length
from bridge.chat.markdown.pieces import Seam
from bridge.chat.markdown.work import text_work

_LONG_SENTENCE = 200  # after this many characters, a cut between words is tried too
_ENDING_WINDOW = 8  # how many final characters are searched by the patterns that match a text's end
_MAX_UNSETTLED = 2000  # how many characters to wait for an inline construct to close

# What must follow a cut. The text after a cut may begin a message, where these characters would be markup.
_NEXT = r"(?=[^\s#>+=|:-])"
# A sentence's final punctuation (but not that of "e.g."), any closing quotes or markers, and the spaces
# after.
_SENTENCE_CUT = re.compile(
    rf"""[.!?…](?<!\.\w\.)[)"'\u201d\u2019*_]{{0,3}} +{_NEXT}|[{FULL_WIDTH_STOPS}](?=[^\W_])"""
)
_WORD_CUT = re.compile(rf" {_NEXT}")
_LAST_WORD_CUT = re.compile(r".*\s(?=\S)", re.DOTALL)
# Text that ends with a sentence's or a clause's punctuation, in any of several scripts.
_SENTENCE_END = re.compile(rf"""[.!?:;…{FULL_WIDTH_STOPS}\uff1a\u061f\u0964][)"'\u201d\u2019\u300d]*\Z""")
_CLOSING_HASHES = re.compile(r"(?:^|[ \t])#+\Z")
# The open delimiters that are closed before a forced cut and reopened after it: bold, strikethrough and code.
_WORTH_CARRYING = re.compile(r"(?:\*{2,3}|~~)?`{0,3}")
# Endings that the next character may turn into an image, a URL or a file's name.
_UNDECIDED_SOURCE = re.compile(
    r"(?:(?<![^\s(\[*_])!|(?<![a-z0-9])h(?:t(?:t(?:ps?(?::/?)?)?)?)?|(?<!\*)[*_][./])\Z", re.IGNORECASE
)
# A number such as "1.", whose punctuation needs an escape only if a space follows.
_BARE_NUMBER = re.compile(r"\d{1,9}[.)]\s*")
# Whitespace, and the characters whose escaping depends on the next character.
_ESCAPED_BY_CONTEXT = " \t*_~<\\"


class Prose:
    """One paragraph or heading."""

    def __init__(self, layout: Layout, containers: Nesting, *, heading: bool = False) -> None:
        self._layout = layout
        self._block = Block(containers, heading=heading)
        self._source = ""  # the source that is not settled yet
        self._seam = Seam.LINE  # how that source joins the settled text
        self._next_try = 0  # no cut is tried before this position
        self._carried = False  # the source begins with delimiters that `_force_cut` reopened
        self._line_ended = False

    def write(self, text: str) -> None:
        """Add more source, and settle as much of it as possible."""
        if self._line_ended:
            self._line_ended = False
            self._source += "\n"
            self._try_cut(len(self._source), Seam.LINE)
        self._source += text
        while True:
            if cut := self._find_cut():
                position, seam = cut
                self._try_cut(position, seam)
            elif len(self._source) > _MAX_UNSETTLED:
                self._force_cut()
            else:
                return

    def end_line(self) -> None:
        """Note that the current line of source has ended."""
        # Don't settle it yet: the next line may turn this line into a heading or a table's header.
        self._line_ended = True

    def last_line(self) -> str:
        """Return the latest line if none of it is settled yet, and otherwise ""."""
        _, newline, line = self._source.rpartition("\n")
        source_begins_a_line = self._seam is Seam.LINE and not self._carried
        return line if newline or source_begins_a_line else ""

    def close_before_last_line(self) -> None:
        """Close the paragraph without its last line, which turned out to be a heading or a table's header."""
        self._source = self._source.rpartition("\n")[0]
        self.close()

    def close(self, *, cut_short: bool = False) -> None:
        """Settle all remaining source. `cut_short` means that the answer was interrupted here."""
        source = self._source.rstrip()
        if self._block.heading:
            source = _CLOSING_HASHES.sub("", source)
        self._layout.work += text_work(source)
        inline = parse_cut_off(source) if cut_short or self._carried else parse(source)
        self._add(self._layout, inline.runs)

    def draft(self, layout: Layout) -> bool:
        """Preview the unsettled source in `layout`, and return whether a message could end after it."""
        if self._block.heading:  # a heading is bold, so its closing stars would move with each word
            return False
        source = self._source + "\n" if self._line_ended else self._source
        decided = self._without_undecided_end(source)
        layout.work += text_work(source)
        inline = parse(decided)
        runs = inline.runs[: inline.open_from]  # all the runs, if no construct is open
        withheld = _withhold_undecided_escapes(runs)
        self._add(layout, runs)
        if decided != source or inline.has_open_construct or withheld:
            return False  # some of the source is not shown yet
        if self._line_ended:
            return True
        ending = runs[-1].text.rstrip()[-_ENDING_WINDOW:] if runs else ""
        return _SENTENCE_END.search(ending) is not None

    def _without_undecided_end(self, source: str) -> str:
        """Remove the characters at the end whose meaning depends on what comes next."""
        line = self.last_line()
        if line.startswith("|"):  # it may be a table's header
            return self._source.removesuffix(line)
        if self._line_ended:
            return source
        if undecided := _UNDECIDED_SOURCE.search(source, max(0, len(source) - _ENDING_WINDOW)):
            source = source[: undecided.start()]
        source = source[: decided_length(source)].rstrip(DELIMITERS)
        if _BARE_NUMBER.fullmatch(source):
            return source.rstrip()[:-1]  # "1." is shown as "1" for now
        return source

    def _find_cut(self) -> tuple[int, Seam] | None:
        """Return the next position at which text might be settled, and the kind of boundary there."""
        if self._block.heading:
            return None
        limit = _MAX_UNSETTLED + 1  # the patterns look at one character past the cut
        sentence = _SENTENCE_CUT.search(self._source, self._next_try, limit)
        word = _WORD_CUT.search(self._source, max(self._next_try, _LONG_SENTENCE), limit)
        # Take whichever cut comes first.
        if sentence and (word is None or sentence.end() <= word.end()):
            return sentence.end(), Seam.SENTENCE
        if word:
            return word.end(), Seam.WORD
        return None

    def _try_cut(self, end: int, seam: Seam) -> None:
        """Settle the source up to `end`, unless a construct is open there or it may be a table's header."""
        if end < self._next_try:
            return
        source = self._source[:end]
        self._layout.work += text_work(source)
        line = source.rpartition("\n")[2]
        # A table's header must stay unsettled until the next line. A long line with a stray pipe is prose.
        maybe_header = "|" in line and (line.startswith("|") or len(line) < _LONG_SENTENCE)
        inline = None if maybe_header else parse(source)
        if inline is None or inline.has_open_construct:
            # Each try parses from the start, so wait for a quarter more text, to keep the total work linear.
            self._next_try = end + end // 4
            return
        self._add(self._layout, inline.runs)
        self._advance(end, seam)

    def _force_cut(self) -> None:
        """Settle text that has waited too long for a construct to close.

        Open bold or code is closed, and reopened after the cut. Other open markup becomes text.
        """
        word = _LAST_WORD_CUT.match(self._source, _MAX_UNSETTLED // 2, _MAX_UNSETTLED + 1)
        end = word.end() if word else cluster_start(self._source, _MAX_UNSETTLED)
        source = self._source[:end]
        self._layout.work += text_work(source)
        inline = parse(source)
        carry = "".join(inline.unclosed)
        if carry and _WORTH_CARRYING.fullmatch(carry):
            closing_delimiters = carry[::-1]
            inline = parse(source.rstrip() + closing_delimiters)
        else:
            carry = ""
        if (
            not word and inline.runs and inline.runs[-1].bare
        ):  # the cut split a URL, so don't link to its half
            inline.runs[-1] = inline.runs[-1]._replace(url="", bare=False)
        self._add(self._layout, inline.runs)
        spaced = source[-1].isspace() or self._source[end].isspace()
        if source[-1] == "\n":
            seam = Seam.LINE
        elif spaced:
            seam = Seam.WORD
        else:
            seam = Seam.ANYWHERE
        self._advance(end, seam, carry)

    def _advance(self, end: int, seam: Seam, carry: str = "") -> None:
        """Drop the source up to `end`, which is now settled. `carry` has the delimiters to reopen."""
        self._source = carry + self._source[end:]
        self._seam = seam
        self._next_try = 0
        self._carried = bool(carry)

    def _add(self, layout: Layout, runs: list[Run]) -> None:
        """Write the runs (stretches of text in one style) as Markdown, and add that to `layout`."""
        if self._block.heading:
            runs = emboldened(runs)
        for fragment in fragments(runs, self._seam):
            layout.add_text(self._block, fragment)


def _withhold_undecided_escapes(runs: list[Run]) -> bool:
    """Remove trailing characters whose escaping depends on what follows. Returns whether there were any."""
    withheld = ""
    while runs and runs[-1].is_plain:
        text = runs[-1].text
        kept = text.rstrip(_ESCAPED_BY_CONTEXT)
        withheld += text[len(kept) :]
        if kept:
            runs[-1] = Run(kept)
            break
        runs.pop()
    return bool(withheld.strip())
