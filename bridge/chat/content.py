"""What a message says. Chat gives it in four fields, and none of them has it all."""

import re
from bisect import bisect_left
from dataclasses import replace
from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import Field

from bridge.base.wire import Wire
from bridge.chat.markup import spans_in, without_markup
from bridge.chat.writing import PLACEHOLDERS, ChatStyle, Passage, StyledRange, Writing

FORMATTED = "The same message, as Chat formatted it:"

_USER = re.compile(r"<(users/[^\s<>]++)>")
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_WORDS = re.compile(rf"[^\W_]+|[^\s•{PLACEHOLDERS}]")
_MEANINGFUL = {ChatStyle.STRUCK, ChatStyle.LINK, ChatStyle.CODE, ChatStyle.BLOCK}


class DriveRef(Wire):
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
    """An annotation, with its place in code points."""

    start: int
    end: int
    note: _Annotation


class Content(Wire):
    text: str = ""
    formatted_text: str = ""
    argument_text: str | None = None
    annotations: tuple[_Annotation, ...] = ()

    @cached_property
    def placed(self) -> list[Placed]:
        """Offsets may count UTF-16 units or code points. The reading that fits the text better is taken."""
        pairs = [match.start() + n for n, match in enumerate(_TWO_UNITS.finditer(self.text))]

        def reading(wide: list[int]) -> list[Placed]:
            edges = ((note.start_index, note.start_index + note.length, note) for note in self.annotations)
            return [Placed(a - bisect_left(wide, a), b - bisect_left(wide, b), note) for a, b, note in edges]

        best = max(reading(pairs), reading([]), key=lambda notes: sum(map(self._fit, notes)))
        return [Placed(min(a, len(self.text)), min(b, len(self.text)), note) for a, b, note in best]

    def _fit(self, placed: Placed) -> int:
        text, (start, end, note) = self.text, placed
        if not start < end <= len(text):
            return 0
        if note.user_mention or note.slash_command:
            return 5 * (text[start] in "@/")
        inside_words = sum(at > 0 and text[at - 1 : at + 1].isalnum() for at in {start, end} - {len(text)})
        return 5 - inside_words - text[start].isspace() - text[end - 1].isspace()

    @property
    def drive_links(self) -> dict[str, str]:
        """The title of each chip that is a Drive file, by the file's id."""
        found = {}
        for start, end, note in self.placed:
            link = note.rich_link_metadata
            if link.drive_link_data or link.rich_link_type == "DRIVE_FILE":
                file = (link.drive_link_data or _DriveLink()).drive_data_ref.drive_file_id or link.uri
                found[file] = self.text[start : min(end, start + 200)].strip(f" {PLACEHOLDERS}") or link.uri
        return found

    def whole(self) -> Writing:
        return self._read([])

    def addressed_to_us(self) -> tuple[str, Writing]:
        """Without the app's mention or command: as plain text, and with its styles."""
        calls = [StyledRange(a, b, ChatStyle.OMITTED) for a, b, note in self.placed if note.calls_an_app]
        plain, arguments = Writing.of(self.text, calls).plain.strip(), self.argument_text
        if arguments is None or arguments.split() == plain.split():
            return plain, self._read(calls)
        # No annotation says what Chat took out. Usually it is one stretch.
        plain = arguments.strip()
        differences = (n for n, (a, b) in enumerate(zip(self.text, arguments, strict=False)) if a != b)
        start = 0 if self.text.rstrip().endswith(plain) else next(differences, len(arguments))
        end = len(self.text.rstrip()) - len(arguments[start:].strip())
        if start <= end and self.text[end:].strip() == arguments[start:].strip():
            end = start + len(self.text[start:end].rstrip())
            return plain, self._read([StyledRange(start, end, ChatStyle.OMITTED)])
        chips = tuple(note.model_copy(update={"start_index": 0, "length": 0}) for note in self.annotations)
        return plain, Content(text=plain, formatted_text=self.formatted_text, annotations=chips).whole()

    def _read(self, omitted: list[StyledRange]) -> Writing:
        text, formatted = self.text, self._with_names()
        gaps = {start: end for start, end, _ in self.placed if start < end}
        gaps |= {span.start: span.end for span in omitted if span.start < span.end}
        # The words begin after the app's mention, and may begin with a bullet or a quote.
        call = next((text[: span.end] for span in omitted if not span.start), "")
        rest = formatted.removeprefix(call).lstrip(" ")
        start = len(text) - len(text[len(call) :].lstrip(" "))
        spans = spans_in(rest, text, gaps, start) if text.strip() else None
        writing = Writing.of(text, [*omitted, *(spans or ()), *self._chips(spans or [])])
        if spans is not None:
            return writing
        for span in omitted[:5]:
            formatted = formatted.replace(text[span.start : span.end], "", 1)
        guess = without_markup(formatted := formatted.strip())
        guessed = spans_in(formatted, guess, {})
        other = Writing.of(formatted if guessed is None else guess, guessed or ())
        addresses = tuple(dict.fromkeys(writing.addresses + other.addresses))
        words = iter(_WORDS.findall(other.markdown))
        if all(word in words for word in _WORDS.findall(writing.plain)):
            return replace(other, addresses=addresses)
        if not any(span.style in _MEANINGFUL for span in guessed or ()):
            return writing
        # Each has something that the other lacks.
        return Writing((*writing.runs, Passage(f"\n\n{FORMATTED}\n\n", {}), *other.runs), addresses)

    def _with_names(self) -> str:
        """`formattedText`, with mentions spelt as in the text."""
        names = {"users/all": "@all"} | {name: f"<{name}>" for name in _USER.findall(self.text)}
        for start, end, note in self.placed:
            if note.user_mention:
                names[note.user_mention.user.name] = self.text[start : min(end, start + 200)]
        return _USER.sub(lambda mention: names.get(mention[1], ""), self.formatted_text)

    def _chips(self, spans: list[StyledRange]) -> list[StyledRange]:
        known = {span.value for span in spans if span.style is ChatStyle.LINK}.union(self.text.split())
        chips = []
        for start, end, note in self.placed:
            if address := note.rich_link_metadata.uri:
                chips.append(StyledRange(start, end, ChatStyle.LINK, address))
                if 0 < start == end and address not in known:
                    before, after = self.text[start - 1].strip(), self.text[start : start + 1].strip()
                    spaced = f"{before and ' '}{address}{after and ' '}"
                    chips.append(StyledRange(start, end, ChatStyle.ADDED, spaced))
        return chips
