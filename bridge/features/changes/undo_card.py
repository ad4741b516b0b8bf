"""Draws the message of an Undo: its request for approval, then its progress, and finally its result.

The Undo button is on a report, which is the message that lists a turn's changes. Each change is a `Found`:
one entry of the app's changelog. The Undo is stored in a *record* (a database row), and its message, the
*card*, can have copies in other spaces, such as a reviewer's.
"""

from collections.abc import Sequence

from bridge import api
from bridge.api import Background, Message, Record, Services, Widget, cards
from bridge.api.messages import lead_with
from bridge.api.transaction import Decision
from bridge.features.approvals import review, risks
from bridge.features.changes import drawing
from bridge.features.changes.undo import ASK, Undo, decision_of, reasons, result_of, secret_warning
from bridge.features.changes.writes import Found
from bridge.model.records import Delivery
from bridge.turn.resources import words

MAX_DIFFS = 4  # how many changes are shown with a diff; the others are only listed
MAX_NAMED = 15  # how many changes are listed
DIFF_BYTES = 12_000  # for all of the diffs together


def draw(services: Services, card: Record[Undo]) -> Message | None:
    """Draw the message without diffs, which would need calls to Google.

    Return None if the message hasn't been posted yet and would only repeat what the thread already shows.
    """
    undo = card.value
    decision = decision_of(card) if card.is_open else None  # None unless the Undo awaits approval
    if decision:
        return _draw_request(services, card, decision, [_names(undo, undo.targets)])
    has_been_posted = card.details.delivery is not Delivery.DUE
    if has_been_posted or _has_news(card):
        return _draw_progress_or_result(card)
    return None


def _has_news(card: Record[Undo]) -> bool:
    """Return whether the Undo needs a message of its own.

    A retry needs one only if it makes progress or ends differently. An Undo whose result goes in the report
    needs one only if it runs into trouble, or finds that the old values are already back.
    """
    undo = card.value
    if undo.last_failure:  # this is a retry
        ended_differently = not card.is_open and card.outcome != undo.last_failure
        return bool(undo.done) or ended_differently
    if undo.in_report and undo.is_done:
        return bool(undo.already_back)
    if undo.in_report:
        return bool(undo.failed_calls) or not card.is_open
    return True


def draw_in_full(background: Background, card: Record[Undo]) -> Message:
    """Draw the message. A request for approval shows what would be put back, and who would be affected."""
    services, undo = background.services, card.value
    decision = decision_of(card) if card.is_open else None
    if decision is None:
        return _draw_progress_or_result(card)
    services.learn_app_names()
    latest_first = undo.targets[::-1]
    drawn, others = latest_first[:MAX_DIFFS], latest_first[MAX_DIFFS:]
    widgets = []
    for found in drawn:
        if len(undo.targets) > 1:
            widgets.append(cards.heading(_name(found)))
        widgets += _reversed_diff(services, card, found, DIFF_BYTES // len(drawn))
    if others:
        widgets.append(_names(undo, others))
    for app in dict.fromkeys(each.app for each in undo.targets):
        widgets += risks.of_draft_edit(services, app)
    return _draw_request(services, card, decision, widgets)


def _draw_request(
    services: Services, card: Record[Undo], decision: Decision, what_goes_back: list[Widget]
) -> Message:
    undo = card.value
    widgets = [*what_goes_back, *secret_warning(undo.targets)]
    if undo.left_alone:
        widgets.append(reasons(undo.left_alone))
    widgets.append(
        cards.quiet(f"In {services.app_names.of(decision.app)}, asked by {card.origin.asker_name}.")
    )
    widgets += review.decision_widgets(
        services, card, decision, approve_undo="Approve", decline_undo="Decline"
    )
    return api.message(lead_with("Approval needed:", decision.subject), *widgets)


def _draw_progress_or_result(card: Record[Undo]) -> Message:
    undo = card.value
    widgets = []
    if not undo.decider:  # it was declined, or it expired
        return api.message(lead_with(card.outcome, f"“Undo the change to {undo.subject}”"))
    if card.is_open and not undo.is_done:
        return api.message(f"{undo.decider_name} is undoing the change to {undo.subject}…")
    if len({each.resource for each in undo.targets}) > 1:
        widgets.append(_names(undo, undo.targets))
    patched = set(undo.done) - set(undo.already_back)
    if any(each.restores_secret and each.entry in patched for each in undo.targets):
        widgets.append(cards.paragraph("This brought back a hidden value, such as an old password or key."))
    if undo.left_alone:
        widgets.append(reasons(undo.left_alone))
    if not undo.is_done:
        next_step = "" if card.details.is_copy else f" You can choose “{ASK}” above."
        return api.message(lead_with("The Undo stopped.", card.outcome + next_step), *widgets)
    return api.message(lead_with(result_of(undo), _what_was_put_back(undo)), *widgets)


def _what_was_put_back(undo: Undo) -> str:
    patched = [each for each in undo.targets if each.entry not in undo.already_back]
    fields = ", ".join(dict.fromkeys(words(field) for each in patched for field in each.fields))
    sentences = [f"Put back in {undo.subject}: {cards.clip(fields, 200)}."] if patched else []
    if undo.asker_name not in ("", undo.decider_name):
        sentences.append(f"{undo.asker_name} asked for it.")
    return " ".join(sentences)


def _reversed_diff(services: Services, card: Record[Undo], found: Found, room: int) -> list[Widget]:
    """Draw a change with its old and new values swapped, so that "+" marks what the Undo would put back."""
    button = drawing.page_button(services, found.app, found.entry, page=0, label="Show the original change")
    entry = drawing.read_entry(services, found.app, found.entry)
    if entry is None:
        return [_names(card.value, [found]), cards.paragraph(drawing.UNREAD), button]
    swapped = {"original_resource": entry.new_resource, "new_resource": entry.original_resource}
    widgets, has_more = drawing.summary(services, card.origin.space, entry.model_copy(update=swapped), room)
    # In the original thread, the report already has this button. A copy in another space needs its own.
    return [*widgets, button] if has_more and card.details.is_copy else widgets


def _name(found: Found) -> str:
    return found.headline.replace("Updated the ", "The ", 1)


def _names(undo: Undo, targets: Sequence[Found]) -> Widget:
    """List the changed resources with their fields, and mark those whose old values are back."""
    lines = []
    for found in targets:
        line = cards.clip(f"{_name(found)}: {', '.join(map(words, found.fields))}", 240)
        if found.entry in undo.already_back:
            line += " (already put back)"
        elif found.entry in undo.done:
            line += " (undone)"
        lines.append(line)
    return cards.bullets(cards.first(lines, MAX_NAMED))
