"""Replays a case against a real bridge and fakes of Google, on a simulated clock.

A case is either a recording, whose events are delivered at their recorded times, or a list of bare events
(Chat events without timing), which are delivered one after another. Each request to the assistant, called a
turn, is answered with a saved reply. The bridge is "at rest" when it has no work due.
"""

import math
import os
from collections.abc import Callable
from functools import partial

import requests

from bridge.sandbox.assistant import Script, Session, Turn
from bridge.sandbox.assistant.fake import SCRIPTED_ANSWER
from bridge.sandbox.base.wire import Json, Refusal
from bridge.sandbox.chat import Message
from bridge.sandbox.chat.envelope import Envelope, string_at
from bridge.sandbox.display.transcript import Transcript, transcript
from bridge.sandbox.events import ALEX
from bridge.sandbox.replaying.case import Case, SavedEvent
from bridge.sandbox.replaying.files import app_named_in
from bridge.sandbox.replaying.people import People
from bridge.sandbox.replaying.recording import SETTINGS
from bridge.sandbox.replaying.responses import RecordedResponses
from bridge.sandbox.replaying.retargeting import Retargeter, live_stream
from bridge.sandbox.replaying.scripts import first_write_time, script_for
from bridge.sandbox.replaying.stepper import Stepper
from bridge.sandbox.replaying.team_features import missing_features
from bridge.sandbox.testbed.harness import Harness
from bridge.sandbox.testbed.process import HarnessError

BARE_START = 1_767_225_600.0  # 1 January 2026, when the clock starts for bare events
BUTTON_SECONDS = 6.0  # how long a click waits for its button to appear
_MAX_DETAIL_LENGTH = 300  # how much of the bridge's reply to a rejected event is quoted


