"""Declares cards: messages that are drawn from state, and that the relay keeps up to date."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

from bridge.api.messages import Message
from bridge.api.services import Services
from bridge.api.state import Record, State
from bridge.api.timers import Background
from bridge.api.transaction import Decision, Transaction

T = TypeVar("T")


class Role(Enum):
    """What a card is for. That decides its turn in Chat's quota, and what happens if Chat refuses it."""

    NOTE = auto()  # it tells people something that they need to know now
    EXTRA = auto()  # nobody would miss it
    QUESTION = auto()  # the assistant waits for its answer, until it expires or the conversation moves on
    PROGRESS = auto()  # it follows work that outlasts its turn, until that ends or someone types /stop


@dataclass(frozen=True)
class Card(Generic[T]):
    """Declares that each record of a state is shown as a message.

    `draw` is called often, also inside transactions, so it must be quick and call nothing. The relay posts
    what it returns, and edits the message whenever that changes. None means that there is nothing to show.
    """

    state: State[T]
    draw: Callable[[Services, Record[T]], Message | None]
    role: Role = Role.NOTE

    # The rest is for the built-in features, and can change in any release.

    # Draws the message with what we don't store, read from Google. It runs whenever `draw` has changed.
    draw_in_full: Callable[[Background, Record[T]], Message] | None = None
    # Writes to Chat in some other way than by posting the message.
    publish: Callable[[Services, Record[T]], None] | None = None
    # What the open card asks an approver to decide, for Request review and /changes.
    decision: Callable[[Record[T]], Decision | None] | None = None
    # Whether new messages wait while this question is open, because sending one would cancel it.
    holds_messages: Callable[[Services, Record[T]], bool] | None = None
    # Whether it is still doing something, so that /forget has to wait.
    is_unfinished: Callable[[Record[T]], bool] | None = None
    # What people would lose if /forget deleted the record, as sentences for its question.
    lost_if_forgotten: Callable[[Services, Record[T]], list[str]] | None = None
    # Runs on each open record just before it is deleted because the Chat app was removed from its space.
    on_space_left: Callable[[Transaction, Record[T]], None] | None = None
    # A line about background work, for /status.
    summary: Callable[[Record[T]], str] | None = None
    # A question's outcome when someone sends a message instead, if that is a fair way to answer it.
    outcome_when_typed_over: str = ""
