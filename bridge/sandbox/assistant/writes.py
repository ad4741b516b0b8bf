"""Applies the fake assistant's scripted edits to the app's resources, each at its scheduled time.

A script (the planned reply to one request, or turn) can contain tool calls that create, update or delete a
resource. These are called writes. The resources live in `FakeStudio`. No thread applies the writes:
`catch_up` is called before anything is read, and applies the writes whose time has passed.
"""

from dataclasses import dataclass

from bridge.sandbox.assistant.script import Write
from bridge.sandbox.assistant.turn import Turn
from bridge.sandbox.base.wire import Json, Refusal
from bridge.sandbox.chat.envelope import object_at, string_at
from bridge.sandbox.identity.oauth import PROJECT_NUMBER
from bridge.sandbox.studio import Entry, FakeStudio

SERVICE_AGENT = f"service-{PROJECT_NUMBER}@gcp-sa-ces.iam.gserviceaccount.com"


@dataclass(eq=False)
class _Pending:
    """A scripted write that has not been applied yet."""

    turn: Turn
    call_id: str
    write: Write

    def event(self, kind: str) -> tuple[float, Json] | None:
        """Return the time and body of this write's event, or None if the turn ends before that event.

        `kind` is "toolCall" or "toolResponse".
        """
        for at, _, what in self.turn.timeline:
            if string_at(what, kind, "id") == self.call_id:
                return self.turn.started + at, object_at(what, kind)
        return None


class Writes:
    """The scripted writes of all turns that are still to be applied."""

    def __init__(self, studio: FakeStudio) -> None:
        self._studio = studio
        self._pending: list[_Pending] = []

    def expect(self, turn: Turn) -> None:
        """Register the writes of a new turn."""
        if turn.script.writes:
            self._pending += [_Pending(turn, call_id, write) for call_id, write in turn.script.writes.items()]
            turn.catch_up = self.catch_up

    def catch_up(self) -> None:
        """Apply the writes that are due, in order, each dated at the time when it became due."""
        times: dict[_Pending, float] = {}
        for each in self._pending:
            time = self._due(each)
            if time is not None:
                times[each] = time
        now = self._studio.clock()
        self._pending = [each for each, time in times.items() if time > now]
        due = [each for each, time in times.items() if time <= now]
        for each in sorted(due, key=lambda pending: times[pending]):
            response = self._apply(each, times[each])
            if answered := each.event("toolResponse"):
                _, tool_response = answered
                tool_response["response"] = response

    def _due(self, pending: _Pending) -> float | None:
        """Return when a write takes effect, or None if the turn ends before its tool call.

        Once the tool call has been made, a cancel no longer stops the write.
        """
        call = pending.event("toolCall")
        if call is None:
            return None
        call_time, _ = call
        if self._studio.switches.write_lands == "with_call":
            return call_time
        response = pending.event("toolResponse")
        if response is None:  # the turn was stopped, so use the time when the response would have come
            return call_time + pending.write.takes
        response_time, _ = response
        return response_time

    def _apply(self, pending: _Pending, time: float) -> Json:
        """Apply a write, and return the tool's response."""
        try:
            entry = self._change_resource(pending.write, pending.turn.caller, time)
        except Refusal as refusal:
            return {"status": "error", "error": f"{refusal.code} {refusal.message}"}
        named = {key: value for key, value in (entry.after or {}).items() if key in ("name", "displayName")}
        return {"status": "success"} | self._studio.with_project_names(named)

    def _change_resource(self, write: Write, caller: str, time: float) -> Entry:
        """Check the caller's rights if the switches require it, make the change, and return its log entry."""
        resources, switches = self._studio.resources, self._studio.switches
        if switches.assistant_rights == "callers":
            collection = write.name.split("/")[-2]  # such as "agents"
            self._studio.check_right(caller, f"{collection}.patch", write.name)
        author = {"caller": caller, "service_agent": SERVICE_AGENT, "nobody": ""}[switches.assistant_author]
        if write.verb == "create":
            return resources.create(write.fields, author, time)
        if write.verb == "update":
            return resources.update(resources.require(write.name) | write.fields, author, time)
        return resources.delete(write.name, author, time)
