"""Typed state: what a feature keeps in the database between one event and the next."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Generic, TypeVar

from bridge.base.values import Json, derived_id, from_json, to_json
from bridge.model.people import Origin
from bridge.model.records import Delivery, RecordStatus

T = TypeVar("T")

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


class Scope(Enum):
    """What a piece of state belongs to. It is found from there, and it is deleted along with it."""

    CONVERSATION = auto()  # a thread or a direct chat, until /forget
    SPACE = auto()  # a space, until the Chat app is removed from it
    SHARED = auto()  # every space at once
    SESSION = auto()  # one session of the assistant; built-in features use it for what a turn leaves behind


@dataclass(frozen=True)
class State(Generic[T]):
    """Declares one kind of stored value.

    `shape` is a dataclass, which is stored as JSON. Old values must keep opening, so give a new field a
    default, and never change `name`.
    """

    name: str
    shape: type[T]
    scope: Scope = Scope.CONVERSATION
    lifetime: float = 7 * DAY  # seconds from `put` or `add`; a record whose timer is set outlives it

    def encode(self, value: T) -> Json:
        """Return a value in its stored form, which names this state."""
        return to_json(value) | {"kind": self.name}

    def decode(self, stored: Json | None) -> T:
        """Return the value that `encode` stored."""
        return from_json(self.shape, stored)


@dataclass(frozen=True)
class CardDetails:
    """What the relay knows about a record's card. Only built-in features need it."""

    request: str = ""  # the start of the request that led to the card
    answer: str = ""  # what the person wrote or chose on it
    is_copy: bool = False  # this is the copy that is shown in another space
    copy_ids: tuple[str, ...] = ()
    on_answer: bool = False  # it is a part of the assistant's answer, with no message of its own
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
    session: str = ""  # the assistant's session and the turn that left it behind, if one did
    turn: str = ""
    details: CardDetails = CardDetails()

    @property
    def is_open(self) -> bool:
        """Whether its buttons and its timer still work."""
        return self.status is RecordStatus.OPEN

    def is_shown_in(self, space: str) -> bool:
        """Return whether that space has its card, or a copy of it."""
        return space == self.origin.space or derived_id(self.id, space) in self.details.copy_ids

    def with_value(self, value: T) -> "Record[T]":
        """Return a copy that holds another value."""
        return replace(self, value=value)

    def with_timer(self, due_at: float | None) -> "Record[T]":
        """Return a copy whose timer runs at that time, or not at all for None."""
        return replace(self, due_at=due_at)

    def closed(self, outcome: str = "", *, answer: str | None = None) -> "Record[T]":
        """Return a closed copy. Its card is drawn once more, and then its value is erased."""
        details = self.details if answer is None else replace(self.details, answer=answer)
        return replace(self, status=RecordStatus.CLOSED, outcome=outcome, due_at=None, details=details)
