"""What Chat has confirmed of one turn. This is stored, so it holds offsets and digests and never text."""

from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum

from pydantic import TypeAdapter


class Mark(StrEnum):
    """Why the next part may not follow on from what the person has already seen."""

    NONE = ""
    REPEAT = "repeat"
    CORRECTION = "correction"
    LOST = "lost"


class Richness(IntEnum):
    """Chat doesn't say why it finds a message invalid, so each refusal moves on to a simpler form."""

    FULL = 0
    HALF_SIZE = 1
    TEXT_ONLY = 2
    APOLOGY = 3


@dataclass(frozen=True)
class Part:
    """One message's share of the answer. It starts where the part before it ends."""

    end: int = 0
    digest: str = ""
    steps: int = 0
    last: bool = False


@dataclass(frozen=True)
class Written:
    """The content of an open stream, exactly as sent."""

    length: int = 0
    digest: str = ""
    steps: int = 0
    closer: str = ""  # the markup that would end it well


@dataclass(frozen=True)
class Stream:
    name: str
    token: str
    opened_at: float
    progress: str  # a digest
    shows: Part | None = None
    written: Written = Written()
    spoilt: bool = False  # its token or its content is in doubt, so all we can do is delete it
    throttled: bool = False  # a 429 may have used up its token, which is no fault of streams
    maybe_committed: bool = False
    maybe_deleted: bool = False


@dataclass(frozen=True)
class Draft:
    """An ordinary message that we edit: the fallback's live message, or the progress note for phones."""

    id: str
    part: int  # how many parts stood before it
    citations: tuple[str, ...] = ()  # an edit can't be relied on to add citations or sources
    sources: tuple[str, ...] = ()  # digests of their URLs
    notified: bool = False  # of the answer's end
    confirmed: bool = False  # until then it may or may not exist
    tainted: bool = False  # an edit may still be on its way, and could undo any later one
    shows: Part | None = None  # or may, after an unclear write
    has_text: bool = False  # it surely holds some of the answer, and not the progress line
    body: str = ""  # a digest; empty when unknown
    edited_at: float = 0


@dataclass(frozen=True)
class Shown:
    thread: str = ""
    streams: bool = True
    parts: tuple[Part, ...] = ()
    stream: Stream | None = None
    draft: Draft | None = None
    leftovers: tuple[Draft, ...] = ()  # drafts that are no longer needed
    messages: int = 0  # how many message ids are spent
    mark: Mark = Mark.NONE
    form: Richness = Richness.FULL
    halvings: int = 0  # of a text-only part, to deliver what comes before the text that Chat refuses
    stream_faults: int = 0  # since the last commit
    presumed_commit: bool = False  # the person has yet to be offered Show again
    phone_note: bool = True  # false once Chat has refused one
    unreachable: bool = False
    last_message: str = ""  # the name of the one that ends the answer, if it can take a card
    first_text_at: float | None = None  # when Chat first confirmed some of the assistant's text

    @property
    def sealed(self) -> Part:
        """Where the next part starts."""
        return self.parts[-1] if self.parts else Part()

    @property
    def has_text(self) -> bool:
        """Whether Chat has confirmed any of the assistant's text."""
        in_stream = self.stream.shows if self.stream and not self.stream.spoilt else None
        in_draft = self.draft.shows if self.draft and self.draft.confirmed and self.draft.has_text else None
        return any(part.end for part in (self.sealed, in_stream, in_draft) if part)

    @property
    def done(self) -> bool:
        untidy = self.stream or self.draft or self.leftovers or self.presumed_commit
        return self.unreachable or (self.sealed.last and not untidy)

    def with_part(self, part: Part) -> "Shown":
        return replace(self, parts=(*self.parts, part), mark=Mark.NONE)

    def with_draft_retired(self) -> "Shown":
        return replace(self, draft=None, leftovers=(*self.leftovers, self.draft)) if self.draft else self

    def to_json(self) -> str:
        return _JSON.dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "Shown":
        return _JSON.validate_json(text)


_JSON = TypeAdapter(Shown)
