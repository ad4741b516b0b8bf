"""The approval card: how a confirmation becomes one, and what it shows."""

from collections.abc import Sequence
from contextlib import suppress

from bridge import api
from bridge.api import Background, Interaction, Message, Record, Services, Widget, cards, policy
from bridge.assistant import events
from bridge.assistant.client import BRIEF_SECONDS
from bridge.assistant.names import app_of
from bridge.base import deadline
from bridge.base.errors import GoogleError, SignInNeeded, StoreUnavailable
from bridge.features.approvals import review
from bridge.features.approvals.state import APPROVAL, Approval, decision_of
from bridge.model.confirmations import StoredConfirmation
from bridge.studio.resources import path_of
from bridge.turn.answer import Answer, Arrival
from bridge.turn.endings import Ending
from bridge.turn.steps import describe

MAX_TARGETS = 15
ACCOUNT_ABOVE = (
    "The assistant spelt out the edit above. That is its own account: the real diff comes afterwards."
)
DRAFT_UNKNOWN = (
    "I can't tell whether a deployment serves the draft, so customers may get this change at once."
)


def fold(answer: Answer, arrival: Arrival) -> None:
    """Leave a card behind for each confirmation that asks for an approval."""
    if isinstance(arrival, events.Confirmation) and not arrival.is_question:
        approval = Approval(StoredConfirmation.of(arrival), describe(arrival.tool))
        answer.leave_record(f"card {arrival.confirmation_id}", APPROVAL.encode(approval))


def finish(answer: Answer, ending: Ending) -> None:
    """Give an answer that has a card but no text a sentence."""
    answer.explain_silence(APPROVAL.name, "The assistant needs approval before it goes on.")


def can_be_approved(services: Services, card: Record[Approval]) -> bool:
    """Return whether anybody may approve the card. If not, messages needn't wait for it."""
    return not policy.why_nobody_approves(services, app_of(card.session))


def about(interaction: Interaction, app: str) -> list[Widget]:
    """Say who approves the app's changes."""
    return [cards.paragraph(policy.who_approves(interaction.services, app))]


def draw_in_full(background: Background, card: Record[Approval]) -> Message:
    """Draw the card with what has to be read from Google."""
    services = background.services
    services.learn_app_names()
    if not card.is_open:
        return draw(services, card)
    description = _described_edit(background, card) if card.details.is_copy and card.value.spelt_out else []
    return draw(services, card, [*description, *draft_warning(services, app_of(card.session))])


def draw(services: Services, card: Record[Approval], from_google: Sequence[Widget] = ()) -> Message:
    """Draw the card."""
    approval, widgets = card.value, _details(services, card)
    if not card.is_open:
        if (
            card.details.answer and not card.details.is_copy
        ):  # the offer of a review doesn't cover what is typed later
            widgets.append(cards.heading("Instruction", *cards.lines_of(card.details.answer, 2000)))
        return api.message(api.bold(card.outcome), *widgets)
    if approval.spelt_out and not card.details.is_copy:
        widgets.append(cards.paragraph(ACCOUNT_ABOVE))
    widgets += from_google
    if approval.request.expire_time and card.due_at:
        widgets.append(cards.labelled("Expires", cards.when(card.due_at)))
    wordings = {"approve": approval.request.positive_label, "decline": approval.request.negative_label}
    if not can_be_approved(services, card):
        del wordings["approve"]
    labels = {}
    for action, wording in wordings.items():
        usual, wording = action.capitalize(), cards.clip(wording, 300)
        labels[action] = wording or usual
        if len(wording) > cards.BUTTON_CHARACTERS:
            labels[action] = usual
            widgets.append(cards.labelled(f"{usual} means", wording))
    widgets += review.decision_widgets(
        services, card, decision_of(card), **labels, show_change="Show the change"
    )
    if not card.details.is_copy:
        widgets.append(cards.text_input("instruction", "Or tell the assistant what to do instead"))
        widgets.append(services.buttons(card.id, instruct="Send instruction"))
    return api.message(api.bold("Approval needed"), *widgets)


def draft_warning(services: Services, app: str) -> list[Widget]:
    """Warn if a deployment serves the app's draft, since customers then get every edit at once."""
    if policy.why_nobody_approves(services, app):
        return []
    try:
        with deadline.within(BRIEF_SECONDS, services.runtime.now):
            deployments = list(services.studio.deployments(app))
    except (GoogleError, SignInNeeded):
        return [cards.paragraph(DRAFT_UNKNOWN)]
    live = [
        cards.clip(each.display_name or path_of(each.name), 60) for each in deployments if each.serves_draft
    ]
    if live:
        names = ", ".join(cards.first(live, 5))
        return [cards.heading("⚠️ Customers get this change at once", f"The draft is served by: {names}.")]
    return [cards.paragraph(DRAFT_UNKNOWN)] if any(each.serves_draft is None for each in deployments) else []


def _described_edit(background: Background, card: Record[Approval]) -> list[Widget]:
    """Quote the assistant's description of the edit, for a reviewer who can't see the card's thread."""
    words = "I couldn't read it. Choose Show the change to have it given again."
    with suppress(GoogleError, SignInNeeded, StoreUnavailable):
        with background.reading() as tx:
            turn = tx.turns.find(card.turn)
        if turn and turn.baseline:
            exchange = background.services.assistant.read(card.session, turn.baseline).exchange(turn.baseline)
            reply = (exchange and exchange.reply) or ()
            words = "".join(each.text for each in reply if isinstance(each, events.Text)) or words
    return [cards.heading("The assistant's own account of the edit", *cards.lines_of(words, 2500))]


def _details(services: Services, card: Record[Approval]) -> list[Widget]:
    approval, request = card.value, card.value.request
    widgets = [
        cards.labelled("Approval for", approval.action),
        cards.labelled("App", services.app_names.of(app_of(card.session))),
        cards.labelled("Asked by", card.origin.asker_name),
    ]
    if card.details.request:
        widgets.append(cards.heading("Request", *cards.lines_of(card.details.request, 1000)))
    if request.context:
        widgets.append(cards.heading("The assistant says", *cards.lines_of(request.context, 2000)))
    if request.targets:
        lines = [
            cards.clip(f"{t.action.capitalize()} {t.display_name or t.resource}", 120)
            for t in request.targets
        ]
        widgets.append(cards.heading("It affects", *cards.first(lines, MAX_TARGETS)))
    if not (request.context or request.targets or approval.spelt_out):
        widgets.append(cards.paragraph("The assistant gave no details of the change."))
    return widgets
