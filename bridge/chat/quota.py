"""Rate-limits writes to Chat, by deciding which writer may write to a space next.

Chat limits writes for each space and for the whole project. Each space has a *slot*: a lock that a writer
holds during one write, with a priority queue of waiting writers. This module does no I/O. The slots are kept
in the database, so that all processes share them.
"""

import zlib
from dataclasses import dataclass, field
from enum import Enum

from bridge.base.deadline import CALL_SECONDS

# The average seconds between writes in the whole project. Chat allows 3,000 writes a minute. This rate of
# 2,700, plus the largest burst that a Priority allows (225 writes), stays below that.
PROJECT_GAP = 60 / 2700

# A waiting writer loses its place in the queue if it is this many seconds late in asking again.
TICKET_GRACE = 0.5


class Priority(Enum):
    """How urgent a write is. Each value is two numbers of seconds.

    `head_start` is added to the time that the writer has waited, so a long wait still wins and no write
    starves. `burst_seconds` is how far the write may run ahead of the project's steady rate.
    """

    URGENT = (30.0, 5.0)  # starting a streamed answer, showing its first text, or finishing it
    TEXT = (20.0, 2.5)
    PROGRESS = (0.0, 1.0)

    def __init__(self, head_start: float, burst_seconds: float) -> None:
        self.head_start = head_start
        self.burst_seconds = burst_seconds


@dataclass
class Ticket:
    """A writer's place in a space's queue. The lowest rank goes first."""

    since: float  # when the writer first asked
    rank: float  # `since`, less the head start of the write's priority
    expires: float


@dataclass
class SpaceSlot:
    """The right to make the next write in a space, which one writer holds at a time.

    The pause between writes is measured from the end of the previous write, since only then has that write
    certainly reached Chat.
    """

    free_at: float = 0  # the earliest time at which another writer may take the slot
    holder: str = ""
    queue: dict[str, Ticket] = field(default_factory=dict)

    def ask(
        self, writer: str, priority: Priority, *, project_busy_until: float, now: float, gap: float
    ) -> float:
        """Take the slot and return 0, or join the queue and return how many seconds to wait.

        `gap` is the pause that this space needs between writes, in seconds. `project_busy_until` is the time
        at which all of the project's writes so far would be finished, at the steady rate.
        """
        self.queue = {name: ticket for name, ticket in self.queue.items() if ticket.expires > now}
        since = self.queue.pop(writer).since if writer in self.queue else now
        rank = since - priority.head_start
        project_wait = project_busy_until - priority.burst_seconds - now
        if self.holder == writer:  # a retry by a writer that never learned that it got the slot
            wait = 0.0
        elif now < self.free_at:
            # A holder usually releases the slot long before `free_at`, so ask again after one gap.
            wait = gap if self.holder else self.free_at - now
        elif any(ticket.rank < rank for ticket in self.queue.values()):
            wait = gap
        elif project_wait > 0:
            wait = project_wait + spread(f"{writer}{now}")
        else:
            wait = 0.0
        if wait:
            self.queue[writer] = Ticket(since, rank, now + wait + TICKET_GRACE)
        else:
            self.holder = writer
            # If the holder dies, its hold expires once its call to Chat must have timed out.
            self.free_at = now + CALL_SECONDS + gap
        return wait

    def release(self, writer: str, *, free_at: float) -> None:
        """Give up the slot, and let nobody take it before `free_at`."""
        if self.holder == writer:
            self.holder = ""
            self.free_at = free_at
        else:  # the writer's hold has expired, so don't shorten that of the next holder
            self.free_at = max(self.free_at, free_at)


def spread(key: str) -> float:
    """Return jitter between 0 and 1. It depends only on the key, so that a simulation can reproduce it."""
    return zlib.crc32(key.encode()) / 2**32
