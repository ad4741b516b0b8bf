"""Stores the rate limiter for writes to Chat, which all threads and processes share.

Chat limits the writes to each space, and to the whole Cloud project. So each space has a slot: the right to
make the next write there. Its row says who holds the slot, when it is next free, and who is queueing for it.
A writer is identified by a string. bridge.chat.quota has the rules of the queue, and this module only loads
and saves its state.
"""

from pydantic import TypeAdapter
from sqlalchemy import bindparam, case, select
from sqlalchemy.dialects.postgresql import insert

from bridge.chat.quota import PROJECT_GAP, Priority, SpaceSlot, Ticket
from bridge.store.database import SqlTransaction
from bridge.store.statements import upsert
from bridge.store.tables import PROJECT, slots

_QUEUE = TypeAdapter(dict[str, Ticket])
# Reads the space's row and the project's row together.
_READ = select(slots).where((slots.c.scope == bindparam("space")) | (slots.c.scope == PROJECT))
_WRITE = upsert(slots, "free_at", "holder", "queue")

# Each write also counts against the quota of the whole project, which has a row of its own. The write moves
# that row's `free_at` to PROJECT_GAP after its old value or after the present, whichever is later.
_INSERT_PROJECT = insert(slots).values(scope=PROJECT, holder="", queue="{}")
_AFTER_EARLIER_WRITES = slots.c.free_at + PROJECT_GAP
_AFTER_NOW = _INSERT_PROJECT.excluded.free_at  # the value that `take` passes: now + PROJECT_GAP
_COUNT_PROJECT_WRITE = _INSERT_PROJECT.on_conflict_do_update(
    index_elements=[slots.c.scope],
    set_={"free_at": case((_AFTER_NOW < _AFTER_EARLIER_WRITES, _AFTER_EARLIER_WRITES), else_=_AFTER_NOW)},
)


class Slot:
    """A space's write slot, read and changed within one transaction.

    The constructor only queues the read, so that it shares a round trip with the transaction's other
    statements. In the methods, `gap` is the pause between two writes to the space, in seconds.
    """

    def __init__(self, tx: SqlTransaction, space: str) -> None:
        self._tx, self._space = tx, space
        self._rows = tx.run(_READ, space=space)

    def take(self, writer: str, priority: Priority, gap: float) -> float:
        """Take the slot and return 0, or return the time at which to ask again."""
        now, slot = self._tx.now, self._stored(self._space)
        wait = slot.ask(writer, priority, project_busy_until=self._stored(PROJECT).free_at, now=now, gap=gap)
        self._write(slot)
        if wait:
            return now + wait
        self._tx.run_last(_COUNT_PROJECT_WRITE, free_at=now + PROJECT_GAP)
        return 0

    def release(self, writer: str, *, free_at: float) -> None:
        """Give the slot back after a write. `free_at` is the earliest time for the next write."""
        slot = self._stored(self._space)
        slot.release(writer, free_at=free_at)
        self._write(slot)

    def seconds_until_free(self, gap: float) -> float:
        """Estimate when the slot will be free, assuming that a write in flight is about to end."""
        slot = self._stored(self._space)
        seconds = max(0, slot.free_at - self._tx.now)
        return min(seconds, gap) if slot.holder else seconds

    def urgent_writes_waiting(self) -> int:
        """Count the writers who would go before an urgent write that asked now."""
        now, queue = self._tx.now, self._stored(self._space).queue
        # The queue is ordered by rank, lowest first. A writer's rank is the time at which it first asked,
        # less a number of seconds (its head start) that depends on its priority.
        rank = now - Priority.URGENT.head_start
        return sum(1 for ticket in queue.values() if ticket.expires > now and ticket.rank <= rank)

    def _stored(self, scope: str) -> SpaceSlot:
        row = next((row for row in self._rows if row.scope == scope), None)
        return SpaceSlot(row.free_at, row.holder, _QUEUE.validate_json(row.queue)) if row else SpaceSlot()

    def _write(self, slot: SpaceSlot) -> None:
        queue = _QUEUE.dump_json(slot.queue).decode()
        self._tx.run(_WRITE, scope=self._space, free_at=slot.free_at, holder=slot.holder, queue=queue)


def spend(tx: SqlTransaction, scope: str, count: int, *, capacity: int, seconds_each: float) -> bool:
    """Take `count` tokens from the token bucket named `scope`, or return False if it has too few.

    This is a separate rate limiter that shares the table. The bucket holds `capacity` tokens, and gains one
    every `seconds_each`. Its row's `free_at` is the time at which it will be full again.
    """
    tx.lock(scope)
    row = next((row for row in tx.run(_READ, space=scope) if row.scope == scope), None)
    full_at = max(row.free_at, tx.now) if row else tx.now
    full_at += count * seconds_each
    # Even an empty bucket refills within capacity * seconds_each, so a later time means too few tokens.
    enough = full_at <= tx.now + capacity * seconds_each
    if enough:
        tx.run(_WRITE, scope=scope, free_at=full_at, holder="", queue="{}")
    return enough
