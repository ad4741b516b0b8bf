"""Tells whether a new turn would have to wait long for its first write.

A space gets about one write a second, so the tenth of ten questions asked at once would show nothing for ten
seconds. Such a turn is *crowded*. The webhook's own reply, which costs no write, tells the person that their
message was received. The turn then leaves its progress line until no other turn has text waiting, and shows
its first text in a single write (see `skips_stream` in turn/next_write.py).
"""

from sqlalchemy import bindparam, func, select

from bridge.relay.services import Services
from bridge.store.database import Transaction
from bridge.store.slots import Slot
from bridge.store.tables import turns
from bridge.store.turns import Turn

RECEIVED = "Got it. The answer will follow here."

CROWDED_SECONDS = 1.5  # longer than the wait behind one other write
STARTING_SECONDS = 5  # a turn that hasn't started after this long is held or late, and isn't competing

# The sessions that have a turn under way in the space, and whether it has made its first write.
_ACTIVE_SESSIONS = (
    select(turns.c.session, func.count(turns.c.shown).label("written"))
    .where(
        turns.c.space == bindparam("space"),
        turns.c.finished_at.is_(None),
        turns.c.started_at.is_not(None) | (turns.c.received_at > bindparam("since")),
    )
    .group_by(turns.c.session)
)


def is_crowded(services: Services, tx: Transaction, turn: Turn) -> bool:
    """Return whether a turn that is about to be stored is crowded. `tx` must hold its space's lock."""
    space, gap = turn.origin.space, 1 / services.settings.writes_per_second
    slot = Slot(tx, space)
    active = tx.run(_ACTIVE_SESSIONS, space=space, since=tx.now - STARTING_SECONDS)
    if any(row.session == turn.session for row in active):
        return False  # it waits for its own conversation, and the crowd may be gone by then
    starting = [row for row in active if not row.written]
    # A turn that is starting may or may not be in the slot's queue yet, so the counts overlap.
    writes_ahead = max(len(starting), slot.urgent_writes_waiting())
    return slot.seconds_until_free(gap) + writes_ahead * gap > CROWDED_SECONDS
