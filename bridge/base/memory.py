"""Limits the total memory that large data, such as long replies from Google, takes in this process.

Each piece of work counts its bytes in a `Claim`. A claim's first OWN_BYTES are always granted, and the rest
comes out of an allowance of SHARED_BYTES that all claims share. Work that doesn't fit fails at once with
TooLarge. Nothing waits for memory, so there can be no deadlock.
"""

import threading
from typing import Self

SHARED_BYTES = 80_000_000
# Enough for an ordinary answer, which therefore never fails because other work has used up the allowance.
OWN_BYTES = 500_000

# Reentrant, because the garbage collector may close a claim on a thread that already holds the lock.
_lock = threading.RLock()
_taken = 0  # how many bytes of the shared allowance are in use


class TooLarge(Exception):
    """Something is larger than a limit allows, or than this process has room for now."""


class Claim:
    """The memory that one piece of work holds. Use it as a context manager, so that the memory is given back.

    A claim may use at most half of the allowance that the other claims have left. So when memory is short,
    the largest claims fail first.
    """

    def __init__(self) -> None:
        self.size = 0
        self._shared = 0  # the part of `size` that comes from the shared allowance
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def has_room_for_extras(self) -> bool:
        """Whether the caller should keep data that it could do without.

        The thresholds are well below the limits, so that optional data leaves room for essential data: this
        claim must have used less than half of OWN_BYTES, or all claims less than a third of SHARED_BYTES.
        """
        return self.size < OWN_BYTES // 2 or _taken < SHARED_BYTES // 3

    def add(self, size: int) -> None:
        """Grow the claim by that many bytes, or raise TooLarge."""
        with _lock:  # several reads can share one claim
            self.resize(self.size + size)

    def resize(self, size: int) -> None:
        """Set the claim's size in bytes. Raises TooLarge if it can't grow that far."""
        global _taken
        if size > OWN_BYTES or self._shared:
            with _lock:
                shared = 0 if self._closed else max(0, size - OWN_BYTES)
                growth = shared - self._shared
                free_afterwards = SHARED_BYTES - _taken - growth
                # A claim may hold no more than it leaves free, which is half of what the others have left.
                if growth > 0 and shared > free_afterwards:
                    raise TooLarge
                _taken += growth
                self._shared = shared
        self.size = size

    def close(self) -> None:
        """Give the memory back. Any thread may call this.

        Bytes that are added after closing are not counted, since nothing would release them.
        """
        with _lock:
            self._closed = True
            self.resize(0)
