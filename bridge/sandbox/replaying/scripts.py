"""Turns a saved turn into a script for the fake assistant."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile

from bridge.sandbox.assistant import Plan, Script
from bridge.sandbox.assistant.announcements import work_in
from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat.envelope import Envelope, object_at, string_at
from bridge.sandbox.replaying.case import Case, SavedTurn, SavedWrite

CLOSING_SECONDS = 0.02  # what a replaying bridge needs to finish an answer
PLANNING_SECONDS = 0.003  # roughly how long before a write is sent its content is fixed
INSTANT_SECONDS = 1e-4


def script_for(turn: SavedTurn, case: Case, now: float) -> Script:
    """Return a script in which each event comes when it did, and which ends when the bridge finished it."""
    if not case.recorded:
        return Script.from_events(turn.events)
    start = turn.began if _reports_work_early(turn, case) else now
    reports = [object_at(each.request, "operationCompletedEvent") for each in case.turns]
    script = Script()
    for time, event in _timed_events(turn, case):
        script.duration = max(script.duration, time - start)
        script.event(event)
        if response := object_at(event, "toolResponse"):
            script.plans[string_at(response, "id")] = _plan(object_at(response, "response"), reports)
    ending = next((event for event in turn.events if "turnCompleted" in event), None)
    if ending:
        script.duration = max(script.duration, _arrival(ending) - start)
    if turn.cancelled or turn.stopped:
        script.duration = max(script.duration, turn.ended - start)
    elif not (ending and _stops_between(case, start + script.duration, turn.ended)):
        # The turn lasts as long as Chat took, unless that would let a Stop cut an answer that was whole.
        end = turn.writes[-1].time if turn.writes else turn.ended - CLOSING_SECONDS
        script.duration = max(script.duration, end - start)
    return script.event(ending) if ending else script


def first_write_time(turn: SavedTurn, case: Case) -> float | None:
    """Return when the turn is to make its first write to Chat, if the recording says."""
    if not turn.writes or _was_restarted(turn, case):
        return None
    return turn.writes[0].time + INSTANT_SECONDS  # after the events that are sent for that write


def _was_restarted(turn: SavedTurn, case: Case) -> bool:
    """Return whether a bridge started during the turn. Only the one that finished it recorded its writes."""
    return any(turn.began < time < turn.ended for time, _ in case.starts)


def _reports_work_early(turn: SavedTurn, case: Case) -> bool:
    """Return whether the turn reports on work that a replay ends at once, as its polls weren't recorded."""
    work = string_at(turn.request, "operationCompletedEvent", "operationName").rpartition("/")[2]
    return bool(work) and not any(work in str(each.call) for each in case.calls)


def _timed_events(turn: SavedTurn, case: Case) -> list[tuple[float, Json]]:
    """Return the events before the turn's end, each with the time at which to send it.

    An event is sent at the time of the write to Chat that first had it. The replaying bridge then writes the
    same batches, and so splits a long answer at the same place. What no write had is left out of an answer
    that was stopped.
    """
    events = list(takewhile(lambda event: "turnCompleted" not in event, turn.events))
    restarted = _was_restarted(turn, case)
    if restarted and turn.writes and not turn.writes[-1].characters:
        # The next bridge couldn't get the text again, so Chat has only what the first one wrote.
        events = [event for event in events if _arrival(event) <= turn.last_write - PLANNING_SECONDS]
    if not turn.writes or (restarted and not turn.stopped):
        return [(_arrival(event), event) for event in events]
    # A bridge goes on reading for a moment after a Stop, or for seconds if it must first take over the turn.
    stops = _stops_between(case, turn.began, min(turn.cancelled_at, turn.ended)) if turn.stopped else []
    deadline = stops[-1] - INSTANT_SECONDS if stops else math.inf
    last_read = turn.ended if restarted else min(turn.cancelled_at, turn.writes[-1].time)
    lengths = [write.characters for write in turn.writes]
    timed, characters = [], 0
    for event in events:
        if text := string_at(event, "textChunk"):
            # Aliases change a text's length, so a piece belongs to the write that had most of it.
            index = bisect_left(lengths, characters + len(text) / 2)
            characters += len(text)
            was_read = index < len(lengths)
            time = turn.writes[index if was_read else -1].time
        else:
            was_read = _arrival(event) <= last_read or characters < lengths[-1]
            time = _next_write(turn.writes, _arrival(event))
        if turn.stopped and not was_read:
            break
        timed.append((min(time, deadline), event))
    return timed


def _next_write(writes: Sequence[SavedWrite], time: float) -> float:
    """Return the time of the first write from `time` on, or `time` itself if there was none."""
    index = bisect_left(writes, time, key=lambda write: write.time)
    return writes[index].time if index < len(writes) else time


def _arrival(event: Json) -> float:
    return datetime.fromisoformat(event["eventTime"]).timestamp() if "eventTime" in event else 0.0


def _stops_between(case: Case, start: float, end: float) -> list[float]:
    """Return the times at which someone pressed or typed Stop."""
    return [saved.time for saved in case.events if start < saved.time < end and _is_stop(saved.event)]


def _is_stop(event: Json) -> bool:
    envelope = Envelope.of(event)
    words = [string_at(envelope.message, key) for key in ("text", "argumentText")]
    words += [string_at(event, key, "parameters", "action") for key in ("common", "commonEventObject")]
    return envelope.kind == "stop" or any(each.lower().strip("/.! ") == "stop" for each in words)


def _plan(response: Json, reports: Sequence[Json]) -> Plan:
    """Return how the fake plays the background work that a tool's response announces.

    It ends at once, in the way that the bridge later reported. Without a report, it outlasts the replay.
    """
    name = work.name if (work := work_in(response)) else ""
    report = next((each for each in reports if name and each.get("operationName") == name), None)
    if report is None:
        return Plan(seconds=math.inf)
    counts = (object_at(report, "metadata").get(key) for key in ("total_count", "passed_count"))
    total, passed = (count if isinstance(count, int) else 0 for count in counts)
    if report.get("status") in ("SUCCEEDED", "COMPLETED"):
        return Plan(0, total, passed)
    return Plan(0, total, passed, "cancelled" if report.get("status") == "CANCELLED" else "failed")
