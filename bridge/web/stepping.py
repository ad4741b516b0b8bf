"""A bridge for `chat-bridge replay`, whose clock moves only when the player says so.

Its threads take turns, so the same input gives the same messages on any machine and on any day.
"""

import hmac
import logging
import math
import os
import sys
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import requests
from flask import Flask, abort, request
from werkzeug.serving import make_server

from bridge.base.runtime import Runtime, Signal
from bridge.base.values import Json
from bridge.web.application import create_app

_INSTANT = 1e-6  # the shortest wait, so that a loop of waits gets somewhere
_CHORES = ("keeper", "sweep")  # they never end, so the clock doesn't stop for them


@dataclass(eq=False)
class _Thread:
    name: str
    until: float
    ready: Callable[[], bool] = lambda: False
    go: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(0))


class Stepped(Runtime):
    """A spawned thread runs only within `run`, and alone, until it waits."""

    def __init__(self, time: float) -> None:
        self.time = time
        self.sent: dict[str, int] = {}  # the bytes of each of the assistant's streams so far
        self._waiting: list[_Thread] = []
        self._paused = threading.Semaphore(0)
        self._local = threading.local()

    def now(self) -> float:
        return self.time

    def sleep(self, seconds: float) -> None:
        # The keeper looks at every step, so that a job starts just when it is due.
        self.wait(lambda: False, 0 if threading.current_thread().name == "keeper" else seconds)

    def signal(self) -> Signal:
        return _Signal(self)

    def spawn(self, name: str, work: Callable[[], None]) -> None:
        def live() -> None:
            self._local.thread = thread
            thread.go.acquire()
            try:
                work()
            finally:
                self._paused.release()

        self._waiting.append(thread := _Thread(name, self.time))
        super().spawn(name, live)

    def wait(self, ready: Callable[[], bool], seconds: float) -> None:
        until = self.time + max(seconds, _INSTANT)
        if ready():
            return
        if thread := getattr(self._local, "thread", None):
            thread.ready, thread.until = ready, until
            self._waiting.append(thread)
            self._paused.release()
            thread.go.acquire()
        else:  # a request's thread, during which no step can come
            self.run(ready)

    def run(self, done: Callable[[], bool] = lambda: False) -> None:
        while not done() and (
            thread := next((each for each in self._waiting if each.until <= self.time or each.ready()), None)
        ):
            self._waiting.remove(thread)
            thread.go.release()
            self._paused.acquire()

    @property
    def next_due(self) -> float:
        return min((each.until for each in self._waiting if each.name not in _CHORES), default=math.inf)

    def pace(self, response: requests.Response, **_: Any) -> None:
        """A reply arrives at the time that the sandbox names, and a stream as far as it has been sent."""
        if stream := response.headers.get("X-Sandbox-Stream"):
            response.raw = _Stream(response.raw, self, stream)
        elif (time := response.headers.get("X-Sandbox-Time")) and hasattr(self._local, "thread"):
            response.content  # noqa: B018 (its deadline may have passed by then)
            self.wait(lambda: False, float(time) - self.time)


class _Signal(threading.Event):
    def __init__(self, runtime: Stepped) -> None:
        super().__init__()
        self._runtime = runtime

    def wait(self, timeout: float | None = None) -> bool:
        self._runtime.wait(self.is_set, math.inf if timeout is None else timeout)
        return self.is_set()


class _Stream:
    def __init__(self, raw: Any, runtime: Stepped, name: str) -> None:
        self._raw, self._runtime, self._name = raw, runtime, name
        self._read, self._shut = 0, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._raw, name)

    def read1(self, *arguments: Any, **options: Any) -> bytes:
        self._runtime.wait(lambda: self._shut or self._runtime.sent.get(self._name, 0) > self._read, math.inf)
        chunk: bytes = b"" if self._shut else self._raw.read1(*arguments, **options)
        self._read += len(chunk)
        return chunk

    def shutdown(self) -> None:
        self._shut = True
        self._raw.shutdown()


def serve(time: float, key: str) -> None:
    runtime, front = Stepped(time), Flask(__name__, static_folder=None)

    def start() -> Flask:
        app = create_app(runtime)
        app.extensions["google"].hooks["response"].append(runtime.pace)
        return app

    bridge = start()

    @front.post("/step")
    def step() -> Json:
        nonlocal bridge
        if not hmac.compare_digest(request.headers.get("Authorization", "").encode(), key.encode()):
            abort(403)
        order = request.get_json()
        runtime.time, runtime.sent = order["time"], order["sent"]
        if settings := order.get("settings"):
            runtime.spawn("shut-down", bridge.extensions["waker"].shut_down)
            os.environ.update(settings)
            bridge = start()
        runtime.run()
        return {"due": runtime.next_due}

    def route(environ: Json, respond: Any) -> Iterable[bytes]:
        return (front if environ["PATH_INFO"] == "/step" else bridge)(environ, respond)

    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    make_server("127.0.0.1", int(os.environ["PORT"]), route).serve_forever()


if __name__ == "__main__":
    if not os.environ.get("BRIDGE_GOOGLE_ENDPOINT"):
        sys.exit("This bridge runs only against the sandbox. Use chat-bridge replay.")
    serve(float(os.environ["REPLAY_TIME"]), os.environ["REPLAY_KEY"])
