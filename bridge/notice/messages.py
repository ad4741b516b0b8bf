"""The message that each notice should be, in its present state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from bridge.assistant.client import app_of
from bridge.assistant.pending import DETACHED
from bridge.base.transport import Json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.notice import forms
from bridge.notice.model import Approval, Choice, Delivery, Form, Held, Notice, Operation, State, Suggestions

MOST_TARGETS = 15
NOTICE_CARD = "notice"
CHOICE_BYTES = 1400  # an answer leaves this much room

NO_APPROVERS = (
    "Nobody may approve changes from Chat yet. Whoever runs this Chat app can allow that by setting "
    "BRIDGE_APPROVERS. Until then, make the change in CX Agent Studio."
)
_OPERATIONS = {"run_evaluation": "The evaluation", DETACHED: "The background job"}


@dataclass(frozen=True)
class Desk:
    """What a notice needs to know of the set-up."""

    endpoint: str
    approvable: bool
    name_of: Callable[[str], str]  # an app


def message_for(notice: Notice, desk: Desk) -> Json | None:
    """None for a notice that has no message of its own."""
    is_open = notice.state is State.OPEN

    def remark(text: str, *widgets: Json) -> Json:
        if notice.on:
            return {"cardsV2": [cards.card(NOTICE_CARD, [cards.section([cards.paragraph(text), *widgets])])]}
        return _card(escape(text), widgets)

    if notice.delivery is Delivery.REFUSED or notice.content is None:
        return remark(notice.outcome)

    def buttons(*actions: tuple[str, str]) -> Json:
        return cards.button_row(
            [cards.action_button(label, desk.endpoint, do, notice.id) for label, do in actions]
        )

    match notice.content:
        case Approval(request=request) as approval:
            widgets = _approval(notice, approval, desk)
            if not is_open:
                if notice.reply:
                    widgets.append(cards.heading("Instruction", *cards.lines_of(notice.reply, 2000)))
                return _card(f"**{escape(notice.outcome)}**", widgets)
            approve = (cards.clip(request.positive_label, 40) or "Approve", "approve")
            decline = (cards.clip(request.negative_label, 40) or "Decline", "decline")
            return _card(
                "**Approval needed**",
                [
                    *widgets,
                    *([] if desk.approvable else [cards.paragraph(NO_APPROVERS)]),
                    buttons(approve, decline) if desk.approvable else buttons(decline),
                    cards.text_input("instruction", "Or tell the assistant what to do instead"),
                    buttons(("Send instruction", "instruct")),
                ],
            )
        case Form() if not is_open:
            return _card(f"**{escape(notice.outcome)}**", forms.answered(notice.reply))
        case Form(request=request) as form:
            context = (
                [cards.paragraph(*cards.lines_of(request.context, 1000))]
                if request and request.context
                else []
            )
            row = buttons(
                ("Send answers", "answer"), ("Skip", "skip"), ("Skip all and use defaults", "skip_all")
            )
            return _card("**The assistant asks:**", [*context, *forms.widgets(form), row])
        case Operation(signed_out=True) if is_open:
            text = f"{notice.origin.asker_name}, sign in again so that I can follow this operation."
            return remark(f"{text} Its result will wait.", buttons(("Sign in", "sign_in")))
        case Operation() as operation if is_open:
            return remark(f"⚙️ {described(operation, 'is running')} The result will follow here.")
        case Operation() as operation:
            return remark(described(operation, notice.outcome))
        case Held(is_message=False) if is_open:
            return {"text": "The result will follow once the change that is waiting for approval is decided."}
        case Held() if is_open:
            text = (
                f"{escape(notice.origin.asker_name)}, I'm holding your message. Even a yes would cancel the "
                "change that is waiting for approval. It will go to the assistant once that is decided."
            )
            return _card(text, [buttons(("Send anyway", "send_anyway"), ("Discard", "discard"))])
        case Held():
            return {"text": f"*{escape(notice.outcome)}*"}
        case Suggestions(choices=choices) if choices and is_open:
            offered = cards.fitting(choice_buttons(choices, desk.endpoint, notice.id), CHOICE_BYTES)
            return remark("Suggested replies", cards.button_row(offered))
        case Suggestions(choices=choices) if choices:
            return remark(notice.outcome, *_reply(notice))
    return None


def described(operation: Operation, state: str) -> str:
    figures = f": {operation.progress}" if operation.progress else ""
    return f"{_OPERATIONS.get(operation.pending.type, 'The operation')} {state}{figures}."


def choice_buttons(choices: Sequence[Choice], endpoint: str, notice: str) -> list[Json]:
    return [
        cards.action_button(each.label, endpoint, "choose", f"{notice}.{n}") for n, each in enumerate(choices)
    ]


def _card(text: str, widgets: Sequence[Json]) -> Json:
    return {"text": text} | (
        {"cardsV2": [cards.card(NOTICE_CARD, [cards.section(widgets)])]} if widgets else {}
    )


def _reply(notice: Notice) -> list[Json]:
    return [cards.paragraph(*cards.lines_of(notice.reply, 1500))] if notice.reply else []


def _approval(notice: Notice, approval: Approval, desk: Desk) -> list[Json]:
    request = approval.request
    widgets = [
        cards.labelled("Approval for", approval.action),
        cards.labelled("App", desk.name_of(app_of(notice.session))),
        cards.labelled("Asked by", notice.origin.asker_name),
    ]
    if notice.quote:
        widgets.append(cards.heading("Request", *cards.lines_of(notice.quote, 1000)))
    if request.context:
        widgets.append(cards.heading("The assistant says", *cards.lines_of(request.context, 2000)))
    if request.targets:
        lines = [
            cards.clip(f"{target.action.capitalize()} {target.display_name or target.resource}", 120)
            for target in request.targets[:MOST_TARGETS]
        ]
        if left := len(request.targets) - len(lines):
            lines.append(f"…and {left} more")
        widgets.append(cards.heading("It affects", *lines))
    if not request.context and not request.targets:
        widgets.append(cards.paragraph("The assistant gave no details of the change."))
    if request.expire_time and notice.look_at and notice.state is State.OPEN:
        expiry = datetime.fromtimestamp(notice.look_at, UTC)
        widgets.append(cards.labelled("Expires", f"{expiry:%Y-%m-%d %H:%M} UTC"))
    return widgets
