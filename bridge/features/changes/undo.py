"""Handles the buttons that request, approve and decline an Undo.

The Undo button is on a report, the message that lists what a turn (one request to the assistant) changed.
Each change is a `Found`: one entry of the app's changelog. A click stores an `Undo` in a *record*, a database
row with a timer. The Undo starts at once if the person may approve it, and otherwise waits on a *card* (a
message with buttons) for an approver. undoing.py then patches the resources, and undo_card.py draws the card.
Reports and cards can have copies in other spaces, such as an approver's direct chat.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from bridge import api
from bridge.api import (
    DAY,
    MINUTE,
    ActionTransaction,
    AuditLine,
    Interaction,
    Record,
    Refusal,
    Reply,
    Scope,
    Services,
    State,
    Transaction,
    Widget,
    cards,
    policy,
)
from bridge.api.messages import ALREADY_SETTLED, STALE_BUTTON
from bridge.api.transaction import Decision
from bridge.assistant.names import app_of
from bridge.base.app_settings import Rule
from bridge.base.values import derived_id, stored_as
from bridge.features.approvals import review
from bridge.features.changes.undoable import split_undoable
from bridge.features.changes.writes import ChangeReport, Found
from bridge.model.turns import Request

APPROVAL_SECONDS = DAY  # how long a card waits for its approval
# Chat notifies nobody when a message is edited, so an Undo of an older change posts its own message.
RECENT_SECONDS = 10 * MINUTE
MAX_LISTED_CHANGES = 20  # in a request to the assistant
MAX_REASONS = 15
ASK = "Ask the assistant to undo it"

TRYING_AGAIN = "I'm trying again, and will post the result only if it differs from the last one:"
ONLY_APPROVER = (
    "An Undo needs a second person here, and you are the only approver, so nobody could approve yours."
)


@dataclass(frozen=True)
class Patch:
    """A patch that was sent, and whose outcome may not be known yet."""

    app: str
    path: str
    read_at: float  # when the resource was read, just before the patch
    sent_at: float


@dataclass(frozen=True)
class Undo:
    """One attempt to restore the values that a turn changed, from the request until its end."""

    report: str  # the id of the report whose changes it undoes
    targets: tuple[Found, ...]  # the changes to undo
    left_alone: tuple[Found, ...]  # the changes that can't be undone
    excluded: Annotated[tuple[str, ...], stored_as("barred")]  # the emails of those who may not approve it
    reviewers: tuple[str, ...] = ()
    asker_name: str = ""
    decider: str = ""  # the approver's email, or empty while the Undo waits for approval
    decider_id: str = ""
    decider_name: str = ""
    done: tuple[str, ...] = ()  # the entries whose old values are back
    already_back: tuple[str, ...] = ()  # the entries in `done` that needed no patch
    unsettled: Patch | None = None  # a patch that was sent, until we know whether it took effect
    unchecked: Patch | None = None  # a patch of the app itself, until it is checked against the changelog
    failed_calls: Annotated[int, stored_as("setbacks")] = 0  # how many calls to Google have failed in a row
    last_failure: str = ""  # the message with which the previous attempt failed, if it did
    # If all goes well, the result is shown in the report of the changes, and the Undo posts no message.
    in_report: bool = False

    @property
    def is_done(self) -> bool:
        """Whether every change that can be undone has its old values back."""
        return len(self.done) == len(self.targets)

    @property
    def subject(self) -> str:
        """The resources that the Undo restores, such as "the agent Refunds"."""
        names = list(dict.fromkeys(each.headline.removeprefix("Updated ") for each in self.targets))
        return names[0] if len(names) == 1 else f"{len(names)} resources"


UNDO = State("undo", Undo, Scope.SESSION)


def ask(interaction: Interaction, tx: ActionTransaction, record: Record[ChangeReport]) -> Reply | None:
    """Handle a click on Undo: start an Undo, approve one that is waiting, or post a card for its approval."""
    services, report, app = interaction.services, record.value, app_of(record.session)
    _require_something_to_undo(services, record)
    targets, left_alone = split_undoable(report.not_undone, writable_apps(services))
    needs_second_person = any(services.settings.rule_of(each.app) is Rule.SECOND_PERSON for each in targets)
    may_approve = policy.may_approve(services, app, interaction.email, record.origin.asker_email, excluded=())
    needs_approval = needs_second_person or not may_approve
    if needs_approval:
        # Only the turn's asker or an approver may request it.
        interaction.require_control(record.origin.asker)
    if not targets:  # the changes stopped being undoable after the button was drawn
        widgets = [reasons(left_alone)]
        if record.origin.space == interaction.space:
            widgets.append(services.buttons(record.id, ask_to_undo=ASK))
        return api.private("I can't undo that safely myself.", *widgets)

    earlier = tx.find(UNDO, derived_id(record.id, report.undos))  # the report's latest Undo
    if earlier and earlier.is_open:
        is_stuck = not earlier.value.decider and _lacks_second_person(services, earlier.value)
        if not is_stuck:
            _approve_existing(interaction, tx, earlier)
            return None
        tx.update(earlier.closed("Withdrawn, because no second person could approve it."))

    excluded = (interaction.email,) if needs_second_person else ()
    undo = Undo(record.id, tuple(targets), tuple(left_alone), excluded, asker_name=interaction.name)
    if _lacks_second_person(services, undo):
        raise Refusal(ONLY_APPROVER, "no second person", _advice_without_second_person(interaction, record))
    if not needs_approval:
        # The result of a simple, recent Undo is shown by editing the report, without a new message.
        is_simple = len(report.matched) == 1 and not (targets[0].restores_secret or report.undo_failure)
        in_report = is_simple and tx.now - report.ended_at < RECENT_SECONDS
        undo = replace(_approved_by(interaction, undo), last_failure=report.undo_failure, in_report=in_report)
    _post(interaction, tx, record, undo)
    return api.private(TRYING_AGAIN, cards.paragraph(undo.last_failure)) if undo.last_failure else None


def _post(interaction: Interaction, tx: ActionTransaction, record: Record[ChangeReport], undo: Undo) -> None:
    """Store a new Undo of a report's changes. It starts at once if it is approved, and otherwise waits."""
    number = record.value.undos + 1
    tx.update(record.with_value(replace(record.value, undos=number)))
    origin = record.origin
    due_at = tx.now
    if not undo.decider:  # the card is now this person's request, and expires if nobody approves it
        origin = replace(
            origin, asker=interaction.user, asker_name=interaction.name, asker_email=interaction.email
        )
        due_at += APPROVAL_SECONDS
    _audit(interaction, tx, record, "undo approved" if undo.decider else "undo requested")
    undo_id = derived_id(record.id, number)
    beside_the_report = tx.at(record).with_origin(origin)  # in the report's thread and session
    card = beside_the_report.add(UNDO, undo, record_id=undo_id, due_at=due_at)
    if not undo.in_report:
        tx.await_card(card)
    if interaction.space != origin.space:  # the click was on a copy of the report
        tx.show_copies(card, [interaction.space])


