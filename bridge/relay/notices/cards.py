"""What all cards share: the assistant's confirmations, and the ways in which a card closes unanswered."""

import math
from dataclasses import dataclass, replace
from datetime import datetime

from bridge.assistant import events
from bridge.base.deadline import LANDING_SECONDS
from bridge.base.values import from_json
from bridge.relay.feature import Role
from bridge.relay.services import Services
from bridge.store import jobs, notices, sessions
from bridge.store.database import Transaction
from bridge.store.notices import Notice, State
from bridge.store.turns import Turn, TurnKind

OPEN_SECONDS = 24 * 3600  # for a card that comes with no expiry
QUOTE_CHARACTERS = 1001
EXPIRED = "This expired without an answer."
OVERTAKEN = "Overtaken: the conversation moved on, so no answer to this was sent."


@dataclass(frozen=True)
class StoredTarget:
    action: str
    resource: str
    display_name: str


@dataclass(frozen=True)
class StoredConfirmation:
    """A card that answers one keeps it in its content, as `request`."""

    confirmation_id: str
    tool: str
    context: str
    positive_label: str
    negative_label: str
    expire_time: datetime | None
    targets: tuple[StoredTarget, ...]

    @staticmethod
    def of(sent: events.Confirmation) -> "StoredConfirmation":
        targets = tuple(StoredTarget(each.action, each.resource, each.display_name) for each in sent.targets)
        words = sent.tool, sent.context, sent.positive_label, sent.negative_label
        return StoredConfirmation(sent.confirmation_id, *words, sent.expire_time, targets)


def confirmation_of(card: Notice) -> StoredConfirmation | None:
    request = card.content and card.content.get("request")
    return from_json(StoredConfirmation, request) if request else None


def opened(services: Services, tx: Transaction, turn: Turn, card: Notice, earlier: Notice | None) -> Notice:
    """With its expiry, and the request that led to it. Its confirmation's id now means this card."""
    expiry = earlier.look_at if earlier and earlier.look_at else tx.now + OPEN_SECONDS
    if request := confirmation_of(card):
        namesakes = [
            other
            for other in _open_cards(services, tx, turn.session)
            if (theirs := confirmation_of(other)) and theirs.confirmation_id == request.confirmation_id
            if _is_earlier(other, turn)
        ]
        for other in namesakes:
            close_card(tx, other, OVERTAKEN)
        stated = request.expire_time.timestamp() if request.expire_time else math.inf
        # An answer that landed after this card's expiry could reach a namesake.
        expiry = min(expiry, stated - LANDING_SECONDS * bool(namesakes))
    quote = (turn.request.quote or turn.request.message) if turn.request else ""
    return replace(card, look_at=expiry, quote=quote[:QUOTE_CHARACTERS])


def close_card(tx: Transaction, card: Notice, outcome: str) -> None:
    notices.change(tx, card.closed(outcome))
    if sessions.find(tx, card.session):
        jobs.schedule(tx, card.session)  # turns may have been held for it


def overtake_cards(services: Services, tx: Transaction, turn: Turn, *, own_too: bool = True) -> None:
    for card in _open_cards(services, tx, turn.session):
        if card.turn != turn.id and (own_too or _is_earlier(card, turn)):
            typed = own_too and turn.kind == TurnKind.MESSAGE and services.kinds[card.kind].typed_over
            close_card(tx, card, typed or OVERTAKEN)


def _open_cards(services: Services, tx: Transaction, session: str) -> list[Notice]:
    """Those whose answer has yet to be sent."""
    live = notices.live(tx, session)
    return [each for each in live if services.role_of(each) is Role.CARD and each.state is not State.CLOSED]


def _is_earlier(card: Notice, turn: Turn) -> bool:
    """Neither raised by the turn nor the one that it answers."""
    return card.turn != turn.id and not (turn.request and turn.request.card == card.id)
