"""Claims jobs and does them, whatever woke it. A job that keeps crashing is held back, and then given up."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from bridge.base.logs import Log
from bridge.relay.leased_job import LeasedJob
from bridge.relay.notices.job import NoticeJob
from bridge.relay.services import Services
from bridge.relay.turns.job import TurnJob
from bridge.relay.turns.resuming import JOB, SignInJob
from bridge.relay.turns.run import TurnRun
from bridge.store import jobs, notices, sessions, stops
from bridge.store.connection import StoreUnavailable
from bridge.store.database import Transaction
from bridge.store.jobs import JobKind, Lease, LeaseLost

RENEW_SECONDS = 2.0
LONGEST_BACKOFF_SECONDS = 3600


@dataclass(frozen=True)
class Job:
    key: str
    home: str  # the space, or the person, whose lock guards it
    owner: str  # whose rights it uses
    due_at: float
    lease_until: float


class Worker:
    """One for a process. It runs on as many threads as there are jobs in hand."""

    def __init__(self, services: Services) -> None:
        self._services, self._database = services, services.database
        self.leased_jobs: dict[LeasedJob, None] = {}
        self.runs: dict[str, TurnRun] = {}
        self.unknown: set[str] = set()  # jobs that a newer version has stored
        self.leaving = False

    def find(self, key: str) -> Job | None:
        """None if there is nothing that this version can do. Raises StoreUnavailable."""
        kind = jobs.kind_of(key)
        with self._database.reading() as tx:
            times = jobs.times(tx, key)
            row = (notices if kind is JobKind.NOTICE else sessions).home(tx, key).first()
        if not times.first():
            return None
        if kind is None or (row and kind is JobKind.NOTICE and not self._knows(notices.parse(row.body))):
            self.unknown.add(key)
            return None
        if kind is JobKind.SIGN_IN:
            return Job(key, key.removeprefix(JOB), "", *times.first())
        return Job(key, row.space if row else "", (row and row.owner) or "", *times.first())

    def _knows(self, notice: notices.Notice | None) -> bool:
        return notice is not None and (notice.content is None or notice.kind in self._services.kinds)

    def claim(self, job: Job, seconds: float) -> LeasedJob | None:
        """Pass what it returns to `do`. Raises StoreUnavailable."""
        with self._database.transaction(job.home) as tx:
            claimed = jobs.claim(tx, job.key)
        if not claimed.first():
            return None
        leased = LeasedJob(self._services.acting_as(job.owner), Lease(*claimed.first()), job.home, seconds)
        self.leased_jobs[leased] = None
        if self.leaving:
            leased.until = 0
        return leased

    def work(self, key: str, seconds: float = math.inf, *, greeting: bool = False) -> bool | None:
        """Like `do`, for a job that is yet to be claimed. If that fails, it is still due."""
        try:
            leased = (job := self.find(key)) and self.claim(job, seconds)
        except StoreUnavailable:
            return None
        return self.do(leased, greeting=greeting) if leased else None

    def do(self, leased: LeasedJob, *, greeting: bool = False) -> bool | None:
        """Does the job until it has nothing more to do now, or hands it over when the time is up.

        A greeting writes only what the person is waiting to see, and returns whether they see it.
        Returns None if the job was lost or has failed: its next waking is then not seen to.
        """
        log = Log(job=leased.lease.job)
        try:
            seen = self._dispatch(leased, greeting)
            return None if leased.leaving and not self.hand_back(leased) else seen
        except LeaseLost:
            log.warning("lease_lost", "Another worker has this job now.")
        except Exception:
            log.bug("A job failed. It will be tried again.")
            with suppress(StoreUnavailable), self._database.transaction(leased.home) as tx:
                jobs.back_off(tx, leased.lease, min(2**leased.lease.attempts, LONGEST_BACKOFF_SECONDS))
        finally:
            del self.leased_jobs[leased]
        return None

    def _dispatch(self, leased: LeasedJob, greeting: bool) -> bool:
        lease, kind = leased.lease, jobs.kind_of(leased.lease.job)
        task: NoticeJob | TurnJob | SignInJob
        if kind is JobKind.TURNS:
            task = TurnJob(leased, self.runs, self.work)
        else:
            task = NoticeJob(leased) if kind is JobKind.NOTICE else SignInJob(leased)
        if lease.attempts > jobs.MOST_ATTEMPTS:
            Log(job=lease.job).error("job_given_up", "A job kept crashing.", attempts=lease.attempts - 1)
            leased.transact(task.give_up)
        elif greeting and not isinstance(task, SignInJob):
            return task.greet()
        else:
            task.run()
        return True

    def notice_stops(self, stopped: Iterable[str]) -> None:
        for turn in stopped:
            if run := self.runs.get(turn):
                run.notice_stop()

    def keep(self, tx: Transaction) -> None:
        """Renews the leases of work that is alive, and passes on the Stops that other instances stored."""
        due = [t for t in list(self.leased_jobs) if tx.now - t.renewed_at >= RENEW_SECONDS and not t.stalled]
        kept = jobs.renew_many(tx, [leased.lease for leased in due])
        stopped = stops.stopped_turns(tx) if self.runs else None

        def follow_up() -> None:
            for leased, still_ours in zip(due, kept, strict=True):
                leased.renewed_at = max(leased.renewed_at, tx.now)
                if not still_ours.first():
                    leased.lose()
            self.notice_stops(stopped.scalars() if stopped else ())

        tx.then(follow_up)

    def leave(self) -> None:
        self.leaving = True
        for leased in list(self.leased_jobs):
            leased.until = 0
            leased.wake.set()

    def hand_back(self, leased: LeasedJob) -> bool:
        """So that a successor needn't wait for the lease to lapse."""
        try:
            with self._database.transaction(leased.home) as tx:
                jobs.release(tx, leased.lease, due_at=tx.now)
        except StoreUnavailable:
            return False
        return True
