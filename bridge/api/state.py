"""Defines the typed values that a feature keeps in the database between one event and the next.

A `State` declares a kind of value, and a `Record` is one stored value of that kind. A record can have a card,
which is a Chat message that shows the record, and a timer, which runs a function at a set time. A session is
one conversation on the assistant's side, and a turn is one request in a session.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Generic, TypeVar

from bridge.base.values import Json, from_json, to_json
from bridge.model.people import Origin
from bridge.model.records import USUAL_LIFETIME, Delivery, RecordStatus, id_of_copy

T = TypeVar("T")

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


class Scope(Enum):
    """The owner of a record. Records are looked up within their owner, and deleted along with it."""

    CONVERSATION = auto()  # a thread or a direct chat, until /forget
    SPACE = auto()  # a space, until the Chat app is removed from it
    SHARED = auto()  # every space at once
    SESSION = auto()  # one session of the assistant; built-in features use it for records that turns create


@dataclass(frozen=True)
class State(Generic[T]):
    """Declares one kind of stored value.

    `shape` is a dataclass, which is stored as JSON. Old values must stay readable, so give a new field a
    default, and never change `name`.
    """

    name: str
    shape: type[T]
    scope: Scope = Scope.CONVERSATION
    # Seconds from `put` or `add` until a record is deleted. A record is kept while its timer is set.
    lifetime: float = USUAL_LIFETIME

    def encode(self, value: T) -> Json:
        """Return a value in its stored form, which names this state."""
        return to_json(value) | {"kind": self.name}

    def decode(self, stored: Json | None) -> T:
        """Return the value that `encode` stored."""
        return from_json(self.shape, stored)


@dataclass(frozen=True)
class CardDetails:
    """What the bridge knows about a record's card. Only built-in features need this."""

    request: str = ""  # the start of the request that led to the card
    answer: str = ""  # what the person wrote or chose on it
    is_copy: bool = False  # this is the copy that is shown in another space
    copy_ids: tuple[str, ...] = ()  # each derives from the record's id and the copy's space
    on_answer: bool = False  # the card is attached to the message of an answer, and isn't a message itself
    delivery: Delivery = Delivery.WAITING
    is_posted: bool = False


@dataclass(frozen=True)
class Record(Generic[T]):
    """One stored value of a `State`. To change it, pass a changed copy to `Transaction.update`."""

    id: str  # a button names its record by this
    state: State[T]
    value: T
    origin: Origin  # who it was stored for, and where
    created_at: float
    due_at: float | None = None  # when its timer runs or, if the state has no timer, when it expires
    status: RecordStatus = RecordStatus.OPEN
    outcome: str = ""  # how it ended, in words for people
    session: str = ""  # the session and the turn that created the record, if any
    turn: str = ""
    details: CardDetails = CardDetails()

    @property
    def is_open(self) -> bool:
        """Whether its buttons and its timer still work."""
        return self.status is RecordStatus.OPEN

    def is_shown_in(self, space: str) -> bool:
        """Return whether the record's card, or a copy of the card, is in that space."""
        id_of_copy_there = id_of_copy(self.id, space)
        return space == self.origin.space or id_of_copy_there in self.details.copy_ids

    def with_value(self, value: T) -> "Record[T]":
        """Return a copy that holds another value."""
        return replace(self, value=value)

    def with_timer(self, due_at: float | None) -> "Record[T]":
        """Return a copy whose timer runs at that time, or not at all for None."""
        return replace(self, due_at=due_at)

    def closed(self, outcome: str = "", *, answer: str | None = None) -> "Record[T]":
        """Return a closed copy. After an update, the card is drawn a last time and the value is erased.

        `answer`, if given, is what the person wrote or chose on the card.
        """
        details = self.details if answer is None else replace(self.details, answer=answer)
        return replace(self, status=RecordStatus.CLOSED, outcome=outcome, due_at=None, details=details)
