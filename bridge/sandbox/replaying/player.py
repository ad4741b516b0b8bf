"""Plays a case to a real bridge in the sandbox, at the times at which it was recorded."""

import math
import os
from collections.abc import Callable
from functools import partial

import requests

from bridge.sandbox.assistant import Script, Session, Turn
from bridge.sandbox.assistant.fake import SCRIPTED_ANSWER
from bridge.sandbox.chat import Message
from bridge.sandbox.envelope import Envelope, string_at
from bridge.sandbox.events import ALEX
from bridge.sandbox.files import app_named_in
from bridge.sandbox.harness import Harness
from bridge.sandbox.process import HarnessError
from bridge.sandbox.replaying.aiming import Aim, live_stream
from bridge.sandbox.replaying.case import Case, SavedEvent
from bridge.sandbox.replaying.cast import Cast
from bridge.sandbox.replaying.recording import SETTINGS
from bridge.sandbox.replaying.scripts import script_for
from bridge.sandbox.replaying.stepper import Stepper
from bridge.sandbox.replaying.tape import Tape
from bridge.sandbox.transcript import Transcript, transcript
from bridge.sandbox.wire import Json, Refusal

BARE_START = 1_767_225_600.0  # the first of January 2026, for events that come without a recording's times
BUTTON_SECONDS = 6.0  # for a button that is still to appear


class Player:
    def __init__(self, case: Case, harness: Harness, speed: float = math.inf) -> None:
        self.notes = list(case.notes)
        self._case, self._harness = case, harness
        self._aim, self._cast = Aim(harness.chat, case.threads), Cast(harness)
        self._tape, self._stepper = Tape(case, harness), Stepper(harness, speed)
        self._unplayed = list(case.turns)
        self._statuses: dict[SavedEvent, int] = {}
        self._rejections: list[str] = []

    def play(self, watch: Callable[[], None] = lambda: None) -> None:
        """Calls `watch` after each step, under the sandbox's lock."""
        harness, case = self._harness, self._case
        self._stepper.watchers += [self._aim.look, watch]
        harness.assistant.responder = self._next_script
        (self._play_recording if case.recorded else self._play_bare)()
        self._stepper.run_until(harness.at_rest)
        self.notes += [
            f"{turn.origin} was not played: no event started a turn for it." for turn in self._unplayed
        ]

    def _play_recording(self) -> None:
        case, stepper = self._case, self._stepper
        self._harness.assistant.titles = case.titles
        (start, settings), *restarts = sorted(case.starts, key=lambda each: each[0])
        # The sort is stable, so at one time they keep this order.
        acts = [(time, partial(stepper.restart, self._completed(each))) for time, each in restarts]
        acts += [(time, partial(self._cast.arrange, facts)) for time, facts in case.people]
        acts += [(saved.time, partial(self._deliver, saved)) for saved in case.events]
        stepper.start(start, self._completed(settings))
        for time, act in sorted(acts, key=lambda each: each[0]):
            stepper.run_to(time)
            act()
        stepper.run_to(case.ends)
        stepper.run_until(lambda: stepper.due > self._tape.awaited_until)

    def _play_bare(self) -> None:
        harness, stepper = self._harness, self._stepper
        stepper.start(BARE_START, self._completed(self._loose_settings()))
        for saved in self._case.events:
            if Envelope.of(saved.event).cancel_stream:
                stepper.run_until(lambda: live_stream(harness.chat) is not None or harness.at_rest())
            else:
                stepper.run_until(harness.at_rest)
            self._deliver(saved)

    @property
    def shown(self) -> Transcript:
        with self._harness.sandbox.lock:
            return transcript(self._harness.chat.app_messages())

    @property
    def problems(self) -> list[str]:
        return self._rejections + [f"The sandbox refused {call}" for call in self._harness.refusals]

    def report(self) -> Json:
        """The outcome, for scripts."""
        harness = self._harness
        return {
            "events": [{"file": str(each.file), "status": code} for each, code in self._statuses.items()],
            "messages": [_describe(message) for message in harness.chat.app_messages()],
            "streams": [{"name": stream.name, "state": stream.state} for stream in harness.chat.streams],
            "turns": [{"message": turn.message, "ending": _ending(turn)} for turn in harness.assistant.turns],
            "refusals": [str(call) for call in harness.refusals],
        }

    def _next_script(self, body: Json, _session: Session) -> Script:
        if not self._unplayed:
            return (
                Script().think("Writing a scripted answer").wait(1).say(SCRIPTED_ANSWER, chunk=12, every=0.25)
            )
        # Turns of different threads may start in another order than they did.
        now, asked = self._harness.sandbox.clock(), _gist(body)
        turn = min(self._unplayed, key=lambda each: (_gist(each.request) != asked, abs(each.began - now)))
        self._unplayed.remove(turn)
        if turn.status != 200:
            raise Refusal(turn.status, "The assistant refused this when it was recorded.", cause="injected")
        script = script_for(turn, self._case, now)
        self._tape.played.append((script, turn))
        return script

    def _loose_settings(self) -> dict[str, str]:
        senders = {string_at(Envelope.of(saved.event).user, "email") for saved in self._case.events} - {""}
        settings = dict.fromkeys(
            ("BRIDGE_ALLOW", "BRIDGE_APPROVERS"), ",".join(sorted(senders)) or ALEX["email"]
        )
        app = next(filter(None, (app_named_in(turn.events) for turn in self._case.turns)), None)
        return settings | ({"BRIDGE_APP": app} if app else {})

    def _completed(self, settings: dict[str, str]) -> dict[str, str]:
        streams = {name: os.environ[name] for name in ["BRIDGE_STREAMS"] if name in os.environ}
        return {name: self._harness.settings.get(name, "") for name in SETTINGS} | settings | streams

    def _deliver(self, saved: SavedEvent) -> None:
        harness, patience = self._harness, self._harness.sandbox.clock() + BUTTON_SECONDS
        if self._case.recorded and Envelope.of(saved.event).kind == "click":
            self._stepper.run_until(lambda: not self._aim(saved.event)[1] or self._stepper.due > patience)
        with harness.sandbox.lock:
            event, miss = self._aim(saved.event)
            if self._case.recorded:
                harness.assistant.starters.suggestions = saved.starters or []
        if miss:
            self.notes.append(f"{saved} was sent as it is: {miss}.")
        try:
            response = harness.deliver(event)
        except requests.RequestException as error:
            raise HarnessError(f"{saved}: the bridge did not answer: {error}") from None
        self._statuses[saved] = status = response.status_code
        if status != 200:
            detail = " ".join(response.text.split())[:300]
            self._rejections.append(f"{saved}: the bridge rejected this event with {status}: {detail}")
        self._stepper.step()


def _gist(request: Json) -> tuple[object, ...]:
    return request.get("message"), request.get("confirmationResponse"), "operationCompletedEvent" in request


def _ending(turn: Turn) -> str:
    # A cancel takes a moment, for which the bridge need not wait.
    return turn.ending or ("cancelled" if turn.cancel_hit else "running")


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
