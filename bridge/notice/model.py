"""A notice is something that a turn leaves behind, and that changes later: by a click, or by time.

Like an answer, it has a wanted form (messages.py) and a shown one, and its job closes the difference. These
values are stored. What a notice quotes is wiped once its last form has been shown.
"""

import hashlib
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from bridge.assistant.events import Confirmation, Question
from bridge.assistant.pending import Pending

OPEN_SECONDS = 24 * 3600  # for a card that comes with no expiry


def derived_id(*parts: object, length: int = 12) -> str:
    """The same parts give the same id, so storing something a second time finds the first."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:length]


@dataclass(frozen=True)
class Origin:
    """Who asked, and where the reply goes."""

    space: str
    thread: str
    place: str  # the conversation
    anchor: str  # the message that a stream replies to; empty where streams can't work
    asker: str
    asker_name: str
    asker_email: str


@dataclass(frozen=True)
class Approval:
    request: Confirmation
    action: str  # the tool, in plain words
    kind: Literal["approval"] = "approval"


@dataclass(frozen=True)
class Form:
    questions: tuple[Question, ...]
    request: Confirmation | None = None  # without one, the answers go as a plain message
    kind: Literal["form"] = "form"


@dataclass(frozen=True)
class Operation:
    pending: Pending
    progress: str = ""
    signed_out: bool = False  # it can't be polled until its person signs in again
    kind: Literal["operation"] = "operation"


@dataclass(frozen=True)
class Held:
    """Tells of a message, or an operation's result, that would spend an open approval."""

    is_message: bool = True
    kind: Literal["held"] = "held"


@dataclass(frozen=True)
class Choice:
    label: str
    message: str
    is_draft: bool = False  # the person finishes it first


@dataclass(frozen=True)
class Suggestions:
    choices: tuple[Choice, ...] = ()  # empty until the session has been read
    kind: Literal["suggestions"] = "suggestions"


@dataclass(frozen=True)
class Starters:
    """Its buttons are on the welcome."""

    choices: tuple[Choice, ...]
    app: str
    context_token: str
    kind: Literal["starters"] = "starters"


@dataclass(frozen=True)
class Document:
    """Its button is on the answer."""

    name: str
    uri: str
    mime_type: str
    kind: Literal["document"] = "document"


@dataclass(frozen=True)
class Title:
    """Shown as the name of a DM's thread."""

    text: str
    kind: Literal["title"] = "title"


Content = Approval | Form | Operation | Held | Suggestions | Starters | Document | Title


class State(StrEnum):
    OPEN = "open"
    DECIDED = "decided"  # a turn that carries the answer is queued or running
    CLOSED = "closed"


class Delivery(StrEnum):
    WAITING = "waiting"  # for its turn's answer, which comes first
    DUE = "due"
    ATTEMPTED = "attempted"
    POSTED = "posted"
    REFUSED = "refused"  # in its full form, so only its outcome is posted
    OVER = "over"


@dataclass(frozen=True)
class Notice:
    id: str
    session: str
    turn: str
    origin: Origin
    created_at: float
    content: Annotated[Content, Field(discriminator="kind")] | None
    quote: str = ""  # the request that led to it
    state: State = State.OPEN
    outcome: str = ""
    reply: str = ""  # what the person wrote or chose
    look_at: float | None = None  # when it expires, or is polled
    delivery: Delivery = Delivery.WAITING
    shown: str = ""  # a digest
    unsure_until: float = 0  # an edit may still land until then, and undo a later one
    on: str = ""  # the answer's message, if it is a card on that and has no message of its own

    @property
    def confirmation(self) -> Confirmation | None:
        return self.content.request if isinstance(self.content, Approval | Form) else None

    def closed(self, outcome: str) -> "Notice":
        return replace(self, state=State.CLOSED, outcome=outcome, look_at=None)

    def placed(self, on: str) -> "Notice":
        """Ready to be shown, on that message or else in a new one."""
        return replace(
            self, on=on, delivery=Delivery.POSTED if on else Delivery.DUE, shown="", unsure_until=0
        )

    def wiped(self) -> "Notice":
        return replace(self, content=None, quote="", reply="", delivery=Delivery.OVER)


EXPIRED = "This expired without an answer."
ANSWERED_IN_CHAT = "The conversation went on in a message."
OVERTAKEN = "Overtaken: the conversation moved on, so no answer to this was sent."
