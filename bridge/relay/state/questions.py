"""Opens and closes the cards on which the assistant asks for an approval or for answers.

The assistant's question is called a confirmation, and a card is the stored record that shows it in Chat. A
session is one conversation with the assistant, and a turn is one request in it.

The assistant reuses the ids of its confirmations, and takes any new message as the reply to every open
confirmation. So a card must close as soon as an answer to it could be applied to some other question.
"""

import math
from dataclasses import replace

from bridge.api import DAY, Role
from bridge.base.deadline import LANDING_SECONDS
from bridge.base.values import from_json
from bridge.model.confirmations import StoredConfirmation
from bridge.model.records import RecordStatus
from bridge.model.turns import Turn, TurnKind
from bridge.relay.services import RelayServices
from bridge.store import jobs, records, sessions
from bridge.store.database import SqlTransaction
from bridge.store.records import StoredRecord

QUOTE_CHARACTERS = 1001  # one more than a card shows, so that it can tell when a request was cut
MOVED_ON = "No longer open: the conversation moved on."


def confirmation_of(card: StoredRecord) -> StoredConfirmation | None:
    """Return the confirmation that is stored in a card, if there is one."""
    request = card.content.get("request") if card.content else None
    return from_json(StoredConfirmation, request) if request else None


def open_card(
    services: RelayServices, tx: SqlTransaction, turn: Turn, card: StoredRecord, earlier: StoredRecord | None
) -> StoredRecord:
    """Return the new card with its expiry time and the request to quote, ready to be saved.

    Older cards with the same confirmation id are closed. `earlier` is this same card, if a previous run of
    the turn has already stored it. Its expiry time is then not extended.
    """
    expiry = earlier.due_at if earlier and earlier.due_at else tx.now + DAY
    if confirmation := confirmation_of(card):
        same_id = []
        for other in _unanswered(services, tx, turn.session):
            other_confirmation = confirmation_of(other)
            if other_confirmation is None or not _is_older(other, turn):
                continue
            if other_confirmation.confirmation_id == confirmation.confirmation_id:
                same_id.append(other)
        for other in same_id:
            close_card(tx, other, MOVED_ON)
        assistants_expiry = confirmation.expire_time.timestamp() if confirmation.expire_time else math.inf
        # The id has been reused, so a late answer could be applied to the older confirmation. Expire early by
        # the time that an answer can take to reach the assistant.
        if same_id:
            assistants_expiry -= LANDING_SECONDS
        expiry = min(expiry, assistants_expiry)
    request = ""
    if turn.request:
        request = turn.request.quote or turn.request.message
    return replace(card, due_at=expiry, request=request[:QUOTE_CHARACTERS])


def close_card(tx: SqlTransaction, card: StoredRecord, outcome: str) -> None:
    """Close a card, and wake its session in case turns were held for it."""
    records.change(tx, card.closed(outcome))
    session = card.group  # the cards of a turn are grouped under its session's name
    if sessions.find(tx, session):
        jobs.schedule(tx, session)


def close_other_cards(services: RelayServices, tx: SqlTransaction, turn: Turn) -> None:
    """Close the open cards of every other turn, because sending this turn's request voids them."""
    for card in _unanswered(services, tx, turn.session):
        if card.turn != turn.id:
            outcome = MOVED_ON
            if turn.kind == TurnKind.MESSAGE:  # someone typed a message instead of using the card
                outcome = services.catalog.cards[card.kind].outcome_when_typed_over or MOVED_ON
            close_card(tx, card, outcome)


def close_older_cards(services: RelayServices, tx: SqlTransaction, turn: Turn) -> None:
    """Close every open card, except those that the turn created and the one that it answers."""
    for card in _unanswered(services, tx, turn.session):
        if _is_older(card, turn):
            close_card(tx, card, MOVED_ON)


def _unanswered(services: RelayServices, tx: SqlTransaction, session: str) -> list[StoredRecord]:
    """Return the session's questions whose answer has yet to reach the assistant."""
    return [
        card
        for card in records.in_group(tx, session)
        if services.catalog.role_of(card) is Role.QUESTION and card.status is not RecordStatus.CLOSED
    ]


def _is_older(card: StoredRecord, turn: Turn) -> bool:
    """Return whether the card comes from an earlier turn, and isn't the card that this turn answers."""
    is_answered_by_turn = turn.request is not None and turn.request.card == card.id
    return card.turn != turn.id and not is_answered_by_turn
