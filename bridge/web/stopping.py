"""The ways to stop a turn. Each stores the Stop first; the turn's worker then cancels it."""

from dataclasses import replace

from bridge.base.transport import Json
from bridge.chat.events import Event, Kind
from bridge.chat.replies import NOTHING
from bridge.notice.model import Notice, Operation
from bridge.store import intake, jobs, notices, sessions, stops, turns
from bridge.store.database import Transaction
from bridge.store.turns import Turn
from bridge.turn.endings import Ending
from bridge.web import phrases
from bridge.web.asking import clicked_turn
from bridge.web.command_list import Command
from bridge.web.visit import Refusal, Visit


def is_stop(event: Event) -> bool:
    said = (event.command or event.text or event.parameters.get("action", "")).lower().strip("/.! ")
    return event.kind is Kind.STOP or said == "stop" or event.command_id == Command.STOP.command_id


def by_stream(visit: Visit) -> Json:
    """Chat offers its Stop only to the asker and may name no user, so the stream's name is enough."""
    with visit.transaction() as tx:
        if turn := stops.stop_stream(tx, visit.event.stream):
            _announce(visit, tx, turn)
    return NOTHING


def by_button(visit: Visit, tx: Transaction) -> Json:
    turn = clicked_turn(visit, tx)
    if not stops.stop_turn(tx, turn.id):
        raise Refusal(phrases.ALREADY_ENDED, "Stop after the end")
    _announce(visit, tx, turn.id)
    return NOTHING


def by_typing(visit: Visit, *, command: bool = True) -> Json | None:
    """Returns None for a plain "stop" while nothing runs, which is a message like any other."""
    event = visit.event
    with visit.transaction() as tx:
        session = sessions.at(tx, visit.place)
        ready = intake.line(tx, session.name, approvable=visit.services.approvable).ready if session else []
        running = turns.running_in(tx, event.space.name)
        # After /new, the conversation no longer points to the session that is still answering in it.
        candidates = ready or [
            turn for turn in running if turn.origin.place.partition(" ")[0] == event.conversation
        ]
        if not candidates and session and (waiting := turns.awaiting(tx, session.name, Ending.SIGNED_OUT)):
            return _withdraw(visit, tx, waiting)
        in_space = [
            each for each in notices.operations_in(tx, event.space.name) if each.created_at <= visit.time
        ]
        followed = [each for each in in_space if each.origin.place.partition(" ")[0] == event.conversation]
        if not candidates and followed:
            return _unfollow(visit, tx, followed)
        if not candidates and not command:
            return None
        theirs = [turn for turn in running if turn.origin.asker == event.user.name]
        if not candidates and len(theirs) == 1:  # a command typed outside the answer's thread
            candidates = theirs
        own = [each for each in in_space if each.origin.asker == event.user.name]
        if not candidates and not theirs and len({each.session for each in own}) == 1:
            return _unfollow(visit, tx, own)
        # These refusals are replies, so that the receipt is kept and a redelivery stops no later turn.
        visit.once(tx)
        if not candidates or _came_later(tx, candidates[0], visit.time):
            return visit.private(phrases.NOTHING_TO_STOP)
        if not visit.controls(candidates[0].origin.asker):
            visit.audit(tx, "refusal", "refused", outcome="neither its asker nor an approver")
            return visit.private(phrases.NOT_YOURS)
        stops.stop_turn(tx, candidates[0].id)
        _announce(visit, tx, candidates[0].id)
    return visit.private(phrases.STILL_FOLLOWING if followed else phrases.STOPPING)


def _unfollow(visit: Visit, tx: Transaction, operations: list[Notice]) -> Json:
    visit.once(tx)
    controlled = [each for each in operations if visit.controls(each.origin.asker)]
    for each in controlled:
        bare = replace(each.content, progress="") if isinstance(each.content, Operation) else None
        outcome = f"goes on, but {visit.name} told me to stop following it. Ask me for the result later"
        notices.change(tx, replace(each, content=bare).closed(outcome))
        visit.audit(tx, "stop", "stop_stored", outcome="unfollowed", session=each.session, notice=each.id)
    return visit.private(phrases.UNFOLLOWED if controlled else phrases.NOT_YOURS)


def _withdraw(visit: Visit, tx: Transaction, waiting: list[Turn]) -> Json:
    """These would otherwise run at the person's next sign-in."""
    visit.once(tx)
    for turn in waiting:
        turns.spend_repeat(tx, turn)
        visit.audit(tx, "stop", "stop_stored", outcome="withdrawn", session=turn.session, turn=turn.id)
    return visit.private(phrases.WITHDRAWN)


def _came_later(tx: Transaction, turn: Turn, typed_at: float) -> bool:
    """An event can be delivered late, when the turn that it meant has made way for this one."""
    skew = turn.received_at - turn.asked_at if turn.asked_at else 0  # from Chat's clock to ours
    return turn.asked_at > typed_at or turns.any_ended_since(tx, turn.session, typed_at + skew)


def _announce(visit: Visit, tx: Transaction, turn: str) -> None:
    # This spares a worker in this process the wait for its next look at the store.
    tx.then(lambda: visit.waker.worker.notice_stops([turn]))
    if stopped := turns.find(tx, turn):
        jobs.schedule(tx, stopped.session)  # its task may be late
        who = (
            {}
            if visit.event.user.name
            else {"user": stopped.origin.asker, "email": stopped.origin.asker_email}
        )
        details: Json = {"turn": turn, "space": stopped.origin.space, **who}
        visit.audit(tx, "stop", "stop_stored", outcome="stopped", session=stopped.session, **details)
