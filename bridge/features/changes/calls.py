"""Collects the assistant's tool calls that may have changed an app.

`fold` and `finish` are hooks that run during a turn (one request to the assistant, with its answer). They
store the calls in the turn's `ChangeReport`, which checking.py later compares with the app's changelog. A
snapshot is an event that repeats the answer so far, such as after a reconnection.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bridge.api import cards
from bridge.assistant import events
from bridge.base.values import Json, derived_id
from bridge.features.changes.writes import CLOCK_SECONDS, KEY, REPORT, UNNAMED, ChangeReport, WritingCall
from bridge.studio.resources import path_of, relative
from bridge.turn.answer import Answer, Arrival
from bridge.turn.changes import is_read_only, is_write, layers_of, mask_of, succeeded
from bridge.turn.endings import Ending
from bridge.turn.resources import RESOURCE_NAME, words
from bridge.turn.steps import unwrap

MAX_CALLS = 50  # how many calls a report stores individually
MAX_CLAIMED = 15  # how many lines a report stores about writes that the tools confirmed
MAX_MASK_PATHS = 50  # how many field paths of a call's update mask are stored
NAME_CHARACTERS = 80  # the limit for the name of a tool or a field
FURTHER_CALLS = "further_calls"  # the id of the one placeholder that stands for all calls past MAX_CALLS


def fold(answer: Answer, arrival: Arrival) -> None:
    """Update the turn's report of changes as tool calls and their results arrive."""
    if not isinstance(arrival, events.ToolCall | events.ToolResponse | events.Snapshot):
        return
    # `scratch` keeps values between the events of one answer. Fill it from the stored report at first, since
    # this process may have taken over the turn, and a snapshot may not repeat the earlier calls.
    if KEY not in answer.scratch:
        stored = answer.records.get(answer.frame.record_id(KEY))
        answer.scratch[KEY] = {each.call: each for each in REPORT.decode(stored or {}).calls}
    calls: dict[str, WritingCall] = answer.scratch[KEY]
    app = answer.frame.app
    if isinstance(arrival, events.Snapshot):
        # A snapshot's events may be stamped with its own time, which is later than their calls.
        for inner in arrival.contents:
            if isinstance(inner, events.ToolCall):
                _add(calls, writing_call(inner.model_copy(update={"time": None}), app), app)
    elif isinstance(arrival, events.ToolCall):
        _add(calls, writing_call(arrival, app), app)
    elif call := calls.get(arrival.id):  # the event is the result of a call that may have written
        calls[call.call] = answered(call, arrival)
        for reported in reported_writes(calls[call.call], arrival.response or {}, app):
            _add(calls, reported, app)
    if calls:
        report = ChangeReport(tuple(calls.values()), since=answer.frame.started_at - CLOCK_SECONDS)
        answer.leave_record(KEY, REPORT.encode(report))


def finish(answer: Answer, ending: Ending) -> None:
    """Add the writes that the tools' results confirmed. The report lists them if the changelog lacks them."""
    if answer.changes and KEY in answer.records:
        claimed = tuple(cards.first(list(answer.changes), MAX_CLAIMED))
        answer.leave_record(KEY, REPORT.encode(replace(REPORT.decode(answer.records[KEY]), claimed=claimed)))


def writing_call(call: events.ToolCall, app: str) -> WritingCall | None:
    """Return the stored form of a tool call, or None if its tool is known to be read-only."""
    tool, arguments = unwrap(call)
    if is_read_only(tool):
        return None
    resource = f"{app}/{UNNAMED}"
    if is_write(tool):
        resource = next(_resource_names(arguments), resource)
    paths = mask_of(arguments)[:MAX_MASK_PATHS]
    fields: tuple[str, ...] = ()
    if "*" not in paths:  # "*" means every field
        top_level = (path.partition(".")[0] for path in paths)
        fields = tuple(words(name[:NAME_CHARACTERS]) for name in top_level)
    content = _new_content(arguments, resource)
    values = value_digests(content, fields, resource) if content else ()
    call_id = call.id or derived_id(call)
    return WritingCall(call_id, tool[:NAME_CHARACTERS], resource, fields, values=values, called_at=call.time)


def _new_content(arguments: Json, resource: str) -> Json:
    """Return the argument that holds the resource's new content, or an empty dict if there is none."""
    for value in arguments.values():
        if isinstance(value, dict) and value.get("name") == resource:
            return value
    return {}


def answered(call: WritingCall, response: events.ToolResponse) -> WritingCall:
    """Return the call with its result's time, whether it failed, and the name of any resource it created."""
    result, resource = response.response or {}, call.resource
    if call.tool.startswith("create") and path_of(resource) in ("", UNNAMED):
        names_inside_an_app = (name for name in _resource_names(result) if path_of(name))
        resource = next(names_inside_an_app, resource)
    failed = succeeded(result) is False  # None means that the result doesn't say
    return replace(call, resource=resource, failed=failed, answered_at=call.answered_at or response.time)


def reported_writes(script: WritingCall, result: Json, app: str) -> Iterator[WritingCall]:
    """Yield the writes that a script lists in its `rpc_calls`, which name a tool but no resource."""
    for number, rpc in enumerate(_rpc_calls(result)):
        if not isinstance(rpc, dict):
            continue
        tool = str(rpc.get("tool"))[:NAME_CHARACTERS]
        if is_write(tool):
            yield WritingCall(
                f"{script.call}/{number}",
                tool,
                f"{app}/{UNNAMED}",
                failed=succeeded(rpc) is False,
                called_at=script.called_at,
                answered_at=script.answered_at,
            )


def _rpc_calls(result: Json) -> list[object]:
    """Return the list `rpc_calls` from a script's result, or from a result that is wrapped in it."""
    for layer in layers_of(result):
        rpc_calls = layer.get("rpc_calls")
        if isinstance(rpc_calls, list):
            return rpc_calls
    return []


def value_digests(values: Json, fields: Iterable[str], resource: str) -> tuple[str, ...]:
    """Return a digest of each field with its value, for matching a call with its changelog entry."""
    by_field = {words(key): value for key, value in values.items()}
    texts = {field: json.dumps(by_field.get(field), sort_keys=True) for field in map(words, fields)}
    # `relative` strips the project from resource names, since it can be written as an id or as a number.
    # The digests are short, so that they tell two edits apart but can't confirm a guess at a secret.
    return tuple(derived_id(field, relative(text, resource), length=4) for field, text in texts.items())


def _add(calls: dict[str, WritingCall], call: WritingCall | None, app: str) -> None:
    if call is None or call.call in calls:
        return
    if len(calls) >= MAX_CALLS:
        call = WritingCall(FURTHER_CALLS, FURTHER_CALLS, f"{app}/{UNNAMED}", called_at=call.called_at)
    calls.setdefault(call.call, call)


def _resource_names(values: Json) -> Iterator[str]:
    """Yield the resource names in a call's arguments or result, the likeliest subject of the call first."""
    holders = [values, *(value for value in values.values() if isinstance(value, dict))]
    in_name_fields = [holder.get("name") for holder in holders]
    # Longest first, since a resource's name is longer than its parent's.
    others = sorted((value for value in values.values() if isinstance(value, str)), key=len, reverse=True)
    return (
        name for name in (*in_name_fields, *others) if isinstance(name, str) and RESOURCE_NAME.fullmatch(name)
    )
