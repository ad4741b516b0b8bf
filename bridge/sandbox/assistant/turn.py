"""Plays one turn of the fake assistant, that is, one request and the events that answer it.

When a turn is created, its `Script` is converted to a timeline of events with their times. No thread runs the
turn: the events produced so far are simply those whose time has passed. Cancelling or abandoning the turn
rewrites the future part of the timeline. `switches` choose among behaviours that Google doesn't document.
"""

from bisect import bisect_right
from collections.abc import Callable
from typing import Literal, NamedTuple

from bridge.sandbox.assistant.script import Break, EventContext, Failure, Script
from bridge.sandbox.assistant.switches import AssistantSwitches
from bridge.sandbox.base.service import Call
from bridge.sandbox.base.wire import Clock, Json, timestamp
from bridge.sandbox.chat.envelope import object_at, string_at

Ending = Literal["completed", "failed", "cancelled", "abandoned", "replaced"]


class Moment(NamedTuple):
    """One entry of a turn's timeline: an event, or a break in the connection."""

    at: float  # seconds into the turn
    number: int  # the event's sequence number; for a break, that of the event before it
    what: Json | Break


class Turn:
    """One request to the assistant, and the timeline of events that answers it."""

    def __init__(
        self,
        call: Call,
        script: Script,
        number: int,
        clock: Clock,
        switches: AssistantSwitches,
        waits_for: "Turn | None" = None,
    ) -> None:
        self.session = call.space  # the session's resource name, from the request's path
        self.caller = call.caller
        self.request: Json = call.request.body
        self.message: str = self.request.get("message", "")
        self.script = script
        self.number = number  # counts the turns of all sessions, from 1
        self.id = "0" if switches.turn_id == "zero" else f"turn-{number}"
        self.received = clock()
        self.cancel_hit = False  # whether a cancel arrived while this turn was running
        self.overlapped = False  # whether this turn arrived while another was running
        self.clients = 0  # how many connections are open
        self.last_disconnect = self.received  # when its last client disconnected
        self.clock = clock
        self.catch_up: Callable[[], None] = lambda: None  # applies the script's writes that are due
        self._switches = switches
        self._waits_for = waits_for
        self._ending: Ending = "completed"
        self._timeline: list[Moment] = []
        self._build_timeline(script)

    @property
    def started(self) -> float:
        """When the turn starts, which is later than `received` if it waits for another turn."""
        return max(self.received, self._waits_for.ends) if self._waits_for else self.received

    @property
    def ends(self) -> float:
        """When the turn ends, or will end if nothing stops it."""
        return self.started + self.timeline[-1].at

    @property
    def ending(self) -> Ending | None:
        """How the turn ended, or None while it runs."""
        return self._ending if self.ends <= self.clock() else None

    @property
    def events(self) -> list[Json]:
        """The events that the turn has produced so far."""
        return [moment.what for moment in self.timeline[: self.position()] if isinstance(moment.what, dict)]

    @property
    def text(self) -> str:
        """The answer's text so far."""
        return "".join(event.get("textChunk", "") for event in self.events)

    @property
    def orphan_deadline(self) -> float:
        """When the turn may be abandoned if no client is connected."""
        return max(self.last_disconnect, self.started) + self._switches.orphan_seconds

    @property
    def timeline(self) -> list[Moment]:
        """All of the turn's moments, past and future.

        If the turn has had no client for too long, reading this property first ends the turn as abandoned.
        """
        unattended = self._switches.unattended_turn == "abandoned" and not self.clients
        if unattended and self.orphan_deadline <= self.clock():
            self.stop(self.orphan_deadline, ending="abandoned", reason="ABANDONED")
        return self._timeline

    def position(self) -> int:
        """Return how many moments of the timeline are in the past."""
        started, now = self.started, self.clock()
        self.catch_up()
        return bisect_right(self.timeline, now, key=lambda moment: started + moment.at)

    def stop(self, when: float, ending: Ending, reason: str, status: Json | None = None) -> None:
        """End the turn at the time `when`, unless it is over by then.

        `reason` goes into the final turnCompleted event. `status` is an error to send before that event.
        """
        started = self.started
        if started + self._timeline[-1].at <= when:
            return
        first_cancelled = bisect_right(self._timeline, when, key=lambda moment: started + moment.at)
        del self._timeline[first_cancelled:]
        at = max(0.0, when - started)
        if status:
            self._add(at, {"status": status})
        self._complete(at, ending, reason)

    def hurry(self) -> None:
        """Skip the rest of the current wait, so that a test decides when an answer continues."""
        position = self.position()
        if coming := self._timeline[position:]:
            skipped = self.started + coming[0].at - self.clock()
            self._timeline[position:] = [moment._replace(at=moment.at - skipped) for moment in coming]

    def interrupt(self, fault: Break) -> None:
        """Break the open connections of a running turn now."""
        position = self.position()
        if position < len(self._timeline):
            number = self._timeline[position - 1].number if position else 0
            self._timeline.insert(position, Moment(self.clock() - self.started, number, fault))

    @property
    def documents(self) -> dict[str, str]:
        """The content of each document that the turn saves, by URI."""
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
        """Return a moment's event as it is sent, with its sequence number and time."""
        assert isinstance(moment.what, dict)
        event = moment.what | {"sequenceNumber": str(moment.number)}
        if "turnCompleted" not in event:
            event["turnInProgress"] = True
            if "eventTime" not in event:
                event["eventTime"] = timestamp(self.started + moment.at)
        return event

    def _build_timeline(self, script: Script) -> None:
        """Convert the script to moments, adding the opening and closing events if the script lacks them."""
        capabilities = self.request.get("clientCapabilities", [])
        beats = []
        for index, (at, what) in enumerate(script.beats):
            if callable(what):
                what = what(
                    EventContext(self.session, f"{self.number}-{index}", self.started + at, capabilities)
                )
            beats.append((at, what))
        first = next((what for _, what in beats if isinstance(what, dict)), {})
        if "turnMetadata" not in first and "turnCompleted" not in first:
            self._add(0.0, {"turnMetadata": {}})
        accepts_cards = "CONFIRMATION_CARDS" in capabilities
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
            elif accepts_cards or "confirmationRequest" not in what:  # only such a client is sent cards
                self._add(at, what)
                if what.get("status", {}).get("code"):  # any code but 0 is an error
                    ending = "failed"
        self._complete(script.duration, ending, "COMPLETED")

    def _fail(self, at: float, failure: Failure) -> None:
        """End the timeline with an error status.

        The failure's form decides whether the connection breaks before the status, after it, or not at all.
        """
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
        number = self._last_number + 1 if isinstance(what, dict) else self._last_number
        self._timeline.append(Moment(at, number, what))
