"""Estimates whether a new turn (one request to the assistant) will have to wait to write to Chat.

Chat allows a space about one write a second, and writers queue for the space's *slot*, which enforces that
limit. So the tenth of ten questions asked at once would show nothing for ten seconds. The webhook's own reply
doesn't count as a write, so it tells such a person that their message was received.

A turn with a long wait is also marked as *crowded*. It then shows no progress line while other turns have
text waiting, and posts its first text in a single write (see `skips_stream` in turn/next_write.py).
"""

from enum import Enum, auto

from sqlalchemy import bindparam, func, select

from bridge.model.turns import Turn
from bridge.relay.services import RelayServices
from bridge.store.database import SqlTransaction
from bridge.store.slots import Slot
from bridge.store.tables import turns

RECEIVED = "Got it. The answer will follow here."

# A turn is crowded if it would wait longer than this, which is more than the wait behind one other write.
CROWDED_SECONDS = 1.5
# A turn that hasn't started after this long is held back or delayed, so it isn't counted as competing.
STARTING_SECONDS = 5


class Congestion(Enum):
    """How much other writing a new turn's first write has to wait for."""

    NONE = auto()  # the turn's own first write comes soon enough to show that it was received
    BUSY = auto()  # another turn is starting just now, and writes first
    CROWDED = auto()  # the wait is longer than CROWDED_SECONDS


# One row for each conversation (session) in the space that has a turn running or about to start. `written`
# counts those of its turns that have begun to write, and `received_at` is when the oldest one arrived.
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
    space = turn.origin.space
    gap = 1 / services.settings.writes_per_second  # seconds between two writes
    slot = Slot(tx, space)
    active = tx.run(_ACTIVE_SESSIONS, space=space, since=tx.now - STARTING_SECONDS)
    # The turn first waits for an earlier one in its own conversation, and the space may be quiet by then.
    if any(row.session == turn.session for row in active):
        return Congestion.NONE
    starting = [row for row in active if not row.written]
    # A turn that is starting may or may not be in the slot's queue yet, so the counts overlap.
    writes_ahead = max(len(starting), slot.urgent_writes_waiting())
    wait_seconds = slot.seconds_until_free(gap) + writes_ahead * gap
    if wait_seconds > CROWDED_SECONDS:
        return Congestion.CROWDED
    another_just_arrived = any(row.received_at > tx.now - gap for row in active)
    if starting or another_just_arrived:
        return Congestion.BUSY
    return Congestion.NONE
