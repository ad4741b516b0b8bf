"""Moves the clocks of the sandbox and a replaying bridge together, from one due thing to the next."""

import json
import math
import secrets
import sys
import time
from collections.abc import Callable

import requests

from bridge.sandbox.assistant import EventStream
from bridge.sandbox.harness import Harness
from bridge.sandbox.process import START_SECONDS, HarnessError

COMMAND = (sys.executable, "-m", "bridge.cli.replay_bridge")
WRITES_PER_SECOND = 500.0  # Chat's lag is part of the recorded times, so the replay adds none
PATIENCE_SECONDS = 86_400.0  # on the replay's clock
GLANCE_SECONDS = 0.001

_NEXT_JOB = "SELECT min(max(due_at, lease_until)) FROM jobs"


class Stepper:
    """Between two steps the bridge does nothing, unless it is sent a request."""

    def __init__(self, harness: Harness, speed: float) -> None:
        self.watchers: list[Callable[[], None]] = []  # called after each step, under the sandbox's lock
        self.due = math.inf  # when the bridge or the assistant next does something by itself
        self._harness, self._sandbox, self._speed = harness, harness.sandbox, speed
        self._key = secrets.token_urlsafe(16)
        self._settings: dict[str, str] = {}
        self._busy = False

    def start(self, at: float, settings: dict[str, str]) -> None:
        self._sandbox.time, self._sandbox.glance_seconds, self._settings = at, GLANCE_SECONDS, settings
        self._harness.chat.switches.writes_per_second = WRITES_PER_SECOND
        own = {"REPLAY_TIME": repr(at), "REPLAY_KEY": self._key, "BRIDGE_TASKS_QUEUE": ""}
        self._harness.start_bridge(settings | own, COMMAND)

    def restart(self, settings: dict[str, str]) -> None:
        if settings != self._settings:
            self._settings = settings
            self.step(settings=settings)

    def run_to(self, end: float) -> None:
        while self._sandbox.clock() < end:
            self._move(min(self.due, end))

    def run_until(self, done: Callable[[], bool]) -> None:
        give_up = self._sandbox.clock() + PATIENCE_SECONDS
        while True:
            with self._sandbox.lock:
                if done() or self.due == math.inf:
                    return
            if self.due > give_up:
                raise HarnessError(
                    f"The bridge never came to rest. It printed:\n{self._harness.output[-4000:]}"
                )
            self._move(self.due)

    def step(self, **order: object) -> None:
        """Lets both sides do all that they can without the clock moving."""
        sandbox, sent = self._sandbox, None
        while sent != (sent := self._sent()):
            body = json.dumps({"time": sandbox.time, "sent": sent} | order).encode()
            headers = {"Authorization": self._key, "Content-Type": "application/json"}
            try:
                reply = self._harness.bridge.request("POST", "/step", headers, body, START_SECONDS).json()
            except requests.RequestException:
                raise HarnessError(
                    f"The bridge has stopped. It printed:\n{self._harness.output[-4000:]}"
                ) from None
            order = {}
        now, job = sandbox.clock(), self._harness.stored(_NEXT_JOB) or math.inf
        with sandbox.lock:
            self._busy = reply["due"] < math.inf
            streams = (_next_batch(each, now) for each in sandbox.streams)
            self.due = min(reply["due"], job if job > now else now + 1, *streams)
            for watch in self.watchers:
                watch()

    def _move(self, to: float) -> None:
        if self._busy:  # nobody wants to watch the pauses between answers
            time.sleep((to - self._sandbox.clock()) / self._speed)
        self._sandbox.time = to
        self.step()

    def _sent(self) -> dict[str, float]:
        """The bytes of each of the assistant's streams, once the server has got to all that are due."""
        sandbox = self._sandbox
        while True:
            with sandbox.lock:
                if all((each.next_due or math.inf) > sandbox.clock() for each in sandbox.streams):
                    sizes = (each.sent if each.state == "open" else math.inf for each in sandbox.streams)
                    return {str(number): size for number, size in enumerate(sizes)}
            time.sleep(GLANCE_SECONDS)


def _next_batch(stream: EventStream, now: float) -> float:
    """Text comes once a second, as often as Chat's quota would have let it show."""
    if stream.next_due is None or stream.turn is None:
        return math.inf
    return max(stream.next_due, min(math.floor(now) + 1, stream.turn.ends))
