"""Finds background work that was started by one of the assistant's tool calls, so that it can be watched.

The work is a long-running operation, an evaluation run, or a *detached job* (a task that the assistant
continues by itself). A tool's result *announces* it with an object that has a name and a pending status. That
object may be nested in the result, or printed as JSON by a script, and its keys vary from tool to tool.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

# Two of the values of `Pending.type`.
DETACHED = "detached_assistant"
EVALUATION = "run_evaluation"
JOB_PREFIX = "guddelon-"  # how Google begins the id of a detached job

# Tools that only run other tools or scripts, so their names say nothing about the type of work.
_WRAPPER_TOOLS = ("call_kestrel_tool", "run_kestrel_python")
_NESTING_KEYS = ("pending_lro", "output", "result", "rpc_calls", "stdout")
_OBJECT = re.compile(r'\{\s*"')
_MAX_DEPTH = 6
_LONGEST_TYPE = 80
_LONGEST_FIELD = 500
_MAX_FALSE_STARTS = 200  # braces that begin no valid JSON; each may cost a pass over the text


@dataclass(frozen=True)
class Pending:
    """Work that goes on after its turn has ended."""

    name: str  # the name of an operation or an evaluation run, or the id of a detached job
    type: str
    target: str = ""  # the evaluation run that an operation works on, or the path of a job's notes


def pending_in(result: object, tool: str = "") -> list[Pending]:
    """List the background work in the result of `tool`, merging repeated announcements of the same work.

    Work that is the target of other work is left out. Work of no stated type gets the tool's name as its
    type.
    """
    found: dict[str, Pending] = {}
    for new in _announced(result, kind="", levels_left=_MAX_DEPTH):
        old = found.get(new.name, new)
        found[new.name] = Pending(new.name, old.type or new.type, old.target or new.target)
    targets = {work.target for work in found.values()}
    return [replace(work, type=_type_of(work, tool)) for work in found.values() if work.name not in targets]


def _type_of(work: Pending, tool: str) -> str:
    """Return the work's stated type, or else infer a type from its names or from the tool that began it."""
    if work.type:
        return work.type
    if is_run(work.name) or is_run(work.target):
        return EVALUATION
    return "" if tool in _WRAPPER_TOOLS else tool[:_LONGEST_TYPE]


def is_run(name: str) -> bool:
    """Return whether a resource name is that of an evaluation run."""
    return "/evaluationRuns/" in name


def _announced(value: object, kind: str, levels_left: int) -> Iterator[Pending]:
    """Search a value for announcements. `kind` is the type of work that an enclosing object named."""
    inner: list[object] = []
    if isinstance(value, str) and ("PENDING" in value or JOB_PREFIX in value):
        inner += _objects_in(value)  # the string may be a script's output, with JSON in it
    elif isinstance(value, list):
        inner += value
    elif isinstance(value, dict):
        stated = _first(value, "operation_type", "operationType", "tool")[:_LONGEST_TYPE]
        if stated and stated not in _WRAPPER_TOOLS:
            kind = stated
        if pending := _read(value, kind):
            yield pending
        inner += (value.get(key) for key in _NESTING_KEYS)
        result = value.get("result")
        if isinstance(result, dict):  # in a result, search the members under every other key too
            inner += (member for key, member in result.items() if key not in _NESTING_KEYS)
    if levels_left > 0:
        for member in inner:
            yield from _announced(member, kind, levels_left - 1)


def _read(value: dict[str, Any], kind: str) -> Pending | None:
    """Return the work that this object itself announces, if any."""
    is_pending = "PENDING" in (value.get("status"), value.get("lro_status"))
    name = _first(value, "operation", "operation_name", "operationName")
    job = _first(value, "job_id") or name
    if job.startswith(JOB_PREFIX):
        if is_pending or value.get("status") == "RUNNING":
            return Pending(job, DETACHED, target=_first(value, "memo_path"))
        return None
    if not is_pending:
        return None
    if not name and "operations/" in _first(value, "name"):
        name = _first(value, "name")
    target = _first(value, "run_id", "runId", "target_resource_name", "targetResourceName")
    if name and name != target:
        return Pending(name, kind, target)
    if target:  # there is no separate operation, so the target itself is the work
        return Pending(name=target, type=kind)
    return None


def _first(value: dict[str, Any], *keys: str) -> str:
    """Return the first non-empty string under any of these keys, cut to a safe length, or ""."""
    for key in keys:
        text = value.get(key)
        if isinstance(text, str) and text:
            return text[:_LONGEST_FIELD]
    return ""


def _objects_in(printed: str) -> Iterator[object]:
    """Yield the JSON objects in a script's output, whatever text surrounds them."""
    decoder = json.JSONDecoder()
    at = 0
    false_starts = 0
    while false_starts < _MAX_FALSE_STARTS:
        start = _OBJECT.search(printed, at)
        if not start:
            return
        try:
            value, at = decoder.raw_decode(printed, start.start())
        except (ValueError, RecursionError):
            at = start.end()
            false_starts += 1
        else:
            yield value
