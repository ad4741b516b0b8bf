"""Polls Google for the state of background work that one of the assistant's tools started.

The work, a `Pending`, is one of three kinds: a *detached job*, whose status is kept in the assistant's
session; an evaluation run; or a Google long-running operation, which may itself stand for an evaluation run.
Once the work has ended, the result includes the event that tells the assistant so.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

from bridge.assistant.client import Assistant
from bridge.assistant.events import Status
from bridge.assistant.names import app_of
from bridge.assistant.pending import DETACHED, EVALUATION, Pending, is_run
from bridge.base.errors import GoogleError
from bridge.base.values import Json
from bridge.base.wire import Wire
from bridge.studio.resources import EvaluationRun
from bridge.studio.verdicts import tally_of

# Matches the resource name of a long-running operation or of an evaluation run.
_NAME = re.compile(
    r"projects/(?P<project>[\w.:-]+)/(?P<rest>locations/(?P<location>[\w-]+)/"
    r"(?:operations|apps/[\w-]+/evaluationRuns)/\w[\w.-]*)",
    re.ASCII,
)
# These map the final states of a run and of a job to the status that the assistant is told.
_RUN_ENDS = {"COMPLETED": "SUCCEEDED", "ERROR": "FAILED", "CANCELLED": "CANCELLED"}
_JOB_ENDS = _RUN_ENDS | {"SUCCEEDED": "SUCCEEDED", "FAILED": "FAILED"}
MAX_VALUE_CHARACTERS = 1000  # longer values in an operation's result aren't passed on to the assistant
_RPC_CANCELLED = 1  # google.rpc.Code.CANCELLED


@dataclass(frozen=True)
class WorkState:
    """The progress of background work and, if it has ended, its result."""

    progress: str = ""
    report: Json | None = None  # an operationCompletedEvent, once it has ended


class OutsideProject(Exception):
    """Raised for a resource outside the app's project and location, which a tool's result could name."""


class _Operation(Wire):
    done: bool = False
    error: Status | None = None
    metadata: dict[str, Any] | None = None
    response: dict[str, Any] | None = None


def report(pending: Pending, status: str, target: object = "", **details: object) -> Json:
    """Build the operationCompletedEvent that tells the assistant how the work ended.

    `target` names the resource with the result. It comes from Google's JSON, so it may not be a string.
    """
    event = {
        "operationName": pending.name,
        "operationType": pending.type or "operation",
        "status": status,
        "targetResourceName": target if target and isinstance(target, str) else pending.target,
        **details,
    }
    return {key: value for key, value in event.items() if value}


def poll(assistant: Assistant, session: str, pending: Pending) -> WorkState:
    """Read the state of a detached job, an evaluation run or a long-running operation."""
    if pending.type == DETACHED:
        job = assistant.read(session).job_status(pending.name)
        status = _JOB_ENDS.get(str(job.get("status")).strip().upper())  # any other status means running
        ended = report(pending, status, job.get("memo_path"), metadata=job) if status else None
        return WorkState(report=ended)
    if is_run(pending.name):
        return _state_of_run(assistant, _name_in_our_project(pending.name, session), pending)
    try:
        operation = assistant.get(_name_in_our_project(pending.name, session), _Operation)
    except (GoogleError, OutsideProject) as error:
        if _is_transient(error) or not is_run(pending.target):
            raise
        # The operation can't be read, but the evaluation run that it works on is known.
        return _state_of_run(assistant, _name_in_our_project(pending.target, session), pending)
    # If the operation stands for an evaluation run, prefer the run's state, which has the counts.
    run_state = _state_of_operations_run(assistant, session, pending, operation)
    if operation.done and operation.error:
        status = "CANCELLED" if operation.error.code == _RPC_CANCELLED else "FAILED"
        results = run_state.progress if run_state else ""
        return WorkState(results, report(pending, status, error=operation.error.model_dump()))
    if run_state:
        return run_state
    if not operation.done:
        return WorkState()
    result = operation.response or {}
    short_values = {key: value for key, value in result.items() if _is_short_scalar(value)}
    return WorkState(report=report(pending, "SUCCEEDED", short_values.get("name"), metadata=short_values))


def _state_of_operations_run(
    assistant: Assistant, session: str, pending: Pending, operation: _Operation
) -> WorkState | None:
    """Return the state of the evaluation run that an operation stands for, if it has one that can be read."""
    metadata, response = operation.metadata or {}, operation.response or {}
    run = str(metadata.get("evaluationRun") or response.get("evaluationRun") or pending.target)
    if not is_run(run):
        return None
    try:
        return _state_of_run(assistant, _name_in_our_project(run, session), pending)
    except (GoogleError, OutsideProject) as error:
        if _is_transient(error):
            raise
        return None


def _is_short_scalar(value: object) -> bool:
    return isinstance(value, str | int | float) and len(str(value)) < MAX_VALUE_CHARACTERS


def _is_transient(error: Exception) -> bool:
    return isinstance(error, GoogleError) and error.transient


def _state_of_run(assistant: Assistant, name: str, pending: Pending) -> WorkState:
    run = assistant.get(name, EvaluationRun)
    counts, total = run.progress, run.progress.total_count
    if run.state not in _RUN_ENDS:
        # Google may fill in either the completed count or the counts by result.
        done = max(counts.completed_count, counts.passed_count + counts.failed_count + counts.error_count)
        return WorkState(f"{done} of {total} done" if total else "")
    metadata = {
        "pass_rate": round(100 * counts.passed_count / total, 1) if total else 0.0,
        **counts.model_dump(exclude={"completed_count"}),
    }
    typed = replace(pending, type=pending.type or EVALUATION)
    ended = report(typed, _RUN_ENDS[run.state], name, metadata=metadata)
    return WorkState(tally_of(run).in_words(percent=False) if total else "", ended)


def _name_in_our_project(name: str, session: str) -> str:
    """Return the resource name with the project written as in `session`, or raise OutsideProject."""
    _, project, _, location, *_ = app_of(session).split("/")  # projects/PROJECT/locations/LOCATION/apps/APP
    match = _NAME.fullmatch(name)
    if not match or match["location"] != location:
        raise OutsideProject
    # A project number can't be compared with an id, so allow that. We only ever query our own project.
    are_comparable = match["project"].isdecimal() == project.isdecimal()  # both numbers, or both ids
    if are_comparable and match["project"] != project:
        raise OutsideProject
    return f"projects/{project}/{match['rest']}"
