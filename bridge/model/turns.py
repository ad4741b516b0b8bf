"""Defines a turn, which is one request to the assistant together with its answer.

Each turn belongs to a session, which is one conversation on the assistant's side. During a turn the assistant
can ask for an approval or for answers. The bridge shows that question as a card, and a person's reply on the
card begins the next turn. `stored_as` gives a field's name in the stored JSON.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from bridge.assistant.history import Baseline
from bridge.base.values import Json, derived_id, stored_as
from bridge.model.people import Origin


class TurnKind(StrEnum):
    """What began a turn. A feature can add kinds of its own."""

    MESSAGE = "message"  # a person sent a message
    ANSWER = "answer"  # a person answered one of the assistant's cards
    REPORT = "report"  # background work ended, and the bridge tells the assistant so
    RECALL = "recall"  # a person asked to see an earlier answer again


@dataclass(frozen=True)
class StoredFile:
    """A file that was attached to a message. Only Chat has its content."""

    content_name: str
    content_type: str
    source: str  # Chat's name for where the file is kept, such as "DRIVE_FILE"
    attachment_data_ref: dict[str, str]  # holds its `resource_name`


@dataclass(frozen=True)
class Request:
    """What a turn sends to the assistant, with what the bridge must remember about it."""

    message: str = ""
    files: tuple[StoredFile, ...] = ()
    context_token: str = ""  # sent only if this is the session's first request
    fields: Json | None = None  # the rest of the request's body
    card: str = ""  # the id of the card that this request answers
    quote: str = ""  # the text that cards quote as the request, if that differs from `message`
    # For a kind of turn that a feature runs itself: describes the file to read from Cloud Storage.
    source: Annotated[Json | None, stored_as("document")] = None
    # Whether the answer replies to a command, where Chat may refuse to stream.
    by_command: bool = False
    # Notes to show under the answer, such as that an attachment couldn't be sent.
    remarks: Annotated[tuple[str, ...], stored_as("asides")] = ()
    app: str = ""  # the CX Agent Studio app that the request must go to, if it matters
    # The emails or ids of the people, besides the asker, whose words are in the request.
    contributors: Annotated[tuple[str, ...], stored_as("voices")] = ()
    decider: str = ""  # the email of whoever answered the card
    acknowledged: bool = False  # the space was busy, so the webhook has already replied with a receipt
    crowded: bool = False  # the space was so busy that the turn should write to Chat as little as possible
    is_follow_up: bool = False  # the session already had an answer when this turn was stored
    trace: str = ""  # the trace id of the HTTP request that stored the turn, for the turn's log lines
    arrived_at: float = 0  # when the webhook began to handle the person's event, or 0 if there was none

    @property
    def uses_storage(self) -> bool:
        """Whether the turn needs rights to Cloud Storage."""
        return bool(self.files or self.source)

    @property
    def answer(self) -> Json:
        """The request's reply to one of the assistant's cards, or an empty dict if it has none."""
        return dict((self.fields or {}).get("confirmationResponse", {}))

    @property
    def confirms(self) -> bool:
        """Whether the request approves a change."""
        return self.answer.get("confirmed") is True

    def digest(self, conversation_key: str) -> str:
        """Return an id that is the same for this question if it is typed again in that conversation."""
        file_names = [file.content_name for file in self.files]
        return derived_id(conversation_key, self.quote or self.message, file_names)


@dataclass(frozen=True)
class Turn:
    """A stored turn. Times are in Unix seconds."""

    id: str
    session: str
    kind: str
    origin: Origin
    request: Request | None  # erased once the turn has ended and can no longer be retried
    asked_at: float  # by Chat's clock, or 0 if the bridge began the turn itself
    received_at: float = 0  # by the bridge's clock
    started_at: float | None = None
    finished: bool = False
    sent: bool = False  # whether the request may have reached the assistant
    baseline: Baseline | None = None  # where the session's history ended before the request was sent
    stop: bool = False  # whether someone has asked to stop the turn
    repeated: bool = False  # whether the turn's one retry has been used
    shown: str | None = None  # how much of the answer Chat shows: a `turn.shown.Shown`, as JSON
    ending: str | None = None  # how the turn ended: the value of a `turn.endings.Ending`

    def again(self, turn_id: str, kind: str, request: Request, asked_at: float) -> "Turn":
        """Return a new turn for the same person, in the same session and thread."""
        return Turn(turn_id, self.session, kind, self.origin, request, asked_at, baseline=self.baseline)
