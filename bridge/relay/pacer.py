"""Rate-limits one background job's writes to Chat, and backs off when they fail.

Chat allows about one write a second in each space. So each space has a *slot* in the database, which a writer
must hold while it calls Chat. Each write goes the same way: `take` the slot in a transaction, call Chat,
`note` the outcome, and `release` the slot in another transaction. chat/quota.py decides who gets the slot
next.
"""

from bridge.base.errors import GoogleError
from bridge.base.values import derived_id
from bridge.chat.client import is_restriction
from bridge.chat.quota import Priority, spread
from bridge.relay.leased_job import LeasedJob
from bridge.store import jobs, restrictions
from bridge.store.database import SqlTransaction
from bridge.store.slots import Slot

LONGEST_BACKOFF_SECONDS = 16
MAX_DOUBLINGS = 16  # caps the backoff's exponent, only to avoid an overflow
MAX_JITTER = 0.25  # the largest fraction that is added to a backoff
# A job gives up when writes have failed for this long, and this worker has seen this many failures itself.
# The time alone proves little, since the job may have had no worker for most of it.
GIVE_UP_SECONDS = 3600
GIVE_UP_FAILURES = 5


class Pacer:
    """Decides when one job may next write to its space."""

    def __init__(self, leased: LeasedJob) -> None:
        self._runtime, self._leased = leased.services.runtime, leased
        self.space = leased.home  # the space to write to; a job that writes elsewhere changes it
        self._writer_id = derived_id(leased.lease.job, leased.lease.number)
        self._gap_seconds = 1 / leased.services.settings.writes_per_second  # seconds between two writes
        self._failures = 0
        self._failing_since = leased.lease.failing_since  # stored, since a job can change hands meanwhile
        self._free_at = 0.0  # when the next write may be made
        self._restricted = False  # the last write failed because an administrator has blocked the Chat app

    def slot(self, tx: SqlTransaction) -> Slot:
        """Return the space's slot. Call this early, so that its query is batched with the next one."""
        return Slot(tx, self.space)

    def take(self, slot: Slot, priority: Priority) -> float:
        """Take the slot and return 0, or return the time at which to ask again."""
        return slot.take(self._writer_id, priority, self._gap_seconds)

    def note(self, error: GoogleError | None) -> float:
        """Record a write's outcome, and return the time at which the next write may be made."""
        now = self._runtime.now()
        pause = self._gap_seconds
        self._restricted = error is not None and is_restriction(error)
        if error and error.transient:
            self._failing_since = self._failing_since or now
            self._failures += 1
            doublings = min(self._failures - 1, MAX_DOUBLINGS)
            backoff = min(self._gap_seconds * 2.0**doublings, LONGEST_BACKOFF_SECONDS)
            # `spread` hashes its argument to a number from 0 to 1.
            jitter = MAX_JITTER * spread(f"{self._writer_id}{self._failures}")
            pause = max(pause, backoff * (1 + jitter))
        else:
            self._failures = 0
            self._failing_since = 0
        self._free_at = now + pause
        return self._free_at

    def release(self, tx: SqlTransaction) -> bool:
        """Give the slot back, and return whether the job's lease is still ours.

        Our pause is stored on the slot, so after a failure every writer in the space backs off.
        """
        renewal = jobs.renew(tx, self._leased.lease, failing_since=self._failing_since)
        self.slot(tx).release(self._writer_id, free_at=self._free_at)
        if self._restricted:
            restrictions.note(tx, self.space, warn_other_spaces=True)
        return bool(renewal.rowcount)

    @property
    def exhausted(self) -> bool:
        """Whether every write has failed with a transient error for so long that the job should give up."""
        long_ago = self._runtime.now() - GIVE_UP_SECONDS
        return self._failures >= GIVE_UP_FAILURES and self._failing_since < long_ago
