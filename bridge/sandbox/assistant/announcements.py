"""Writes and recognises the tool responses which announce that long-running work has started.

Google doesn't document their form, so `SHAPES` has every form that a client should cope with.
"""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from bridge.sandbox.base.wire import Json

JOB_PREFIX = "guddelon-"


def _renamed(old: str, new: str) -> Callable[[Json], Json]:
    return lambda work: {new if key == old else key: value for key, value in work.items()}


def _name_under(key: str) -> Callable[[Json], Json]:
    return lambda work: _renamed("operation", key)({k: v for k, v in work.items() if k != "run_id"})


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

    It searches the response's text for resource names, so it works for a recording of any shape.
    """
    text = json.dumps(response).replace("\\", "")
    if '"RUNNING"' in text and (job := re.search(rf'"job_id": ?"({JOB_PREFIX}[^"]+)', text)):
        return Work(job[1], "", False)
    operations, runs = (
        re.findall(rf'"(projects/[^"]*/{kind}/[^"]+)', text) for kind in ("operations", "evaluationRuns")
    )
    if not (re.search(r'status": ?"PENDING"', text) and operations + runs):
        return None
    return Work((operations + runs)[0], runs[0] if runs else "", bool(runs) or '"run_evaluation"' in text)
