"""Handles the buttons of an approval card, the Chat message on which people decide a proposed change.

Each button closes the card and sends an answer to the assistant. "Show the change" asks the assistant to
describe its edit and then request approval again, which creates a new card. A session's *contributors* are
the people who had a part in asking for the change; an app's rule can bar them from approving it.
"""

from dataclasses import replace

from bridge.api import ActionTransaction, Interaction, Record, Refusal, Reply, Transaction, policy
from bridge.api.hooks import Conclusion
from bridge.assistant.names import app_of
from bridge.features.approvals import review
from bridge.features.approvals.state import APPROVAL, Approval, decision_of
from bridge.model.turns import Request, Turn

SHOW = (
    "Show me the exact edit that you were about to make: each resource and field, with its present value and "
    "its new one. Leave out any credential. Change nothing yet. Then ask for approval of that edit again."
)
SENT_BACK = "Sent back for details"
NOT_ASKED_AGAIN = "The assistant didn't ask again, so nothing waits for approval."
INSTRUCTION_WITH_APPROVAL = (
    "An approval can't carry an instruction, so I sent nothing. To approve the change as it is, leave the "
    "box empty. Otherwise copy your text back into it and choose Send instruction."
)
INSTRUCTION_WITH_SHOW = (
    "Show the change can't carry an instruction, so I sent nothing. Choose it with the box empty, or copy "
    "your text back into the box and choose Send instruction."
)


def approve(interaction: Interaction, tx: ActionTransaction, card: Record[Approval]) -> Reply | None:
    """Handle Approve."""
    asker = card.origin.asker_email
    excluded = tx.sessions.contributors(card.session, asker)
    if interaction.user in excluded:  # a contributor who was only quoted is stored by id, not by email
        excluded += (interaction.email,)
    services = interaction.services
    try:
        policy.require_may_approve(services, app_of(card.session), interaction.email, asker, excluded)
    except Refusal as refusal:
        if interaction.user == card.origin.asker:  # offer them Request review instead
            refusal.widgets += tuple(review.review_offer(services, card, decision_of(card)))
        raise
    if interaction.typed("instruction"):  # an approval can't carry text, so the instruction would be lost
        raise Refusal(INSTRUCTION_WITH_APPROVAL, "an approval with an instruction")
    return tx.answer_card(card, "Approved", {"confirmed": True})


def decline(interaction: Interaction, tx: ActionTransaction, card: Record[Approval]) -> Reply | None:
    """Handle Decline, which also sends an instruction if the card's box holds one."""
    if interaction.typed("instruction"):
        return instruct(interaction, tx, card)
    return tx.answer_card(card, "Declined", {"confirmed": False})


def instruct(interaction: Interaction, tx: ActionTransaction, card: Record[Approval]) -> Reply | None:
    """Handle Send instruction, which declines the change and says what to do instead."""
    instruction = interaction.typed("instruction")
    if not instruction:
        raise Refusal("Write the instruction in the box first.", "an empty instruction")
    return tx.answer_card(card, "Declined with an instruction", {"answerText": instruction})


def show_change(interaction: Interaction, tx: ActionTransaction, card: Record[Approval]) -> Reply | None:
    """Handle Show the change, which has the assistant describe the edit and then ask again."""
    if interaction.typed("instruction"):
        raise Refusal(INSTRUCTION_WITH_SHOW, "Show the change with an instruction")
    return tx.answer_card(card, SENT_BACK, {"answerText": SHOW}, in_own_words=False)


def prepare_cards(tx: Transaction, turn: Turn, end: Conclusion) -> None:
    """Complete the approval cards that a turn (one request and its answer) created, once it has ended.

    Each card stores the session's contributors. If the turn answered "Show the change", the new card also
    inherits the earlier card's reviewers and its copies in their direct chats.
    """
    request = turn.request or Request()
    new_cards = []
    if end.goes_on:  # a question or background work follows the answer
        new_cards = [card for card in tx.all(APPROVAL) if card.id in end.cards]
    made_approved_change = request.confirms and end.ending.complete and end.changed
    if made_approved_change and not new_cards:
        tx.sessions.clear_contributors(turn.session)  # what they asked for is done
    earlier = None  # the card on which someone chose "Show the change"
    if request.answer.get("answerText") == SHOW:
        earlier = tx.find(APPROVAL, request.card)
    if earlier and not new_cards and NOT_ASKED_AGAIN not in earlier.outcome:
        tx.update(earlier.closed(f"{earlier.outcome} {NOT_ASKED_AGAIN}"))
    for card in new_cards:
        approval = replace(
            card.value, excluded=tx.sessions.contributors(turn.session, turn.origin.asker_email)
        )
        if earlier:
            approval = replace(approval, spelt_out=True, reviewers=earlier.value.reviewers)
        tx.update(card.with_value(approval))
        if earlier:
            tx.show_copies(card, tx.copy_spaces(earlier))
