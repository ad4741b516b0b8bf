"""Handles the two buttons that run a turn once more: Retry, and Show again.

A turn is one request to the assistant, with its answer. Each button queues a new turn, and works only once.
"""

from dataclasses import replace

from bridge.api import Refusal, Reply
from bridge.api.messages import STALE_BUTTON
from bridge.base.values import derived_id
from bridge.model.turns import Request, Turn, TurnKind
from bridge.relay.interactions.interaction import RelayInteraction
from bridge.relay.interactions.transaction import EventTransaction
from bridge.store import turns
from bridge.turn.endings import SENTENCES, Ending

ALREADY_REPEATED = "That has already been done. Its answer is further down, or is on its way."
RETRY_EXPIRED = "That button no longer works, since I keep a request for only an hour. Send it again."


def retry(interaction: RelayInteraction) -> Reply | None:
    """Handle Retry: send a failed turn's request again."""
    with interaction.transaction() as tx:
        turn = clicked_turn(interaction, tx)
        if turn.repeated:
            raise Refusal(ALREADY_REPEATED, "a second click")
        # A turn of the kind ANSWER carried the reply to one of the assistant's cards, and is never resent.
        may_retry = turn.ending and Ending(turn.ending).retriable and turn.kind != TurnKind.ANSWER
        if turn.request is None or not may_retry:
            raise Refusal(RETRY_EXPIRED, "an expired Retry")
        turns.mark_repeated(tx.sql, turn)
        request = replace(turn.request, remarks=())  # drop the notes that were shown under the failed answer
        return tx.enqueue(turn.again(derived_id(turn.id), turn.kind, request, interaction.time))


def show_again(interaction: RelayInteraction) -> Reply | None:
    """Handle Show again: post a turn's answer anew, from the assistant's history."""
    with interaction.transaction() as tx:
        turn = clicked_turn(interaction, tx)
        new_id = derived_id(turn.id, "again")
        if turns.find(tx.sql, new_id):
            raise Refusal(ALREADY_REPEATED, "a second click")
        # If the original answer had a closing sentence, such as that it was stopped, show that again too.
        request = Request()
        if turn.ending in SENTENCES:
            request = Request(remarks=(SENTENCES[Ending(turn.ending)],))
        return tx.enqueue(turn.again(new_id, TurnKind.RECALL, request, asked_at=interaction.time))


def clicked_turn(interaction: RelayInteraction, tx: EventTransaction) -> Turn:
    """Return the turn that the clicked button belongs to.

    Raises a Refusal unless the person who clicked asked for that turn or is an approver.
    """
    turn = turns.find(tx.sql, interaction.target)
    if turn is None or turn.origin.space != interaction.space:
        raise Refusal(STALE_BUTTON, "a button of no known turn")
    interaction.require_control(turn.origin.asker)
    return turn
