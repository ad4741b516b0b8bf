"""Hooks into a turn's life, for the built-in features. They can change in any release."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from bridge.api.interaction import Interaction
from bridge.api.services import Services
from bridge.api.transaction import Transaction
from bridge.base.errors import GoogleError
from bridge.base.values import Json
from bridge.model.turns import Request, Turn
from bridge.turn.answer import Answer, Arrival
from bridge.turn.endings import Ending
from bridge.turn.shown import Shown


@dataclass(frozen=True)
class Conclusion:
    """How a turn ended."""

    ending: Ending
    title: str  # what the assistant calls the conversation, if it said
    witnessed: bool  # none of the assistant's events can have gone unseen
    shown: Shown
    figures: Json  # for the audit line
    changed: bool  # a tool's result confirmed a write
    only_announces_card: bool = False  # the answer's text says nothing but that a question's card follows
    cards: tuple[str, ...] = ()  # the ids of the records whose cards follow the answer
    goes_on: bool = False  # one of those is a question, or follows background work
    # For a recording: when this worker wrote to Chat, and how many characters of the answer it had each time.
    writes: tuple[tuple[float, int], ...] = ()


class TurnOutput(Protocol):
    """Where a feature's own kind of turn sends what it has to show."""

    def deliver(self, item: Arrival) -> None:
        """Add an item to the turn's answer, as if the assistant had sent it."""

    def pause(self, seconds: float) -> None:
        """Wait. It raises if the turn is stopped meanwhile."""

    def trouble(self, call: str, error: GoogleError) -> None:
        """Log a call that failed."""


OwnTurn = Callable[[Services, Request, TurnOutput], Ending]


@dataclass(frozen=True)
class TurnHooks:
    """The hooks, in the order in which they run. Those with a transaction may be repeated."""

    # Changes a person's message before it is stored. The flag says that it begins a new conversation.
    prepare: Callable[[Interaction, Request, bool], Request] | None = None
    # Runs as the request is about to be sent to the assistant.
    on_send: Callable[[Transaction, Turn], None] | None = None
    # Runs in the pure core with each thing that arrives, before the answer takes it.
    fold: Callable[[Answer, Arrival], None] | None = None
    # Runs in the pure core when the answer has ended.
    finish: Callable[[Answer, Ending], None] | None = None
    # Runs when a turn that was sent has ended.
    on_end: Callable[[Transaction, Turn, Conclusion], None] | None = None
    # Kinds of turn that ask the assistant nothing, and get their text elsewhere.
    own_turns: Mapping[str, OwnTurn] = field(default_factory=dict)
