"""What a turn's start, prompts and end do to the store. Each function is safe to repeat."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from bridge.assistant.names import app_of
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.relay.feature import Role
from bridge.relay.notices import cards
from bridge.relay.services import Services
from bridge.relay.turns.resuming import resume_in
from bridge.store import audit, grants, jobs, notices, sessions, spaces, turns
from bridge.store.database import Transaction
from bridge.store.notices import Delivery, State
from bridge.store.turns import Request, Turn, TurnKind
from bridge.turn.endings import MAYBE_CHANGED, SENTENCES, Ending
from bridge.turn.shown import Shown

SIGN_IN_SECONDS = 10  # the longest time from a grant's timestamp until its transaction commits


@dataclass(frozen=True)
class Conclusion:
    """How a turn ended, for `conclude` and for the features' `on_end`."""

    ending: Ending
    title: str
    witnessed: bool  # this worker received every one of the assistant's events
    shown: Shown
    figures: Json  # for the audit line
    changed: bool  # a tool's result confirmed a write
    notices: tuple[str, ...] = ()  # the ids of those that follow the answer
    goes_on: bool = False  # one of them is a card, or background work
    # For a recording: when this worker wrote to Chat, and how many characters of the answer it had each time.
    writes: tuple[tuple[float, int], ...] = ()


def ready_turns(services: Services, tx: Transaction, session: str) -> list[Turn]:
    """Return the session's turns that can run, in the order in which they will.

    The one that has started comes first, and then answers to cards. Turns that a feature holds back are left
    out, and so are kinds that only a newer version knows.
    """
    known = {*TurnKind, *services.own_turns}
    waiting = [turn for turn in turns.unfinished(tx, session) if turn.kind in known]
    held = [turn for feature in services.features if waiting for turn in feature.hold(services, tx, waiting)]
    ready = (turn for turn in waiting if turn not in held)
    return sorted(ready, key=lambda turn: (turn.started_at is None, turn.kind != TurnKind.ANSWER))


def next_turn(services: Services, tx: Transaction, session: str) -> Turn | None:
    """Mark the session's next turn as started, and return it as it was before. None if no turn is ready."""
    if (turn := next(iter(ready_turns(services, tx, session)), None)) is None:
        return None
    if turn.started_at is None:
        turns.start(tx, turn.id)
        for feature in services.features:
            feature.on_start(tx, turn)
    return turn


def shown_so_far(services: Services, tx: Transaction, turn: Turn) -> Shown:
    """Return what Chat shows of a turn: whatever an earlier worker left, or else nothing yet."""
    if turn.shown:
        return Shown.from_json(turn.shown)
    streams = services.settings.streams == "auto" and bool(turn.origin.anchor)
    if streams and (refusal := spaces.stream_refusal(tx, turn.origin.space)):
        Log(turn=turn.id).info("fallback", "Streams were refused here a short while ago.", reason=refusal)
        streams = False
    return Shown(thread=turn.origin.thread, streams=streams)


def store_prompts(services: Services, tx: Transaction, turn: Turn, prompts: Mapping[str, Json]) -> None:
    """Store a running turn's cards and operations as notices, which are posted when the turn ends."""
    for key, content in prompts.items():
        role = services.kinds[content["kind"]].role
        # A later turn may mention background work that is already being followed.
        scope = turn.session if role is Role.BACKGROUND else turn.id
        notice = notices.new(tx, turn, derived_id(scope, key), content)
        earlier = notices.find(tx, notice.id)
        if earlier and earlier.delivery is not Delivery.WAITING:
            continue
        if role is Role.CARD:
            notice = cards.opened(services, tx, turn, notice, earlier)
        notices.save(tx, replace(notice, look_at=tx.now) if role is Role.BACKGROUND else notice)


def stored_prompts(tx: Transaction, turn: Turn) -> dict[str, Json]:
    """Return the prompts that an earlier worker stored for this turn."""
    return {n.id: n.content for n in notices.live(tx, turn.session) if n.turn == turn.id and n.content}


