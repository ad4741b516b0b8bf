"""Wakes the worker on threads of this process. A keeper renews its leases and finds work that was left."""

from collections.abc import Callable, Mapping
from functools import partial

from bridge.base.logs import Log
from bridge.relay.services import Services
from bridge.relay.waking.waker import KEEPER_SECONDS, SWEEP_SECONDS, Waker
from bridge.store import jobs
from bridge.store.connection import StoreUnavailable

MOST_JOBS = 500  # a turn takes two threads; the rest wait in the store

log = Log()


class Threads(Waker):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._runtime.spawn("keeper", partial(self._repeat, self._keep, KEEPER_SECONDS))
        self._runtime.spawn("sweep", partial(self._repeat, self._tidy, SWEEP_SECONDS))

    def wake(self, job: str, at: float) -> None:
        """The keeper finds whatever isn't started here."""
        if at <= self._runtime.now() and len(self._busy) < MOST_JOBS and not self.worker.leaving:
            self._busy.add(ticket := object())
            self._runtime.spawn("worker", partial(self._work, job, ticket))

    def before_event(self) -> None:
        """The keeper finds it."""

    def after_event(self, wakeups: Mapping[str, float]) -> bool:
        has_room = len(self._busy) < MOST_JOBS
        for job, at in wakeups.items():
            self.wake(job, at)
        return has_room

    def _work(self, job: str, ticket: object) -> None:
        try:
            self.worker.work(job)
        finally:
            self._busy.discard(ticket)

    def _keep(self) -> None:
        with self._keepers_round() as tx:
            unattended = jobs.unattended(tx)
        for job in unattended.scalars():
            if job not in self.worker.unknown:
                self.wake(job, tx.now)

    def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        while not self.worker.leaving:
            try:
                chore()
            except StoreUnavailable as error:
                log.warning("store_unavailable", "Waiting for the database.", reason=str(error))
            except Exception:
                log.bug("A chore failed.")
            self._runtime.sleep(seconds)
