"""Creates and draws the approval card: the Chat message on which people approve or decline a change.

The assistant asks for approval with a *confirmation* event, which `fold` stores as an `Approval` record while
the answer streams in. The confirmation names a tool, and may have a *context* (the assistant's own
description) and *targets* (the affected resources). The card is *open* until someone decides it. A *copy* of
it can be shown in a reviewer's direct chat, where the original thread isn't visible.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bridge import api
from bridge.api import Background, Interaction, Message, Record, Services, Widget, cards, policy
from bridge.api.messages import lead_with
from bridge.assistant import events
from bridge.assistant.names import app_of, console_url
from bridge.base.errors import GoogleError, SignInNeeded, StoreUnavailable
from bridge.features.approvals import review, risks
from bridge.features.approvals.deciding import NOT_ASKED_AGAIN, SENT_BACK
from bridge.features.approvals.state import APPROVAL, Approval, decision_of
from bridge.model.confirmations import StoredConfirmation
from bridge.turn.answer import Answer, Arrival
from bridge.turn.endings import Ending
from bridge.turn.steps import describe

MAX_TARGETS = 15
VISIBLE_TARGETS = 3
VISIBLE_REQUEST_CHARACTERS = 160

DESCRIBED_ABOVE = "The edit above is as the assistant describes it. The real diff follows the change."
NO_DETAILS = "The assistant gave no details. To see them first, choose Show the change in the ⋮ menu."


def fold(answer: Answer, arrival: Arrival) -> None:
    """Store an approval card for each confirmation event that asks for approval, and not a question."""
    if isinstance(arrival, events.Confirmation) and not arrival.is_question:
        approval = Approval(StoredConfirmation.of(arrival), describe(arrival.tool))
        answer.leave_record(f"card {arrival.confirmation_id}", APPROVAL.encode(approval))


def finish(answer: Answer, ending: Ending) -> None:
    """Add an introductory sentence to an answer that has an approval card but no text."""
    answer.explain_silence(APPROVAL.name, "The assistant needs approval before it goes on.")


def can_be_approved(services: Services, card: Record[Approval]) -> bool:
    """Return whether anybody may approve the card. If not, new messages aren't held back while it is open."""
    return not policy.why_nobody_approves(services, app_of(card.session))


def about(interaction: Interaction, app: str) -> list[Widget]:
    """Return a paragraph for the welcome, /help and /status that says who approves the app's changes."""
    return [cards.paragraph(policy.who_approves(interaction.services, app))]


def draw(services: Services, card: Record[Approval]) -> Message:
    """Draw the card without the parts that need calls to Google.

    The relay edits the card whenever this result changes, and an edit empties everyone's text box. So the
    reviewers are left out, to keep a request for review from causing an edit.
    """
    if not card.is_open:
        return _draw_closed(services, card)
    return _draw_open(services, card.with_value(replace(card.value, reviewers=())), from_google=[])


def draw_in_full(background: Background, card: Record[Approval]) -> Message:
    """Draw the whole card, including the warnings and the quoted description that need calls to Google."""
    services, approval = background.services, card.value
    services.learn_app_names()
    if not card.is_open:
        return _draw_closed(services, card)
    from_google = []
    if card.details.is_copy and approval.spelt_out:  # the assistant described the edit in the thread
        from_google = _described_edit(background, card)
    if can_be_approved(services, card):
        from_google += risks.of_confirmation(services, app_of(card.session), approval.request)
    return _draw_open(services, card, from_google)


def _draw_open(services: Services, card: Record[Approval], from_google: Sequence[Widget]) -> Message:
    """Draw what is being decided, then the risk, who may decide, and the buttons."""
    approval, is_approvable = card.value, can_be_approved(services, card)
    targets = [] if approval.targets == [approval.subject] else approval.targets  # don't repeat the title
    request = cards.clip(card.details.request, VISIBLE_REQUEST_CHARACTERS)  # the person's own message
    # Where the assistant says what it will do, the request is in the thread above and needn't be repeated.
    shows_request = bool(request) and (card.details.is_copy or not approval.request.context)

    widgets = []
    if shows_request:
        widgets.append(cards.paragraph(f"Request: “{request}”"))
    if targets:
        widgets.append(cards.bullets(cards.first(targets, VISIBLE_TARGETS)))
    widgets += [*from_google, cards.quiet(*_small_print(services, card))]
    if not is_approvable:
        widgets.append(cards.paragraph(policy.why_nobody_approves(services, app_of(card.session))))
    widgets += _buttons(services, card)

    hidden = _details(card, request_shown=request if shows_request else "", targets_shown=VISIBLE_TARGETS)
    label = "Details"
    if not card.details.is_copy:
        label = "Details and instruction" if hidden else "Give an instruction instead"
        hidden.append(cards.text_input("instruction", "Tell the assistant what to do instead"))
        hidden.append(services.buttons(card.id, instruct="Send instruction"))
    if hidden:
        widgets.append(cards.collapsible(label, *hidden))
    lead = "Approval needed:" if is_approvable else "This can't be approved in Chat:"
    return api.message(lead_with(lead, approval.subject), *widgets)


