"""Decides who may write to a space next. It does no I/O: the store keeps these values for all processes."""

import zlib
from dataclasses import dataclass, field
from enum import Enum

from bridge.base.deadline import CALL_SECONDS

# Chat allows a project 3,000 writes a minute. This rate and the longest burst below add up to 2,925.
PROJECT_GAP = 60 / 2700

# A place in the queue is kept this long past the time at which its owner was told to ask again.
TICKET_GRACE = 0.5


class Priority(Enum):
    """How urgent a write is.

    A higher priority is a head start in the space's queue, so a long wait still wins and no write starves.
    It also lets the write run further ahead of the project's steady rate.
    """

    URGENT = (30.0, 5.0)  # a stream's opening, its first text, a commit
    TEXT = (20.0, 2.5)
    PROGRESS = (0.0, 1.0)

    def __init__(self, head_start: float, burst_seconds: float) -> None:
        self.head_start = head_start
        self.burst_seconds = burst_seconds


@dataclass
class Ticket:
    """A writer's place in a space's queue. The lowest rank goes first."""

    since: float
    rank: float
    expires: float


@dataclass
class SpaceSlot:
    """The right to make the next write in a space, which one writer holds at a time.

    The pause between writes counts from the end of one, since only then has it surely reached Chat.
    """

    free_at: float = 0
    holder: str = ""
    queue: dict[str, Ticket] = field(default_factory=dict)

    def ask(
        self, writer: str, priority: Priority, *, project_busy_until: float, now: float, gap: float
    ) -> float:
        """Take the slot and return 0, or join the queue and return how many seconds to wait."""
        self.queue = {name: ticket for name, ticket in self.queue.items() if ticket.expires > now}
        since = self.queue.pop(writer).since if writer in self.queue else now
        rank = since - priority.head_start
        if self.holder == writer:  # it was given the slot before, but never got that answer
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
        """Give up the slot, and let nobody take it before `free_at`."""
        if self.holder == writer:
            self.holder, self.free_at = "", free_at
        else:
            self.free_at = max(self.free_at, free_at)


def spread(key: str) -> float:
    """Return jitter between 0 and 1. It depends only on the key, so that a simulation can reproduce it."""
    return zlib.crc32(key.encode()) / 2**32
