"""Updates the database when a turn starts, creates records, and ends. Each function is safe to repeat.

A turn is one request to the assistant, with its answer, and a session is the conversation that it belongs to.
During a turn, features can create records, which are stored values. A record's card is the Chat message that
shows it, such as a request for approval (`Role.QUESTION`) or the progress of background work
(`Role.PROGRESS`). Cards wait until the answer has been shown. An `Ending` says how a turn ended.
"""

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

# The longest time from a sign-in's timestamp until its transaction commits.
SIGN_IN_SECONDS = 10


def next_turn(services: RelayServices, tx: SqlTransaction, session: str) -> Turn | None:
    """Mark the session's next turn as started and return it, or return None if no turn is ready.

    The returned turn is as it was before the mark, so its `started_at` is set only if it is being resumed.
    """
    ready = ready_turns(services, tx, session)
    if not ready:
        return None
    turn = ready[0]
    if turn.started_at is None:
        turns.start(tx, turn.id)
        holding.close_note(tx, turn)  # the note that told the person that their message was waiting
    return turn


def shown_so_far(services: RelayServices, tx: SqlTransaction, turn: Turn) -> Shown:
    """Return what Chat shows of a turn's answer: as an earlier worker stored it, or else nothing yet."""
    if turn.shown:
        return Shown.from_json(turn.shown)
    # A stream is a Chat message that grows as text is appended. It must reply to a message, the `anchor`.
    streams = services.settings.streams == "auto" and bool(turn.origin.anchor)
    if streams:
        refusal = spaces.stream_refusal(tx, turn.origin.space)
        if refusal:
            log = Log(turn=turn.id)
            log.info("fallback", "Streams were refused here a short while ago.", reason=refusal)
            streams = False
    return Shown(thread=turn.origin.thread, streams=streams)


def store_records(
    services: RelayServices, tx: SqlTransaction, turn: Turn, values: Mapping[str, Json]
) -> None:
    """Store the features' values from a turn as records. Their cards are posted when the turn ends.

    `values` maps a key that is unique within the turn to each encoded value.
    """
    for key, content in values.items():
        card = services.catalog.cards.get(content["kind"])
        role = card.role if card else None
        # A later turn may mention the same background work, so that record's id is unique per session.
        id_scope = turn.session if role is Role.PROGRESS else turn.id
        record = new_record_for(turn, derived_id(id_scope, key), tx.now, content)
        earlier = records.find(tx, record.id)
        if earlier and earlier.delivery is not Delivery.WAITING:
            continue  # its card may be in Chat already, so the record must not be replaced
        if role is Role.QUESTION:
            record = questions.open_card(services, tx, turn, record, earlier)
        elif role is Role.PROGRESS:
            record = replace(record, due_at=tx.now)  # its timer polls the background work, starting now
        records.save(tx, record)


def stored_records(tx: SqlTransaction, turn: Turn) -> dict[str, Json]:
    """Return the values that an earlier worker stored for this turn, by their records' ids."""
    in_session = records.in_group(tx, turn.session)
    return {each.id: each.content for each in in_session if each.turn == turn.id and each.content}