class Player:
    """Plays one case to a new bridge. `speed` sets the pace for a viewer, and doesn't affect the result."""

    def __init__(self, case: Case, harness: Harness, speed: float = math.inf) -> None:
        self.notes = list(case.notes)  # warnings, which don't fail the replay
        self._case = case
        self._harness = harness
        self._retargeter = Retargeter(harness.chat, case.threads)
        self._people = People(harness)
        self._responses = RecordedResponses(case, harness)
        self._stepper = Stepper(harness, speed)
        self._unplayed = list(case.turns)
        self._statuses: dict[SavedEvent, int] = {}
        self._rejections: list[str] = []

    def play(self, watch: Callable[[], None] = lambda: None) -> None:
        """Play until the bridge is at rest. `watch` is called after each step, under the sandbox's lock."""
        harness, case = self._harness, self._case
        self._stepper.watchers += [self._retargeter.remember_buttons, watch]
        harness.assistant.responder = self._next_script
        if case.recorded:
            self._play_recording()
        else:
            self._play_bare()
        self._stepper.run_until(harness.at_rest)
        self.notes += [
            f"{turn.origin} was not played: no event started a turn for it." for turn in self._unplayed
        ]

    def _play_recording(self) -> None:
        """Repeat each restart, change in a person's state and event at its recorded time."""
        case, stepper = self._case, self._stepper
        # Unless the recording says when each part of an answer was written, group the text by the second.
        stepper.batches_text = not case.has_writes
        self._harness.assistant.titles = case.titles
        # A recording joined from several spaces' files repeats each start. The dict removes the duplicates.
        first_start, *restarts = sorted(dict(case.starts).items())
        start_time, settings = first_start
        # The sort below is stable, so actions that share a time keep this order.
        actions: list[tuple[float, Callable[[], None]]] = [
            (time, stepper.shut_down) for time in case.shutdowns
        ]
        actions += [(time, partial(stepper.restart, self._with_defaults(each))) for time, each in restarts]
        actions += [(time, partial(self._arrange, facts)) for time, facts in case.people]
        actions += [(saved.time, partial(self._deliver, saved)) for saved in case.events]
        stepper.start(start_time, self._with_defaults(settings))
        for time, action in sorted(actions, key=lambda each: each[0]):
            stepper.run_to(time)
            action()
        stepper.run_to(case.ends)
        # Keep going while the bridge may still make calls that the recording has.
        stepper.run_until(lambda: stepper.due > self._responses.awaited_until)

    def _arrange(self, facts: Json) -> None:
        """Apply recorded facts about a person, such as their groups or a sign-in."""
        if self._people.arrange(facts):
            self._stepper.step()  # work that waited for a sign-in goes on at once

    def _play_bare(self) -> None:
        """Send each event once the bridge is at rest, or a Stop once an answer shows text."""
        harness, stepper = self._harness, self._stepper
        stepper.start(BARE_START, self._with_defaults(self._bare_settings()))
        for saved in self._case.events:
            if Envelope.of(saved.event).cancel_stream:
                stepper.run_until(lambda: live_stream(harness.chat) is not None or harness.at_rest())
            else:
                stepper.run_until(harness.at_rest)
            self._deliver(saved)

    @property
    def shown(self) -> Transcript:
        """The app's messages as they are now."""
        with self._harness.sandbox.lock:
            return transcript(self._harness.chat.app_messages())

    @property
    def problems(self) -> list[str]:
        """The features that the bridge lacks, the events that it rejected and the sandbox's refusals."""
        lacking = missing_features(self._case, self._harness)
        return lacking + self._rejections + [f"The sandbox refused {call}" for call in self._harness.refusals]

    def report(self) -> Json:
        """Return the outcome as `--json` prints it."""
        harness = self._harness
        return {
            "events": [{"file": str(each.file), "status": code} for each, code in self._statuses.items()],
            "messages": [_describe(message) for message in harness.chat.app_messages()],
            "streams": [{"name": stream.name, "state": stream.state} for stream in harness.chat.streams],
            "turns": [{"message": turn.message, "ending": _ending(turn)} for turn in harness.assistant.turns],
            "refusals": [str(call) for call in harness.refusals],
        }

    def _next_script(self, body: Json, _session: Session) -> Script:
        """Answer a request with the unplayed turn that best matches it, or else with a scripted answer."""
        if not self._unplayed:
            script = Script().think("Writing a scripted answer").wait(seconds=1)
            return script.say(SCRIPTED_ANSWER, chunk=12, every=0.25)  # 12 characters every 0.25 seconds
        now = self._harness.sandbox.clock()
        asked = _request_key(body)
        # Turns can start in another order than recorded. Prefer an equal request, then the nearest time.
        same_request = [turn for turn in self._unplayed if _request_key(turn.request) == asked]
        turn = min(same_request or self._unplayed, key=lambda each: abs(each.began - now))
        self._unplayed.remove(turn)
        if turn.status != 200:
            raise Refusal(turn.status, "The assistant refused this when it was recorded.", cause="injected")
        script = script_for(turn, self._case, now)
        self._responses.played.append((script, turn))
        time = first_write_time(turn, self._case)
        if time is not None:
            self._stepper.first_writes[id(script)] = time
        return script

    def _bare_settings(self) -> dict[str, str]:
        """Return settings that let the bare events' senders ask and approve, for the saved turns' app."""
        senders = {string_at(Envelope.of(saved.event).user, "email") for saved in self._case.events} - {""}
        people = ",".join(sorted(senders)) or ALEX["email"]  # Alex is the sandbox's default user
        settings = {"BRIDGE_ALLOW": people, "BRIDGE_APPROVERS": people}
        for turn in self._case.turns:
            if app := app_named_in(turn.events):
                return settings | {"BRIDGE_APP": app}
        return settings

    def _with_defaults(self, settings: dict[str, str]) -> dict[str, str]:
        """Fill in the harness's value for each missing setting. This shell's BRIDGE_STREAMS always wins."""
        defaults = {name: self._harness.settings.get(name, "") for name in SETTINGS}
        complete = defaults | settings
        if "BRIDGE_STREAMS" in os.environ:
            complete["BRIDGE_STREAMS"] = os.environ["BRIDGE_STREAMS"]
        return complete

    def _deliver(self, saved: SavedEvent) -> None:
        """Send one event to the bridge, and run the work that the event makes due immediately."""
        harness = self._harness
        if self._case.recorded and Envelope.of(saved.event).kind == "click":
            self._wait_for_button(saved)
        with harness.sandbox.lock:
            event, problem = self._retargeter.retarget(saved.event)
            if self._case.recorded:
                harness.assistant.starters.suggestions = saved.starters or []
        if problem:
            self.notes.append(f"{saved} was sent as it is: {problem}.")
        try:
            response = harness.deliver(event)
        except requests.RequestException as error:
            raise HarnessError(f"{saved}: the bridge did not answer: {error}") from None
        status = response.status_code
        self._statuses[saved] = status
        if status != 200:
            detail = " ".join(response.text.split())[:_MAX_DETAIL_LENGTH]
            self._rejections.append(f"{saved}: the bridge rejected this event with {status}: {detail}")
        self._stepper.step()

    def _wait_for_button(self, click: SavedEvent) -> None:
        """Advance the clock until the clicked button exists, for at most `BUTTON_SECONDS`."""
        deadline = self._harness.sandbox.clock() + BUTTON_SECONDS

        def is_found_or_overdue() -> bool:
            _, problem = self._retargeter.retarget(click.event)
            return not problem or self._stepper.due > deadline

        self._stepper.run_until(is_found_or_overdue)


def _request_key(request: Json) -> tuple[object, ...]:
    """Return the parts of a request that are the same in the recording and in its replay."""
    return request.get("message"), request.get("confirmationResponse"), "operationCompletedEvent" in request


def _ending(turn: Turn) -> str:
    # A cancel takes a moment to end the turn, and the bridge needn't wait for that.
    if turn.ending:
        return turn.ending
    return "cancelled" if turn.cancel_hit else "running"


def _describe(message: Message) -> Json:
    return {
        "name": message.name,
        "thread": message.thread,
        "text": message.text,
        "readable": message.readable,
        "steps": message.steps,
        "citations": message.citations,
        "sources": message.footer,
        "cards": message.cards,
        "accessory_widgets": message.accessory_widgets,
        "private_viewer": message.private_viewer or None,
        "silent": message.silent,
        "streamed": bool(message.stream),
        "edits": message.edits,
    }
