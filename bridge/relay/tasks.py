"""Wakes the worker by Cloud Tasks, for platforms that give a process CPU only while a request is open.

A task holds its request open while its job is done, and carries only the job's key. Order and deduplication
come from the store, so a task that comes twice, early or late finds nothing to do. Whoever makes a job due
creates its task; a request that fails to is answered with an error, so that it comes again.
"""

import base64
import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from bridge.base.addresses import address
from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.transport import Call, Json, Transport
from bridge.notice.model import derived_id
from bridge.relay.services import Services
from bridge.relay.waker import KEEPER_SECONDS, SWEEP_SECONDS, NotWoken, Waker
from bridge.store import jobs, retention
from bridge.store.database import StoreUnavailable

PATH = "/tasks/work"
SWEEP = "sweep"

MOST_HELD = 60  # of a process's 80 threads, so that webhooks and Stop always get one
HAND_OVER_SECONDS = 480  # App Engine ends a request after 600
GREETING_SECONDS = 0.8
STAND_IN_SECONDS = 15  # of the 30 that Chat waits for a webhook
CLOCK_SECONDS = 2  # by which the queue's clock may be ahead of ours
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
            greeted = at <= began and self.worker.greet(job, GREETING_SECONDS)
            if greeted is None or at > began:  # otherwise letting go of the job has woken it
                self._create(job, at)
            if at <= began:
                greetings.append(greeted is not False)
        if wakeups and self._failed_at > began:
            self._stand_in(wakeups, began)
        return any(greetings) or not greetings  # after a click, the change to its card is enough

    def run(self, job: str, *, retry: bool) -> None:
        """Serves one task's request. Raises NotWoken or StoreUnavailable if the task should come again."""
        began = self._runtime.now()
        if job == SWEEP:
            self._sweep()
        else:
            self._attend(job, retry=retry)
        if self._failed_at >= began:
            raise NotWoken

    def _attend(self, job: str, *, retry: bool) -> None:
        standing = self._standing(job)
        if standing is None:
            return
        wait = standing.due_at - self._runtime.now()
        if wait > CLOCK_SECONDS:
            if retry:  # the first attempt may have failed to create the task for that time
                self._create(job, standing.due_at, once_in=jobs.LEASE_SECONDS)
            return
        self._runtime.sleep(max(wait, 0))
        if len(self._busy) >= MOST_HELD or self.worker.leaving:
            # An error would do too, but it slows the whole queue.
            self._create(job, self._runtime.now() + 1, once_in=1)
        elif not self._hold(job, HAND_OVER_SECONDS) and (standing := self._standing(job)):
            # Someone else has it, and may die.
            self._create(job, max(standing.due_at, standing.lease_until, self._runtime.now()), once_in=2)

    def _standing(self, job: str) -> jobs.Standing | None:
        with self._services.database.transaction() as tx:
            return jobs.standing(tx, job)

    def _hold(self, job: str, seconds: float) -> bool:
        """Does the job. This thread keeps the leases, as one of their own could be frozen in mid-write."""
        done, finished = self._runtime.signal(), []

        def work() -> None:
            try:
                finished.append(self.worker.work(job, seconds))
            finally:
                done.set()

        self._busy.add(done)
        try:
            self._runtime.spawn("worker", work)
            while not done.wait(KEEPER_SECONDS):
                if self._runtime.now() - self._kept_at >= 0.9 * KEEPER_SECONDS:
                    self._kept_at = self._runtime.now()
                    with suppress(StoreUnavailable), self._services.database.transaction() as tx:
                        self._keep_leases(tx)
        finally:
            self._busy.discard(done)
        return any(finished)

    def _stand_in(self, wakeups: Mapping[str, float], began: float) -> None:
        """With no task, this request does the work. For what is left, Chat is asked to deliver again."""
        for job in wakeups:
            if len(self._busy) < MOST_HELD and (left := began + STAND_IN_SECONDS - self._runtime.now()) > 0:
                self._hold(job, left)
        if any((s := self._standing(job)) and s.due_at <= self._runtime.now() for job in wakeups):
            raise NotWoken

    def _sweep(self) -> None:
        with self._services.database.transaction() as tx:
            retention.delete_old_rows(tx)
            overdue, next_sweep = jobs.unattended(tx, for_seconds=OVERDUE_SECONDS), retention.next_sweep(tx)
        for job in overdue:
            self._create(job, self._runtime.now())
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
        task |= {"dispatchDeadline": "600s", "httpRequest": self._request(job)}
        url = f"https://cloudtasks.googleapis.com/v2/{settings.tasks_queue}/tasks"
        for attempts_left in (1, 0):
            try:
                self._transport.call(Call("POST", url, {"task": task}, seconds=CREATE_SECONDS))
            except GoogleError as error:
                if error.code != 409:
                    if error.passing and attempts_left:
                        continue
                    self._failed_at = self._runtime.now()
                    log.error(
                        "task_failed",
                        "Couldn't create a task. Run chat-bridge doctor.",
                        job=job,
                        **error.for_log(),
                    )
                    return 0
            break
        return at

    def _request(self, job: str) -> Json:
        url = task_url(self._services.settings.url)
        return {
            "url": url,
            "httpMethod": "POST",
            "headers": {"Content-Type": "application/json"},
            "body": base64.b64encode(json.dumps({"job": job}).encode()).decode(),
            "oidcToken": {"serviceAccountEmail": self._services.settings.tasks_account, "audience": url},
        }


def task_url(endpoint: str) -> str:
    return address(endpoint, PATH)
