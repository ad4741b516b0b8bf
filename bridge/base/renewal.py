"""Renews something that many threads use, such as a token, with one attempt at a time."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass

from bridge.base import deadline
from bridge.base.connections import out_of_time
from bridge.base.runtime import Runtime, Signal

# Some platforms give a process CPU only while it serves a request. So the caller that starts a background
# renewal waits this long, to give the renewal a chance to run.
STARTER_WAIT_SECONDS = 1


@dataclass
class _Attempt:
    """One call of `renew`. `over` is set when the call has ended."""

    over: Signal
    error: Exception | None = None


class Renewal:
    """Calls `renew` when a caller finds that it is due, and gives it `seconds` to finish.

    Each attempt runs on a thread of its own, so that each caller can stop waiting at its own deadline.
    """

    def __init__(self, renew: Callable[[], None], seconds: float, runtime: Runtime) -> None:
        self._renew, self._seconds, self._runtime = renew, seconds, runtime
        self._lock = threading.Lock()  # never held during a wait
        self._attempt: _Attempt | None = None

    def require(self, due: Callable[[], bool]) -> None:
        """Renew if `due` says so, and wait for the outcome. Use it when the old value is no longer usable.

        If an attempt is already under way, this waits for that one, and raises its error if it fails.
        """
        seconds = deadline.left()
        if seconds == 0:
            raise out_of_time()
        if attempt := self._start(due, or_join=True):
            if not attempt.over.wait(None if seconds == math.inf else seconds):
                raise out_of_time()
            if attempt.error:
                raise attempt.error

    def start_if_due(self, due: Callable[[], bool]) -> None:
        """Start a renewal if `due` says so, and ignore its outcome.

        Use it while the old value still works.
        """
        if attempt := self._start(due, or_join=False):
            attempt.over.wait(deadline.left(STARTER_WAIT_SECONDS))

    def _start(self, due: Callable[[], bool], *, or_join: bool) -> _Attempt | None:
        """Start and return an attempt, if one is due.

        If an attempt is already running, return it only when `or_join` is true.
        """
        with self._lock:
            if not due():  # an attempt may have ended since the caller looked
                return None
            if self._attempt:
                return self._attempt if or_join else None
            attempt = _Attempt(self._runtime.signal())
            self._runtime.spawn("renewal", lambda: self._run(attempt))
            self._attempt = attempt
            return attempt

    def _run(self, attempt: _Attempt) -> None:
        try:
            with deadline.within(self._seconds, self._runtime.now):
                self._renew()
        except Exception as error:
            attempt.error = error
        finally:
            with self._lock:
                self._attempt = None
            attempt.over.set()
