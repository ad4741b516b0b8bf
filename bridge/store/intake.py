"""Accepts events and queues turns, each only once and within the rate limits."""

from dataclasses import replace

from sqlalchemy import Double, bindparam, case, func, select
from sqlalchemy.dialects.postgresql import insert

from bridge.base.logs import Log
from bridge.base.values import derived_id
from bridge.model.people import Origin
from bridge.model.turns import Turn, TurnKind
from bridge.store import jobs, sessions, turns
from bridge.store.database import SqlTransaction
from bridge.store.tables import receipts
from bridge.store.tables import turns as turn_rows

MAX_WAITING = 10
MAX_PER_MINUTE = 30


class Redelivery(Exception):
    """The event has been acted on already."""


class ConversationFull(Exception):
    """Too many turns are waiting in the session."""


class TooFast(Exception):
    """The person has begun too many turns in the last minute."""


_RECEIPT = insert(receipts).on_conflict_do_nothing()
_NEW_CLICK = insert(receipts)
_CLICK = _NEW_CLICK.on_conflict_do_update(
    index_elements=[receipts.c.digest],
    set_={"created_at": _NEW_CLICK.excluded.created_at},
    where=func.abs(receipts.c.created_at - _NEW_CLICK.excluded.created_at)
    >= bindparam("seconds", type_=Double),
)
_RECEIPT_TIME = select(receipts.c.created_at).where(receipts.c.digest == bindparam("receipt"))
_RECENT = select(func.count()).where(
    turn_rows.c.asker == bindparam("asker"), turn_rows.c.received_at > bindparam("since")
)


def take_once(tx: SqlTransaction, event: str) -> None:
    """Make the transaction fail with Redelivery if the event has been acted on."""
    tx.require(tx.run(_RECEIPT, digest=_digest(event), created_at=tx.now), Redelivery)


def take_click(tx: SqlTransaction, click: str, time: float, seconds: float) -> None:
    """Make the transaction fail with Redelivery if the same click was acted on within so many seconds."""
    tx.require(tx.run(_CLICK, digest=_digest(click), created_at=time, seconds=seconds), Redelivery)


def require_new(tx: SqlTransaction, event: str, click: str, time: float, seconds: float) -> None:
    """Raise Redelivery if `take_once` or `take_click` would fail now."""
    of_event, of_click = (tx.run(_RECEIPT_TIME, receipt=_digest(key)) for key in (event, click))
    if of_event.first() or any(abs(clicked_at - time) < seconds for clicked_at in of_click.scalars()):
        raise Redelivery


def last_mention(tx: SqlTransaction, session: str, thread: str) -> float | None:
    """Return the time, by Chat's clock, of the last mention in a thread that goes to the assistant.

    Returns 0 if every mention was discarded or failed before it was sent, and None if there was no mention.
    """
    turn = turn_rows.c
    here = (turn.session == session) & (turn.thread == thread) & (turn.kind == TurnKind.MESSAGE)
    # A turn that a button began reuses an earlier turn's anchor, so only each anchor's first turn counts.
    time_if_sent = case((turn.sent | turn.finished_at.is_(None), turn.asked_at))
    first_turns = select(turn.anchor, func.min(time_if_sent)).where(here).group_by(turn.anchor)
    times = {_digest(anchor): time or 0 for anchor, time in tx.run(first_turns)}
    # An anchor without a receipt was not sent to the app: somebody chose it with a message action.
    received = tx.run(select(receipts.c.digest).where(receipts.c.digest.in_(times))).scalars()
    return max((times[digest] for digest in received), default=None)


def _digest(event: str) -> str:
    return derived_id(event, length=32)


def enqueue(tx: SqlTransaction, turn: Turn) -> None:
    """Store a turn and schedule its session's job.

    Raises ConversationFull or TooFast if it is over a limit.
    """
    # Two kinds are exempt. Answering a card may be the only way to empty a full queue, and an operation's
    # report is not sent by a person.
    if turn.kind not in (TurnKind.ANSWER, TurnKind.REPORT):
        tx.lock(turn.origin.asker)  # they may be asking in other spaces too
        recent = tx.run(_RECENT, asker=turn.origin.asker, since=tx.now - 60)
        if len(turns.unfinished(tx, turn.session)) > MAX_WAITING:
            raise ConversationFull
        if recent.scalar() >= MAX_PER_MINUTE:
            raise TooFast
    turns.add(tx, turn)
    sessions.change(tx, turn.session, active_at=tx.now)
    jobs.schedule(tx, turn.session)
    tx.then(
        lambda: Log(**turn.origin.audit_fields).info(
            "turn_stored", "Stored a turn.", turn=turn.id, kind=turn.kind
        )
    )


def with_latest_anchor(tx: SqlTransaction, origin: Origin, *people: str) -> Origin:
    """Return the origin, changed to reply to the latest message of the first of `people` who has one.

    The asker is tried last. A turn that a button or an operation begins has no message of its own, and only
    the author of the message that a stream replies to gets its Stop button.
    """
    for person in (*people, origin.asker):
        if last := turns.last_message(tx, person, origin.conversation_key):
            return replace(origin, anchor=last[0], thread=last[1])
    return origin
