"""Wakes the worker by Cloud Tasks, for platforms that give a process CPU only while a request is open.

A task holds its request open while its job is done, and carries only the job's key and time. Order and
deduplication come from the store, so a task that comes twice, early or late finds nothing to do. Whoever
makes a job due creates its task; a request that fails to is answered with an error, to have it repeated.
"""

import base64
import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from bridge.base import deadline
from bridge.base.addresses import address
from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.transport import Call, Transport
from bridge.base.values import Json, derived_id
from bridge.relay.leased_job import LeasedJob
from bridge.relay.services import Services
from bridge.relay.waking.waker import KEEPER_SECONDS, SWEEP_SECONDS, NotWoken, Waker
from bridge.relay.waking.worker import Job
from bridge.store import jobs, retention
from bridge.store.connection import StoreUnavailable

PATH = "/tasks/work"
SWEEP = "sweep"

MOST_HELD = 60  # of the 80 requests that a platform sends an instance, so that a Stop always gets in
HAND_OVER_SECONDS = 480  # App Engine ends a request after 600
GREETING_SECONDS = 0.8  # of waiting for a slot
GREETING_LIMIT_SECONDS = 12  # with its write
STAND_IN_SECONDS = 15  # of the 30 that Chat waits for a webhook
CLOCK_SECONDS = 10  # a task that is no earlier than this by our clock waits here
ROUNDING_SECONDS = 0.5
OVERDUE_SECONDS = 30
CREATE_SECONDS = 3

log = Log()


