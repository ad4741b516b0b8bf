"""Claims background jobs and runs them. A job that keeps crashing is delayed, and then given up.

There are three kinds of job. A `TurnJob` runs one conversation's turns, which are its requests to the
assistant. A `RecordJob` runs the timer of one value that a feature has stored, and updates that value's Chat
message. A `SignInJob` resumes a person's work after they sign in.

To claim a job is to take its lease, which keeps other processes from running it (see leased_job.py). The
wakers in threads.py and tasks.py decide when to call this module.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass

from bridge.base.errors import StoreUnavailable
from bridge.base.logs import Log, current_trace, tracing
from bridge.relay.leased_job import LeasedJob
from bridge.relay.records.job import RecordJob
from bridge.relay.services import RelayServices
from bridge.relay.turns.job import TurnJob
from bridge.relay.turns.resuming import SIGN_IN_JOB_PREFIX, SignInJob
from bridge.relay.turns.run import TurnRun
from bridge.store import jobs, records, sessions, stops
from bridge.store.database import SqlTransaction
from bridge.store.jobs import JobKind, Lease, LeaseLost

RENEW_SECONDS = 2.0  # the heartbeat renews a lease once it is this old
LONGEST_BACKOFF_SECONDS = 3600

# The name of the lock that guards the job which this thread is doing (see `Job.home`).
job_home: ContextVar[str] = ContextVar("job_home", default="")


@dataclass(frozen=True)
class Job:
    """A job as it was found in the store, before it is claimed."""

    key: str
    home: str  # the space, or the person, whose lock guards it
    owner: str  # the user whose credentials the job uses, or empty for the service account
    due_at: float
    lease_until: float


class Worker:
    """Does jobs. A process has one worker, which runs on one thread for each job that it holds."""

    def __init__(self, services: RelayServices) -> None:
        self._services, self._database = services, services.database
        self.leased_jobs: dict[LeasedJob, None] = {}  # used as a set that keeps its order
        self.runs: dict[str, TurnRun] = {}  # the turns that are running here, by id
        self.unsupported_jobs: set[str] = set()  # keys of the jobs that only a newer version can run
        self.shutting_down = False

    def find(self, key: str) -> Job | None:
        """Look a job up. Returns None if it has no work that this version can do. Raises StoreUnavailable."""
        kind = jobs.kind_of(key)
        table = records if kind is JobKind.RECORD else sessions
        with self._database.reading() as tx:
            times_query = jobs.times(tx, key)
            row = table.home(tx, key).first()  # the row of the record or session that the job is for
        times = times_query.first()
        if not times:
            return None
        is_unknown_record = row and kind is JobKind.RECORD and not self._knows(records.parse(row.body))
        if kind is None or is_unknown_record:
            self.unsupported_jobs.add(key)
            return None
        home, owner = "", ""
        if kind is JobKind.SIGN_IN:
            home = key.removeprefix(SIGN_IN_JOB_PREFIX)
        elif row:
            home = row.space
            owner = row.owner or ""
        due_at, lease_until = times
        return Job(key, home, owner, due_at, lease_until)

    def _knows(self, record: records.StoredRecord | None) -> bool:
        """Return whether this version can read the record and has the feature that it belongs to."""
        if record is None:
            return False
        is_erased = record.content is None  # an erased record needs no feature
        return is_erased or record.kind in self._services.catalog.states

    def claim(self, job: Job, seconds: float) -> LeasedJob | None:
        """Take the job's lease, to work for at most `seconds`, and return it for `do`.

        Returns None if another worker has the job. Raises StoreUnavailable.
        """
        with self._database.transaction(job.home) as tx:
            claimed = jobs.claim(tx, job.key)
        if not claimed.first():
            return None
        leased = LeasedJob(self._services.acting_as(job.owner), Lease(*claimed.first()), job.home, seconds)
        self.leased_jobs[leased] = None
        if self.shutting_down:
            leased.hand_over()
        return leased

    def work(self, key: str, seconds: float = math.inf, *, early_write: bool = False) -> bool | None:
        """Find, claim and `do` a job. If it can't be claimed, return None and leave it due."""
        try:
            job = self.find(key)
            leased = self.claim(job, seconds) if job else None
        except StoreUnavailable:
            return None
        return self.do(leased, early_write=early_write) if leased else None

    def do(self, leased: LeasedJob, *, early_write: bool = False) -> bool | None:
        """Run the job until it has no more work for now, or hand it back when its time is up.

        Returns True once the job is released and its next run is scheduled, and None if the job failed or its
        lease was lost. With `early_write`, which is for use within a webhook, the job makes only the write to
        Chat that the person is waiting for, and the result is False if it couldn't.
        """
        with tracing(current_trace.get()):  # a turn sets its own trace, which must not outlast the job
            return self._do(leased, early_write)

    def _do(self, leased: LeasedJob, early_write: bool) -> bool | None:
        log = Log(job=leased.lease.job)
        context_token = job_home.set(leased.home)
        try:
            result = self._dispatch(leased, early_write)
            if leased.leaving and not self.hand_back(leased):
                return None
            return result
        except LeaseLost:
            log.warning("lease_lost", "Another worker has this job now.")
        except Exception:
            log.bug("A job failed. It will be tried again.")
            with suppress(StoreUnavailable), self._database.transaction(leased.home) as tx:
                jobs.back_off(tx, leased.lease, min(2**leased.lease.attempts, LONGEST_BACKOFF_SECONDS))
        finally:
            del self.leased_jobs[leased]
            job_home.reset(context_token)
        return None

    def _dispatch(self, leased: LeasedJob, early_write: bool) -> bool:
        """Run the job with the class for its kind, or give the job up if it has crashed too often."""
        lease = leased.lease
        kind = jobs.kind_of(lease.job)
        task: RecordJob | TurnJob | SignInJob
        if kind is JobKind.TURNS:
            task = TurnJob(leased, self.runs, self.work)
        elif kind is JobKind.RECORD:
            task = RecordJob(leased)
        else:
            task = SignInJob(leased)
        if lease.attempts > jobs.MAX_ATTEMPTS:
            Log(job=lease.job).error("job_given_up", "A job kept crashing.", attempts=lease.attempts - 1)
            leased.transact(task.give_up)
        elif early_write and not isinstance(task, SignInJob):
            return task.write_early()
        else:
            task.run()
        return True

    def deliver_stops(self, stopped: Iterable[str]) -> None:
        """Begin to stop each turn whose id is in `stopped`, if that turn is running in this process."""
        for turn in stopped:
            if run := self.runs.get(turn):
                run.begin_stop()

    def keep_alive(self, tx: SqlTransaction) -> None:
        """Renew the leases of jobs that aren't stalled, and act on stops that other instances have stored."""
        alive = [leased for leased in list(self.leased_jobs) if not leased.stalled]
        to_renew = [leased for leased in alive if tx.now - leased.renewed_at >= RENEW_SECONDS]
        renewals = jobs.renew_many(tx, [leased.lease for leased in to_renew])
        stopped = stops.stopped_turns(tx) if self.runs else None

        def follow_up() -> None:
            """Act on the results of those queries, which arrive with the commit."""
            for leased, renewal in zip(to_renew, renewals, strict=True):
                leased.renewed_at = max(leased.renewed_at, tx.now)
                if not renewal.first():  # no row matched, so another worker has the lease
                    leased.lose()
            self.deliver_stops(stopped.scalars() if stopped else ())

        tx.then(follow_up)

    def leave(self) -> None:
        """Tell every job that its time is up, because the process is shutting down."""
        self.shutting_down = True
        for leased in list(self.leased_jobs):
            leased.hand_over()
            leased.wake.set()

    def hand_back(self, leased: LeasedJob) -> bool:
        """Release the job as due now, so that a successor needn't wait. Returns whether that worked."""
        try:
            with self._database.transaction(leased.home) as tx:
                jobs.release(tx, leased.lease, due_at=tx.now)
        except StoreUnavailable:
            return False
        return True
