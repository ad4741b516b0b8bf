"""The approval card: where it comes from, and what it shows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from bridge.assistant import events
from bridge.assistant.client import BRIEF_SECONDS
from bridge.assistant.names import app_of
from bridge.base import deadline
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.features.approvals import review, rules
from bridge.relay.notices.cards import StoredConfirmation
from bridge.relay.notices.messages import buttons, with_card
from bridge.relay.services import Services
from bridge.store import turns
from bridge.store.connection import StoreUnavailable
from bridge.store.notices import Notice, State
from bridge.studio.resources import path_of
from bridge.turn.answer import Answer, Arrival
from bridge.turn.endings import Ending
from bridge.turn.steps import describe

MOST_TARGETS = 15
ACCOUNT_ABOVE = (
    "The assistant spelt out the edit above. That is its own account: the real diff comes afterwards."
)
DRAFT_UNKNOWN = (
    "I can't tell whether a deployment serves the draft, so customers may get this change at once."
)


@dataclass(frozen=True)
class Approval:
    request: StoredConfirmation
    action: str  # the tool, in plain words
    kind: str = "approval"
    barred: tuple[str, ...] = ()  # emails of those who had a part in asking
    reviewers: tuple[str, ...] = ()  # and of those who were asked to review it
    spelt_out: bool = False  # by the turn that raised it


def fold(answer: Answer, arrival: Arrival) -> None:
    if isinstance(arrival, events.Confirmation) and not arrival.is_question:
        approval = Approval(StoredConfirmation.of(arrival), describe(arrival.tool))
        answer.prompt(f"card {arrival.confirmation_id}", approval)


def finish(answer: Answer, ending: Ending) -> None:
    answer.explain_silence(Approval.kind, "The assistant needs approval before it goes on.")


def in_full(services: Services, card: Notice) -> Json:
    services.learn_app_names()
    if card.state is not State.OPEN:
        return message(services, card)
    account = _account(services, card) if card.mirror_of and card.read(Approval).spelt_out else []
    return message(services, card, [*account, *draft_warning(services, app_of(card.session))])


def message(services: Services, card: Notice, from_google: Sequence[Json] = ()) -> Json:
    approval, app = card.read(Approval), app_of(card.session)
    request, widgets = approval.request, _details(services, card, approval)
    if card.state is not State.OPEN:
        if card.reply and not card.mirror_of:  # the offer of a review doesn't cover what is typed later
            widgets.append(cards.heading("Instruction", *cards.lines_of(card.reply, 2000)))
        return with_card(f"**{escape(card.outcome)}**", *widgets)
    if approval.spelt_out and not card.mirror_of:
        widgets.append(cards.paragraph(ACCOUNT_ABOVE))
    widgets += from_google
    if request.expire_time and card.look_at:
        widgets.append(cards.labelled("Expires", cards.when(card.look_at)))
    wordings = {"approve": request.positive_label, "decline": request.negative_label}
    if rules.obstacle(services, app):
        del wordings["approve"]
    labels = {}
    for action, wording in wordings.items():
        usual, wording = action.capitalize(), cards.clip(wording, 300)
        labels[action] = wording or usual
        if len(wording) > cards.BUTTON_CHARACTERS:
            labels[action] = usual
            widgets.append(cards.labelled(f"{usual} means", wording))
    widgets += review.decision_widgets(services, card, **labels, show_change="Show the change")
    if not card.mirror_of:
        widgets.append(cards.text_input("instruction", "Or tell the assistant what to do instead"))
        widgets.append(buttons(services, card, instruct="Send instruction"))
    return with_card("**Approval needed**", *widgets)


def draft_warning(services: Services, app: str) -> list[Json]:
    if rules.obstacle(services, app):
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


def _account(services: Services, card: Notice) -> list[Json]:
    """Whoever reads a mirror can't see the answer that came before the card."""
    words = "I couldn't read it. Choose Show the change to have it given again."
    with suppress(GoogleError, SignInNeeded, StoreUnavailable):
        with services.database.reading() as tx:
            turn = turns.find(tx, card.turn)
        if turn and turn.baseline:
            exchange = services.assistant.read(card.session, turn.baseline).exchange(turn.baseline)
            said = [
                each.text for each in (exchange and exchange.reply) or () if isinstance(each, events.Text)
            ]
            words = "".join(said) or words
    return [cards.heading("The assistant's own account of the edit", *cards.lines_of(words, 2500))]


def _details(services: Services, card: Notice, approval: Approval) -> list[Json]:
    request = approval.request
    widgets = [
        cards.labelled("Approval for", approval.action),
        cards.labelled("App", services.app_names.of(app_of(card.session))),
        cards.labelled("Asked by", card.origin.asker_name),
    ]
    if card.quote:
        widgets.append(cards.heading("Request", *cards.lines_of(card.quote, 1000)))
    if request.context:
        widgets.append(cards.heading("The assistant says", *cards.lines_of(request.context, 2000)))
    if request.targets:
        lines = [
            cards.clip(f"{t.action.capitalize()} {t.display_name or t.resource}", 120)
            for t in request.targets
        ]
        widgets.append(cards.heading("It affects", *cards.first(lines, MOST_TARGETS)))
    if not (request.context or request.targets or approval.spelt_out):
        widgets.append(cards.paragraph("The assistant gave no details of the change."))
    return widgets
