"""Updates the store when a turn starts, leaves records and ends. Each function is safe to repeat."""

from collections.abc import Mapping
from dataclasses import replace

from bridge.api import Role
from bridge.api.hooks import Conclusion
from bridge.assistant.names import app_of
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.model.records import Delivery, RecordStatus
from bridge.model.turns import Request, Turn, TurnKind
from bridge.relay.services import RelayServices
from bridge.relay.state import holding, questions
from bridge.relay.state.holding import ready_turns
from bridge.relay.state.transaction import RelayTransaction
from bridge.relay.state.views import new_record_for
from bridge.relay.turns.resuming import resume_in
from bridge.store import audit, grants, jobs, records, sessions, spaces, turns
from bridge.store.database import SqlTransaction
from bridge.turn.endings import MAYBE_CHANGED, SENTENCES, Ending
from bridge.turn.shown import Shown

SIGN_IN_SECONDS = 10  # the longest time from a grant's timestamp until its transaction commits


def next_turn(services: RelayServices, tx: SqlTransaction, session: str) -> Turn | None:
    """Mark the session's next turn as started, and return it as it was before. None if no turn is ready."""
    if (turn := next(iter(ready_turns(services, tx, session)), None)) is None:
        return None
    if turn.started_at is None:
        turns.start(tx, turn.id)
        holding.close_note(tx, turn)
    return turn


def shown_so_far(services: RelayServices, tx: SqlTransaction, turn: Turn) -> Shown:
    """Return what Chat shows of a turn: whatever an earlier worker left, or else nothing yet."""
    if turn.shown:
        return Shown.from_json(turn.shown)
    streams = services.settings.streams == "auto" and bool(turn.origin.anchor)
    if streams and (refusal := spaces.stream_refusal(tx, turn.origin.space)):
        Log(turn=turn.id).info("fallback", "Streams were refused here a short while ago.", reason=refusal)
        streams = False
    return Shown(thread=turn.origin.thread, streams=streams)


def store_records(
    services: RelayServices, tx: SqlTransaction, turn: Turn, values: Mapping[str, Json]
) -> None:
    """Store the state that features leave behind during a turn. Its cards are posted when the turn ends."""
    for key, content in values.items():
        card = services.catalog.cards.get(content["kind"])
        role = card.role if card else None
        # A later turn may mention background work that is already being followed.
        owner = turn.session if role is Role.PROGRESS else turn.id
        record = new_record_for(turn, derived_id(owner, key), tx.now, content)
        earlier = records.find(tx, record.id)
        if earlier and earlier.delivery is not Delivery.WAITING:
            continue
        if role is Role.QUESTION:
            record = questions.open_card(services, tx, turn, record, earlier)
        elif role is Role.PROGRESS:
            record = replace(record, due_at=tx.now)
        records.save(tx, record)


def stored_records(tx: SqlTransaction, turn: Turn) -> dict[str, Json]:
    """Return the values that an earlier worker stored for this turn, by their records' ids."""
    in_session = records.in_group(tx, turn.session)
    return {each.id: each.content for each in in_session if each.turn == turn.id and each.content}


