"""Simulates background work that the fake assistant starts and that continues after its answer ends.

There are two kinds. A long-running operation, such as an evaluation run, is polled through the API. A
detached job instead writes status messages into the history of the assistant's session. A `Turn` is one
request to the assistant with its reply, and `switches` choose among formats that Google doesn't document.
"""

from dataclasses import dataclass, field

from bridge.sandbox.assistant.announcements import JOB_PREFIX
from bridge.sandbox.assistant.script import Plan
from bridge.sandbox.assistant.switches import AssistantSwitches
from bridge.sandbox.assistant.turn import Turn
from bridge.sandbox.base.wire import Clock, Json, timestamp
from bridge.sandbox.studio import Run

_FAILURE = {"code": 13, "message": "The scripted operation failed."}


@dataclass(eq=False)
class Report:
    """A client's message to the assistant that an operation has finished."""

    time: float
    event: Json  # the operationCompletedEvent
    turn: Turn  # the turn that this report started
    repeat: bool  # whether the report duplicated an earlier report


@dataclass(eq=False)
class Operation:
    """A long-running operation or a detached job. Its `Plan` sets its duration and outcome."""

    name: str  # for a detached job, its id
    run: str  # the evaluation run's name; empty for other kinds of work
    plan: Plan
    turn: Turn  # the turn that started the work
    started: float
    clock: Clock = field(repr=False)
    reports: list[Report] = field(default_factory=list)
    ends: float = field(init=False)
    _min_completed: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        self.ends = self.started + self.plan.seconds

    @property
    def detached(self) -> bool:
        """Whether this is a detached job."""
        return self.name.startswith(JOB_PREFIX)

    @property
    def done(self) -> bool:
        """Whether the work has ended."""
        return self.ends <= self.clock()

    @property
    def completed(self) -> int:
        """How many of the run's evaluations have completed."""
        if self.done:
            return self.plan.total
        elapsed = self.clock() - self.started
        at_even_pace = int(self.plan.total * elapsed / self.plan.seconds)
        return max(self._min_completed, at_even_pace)

    def advance(self, completed: int) -> None:
        """Count at least this many evaluations as completed now, for tests that can't move the clock."""
        self._min_completed = completed

    def finish(self) -> None:
        """End the work now, with the planned outcome."""
        self.ends = min(self.ends, self.clock())

    def resource(self, switches: AssistantSwitches) -> Json:
        """Return the operation as the API does."""
        # The part of the operation that first gives the name of its evaluation run.
        named_in = switches.run_named_in if self.run else "nowhere"
        run = {"evaluationRun": self.run}
        metadata = {"createTime": timestamp(self.started)}
        if named_in == "metadata":
            metadata |= run
        resource: Json = {"name": self.name, "metadata": metadata}
        if not self.done:
            return resource
        if self.plan.ending == "succeeded":
            return resource | {"done": True, "response": {} if named_in == "nowhere" else run}
        error = _FAILURE if self.plan.ending == "failed" else {"code": 1, "message": "Cancelled."}
        return resource | {"done": True, "error": error}

    def as_run(self) -> Run:
        """Return the current state of the operation's evaluation run."""
        plan, completed = self.plan, self.completed
        state = "RUNNING" if self.clock() > self.started else "QUEUED"
        if self.done:
            state = {"succeeded": "COMPLETED", "failed": "ERROR", "cancelled": "CANCELLED"}[plan.ending]
        passed = min(completed, plan.passed)
        counts = {"completedCount": completed, "passedCount": passed, "failedCount": completed - passed}
        if state == "ERROR":
            counts = {"errorCount": plan.total}
        elif state == "CANCELLED":
            counts = {"cancelledCount": plan.total}
        counts = {"totalCount": plan.total} | counts
        progress = {key: count for key, count in counts.items() if count}  # Google omits zeros
        run = {"name": self.run, "operation": self.name, "state": state, "progress": progress}
        run |= {"createTime": timestamp(self.started), "initiatedBy": self.turn.caller}
        if state == "ERROR":
            run["error"] = _FAILURE
        results = plan.results if state == "COMPLETED" else {}
        return Run(run, updated=min(self.clock(), self.ends), results=results)

    def status_messages(self, switches: AssistantSwitches) -> list[Json]:
        """Return the status messages that a detached job has written into its session's history."""
        running = {} if switches.job_running is None else {"status": switches.job_running}
        notes: list[tuple[float, Json]] = [(self.started, running)]
        if self.done and self.plan.ending == "succeeded":
            notes.append((self.ends, {"status": switches.job_success, "memo_path": f"memos/{self.name}.md"}))
        elif self.done:
            status = switches.job_failure if self.plan.ending == "failed" else "CANCELLED"
            notes.append((self.ends, {"status": status}))
        return [
            {"role": "model", "eventTime": timestamp(time), "chunks": [_job_chunk(self.name, note, switches)]}
            for time, note in notes
        ]


def _job_chunk(job: str, note: Json, switches: AssistantSwitches) -> Json:
    """Return the history chunk that carries one status update (`note`) of a detached job."""
    content: Json
    if switches.job_named_in == "value":
        content = {"value": {"job_id": job} | note}
    else:
        content = {"displayName": job, "value": note}
    return {"typedPayload": {"type": "detached_assistant_status", **content}}
