"""The clock of a replay, which moves only when the player says so.

The bridge's threads take turns: one runs until it has to wait, and then the next that is ready does. So the
same recording gives the same messages on any machine and on any day.
"""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import requests

from bridge.base import overlap
from bridge.base.runtime import Runtime, Signal

_SHORTEST_WAIT = 1e-6  # in seconds, so that a loop of waits always moves the time on
_SENDING_SECONDS = 1e-3  # enough for a listener to send its request, since calls take no time
_ENDLESS_THREADS = ("keeper", "sweep")  # they always have a next round, so the clock doesn't stop for them


@dataclass(eq=False)
class _Thread:
    """A thread that waits for its turn, which comes at `wake_at` or as soon as it `is_ready`."""

    name: str
    wake_at: float
    is_ready: Callable[[], bool] = lambda: False
    stream: str = ""  # the name of the assistant's stream that it reads, if any
    does_other_work: bool = False  # it has called something other than the assistant, such as Cloud Storage
    helps_request: bool = False  # a request's thread is waiting for it, so no time can pass
    turn: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(0))


class ReplayClock(Runtime):
    """A runtime whose threads run only within `run`, and one at a time."""

    def __init__(self, time: float) -> None:
        self.time = time
        self.bytes_sent: dict[str, int] = {}  # by the sandbox so far, for each of the assistant's streams
        # When each stream's turn first wrote to Chat, or None if the recording doesn't have its writes.
        self.first_writes: dict[str, float | None] | None = None
        self._waiting: list[_Thread] = []
        self._turn_ended = threading.Semaphore(0)
        self._local = threading.local()

    def now(self) -> float:
        return self.time

    def sleep(self, seconds: float) -> None:
        # The keeper wakes at every step, so that a job starts exactly when it is due.
        is_keeper = threading.current_thread().name == "keeper"
        self.wait(lambda: False, 0 if is_keeper else seconds)

    def signal(self) -> Signal:
        return _Signal(self)

    def spawn(self, name: str, work: Callable[[], None]) -> None:
        parent = getattr(self._local, "thread", None)
        helps_request = name == overlap.THREAD_NAME and (parent is None or parent.helps_request)
        thread = _Thread(name, self.time, helps_request=helps_request)

        def work_in_turns() -> None:
            self._local.thread = thread
            thread.turn.acquire()
            try:
                work()
            finally:
                self._turn_ended.release()

        self._waiting.append(thread)
        super().spawn(name, work_in_turns)
        if name.startswith("listen-") and self.first_writes is not None and hasattr(self._local, "thread"):
            self._wait_for_first_write(thread)

    def _wait_for_first_write(self, listener: _Thread) -> None:
        """Hold a turn that has just started its listener until the time of its recorded first write.

        How long that write had to wait decides where the answer stands in its thread, and what form it takes.
        """
        self.wait(
            lambda: listener.does_other_work or listener.stream in (self.first_writes or {}), _SENDING_SECONDS
        )
        if (time := (self.first_writes or {}).get(listener.stream)) is not None:
            self.wait(lambda: False, time - self.time)

    def wait(self, is_ready: Callable[[], bool], seconds: float) -> None:
        """Let other threads run until `is_ready` returns true, or the clock has moved on by `seconds`."""
        wake_at = self.time + max(seconds, _SHORTEST_WAIT)
        if is_ready():
            return
        thread = getattr(self._local, "thread", None)
        if thread is None:  # a request's thread: no step can come while it runs, so it runs the others itself
            self.run(is_ready)
            return
        thread.is_ready = is_ready
        thread.wake_at = wake_at
        self._waiting.append(thread)
        self._turn_ended.release()
        thread.turn.acquire()

    def run(self, is_done: Callable[[], bool] = lambda: False) -> None:
        """Give threads their turns until none can go on, or `is_done` returns true."""
        while not is_done() and (thread := self._next_ready()):
            self._waiting.remove(thread)
            thread.turn.release()
            self._turn_ended.acquire()

    def _next_ready(self) -> _Thread | None:
        for thread in self._waiting:
            if thread.wake_at <= self.time or thread.is_ready():
                return thread
        return None

    @property
    def next_due(self) -> float:
        """The earliest time at which a thread has work to do."""
        times = (thread.wake_at for thread in self._waiting if thread.name not in _ENDLESS_THREADS)
        return min(times, default=math.inf)

    def delay_response(self, response: requests.Response, **_: Any) -> None:
        """Hold a reply back until the time that the sandbox names, and a stream to what it has sent."""
        thread = getattr(self._local, "thread", None)
        is_unsent = (
            thread and thread.name.startswith("listen-") and not (thread.stream or thread.does_other_work)
        )
        if thread and is_unsent and self.first_writes is not None and "assistantSessions" not in response.url:
            # Such a call takes time in real life, so the turn's first write comes before its result.
            thread.does_other_work = True
            self.wait(lambda: False, 0)
        if stream := response.headers.get("X-Sandbox-Stream"):
            response.raw = _Stream(response.raw, self, stream)
            if thread:
                thread.stream = stream
        elif (time := response.headers.get("X-Sandbox-Time")) and thread and not thread.helps_request:
            response.content  # noqa: B018 (read the body now, since its deadline may pass during the wait)
            self.wait(lambda: False, float(time) - self.time)


class _Signal(threading.Event):
    """An event whose timeout is measured on the replay's clock."""

    def __init__(self, clock: ReplayClock) -> None:
        super().__init__()
        self._clock = clock

    def wait(self, timeout: float | None = None) -> bool:
        self._clock.wait(self.is_set, math.inf if timeout is None else timeout)
        return self.is_set()


class _Stream:
    """Wraps a response's `raw`, so that a read gives up its turn where it would otherwise block."""

    def __init__(self, raw: Any, clock: ReplayClock, name: str) -> None:
        self._raw = raw
        self._clock = clock
        self._name = name
        self._bytes_read = 0
        self._is_shut = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._raw, name)

    def read1(self, *arguments: Any, **options: Any) -> bytes:
        self._clock.wait(self._can_read, math.inf)
        chunk: bytes = b"" if self._is_shut else self._raw.read1(*arguments, **options)
        self._bytes_read += len(chunk)
        return chunk

    def _can_read(self) -> bool:
        return self._is_shut or self._clock.bytes_sent.get(self._name, 0) > self._bytes_read

    def shutdown(self) -> None:
        self._is_shut = True
        self._raw.shutdown()
