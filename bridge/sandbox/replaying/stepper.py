"""Moves the clocks of the sandbox and a replaying bridge together, straight to whatever is due next."""

import json
import math
import secrets
import sys
import time
from collections.abc import Callable

import requests

from bridge.sandbox.assistant import EventStream
from bridge.sandbox.testbed.harness import Harness
from bridge.sandbox.testbed.process import START_SECONDS, HarnessError

COMMAND = (sys.executable, "-m", "bridge.cli.replay_bridge")
WRITES_PER_SECOND = 500.0  # waits for Chat's quota are in the recorded times, so a replay adds none
MAX_WAIT_SECONDS = 86_400.0  # on the replay's clock
POLL_SECONDS = 0.001  # on the real clock

_NEXT_JOB = "SELECT min(max(due_at, lease_until)) FROM jobs"


class Stepper:
    """Runs a bridge in steps. Between two steps it does nothing, unless it is sent a request."""

    def __init__(self, harness: Harness, speed: float) -> None:
        self.watchers: list[Callable[[], None]] = []  # called after each step, under the sandbox's lock
        self.due = math.inf  # when the bridge or the assistant next does something by itself
        # When each turn is to make its first write to Chat, by the `id` of its script.
        self.first_writes: dict[int, float] = {}
        self.batches_text = True  # False when the scripts already send their text in batches
        self._harness = harness
        self._sandbox = harness.sandbox
        self._speed = speed
        self._key = secrets.token_urlsafe(16)
        self._settings: dict[str, str] = {}
        self._busy = False
        self._is_down = False

    def start(self, at: float, settings: dict[str, str]) -> None:
        """Start a bridge with its clock at the time `at`."""
        self._sandbox.time = at
        self._sandbox.poll_seconds = POLL_SECONDS
        self._settings = settings
        self._harness.chat.switches.writes_per_second = WRITES_PER_SECOND
        own = {"REPLAY_TIME": repr(at), "REPLAY_KEY": self._key, "BRIDGE_TASKS_QUEUE": ""}
        self._harness.start_bridge(settings | own, COMMAND)

    def shut_down(self) -> None:
        """Make the bridge hand back its work and take no more, until `restart`."""
        self._is_down = True
        self.step(shut_down=True)

    def restart(self, settings: dict[str, str]) -> None:
        """Start a new bridge if the last was shut down, or if these settings are new.

        Otherwise the header that they come from may be that of one more instance, which changes nothing.
        """
        if self._is_down or settings != self._settings:
            self.step(shut_down=not self._is_down, settings=settings)
            self._settings = settings
            self._is_down = False

    def run_to(self, end: float) -> None:
        """Step until the clock reaches `end`."""
        while self._sandbox.clock() < end:
            self._move(min(self.due, end))

    def run_until(self, done: Callable[[], bool]) -> None:
        """Step until `done` returns true or nothing is due. It is called under the sandbox's lock."""
        give_up = self._sandbox.clock() + MAX_WAIT_SECONDS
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
        """Let both sides do all that they can without the clock moving. `order` is passed to the bridge."""
        sandbox, sent = self._sandbox, None
        # A step can make the assistant send more, so repeat until it has sent nothing new.
        while sent != (sent := self._bytes_sent()):
            state = {"time": sandbox.time, "sent": sent, "first_writes": self._first_writes_by_stream()}
            body = json.dumps(state | order).encode()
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
            streams = (self._next_batch(each, now) for each in sandbox.streams)
            self.due = min(reply["due"], job if job > now else now + 1, *streams)
            for watch in self.watchers:
                watch()

    def _first_writes_by_stream(self) -> dict[str, float | None] | None:
        if self.batches_text:  # the recording doesn't have its writes
            return None
        with self._sandbox.lock:
            streams = enumerate(self._sandbox.streams)
            return {str(n): self.first_writes.get(id(each.turn.script)) for n, each in streams if each.turn}

    def _move(self, to: float) -> None:
        if self._busy:  # the pauses between answers are skipped
            time.sleep((to - self._sandbox.clock()) / self._speed)
        self._sandbox.time = to
        self.step()

    def _bytes_sent(self) -> dict[str, float]:
        """Wait until the fake assistant has sent all that is due, and return each stream's size in bytes."""
        sandbox = self._sandbox
        while True:
            with sandbox.lock:
                if all((each.next_due or math.inf) > sandbox.clock() for each in sandbox.streams):
                    sizes = (each.sent if each.state == "open" else math.inf for each in sandbox.streams)
                    return {str(number): size for number, size in enumerate(sizes)}
            time.sleep(POLL_SECONDS)

    def _next_batch(self, stream: EventStream, now: float) -> float:
        """Return when a stream next delivers: by default once a second, as often as Chat takes a write."""
        if stream.next_due is None or stream.turn is None:
            return math.inf
        if not self.batches_text:
            return stream.next_due
        return max(stream.next_due, min(math.floor(now) + 1, stream.turn.ends))
