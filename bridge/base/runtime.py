"""Puts the clock and threads behind one class, so that a simulation or a replay can supply its own."""

import threading
import time
from collections.abc import Callable
from typing import Protocol


class Signal(Protocol):
    """The part of threading.Event that we use."""

    def set(self) -> None:
        """Wake every thread that is waiting, and let later waits return at once."""

    def clear(self) -> None:
        """Make later waits block again."""

    def is_set(self) -> bool:
        """Return whether the signal is set."""

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the signal is set or the timeout passes, and return whether it is set."""


class Runtime:
    """The real clock and real threads.

    Code that waits must do so through this class or the transport, and must not hold a thread lock meanwhile.
    """

    def now(self) -> float:
        """Return the time in Unix seconds."""
        # The wall clock, because times that are stored in the database are compared between machines.
        return time.time()

    def sleep(self, seconds: float) -> None:
        """Block this thread for that long."""
        time.sleep(seconds)

    def signal(self) -> Signal:
        """Return a new signal, which is not set."""
        return threading.Event()

    def spawn(self, name: str, work: Callable[[], None]) -> None:
        """Run `work` on a new daemon thread."""
        threading.Thread(target=work, name=name, daemon=True).start()
