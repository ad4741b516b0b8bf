"""Undo: who may ask for one, and what its message shows. undoing.py makes it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from bridge import api
from bridge.api import (
    DAY,
    ActionTransaction,
    AuditLine,
    Interaction,
    Message,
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
from bridge.turn.resources import words

APPROVAL_SECONDS = DAY  # how long a card waits for its approval
ASK = "Ask the assistant to undo it"


@dataclass(frozen=True)
class Patch:
    """A patch that was sent, and whose outcome may not be known yet."""

    app: str
    path: str
    read_at: float
    sent_at: float


@dataclass(frozen=True)
class Undo:
    """The putting back of a turn's changes, from the request until its end."""

    report: str  # the id of the report whose changes it undoes
    targets: tuple[Found, ...]
    left_alone: tuple[Found, ...]  # the changes that it can't undo
    excluded: Annotated[tuple[str, ...], stored_as("barred")]  # the emails of those who may not approve it
    reviewers: tuple[str, ...] = ()
    asker_name: str = ""
    decider: str = ""  # an email, or empty while it waits for approval
    decider_id: str = ""
    decider_name: str = ""
    done: tuple[str, ...] = ()  # the entries whose old values are back
    already_back: tuple[str, ...] = ()  # those of them that needed no patch
    unsettled: Patch | None = None
    unchecked: Patch | None = None  # a patch of the app itself, until the changelog shows it
    setbacks: int = 0  # failed calls in a row

    @property
    def is_done(self) -> bool:
        return len(self.done) == len(self.targets)


UNDO = State("undo", Undo, Scope.SESSION)


def ask(interaction: Interaction, tx: ActionTransaction, record: Record[ChangeReport]) -> Reply | None:
    """Handle a click on Undo: start one, or post a card for it if it needs someone's approval."""
    services, report, app = interaction.services, record.value, app_of(record.session)
    _require_something_to_undo(services, record)
    targets, left_alone = split_undoable(report.not_undone, writable_apps(services))
    needs_second_person = any(services.settings.rule_of(each.app) is Rule.SECOND_PERSON for each in targets)
    may_approve = policy.may_approve(services, app, interaction.email, record.origin.asker_email, ())
    needs_approval = needs_second_person or not may_approve
    if needs_approval:
        interaction.require_control(record.origin.asker)
    if not targets:  # the button is older than the reason
        widgets = [_reasons(left_alone)]
        if record.origin.space == interaction.space:
            widgets.append(services.buttons(record.id, ask_to_undo=ASK))
        return api.private("I can't undo that safely myself.", *widgets)
    earlier = tx.find(UNDO, derived_id(record.id, report.undos))
    if earlier and earlier.is_open:
        raise Refusal(
            ALREADY_SETTLED, "a second Undo", cards.paragraph("An Undo is under way, or waits below.")
        )
    tx.update(record.with_value(replace(report, undos=report.undos + 1)))
    excluded = (interaction.email,) if needs_second_person else ()
    undo = Undo(record.id, tuple(targets), tuple(left_alone), excluded, asker_name=interaction.name)
    origin, due_at = record.origin, tx.now
    if needs_approval:
        origin = replace(
            origin, asker=interaction.user, asker_name=interaction.name, asker_email=interaction.email
        )
        due_at += APPROVAL_SECONDS
        _audit(interaction, tx, record, "undo requested")
    else:
        undo = _approved_by(interaction, undo)
        _audit(interaction, tx, record, "undo approved")
    undo_id = derived_id(record.id, report.undos + 1)
    card = tx.at(record).with_origin(origin).add(UNDO, undo, record_id=undo_id, due_at=due_at)
    tx.await_card(card)
    if interaction.space != origin.space:  # the click was on a copy of the report
        tx.show_copies(card, [interaction.space])
    return None


def approve(interaction: Interaction, tx: ActionTransaction, card: Record[Undo]) -> None:
    """Handle Approve on an Undo's card."""
    _require_undecided(card.value)
    app = app_of(card.session)
    policy.require_may_approve(interaction.services, app, interaction.email, "", card.value.excluded)
    tx.update(card.with_value(_approved_by(interaction, card.value)).with_timer(tx.now))
    _audit(interaction, tx, card, "undo approved")


