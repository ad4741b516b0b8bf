"""Reads the text and styles of an incoming message, which Chat spreads over four fields.

`text` has the characters as they were typed. `formattedText` adds styles and link addresses, either in
Markdown or in Chat's own markup. `argumentText` is the text without the app's mention. `annotations` give the
positions of mentions and smart chips (inline links to Drive files and the like).

`text` is taken as the true wording, and the styles of `formattedText` are aligned with it. The result is a
`Writing`: styled text that can be turned into Markdown for the assistant. In this file, a *call* is the
mention or slash command that addresses an app.
"""

import re
from bisect import bisect_left
from dataclasses import replace
from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import Field

from bridge.base.wire import Wire
from bridge.chat.markdown_styles import StyledText, read_markdown, transfer_styles
from bridge.chat.markup import spans_in, without_markup
from bridge.chat.writing import PLACEHOLDERS, ChatStyle, Passage, StyledRange, Writing, trimmed

MARKDOWN_SYNTAX = "MARKUP_SYNTAX_MARKDOWN"
FORMATTED = "The same message, as Chat formatted it:"

_USER = re.compile(r"<(users/[^\s<>]++)>")
_SURROGATE_PAIR = re.compile("[\U00010000-\U0010ffff]")
# Matches a word, or one symbol other than a bullet or a placeholder.
_WORDS = re.compile(rf"[^\W_]+|[^\s•{PLACEHOLDERS}]")
# The styles whose loss would change what a message means.
_MEANINGFUL = {ChatStyle.STRUCK, ChatStyle.LINK, ChatStyle.CODE, ChatStyle.BLOCK}
_PERFECT_FIT = 5  # the best score of an annotation's range; a chip can lose up to four points
_MAX_LABEL = 200  # characters kept of a chip's title or a mention's name
_MAX_CALLS = 5  # mentions of the app to search for; this bounds the work

# The result of reading `formattedText`: style ranges within the message's `text` or, if the two fields have
# different words, a separate text with its own ranges.
_Styles = list[StyledRange] | StyledText


class DriveRef(Wire):
    """A reference to a file in Google Drive."""

    drive_file_id: str = ""


class _DriveLink(Wire):
    drive_data_ref: DriveRef = DriveRef()


class _RichLink(Wire):
    uri: str = ""
    rich_link_type: str = ""
    drive_link_data: _DriveLink | None = None


class _User(Wire):
    name: str = ""
    type: str = ""


class _Mention(Wire):
    user: _User = _User()


class _Annotation(Wire):
    start_index: Annotated[int, Field(ge=0)] = 0
    length: Annotated[int, Field(ge=0)] = 0
    user_mention: _Mention | None = None
    slash_command: Wire | None = None
    rich_link_metadata: _RichLink = _RichLink()

    @property
    def calls_an_app(self) -> bool:
        return bool(self.slash_command or (self.user_mention and self.user_mention.user.type == "BOT"))


class Placed(NamedTuple):
    """An annotation, with the range of the text that it covers, in code points."""

    start: int
    end: int
    note: _Annotation