def conclude(services: RelayServices, tx: SqlTransaction, turn: Turn, end: Conclusion) -> tuple[str, ...]:
    """Store that a turn has ended, and return the ids of the cards to post now.

    This also closes the cards that the turn answered or made stale, runs the features' `on_end` hooks, and
    writes the audit line.
    """
    ending = end.ending
    stored = turns.find(tx, turn.id)  # unlike `turn`, this says whether the request has been sent by now
    session = sessions.find(tx, turn.session)
    if stored is None or session is None:
        return ()
    turns.finish(tx, turn.id, ending, retry=ending.retriable and turn.kind != TurnKind.ANSWER)
    saw_whole_answer = end.witnessed and ending is Ending.ANSWERED
    if stored.sent and not saw_whole_answer:
        # The assistant reuses the ids of its questions, so one that we missed may have an open card's id.
        questions.close_older_cards(services, tx, turn)
    if turn.request:
        _settle_answered_card(tx, turn.request, ending, sent=stored.sent)
    if ending is Ending.SIGNED_OUT:
        # The turn failed for lack of a sign-in. If the person has signed in meanwhile, queue it again. A
        # sign-in takes this lock too, so whichever of the two comes later sees the other.
        tx.lock(session.owner)
        grant = grants.find(tx, session.owner)  # the person's stored sign-in
        started_at = stored.started_at or 0
        if grant and grant.created_at > started_at - SIGN_IN_SECONDS:
            resume_in(services, tx, session.owner, session.space)
    due = _release_cards(services, tx, turn, end)
    # The conversation goes on after this turn if a card asks a question or tracks background work.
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


def _settle_answered_card(tx: SqlTransaction, request: Request, ending: Ending, *, sent: bool) -> None:
    """If the request carried a person's answer to a card, close that card or reopen it."""
    card = records.find(tx, request.card)
    if card is None or card.status is not RecordStatus.DECIDED:
        return
    if ending is Ending.UNCHECKED and not sent:
        # The approver's groups couldn't be checked, so nothing was sent and the assistant still waits.
        records.change(tx, replace(card, status=RecordStatus.OPEN, outcome=""))
    else:
        remark = _remark_on_answer(ending, request, sent=sent)
        records.change(tx, card.closed(card.outcome + remark))


def _release_cards(
    services: RelayServices, tx: SqlTransaction, turn: Turn, end: Conclusion
) -> dict[str, Role]:
    """Make the turn's waiting cards ready to post in the answer's thread, and return their roles by id.

    One card may share the answer's last message. The first progress card is attached to that message, which
    avoids another notification. But if the answer only announces a question, the question's card replaces the
    answer's text instead.
    """
    due = {}
    free_message = end.shown.last_message  # becomes "" once a card has taken the message
    for record in records.in_group(tx, turn.session):
        card = services.catalog.cards.get(record.kind)
        if card and record.turn == turn.id and record.delivery is Delivery.WAITING:
            ready = record.ready_to_post()
            if free_message and card.role is Role.PROGRESS and not end.only_announces_card:
                ready = record.ready_to_post(free_message)
                free_message = ""
            elif free_message and card.role is Role.QUESTION and end.only_announces_card:
                ready = replace(record.ready_to_post(free_message), replaces_text=True)
                free_message = ""
            records.save(tx, replace(ready, origin=replace(record.origin, thread=end.shown.thread)))
            # This worker posts the card next. The card's own job is a fallback, in case the worker dies.
            jobs.schedule(tx, record.id, tx.now + jobs.LEASE_SECONDS)
            due[record.id] = card.role
    return due


def _audit(tx: SqlTransaction, turn: Turn, ending: Ending, figures: Json) -> None:
    """Write the audit line for a turn's end. `figures` holds further fields, such as the answer's length."""
    turn_fields = {"turn": turn.id, "app": app_of(turn.session), "kind": turn.kind, "outcome": ending}
    line = {"audit": "turn", **turn.origin.audit_fields, **turn_fields, **figures}
    failed = ending.failed or not figures["delivered"]
    audit.record(tx, turn.id, "turn_ended", SENTENCES.get(ending, "Answered."), line, failed=failed)


def _remark_on_answer(ending: Ending, answer: Request, *, sent: bool) -> str:
    """Return the sentence to add to a card whose answer didn't go through cleanly, or else ""."""
    if ending is Ending.REFUSED:
        return " The assistant refused that answer, so ask for it again."
    if not sent:
        return " That never reached the assistant, so ask for it again."
    if ending is Ending.UNSURE_SENT:
        return " I can't tell whether that reached the assistant."
    return f" {MAYBE_CHANGED}" if answer.confirms and not ending.complete else ""
