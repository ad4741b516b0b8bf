"""Sends each due task of the fake Cloud Tasks to one of the bridges over HTTP."""

import random
import threading
from collections.abc import Sequence
from contextlib import suppress

import requests

from bridge.sandbox.serving.server import Sandbox
from bridge.sandbox.tasks import Attempt
from bridge.sandbox.testbed.process import BridgeProcess

_POLL_SECONDS = 0.02


class Dispatcher:
    """Sends tasks to random live bridges. A task's host is ignored, so nothing leaves loopback."""

    def __init__(self, sandbox: Sandbox, bridges: Sequence[BridgeProcess]) -> None:
        self._sandbox = sandbox
        self._bridges = bridges

    def start(self) -> None:
        """Start dispatching in a thread, which runs until the sandbox closes."""
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        while not self._sandbox.closed.wait(_POLL_SECONDS):
            with self._sandbox.lock:
                attempts = self._sandbox.tasks.draw()  # starts the delivery attempts that are due
            for attempt in attempts:
                threading.Thread(target=self._send, args=(attempt,), daemon=True).start()

    def _send(self, attempt: Attempt) -> None:
        task = attempt.task
        status = None  # stays None if no bridge replies
        if live := [bridge for bridge in self._bridges if bridge.alive]:
            with suppress(requests.RequestException):
                seconds = attempt.deadline - attempt.started
                response = random.choice(live).request(
                    task.method, task.path, attempt.headers, task.body, seconds
                )
                status = response.status_code
        with self._sandbox.lock:
            self._sandbox.tasks.finish(attempt, status)
