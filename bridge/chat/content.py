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
        # The UTF-16 offset of each character that takes two units, such as an emoji.
        pairs = [match.start() + n for n, match in enumerate(_SURROGATE_PAIR.finditer(self.text))]

        def reading(wide: list[int]) -> list[Placed]:
            """Convert offsets to code points, by subtracting one for each earlier offset in `wide`."""
            edges = ((note.start_index, note.start_index + note.length, note) for note in self.annotations)
            return [Placed(a - bisect_left(wide, a), b - bisect_left(wide, b), note) for a, b, note in edges]

        best = max(reading(pairs), reading([]), key=lambda notes: sum(map(self._fit, notes)))
        return [Placed(min(a, len(self.text)), min(b, len(self.text)), note) for a, b, note in best]

    def _fit(self, placed: Placed) -> int:
        """Score how well an annotation's range fits the text, from 0 to 5."""
        text, (start, end, note) = self.text, placed
        if not start < end <= len(text):
            return 0
        if note.user_mention or note.slash_command:
            return 5 if text[start] in "@/" else 0
        # A chip loses a point for each edge that splits a word, and for each edge that is whitespace.
        inside_words = sum(at > 0 and text[at - 1 : at + 1].isalnum() for at in {start, end} - {len(text)})
        blank_edges = [edge for edge in (text[start], text[end - 1]) if edge.isspace()]
        return 5 - inside_words - len(blank_edges)

    @property
    def drive_links(self) -> dict[str, str]:
        """The title of each chip that is a Drive file, by the file's id."""
        found = {}
        for start, end, note in self.placed:
            link = note.rich_link_metadata
            if link.drive_link_data or link.rich_link_type == "DRIVE_FILE":
                file = (link.drive_link_data or _DriveLink()).drive_data_ref.drive_file_id or link.uri
                title = self.text[start : min(end, start + _MAX_LABEL)]
                found[file] = title.strip(f" {PLACEHOLDERS}") or link.uri
        return found

    def whole(self) -> Writing:
        """Return the whole message with its styles."""
        return self._read([])

    def addressed_to_us(self) -> tuple[str, Writing]:
        """Return the message without the app's mention or command, as plain text and with its styles."""
        calls = [StyledRange(a, b, ChatStyle.OMITTED) for a, b, note in self.placed if note.calls_an_app]
        plain, arguments = Writing.of(self.text, calls).plain.strip(), self.argument_text
        if arguments is None or arguments.split() == plain.split():
            return trimmed(plain), self._read(calls)
        # The annotations don't explain what Chat removed to make `argumentText`. Usually it removed one
        # range, so look for that range by comparing the two texts.
        plain = arguments.strip()
        differences = (n for n, (a, b) in enumerate(zip(self.text, arguments, strict=False)) if a != b)
        start = 0 if self.text.rstrip().endswith(plain) else next(differences, len(arguments))
        end = len(self.text.rstrip()) - len(arguments[start:].strip())
        if start <= end and self.text[end:].strip() == arguments[start:].strip():
            end = start + len(self.text[start:end].rstrip())
            return trimmed(plain), self._read([StyledRange(start, end, ChatStyle.OMITTED)])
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
        if isinstance(styles, StyledText):
            return _reconciled(Writing.of(self.text, [*omitted, *self._chips([])]), styles)
        return Writing.of(self.text, [*omitted, *styles, *self._chips(styles)])

    def _read_markdown(self, omitted: list[StyledRange], gaps: dict[int, int]) -> _Styles:
        """Read a `formattedText` that is Markdown, and align its styles with the text if possible."""
        styled = read_markdown(self.formatted_text, self.text, self._mention_names())
        call = self._leading_call(omitted)
        start = 0 if styled.text.startswith(call) else len(call)
        if self.text.strip() and (spans := transfer_styles(styled, self.text, gaps, start)) is not None:
            return spans
        # The words differ, so return the formatted text itself, without the calls.
        for span in omitted[:_MAX_CALLS]:
            call = self.text[span.start : span.end]
            if (found := styled.text.find(call)) >= 0:
                styled.spans.append(StyledRange(found, found + len(call), ChatStyle.OMITTED))
        return styled

    def _read_chat_markup(self, omitted: list[StyledRange], gaps: dict[int, int]) -> _Styles:
        """Read a `formattedText` in Chat's own markup, and align its styles with the text if possible."""
        text = self.text
        names = {user: f"<{user}>" for user in _USER.findall(text)} | self._mention_names()
        formatted = _USER.sub(lambda mention: names.get(mention[1], ""), self.formatted_text)
        # The words begin after the app's mention, and may begin with a bullet or a quote.
        call = self._leading_call(omitted)
        rest = formatted.removeprefix(call).lstrip(" ")
        start = len(text) - len(text[len(call) :].lstrip(" "))
        if text.strip() and (spans := spans_in(rest, text, gaps, start)) is not None:
            return spans
        # The words differ, so return the formatted text itself, without the calls.
        for span in omitted[:_MAX_CALLS]:
            formatted = formatted.replace(text[span.start : span.end], "", 1)
        formatted = formatted.strip()
        guess = without_markup(formatted)
        guessed = spans_in(formatted, guess, {})
        return StyledText(formatted, []) if guessed is None else StyledText(guess, guessed)

    def _leading_call(self, omitted: list[StyledRange]) -> str:
        """Return the app's mention or command, if the text begins with one."""
        return next((self.text[: span.end] for span in omitted if not span.start), "")

    def _mention_names(self) -> dict[str, str]:
        """Return how the text spells each mention, by the user's id."""
        names = {} if "<users/all>" in self.text else {"users/all": "@all"}
        for start, end, note in self.placed:
            if note.user_mention:
                names[note.user_mention.user.name] = self.text[start : min(end, start + _MAX_LABEL)]
        return names

    def _chips(self, spans: list[StyledRange]) -> list[StyledRange]:
        """Return a link for each smart chip. A chip that covers no text is shown as its address."""
        known = {span.value for span in spans if span.style is ChatStyle.LINK}.union(self.text.split())
        chips = []
        for start, end, note in self.placed:
            if address := note.rich_link_metadata.uri:
                chips.append(StyledRange(start, end, ChatStyle.LINK, address))
                if 0 < start == end and address not in known:
                    before, after = self.text[start - 1].strip(), self.text[start : start + 1].strip()
                    spaced = (" " if before else "") + address + (" " if after else "")
                    chips.append(StyledRange(start, end, ChatStyle.ADDED, spaced))
        return chips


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
    return Writing((*plain.runs, Passage(f"\n\n{FORMATTED}\n\n", {}), *formatted.runs), addresses)
