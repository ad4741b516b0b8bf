"""Fakes a Cloud Tasks queue: accepts tasks, and schedules their delivery attempts and retries.

The fake sends no HTTP requests itself. A dispatcher calls `draw` to get the attempts that are due, makes the
requests, and reports each outcome to `finish`. A `Refusal` with `cause="circumstance"` is an error that even
a correct client can get. `call.space` is the queue named in the request's path.
"""

import re
from typing import Never

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.service import CLOUD_SCOPE, Call, Route, Service, TokenCheck
from bridge.sandbox.base.wire import Clock, Json, Refusal, Reply
from bridge.sandbox.identity.oauth import ACCOUNT, ACCOUNT_ID, PROJECT_ID
from bridge.sandbox.identity.signer import Signer
from bridge.sandbox.tasks.switches import TasksSwitches
from bridge.sandbox.tasks.task import Attempt, Task

QUEUE = f"projects/{PROJECT_ID}/locations/us-central1/queues/bridge"
NAME_SECONDS = 86400  # a task's name stays taken for this long after it has run

MAX_DOUBLINGS = 16  # how many times the wait before a retry doubles; this is a queue's default
_QUEUE = r"/v2/(projects/[^/]+/locations/[^/]+/queues/[^/:]+)"


class FakeTasks(Service[Never]):
    """Accepts tasks, and decides when each is attempted and retried.

    Without a signer, attempts carry no token, which saves a simulation the cost of signing.

    The type parameter of `Service` is the result of a streaming method. Cloud Tasks has none, hence `Never`.
    """

    scopes = frozenset({CLOUD_SCOPE})
    routes = (
        Route("tasks.create", "POST", re.compile(_QUEUE + "/tasks")),
        Route("queues.get", "GET", re.compile(_QUEUE)),
    )

    def __init__(
        self,
        clock: Clock,
        switches: TasksSwitches | None = None,
        check_token: TokenCheck | None = None,
        signer: Signer | None = None,
    ) -> None:
        super().__init__(clock, check_token)
        self.switches = switches or TasksSwitches()
        self.queues = {QUEUE}
        self.accounts = {ACCOUNT}  # the service accounts that a task's OIDC token may name
        self.tasks: list[Task] = []
        self.running: list[Attempt] = []
        self._signer = signer
        self._by_name: dict[str, Task] = {}
        self._waiting: list[tuple[float, Task]] = []  # each task with the time when it is due

    # Dispatch

    @property
    def idle(self) -> bool:
        """Whether no task is waiting or running."""
        return not self._waiting and not self.running

    @property
    def next_due(self) -> float | None:
        """When `draw` next has work to do, unless a task is created or an attempt ends before then."""
        waiting = [due for due, _ in self._waiting] if self._free_slots else []
        return min(waiting + [attempt.deadline for attempt in self.running], default=None)

    def draw(self) -> list[Attempt]:
        """Start and return the attempts that are due, after failing any that are past their deadline."""
        now = self.clock()
        for attempt in [attempt for attempt in self.running if attempt.deadline <= now]:
            self.finish(attempt, status=None)
        self._waiting.sort(key=lambda entry: entry[0])
        due = [task for time, task in self._waiting[: self._free_slots] if time <= now]
        del self._waiting[: len(due)]
        return [self._begin(task, now) for task in due]

    def finish(self, attempt: Attempt, status: int | None) -> None:
        """End an attempt with the handler's HTTP status, or None if there was no reply.

        A status that arrives after the deadline counts as no reply. A failed task is retried with backoff.
        """
        if attempt.ended is not None:
            return
        task, switches = attempt.task, self.switches
        now = min(self.clock(), attempt.deadline)
        attempt.ended = now
        attempt.status = status if now < attempt.deadline else None
        self.running.remove(attempt)
        # A duplicate delivery of a finished task changes nothing.
        if task.state != "pending":
            return
        if attempt.status and 200 <= attempt.status < 300:
            task.state, task.ended = "done", now
            if switches.delivery == "twice":
                self._waiting.append((now, task))
        elif len(task.attempts) >= switches.max_attempts:
            task.state, task.ended = "dropped", now
        else:
            doublings = min(len(task.attempts) - 1, MAX_DOUBLINGS)
            backoff = switches.min_backoff * 2**doublings
            self._waiting.append((now + min(backoff, switches.max_backoff), task))

    def hurry(self) -> None:
        """Make every waiting task due now, for tests that can't move the clock."""
        self._waiting = [(min(due, self.clock()), task) for due, task in self._waiting]

    @property
    def _free_slots(self) -> int:
        """How many more attempts may start now."""
        paused = self.switches.queue == "paused"
        return 0 if paused else max(0, self.switches.max_concurrent - len(self.running))

    def _begin(self, task: Task, now: float) -> Attempt:
        deadline = now + min(task.deadline, self.switches.request_seconds)
        attempt = Attempt(task, task.headers | self._headers(task), now, deadline)
        task.attempts.append(attempt)
        self.running.append(attempt)
        return attempt

    def _headers(self, task: Task) -> dict[str, str]:
        *_, queue, _, task_id = task.name.split("/")
        statuses = [attempt.status for attempt in task.attempts if attempt.status]
        # Google's count of executions leaves out the attempts that got a 5xx.
        executions = [status for status in statuses if status < 500]
        headers = {
            "User-Agent": "Google-Cloud-Tasks",
            "X-CloudTasks-QueueName": queue,
            "X-CloudTasks-TaskName": task_id,
            "X-CloudTasks-TaskRetryCount": str(len(task.attempts)),
            "X-CloudTasks-TaskExecutionCount": str(len(executions)),
            "X-CloudTasks-TaskETA": f"{task.scheduled:.6f}",
        }
        if statuses:
            headers["X-CloudTasks-TaskPreviousResponse"] = str(statuses[-1])
        if task.oidc and self._signer:
            audience = task.oidc.get("audience") or task.url
            email = task.oidc["serviceAccountEmail"]
            token = self._signer.id_token(aud=audience, azp=ACCOUNT_ID, sub=ACCOUNT_ID, email=email)
            headers["Authorization"] = f"Bearer {token}"
        return headers

    # Calls

    def _apply(self, call: Call, path: re.Match[str]) -> Reply:
        if self.switches.queue == "forbidden":
            raise Refusal(403, f"Permission cloudtasks.{call.method} is denied.", cause="circumstance")
        if self.switches.queue == "missing" or call.space not in self.queues:
            raise Refusal(404, "Queue does not exist.", cause="circumstance")
        return Reply(200, self._create(call) if call.method == "tasks.create" else self._queue(call.space))

    def _create(self, call: Call) -> Json:
        schemas("cloudtasks.v2").check("CreateTaskRequest", call.request.body)
        fields = call.request.body.get("task", {})
        number = len(self.tasks) + 1
        name = fields.get("name") or f"{call.space}/tasks/{number:019}"
        if not re.fullmatch(re.escape(call.space) + r"/tasks/[A-Za-z0-9_-]{1,500}", name):
            raise Refusal(400, "A task's name is its queue's, /tasks/ and up to 500 letters, digits, - or _.")
        task = Task.parse(name, fields, call.time)
        if task.oidc and task.oidc.get("serviceAccountEmail") not in self.accounts:
            raise Refusal(403, "The caller lacks iam.serviceAccounts.actAs on the token's account.")
        earlier = self._by_name.get(name)
        if earlier and (earlier.ended is None or call.time < earlier.ended + NAME_SECONDS):
            raise Refusal(409, "Requested entity already exists.", "ALREADY_EXISTS", cause="circumstance")
        self._by_name[name] = task
        self.tasks.append(task)
        copies = 2 if self.switches.delivery == "twice_at_once" else 1
        self._waiting += [(task.scheduled + self.switches.delay(number), task)] * copies
        return task.resource()

    def _queue(self, name: str) -> Json:
        switches = self.switches
        return {
            "name": name,
            "state": switches.queue.upper(),
            "rateLimits": {"maxDispatchesPerSecond": 500, "maxConcurrentDispatches": switches.max_concurrent},
            "retryConfig": {
                "maxAttempts": switches.max_attempts,
                "minBackoff": f"{switches.min_backoff:g}s",
                "maxBackoff": f"{switches.max_backoff:g}s",
                "maxDoublings": MAX_DOUBLINGS,
            },
        }
