"""Runs background jobs on threads of this process, for a machine that always has CPU.

A job is stored work, such as answering a conversation's requests. To "wake" a job is to start it. A job that
is due now gets a thread at once. The *keeper* thread polls the database for every other job: those that have
since become due, those whose worker has died, and those that had to wait for a free thread. The keeper also
runs the heartbeat, which renews the leases of running jobs. The *sweep* thread deletes expired data.
"""

from collections.abc import Callable, Mapping
from functools import partial

from bridge.base.errors import StoreUnavailable
from bridge.base.logs import Log
from bridge.relay.services import RelayServices
from bridge.relay.waking.waker import SWEEP_SECONDS, Waker
from bridge.store import jobs

MAX_JOBS = 500  # answering a request takes two threads; further jobs wait in the database

log = Log()


class Threads(Waker):
    """The waker that runs each job on a thread of this process."""

    def __init__(self, services: RelayServices) -> None:
        super().__init__(services)
        self._runtime.spawn("keeper", partial(self._repeat, self._find_work, self._heartbeat_seconds))
        self._runtime.spawn("sweep", partial(self._repeat, self._delete_expired, lambda: SWEEP_SECONDS))

    def wake(self, job: str, at: float) -> None:
        """Start a thread for the job if it is due and there is room. Otherwise the keeper starts it later."""
        if at <= self._runtime.now() and len(self._busy) < MAX_JOBS and not self.worker.shutting_down:
            ticket = object()  # only a unique entry, by which `_busy` counts the running jobs
            self._busy.add(ticket)
            self._runtime.spawn("worker", partial(self._work, job, ticket))

    def before_event(self) -> None:
        """Do nothing before an event from Chat is handled, since the keeper finds every job that is due."""

    def after_event(self, wakeups: Mapping[str, float]) -> bool:
        """Start the jobs that handling an event from Chat has scheduled. `wakeups` has each job's due time.

        Returns False if every thread is taken, so that the webhook tells the person that they have to wait.
        """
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
        """Run the heartbeat, and start every due job that has no worker and that this version can run."""
        with self._heartbeat() as tx:
            unattended = jobs.unattended(tx)
        for job in unattended.scalars():
            if job not in self.worker.unsupported_jobs:
                self.wake(job, tx.now)

    def _repeat(self, chore: Callable[[], None], pause_seconds: Callable[[], float]) -> None:
        """Run the chore at intervals until the process shuts down, and log its failures."""
        while not self.worker.shutting_down:
            try:
                chore()
            except StoreUnavailable as error:
                log.warning("store_unavailable", "Waiting for the database.", reason=str(error))
            except Exception:
                log.bug("A chore failed.")
            self._runtime.sleep(pause_seconds())
