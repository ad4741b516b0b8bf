"""Holds the lease on one background job, and runs that job's database transactions.

A job is a unit of stored work, such as answering the requests of one conversation. A worker is the thread
that does the job.

Theory of operation
-------------------

Any number of processes may try to do a job, and any of them may die or freeze at any moment. A *lease*
decides which one may act. It is two columns of the job's row (store/jobs.py):

- `lease_until` says when others may claim the job. The process's heartbeat keeps moving it forward. If the
  process dies, or the job's thread stalls, the heartbeat stops doing so and the lease lapses in 8 seconds.
- `lease_number` goes up at every claim and release. `LeasedJob.transact` commits only if the number is still
  the one that we claimed. So a worker that wakes from a freeze can't store anything: it gets LeaseLost.

Time thus only decides when a takeover may happen. Safety comes from the number, and needs no accurate clock.

Google can't check our number. So a worker stores its intent with `transact` before each call that changes
something, and a successor that finds the intent treats the call as one that may have happened.

A job stays due while it is being done, and stops being due only in the transaction that finds no more work.
Nobody has to notice a death: a job that is due and has no valid lease is simply claimed again.
"""

from collections.abc import Callable
from typing import TypeVar

from bridge.base import deadline
from bridge.base.errors import StoreUnavailable
from bridge.base.logs import Log
from bridge.relay.services import RelayServices
from bridge.store import jobs
from bridge.store.database import SqlTransaction
from bridge.store.jobs import Lease, LeaseLost

T = TypeVar("T")

# After a database outage this long, the worker leaves the job to a process that can reach the database.
OUTAGE_SECONDS = 120
RETRY_SECONDS = 0.5
STALL_SECONDS = 45  # longer than any one step of a healthy worker


class LeasedJob:
    """A job that this worker has claimed, with the lease that entitles it to do the work."""

    def __init__(self, services: RelayServices, lease: Lease, home: str, seconds: float) -> None:
        """Hold a claimed job for at most `seconds`.

        `home` names the lock that guards the job's data, which is usually a Chat space or a user's id.
        """
        self.services = services
        self.lease = lease
        self.home = home
        self._now = services.runtime.now
        self.wake = services.runtime.signal()  # another thread sets it to end a `wait`
        self.lost = False
        self.until = self._now() + seconds  # when to hand the job over
        self.renewed_at = self._now()  # when the lease was last extended
        self._active_at = self.renewed_at  # when the job's thread last showed that it isn't stuck

    @property
    def leaving(self) -> bool:
        """Whether this worker's time is up, so that it must hand the job over to another worker."""
        return self._now() >= self.until

    @property
    def stalled(self) -> bool:
        """Whether the job's thread seems stuck. The heartbeat then lets the lease expire."""
        return self._now() - self._active_at > STALL_SECONDS

    def wait(self, seconds: float) -> None:
        """Sleep for at most that long, or until `wake` is set.

        A long sleep is cut short, so that a waiting job never counts as stalled.
        """
        self._active_at = self._now()
        time_left = self.until - self._now()
        timeout = min(seconds, time_left, STALL_SECONDS / 2)
        self.wake.wait(max(0, timeout))
        self._active_at = self._now()

    def hand_over(self) -> None:
        """End this worker's time now, so that it leaves the rest of the job to another worker."""
        self.until = 0

    def lose(self) -> None:
        """Tell the job's thread that the lease is gone. Any thread may call this."""
        self.lost = True
        self.wake.set()

    def transact(self, work: Callable[[SqlTransaction], T], *, space: str = "") -> T:
        """Run `work` in a transaction that commits only if the lease is still ours, or raise LeaseLost.

        As with `persist`, `work` must be safe to repeat, and `space` is locked besides the job's home.
        """

        def work_under_lease(tx: SqlTransaction) -> tuple[float, T]:
            jobs.hold(tx, self.lease)  # renews the lease, and fails the transaction if the lease is lost
            return tx.now, work(tx)

        while True:
            renewed_at, result = self.persist(work_under_lease, space=space)
            self.renewed_at = renewed_at
            # A call to Google may follow. If we were frozen meanwhile, the lease may be gone, so check again.
            lease_is_fresh = self._now() - renewed_at < jobs.LEASE_SECONDS / 2
            if lease_is_fresh:
                return result

    def persist(self, work: Callable[[SqlTransaction], T], *, space: str = "") -> T:
        """Run `work` in a transaction, without checking the lease, and retry during a database outage.

        `work` must be safe to repeat, since a commit that seemed to fail may have happened. Raises LeaseLost
        if the outage lasts too long.
        """
        lock_names = {self.home, space} if space else {self.home}
        first, *others = sorted(lock_names)  # a fixed order prevents deadlocks

        def attempt() -> T:
            with self.services.database.transaction(first) as tx:
                for name in others:
                    tx.lock(name)
                return work(tx)

        return self._outlast_outage(attempt)

    def read(self, work: Callable[[SqlTransaction], T]) -> T:
        """Run a read, without a lock and without checking the lease. It is retried as in `persist`."""

        def attempt() -> T:
            with self.services.database.reading() as tx:
                return work(tx)

        return self._outlast_outage(attempt)

    def _outlast_outage(self, attempt: Callable[[], T]) -> T:
        """Call `attempt` until the database answers. Raise LeaseLost if the outage lasts too long."""
        failing_since = None
        while True:
            self._active_at = self._now()
            try:
                return attempt()
            except StoreUnavailable as error:
                if failing_since is None:
                    failing_since = self._now()
                    log = Log(job=self.lease.job)
                    log.warning("store_unavailable", "Waiting for the database.", reason=str(error))
                if self._now() - failing_since > OUTAGE_SECONDS or deadline.left() < RETRY_SECONDS:
                    raise LeaseLost from None
                self.services.runtime.sleep(RETRY_SECONDS)
