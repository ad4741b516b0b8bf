"""Confirmation cards, and every answer that reached one."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from bridge.sandbox.assistant.script import Script
from bridge.sandbox.assistant.turn import Turn
from bridge.sandbox.base.wire import Clock, Json
from bridge.sandbox.chat.envelope import string_at

# "instructed": the answer was free text.
# "spent": a message or a report arrived in place of an answer, which closed the card and approved nothing.
AnswerKind = Literal["approved", "declined", "instructed", "spent"]


@dataclass(eq=False)
class Answer:
    """A client's response to a confirmation card."""

    time: float
    kind: AnswerKind
    request: Json
    caller: str
    card: "Card | None" = field(repr=False)  # None: the session never had a card of that id
    stale: bool = False  # its card was not open, so it decided nothing
    turn: Turn | None = None  # the one that it began, unless it was refused


@dataclass(eq=False)
class Card:
    """A request for confirmation that a turn raised."""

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
        """The card's confirmationId, which a later card may reuse."""
        return string_at(self.request, "confirmationId")

    @property
    def if_approved(self) -> Script | None:
        """The script that an approval plays, if the card's script gave one."""
        return self.turn.script.approved.get(self.id)

    @property
    def outcome(self) -> AnswerKind | Literal["open", "expired"]:
        """The kind of answer that closed the card, or else "open" or "expired"."""
        if decisive := next((answer for answer in self.answers if not answer.stale), None):
            return decisive.kind
        return "expired" if self.expires <= self.clock() else "open"

    def expire(self) -> None:
        """Make the card expire now."""
        self.expires = min(self.expires, self.clock())

    def spend(self, turn: Turn) -> None:
        """Close the card, if it is open and the new turn's request is a message or a report."""
        if self.outcome == "open" and (turn.message or turn.request.get("operationCompletedEvent")):
            self.answers.append(Answer(turn.received, "spent", turn.request, turn.caller, self, turn=turn))


def match_answer(cards: list[Card], request: Json, caller: str, now: float) -> Answer:
    """Match a confirmationResponse to its card. Where ids repeat, that is the newest open one."""
    response = request["confirmationResponse"]
    named = [card for card in cards if card.id == response["confirmationId"]]
    still_open = [card for card in named if card.outcome == "open"]
    card = next(reversed(still_open or named), None)
    kind: AnswerKind = "approved" if response.get("confirmed") else "declined"
    if "answerText" in response:
        kind = "instructed"
    return Answer(now, kind, request, caller, card, stale=not still_open)
