"""Makes sure that each event from Chat is handled only once, and queues turns within the rate limits.

Chat may deliver an event twice, so handling one stores a receipt: a digest of the event's id.

A turn is one request to the assistant, with its answer. Turns queue in a session, which is one conversation
with the assistant. A turn's anchor is the Chat message that its answer replies to.
"""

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

MAX_WAITING = 10  # turns queued in one session, behind the running turn
MAX_PER_MINUTE = 30  # turns that one person may begin


class Redelivery(Exception):
    """The event has already been handled."""


class ConversationFull(Exception):
    """Too many turns are waiting in the session."""


class TooFast(Exception):
    """The person has begun too many turns in the last minute."""


_ADD_RECEIPT = insert(receipts).on_conflict_do_nothing()
_NEW_CLICK = insert(receipts)
# Stores a click's receipt. It changes no row if the same click has a receipt from within `seconds`.
_ADD_CLICK_RECEIPT = _NEW_CLICK.on_conflict_do_update(
    index_elements=[receipts.c.digest],
    set_={"created_at": _NEW_CLICK.excluded.created_at},
    where=func.abs(receipts.c.created_at - _NEW_CLICK.excluded.created_at)
    >= bindparam("seconds", type_=Double),
)
_RECEIPT_TIME = select(receipts.c.created_at).where(receipts.c.digest == bindparam("receipt"))
_COUNT_RECENT_TURNS = select(func.count()).where(
    turn_rows.c.asker == bindparam("asker"), turn_rows.c.received_at > bindparam("since")
)


def take_once(tx: SqlTransaction, event: str) -> None:
    """Store the event's receipt. The transaction fails with Redelivery if the event already has one."""
    tx.require(tx.run(_ADD_RECEIPT, digest=_digest(event), created_at=tx.now), Redelivery)


def take_click(tx: SqlTransaction, click: str, time: float, seconds: float) -> None:
    """Store a click's receipt. The transaction fails with Redelivery if this is a double click.

    `click` identifies the button and the person, and `time` is when they clicked. Two such clicks within
    `seconds` of each other count as one.
    """
    tx.require(
        tx.run(_ADD_CLICK_RECEIPT, digest=_digest(click), created_at=time, seconds=seconds), Redelivery
    )


def require_new(tx: SqlTransaction, event: str, click: str, time: float, seconds: float) -> None:
    """Raise Redelivery if `take_once` or `take_click` would fail now, without storing any receipt."""
    of_event, of_click = (tx.run(_RECEIPT_TIME, receipt=_digest(key)) for key in (event, click))
    if of_event.first() or any(abs(clicked_at - time) < seconds for clicked_at in of_click.scalars()):
        raise Redelivery


def last_mention(tx: SqlTransaction, session: str, thread: str) -> float | None:
    """Return when the app was last @mentioned in a thread, by Chat's clock.

    Only mentions that reached the assistant, or are still queued for it, count. Returns 0 if every mention
    was discarded or failed before it was sent, and None if there was no mention.
    """
    turn = turn_rows.c
    here = (turn.session == session) & (turn.thread == thread) & (turn.kind == TurnKind.MESSAGE)
    # The time is null for a turn that finished without being sent.
    time_if_sent = case((turn.sent | turn.finished_at.is_(None), turn.asked_at))
    # A turn that a button started reuses an earlier turn's anchor, so take each anchor's earliest time.
    first_turns = select(turn.anchor, func.min(time_if_sent)).where(here).group_by(turn.anchor)
    # A message's event has the message's name as its id, so an anchor's digest is the key of its receipt.
    times = {_digest(anchor): time or 0 for anchor, time in tx.run(first_turns)}
    # Keep only the anchors that Chat delivered as events, which have receipts. Any other anchor did not
    # mention the app: somebody picked that message with an action in its menu.
    received = tx.run(select(receipts.c.digest).where(receipts.c.digest.in_(times))).scalars()
    return max((times[digest] for digest in received), default=None)


def _digest(event: str) -> str:
    return derived_id(event, length=32)


def enqueue(tx: SqlTransaction, turn: Turn) -> None:
    """Store a turn, and schedule the background job that runs its session's turns.

    Raises ConversationFull or TooFast if the turn is over a limit.
    """
    # Two kinds are exempt from the limits. ANSWER is a person's reply to a card, such as an approval, and may
    # be the only way to unblock a full queue. REPORT tells the assistant that background work has ended, and
    # is not sent by a person.
    if turn.kind not in (TurnKind.ANSWER, TurnKind.REPORT):
        tx.lock(turn.origin.asker)  # the person may be asking in other spaces too
        recent = tx.run(_COUNT_RECENT_TURNS, asker=turn.origin.asker, since=tx.now - 60)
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
    """Return `origin` (who asked, and where) with its anchor set to a recent message in the conversation.

    A turn that a button or background work starts has no message of its own to reply to. So this uses the
    latest message of the first of `people` who has one, or else the asker's. The order matters because Chat
    shows a streamed answer's Stop button only to the author of the anchor.
    """
    for person in (*people, origin.asker):
        if last := turns.last_message(tx, person, origin.conversation_key):
            anchor, thread = last
            return replace(origin, anchor=anchor, thread=thread)
    return origin
