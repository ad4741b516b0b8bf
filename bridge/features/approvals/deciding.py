"""Who may approve or decline a change, and what their click sends."""

from bridge.base.values import Json
from bridge.features.approvals.card import Approval
from bridge.relay.interactions.deciding import answer_card, clicked_card
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.store.database import Transaction

INSTRUCTION_WITH_APPROVAL = (
    "An approval can't carry an instruction, so I sent nothing. Empty the box to approve as it is, "
    "or choose Send instruction."
)


def approve(interaction: Interaction, tx: Transaction) -> Json:
    card = clicked_card(interaction, tx, Approval.kind)
    if interaction.settings.approvers or not interaction.owner:  # those who sign in approve their own changes
        interaction.require_approver()
    if interaction.typed("instruction"):  # the assistant would never see that condition
        raise Refusal(INSTRUCTION_WITH_APPROVAL, "an approval with an instruction")
    return answer_card(interaction, tx, card, "Approved", {"confirmed": True})


def decline(interaction: Interaction, tx: Transaction, *, needs_instruction: bool = False) -> Json:
    card = clicked_card(interaction, tx, Approval.kind)
    interaction.require_control(card.origin.asker)
    if instruction := interaction.typed("instruction"):
        return answer_card(interaction, tx, card, "Declined with an instruction", {"answerText": instruction})
    if needs_instruction:
        raise Refusal("Write the instruction in the box first.", "an empty instruction")
    return answer_card(interaction, tx, card, "Declined", {"confirmed": False})


def instruct(interaction: Interaction, tx: Transaction) -> Json:
    return decline(interaction, tx, needs_instruction=True)
