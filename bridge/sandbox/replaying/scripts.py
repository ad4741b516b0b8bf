"""Makes a saved turn into a script for the fake assistant."""

from collections.abc import Sequence
from datetime import datetime

from bridge.sandbox.assistant import Plan, Script
from bridge.sandbox.assistant.announcements import work_in
from bridge.sandbox.envelope import object_at, string_at
from bridge.sandbox.replaying.case import Case, SavedTurn
from bridge.sandbox.wire import Json

HOLD_SECONDS = 86_400.0


def script_for(turn: SavedTurn, case: Case, speed: float) -> Script:
    """A turn during which events arrived stays open after its last word, until they are delivered again."""
    interruptions = [saved.time for saved in case.events if saved.during is turn]
    events = turn.events
    if interruptions:
        events = [event for event in events if "turnCompleted" not in event]
        if turn.cancelled:
            events = [event for event in events if _arrival(event) <= interruptions[-1]]
    script = Script.from_events(events, speed).suggest(*turn.suggestions)
    if case.recorded:
        reports = [object_at(each.request, "operationCompletedEvent") for each in case.turns]
        for response in filter(None, (object_at(event, "toolResponse") for event in events)):
            script.plans[string_at(response, "id")] = _plan(object_at(response, "response"), reports)
    return script.wait(HOLD_SECONDS) if interruptions else script


def _arrival(event: Json) -> float:
    return datetime.fromisoformat(event["eventTime"]).timestamp() if "eventTime" in event else 0.0


def _plan(response: Json, reports: Sequence[Json]) -> Plan:
    """Long work ends at once, as the bridge reported it. Without a report, it outlasts the replay."""
    name = work.name if (work := work_in(response)) else ""
    report = next((each for each in reports if name and each.get("operationName") == name), None)
    if report is None:
        return Plan(seconds=HOLD_SECONDS)
    counts = (object_at(report, "metadata").get(key) for key in ("total_count", "passed_count"))
    total, passed = (count if isinstance(count, int) else 0 for count in counts)
    if report.get("status") in ("SUCCEEDED", "COMPLETED"):
        return Plan(0, total, passed)
    return Plan(0, total, passed, "cancelled" if report.get("status") == "CANCELLED" else "failed")