class Content(Wire):
    """The text fields that Chat gives both for a message and for a copy of a quoted message."""

    text: str = ""
    formatted_text: str = ""
    markup_syntax: str = ""  # of `formatted_text`
    argument_text: str | None = None
    annotations: tuple[_Annotation, ...] = ()

    @property
    def is_markdown(self) -> bool:
        """Whether `formattedText` is Markdown. If the event doesn't say, a `<chat-user>` tag is the sign."""
        if self.markup_syntax in (MARKDOWN_SYNTAX, "MARKUP_SYNTAX_CHAT"):
            return self.markup_syntax == MARKDOWN_SYNTAX
        return "<chat-user" in self.formatted_text and "<chat-user" not in self.text

    @cached_property
    def placed(self) -> list[Placed]:
        """The annotations, each with its range of the text.

        Google doesn't say whether offsets count UTF-16 units or code points. Both interpretations are scored,
        and the one that fits the text better is used.
        """
        as_utf16 = self._place(_surrogate_pair_offsets(self.text))
        as_code_points = self._place(pair_offsets=[])
        best = max(as_utf16, as_code_points, key=lambda placed: sum(map(self._fit, placed)))
        length = len(self.text)
        return [Placed(min(start, length), min(end, length), note) for start, end, note in best]

    def _place(self, pair_offsets: list[int]) -> list[Placed]:
        """Convert the annotations' offsets to code points.

        `pair_offsets` has the sorted offsets of the characters that were counted twice. Each of them moves
        all later offsets back by one: in "😀 @Bot", the mention's UTF-16 offset 3 becomes 2.
        """

        def in_code_points(offset: int) -> int:
            pairs_before = bisect_left(pair_offsets, offset)
            return offset - pairs_before

        return [
            Placed(in_code_points(note.start_index), in_code_points(note.start_index + note.length), note)
            for note in self.annotations
        ]

    def _fit(self, placed: Placed) -> int:
        """Score how well an annotation's range fits the text, from 0 to _PERFECT_FIT."""
        text = self.text
        start, end, note = placed
        if not start < end <= len(text):
            return 0
        if note.user_mention or note.slash_command:
            return _PERFECT_FIT if text[start] in "@/" else 0
        # A chip loses a point for each edge that splits a word, and for each edge that is whitespace.
        edges_in_words = [edge for edge in (start, end) if _splits_word(text, edge)]
        blank_edges = [character for character in (text[start], text[end - 1]) if character.isspace()]
        return _PERFECT_FIT - len(edges_in_words) - len(blank_edges)

    @property
    def drive_links(self) -> dict[str, str]:
        """The title of each chip that is a Drive file, by the file's id."""
        found = {}
        for start, end, note in self.placed:
            link = note.rich_link_metadata
            if link.drive_link_data or link.rich_link_type == "DRIVE_FILE":
                drive_data = link.drive_link_data or _DriveLink()
                file = drive_data.drive_data_ref.drive_file_id or link.uri
                title = self.text[start : min(end, start + _MAX_LABEL)]
                found[file] = title.strip(f" {PLACEHOLDERS}") or link.uri
        return found

    def whole(self) -> Writing:
        """Return the whole message with its styles."""
        return self._read(omitted=[])

    def addressed_to_us(self) -> tuple[str, Writing]:
        """Return the message without the app's mention or command, as plain text and with its styles."""
        calls = [
            StyledRange(start, end, ChatStyle.OMITTED)
            for start, end, note in self.placed
            if note.calls_an_app
        ]
        plain = Writing.of(self.text, calls).plain.strip()
        arguments = self.argument_text
        if arguments is None or arguments.split() == plain.split():
            return trimmed(plain), self._read(omitted=calls)
        # The annotations don't explain what Chat removed to make `argumentText`. Usually it is one range.
        plain = arguments.strip()
        if removed := _removed_range(self.text, arguments):
            return trimmed(plain), self._read(omitted=[removed])
        # Chat removed several ranges. Use `argumentText`, in which the annotations' offsets are not valid.
        chips = tuple(note.model_copy(update={"start_index": 0, "length": 0}) for note in self.annotations)
        shortened = Content(
            text=plain,
            formatted_text=self.formatted_text,
            markup_syntax=self.markup_syntax,
            annotations=chips,
        )
        return trimmed(plain), shortened.whole()

    def _read(self, omitted: list[StyledRange]) -> Writing:
        """Apply the styles of `formattedText` to the text, and leave out the `omitted` ranges."""
        # Gaps are the ranges of `text` that `formattedText` may lack or spell differently, as start: end.
        gaps = {start: end for start, end, _ in self.placed if start < end}
        gaps |= {span.start: span.end for span in omitted if span.start < span.end}
        read = self._read_markdown if self.is_markdown else self._read_chat_markup
        styles = read(omitted, gaps)
        if isinstance(styles, StyledText):  # the two fields have different words
            unstyled = Writing.of(self.text, [*omitted, *self._chips(styles=[])])
            return _reconciled(unstyled, styles)
        return Writing.of(self.text, [*omitted, *styles, *self._chips(styles)])

    def _read_markdown(self, omitted: list[StyledRange], gaps: dict[int, int]) -> _Styles:
        """Read a `formattedText` that is Markdown, and align its styles with the text if possible."""
        styled = read_markdown(self.formatted_text, self.text, self._mention_names())
        call = self._leading_call(omitted)
        # If the Markdown lacks the app's mention, begin matching after the mention.
        start = 0 if styled.text.startswith(call) else len(call)
        if self.text.strip():
            spans = transfer_styles(styled, self.text, gaps, start)
            if spans is not None:
                return spans
        # The words differ, so return the formatted text itself, without the calls.
        for span in omitted[:_MAX_CALLS]:
            call = self.text[span.start : span.end]
            found = styled.text.find(call)
            if found >= 0:
                styled.spans.append(StyledRange(found, found + len(call), ChatStyle.OMITTED))
        return styled

    def _read_chat_markup(self, omitted: list[StyledRange], gaps: dict[int, int]) -> _Styles:
        """Read a `formattedText` in Chat's own markup, and align its styles with the text if possible."""
        text = self.text
        # Spell each `<users/ID>` as the text does: as a name, or unchanged if the person typed the tag.
        names = {user: f"<{user}>" for user in _USER.findall(text)} | self._mention_names()
        formatted = _USER.sub(lambda mention: names.get(mention[1], ""), self.formatted_text)
        # The words begin after the app's mention, and may begin with a bullet or a quote.
        call = self._leading_call(omitted)
        rest = formatted.removeprefix(call).lstrip(" ")
        text_after_call = text[len(call) :].lstrip(" ")
        if text.strip():
            spans = spans_in(rest, text, gaps, start=len(text) - len(text_after_call))
            if spans is not None:
                return spans
        # The words differ, so return the formatted text itself, without the calls.
        for span in omitted[:_MAX_CALLS]:
            formatted = formatted.replace(text[span.start : span.end], "", 1)
        formatted = formatted.strip()
        guess = without_markup(formatted)
        guessed = spans_in(formatted, guess, gaps={})
        return StyledText(formatted, []) if guessed is None else StyledText(guess, guessed)

    def _leading_call(self, omitted: list[StyledRange]) -> str:
        """Return the app's mention or command, if the text begins with one."""
        return next((self.text[: span.end] for span in omitted if span.start == 0), "")

    def _mention_names(self) -> dict[str, str]:
        """Return how the text spells each mention, by the user's id."""
        # A mention of everyone is spelled "@all", unless the person typed its tag as text.
        names = {} if "<users/all>" in self.text else {"users/all": "@all"}
        for start, end, note in self.placed:
            if note.user_mention:
                names[note.user_mention.user.name] = self.text[start : min(end, start + _MAX_LABEL)]
        return names

    def _chips(self, styles: list[StyledRange]) -> list[StyledRange]:
        """Return a link for each smart chip.

        A chip that covers no text is shown as its address, unless the text or `styles` has that already.
        """
        known = {span.value for span in styles if span.style is ChatStyle.LINK}.union(self.text.split())
        chips = []
        for start, end, note in self.placed:
            address = note.rich_link_metadata.uri
            if not address:
                continue
            chips.append(StyledRange(start, end, ChatStyle.LINK, address))
            # An empty range at 0 is the default for a chip with no position. `Writing` lists the address of
            # such a chip after the text.
            has_position = start > 0
            if start == end and has_position and address not in known:
                space_before = " " if self.text[start - 1].strip() else ""
                space_after = " " if self.text[start : start + 1].strip() else ""
                chips.append(StyledRange(start, end, ChatStyle.ADDED, space_before + address + space_after))
        return chips


