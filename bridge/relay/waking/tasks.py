"""Runs background jobs through Cloud Tasks, for platforms that give a process CPU only during a request.

A job is stored work, such as running a conversation's turns (its requests to the assistant). To "wake" a job
is to create a task for it. Cloud Tasks then calls the bridge, and that HTTP request stays open while a worker
holds the job's lease and does the job.

A task carries only the job's key and time. Ordering and deduplication come from the database, so a task that
arrives twice, early or late does no harm. The request that makes a job due also creates the job's task. If it
can't, it does the job itself (it "stands in"), or else fails, so that its sender retries it. As a safety net,
a recurring *sweep* task wakes overdue jobs, and also deletes expired data.

A task normally arrives at once, but it can be minutes late. So a webhook creates a turn's task first, and
then checks that a worker has claimed the job. If none has, the webhook makes an *early write*: it makes the
turn's first write to Chat itself, so that the person sees that their message was received.
"""

import base64
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import partial

from bridge.base import deadline
from bridge.base.addresses import address
from bridge.base.errors import GoogleError, StoreUnavailable
from bridge.base.logs import Log, current_trace
from bridge.base.runtime import Signal
from bridge.base.transport import Call, Transport
from bridge.base.values import Json, derived_id
from bridge.relay.leased_job import LeasedJob
from bridge.relay.services import RelayServices
from bridge.relay.waking.waker import BUSY_HEARTBEAT_SECONDS, SWEEP_SECONDS, NotWoken, Waker
from bridge.relay.waking.worker import Job
from bridge.store import jobs, retention
from bridge.store.jobs import JobKind

PATH = "/tasks/work"
SWEEP = "sweep"  # the key of the task that finds forgotten jobs and deletes old rows

# The most task requests to keep open. A platform sends an instance 80 requests at a time, and the rest are
# left for webhooks, so that a request to stop always gets in.
MAX_HELD = 60
HAND_OVER_SECONDS = 480  # a job then moves to a new task, since App Engine ends a request after 600
CREATE_SECONDS = 3  # the time limit of one attempt to create a task

# A webhook's waits. Together they fit in the 30 seconds that Chat waits for its reply.
DISPATCH_SECONDS = 0.5  # for a turn's task to claim the job, before it counts as late
DISPATCH_POLL_SECONDS = 0.15
EARLY_WRITE_SLOT_SECONDS = 0.8  # for the space's write slot, before an early write
EARLY_WRITE_SECONDS = 12  # for the whole of an early write
STAND_IN_SECONDS = 15  # for doing the work itself, when no task can be created

MAX_EARLY_SECONDS = 10  # a task that is early by no more than this waits; an earlier one is created again
ROUNDING_SECONDS = 0.5  # the tolerance when a task's time is compared with its job's
OVERDUE_SECONDS = 30  # after which the sweep gives a job without a worker a new task
WHEN_FULL_SECONDS = 1  # how long an instance that has no room postpones a job
TAKEN_DEDUPE_SECONDS = 2  # tasks that wait for another worker's lease to end are merged within this period
# A heartbeat may run once this fraction of its interval has passed, since a sleep can end a little early.
HEARTBEAT_DUE_FRACTION = 0.9

log = Log()

# Set when this thread's webhook is creating the sweep's task on another thread. The signal says it is done.
_sweep_created: ContextVar[Signal | None] = ContextVar("sweep_created", default=None)


