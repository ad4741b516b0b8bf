"""Runs a replay on a simulated clock, which jumps straight to the next time at which anything is due.

The bridge runs in another process, where its background work waits for a POST to /step. Each step gives it
the new time, lets it run all work that is due, and returns the time of its next work. A stream here is a
connection on which the fake assistant sends one turn (an answer) from a script.
"""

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
WRITES_PER_SECOND = 500.0  # high, since the recorded times already include waits for Chat's quota
MAX_WAIT_SECONDS = 86_400.0  # on the replay's clock
POLL_SECONDS = 0.001  # on the real clock
_OUTPUT_LENGTH = 4000  # how many of the last characters that the bridge printed are quoted in an error

# The earliest time at which a stored job can run: it must be due, and any worker's lease must have expired.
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
        self._key = secrets.token_urlsafe(16)  # authorises requests to /step
        self._settings: dict[str, str] = {}
        self._busy = False  # whether the bridge has work in progress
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
        """Shut the bridge down gracefully. It releases its jobs, and takes no more until `restart`."""
        self._is_down = True
        self.step(shut_down=True)

    def restart(self, settings: dict[str, str]) -> None:
        """Replay a recorded start of a bridge, if the last bridge was shut down or the settings have changed.

        Any other recorded start may be an additional instance, and is ignored.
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
        """Step until `done` returns true or nothing is due. `done` is called under the sandbox's lock."""
        give_up = self._sandbox.clock() + MAX_WAIT_SECONDS
        while True:
            with self._sandbox.lock:
                if done() or self.due == math.inf:
                    return
            if self.due > give_up:
                raise HarnessError(
                    f"The bridge never came to rest. It printed:\n{self._harness.output[-_OUTPUT_LENGTH:]}"
                )
            self._move(self.due)

    def step(self, **commands: object) -> None:
        """Let the bridge and the fake assistant do everything that is due now, and update `due`.

        `commands`, such as `shut_down=True`, are added to the first request to /step.
        """
        sandbox = self._sandbox
        sent = self._bytes_sent()
        # A step can make the assistant send more, so repeat until it has sent nothing new.
        while True:
            state = {"time": sandbox.time, "sent": sent, "first_writes": self._first_writes_by_stream()}
            body = json.dumps(state | commands).encode()
            headers = {"Authorization": self._key, "Content-Type": "application/json"}
            try:
                reply = self._harness.bridge.request("POST", "/step", headers, body, START_SECONDS).json()
            except requests.RequestException:
                raise HarnessError(
                    f"The bridge has stopped. It printed:\n{self._harness.output[-_OUTPUT_LENGTH:]}"
                ) from None
            commands = {}
            sent_before = sent
            sent = self._bytes_sent()
            if sent == sent_before:
                break
        now = sandbox.clock()
        job = self._harness.stored(_NEXT_JOB) or math.inf  # `stored` queries the bridge's database
        with sandbox.lock:
            self._busy = reply["due"] < math.inf
            streams = (self._next_batch(each, now) for each in sandbox.streams)
            job_due = job if job > now else now + 1  # check again in a second on a job that is overdue
            self.due = min(reply["due"], job_due, *streams)
            for watch in self.watchers:
                watch()

    def _first_writes_by_stream(self) -> dict[str, float | None] | None:
        """Return, by stream number, when the bridge should first write that stream's answer to Chat."""
        if self.batches_text:  # the recording doesn't have its writes
            return None
        with self._sandbox.lock:
            return {
                str(number): self.first_writes.get(id(stream.turn.script))
                for number, stream in enumerate(self._sandbox.streams)
                if stream.turn
            }

    def _move(self, to: float) -> None:
        """Set the clock to `to` and step. While the bridge is busy, sleep so that a viewer can follow."""
        if self._busy:  # the pauses between answers are skipped
            time.sleep((to - self._sandbox.clock()) / self._speed)
        self._sandbox.time = to
        self.step()

    def _bytes_sent(self) -> dict[str, float]:
        """Wait until the fake assistant has sent all that is due, and return each stream's size in bytes.

        The bridge uses the sizes to know how much to read. A closed stream's size is infinite.
        """
        sandbox = self._sandbox
        while True:
            with sandbox.lock:
                if all((each.next_due or math.inf) > sandbox.clock() for each in sandbox.streams):
                    sizes = (each.sent if each.state == "open" else math.inf for each in sandbox.streams)
                    return {str(number): size for number, size in enumerate(sizes)}
            time.sleep(POLL_SECONDS)

    def _next_batch(self, stream: EventStream, now: float) -> float:
        """Return when a stream next delivers events. Batches come once a second, at Chat's write rate."""
        if stream.next_due is None or stream.turn is None:
            return math.inf
        if not self.batches_text:
            return stream.next_due
        next_whole_second = math.floor(now) + 1
        batch_end = min(next_whole_second, stream.turn.ends)
        return max(stream.next_due, batch_end)
