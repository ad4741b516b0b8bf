"""Builds and recognises the tool responses in which the assistant announces long-running work.

The work is either a Google long-running operation, such as an evaluation run, or a detached job, which the
assistant runs in the background. Google doesn't document the format of these announcements, so `SHAPES` lists
every format that a client should cope with.
"""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from bridge.sandbox.base.wire import Json

# The id of every detached job starts with this prefix.
JOB_PREFIX = "guddelon-"


def _renamed(old: str, new: str) -> Callable[[Json], Json]:
    """Return a function that renames the key `old` to `new` in an announcement."""
    return lambda work: {new if key == old else key: value for key, value in work.items()}


def _name_under(key: str) -> Callable[[Json], Json]:
    """Return a function that moves the operation's name to `key`, and drops the announcement's `run_id`."""

    def convert(work: Json) -> Json:
        without_run_id = {name: value for name, value in work.items() if name != "run_id"}
        return _renamed("operation", key)(without_run_id)

    return convert


# Each function converts an announcement from the format seen in recordings to one possible format.
SHAPES: dict[str, Callable[[Json], Json]] = {
    "recorded": lambda work: work,
    "lro_status": _renamed("status", "lro_status"),
    **{key: _name_under(key) for key in ("operation_name", "operationName", "name", "runId")},
    "pending_lro": lambda work: {"status": "success", "pending_lro": work},
    "output": lambda work: {"output": work},
    "output_text": lambda work: {"output": json.dumps(work)},
    "result": lambda work: {"result": work},
    "result_value": lambda work: {"result": {"count": 1, "started": work}},
    "rpc_calls": lambda work: {"rpc_calls": [{"tool": "get_app", "status": "OK"}, work]},
    "stdout": lambda work: {"stdout": f"Starting\n{json.dumps(work)}\n" + "Waiting\n" * 60},
    "stdout_indented": lambda work: {"stdout": f"Started: {json.dumps(work, indent=2)}\nBye"},
    "failed_script": lambda work: {"error": "NameError", "rpc_calls": [work]},
}


class Work(NamedTuple):
    """An operation or a detached job that a tool's response announced."""

    name: str
    run: str  # the evaluation run's name, if the response gives one
    evaluates: bool  # whether the work is an evaluation run


def work_in(response: Json) -> Work | None:
    """Return the work that a tool's response announces, if any.

    The response is searched as text for resource names, so that every format in `SHAPES` is recognised.
    """
    # Removing the backslashes exposes any JSON that is nested inside a string.
    text = json.dumps(response).replace("\\", "")
    job = re.search(rf'"job_id": ?"({JOB_PREFIX}[^"]+)', text)
    if job and '"RUNNING"' in text:
        return Work(job[1], run="", evaluates=False)
    operations = re.findall(r'"(projects/[^"]*/operations/[^"]+)', text)
    runs = re.findall(r'"(projects/[^"]*/evaluationRuns/[^"]+)', text)
    names = operations + runs
    is_pending = re.search(r'status": ?"PENDING"', text)  # matches "status" and "lro_status"
    if not is_pending or not names:
        return None
    evaluates = bool(runs) or '"run_evaluation"' in text
    return Work(name=names[0], run=runs[0] if runs else "", evaluates=evaluates)
