"""Tracks the fake assistant's confirmation cards, and the answers that clients send to them.

A confirmation card is the assistant's request for approval before it runs a tool. A turn is one request to
the assistant together with its reply. A report is a client's notice that a long-running operation has
finished.
"""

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
    stale: bool = False  # the card was not open, so this answer decided nothing
    turn: Turn | None = None  # the turn that this answer started; None if the answer was refused


@dataclass(eq=False)
class Card:
    """A request for confirmation that a turn raised."""

    request: Json  # the confirmationRequest
    turn: Turn  # the turn that raised the card
    raised: float  # when the card appeared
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
        """The script that the assistant plays if the card is approved, or None if the test gave none."""
        return self.turn.script.approved.get(self.id)

    @property
    def outcome(self) -> AnswerKind | Literal["open", "expired"]:
        """The kind of answer that closed the card, or else "open" or "expired"."""
        for answer in self.answers:
            if not answer.stale:
                return answer.kind
        return "expired" if self.expires <= self.clock() else "open"

    def expire(self) -> None:
        """Make the card expire now."""
        self.expires = min(self.expires, self.clock())

    def spend(self, turn: Turn) -> None:
        """Close an open card without approving it, if `turn` was started by a message or a report."""
        if self.outcome == "open" and (turn.message or turn.request.get("operationCompletedEvent")):
            self.answers.append(Answer(turn.received, "spent", turn.request, turn.caller, self, turn=turn))


def match_answer(cards: list[Card], request: Json, caller: str, now: float) -> Answer:
    """Return the `Answer` for a request that holds a confirmationResponse.

    If several cards have the requested id, the answer goes to the newest open card.
    """
    response = request["confirmationResponse"]
    named = [card for card in cards if card.id == response["confirmationId"]]
    still_open = [card for card in named if card.outcome == "open"]
    candidates = still_open or named
    card = candidates[-1] if candidates else None
    kind: AnswerKind = "approved" if response.get("confirmed") else "declined"
    if "answerText" in response:
        kind = "instructed"
    return Answer(now, kind, request, caller, card, stale=not still_open)
