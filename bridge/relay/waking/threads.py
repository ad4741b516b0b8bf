"""Wakes the worker on threads of this process, for a machine that always has CPU.

A job that is due now gets a thread at once. The keeper thread finds every other job: one that has become due,
one whose worker has died, and one that there was no room for. It also runs the heartbeat.
"""

from collections.abc import Callable, Mapping
from functools import partial

from bridge.base.errors import StoreUnavailable
from bridge.base.logs import Log
from bridge.relay.services import RelayServices
from bridge.relay.waking.waker import SWEEP_SECONDS, Waker
from bridge.store import jobs

MAX_JOBS = 500  # a turn takes two threads; further jobs wait in the store

log = Log()


class Threads(Waker):
    """The waker that runs each job on a thread of this process."""

    def __init__(self, services: RelayServices) -> None:
        super().__init__(services)
        self._runtime.spawn("keeper", partial(self._repeat, self._find_work, self._heartbeat_seconds))
        self._runtime.spawn("sweep", partial(self._repeat, self._delete_expired, lambda: SWEEP_SECONDS))

    def wake(self, job: str, at: float) -> None:
        if at <= self._runtime.now() and len(self._busy) < MAX_JOBS and not self.worker.leaving:
            self._busy.add(ticket := object())
            self._runtime.spawn("worker", partial(self._work, job, ticket))

    def before_event(self) -> None:
        """Do nothing, since the keeper finds every job that is due."""

    def after_event(self, wakeups: Mapping[str, float]) -> bool:
        has_room = len(self._busy) < MAX_JOBS
        for job, at in wakeups.items():
            self.wake(job, at)
        return has_room

    def _work(self, job: str, ticket: object) -> None:
        try:
            self.worker.work(job)
        finally:
            self._busy.discard(ticket)

    def _find_work(self) -> None:
        with self._heartbeat() as tx:
            unattended = jobs.unattended(tx)
        for job in unattended.scalars():
            if job not in self.worker.unknown:
                self.wake(job, tx.now)

    def _repeat(self, chore: Callable[[], None], pause_seconds: Callable[[], float]) -> None:
        while not self.worker.leaving:
            try:
                chore()
            except StoreUnavailable as error:
                log.warning("store_unavailable", "Waiting for the database.", reason=str(error))
            except Exception:
                log.bug("A chore failed.")
            self._runtime.sleep(pause_seconds())