def _surrogate_pair_offsets(text: str) -> list[int]:
    """Return the UTF-16 offset of each character that takes two UTF-16 units, such as an emoji."""
    pairs = _SURROGATE_PAIR.finditer(text)
    return [pair.start() + pairs_before for pairs_before, pair in enumerate(pairs)]


def _splits_word(text: str, position: int) -> bool:
    """Return whether the position has a letter or a digit on both sides."""
    return 0 < position < len(text) and text[position - 1].isalnum() and text[position].isalnum()


def _removed_range(text: str, shortened: str) -> StyledRange | None:
    """Return the one range whose removal turns `text` into `shortened`, or None if there is no such range.

    For "ask @Bot why" and "ask  why", the range is that of "@Bot". It begins where the two texts first
    differ, and ends where the rest of `shortened` ("why") begins in `text`, less any whitespace.
    """
    removed_from_front = text.rstrip().endswith(shortened.strip())
    start = 0 if removed_from_front else _first_difference(text, shortened)
    rest = shortened[start:].strip()
    rest_start = len(text.rstrip()) - len(rest)
    if rest_start < start or text[rest_start:].strip() != rest:
        return None
    removed = text[start:rest_start].rstrip()
    return StyledRange(start, start + len(removed), ChatStyle.OMITTED)


def _first_difference(text: str, shortened: str) -> int:
    """Return the first index at which the texts differ, or the length of `shortened` if there is none."""
    for index, (left, right) in enumerate(zip(text, shortened, strict=False)):
        if left != right:
            return index
    return len(shortened)


def _reconciled(plain: Writing, styled: StyledText) -> Writing:
    """Choose between a `text` and a `formattedText` whose words differ, so that nothing is lost."""
    formatted = Writing.of(*styled)
    addresses = tuple(dict.fromkeys(plain.addresses + formatted.addresses))
    # Check whether the plain words are a subsequence of the formatted words: `in` consumes the iterator.
    words = iter(_WORDS.findall(formatted.markdown))
    if all(word in words for word in _WORDS.findall(plain.plain)):
        return replace(formatted, addresses=addresses)
    if not any(span.style in _MEANINGFUL for span in styled.spans):
        return plain
    # Each version has something that the other lacks, so the assistant gets both.
    caption = Passage(f"\n\n{FORMATTED}\n\n", styles={})
    return Writing((*plain.runs, caption, *formatted.runs), addresses)
