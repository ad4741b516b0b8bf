"""Converts a recorded turn into a script, which tells the fake assistant which events to send and when.

A turn is one request to the assistant together with its streamed reply. The bridge copies the reply to Chat
in a series of calls, named writes here. What Chat shows depends on their timing: where a long answer is
split, and how much of a stopped answer remains. So when a recording lists the writes, the script sends each
event at the time of the write that first included it.
"""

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

CLOSING_SECONDS = 0.02  # the time that a replaying bridge needs to finish an answer
PLANNING_SECONDS = 0.003  # roughly the time between choosing a write's content and sending it
INSTANT_SECONDS = 1e-4  # a tiny offset that puts one moment just before or after another


def script_for(turn: SavedTurn, case: Case, now: float) -> Script:
    """Return a script that reproduces the turn's recorded timing. `now` is the replayed turn's start."""
    if not case.recorded:
        return Script.from_events(turn.events)
    # Events are timed from `start`. A turn that starts too early keeps its recorded duration.
    start = turn.began if _reports_work_early(turn, case) else now
    reports = [object_at(each.request, "operationCompletedEvent") for each in case.turns]
    # A script sends each added event at its current `duration`, so raising that delays the next event.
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
    elif not ending or not _stops_between(case, start + script.duration, turn.ended):
        # Delay the end until the recorded bridge finished writing to Chat. This is skipped if someone pressed
        # Stop in that interval, since the Stop would then cut off an answer that was complete.
        end = turn.writes[-1].time if turn.writes else turn.ended - CLOSING_SECONDS
        script.duration = max(script.duration, end - start)
    return script.event(ending) if ending else script


def first_write_time(turn: SavedTurn, case: Case) -> float | None:
    """Return when the bridge should first write this turn's answer to Chat, or None if that is unknown."""
    if not turn.writes or _was_restarted(turn, case):
        return None
    return turn.writes[0].time + INSTANT_SECONDS  # after the events that are sent for that write


def _was_restarted(turn: SavedTurn, case: Case) -> bool:
    """Return whether the bridge restarted during the turn. If so, the earlier writes weren't recorded."""
    return any(turn.began < time < turn.ended for time, _ in case.starts)


def _reports_work_early(turn: SavedTurn, case: Case) -> bool:
    """Return whether the turn, which reports that an operation has finished, starts early in a replay.

    That happens if the recording lacks the polls of the operation, which the fake then ends immediately.
    """
    work = string_at(turn.request, "operationCompletedEvent", "operationName").rpartition("/")[2]
    return bool(work) and not any(work in str(each.call) for each in case.calls)


def _timed_events(turn: SavedTurn, case: Case) -> list[tuple[float, Json]]:
    """Return the turn's events before turnCompleted, each with the time at which to send it.

    An event is sent at the time of the write that first included it. The replaying bridge then writes the
    same batches, and so splits a long answer at the same place. If the answer was stopped, the events that no
    write included are left out.
    """
    events = list(takewhile(lambda event: "turnCompleted" not in event, turn.events))
    restarted = _was_restarted(turn, case)
    if restarted and turn.writes and not turn.writes[-1].characters:
        # The next bridge couldn't get the text again, so Chat has only what the first one wrote.
        events = [event for event in events if _arrival(event) <= turn.last_write - PLANNING_SECONDS]
    if not turn.writes or (restarted and not turn.stopped):
        return [(_arrival(event), event) for event in events]
    # The recorded bridge kept reading for a moment after a Stop, or for seconds after a restart. Send those
    # events just before the Stop, so that the replaying bridge gets them too.
    stops = _stops_between(case, turn.began, min(turn.cancelled_at, turn.ended)) if turn.stopped else []
    deadline = stops[-1] - INSTANT_SECONDS if stops else math.inf
    # When the recorded bridge stopped reading the reply.
    last_read = turn.ended if restarted else min(turn.cancelled_at, turn.writes[-1].time)
    lengths = [write.characters for write in turn.writes]  # the length of the text so far, at each write
    timed = []
    characters = 0  # the length of the text before this event
    for event in events:
        if text := string_at(event, "textChunk"):
            # A recording replaces names with aliases, which changes the text's length. So assign a chunk to
            # the write that included its midpoint.
            index = bisect_left(lengths, characters + len(text) / 2)
            characters += len(text)
            was_read = index < len(lengths)
            write = turn.writes[index] if was_read else turn.writes[-1]
            time = write.time
        else:
            # An event without text was read if it came in time, or if text that followed it was written.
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
    """Return the duration and outcome for the background work that a tool's response announces.

    `reports` are the bridge's recorded notices to the assistant that work had finished. The work ends
    immediately, with the reported outcome. Work without a report never ends.
    """
    work = work_in(response)
    report = None
    if work and work.name:
        report = next((each for each in reports if each.get("operationName") == work.name), None)
    if report is None:
        return Plan(seconds=math.inf)
    # For an evaluation run, these are how many tests ran and how many passed.
    total = _count_in(report, "total_count")
    passed = _count_in(report, "passed_count")
    status = report.get("status")
    if status in ("SUCCEEDED", "COMPLETED"):
        return Plan(seconds=0, total=total, passed=passed)
    return Plan(
        seconds=0, total=total, passed=passed, ending="cancelled" if status == "CANCELLED" else "failed"
    )


def _count_in(report: Json, key: str) -> int:
    count = object_at(report, "metadata").get(key)
    return count if isinstance(count, int) else 0
