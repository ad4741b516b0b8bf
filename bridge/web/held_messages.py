"""Draws the note about a held message, and handles the note's buttons.

The assistant cancels a change that waits for approval as soon as it gets another message. So while an
approval card is open, relay/state/holding.py holds new turns (requests to the assistant) back, and stores a
note for each. A held turn is either a person's message or a report that background work has ended.
"""

from bridge import api
from bridge.api import AuditLine, Message, Record, Reply, Services
from bridge.assistant.names import app_of
from bridge.relay.interactions.interaction import RelayInteraction
from bridge.relay.interactions.transaction import EventTransaction
from bridge.relay.state.holding import HeldTurn, holding_cards
from bridge.relay.state.questions import close_card
from bridge.store import jobs, turns
from bridge.turn.endings import Ending


def draw(services: Services, note: Record[HeldTurn]) -> Message:
    """Draw the note: why the turn is held or, once the note is closed, what became of the turn."""
    if not note.is_open:
        return api.message(api.italic(note.outcome))
    if not note.value.is_message:
        return api.message("The result will follow once the change that is waiting for approval is decided.")
    text = (
        f"{note.origin.asker_name}, I'm holding your message until the change above is decided. "
        "Typing doesn't approve it, and sending your message now would cancel it."
    )
    return api.message(text, services.buttons(note.id, send_anyway="Send anyway", discard="Discard"))


def send_anyway(interaction: RelayInteraction, tx: EventTransaction, note: Record[HeldTurn]) -> Reply | None:
    """Handle Send anyway: cancel the open approval cards, so that the held message is sent."""
    tx.require_session(note.session, in_own_words=True)
    cards = holding_cards(interaction.services, tx.sql, note.session)
    if not cards:
        jobs.schedule(tx.sql, note.session)  # wakes the job that sends this conversation's turns
        return api.private("The approval has been settled, so that message is next in line.")
    outcome = f"Cancelled by {interaction.name}, who chose to send a message instead."
    for card in cards:
        interaction.require_control(card.origin.asker)  # refuses all but the asker and approvers
        close_card(tx.sql, card, outcome)
    return None


def discard(interaction: RelayInteraction, tx: EventTransaction, note: Record[HeldTurn]) -> None:
    """Handle Discard: end the held turn without sending it."""
    turns.finish(tx.sql, note.turn, Ending.DISCARDED, retry=False)
    tx.update(note.closed(f"{interaction.name} discarded the held message."))
    tx.audit(AuditLine("turn", "turn_ended", Ending.DISCARDED, app_of(note.session), {"turn": note.turn}))
