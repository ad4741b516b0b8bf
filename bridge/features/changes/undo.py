"""Undo: who may ask for one, and what its message shows. undoing.py makes it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bridge.assistant.names import app_of
from bridge.base.app_settings import Rule
from bridge.base.values import Json, derived_id, to_json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.chat.replies import NOTHING
from bridge.features.approvals import review, rules
from bridge.features.changes.undoable import split_undoable
from bridge.features.changes.writes import ChangeReport, Found
from bridge.relay.interactions.asking import STALE_BUTTON, require_session
from bridge.relay.interactions.deciding import (
    ALREADY_SETTLED,
    clicked_card,
    clicked_notice,
    queue_for_clicker,
)
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.relay.notices.cards import OPEN_SECONDS
from bridge.relay.notices.messages import buttons, with_card
from bridge.relay.services import Services
from bridge.store import notices
from bridge.store.database import Transaction
from bridge.store.notices import Notice, State
from bridge.store.turns import Request
from bridge.turn.resources import words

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
    report: str  # the id of the report whose changes it undoes
    targets: tuple[Found, ...]
    left_alone: tuple[Found, ...]  # the changes that it can't undo
    barred: tuple[str, ...]  # the emails of those who may not approve it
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
    kind: str = "undo"

    @property
    def is_done(self) -> bool:
        return len(self.done) == len(self.targets)


def ask(interaction: Interaction, tx: Transaction) -> Json:
    """Handle a click on Undo: start one, or post a card for it if it needs someone's approval."""
    notice, report = _clicked_report(interaction, tx)
    services, app = interaction.services, app_of(notice.session)
    targets, left_alone = split_undoable(report.not_undone, writable_apps(services))
    needs_second_person = any(services.settings.rule_of(each.app) is Rule.SECOND_PERSON for each in targets)
    may_approve = rules.may_approve(services, app, interaction.email, notice.origin.asker_email, ())
    needs_approval = needs_second_person or not may_approve
    if needs_approval:
        interaction.require_control(notice.origin.asker)
    if not targets:  # the button is older than the reason
        widgets = [_reasons(left_alone)]
        if notice.origin.space == interaction.space:
            widgets.append(buttons(services, notice, ask_to_undo=ASK))
        return interaction.private("I can't undo that safely myself.", *widgets)
    earlier = notices.find(tx, derived_id(notice.id, report.undos))
    if earlier and earlier.state is State.OPEN:
        raise Refusal(
            ALREADY_SETTLED, "a second Undo", cards.paragraph("An Undo is under way, or waits below.")
        )
    interaction.once(tx)
    notices.save(tx, notice.holding(replace(report, undos=report.undos + 1)))
    barred = (interaction.email,) if needs_second_person else ()
    undo = Undo(notice.id, tuple(targets), tuple(left_alone), barred, asker_name=interaction.name)
    origin, due_at = notice.origin, tx.now
    if needs_approval:
        origin = replace(
            origin, asker=interaction.user, asker_name=interaction.name, asker_email=interaction.email
        )
        due_at += OPEN_SECONDS
        _audit(interaction, tx, notice, "undo requested")
    else:
        undo = _decided(interaction, tx, notice, undo)
    new = Notice(
        derived_id(notice.id, report.undos + 1), notice.session, notice.turn, origin, tx.now, to_json(undo)
    )
    interaction.queued.append(new.id)
    elsewhere = [] if interaction.space == origin.space else [interaction.space]
    notices.mirror(tx, replace(new.placed(""), look_at=due_at), elsewhere)
    return NOTHING


def approve(interaction: Interaction, tx: Transaction) -> Json:
    card, undo = _waiting(interaction, tx)
    rules.require_may_approve(interaction.services, app_of(card.session), interaction.email, "", undo.barred)
    notices.change(tx, replace(card.holding(_decided(interaction, tx, card, undo)), look_at=tx.now))
    return NOTHING


def decline(interaction: Interaction, tx: Transaction) -> Json:
    card, _ = _waiting(interaction, tx)
    interaction.require_control(card.origin.asker)
    notices.change(tx, card.closed(f"{interaction.name} declined the Undo."))
    _audit(interaction, tx, card, "undo declined")
    return NOTHING


def is_under_way(notice: Notice) -> bool:
    undo = notice.read(Undo)
    return bool(undo.decider) and not undo.is_done


