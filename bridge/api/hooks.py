"""Defines the hooks through which built-in features take part in a turn.

A turn is one request to the assistant, with its answer. A card is a Chat message that shows one of a
feature's stored records, such as a request for approval. These hooks can change in any release.
"""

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
    title: str  # the assistant's title for the conversation, if it gave one
    witnessed: bool  # whether the bridge certainly saw every event that the assistant sent
    shown: Shown  # what Chat shows of the answer
    figures: Json  # measurements of the turn, for the audit log
    changed: bool  # whether a tool's result confirmed that the assistant changed something
    only_announces_card: bool = False  # the answer's text says nothing but that a question's card follows
    cards: tuple[str, ...] = ()  # the ids of the records whose cards follow the answer
    goes_on: bool = False  # whether one of those cards asks a question or tracks background work
    # For recordings: the time of each write to Chat, and the answer's length in characters at that time.
    writes: tuple[tuple[float, int], ...] = ()


class TurnOutput(Protocol):
    """Receives the output of a turn that a feature runs itself, without the assistant."""

    def deliver(self, item: Arrival) -> None:
        """Add an item to the turn's answer, as if the assistant had sent it."""

    def pause(self, seconds: float) -> None:
        """Sleep for that long, or raise an exception if the turn is stopped meanwhile."""

    def trouble(self, call: str, error: GoogleError) -> None:
        """Log a call that failed."""


OwnTurn = Callable[[Services, Request, TurnOutput], Ending]


@dataclass(frozen=True)
class TurnHooks:
    """A feature's hooks, in the order in which they run.

    A hook that takes a transaction can run more than once, because transactions are retried.
    """

    # Changes a person's message before it is stored. The flag says that it begins a new conversation.
    prepare: Callable[[Interaction, Request, bool], Request] | None = None
    # Runs as the request is about to be sent to the assistant.
    on_send: Callable[[Transaction, Turn], None] | None = None
    # Runs with each event that arrives, before the event is added to the answer. It must do no I/O.
    fold: Callable[[Answer, Arrival], None] | None = None
    # Runs when the answer has ended. It must do no I/O.
    finish: Callable[[Answer, Ending], None] | None = None
    # Runs when a turn that was sent has ended.
    on_end: Callable[[Transaction, Turn, Conclusion], None] | None = None
    # Maps each kind of turn that the feature runs itself, without the assistant, to its function.
    own_turns: Mapping[str, OwnTurn] = field(default_factory=dict)
