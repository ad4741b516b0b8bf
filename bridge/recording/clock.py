"""A simulated clock and thread scheduler, which make the replay of a recorded conversation deterministic.

In a replay, the bridge talks to the *sandbox* (a local fake of Google's APIs). The *player*, `chat-bridge
replay`, moves this clock in *steps*. Only one of the bridge's threads runs at a time: it runs until it has to
wait, and then the next ready thread is resumed. So the same recording gives the same messages on any machine.

Some threads are recognised by name. "keeper" and "sweep" are periodic background loops. A *listener*
("listen-…") sends a request to the assistant and reads the streamed reply. It is started by a *turn*, the
thread that writes that reply to Chat.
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
_ENDLESS_THREADS = ("keeper", "sweep")  # periodic loops, which `next_due` ignores


@dataclass(eq=False)
class _Thread:
    """A suspended thread, which can resume at the time `wake_at` or as soon as `is_ready` returns true."""

    name: str
    wake_at: float
    is_ready: Callable[[], bool] = lambda: False
    stream: str = ""  # the name of the assistant's stream that it reads, if any
    does_other_work: bool = False  # it has called something other than the assistant, such as Cloud Storage
    helps_request: bool = False  # an HTTP request is waiting for it, so simulated time can't pass
    resume: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(0))

    @property
    def is_new_listener(self) -> bool:
        """Whether this is a listener that has neither opened its stream nor called another service."""
        return self.name.startswith("listen-") and not self.stream and not self.does_other_work


class ReplayClock(Runtime):
    """A runtime whose threads run only within `run`, and one at a time."""

    def __init__(self, time: float) -> None:
        self.time = time
        self.bytes_sent: dict[str, int] = {}  # how much the sandbox has sent on each assistant stream
        # For each stream, the recorded time of its reply's first write to Chat. None if no writes were
        # recorded.
        self.first_writes: dict[str, float | None] | None = None
        self._waiting: list[_Thread] = []
        self._thread_paused = threading.Semaphore(0)
        self._local = threading.local()

    def now(self) -> float:
        return self.time

    def sleep(self, seconds: float) -> None:
        # The keeper starts scheduled jobs. Wake it at every step, so that each starts exactly when it is due.
        is_keeper = threading.current_thread().name == "keeper"
        self._pause(0 if is_keeper else seconds)

    def _pause(self, seconds: float) -> None:
        """Let other threads run until the clock has moved on by `seconds`, and at least until it moves."""
        self.wait(lambda: False, seconds)

    def signal(self) -> Signal:
        return _Signal(self)

    def spawn(self, name: str, work: Callable[[], None]) -> None:
        """Start a thread, which stays suspended until `run` resumes it."""
        parent = getattr(self._local, "thread", None)
        # `overlap` runs calls concurrently on helper threads. A request's own thread has no `_Thread`, so a
        # helper without a parent was started by a request.
        helps_request = name == overlap.THREAD_NAME and (parent is None or parent.helps_request)
        thread = _Thread(name, wake_at=self.time, helps_request=helps_request)

        def work_when_resumed() -> None:
            self._local.thread = thread
            thread.resume.acquire()
            try:
                work()
            finally:
                self._thread_paused.release()

        self._waiting.append(thread)
        super().spawn(name, work_when_resumed)
        if name.startswith("listen-") and self.first_writes is not None and parent is not None:
            self._wait_for_first_write(thread)

    def _wait_for_first_write(self, listener: _Thread) -> None:
        """Suspend the turn that has just started `listener` until the time of its recorded first write.

        That time decides the answer's position in the Chat thread, and whether the answer is streamed.
        """

        def listener_has_begun() -> bool:
            return listener.does_other_work or listener.stream in (self.first_writes or {})

        self.wait(listener_has_begun, _SENDING_SECONDS)
        first_write = (self.first_writes or {}).get(listener.stream)
        if first_write is not None:
            self._pause(first_write - self.time)

    def wait(self, is_ready: Callable[[], bool], seconds: float) -> None:
        """Let other threads run until `is_ready` returns true, or the clock has moved on by `seconds`."""
        wake_at = self.time + max(seconds, _SHORTEST_WAIT)
        if is_ready():
            return
        thread = getattr(self._local, "thread", None)
        # This is an HTTP request's thread. No step can arrive while it runs, so it runs the other threads
        # itself.
        if thread is None:
            self.run(is_ready)
            return
        thread.is_ready = is_ready
        thread.wake_at = wake_at
        self._waiting.append(thread)
        self._thread_paused.release()
        thread.resume.acquire()

    def run(self, is_done: Callable[[], bool] = lambda: False) -> None:
        """Resume ready threads one at a time, until none is ready or `is_done` returns true."""
        while not is_done():
            thread = self._next_ready()
            if thread is None:
                return
            self._waiting.remove(thread)
            thread.resume.release()
            self._thread_paused.acquire()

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
        """Delay a response from the sandbox until its simulated time. This is a `requests` response hook.

        An ordinary response waits until the time in its X-Sandbox-Time header. A streamed response is
        wrapped, so that each read waits until the sandbox has sent more.
        """
        thread = getattr(self._local, "thread", None)
        is_to_assistant = "assistantSessions" in response.url
        if thread and thread.is_new_listener and self.first_writes is not None and not is_to_assistant:
            # The listener called something else first, such as an upload. That takes time in real life, so
            # let the turn make its first write before the call returns.
            thread.does_other_work = True
            self._pause(seconds=0)
        stream = response.headers.get("X-Sandbox-Stream")
        arrival = response.headers.get("X-Sandbox-Time")
        if stream:
            response.raw = _Stream(response.raw, self, stream)
            if thread:
                thread.stream = stream
        elif arrival and thread and not thread.helps_request:
            response.content  # noqa: B018 (read the body now, since its deadline may pass during the wait)
            self._pause(float(arrival) - self.time)


class _Signal(threading.Event):
    """An event whose timeout is measured on the replay's clock."""

    def __init__(self, clock: ReplayClock) -> None:
        super().__init__()
        self._clock = clock

    def wait(self, timeout: float | None = None) -> bool:
        self._clock.wait(self.is_set, math.inf if timeout is None else timeout)
        return self.is_set()


class _Stream:
    """Wraps a response's `raw`, so that a read lets other threads run instead of blocking."""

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
