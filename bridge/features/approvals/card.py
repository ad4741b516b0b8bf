"""The approval card: where it comes from, and what it shows."""

from dataclasses import dataclass
from datetime import UTC, datetime

from bridge.assistant import events
from bridge.assistant.names import app_of
from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.relay.notices.cards import StoredConfirmation
from bridge.relay.notices.messages import buttons, with_card
from bridge.relay.services import Services
from bridge.store.notices import Notice, State
from bridge.turn.answer import Answer, Arrival
from bridge.turn.endings import Ending
from bridge.turn.steps import describe

MOST_TARGETS = 15
NO_APPROVERS = (
    "Nobody may approve changes from Chat yet. Whoever runs this Chat app can allow that by setting "
    "BRIDGE_APPROVERS. Until then, make the change in CX Agent Studio."
)


@dataclass(frozen=True)
class Approval:
    request: StoredConfirmation
    action: str  # the tool, in plain words
    kind: str = "approval"


def anyone_may_approve(services: Services) -> bool:
    return bool(services.settings.approvers or services.people)


def fold(answer: Answer, arrival: Arrival) -> None:
    if isinstance(arrival, events.Confirmation) and not arrival.is_question:
        approval = Approval(StoredConfirmation.of(arrival), describe(arrival.tool))
        answer.prompt(f"card {arrival.confirmation_id}", approval)


def finish(answer: Answer, ending: Ending) -> None:
    answer.explain_silence(Approval.kind, "The assistant needs approval before it goes on.")


def message(services: Services, card: Notice) -> Json:
    approval = card.read(Approval)
    request, widgets = approval.request, _details(services, card, approval)
    if card.state is not State.OPEN:
        sent = [cards.heading("Instruction", *cards.lines_of(card.reply, 2000))] if card.reply else []
        return with_card(f"**{escape(card.outcome)}**", *widgets, *sent)
    if request.expire_time and card.look_at:
        expiry = datetime.fromtimestamp(card.look_at, UTC)
        widgets.append(cards.labelled("Expires", f"{expiry:%Y-%m-%d %H:%M} UTC"))
    decline = cards.clip(request.negative_label, 40) or "Decline"
    if anyone_may_approve(services):
        approve = cards.clip(request.positive_label, 40) or "Approve"
        widgets.append(buttons(services, card, approve=approve, decline=decline))
    else:
        widgets += [cards.paragraph(NO_APPROVERS), buttons(services, card, decline=decline)]
    box = cards.text_input("instruction", "Or tell the assistant what to do instead")
    return with_card(
        "**Approval needed**", *widgets, box, buttons(services, card, instruct="Send instruction")
    )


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
    if not request.context and not request.targets:
        widgets.append(cards.paragraph("The assistant gave no details of the change."))
    return widgets
