"""Taking turns in, once each and within the limits, and the order in which they run."""

from dataclasses import dataclass, replace

from sqlalchemy import bindparam, func, select
from sqlalchemy.dialects.postgresql import insert

from bridge.notice.model import Approval, Notice, Origin, State, derived_id
from bridge.store import jobs, notices, sessions, turns
from bridge.store.database import Transaction
from bridge.store.tables import receipts
from bridge.store.tables import turns as turn_rows
from bridge.store.turns import Kind, Turn

MOST_WAITING = 10
MOST_PER_MINUTE = 30


class Redelivery(Exception):
    pass


class ConversationFull(Exception):
    pass


class TooFast(Exception):
    pass


@dataclass(frozen=True)
class Line:
    """A session's unfinished turns."""

    ready: list[Turn]  # in the order in which they run
    held: list[Turn]  # each would spend an open approval
    approvals: list[Notice]


_RECEIPT = insert(receipts).on_conflict_do_nothing()
_RECENT = select(func.count()).where(
    turn_rows.c.asker == bindparam("asker"), turn_rows.c.received_at > bindparam("since")
)


def take_once(tx: Transaction, event: str) -> None:
    """Makes the transaction fail with Redelivery if the event has been acted on."""
    tx.require(tx.run(_RECEIPT, digest=derived_id(event, length=32), created_at=tx.now), Redelivery)


def enqueue(tx: Transaction, turn: Turn) -> None:
    # An answer to a card may be all that can empty a full queue, and a report is nobody's doing.
    if turn.kind not in (Kind.ANSWER, Kind.REPORT):
        tx.lock(turn.origin.asker)  # they may be asking in other spaces too
        recent = tx.run(_RECENT, asker=turn.origin.asker, since=tx.now - 60)
        if len(turns.unfinished(tx, turn.session)) > MOST_WAITING:
            raise ConversationFull
        if recent.scalar() >= MOST_PER_MINUTE:
            raise TooFast
    turns.add(tx, turn)
    sessions.touch(tx, turn.session)
    jobs.schedule(tx, turn.session)


def line(tx: Transaction, session: str, *, approvable: bool) -> Line:
    """With nobody who may approve, an open approval is nothing to wait for."""
    waiting = turns.unfinished(tx, session)
    cards = notices.open_cards(tx, session) if approvable and waiting else []
    approvals = [card for card in cards if isinstance(card.content, Approval) and card.state is State.OPEN]

    def is_held(turn: Turn) -> bool:
        return (
            bool(approvals)
            and turn.kind in (Kind.MESSAGE, Kind.REPORT)
            and not (turn.started_at or turn.stop)
        )

    ready = sorted(
        (turn for turn in waiting if not is_held(turn)),
        key=lambda t: (t.started_at is None, t.kind is not Kind.ANSWER),
    )
    return Line(ready, [turn for turn in waiting if is_held(turn)], approvals)


def anchored(tx: Transaction, origin: Origin, *people: str) -> Origin:
    """A turn begun by a button or an operation replies to a person's last message, so they keep Stop."""
    for person in (*people, origin.asker):
        if last := turns.last_message(tx, person, origin.place):
            return replace(origin, anchor=last[0], thread=last[1])
    return origin