def conclude(services: Services, tx: Transaction, turn: Turn, end: Conclusion) -> tuple[str, ...]:
    """Store a turn's end with all that follows from it, and return the notices to show now."""
    ending, stored, session = end.ending, turns.find(tx, turn.id), sessions.find(tx, turn.session)
    if stored is None or session is None:
        return ()
    turns.finish(tx, turn.id, ending, retry=ending.retriable and turn.kind != TurnKind.ANSWER)
    if stored.sent and not (end.witnessed and ending is Ending.ANSWERED):
        # Confirmation ids repeat, and a card that we never saw may have reused the id of an open one.
        cards.overtake_cards(services, tx, turn, own_too=False)
    if turn.request and (card := notices.find(tx, turn.request.card)) and card.state is State.DECIDED:
        if ending is Ending.UNCHECKED and not stored.sent:  # the assistant still waits for its answer
            notices.change(tx, replace(card, state=State.OPEN, outcome=""))
        else:
            notices.change(
                tx, card.closed(card.outcome + _remark_on_answer(ending, turn.request, sent=stored.sent))
            )
    if ending is Ending.SIGNED_OUT:
        tx.lock(session.owner)  # a sign-in takes this lock too, so the later of the two sees the other
        grant = grants.find(tx, session.owner)
        if grant and grant.created_at > (stored.started_at or 0) - SIGN_IN_SECONDS:
            resume_in(services, tx, session.owner, session.space)
    due = _release_notices(services, tx, turn, end.shown)
    awaited = [notice for notice, role in due.items() if role in (Role.CARD, Role.BACKGROUND)]
    end = replace(end, notices=tuple(due), goes_on=bool(awaited))
    if stored.sent:
        sessions.change(tx, session.name, quiet_at=tx.now)
        for feature in services.features:
            feature.on_end(tx, turn, end)
    if stored.sent and ending.complete:
        sessions.change(tx, session.name, used=True, answered=True, title=end.title or session.title)
    _audit(tx, turn, ending, end.figures | {"notices": awaited})
    return end.notices


def abandon(tx: Transaction, turn: Turn) -> None:
    """End a turn that can't be run at all, and post an apology in its place.

    This reads none of the turn's stored JSON, since that may be what crashes.
    """
    turns.finish(tx, turn.id, Ending.BUG, retry=False)
    _audit(tx, turn, Ending.BUG, {"delivered": False})
    apology = notices.new(tx, turn, derived_id(turn.id, "apology"), None)
    notices.change(tx, apology.closed(f"{SENTENCES[Ending.BUG]} Reference: {turn.id}").placed(""))


def _release_notices(services: Services, tx: Transaction, turn: Turn, shown: Shown) -> dict[str, Role]:
    """Make the turn's waiting notices due, in the answer's thread, and return each one's role by its id.

    The first piece of background work is added to the answer's own message, since an edit notifies nobody.
    """
    due, free_message = {}, shown.last_message
    for notice in notices.live(tx, turn.session):
        kind = services.kinds.get(notice.kind)
        if notice.turn == turn.id and notice.delivery is Delivery.WAITING and kind and kind.message:
            on = ""
            if kind.role is Role.BACKGROUND:
                on, free_message = free_message, ""
            notices.save(tx, replace(notice.placed(on), origin=replace(notice.origin, thread=shown.thread)))
            jobs.schedule(tx, notice.id, tx.now + jobs.LEASE_SECONDS)  # in case this worker dies first
            due[notice.id] = kind.role
    return due


def _audit(tx: Transaction, turn: Turn, ending: Ending, figures: Json) -> None:
    what = {"turn": turn.id, "app": app_of(turn.session), "kind": turn.kind, "outcome": ending}
    line = {"audit": "turn", **turn.origin.who, **what, **figures}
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
