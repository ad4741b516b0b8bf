"""Tells whether a new turn will have to wait for its first write.

A space gets about one write a second, so the tenth of ten questions asked at once would show nothing for ten
seconds. The webhook's own reply costs no write, so it tells such a person that their message was received.

A turn with a long wait is also marked as *crowded*. It puts its progress line off until no other turn has
text waiting, and shows its first text in a single write (see `skips_stream` in turn/next_write.py).
"""

from enum import Enum, auto

from sqlalchemy import bindparam, func, select

from bridge.model.turns import Turn
from bridge.relay.services import RelayServices
from bridge.store.database import SqlTransaction
from bridge.store.slots import Slot
from bridge.store.tables import turns

RECEIVED = "Got it. The answer will follow here."

CROWDED_SECONDS = 1.5  # longer than the wait behind one other write
STARTING_SECONDS = 5  # a turn that hasn't started after this long is held or late, and isn't competing


class Congestion(Enum):
    """How much other writing a new turn's first write has to wait for."""

    NONE = auto()  # the turn's own first write comes soon enough to show that it was received
    BUSY = auto()  # another turn is starting just now, and writes first
    CROWDED = auto()


# The sessions that have a turn under way in the space, when it came, and whether it has made its first write.
_ACTIVE_SESSIONS = (
    select(
        turns.c.session,
        func.count(turns.c.shown).label("written"),
        func.min(turns.c.received_at).label("received_at"),
    )
    .where(
        turns.c.space == bindparam("space"),
        turns.c.finished_at.is_(None),
        turns.c.started_at.is_not(None) | (turns.c.received_at > bindparam("since")),
    )
    .group_by(turns.c.session)
)


def congestion_for(services: RelayServices, tx: SqlTransaction, turn: Turn) -> Congestion:
    """Estimate the wait of a turn that is about to be stored. `tx` must hold its space's lock."""
    space, gap = turn.origin.space, 1 / services.settings.writes_per_second
    slot = Slot(tx, space)
    active = tx.run(_ACTIVE_SESSIONS, space=space, since=tx.now - STARTING_SECONDS)
    if any(row.session == turn.session for row in active):
        return Congestion.NONE  # it waits for its own conversation, and the crowd may be gone by then
    starting = [row for row in active if not row.written]
    # A turn that is starting may or may not be in the slot's queue yet, so the counts overlap.
    writes_ahead = max(len(starting), slot.urgent_writes_waiting())
    if slot.seconds_until_free(gap) + writes_ahead * gap > CROWDED_SECONDS:
        return Congestion.CROWDED
    if starting or any(row.received_at > tx.now - gap for row in active):
        return Congestion.BUSY
    return Congestion.NONE
