"""Simulates one client's connection to a turn of the fake assistant, including the ways it can fail.

A turn is one request to the assistant together with its streamed reply. A client that loses the connection
can attach to the turn again. It then gets a snapshot of the earlier events, followed by the remaining events.
"""

from typing import Literal

from bridge.sandbox.assistant.script import Break
from bridge.sandbox.assistant.switches import AssistantSwitches
from bridge.sandbox.assistant.turn import Moment, Turn
from bridge.sandbox.base.wire import Clock, Json, timestamp

SNAPSHOT_LAG = 3  # how many events a snapshot lacks when the switch `attach_running` is "behind"

# The HTTP status and the status name for each google.rpc.Code.
_HTTP_ERRORS = {
    3: (400, "INVALID_ARGUMENT"),
    7: (403, "PERMISSION_DENIED"),
    8: (429, "RESOURCE_EXHAUSTED"),
    14: (503, "UNAVAILABLE"),
}


class EventStream:
    """Delivers a turn's events to one client, after any `opening` events.

    It never blocks. Call `poll` for the events that are due, and then check `state` and `next_due`.

    A turn's timeline holds events and scripted connection failures (`Break`). This connection starts at the
    index `position`. It skips the failures before the index `connected_at`, which hit earlier connections.
    """

    def __init__(
        self,
        clock: Clock,
        turn: Turn | None,
        opening: list[Json] | None = None,
        position: int = 0,
        connected_at: int = 0,
    ) -> None:
        self.state: Literal["open", "closed", "cut"] = "open"
        # Whether the last event is an error that the server sends as plain JSON, not in the stream's format.
        self.bare_error = False
        self.sent = 0  # bytes, as the server counts them
        self.turn = turn
        self._clock = clock
        self._opening = opening or []
        self._position = position
        self._connected_at = connected_at
        self._silent = False
        if turn:
            turn.clients += 1

    @property
    def next_due(self) -> float | None:
        """When to poll again; None if nothing more will come. A cancel or a message can bring it forward."""
        if self.state != "open" or self._silent:
            return None
        if self._opening or self.turn is None:
            return self._clock()
        return self.turn.started + self.turn.timeline[self._position].at

    def poll(self) -> list[Json]:
        """Return the events that have become due since the last call."""
        if self.state != "open" or self._silent:
            return []
        events, self._opening = self._opening, []
        turn = self.turn
        if turn is None:
            self.state = "closed"
            return events
        for moment in turn.timeline[self._position : turn.position()]:
            self._position += 1
            if isinstance(moment.what, dict):
                events.append(turn.stamped(moment))
            elif self._position > self._connected_at:  # a failure that came after this client connected
                return events + self._apply_break(moment.what, turn, turn.started + moment.at)
        if self._position == len(turn.timeline):
            self.close()
        return events

    def close(self) -> None:
        """Hang up, as a client does. The turn continues."""
        self._end("closed", self._clock())

    def _end(self, state: Literal["closed", "cut"], when: float) -> None:
        if self.state == "open":
            self.state = state
            if self.turn:
                self.turn.clients -= 1
                self.turn.last_disconnect = max(self.turn.last_disconnect, when)

    def _apply_break(self, fault: Break, turn: Turn, when: float) -> list[Json]:
        """Break the connection, and return any last event that the client gets."""
        if fault.kind == "silence":
            self._silent = True
            return []
        self._end("cut" if fault.kind == "cut" else "closed", when)
        if fault.kind == "handoff":
            return [{"handoff": {"turnId": turn.id, "reason": "SERVER_RESTART"}}]
        if fault.kind in ("error_object", "error_text"):
            self.bare_error = fault.kind == "error_text"
            code, status = _HTTP_ERRORS.get(fault.code, (500, "INTERNAL"))
            return [{"error": {"code": code, "message": fault.message, "status": status}}]
        return []


def attach(turn: Turn, cursor: int, clock: Clock, switches: AssistantSwitches) -> EventStream:
    """Return a connection that sends a snapshot of the turn's earlier events, and then the later events.

    `cursor` is the sequence number of the last event that the client has, or 0. The switch `attach_running`
    decides whether the snapshot of a running turn ends at, before or after the cursor.
    """
    connected_at = turn.position()
    produced = [
        moment
        for moment in turn.timeline[:connected_at]
        if isinstance(moment.what, dict) and "turnCompleted" not in moment.what
    ]
    resolved = len(produced)  # how many events the snapshot covers
    if turn.ending is None and switches.attach_running != "ahead":
        if cursor:
            resolved = min(cursor, resolved)
        if switches.attach_running == "behind":
            resolved = max(0, resolved - SNAPSHOT_LAG)
    snapshot = {
        "turnId": turn.id,
        "events": _compact(produced[:resolved], switches),
        "resolvedSequenceNumber": str(resolved) if resolved else None,
        "orphanDeadlineTime": timestamp(clock() + switches.orphan_seconds),
    }
    opening = {"resumeSnapshot": {key: value for key, value in snapshot.items() if value}}
    covered = [moment for moment in turn.timeline[:connected_at] if moment.number <= resolved]
    return EventStream(clock, turn, [opening], position=len(covered), connected_at=connected_at)


def _compact(moments: list[Moment], switches: AssistantSwitches) -> list[Json]:
    """Return the events of a snapshot, with neighbouring text chunks joined."""
    # A text-only snapshot still has the status events, or a client couldn't tell that the turn failed.
    text_only = switches.snapshot_contents == "text_only"
    events: list[Json] = []
    for _, number, event in moments:
        assert isinstance(event, dict)
        if text_only and "textChunk" not in event and "status" not in event:
            continue
        if "textChunk" in event and events and "textChunk" in events[-1]:
            event = {"textChunk": events.pop()["textChunk"] + event["textChunk"]}
        event = {key: value for key, value in event.items() if key != "sequenceNumber"}
        if switches.snapshot_numbers:
            event["sequenceNumber"] = str(number)
        events.append(event)
    return events