def _draw_closed(services: Services, card: Record[Approval]) -> Message:
    """Draw one line that says who decided what, followed by any details that the thread doesn't show."""
    approval, is_copy = card.value, card.details.is_copy
    # "Show the change" closes the card. The assistant's next card, if there is one, repeats the details.
    has_successor = card.outcome.startswith(SENT_BACK) and not card.outcome.endswith(NOT_ASKED_AGAIN)
    if has_successor:
        return api.message(api.bold(card.outcome))
    widgets = []
    # Copies omit the instruction, because the asker didn't agree to share it with reviewers.
    if card.details.answer and not is_copy:
        widgets.append(cards.heading("Instruction", *cards.lines_of(card.details.answer, 2000)))
    hidden = _details(card, request_shown="" if is_copy else card.details.request, targets_shown=0)
    if is_copy:
        hidden.insert(0, cards.quiet(_origin_line(services, card)))
    if hidden:
        widgets.append(cards.collapsible("Details", *hidden))
    return api.message(lead_with(card.outcome, f"“{approval.subject}”"), *widgets)


def _origin_line(services: Services, card: Record[Approval]) -> str:
    approval, app = card.value, services.app_names.of(app_of(card.session))
    where = f"In {app}" if approval.subject == approval.deed else f"{approval.deed} in {app}"
    return f"{where}, asked by {card.origin.asker_name}."


def _small_print(services: Services, card: Record[Approval]) -> list[str]:
    approval = card.value
    lines = []
    if approval.spelt_out and not card.details.is_copy:
        lines.append(DESCRIBED_ABOVE)
    elif not (approval.request.context or approval.targets or approval.spelt_out):
        lines.append(NO_DETAILS)
    lines.append(_origin_line(services, card))
    if can_be_approved(services, card):
        lines.append(" ".join(review.who_decides(services, card, decision_of(card))))
    if approval.request.expire_time and card.due_at:
        lines.append(f"Expires: {cards.when(card.due_at)}")
    return lines


def _buttons(services: Services, card: Record[Approval]) -> list[Widget]:
    """Draw the buttons. If the assistant's label is too long for a button, it is shown above them instead."""
    request = card.value.request
    explanations, row = [], []
    wordings = {"approve": request.positive_label, "decline": request.negative_label}
    if not can_be_approved(services, card):
        del wordings["approve"]
    for action, wording in wordings.items():
        usual = action.capitalize()
        label = cards.clip(wording, 300)
        if len(label) > cards.BUTTON_CHARACTERS:
            explanations.append(cards.labelled(f"{usual} means", label))
            label = usual
        button = services.button(label or usual, action, card.id)
        row.append(cards.primary(button) if action == "approve" else button)
    menu = cards.menu(
        services.button("Show the change", "show_change", card.id),
        *review.review_button(services, card, decision_of(card)),
        cards.link_button("Open in CX Agent Studio", console_url(app_of(card.session))),
    )
    return [*explanations, cards.button_row([*row, menu])]


def _details(card: Record[Approval], *, request_shown: str, targets_shown: int) -> list[Widget]:
    """Draw the collapsed details: everything that the visible part of the card omits or shortens."""
    approval = card.value
    request = card.details.request  # the person's own message
    widgets = []
    context = approval.request.context
    # Texts are compared by their words, so that whitespace doesn't count.
    if context.strip() and context.split() != approval.subject.split():
        widgets.append(cards.heading("The assistant says", *cards.lines_of(context, 2000)))
    if len(approval.targets) > targets_shown and approval.targets != [approval.subject]:
        widgets.append(cards.bullets(cards.first(approval.targets, MAX_TARGETS), title="It affects"))
    if request.split() != request_shown.split():
        widgets.append(cards.heading("Request", *cards.lines_of(request, 1000)))
    return widgets


def _described_edit(background: Background, card: Record[Approval]) -> list[Widget]:
    """Quote the assistant's description of the edit, for a reviewer who can't see the card's thread."""
    words = "I couldn't read it. Choose Show the change to have it given again."
    with suppress(GoogleError, SignInNeeded, StoreUnavailable):
        with background.reading() as tx:
            turn = tx.turns.find(card.turn)
        if turn and turn.baseline:  # the point in the session's history at which the card's turn began
            history = background.services.assistant.read(card.session, turn.baseline)
            exchange = history.exchange(turn.baseline)  # the turn's request and its reply
            if exchange and exchange.reply:
                words = (
                    "".join(each.text for each in exchange.reply if isinstance(each, events.Text)) or words
                )
    return [cards.heading("The edit, as the assistant describes it", *cards.lines_of(words, 2500))]
