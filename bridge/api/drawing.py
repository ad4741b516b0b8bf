"""Declares cards, which are Chat messages that the bridge draws from stored values and keeps up to date.

A record is one stored value of a feature's `State`. A turn is one request to the assistant, with its answer.
An approver is a person who may approve the assistant's changes.
"""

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
    """A card's purpose, which sets its priority under Chat's rate limit and the fallback if a write fails."""

    NOTE = auto()  # information that people need now
    EXTRA = auto()  # optional content, which can be dropped
    QUESTION = auto()  # a question from the assistant; it closes on expiry or when the conversation moves on
    PROGRESS = auto()  # the progress of background work, until the work ends or someone types /stop


@dataclass(frozen=True)
class Card(Generic[T]):
    """Declares that each record of a state is shown as a message.

    `draw` is called often, also inside transactions, so it must be quick and do no I/O. The bridge posts the
    message that `draw` returns, and edits the message whenever the result changes. `draw` returns None if
    there is nothing to show.
    """

    state: State[T]
    draw: Callable[[Services, Record[T]], Message | None]
    role: Role = Role.NOTE

    # The rest is for the built-in features, and can change in any release.

    # Draws the message with details that must be fetched from Google. It runs whenever the result of `draw`
    # has changed, and its result is posted instead.
    draw_in_full: Callable[[Background, Record[T]], Message] | None = None
    # Writes to Chat in some other way than by posting the message.
    publish: Callable[[Services, Record[T]], None] | None = None
    # Returns what the card asks an approver to decide, for the Request review button and /changes.
    decision: Callable[[Record[T]], Decision | None] | None = None
    # Whether new messages wait while this question is open, because sending one would cancel it.
    holds_messages: Callable[[Services, Record[T]], bool] | None = None
    # Whether the record's work is still in progress, so that /forget can't delete the conversation yet.
    is_unfinished: Callable[[Record[T]], bool] | None = None
    # Returns sentences for /forget's confirmation, which say what people would lose with the record.
    lost_if_forgotten: Callable[[Services, Record[T]], list[str]] | None = None
    # Runs on each open record just before it is deleted because the Chat app was removed from its space.
    on_space_left: Callable[[Transaction, Record[T]], None] | None = None
    # A line about background work, for /status.
    summary: Callable[[Record[T]], str] | None = None
    # The closing text of a question's card when someone sends a message instead of using the card. If it is
    # empty, the card says that the conversation moved on.
    outcome_when_typed_over: str = ""
