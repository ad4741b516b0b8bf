"""A turn: one request to the assistant, and its answer."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from bridge.assistant.history import Baseline
from bridge.base.values import Json, derived_id, stored_as
from bridge.model.people import Origin


class TurnKind(StrEnum):
    """What began a turn. A feature can add kinds of its own."""

    MESSAGE = "message"
    ANSWER = "answer"  # to a card of the assistant's
    REPORT = "report"  # that background work has ended
    RECALL = "recall"  # shows an earlier answer again


@dataclass(frozen=True)
class StoredFile:
    """A file that was attached to a message. Only Chat has its content."""

    content_name: str
    content_type: str
    source: str
    attachment_data_ref: dict[str, str]  # holds its `resource_name`


@dataclass(frozen=True)
class Request:
    """What a turn sends to the assistant, with what the bridge must remember about it."""

    message: str = ""
    files: tuple[StoredFile, ...] = ()
    context_token: str = ""  # sent only if this is the session's first request
    fields: Json | None = None  # the rest of the request's body
    card: str = ""  # the id of the record whose card this answers
    quote: str = ""  # what a card should quote, if not the message
    # For a feature's own kind of turn: the value that describes what it reads from Cloud Storage.
    source: Annotated[Json | None, stored_as("document")] = None
    by_command: bool = False  # Chat may refuse a stream in reply to a command
    # What the person must be told under the answer, about how the request was sent.
    remarks: Annotated[tuple[str, ...], stored_as("asides")] = ()
    app: str = ""  # set if the request must be about that app
    # The emails or ids of those whose words it carries, besides its asker.
    contributors: Annotated[tuple[str, ...], stored_as("voices")] = ()
    decider: str = ""  # the email of whoever answered the card
    acknowledged: bool = False  # its space was busy, so the webhook's reply said that it was received
    crowded: bool = False  # its space was so busy that the turn should make as few writes as it can
    is_follow_up: bool = False  # its session had been answered before, when the turn was stored
    trace: str = ""  # of the HTTP request that stored the turn, for its log lines

    @property
    def uses_storage(self) -> bool:
        """Whether the turn needs rights to Cloud Storage."""
        return bool(self.files or self.source)

    @property
    def answer(self) -> Json:
        """The answer that it gives to a card, if it gives one."""
        return dict((self.fields or {}).get("confirmationResponse", {}))

    @property
    def confirms(self) -> bool:
        """Whether it approves a change."""
        return self.answer.get("confirmed") is True

    def digest(self, conversation_key: str) -> str:
        """Return an id that is the same for this question if it is typed again in that conversation."""
        file_names = [file.content_name for file in self.files]
        return derived_id(conversation_key, self.quote or self.message, file_names)


@dataclass(frozen=True)
class Turn:
    """A stored turn. store/tables.py explains each field."""

    id: str
    session: str
    kind: str
    origin: Origin
    request: Request | None
    asked_at: float
    received_at: float = 0
    started_at: float | None = None
    finished: bool = False
    sent: bool = False
    baseline: Baseline | None = None
    stop: bool = False
    repeated: bool = False
    shown: str | None = None
    ending: str | None = None

    def again(self, turn_id: str, kind: str, request: Request, asked_at: float) -> "Turn":
        """Return a new turn for the same person, in the same session and thread."""
        return Turn(turn_id, self.session, kind, self.origin, request, asked_at, baseline=self.baseline)
