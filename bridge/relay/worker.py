"""Claims jobs and does them, whatever woke it. A job that keeps crashing is held back, and then given up."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from bridge.base.logs import Log
from bridge.relay.resuming import JOB, SignInJob
from bridge.relay.services import Services
from bridge.relay.tender import Tender
from bridge.relay.tenure import Tenure
from bridge.relay.turn_job import TurnJob
from bridge.relay.turn_run import TurnRun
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
        self.tenures: dict[Tenure, None] = {}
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
        if kind is None or (row and kind is JobKind.NOTICE and not notices.parse(row.body)):
            self.unknown.add(key)
            return None
        if kind is JobKind.SIGN_IN:
            return Job(key, key.removeprefix(JOB), "", *times.first())
        return Job(key, row.space if row else "", (row and row.owner) or "", *times.first())

    def claim(self, job: Job, seconds: float) -> Tenure | None:
        """Pass what it returns to `do`. Raises StoreUnavailable."""
        with self._database.transaction(job.home) as tx:
            claimed = jobs.claim(tx, job.key)
        if not claimed.first():
            return None
        tenure = Tenure(self._services.acting_as(job.owner), Lease(*claimed.first()), job.home, seconds)
        self.tenures[tenure] = None
        if self.leaving:
            tenure.until = 0
        return tenure

    def work(self, key: str, seconds: float = math.inf, *, greeting: bool = False) -> bool | None:
        """Like `do`, for a job that is yet to be claimed. If that fails, it is still due."""
        try:
            tenure = (job := self.find(key)) and self.claim(job, seconds)
        except StoreUnavailable:
            return None
        return self.do(tenure, greeting=greeting) if tenure else None

    def do(self, tenure: Tenure, *, greeting: bool = False) -> bool | None:
        """Does the job until it has nothing more to do now, or hands it over when the time is up.

        A greeting writes only what the person is waiting to see, and returns whether they see it.
        Returns None if the job was lost or has failed: its next waking is then not seen to.
        """
        log = Log(job=tenure.lease.job)
        try:
            seen = self._dispatch(tenure, greeting)
            return None if tenure.leaving and not self.hand_back(tenure) else seen
        except LeaseLost:
            log.warning("lease_lost", "Another worker has this job now.")
        except Exception:
            log.bug("A job failed. It will be tried again.")
            with suppress(StoreUnavailable), self._database.transaction(tenure.home) as tx:
                jobs.back_off(tx, tenure.lease, min(2**tenure.lease.attempts, LONGEST_BACKOFF_SECONDS))
        finally:
            del self.tenures[tenure]
        return None

    def _dispatch(self, tenure: Tenure, greeting: bool) -> bool:
        lease, kind = tenure.lease, jobs.kind_of(tenure.lease.job)
        task: Tender | TurnJob | SignInJob
        if kind is JobKind.TURNS:
            task = TurnJob(tenure, self.runs, self.work)
        else:
            task = Tender(tenure) if kind is JobKind.NOTICE else SignInJob(tenure)
        if lease.attempts > jobs.MOST_ATTEMPTS:
            Log(job=lease.job).error("job_given_up", "A job kept crashing.", attempts=lease.attempts - 1)
            tenure.transact(task.give_up)
        elif greeting and isinstance(task, TurnJob):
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
        due = [t for t in list(self.tenures) if tx.now - t.renewed_at >= RENEW_SECONDS and not t.stalled]
        kept = jobs.renew_many(tx, [tenure.lease for tenure in due])
        stopped = stops.stopped_turns(tx) if self.runs else None

        def follow_up() -> None:
            for tenure, still_ours in zip(due, kept, strict=True):
                tenure.renewed_at = max(tenure.renewed_at, tx.now)
                if not still_ours.first():
                    tenure.lose()
            self.notice_stops(stopped.scalars() if stopped else ())

        tx.then(follow_up)

    def leave(self) -> None:
        self.leaving = True
        for tenure in list(self.tenures):
            tenure.until = 0
            tenure.wake.set()

    def hand_back(self, tenure: Tenure) -> bool:
        """So that a successor needn't wait for the lease to lapse."""
        try:
            with self._database.transaction(tenure.home) as tx:
                jobs.release(tx, tenure.lease, due_at=tx.now)
        except StoreUnavailable:
            return False
        return True