class Tasks(Waker):
    """The waker that creates a Cloud Task for each job that becomes due."""

    def __init__(self, services: RelayServices, transport: Transport) -> None:
        super().__init__(services)
        self._transport = transport
        self._create_failed_at = 0.0  # when a task last could not be created
        self._heartbeat_at = 0.0
        self._sweep_at = 0.0  # the time of the sweep that this process knows to be scheduled

    def wake(self, job: str, at: float) -> None:
        self._create(job, at)

    # Called while a webhook is being served

    def before_event(self) -> None:
        if not self._sweep_comes_within(SWEEP_SECONDS):
            _sweep_created.set(self._in_background(partial(self._schedule_sweep, SWEEP_SECONDS)))

    def after_event(self, wakeups: Mapping[str, float]) -> bool:
        """Create a task for each job in `wakeups`, and return whether the person will soon see a result."""
        began = self._runtime.now()
        due = [job for job, at in wakeups.items() if at <= began]
        turn_jobs = [job for job in due if jobs.kind_of(job) is JobKind.TURNS]
        creations = [self._in_background(partial(self._create, job, began)) for job in turn_jobs]
        # Meanwhile, show what needs no assistant, such as the change to a card that was clicked.
        # `visible` says, for each job that is due, whether the person can see its result.
        visible = [self._write_early_or_wake(job) for job in due if job not in turn_jobs]
        for job, at in wakeups.items():
            if job not in due:
                self._create(job, at)
        for created in creations:
            created.wait(deadline.left(STAND_IN_SECONDS))
        for job in turn_jobs:
            has_task = self._create_failed_at < began
            if has_task and self._await_worker(job, began + DISPATCH_SECONDS):
                visible.append(True)
            else:
                is_shown = self._write_early(job)  # None if no write could be tried
                visible.append(is_shown is not False)
        if sweep_created := _sweep_created.get():  # wait, since its thread may get no CPU after our reply
            _sweep_created.set(None)
            sweep_created.wait(deadline.left(2 * CREATE_SECONDS))  # creating a task has two attempts
        all_tasks_exist = self._create_failed_at < began and all(each.is_set() for each in creations)
        if wakeups and not all_tasks_exist:
            self._stand_in(wakeups, began)
        # One visible result is enough, such as the change to a clicked card. So is having nothing to show.
        return any(visible) or not visible

    def _in_background(self, work: Callable[[], object]) -> Signal:
        """Start `work` on a thread with this one's deadline and trace. The signal is set when it ends."""
        started, ended = self._runtime.signal(), self._runtime.signal()
        seconds = deadline.left()
        trace = current_trace.get()

        def run() -> None:
            current_trace.set(trace)
            started.set()
            try:
                with deadline.within(seconds, self._runtime.now):
                    work()
            finally:
                ended.set()

        self._runtime.spawn("create-task", run)
        started.wait()
        return ended

    def _await_worker(self, key: str, until: float) -> bool:
        """Wait until the job has a worker or is done. Returns False if that hasn't happened by then."""
        while True:
            try:
                job = self.worker.find(key)
            except StoreUnavailable:
                return False
            now = self._runtime.now()
            if job is None or job.lease_until > now:
                return True
            if now >= until:
                return False
            self._runtime.sleep(min(DISPATCH_POLL_SECONDS, until - now))

    def _write_early(self, job: str) -> bool | None:
        """Write what the person is waiting to see, and return whether they see it.

        Returns None if the job couldn't be claimed or failed. Otherwise its release has created a task.
        """
        # Leave time for two attempts to create the job's task afterwards.
        if deadline.left() < EARLY_WRITE_SECONDS + 2 * CREATE_SECONDS:
            return None
        with deadline.within(EARLY_WRITE_SECONDS, self._runtime.now):
            return self.worker.work(job, EARLY_WRITE_SLOT_SECONDS, early_write=True)

    def _write_early_or_wake(self, job: str) -> bool:
        """Try an early write, or else create the job's task. Return False only if the write wasn't made."""
        is_shown = self._write_early(job)
        if is_shown is None:
            self._create(job, self._runtime.now())
        return is_shown is not False

    def _stand_in(self, wakeups: Mapping[str, float], began: float) -> None:
        """Do the jobs in this request, since they may have no task. Raises NotWoken if any work is left."""

        def due() -> list[Job]:
            found = (self.worker.find(key) for key in wakeups)
            return [job for job in found if job and job.due_at <= self._runtime.now()]

        until = began + min(STAND_IN_SECONDS, deadline.left() - CREATE_SECONDS)
        for job in due():
            seconds_left = until - self._runtime.now()
            if len(self._busy) < MAX_HELD and seconds_left > 0:
                self._run_in_request(job, seconds_left)
        if due():
            raise NotWoken

    # Called while a task is being served

    def run(self, key: str, *, meant_for: float | None, retry: bool) -> None:
        """Serve one task's request. Raises NotWoken or StoreUnavailable if the task should be retried.

        `meant_for` is the time for which the task was created, and `retry` says that Cloud Tasks is retrying
        it.
        """
        began = self._runtime.now()
        if key == SWEEP:
            self._sweep()
            self._require_no_failure(began)
        elif job := self.worker.find(key):
            meant_for = meant_for or job.due_at
            # A job that was postponed has another task, unless an earlier attempt failed to create that.
            was_postponed = job.due_at > max(meant_for, began) + ROUNDING_SECONDS
            if retry or not was_postponed:
                self._do_or_postpone(job, meant_for)

    def _do_or_postpone(self, job: Job, meant_for: float) -> None:
        """Do the job now, or create a later task if this one is too early or this instance is full."""
        began = self._runtime.now()
        if job.due_at - began > MAX_EARLY_SECONDS:
            # Cloud Tasks' clock may be ahead of ours. Add the difference, or the next task is early too.
            early_by = max(0, meant_for - self._runtime.now())
            next_at = max(job.due_at, meant_for) + early_by
            self._postpone(job.key, next_at, dedupe_seconds=jobs.LEASE_SECONDS)
        elif len(self._busy) >= MAX_HELD or self.worker.shutting_down:
            # Answering with an error would also bring the task back, but it slows the whole queue.
            next_at = max(job.due_at, self._runtime.now() + WHEN_FULL_SECONDS)
            self._postpone(job.key, next_at, dedupe_seconds=WHEN_FULL_SECONDS)
        else:
            finished = self._run_in_request(job, HAND_OVER_SECONDS)
            unfinished = None if finished else self.worker.find(job.key)
            if unfinished:
                # Another worker has the job. In case it dies, come back when its lease ends.
                next_at = max(unfinished.due_at, unfinished.lease_until, self._runtime.now())
                self._postpone(job.key, next_at, dedupe_seconds=TAKEN_DEDUPE_SECONDS)
            if finished is not None:  # we ran the job, and the tasks for its further work must exist
                self._require_no_failure(began)

    def _require_no_failure(self, since: float) -> None:
        """Raise NotWoken if creating any task has failed.

        It isn't enough to check this thread, because another thread may have been creating this request's
        task.
        """
        if self._create_failed_at >= since:
            raise NotWoken

    def _postpone(self, job: str, at: float, dedupe_seconds: float) -> None:
        """Replace this task with a later one, or raise NotWoken. `_create` explains `dedupe_seconds`.

        Only a failure to create this one task counts. If failures on other threads counted too, retried tasks
        would make each other fail, and pile up.
        """
        if not self._create(job, at, dedupe_seconds=dedupe_seconds):
            raise NotWoken

    def _run_in_request(self, job: Job, seconds: float) -> bool | None:
        """Do the job while this request stays open. Return whether it finished, or None if it is taken.

        The job runs on a new thread, while the request's thread runs the heartbeat that renews the leases.
        A heartbeat thread that outlived the requests could lose its CPU in mid-transaction.
        """
        done = self._runtime.signal()
        finished = False

        def work(leased: LeasedJob) -> None:
            nonlocal finished
            try:
                finished = bool(self.worker.do(leased))
            finally:
                done.set()

        self._busy.add(done)
        try:
            seconds_until_due = max(0, job.due_at - self._runtime.now())
            self._runtime.sleep(deadline.left(at_most=seconds_until_due))
            if leased := self.worker.claim(job, seconds):
                self._runtime.spawn("worker", partial(work, leased))
                pause = BUSY_HEARTBEAT_SECONDS
                while not done.wait(deadline.left(at_most=pause)):
                    if deadline.left() == 0 or leased.stalled:
                        break
                    pause = self._share_heartbeat()
        finally:
            self._busy.discard(done)
        return finished if leased else None

    def _share_heartbeat(self) -> float:
        """Run the heartbeat unless another request has just done so. Returns the seconds until the next."""
        interval = self._heartbeat_seconds()
        elapsed = self._runtime.now() - self._heartbeat_at
        if 0 <= elapsed < HEARTBEAT_DUE_FRACTION * interval:
            return interval - elapsed
        self._heartbeat_at = self._runtime.now()
        with suppress(StoreUnavailable), self._heartbeat():
            pass  # the context manager does all of the work
        return interval

    # The sweep

    def _sweep(self) -> None:
        """Wake the overdue jobs, delete expired data, and schedule the next sweep if one will be needed."""
        with self._heartbeat() as tx:
            overdue = jobs.unattended(tx, for_seconds=OVERDUE_SECONDS)
        for job in overdue.scalars():
            self._create(job, self._runtime.now())
        self._delete_expired()
        with self._services.database.reading() as tx:
            seconds_to_next_sweep = retention.next_sweep(tx)
        self._sweep_at = 0
        if seconds_to_next_sweep is not None:
            self._schedule_sweep(max(seconds_to_next_sweep, SWEEP_SECONDS))
            if not self._sweep_at:  # its task couldn't be created
                raise NotWoken

    def _sweep_comes_within(self, seconds: float) -> bool:
        """Return whether a sweep is scheduled within `seconds` after jobs stored now would be overdue."""
        soonest = self._runtime.now() + OVERDUE_SECONDS
        return soonest < self._sweep_at <= soonest + seconds

    def _schedule_sweep(self, within: float) -> None:
        """Create the sweep's task. All requests within one period of `within` seconds share one task."""
        self._sweep_at = self._create(SWEEP, self._runtime.now() + OVERDUE_SECONDS, dedupe_seconds=within)

    # Calls to Cloud Tasks

    def _create(self, job: str, at: float, *, dedupe_seconds: float = 0) -> float:
        """Create a task for the job, and return its time, or 0 if that failed.

        With `dedupe_seconds`, the time is rounded up to a multiple of that many seconds, and the task is
        named after the job and that time, so that Cloud Tasks rejects a second one.
        """
        settings = self._services.settings
        task: dict[str, object] = {}
        if dedupe_seconds:  # a name slows the call, so only tasks that could multiply get one
            at = (at // dedupe_seconds + 1) * dedupe_seconds
            task["name"] = f"{settings.tasks_queue}/tasks/{derived_id(job, at, length=32)}"
        if at > self._runtime.now():
            task["scheduleTime"] = datetime.fromtimestamp(at, UTC).isoformat()
        task |= {"dispatchDeadline": "600s", "httpRequest": self._request(job, at)}
        url = f"https://cloudtasks.googleapis.com/v2/{settings.tasks_queue}/tasks"
        for attempts_left in (1, 0):
            try:
                self._transport.call(Call("POST", url, {"task": task}, seconds=CREATE_SECONDS))
                return at
            except GoogleError as error:
                if error.code == 409:  # a task with this name exists already
                    return at
                if error.transient and attempts_left:
                    continue
                if job != SWEEP:  # a webhook's jobs don't depend on the sweep's task
                    self._create_failed_at = self._runtime.now()
                advice = "Couldn't create a task. Run chat-bridge doctor."
                log.error("task_failed", advice, job=job, **error.for_log())
                break
        return 0

    def _request(self, job: str, at: float) -> Json:
        """Return the HTTP request that Cloud Tasks is to make for the job."""
        url = task_url(self._services.settings.url)
        return {
            "url": url,
            "httpMethod": "POST",
            "headers": {"Content-Type": "application/json"},
            "body": base64.b64encode(json.dumps({"job": job, "at": at}).encode()).decode(),
            "oidcToken": {"serviceAccountEmail": self._services.settings.tasks_account, "audience": url},
        }


def task_url(endpoint: str) -> str:
    """Return the address at which Cloud Tasks calls the bridge."""
    return address(endpoint, PATH)
