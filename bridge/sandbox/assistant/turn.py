"""One turn being played.

A turn is a timeline fixed at its start, so nothing has to run for it to go on: what it has produced is
whatever lies before now. A cancel or an abandonment rewrites the part that is still to come.
"""

from bisect import bisect_right
from collections.abc import Callable
from typing import Literal, NamedTuple

from bridge.sandbox.assistant.script import Break, Failure, Occasion, Script
from bridge.sandbox.assistant.switches import AssistantSwitches
from bridge.sandbox.base.service import Call
from bridge.sandbox.base.wire import Clock, Json, timestamp
from bridge.sandbox.chat.envelope import object_at, string_at

Ending = Literal["completed", "failed", "cancelled", "abandoned", "replaced"]


class Moment(NamedTuple):
    at: float  # seconds into the turn
    number: int  # of this event; for a break, of the last event before it
    what: Json | Break


class Turn:
    def __init__(
        self,
        call: Call,
        script: Script,
        number: int,
        clock: Clock,
        switches: AssistantSwitches,
        waits_for: "Turn | None" = None,
    ) -> None:
        self.session = call.space
        self.caller = call.caller
        self.request: Json = call.request.body
        self.message: str = self.request.get("message", "")
        self.script = script
        self.number = number  # among all of the fake's turns
        self.id = "0" if switches.turn_id == "zero" else f"turn-{number}"
        self.received = clock()
        self.cancel_hit = False
        self.overlapped = False  # it arrived while another turn ran
        self.clients = 0
        self.left_alone = self.received  # when its last client went
        self.clock = clock
        self.catch_up: Callable[[], None] = lambda: None  # lands its writes, and fills in their responses
        self._switches = switches
        self._waits_for = waits_for
        self._ending: Ending = "completed"
        self._timeline: list[Moment] = []
        self._lay_out(script)

    @property
    def started(self) -> float:
        return max(self.received, self._waits_for.ends) if self._waits_for else self.received

    @property
    def ends(self) -> float:
        return self.started + self.timeline[-1].at

    @property
    def ending(self) -> Ending | None:
        """None while it runs."""
        return self._ending if self.ends <= self.clock() else None

    @property
    def events(self) -> list[Json]:
        """What it has produced so far."""
        return [moment.what for moment in self.timeline[: self.position()] if isinstance(moment.what, dict)]

    @property
    def text(self) -> str:
        return "".join(event.get("textChunk", "") for event in self.events)

    @property
    def orphan_deadline(self) -> float:
        return max(self.left_alone, self.started) + self._switches.orphan_seconds

    @property
    def timeline(self) -> list[Moment]:
        unattended = self._switches.unattended_turn == "abandoned" and not self.clients
        if unattended and self.orphan_deadline <= self.clock():
            self.stop(self.orphan_deadline, "abandoned", "ABANDONED")
        return self._timeline

    def position(self) -> int:
        """How much of the timeline is past."""
        started, now = self.started, self.clock()
        self.catch_up()
        return bisect_right(self.timeline, now, key=lambda moment: started + moment.at)

    def stop(self, when: float, ending: Ending, reason: str, status: Json | None = None) -> None:
        """Ends the turn at that time, unless it is over by then."""
        started = self.started
        if started + self._timeline[-1].at <= when:
            return
        del self._timeline[bisect_right(self._timeline, when, key=lambda moment: started + moment.at) :]
        at = max(0.0, when - started)
        if status:
            self._add(at, {"status": status})
        self._complete(at, ending, reason)

    def hurry(self) -> None:
        """Skips the rest of the wait that it is in, so that a test decides when an answer goes on."""
        position = self.position()
        if coming := self._timeline[position:]:
            skipped = self.started + coming[0].at - self.clock()
            self._timeline[position:] = [moment._replace(at=moment.at - skipped) for moment in coming]

    def interrupt(self, fault: Break) -> None:
        """Breaks the open connections of a running turn now."""
        position = self.position()
        if position < len(self._timeline):
            number = self._timeline[position - 1].number if position else 0
            self._timeline.insert(position, Moment(self.clock() - self.started, number, fault))

    @property
    def documents(self) -> dict[str, str]:
        """The content of each document that it will have saved, by URI."""
        contents: dict[str, str] = {}
        saved = {}
        for _, _, event in self._timeline:
            chunk = object_at(event, "artifactChunk")
            key = string_at(chunk, "artifactId")
            contents[key] = contents.get(key, "") + string_at(chunk, "contentDelta")
            if uri := string_at(chunk, "gcsUri"):
                saved[uri] = contents[key]
        return saved

    def stamped(self, moment: Moment) -> Json:
        assert isinstance(moment.what, dict)
        event = moment.what | {"sequenceNumber": str(moment.number)}
        if "turnCompleted" not in event:
            event["turnInProgress"] = True
            if "eventTime" not in event:
                event["eventTime"] = timestamp(self.started + moment.at)
        return event

    def _lay_out(self, script: Script) -> None:
        capabilities = self.request.get("clientCapabilities", [])
        beats = [
            (at, what(Occasion(self.session, f"{self.number}-{index}", self.started + at, capabilities)))
            if callable(what)
            else (at, what)
            for index, (at, what) in enumerate(script.beats)
        ]
        first = next((what for _, what in beats if isinstance(what, dict)), {})
        if not first.keys() & {"turnMetadata", "turnCompleted"}:
            self._add(0.0, {"turnMetadata": {}})
        takes_cards = "CONFIRMATION_CARDS" in capabilities
        ending: Ending = "completed"
        for at, what in beats:
            if isinstance(what, Failure):
                self._fail(at, what)
                return
            if isinstance(what, Break):
                self._add(at, what)
            elif "turnCompleted" in what:
                reason = what["turnCompleted"].get("reason", "COMPLETED")
                self._complete(at, "abandoned" if reason == "ABANDONED" else ending, reason)
                return
            elif takes_cards or "confirmationRequest" not in what:
                self._add(at, what)
                ending = "failed" if what.get("status", {}).get("code") else ending
        self._complete(script.duration, ending, "COMPLETED")

    def _fail(self, at: float, failure: Failure) -> None:
        """The turn always ends with a status. The form decides how much of that an attached client sees."""
        form = failure.form or self._switches.failure
        if form != "status_then_completed" and form != "status_then_close":
            self._add(at, Break(form, failure.code, failure.message))
        self._add(at, {"status": {"code": failure.code, "message": failure.message}})
        if form == "status_then_close":
            self._add(at, Break("close"))
        self._complete(at, "failed", "COMPLETED")

    def _complete(self, at: float, ending: Ending, reason: str) -> None:
        final = str(self._last_number + 1)
        self._add(at, {"turnCompleted": {"turnId": self.id, "reason": reason, "finalSequenceNumber": final}})
        self._ending = ending

    @property
    def _last_number(self) -> int:
        return self._timeline[-1].number if self._timeline else 0

    def _add(self, at: float, what: Json | Break) -> None:
        self._timeline.append(Moment(at, self._last_number + isinstance(what, dict), what))