class Tasks(Waker):
    def __init__(self, services: Services, transport: Transport) -> None:
        super().__init__(services)
        self._transport = transport
        self._failed_at = self._kept_at = self._sweep_at = 0.0

    def wake(self, job: str, at: float) -> None:
        self._create(job, at)

    def before_event(self) -> None:
        self._plan_sweep(SWEEP_SECONDS)

    def after_event(self, wakeups: Mapping[str, float]) -> bool:
        """A task can be minutes late, so what the person sees first is written from the webhook itself."""
        began, greetings = self._runtime.now(), []
        for job, at in wakeups.items():
            greeted = self._greet(job) if at <= began else None
            if greeted is None:  # otherwise letting go of the job has woken it
                self._create(job, at)
            if at <= began:
                greetings.append(greeted is not False)
        if wakeups and self._failed_at > began:
            self._stand_in(wakeups, began)
        return any(greetings) or not greetings  # after a click, the change to its card is enough

    def run(self, key: str, *, meant_for: float | None, retry: bool) -> None:
        """Serves one task's request. Raises NotWoken or StoreUnavailable if the task should come again."""
        began = self._runtime.now()
        if key == SWEEP:
            self._sweep()
            self._require_no_failure(began)
        elif job := self.worker.find(key):
            meant_for = meant_for or job.due_at
            # A job that has been put off has another task, unless an attempt at this one failed to make it.
            if retry or job.due_at <= max(meant_for, began) + ROUNDING_SECONDS:
                self._attend(job, meant_for)

    def _require_no_failure(self, since: float) -> None:
        """For a request that did work, whose tasks any thread may have made."""
        if self._failed_at >= since:
            raise NotWoken

    def _pass_on(self, job: str, at: float, once_in: float) -> None:
        """Only its own failure counts. If others' did, retries would fail each other and pile up."""
        if not self._create(job, at, once_in=once_in):
            raise NotWoken

    def _greet(self, job: str) -> bool | None:
        if deadline.left() < GREETING_LIMIT_SECONDS + 2 * CREATE_SECONDS:
            return None
        with deadline.within(GREETING_LIMIT_SECONDS, self._runtime.now):
            return self.worker.work(job, GREETING_SECONDS, greeting=True)

    def _attend(self, job: Job, meant_for: float) -> None:
        began = self._runtime.now()
        if job.due_at - began > CLOCK_SECONDS:
            early_by = max(0, meant_for - self._runtime.now())  # the next task would be as early
            self._pass_on(job.key, max(job.due_at, meant_for) + early_by, once_in=jobs.LEASE_SECONDS)
        elif len(self._busy) >= MOST_HELD or self.worker.leaving:
            # An error would do too, but it slows the whole queue.
            self._pass_on(job.key, max(job.due_at, self._runtime.now() + 1), once_in=1)
        else:
            finished = self._hold(job, HAND_OVER_SECONDS)
            if not finished and (left := self.worker.find(job.key)):
                # Someone else has it, and may die.
                self._pass_on(job.key, max(left.due_at, left.lease_until, self._runtime.now()), once_in=2)
            if finished is not None:
                self._require_no_failure(began)

    def _hold(self, job: Job, seconds: float) -> bool | None:
        """Does the job, and says whether it finished. None if it couldn't be claimed.

        This thread keeps the leases, as one of their own could be frozen in mid-write.
        """
        done, finished = self._runtime.signal(), []

        def work(leased: LeasedJob) -> None:
            try:
                finished.append(self.worker.do(leased))
            finally:
                done.set()

        self._busy.add(done)
        try:
            self._runtime.sleep(deadline.left(max(0, job.due_at - self._runtime.now())))
            if leased := self.worker.claim(job, seconds):
                self._runtime.spawn("worker", partial(work, leased))
                while not done.wait(deadline.left(KEEPER_SECONDS)) and deadline.left() and not leased.stalled:
                    if self._runtime.now() - self._kept_at >= 0.9 * KEEPER_SECONDS:
                        self._kept_at = self._runtime.now()
                        with suppress(StoreUnavailable), self._keepers_round():
                            pass
        finally:
            self._busy.discard(done)
        return any(finished) if leased else None

    def _stand_in(self, wakeups: Mapping[str, float], began: float) -> None:
        """With no task, this request does the work. For what is left, Chat is asked to deliver again."""

        def due() -> list[Job]:
            found = filter(None, map(self.worker.find, wakeups))
            return [job for job in found if job.due_at <= self._runtime.now()]

        until = began + min(STAND_IN_SECONDS, deadline.left() - CREATE_SECONDS)
        for job in due():
            if len(self._busy) < MOST_HELD and (left := until - self._runtime.now()) > 0:
                self._hold(job, left)
        if due():
            raise NotWoken

    def _sweep(self) -> None:
        with self._keepers_round() as tx:
            overdue = jobs.unattended(tx, for_seconds=OVERDUE_SECONDS)
        for job in overdue.scalars():
            self._create(job, self._runtime.now())
        self._tidy()
        with self._services.database.reading() as tx:
            next_sweep = retention.next_sweep(tx)
        self._sweep_at = 0
        if next_sweep is not None:
            self._plan_sweep(max(next_sweep, SWEEP_SECONDS))

    def _plan_sweep(self, within: float) -> None:
        soonest = self._runtime.now() + OVERDUE_SECONDS  # a webhook is over by then
        if not soonest < self._sweep_at <= soonest + within:
            self._sweep_at = self._create(SWEEP, soonest, once_in=within)

    def _create(self, job: str, at: float, *, once_in: float = 0) -> float:
        """Returns the task's time, or 0. Those in the same `once_in` seconds become one, at its end."""
        settings, task = self._services.settings, dict[str, object]()
        if once_in:  # naming slows the call, so only tasks that could multiply get a name
            at = (at // once_in + 1) * once_in
            task["name"] = f"{settings.tasks_queue}/tasks/{derived_id(job, at, length=32)}"
        if at > self._runtime.now():
            task["scheduleTime"] = datetime.fromtimestamp(at, UTC).isoformat()
        task |= {"dispatchDeadline": "600s", "httpRequest": self._request(job, at)}
        url = f"https://cloudtasks.googleapis.com/v2/{settings.tasks_queue}/tasks"
        for attempts_left in (1, 0):
            try:
                self._transport.call(Call("POST", url, {"task": task}, seconds=CREATE_SECONDS))
            except GoogleError as error:
                if error.code != 409:
                    if error.passing and attempts_left:
                        continue
                    self._failed_at = self._runtime.now()
                    advice = "Couldn't create a task. Run chat-bridge doctor."
                    log.error("task_failed", advice, job=job, **error.for_log())
                    return 0
            break
        return at

    def _request(self, job: str, at: float) -> Json:
        url = task_url(self._services.settings.url)
        return {
            "url": url,
            "httpMethod": "POST",
            "headers": {"Content-Type": "application/json"},
            "body": base64.b64encode(json.dumps({"job": job, "at": at}).encode()).decode(),
            "oidcToken": {"serviceAccountEmail": self._services.settings.tasks_account, "audience": url},
        }


def task_url(endpoint: str) -> str:
    return address(endpoint, PATH)
