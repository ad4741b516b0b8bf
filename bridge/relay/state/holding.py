"""Decides which of a session's turns can run, and holds back those that would cancel an open approval.

A session is one conversation with the assistant, and a turn is one request in it. A change that waits for
approval is shown as a card, and the assistant cancels that change as soon as it gets another message. So new
messages wait until the card is closed. Each held turn gets a note in Chat that says so. web/held_messages.py
draws the note and handles its buttons.
"""

from dataclasses import dataclass
from functools import partial

from bridge.api import Scope, State
from bridge.base.logs import Log
from bridge.base.values import derived_id
from bridge.model.turns import Turn, TurnKind
from bridge.relay.services import RelayServices
from bridge.relay.state.views import as_record, new_record_for
from bridge.store import records, turns
from bridge.store.database import SqlTransaction
from bridge.store.records import StoredRecord


@dataclass(frozen=True)
class HeldTurn:
    """The note about a turn that is being held."""

    is_message: bool = True  # otherwise the turn reports the result of background work


HELD = State("held", HeldTurn, Scope.SESSION)


def ready_turns(services: RelayServices, tx: SqlTransaction, session: str) -> list[Turn]:
    """Return the session's turns that can run, in order, and post a note for each turn that is held.

    A turn that has already started comes first, and then answers to cards. Held turns are left out, and so
    are kinds of turn that only a newer version of the bridge knows.
    """
    known_kinds = {*TurnKind, *services.catalog.own_turns}
    records.read_group_ahead(tx, session)  # prefetches the session's cards with the next query
    waiting = [turn for turn in turns.unfinished(tx, session) if turn.kind in known_kinds]
    cancelling = [turn for turn in waiting if _would_cancel_cards(turn)]
    if cancelling and holding_cards(services, tx, session):
        for turn in cancelling:
            _post_note(tx, turn)
            waiting.remove(turn)
    return sorted(waiting, key=_run_order)


def _run_order(turn: Turn) -> tuple[bool, bool]:
    """Return a sort key that puts started turns first, and then answers to cards. False sorts before True."""
    is_not_started = turn.started_at is None
    is_not_answer = turn.kind != TurnKind.ANSWER
    return is_not_started, is_not_answer


def holding_cards(services: RelayServices, tx: SqlTransaction, session: str) -> list[StoredRecord]:
    """Return the session's open cards that make new messages wait."""
    holding = []
    for stored in records.in_group(tx, session):
        card = services.catalog.cards.get(stored.kind)
        if not (stored.is_open and card and card.holds_messages):
            continue
        if card.holds_messages(services, as_record(card.state, stored)):
            holding.append(stored)
    return holding


def close_note(tx: SqlTransaction, turn: Turn) -> None:
    """Close the note of a turn that is starting, if the turn was held."""
    note_id = derived_id(turn.id, HELD.name)
    note = next((each for each in records.in_group(tx, turn.session) if each.id == note_id), None)
    if note and note.is_open:
        outcome = (
            "The held message has been sent." if turn.kind == TurnKind.MESSAGE else "The result follows."
        )
        records.change(tx, note.closed(outcome))


def _would_cancel_cards(turn: Turn) -> bool:
    """Return whether the turn has yet to send the assistant a new message. A stopped turn never will."""
    return turn.kind in (TurnKind.MESSAGE, TurnKind.REPORT) and not turn.started_at and not turn.stop


def _post_note(tx: SqlTransaction, turn: Turn) -> None:
    tx.then(partial(Log(turn=turn.id).info, "turn_held", "The turn waits for an approval to be decided."))
    content = HELD.encode(HeldTurn(is_message=turn.kind == TurnKind.MESSAGE))
    records.post(tx, new_record_for(turn, derived_id(turn.id, HELD.name), tx.now, content))
