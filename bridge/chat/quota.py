"""Who may write to Chat next. Pure: the store keeps these values, for all turns and processes."""

import zlib
from dataclasses import dataclass, field
from enum import Enum

from bridge.base.deadline import CALL_SECONDS

# Chat allows a project 3,000 writes a minute. This rate and the longest burst below add up to 2,925.
PROJECT_GAP = 60 / 2700

# A place in the queue is kept this long past the time at which its owner was told to ask again.
TICKET_GRACE = 0.5


class Priority(Enum):
    """A head start in a space's queue, so that nothing starves, and a share of the project's burst."""

    URGENT = (30.0, 5.0)  # a stream's opening, its first text, a commit
    TEXT = (20.0, 2.5)
    PROGRESS = (0.0, 1.0)

    def __init__(self, head_start: float, burst_seconds: float) -> None:
        self.head_start = head_start
        self.burst_seconds = burst_seconds


@dataclass
class Ticket:
    since: float
    rank: float
    expires: float


@dataclass
class SpaceSlot:
    """One write at a time. The pause counts from a write's end, as only then has it surely reached Chat."""

    free_at: float = 0
    holder: str = ""
    queue: dict[str, Ticket] = field(default_factory=dict)

    def ask(
        self, writer: str, priority: Priority, *, project_busy_until: float, now: float, gap: float
    ) -> float:
        """Takes the slot and returns 0, or returns the seconds after which to ask again."""
        self.queue = {name: ticket for name, ticket in self.queue.items() if ticket.expires > now}
        since = self.queue.pop(writer).since if writer in self.queue else now
        rank = since - priority.head_start
        if self.holder == writer:  # it never learned that it got the slot
            wait = 0.0
        elif now < self.free_at:
            wait = gap if self.holder else self.free_at - now
        elif any(ticket.rank < rank for ticket in self.queue.values()):
            wait = gap
        elif (excess := project_busy_until - priority.burst_seconds - now) > 0:
            wait = excess + spread(f"{writer}{now}")
        else:
            wait = 0.0
        if wait:
            self.queue[writer] = Ticket(since, rank, now + wait + TICKET_GRACE)
        else:
            self.holder, self.free_at = writer, now + CALL_SECONDS + gap  # in case the holder dies
        return wait

    def release(self, writer: str, *, free_at: float) -> None:
        if self.holder == writer:
            self.holder, self.free_at = "", free_at
        else:
            self.free_at = max(self.free_at, free_at)


def spread(key: str) -> float:
    """Jitter between 0 and 1 that a simulation can reproduce."""
    return zlib.crc32(key.encode()) / 2**32
