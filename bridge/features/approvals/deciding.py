"""What each click on an approval card sends, and what the next card inherits."""

from dataclasses import replace

from bridge.assistant.names import app_of
from bridge.base.values import Json
from bridge.features.approvals.card import Approval
from bridge.features.approvals.rules import barred_in, require_may_approve
from bridge.relay.interactions.deciding import answer_card, clicked_card
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.relay.turns.lifecycle import Conclusion
from bridge.store import notices, sessions
from bridge.store.database import Transaction
from bridge.store.turns import Request, Turn

SHOW = (
    "Show me the exact edit that you were about to make: each resource and field, with its present value and "
    "its new one. Leave out any credential. Change nothing yet. Then ask for approval of that edit again."
)
NOT_ASKED_AGAIN = "The assistant didn't ask again, so nothing waits for approval."
INSTRUCTION_WITH_APPROVAL = (
    "An approval can't carry an instruction, so I sent nothing. To approve the change as it is, leave the "
    "box empty. Otherwise copy your text back into it and choose Send instruction."
)
INSTRUCTION_WITH_SHOW = (
    "Show the change can't carry an instruction, so I sent nothing. Choose it with the box empty, or copy "
    "your text back into the box and choose Send instruction."
)


def approve(interaction: Interaction, tx: Transaction) -> Json:
    card = clicked_card(interaction, tx, Approval.kind)
    asker = card.origin.asker_email
    barred = barred_in(tx, card.session, asker)
    barred += (interaction.email,) * (interaction.user in barred)  # we may not have known their email
    require_may_approve(interaction.services, app_of(card.session), interaction.email, asker, barred)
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


def show(interaction: Interaction, tx: Transaction) -> Json:
    card = clicked_card(interaction, tx, Approval.kind)
    interaction.require_control(card.origin.asker)
    if interaction.typed("instruction"):
        raise Refusal(INSTRUCTION_WITH_SHOW, "Show the change with an instruction")
    return answer_card(interaction, tx, card, "Sent back for details", {"answerText": SHOW}, own_words=False)


def prepare_cards(tx: Transaction, turn: Turn, end: Conclusion) -> None:
    request = turn.request or Request()
    cards = notices.open_of(tx, turn.session, Approval.kind) if end.goes_on else []
    raised = [card for card in cards if card.id in end.notices]
    if request.confirms and end.ending.complete and end.changed and not raised:  # what was asked for is done
        sessions.change(tx, turn.session, voices="")
    earlier = notices.find(tx, request.card) if request.answer.get("answerText") == SHOW else None
    if earlier and earlier.content and not raised and NOT_ASKED_AGAIN not in earlier.outcome:
        notices.change(tx, earlier.closed(f"{earlier.outcome} {NOT_ASKED_AGAIN}"))
    for card in raised:
        approval = replace(card.read(Approval), barred=barred_in(tx, turn.session, turn.origin.asker_email))
        if earlier and earlier.content:
            approval = replace(approval, spelt_out=True, reviewers=earlier.read(Approval).reviewers)
        notices.save(tx, card := card.holding(approval))
        if earlier and earlier.mirrors:
            notices.mirror(tx, card, notices.mirrored_in(tx, earlier))
