"""One job's use of its space's write slot, with backing off."""

from bridge.base.errors import GoogleError
from bridge.base.values import derived_id
from bridge.chat.client import is_restriction
from bridge.chat.quota import Priority, spread
from bridge.relay.leased_job import LeasedJob
from bridge.store import jobs, restrictions
from bridge.store.database import Transaction
from bridge.store.slots import Slot

LONGEST_BACKOFF_SECONDS = 16
GIVE_UP_SECONDS = 3600
GIVE_UP_FAILURES = 5  # seen by this worker, since the job may have had none for most of that hour


class Pacer:
    def __init__(self, leased: LeasedJob) -> None:
        self._runtime, self._leased = leased.services.runtime, leased
        self.space = leased.home
        self._name = derived_id(leased.lease.job, leased.lease.number)
        self._gap = 1 / leased.services.settings.writes_per_second
        self._failures = 0
        self._failing_since = leased.lease.failing_since  # stored, since a job can change hands meanwhile
        self._free_at = 0.0
        self._restricted = False  # an administrator's restriction refused the last write

    def slot(self, tx: Transaction) -> Slot:
        return Slot(tx, self.space)

    def take(self, slot: Slot, priority: Priority) -> float:
        """Takes the slot and returns 0, or returns the time at which to ask again."""
        return slot.take(self._name, priority, self._gap)

    def note(self, error: GoogleError | None) -> float:
        """Takes a write's outcome, and returns when the next may be made."""
        now, pause = self._runtime.now(), self._gap
        self._restricted = error is not None and is_restriction(error)
        if error and error.passing:
            self._failing_since = self._failing_since or now
            self._failures += 1
            backoff = min(self._gap * 2.0 ** min(self._failures - 1, 16), LONGEST_BACKOFF_SECONDS)
            pause = max(pause, backoff * (1 + spread(f"{self._name}{self._failures}") / 4))
        else:
            self._failures, self._failing_since = 0, 0
        self._free_at = now + pause
        return self._free_at

    def release(self, tx: Transaction) -> bool:
        """Returns whether the lease is still ours. The pause is put on the slot, so the space backs off."""
        renewal = jobs.renew(tx, self._leased.lease, failing_since=self._failing_since)
        self.slot(tx).release(self._name, free_at=self._free_at)
        if self._restricted:
            restrictions.note(tx, self.space, warn_other_spaces=True)
        return bool(renewal.rowcount)

    @property
    def exhausted(self) -> bool:
        """For a long time there have been only failures that might have passed."""
        long_ago = self._runtime.now() - GIVE_UP_SECONDS
        return self._failures >= GIVE_UP_FAILURES and self._failing_since < long_ago
