"""Confirmation cards, and every answer that reached one."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from bridge.sandbox.assistant.script import Script
from bridge.sandbox.assistant.turn import Turn
from bridge.sandbox.base.wire import Clock, Json
from bridge.sandbox.chat.envelope import string_at

# "spent": a message or a report became the card's reply, which approves nothing.
AnswerKind = Literal["approved", "declined", "instructed", "spent"]


@dataclass(eq=False)
class Answer:
    time: float
    kind: AnswerKind
    request: Json
    caller: str
    card: "Card | None" = field(repr=False)  # None: the session never had a card of that id
    stale: bool = False  # its card was not open, so it decided nothing
    turn: Turn | None = None  # the one that it began, unless it was refused


@dataclass(eq=False)
class Card:
    request: Json  # the confirmationRequest
    turn: Turn  # the one that raised it
    raised: float
    clock: Clock = field(repr=False)
    answers: list[Answer] = field(default_factory=list)
    expires: float = field(init=False)

    def __post_init__(self) -> None:
        try:
            self.expires = datetime.fromisoformat(string_at(self.request, "expireTime")).timestamp()
        except ValueError:
            self.expires = math.inf

    @property
    def id(self) -> str:
        return string_at(self.request, "confirmationId")

    @property
    def if_approved(self) -> Script | None:
        return self.turn.script.approved.get(self.id)

    @property
    def outcome(self) -> AnswerKind | Literal["open", "expired"]:
        if decisive := next((answer for answer in self.answers if not answer.stale), None):
            return decisive.kind
        return "expired" if self.expires <= self.clock() else "open"

    def expire(self) -> None:
        self.expires = min(self.expires, self.clock())

    def spend(self, turn: Turn) -> None:
        """Closes an open card if that turn's request is a message or a report."""
        if self.outcome == "open" and (turn.message or turn.request.get("operationCompletedEvent")):
            self.answers.append(Answer(turn.received, "spent", turn.request, turn.caller, self, turn=turn))


def aim(cards: list[Card], request: Json, caller: str, now: float) -> Answer:
    """Finds the card that a confirmationResponse reaches. Where ids repeat, it is the newest open one."""
    response = request["confirmationResponse"]
    named = [card for card in cards if card.id == response["confirmationId"]]
    still_open = [card for card in named if card.outcome == "open"]
    card = next(reversed(still_open or named), None)
    kind: AnswerKind = "approved" if response.get("confirmed") else "declined"
    return Answer(
        now, "instructed" if "answerText" in response else kind, request, caller, card, not still_open
    )