def conclude(services: RelayServices, tx: SqlTransaction, turn: Turn, end: Conclusion) -> tuple[str, ...]:
    """Store a turn's end with all that follows from it, and return the ids of the cards to show now."""
    ending, stored, session = end.ending, turns.find(tx, turn.id), sessions.find(tx, turn.session)
    if stored is None or session is None:
        return ()
    turns.finish(tx, turn.id, ending, retry=ending.retriable and turn.kind != TurnKind.ANSWER)
    if stored.sent and not (end.witnessed and ending is Ending.ANSWERED):
        # Confirmation ids repeat, and a card that we never saw may have reused the id of an open one.
        questions.close_older_cards(services, tx, turn)
    if turn.request and (card := records.find(tx, turn.request.card)) and card.status is RecordStatus.DECIDED:
        if ending is Ending.UNCHECKED and not stored.sent:  # the assistant still waits for its answer
            records.change(tx, replace(card, status=RecordStatus.OPEN, outcome=""))
        else:
            records.change(
                tx, card.closed(card.outcome + _remark_on_answer(ending, turn.request, sent=stored.sent))
            )
    if ending is Ending.SIGNED_OUT:
        tx.lock(session.owner)  # a sign-in takes this lock too, so the later of the two sees the other
        grant = grants.find(tx, session.owner)
        if grant and grant.created_at > (stored.started_at or 0) - SIGN_IN_SECONDS:
            resume_in(services, tx, session.owner, session.space)
    due = _release_cards(services, tx, turn, end)
    awaited = [card_id for card_id, role in due.items() if role in (Role.QUESTION, Role.PROGRESS)]
    end = replace(end, cards=tuple(due), goes_on=bool(awaited))
    if stored.sent:
        sessions.change(tx, session.name, quiet_at=tx.now)
        for hooks in services.catalog.hooks:
            if hooks.on_end:
                hooks.on_end(RelayTransaction.for_turn(services, tx, turn), turn, end)
    if stored.sent and ending.complete:
        sessions.change(tx, session.name, used=True, answered=True, title=end.title or session.title)
    _audit(tx, turn, ending, end.figures | {"notices": awaited})
    return end.cards


def abandon(tx: SqlTransaction, turn: Turn) -> None:
    """End a turn that can't be run at all, and post an apology in its place.

    This reads none of the turn's stored JSON, since that may be what crashes.
    """
    turns.finish(tx, turn.id, Ending.BUG, retry=False)
    _audit(tx, turn, Ending.BUG, {"delivered": False})
    apology = f"{SENTENCES[Ending.BUG]} Reference: {turn.id}"
    records.post_sentence(tx, derived_id(turn.id, "apology"), turn.session, turn.origin, apology)


def _release_cards(
    services: RelayServices, tx: SqlTransaction, turn: Turn, end: Conclusion
) -> dict[str, Role]:
    """Make the turn's waiting cards due, in the answer's thread, and return each one's role by its id.

    The first piece of background work is added to the answer's own message, since an edit notifies nobody.
    An answer that only announces a question has notified already, so the question's card takes its place.
    """
    due, free_message = {}, end.shown.last_message
    for record in records.in_group(tx, turn.session):
        card = services.catalog.cards.get(record.kind)
        if card and record.turn == turn.id and record.delivery is Delivery.WAITING:
            ready = record.ready_to_post()
            if free_message and card.role is Role.PROGRESS and not end.only_announces_card:
                ready, free_message = record.ready_to_post(free_message), ""
            elif free_message and card.role is Role.QUESTION and end.only_announces_card:
                ready, free_message = replace(record.ready_to_post(free_message), replaces_text=True), ""
            records.save(tx, replace(ready, origin=replace(record.origin, thread=end.shown.thread)))
            jobs.schedule(tx, record.id, tx.now + jobs.LEASE_SECONDS)  # in case this worker dies first
            due[record.id] = card.role
    return due


def _audit(tx: SqlTransaction, turn: Turn, ending: Ending, figures: Json) -> None:
    what = {"turn": turn.id, "app": app_of(turn.session), "kind": turn.kind, "outcome": ending}
    line = {"audit": "turn", **turn.origin.audit_fields, **what, **figures}
    failed = ending.failed or not figures["delivered"]
    audit.record(tx, turn.id, "turn_ended", SENTENCES.get(ending, "Answered."), line, failed=failed)


def _remark_on_answer(ending: Ending, answer: Request, *, sent: bool) -> str:
    """Return a sentence to add to a decided card whose answer didn't go through cleanly, if one is due."""
    if ending is Ending.REFUSED:
        return " The assistant refused that answer, so ask for it again."
    if not sent:
        return " That never reached the assistant, so ask for it again."
    if ending is Ending.UNSURE_SENT:
        return " I can't tell whether that reached the assistant."
    return f" {MAYBE_CHANGED}" if answer.confirms and not ending.complete else ""