def decline(interaction: Interaction, tx: ActionTransaction, card: Record[Undo]) -> None:
    """Handle Decline on an Undo's card."""
    _require_undecided(card.value)
    tx.update(card.closed(f"{interaction.name} declined the Undo."))
    _audit(interaction, tx, card, "undo declined")


def decision_of(card: Record[Undo]) -> Decision | None:
    """Return what an Undo's card asks an approver to decide, or None once one has."""
    undo = card.value
    return None if undo.decider else Decision("An Undo", app_of(card.session), undo.excluded, undo.reviewers)


def is_under_way(card: Record[Undo]) -> bool:
    """Return whether the Undo has been approved, and has patches left to make."""
    return bool(card.value.decider) and not card.value.is_done


def ask_the_assistant(interaction: Interaction, tx: ActionTransaction, record: Record[ChangeReport]) -> Reply:
    """Handle a click on "Ask the assistant to undo it"."""
    _require_something_to_undo(interaction.services, record)
    if record.origin.space != interaction.space:
        raise Refusal(STALE_BUTTON, "a button that no copy shows")
    lines = [
        f"- {e.headline}: {e.resource} (changelog entry {e.entry})" for e in record.value.not_undone[:20]
    ]
    text = "\n".join(["Undo these changes of yours. Keep whatever has been edited since.", *lines])
    tx.follow_up(record, Request(text))
    return api.public("Asking the assistant:", interaction.quoted(text))


def draw(services: Services, card: Record[Undo]) -> Message:
    """Draw the Undo's card: the request for approval, the progress or the result."""
    undo = card.value
    widgets = [cards.paragraph(*cards.first([_line(undo, each) for each in undo.targets], 15))]
    patched = set(undo.done) - set(undo.already_back)
    if card.is_open:
        widgets += secret_warning(undo.targets)
    elif any(each.restores_secret and each.entry in patched for each in undo.targets):
        widgets.append(cards.paragraph("This brought back a hidden value, such as an old password or key."))
    if undo.left_alone:
        widgets.append(_reasons(undo.left_alone))
    if card.is_open and (decision := decision_of(card)):
        return api.message(
            api.bold("Approval needed to undo this"),
            cards.labelled("App", services.app_names.of(decision.app)),
            cards.labelled("Asked by", card.origin.asker_name),
            *widgets,
            *review.decision_widgets(
                services, card, decision, approve_undo="Approve", decline_undo="Decline"
            ),
        )
    has_failed = bool(card.outcome and undo.decider) and not undo.is_done
    if not card.details.is_copy and (undo.left_alone or has_failed):
        widgets.append(services.buttons(undo.report, ask_to_undo=ASK))
    progress = result_of(undo) if undo.is_done else f"{undo.decider_name} is undoing this…"
    return api.message(api.bold(card.outcome or progress), *widgets)


def result_of(undo: Undo) -> str:
    """Return the last word on an Undo whose old values are all back."""
    if len(undo.already_back) == len(undo.targets):
        return "This had already been put back, so I changed nothing."
    return f"Undone by {undo.decider_name}."


def secret_warning(targets: Sequence[Found]) -> list[Widget]:
    if any(each.restores_secret for each in targets):
        return [cards.paragraph("Undo would bring back a hidden value, such as an old password or key.")]
    return []


def writable_apps(services: Services) -> list[str]:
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


def _line(undo: Undo, found: Found) -> str:
    line = cards.clip(f"{found.headline}: {', '.join(map(words, found.fields))}", 240)
    if found.entry in undo.already_back:
        return f"{line} (already put back)"
    return f"{line} (undone)" if found.entry in undo.done else line


def _reasons(left_alone: Sequence[Found]) -> Widget:
    lines = [f"{each.headline}: {each.no_undo}." for each in left_alone]
    return cards.heading("What I can't put back", *cards.first(lines, 15))
