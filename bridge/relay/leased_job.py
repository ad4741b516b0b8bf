"""A worker's hold on one job."""

from collections.abc import Callable
from typing import TypeVar

from bridge.base import deadline
from bridge.base.logs import Log
from bridge.relay.services import Services
from bridge.store import jobs
from bridge.store.connection import StoreUnavailable
from bridge.store.database import Transaction
from bridge.store.jobs import Lease, LeaseLost

T = TypeVar("T")

OUTAGE_SECONDS = 120  # after which the worker gives up, and leaves the turn to whoever can reach the store
RETRY_SECONDS = 0.5
STALL_SECONDS = 45  # longer than any one step of a worker that is alive


class LeasedJob:
    def __init__(self, services: Services, lease: Lease, home: str, seconds: float) -> None:
        """`home` is the space, or the person, whose lock guards the job."""
        self.services, self.lease, self.home = services, lease, home
        self._now = services.runtime.now
        self.wake = services.runtime.signal()
        self.lost = False
        self.until = self._now() + seconds  # when to hand the job over
        self.renewed_at = self._stirred_at = self._now()

    @property
    def leaving(self) -> bool:
        return self._now() >= self.until

    @property
    def stalled(self) -> bool:
        """Then nobody renews its lease, and another worker takes the job over."""
        return self._now() - self._stirred_at > STALL_SECONDS

    def wait(self, seconds: float) -> None:
        self._stirred_at = self._now()
        self.wake.wait(max(0, min(seconds, self.until - self._now(), STALL_SECONDS / 2)))
        self._stirred_at = self._now()

    def lose(self) -> None:
        self.lost = True
        self.wake.set()

    def transact(self, work: Callable[[Transaction], T], *, space: str = "") -> T:
        """Runs `work` only while the lease is ours, or raises LeaseLost. It can lock a `space` too."""

        def fenced(tx: Transaction) -> tuple[float, T]:
            jobs.hold(tx, self.lease)
            return tx.now, work(tx)

        while True:
            at, result = self.persist(fenced, space=space)
            self.renewed_at = at
            # A call to Google may follow, and Google has no fence: after a freeze, ask again.
            if self._now() - at < jobs.LEASE_SECONDS / 2:
                return result

    def persist(self, work: Callable[[Transaction], T], *, space: str = "") -> T:
        """Outlasts an outage. `work` must be safe to repeat, since a failed commit may have happened."""
        failing_since = None
        first, *others = sorted({self.home, space or self.home})  # one order for all, so none waits in a ring
        while True:
            self._stirred_at = self._now()
            try:
                with self.services.database.transaction(first) as tx:
                    for name in others:
                        tx.lock(name)
                    result = work(tx)
            except StoreUnavailable as error:
                if failing_since is None:
                    failing_since = self._now()
                    log = Log(job=self.lease.job)
                    log.warning("store_unavailable", "Waiting for the database.", reason=str(error))
                if self._now() - failing_since > OUTAGE_SECONDS or deadline.left() < RETRY_SECONDS:
                    raise LeaseLost from None
                self.services.runtime.sleep(RETRY_SECONDS)
            else:
                return result
