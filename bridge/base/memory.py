"""One allowance for all that is large in this process. Nobody waits for it, so nobody can wedge it."""

import threading
from typing import Self

SHARED_BYTES = 80_000_000
OWN_BYTES = 500_000  # of each claim, outside the allowance, so that an ordinary turn never depends on others

_lock = threading.RLock()  # the garbage collector may close a claim
_taken = 0


class TooLarge(Exception):
    """More than a limit allows, or than this process has room for now."""


class Claim:
    """It can grow only while as much stays free as it holds. So the largest give way first."""

    def __init__(self) -> None:
        self.size = 0
        self._shared = 0
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def has_room_for_extras(self) -> bool:
        """Whether to take more of what is only nice to have. That may fill a third of the allowance."""
        return self.size < OWN_BYTES // 2 or _taken < SHARED_BYTES // 3

    def add(self, size: int) -> None:
        self.resize(self.size + size)

    def resize(self, size: int) -> None:
        global _taken
        if size > OWN_BYTES or self._shared:
            with _lock:
                shared = 0 if self._closed else max(0, size - OWN_BYTES)
                growth = shared - self._shared
                if growth > 0 and shared > SHARED_BYTES - _taken - growth:
                    raise TooLarge
                _taken, self._shared = _taken + growth, shared
        self.size = size

    def close(self) -> None:
        """From any thread. What is added later isn't counted, since nobody would give it back."""
        with _lock:
            self._closed = True
            self.resize(0)