def ask_the_assistant(interaction: Interaction, tx: Transaction) -> Json:
    """Handle a click on "Ask the assistant to undo it"."""
    notice, report = _clicked_report(interaction, tx)
    if notice.origin.space != interaction.space:
        raise Refusal(STALE_BUTTON, "a button that no mirror shows")
    interaction.require_control(notice.origin.asker)
    interaction.once(tx)
    lines = [f"- {e.headline}: {e.resource} (changelog entry {e.entry})" for e in report.not_undone[:20]]
    text = "\n".join(["Undo these changes of yours. Keep whatever has been edited since.", *lines])
    queue_for_clicker(interaction, tx, notice, Request(text))
    return interaction.public("Asking the assistant:", interaction.quoted(text))


def message(services: Services, notice: Notice) -> Json | None:
    undo, app = notice.read(Undo), app_of(notice.session)
    widgets = [cards.paragraph(*cards.first([_line(undo, each) for each in undo.targets], 15))]
    if notice.state is State.OPEN:
        widgets += secret_warning(undo.targets)
    elif any(
        each.restores_secret and each.entry in set(undo.done) - set(undo.already_back)
        for each in undo.targets
    ):
        widgets.append(cards.paragraph("This brought back a hidden value, such as an old password or key."))
    if undo.left_alone:
        widgets.append(_reasons(undo.left_alone))
    if notice.state is State.OPEN and not undo.decider:
        who = (
            cards.labelled("App", services.app_names.of(app)),
            cards.labelled("Asked by", notice.origin.asker_name),
        )
        decide = review.decision_widgets(services, notice, approve_undo="Approve", decline_undo="Decline")
        return with_card("**Approval needed to undo this**", *who, *widgets, *decide)
    has_failed = bool(notice.outcome and undo.decider) and not undo.is_done
    if not notice.mirror_of and (undo.left_alone or has_failed):
        widgets.append(buttons(services, undo.report, ask_to_undo=ASK))
    state = result_of(undo) if undo.is_done else f"{undo.decider_name} is undoing this…"
    return with_card(f"**{escape(notice.outcome or state)}**", *widgets)


def result_of(undo: Undo) -> str:
    """Return the last word on an Undo whose old values are all back."""
    if len(undo.already_back) == len(undo.targets):
        return "This had already been put back, so I changed nothing."
    return f"Undone by {undo.decider_name}."


def secret_warning(targets: Sequence[Found]) -> list[Json]:
    if any(each.restores_secret for each in targets):
        return [cards.paragraph("Undo would bring back a hidden value, such as an old password or key.")]
    return []


def writable_apps(services: Services) -> list[str]:
    return [app for app in services.settings.app if not rules.obstacle(services, app)]


def _clicked_report(interaction: Interaction, tx: Transaction) -> tuple[Notice, ChangeReport]:
    notice = clicked_notice(interaction, tx, ChangeReport.kind)
    require_session(interaction, tx, notice.session, own=False)
    report = notice.read(ChangeReport)
    if obstacle := rules.obstacle(interaction.services, app_of(notice.session)):
        raise Refusal(obstacle, "nobody may approve")
    if not report.not_undone:
        raise Refusal(ALREADY_SETTLED, "nothing to undo", cards.paragraph("There is nothing left to undo."))
    return notice, report


def _waiting(interaction: Interaction, tx: Transaction) -> tuple[Notice, Undo]:
    card = clicked_notice(interaction, tx, Undo.kind)
    if (undo := card.read(Undo)).decider:
        raise Refusal(ALREADY_SETTLED, "a decided Undo", cards.paragraph(f"Approved by {undo.decider_name}."))
    return clicked_card(interaction, tx, Undo.kind), undo


def _decided(interaction: Interaction, tx: Transaction, notice: Notice, undo: Undo) -> Undo:
    _audit(interaction, tx, notice, "undo approved")
    return replace(
        undo, decider=interaction.email, decider_id=interaction.user, decider_name=interaction.name
    )


def _audit(interaction: Interaction, tx: Transaction, notice: Notice, outcome: str) -> None:
    rule = interaction.settings.rule_of(app_of(notice.session))
    details: Json = {"turn": notice.turn, "thread": notice.origin.thread, "rule": rule}
    interaction.audit(tx, "undo", "undo_decided", outcome=outcome, session=notice.session, **details)


def _line(undo: Undo, found: Found) -> str:
    line = cards.clip(f"{found.headline}: {', '.join(map(words, found.fields))}", 240)
    if found.entry in undo.already_back:
        return f"{line} (already put back)"
    return f"{line} (undone)" if found.entry in undo.done else line


def _reasons(left_alone: Sequence[Found]) -> Json:
    lines = [f"{each.headline}: {each.no_undo}." for each in left_alone]
    return cards.heading("What I can't put back", *cards.first(lines, 15))
