"""Undo: who may ask for one, and what its message shows. undoing.py makes it."""

from dataclasses import dataclass, replace

from bridge.assistant.names import app_of
from bridge.base.app_settings import Rule
from bridge.base.values import Json, derived_id, to_json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.chat.replies import NOTHING
from bridge.features.approvals import review, rules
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
    """One that may have reached Google."""

    app: str
    path: str
    read_at: float
    sent_at: float


@dataclass(frozen=True)
class Undo:
    report: str
    targets: tuple[Found, ...]
    left_alone: tuple[Found, ...]
    barred: tuple[str, ...]
    reviewers: tuple[str, ...] = ()
    decider: str = ""  # an email; empty while it waits for one
    decider_id: str = ""
    decider_name: str = ""
    done: tuple[str, ...] = ()  # entries
    unsettled: Patch | None = None
    unchecked: Patch | None = None  # of an app, which has no etag, until the changelog shows it
    setbacks: int = 0
    kind: str = "undo"


def ask(interaction: Interaction, tx: Transaction) -> Json:
    notice, report, left = _clicked_report(interaction, tx)
    app, asker, settings = app_of(notice.session), notice.origin.asker_email, interaction.settings
    targets = tuple(each for each in left if not _why_not(interaction.services, left, each))
    left_alone = tuple(
        replace(e, no_undo=_why_not(interaction.services, left, e)) for e in left if e not in targets
    )
    second = any(settings.rule_of(each.app) is Rule.SECOND_PERSON for each in targets)
    if waits := second or not rules.may_approve(interaction.services, app, interaction.email, asker, ()):
        interaction.require_control(notice.origin.asker)
    if not targets:
        offer = [buttons(interaction.services, notice, ask_to_undo=ASK)] * (
            notice.origin.space == interaction.space
        )
        return interaction.private("I can't undo that safely myself.", _reasons(left_alone), *offer)
    earlier = notices.find(tx, derived_id(notice.id, report.undos))
    if earlier and earlier.state is State.OPEN:
        raise Refusal(
            ALREADY_SETTLED, "a second Undo", cards.paragraph("An Undo is under way, or waits below.")
        )
    interaction.once(tx)
    notices.save(tx, notice.holding(replace(report, undos=report.undos + 1)))
    undo = Undo(notice.id, targets, left_alone, barred=(interaction.email,) * second)
    origin = notice.origin
    if waits:
        origin = replace(
            origin, asker=interaction.user, asker_name=interaction.name, asker_email=interaction.email
        )
        _audit(interaction, tx, notice, "undo requested")
    else:
        undo = _decided(interaction, tx, notice, undo)
    new = Notice(
        derived_id(notice.id, report.undos + 1), notice.session, notice.turn, origin, tx.now, to_json(undo)
    )
    interaction.queued.append(new.id)
    elsewhere = [interaction.space] * (interaction.space != origin.space)
    notices.mirror(tx, replace(new.placed(""), look_at=tx.now + OPEN_SECONDS * waits), elsewhere)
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
    return bool(undo.decider) and len(undo.done) < len(undo.targets)


def ask_the_assistant(interaction: Interaction, tx: Transaction) -> Json:
    notice, _, left = _clicked_report(interaction, tx)
    if notice.origin.space != interaction.space:
        raise Refusal(STALE_BUTTON, "a button that no mirror shows")
    interaction.require_control(notice.origin.asker)
    interaction.once(tx)
    lines = [
        f"- {e.headline}: {e.app}/{e.path}".rstrip("/") + f" (changelog entry {e.entry})" for e in left[:20]
    ]
    text = "\n".join(["Undo these changes of yours. Keep whatever has been edited since.", *lines])
    queue_for_clicker(interaction, tx, notice, Request(text))
    return interaction.public("Asking the assistant:", interaction.quoted(text))


def message(services: Services, notice: Notice) -> Json | None:
    undo, app = notice.read(Undo), app_of(notice.session)
    lines = [_line(each) + " (undone)" * (each.entry in undo.done) for each in undo.targets]
    widgets = [cards.paragraph(*cards.first(lines, 15))]
    if undo.left_alone:
        widgets.append(_reasons(undo.left_alone))
    if notice.state is State.OPEN and not undo.decider:
        who = (
            cards.labelled("App", services.app_names.of(app)),
            cards.labelled("Asked by", notice.origin.asker_name),
        )
        decide = review.decision_widgets(services, notice, approve_undo="Approve", decline_undo="Decline")
        return with_card("**Approval needed to undo this**", *who, *widgets, *decide)
    all_done = len(undo.done) == len(undo.targets)
    if not notice.mirror_of and (undo.left_alone or (notice.outcome and undo.decider and not all_done)):
        widgets.append(buttons(services, undo.report, ask_to_undo=ASK))
    state = f"Undone by {undo.decider_name}." if all_done else f"{undo.decider_name} is undoing this…"
    return with_card(f"**{escape(notice.outcome or state)}**", *widgets)


def _clicked_report(interaction: Interaction, tx: Transaction) -> tuple[Notice, ChangeReport, list[Found]]:
    notice = clicked_notice(interaction, tx, ChangeReport.kind)
    require_session(interaction, tx, notice.session, own=False)
    report = notice.read(ChangeReport)
    if words_why := rules.obstacle(interaction.services, app_of(notice.session)):
        raise Refusal(words_why, "nobody may approve")
    if not (left := [each for each in report.ours if each.entry not in report.undone]):
        raise Refusal(ALREADY_SETTLED, "nothing to undo", cards.paragraph("There is nothing left to undo."))
    return notice, report, left


def _why_not(services: Services, left: list[Found], found: Found) -> str:
    """A resource is put back whole or not at all."""
    if rules.obstacle(services, found.app) or found.app not in services.settings.app:
        return "its app is read-only in Chat"
    siblings = [each for each in left if (each.app, each.path) == (found.app, found.path) and each.no_undo]
    return found.no_undo or ("another change to it can't be undone" if siblings else "")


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


def _line(found: Found) -> str:
    return cards.clip(f"{found.headline}: {', '.join(map(words, found.fields))}", 240)


def _reasons(left_alone: tuple[Found, ...]) -> Json:
    lines = [f"{each.headline}: {each.no_undo}." for each in left_alone]
    return cards.heading("What I can't put back", *cards.first(lines, 15))
