"""Shares a few database connections among all threads."""

import heapq
import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bridge.base import deadline
from bridge.base.errors import StoreUnavailable
from bridge.base.runtime import Runtime, Signal
from bridge.store.connection import Connection

WAIT_SECONDS = 15  # the longest wait for a free connection


class Pool:
    """A fixed number of connections. The waiting thread with the nearest deadline gets the next free one."""

    def __init__(self, connect: Callable[[], Connection], size: int, runtime: Runtime) -> None:
        self._connect, self._runtime = connect, runtime
        self._free = size  # how many more reservations can be granted
        self._idle: list[Connection] = []
        # A heap of the waiting threads: each one's deadline, its order of arrival and the signal that wakes
        # it.
        self._waiting: list[tuple[float, int, Signal]] = []
        self._arrivals = itertools.count()
        self._guard = threading.Lock()

    @contextmanager
    def reserve(self) -> Iterator[None]:
        """Wait for the right to use one connection. Webhooks have deadlines, so they go before workers."""
        granted = self._runtime.signal()
        thread_deadline = self._runtime.now() + deadline.left()  # infinite for a thread that has none
        waiter = (thread_deadline, next(self._arrivals), granted)
        with self._guard:
            heapq.heappush(self._waiting, waiter)
            self._grant_next()
        granted.wait(deadline.left(WAIT_SECONDS))
        with self._guard:
            if not granted.is_set():
                self._waiting.remove(waiter)
                heapq.heapify(self._waiting)
                raise StoreUnavailable("no free connection")
        try:
            yield
        finally:
            with self._guard:
                self._free += 1
                self._grant_next()

    def _grant_next(self) -> None:
        if self._free and self._waiting:
            self._free -= 1
            _, _, granted = heapq.heappop(self._waiting)
            granted.set()

    def take(self) -> Connection:
        """Return an idle connection, or open one. Call it only within `reserve`."""
        with self._guard:
            while self._idle:
                connection = self._idle.pop()
                if connection.usable:
                    return connection
                connection.close()
        return self._connect()

    def put_back(self, connection: Connection) -> None:
        """Put a connection back in the pool, after its transaction has ended."""
        with self._guard:
            self._idle.append(connection)

    def close_idle(self) -> None:
        """Close the connections that are not in use. New ones are opened as they are needed."""
        with self._guard:
            while self._idle:
                self._idle.pop().close()
