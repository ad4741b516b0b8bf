"""The buttons that run a turn once more: Retry, and Show again."""

from dataclasses import replace

from bridge.base.values import Json, derived_id
from bridge.relay.interactions.asking import STALE_BUTTON, clicked_turn, enqueue
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.store import turns
from bridge.store.database import Transaction
from bridge.store.turns import Request, TurnKind
from bridge.turn.endings import SENTENCES, Ending

ALREADY_REPEATED = "That has already been done."


def retry(interaction: Interaction, tx: Transaction) -> Json:
    turn = clicked_turn(interaction, tx)
    if turn.repeated:
        raise Refusal(ALREADY_REPEATED, "a second click")
    if not (turn.request and turn.ending and Ending(turn.ending).retriable) or turn.kind == TurnKind.ANSWER:
        raise Refusal(STALE_BUTTON, "an expired Retry")
    turns.spend_repeat(tx, turn)
    again = turn.again(derived_id(turn.id), turn.kind, replace(turn.request, asides=()), interaction.time)
    return enqueue(interaction, tx, again)


def show_again(interaction: Interaction, tx: Transaction) -> Json:
    turn = clicked_turn(interaction, tx)
    if turns.find(tx, again := derived_id(turn.id, "again")):
        raise Refusal(ALREADY_REPEATED, "a second click")
    how = (SENTENCES[Ending(turn.ending)],) if turn.ending in SENTENCES else ()
    return enqueue(interaction, tx, turn.again(again, TurnKind.RECALL, Request(asides=how), interaction.time))