def _approve_existing(interaction: Interaction, tx: ActionTransaction, card: Record[Undo]) -> None:
    """Handle a click on Undo while an Undo is open: approve it if the person may, or else say why not."""
    services, decision = interaction.services, decision_of(card)
    if decision is None:
        under_way = cards.paragraph(f"{card.value.decider_name} is undoing it.")
        raise Refusal(ALREADY_SETTLED, "a second Undo", under_way)
    if not policy.may_approve(
        services, decision.app, interaction.email, asker="", excluded=decision.excluded
    ):
        widgets = [cards.paragraph(*review.who_decides(services, card, decision))]
        if card.is_shown_in(interaction.space):
            widgets += review.review_offer(services, card, decision)
        raise Refusal("An Undo of this is already waiting for approval.", "a second Undo", *widgets)
    approve(interaction, tx, card)
    if not card.is_shown_in(interaction.space):  # so that they see how it ends
        tx.show_copies(card, [interaction.space])


def _lacks_second_person(services: Services, undo: Undo) -> bool:
    return any(policy.has_no_second_person(services, each.app, undo.excluded) for each in undo.targets)


def _advice_without_second_person(interaction: Interaction, record: Record[ChangeReport]) -> Widget:
    if record.origin.asker == interaction.user:
        return cards.paragraph("Put the old values back in CX Agent Studio instead.")
    return cards.paragraph(f"Ask {record.origin.asker_name} to choose Undo, and then approve that.")


