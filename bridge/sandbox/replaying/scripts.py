"""Makes a saved turn into a script for the fake assistant."""

import math
from collections.abc import Sequence
from datetime import datetime

from bridge.sandbox.assistant import Plan, Script
from bridge.sandbox.assistant.announcements import work_in
from bridge.sandbox.envelope import Envelope, object_at, string_at
from bridge.sandbox.replaying.case import Case, SavedTurn
from bridge.sandbox.wire import Json

CLOSING_SECONDS = 0.02  # for a replaying bridge to finish an answer


def script_for(turn: SavedTurn, case: Case, now: float) -> Script:
    """Each event comes when it did, and the turn lasts until the bridge was done with it."""
    if not case.recorded:
        return Script.from_events(turn.events)
    # Work whose polls weren't recorded has ended at once, so its report is early.
    work = string_at(turn.request, "operationCompletedEvent", "operationName").rpartition("/")[2]
    start = turn.began if work and not any(work in str(each.call) for each in case.calls) else now
    script, ending = Script(), [event for event in turn.events if "turnCompleted" in event][:1]
    reports = [object_at(each.request, "operationCompletedEvent") for each in case.turns]
    for event in turn.events:
        script.duration = max(script.duration, _arrival(event) - start)
        if "turnCompleted" in event:
            break
        script.event(event)
        if response := object_at(event, "toolResponse"):
            script.plans[string_at(response, "id")] = _plan(object_at(response, "response"), reports)
    # A Stop that found the answer whole must not cut it short.
    later = (saved.event for saved in case.events if start + script.duration < saved.time < turn.ended)
    if turn.cancelled or not (ending and any(map(_is_stop, later))):
        script.duration = max(script.duration, turn.ended - start - CLOSING_SECONDS * (not turn.cancelled))
    return script.event(ending[0]) if ending else script


def _arrival(event: Json) -> float:
    return datetime.fromisoformat(event["eventTime"]).timestamp() if "eventTime" in event else 0.0


def _is_stop(event: Json) -> bool:
    heard = Envelope.of(event)
    words = [string_at(heard.message, key) for key in ("text", "argumentText")]
    words += [string_at(event, key, "parameters", "action") for key in ("common", "commonEventObject")]
    return heard.kind == "stop" or any(each.lower().strip("/.! ") == "stop" for each in words)


def _plan(response: Json, reports: Sequence[Json]) -> Plan:
    """Long work ends at once, as the bridge reported it. Without a report, it outlasts the replay."""
    name = work.name if (work := work_in(response)) else ""
    report = next((each for each in reports if name and each.get("operationName") == name), None)
    if report is None:
        return Plan(seconds=math.inf)
    counts = (object_at(report, "metadata").get(key) for key in ("total_count", "passed_count"))
    total, passed = (count if isinstance(count, int) else 0 for count in counts)
    if report.get("status") in ("SUCCEEDED", "COMPLETED"):
        return Plan(0, total, passed)
    return Plan(0, total, passed, "cancelled" if report.get("status") == "CANCELLED" else "failed")
