"""Defines `Shown`, our record of what Chat has confirmed of one turn (one request and its answer).

An answer is divided into parts, one message each. The current part is normally a stream: a message that grows
by appends until it is committed. The fallback is a draft: an ordinary message that we keep editing. Steps are
the lines that describe the assistant's tool calls. The progress line is a single temporary line that says
what the assistant is doing now, whereas steps stay in the finished answer.

This is stored in the database, so that another process can resume the answer after a crash. It therefore
holds only offsets into the answer's text and digests (hashes), and never the text itself.
"""

from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from typing import Annotated

from pydantic import TypeAdapter

from bridge.base.values import stored_as


class Mark(StrEnum):
    """Why the next part doesn't continue exactly where the visible text ends.

    The part starts by saying so.
    """

    NONE = ""
    REPEAT = "repeat"  # it may repeat some text
    CORRECTION = "correction"  # the assistant revised text that was already posted
    LOST = "lost"  # some text that was showing can't be recovered


class MessageForm(IntEnum):
    """How elaborate a message may be.

    Chat doesn't say why it finds a message invalid, so each refusal moves on to the next, simpler form.
    """

    FULL = 0
    HALF_SIZE = 1
    TEXT_ONLY = 2
    APOLOGY = 3  # only a sentence that says that the answer couldn't be shown


@dataclass(frozen=True)
class Part:
    """One message's share of the answer. It starts where the part before it ends."""

    end: int = 0  # an offset in the answer's rendered text
    digest: str = ""  # of its text
    steps: int = 0  # how many steps it and the parts before it show
    last: bool = False  # it ends the answer


@dataclass(frozen=True)
class Written:
    """Describes the content of an open stream, exactly as it was sent."""

    length: int = 0
    digest: str = ""
    steps: int = 0
    closer: str = ""  # the Markdown that closes whatever the text leaves open


@dataclass(frozen=True)
class Stream:
    """A stream message that is open in Chat."""

    name: str
    token: str  # from Chat's latest reply; the next write must carry it
    opened_at: float
    progress: str  # a digest of its progress line
    shows: Part | None = None  # how much of the answer it holds
    written: Written = Written()
    # Its token or its content is in doubt, so all we can do is delete it.
    unusable: Annotated[bool, stored_as("spoilt")] = False
    throttled: bool = False  # a 429 may have used up its token, so the next refusal doesn't count as a fault
    maybe_committed: bool = False  # a commit was sent, and its outcome is unknown
    maybe_deleted: bool = False  # a delete was sent, and its outcome is unknown


@dataclass(frozen=True)
class Draft:
    """An ordinary message that we edit: either the fallback for a stream, or a progress note.

    A progress note is a separate message that shows the turn's progress to people on phones, which show
    nothing of a stream until it is committed.
    """

    id: str
    part: int  # the index of the part that it shows
    # An edit may not add citations or source links, so we remember which the message was posted with.
    citations: tuple[str, ...] = ()  # the citations' ids
    sources: tuple[str, ...] = ()  # digests of the source links' URLs
    notified: bool = False  # posting it notified the person that the answer had ended
    confirmed: bool = False  # Chat has confirmed that it exists
    # An edit may still be on its way, and could undo any later one.
    late_edit_possible: Annotated[bool, stored_as("tainted")] = False
    shows: Part | None = None  # what it shows, or may show after an unclear write
    has_text: bool = False  # it certainly holds some of the answer, and not only the progress line
    body: str = ""  # a digest of the whole message, or empty if that is unknown
    edited_at: float = 0


@dataclass(frozen=True)
class Shown:
    """The state of all of one turn's messages in Chat."""

    thread: str = ""
    streams: bool = True  # false once the turn has switched to the fallback
    parts: tuple[Part, ...] = ()
    stream: Stream | None = None
    draft: Draft | None = None
    leftovers: tuple[Draft, ...] = ()  # drafts that are no longer needed, and are still to be tidied up
    messages: int = 0  # how many message ids have been used
    mark: Mark = Mark.NONE
    form: MessageForm = MessageForm.FULL
    # How often the size limit of a text-only part has been halved. Smaller parts deliver more of the text
    # that comes before whatever Chat refuses.
    halvings: int = 0
    stream_faults: int = 0  # how many streams have failed since the last commit
    # We assumed that an unconfirmed commit worked. In case it didn't, we still have to offer the person a
    # "Show again" button, which posts the answer anew.
    presumed_commit: bool = False
    phone_note: bool = True  # whether to post a progress note for phones; false once Chat has refused one
    unreachable: bool = False  # we have given up writing to Chat
    last_message: str = ""  # the name of the message that ends the answer, if it can take a card
    first_text_at: float | None = None  # when Chat first confirmed some of the assistant's text

    @property
    def latest_part(self) -> Part:
        """The latest finished part, or an empty one if there is none. The current part starts at its end."""
        return self.parts[-1] if self.parts else Part()

    @property
    def has_text(self) -> bool:
        """Whether Chat has confirmed any of the assistant's text."""
        in_stream = self.stream.shows if self.stream and not self.stream.unusable else None
        in_draft = self.draft.shows if self.draft and self.draft.confirmed and self.draft.has_text else None
        return any(part.end for part in (self.latest_part, in_stream, in_draft) if part)

    @property
    def done(self) -> bool:
        """Whether nothing is left to write, because the answer is whole and tidy or Chat can't be reached."""
        untidy = self.stream or self.draft or self.leftovers or self.presumed_commit
        return self.unreachable or (self.latest_part.last and not untidy)

    def with_part(self, part: Part) -> "Shown":
        """Return this state with one more finished part."""
        return replace(self, parts=(*self.parts, part), mark=Mark.NONE)

    def with_draft_retired(self) -> "Shown":
        """Return this state with the draft, if there is one, moved to the leftovers."""
        return replace(self, draft=None, leftovers=(*self.leftovers, self.draft)) if self.draft else self

    def to_json(self) -> str:
        """Return the JSON that is stored with the turn."""
        return _JSON.dump_json(self, by_alias=True).decode()

    @staticmethod
    def from_json(text: str) -> "Shown":
        """Read what `to_json` returned, in this version or an earlier one."""
        return _JSON.validate_json(text)


_JSON = TypeAdapter(Shown)