def approve(interaction: Interaction, tx: ActionTransaction, card: Record[Undo]) -> None:
    """Handle Approve on an Undo's card."""
    _require_undecided(card.value)
    app = app_of(card.session)
    policy.require_may_approve(
        interaction.services, app, interaction.email, asker="", excluded=card.value.excluded
    )
    tx.update(card.with_value(_approved_by(interaction, card.value)).with_timer(tx.now))
    _audit(interaction, tx, card, "undo approved")


def decline(interaction: Interaction, tx: ActionTransaction, card: Record[Undo]) -> None:
    """Handle Decline on an Undo's card."""
    _require_undecided(card.value)
    tx.update(card.closed(f"Declined by {interaction.name}."))
    _audit(interaction, tx, card, "undo declined")


def decision_of(card: Record[Undo]) -> Decision | None:
    """Return what an Undo's card asks an approver to decide, or None if the Undo is already approved."""
    undo = card.value
    if undo.decider:
        return None
    return Decision(f"Undo the change to {undo.subject}", app_of(card.session), undo.excluded, undo.reviewers)


def is_under_way(card: Record[Undo]) -> bool:
    """Return whether the Undo has been approved, and has patches left to make."""
    return bool(card.value.decider) and not card.value.is_done


def ask_the_assistant(interaction: Interaction, tx: ActionTransaction, record: Record[ChangeReport]) -> Reply:
    """Handle a click on "Ask the assistant to undo it"."""
    _require_something_to_undo(interaction.services, record)
    if record.origin.space != interaction.space:
        raise Refusal(STALE_BUTTON, "a button that no copy shows")
    if record.value.asked_assistant:
        raise Refusal("The assistant has been asked already. Write to it to ask again.", "a second request")
    tx.update(record.with_value(replace(record.value, asked_assistant=True)))
    changes = record.value.not_undone
    lines = [
        f"- {each.headline}: {each.resource} (changelog entry {each.entry})"
        for each in changes[:MAX_LISTED_CHANGES]
    ]
    text = "\n".join(["Undo these changes of yours. Keep whatever has been edited since.", *lines])
    tx.follow_up(record, Request(text))
    headlines = cards.first([each.headline for each in changes], MAX_LISTED_CHANGES)
    return api.public("Asking the assistant to undo this:", interaction.quoted("\n".join(headlines)))


def result_of(undo: Undo) -> str:
    """Return the sentence that reports the result of an Undo whose old values are all back."""
    if len(undo.already_back) == len(undo.targets):
        return "This had already been put back, so I changed nothing."
    return f"Undone by {undo.decider_name}."


def secret_warning(targets: Sequence[Found]) -> list[Widget]:
    """Warn if undoing these changes would bring back a value that diffs hide."""
    if any(each.restores_secret for each in targets):
        return [cards.paragraph("Undo would bring back a hidden value, such as an old password or key.")]
    return []


def writable_apps(services: Services) -> list[str]:
    """Return the apps whose changes somebody may approve."""
    return [app for app in services.settings.app if not policy.why_nobody_approves(services, app)]


def _require_something_to_undo(services: Services, record: Record[ChangeReport]) -> None:
    if reason := policy.why_nobody_approves(services, app_of(record.session)):
        raise Refusal(reason, "nobody may approve")
    if not record.value.not_undone:
        raise Refusal(ALREADY_SETTLED, "nothing to undo", cards.paragraph("There is nothing left to undo."))


def _require_undecided(undo: Undo) -> None:
    if undo.decider:
        raise Refusal(ALREADY_SETTLED, "a decided Undo", cards.paragraph(f"Approved by {undo.decider_name}."))


def _approved_by(interaction: Interaction, undo: Undo) -> Undo:
    return replace(
        undo, decider=interaction.email, decider_id=interaction.user, decider_name=interaction.name
    )


def _audit(interaction: Interaction, tx: Transaction, record: Record[Any], outcome: str) -> None:
    app = app_of(record.session)
    details = {"turn": record.turn, "thread": record.origin.thread, "rule": interaction.settings.rule_of(app)}
    tx.audit(AuditLine("undo", "undo_decided", outcome, app, details))


def reasons(left_alone: Sequence[Found]) -> Widget:
    """Name each change that an Undo leaves alone, and say why."""
    lines = [f"{each.headline}: {each.no_undo}." for each in left_alone]
    return cards.heading("What I can't put back", *cards.first(lines, MAX_REASONS))
