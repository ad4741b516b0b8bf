"""A few connections, shared by all threads. Whoever has the nearest deadline gets the next."""

import heapq
import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bridge.base import deadline
from bridge.base.runtime import Runtime, Signal
from bridge.store.connection import Connection, StoreUnavailable

WAIT_SECONDS = 15


class Pool:
    def __init__(self, connect: Callable[[], Connection], size: int, runtime: Runtime) -> None:
        self._connect, self._runtime = connect, runtime
        self._free = size
        self._idle: list[Connection] = []
        self._waiting: list[tuple[float, int, Signal]] = []
        self._arrivals = itertools.count()
        self._guard = threading.Lock()

    @contextmanager
    def seat(self) -> Iterator[None]:
        """The right to use one connection. A webhook has a deadline, so it never waits behind the workers."""
        place = (self._runtime.now() + deadline.left(), next(self._arrivals), turn := self._runtime.signal())
        with self._guard:
            heapq.heappush(self._waiting, place)
            self._seat_next()
        turn.wait(deadline.left(WAIT_SECONDS))
        with self._guard:
            if not turn.is_set():
                self._waiting.remove(place)
                heapq.heapify(self._waiting)
                raise StoreUnavailable("no free connection")
        try:
            yield
        finally:
            with self._guard:
                self._free += 1
                self._seat_next()

    def _seat_next(self) -> None:
        if self._free and self._waiting:
            self._free -= 1
            heapq.heappop(self._waiting)[2].set()

    def take(self) -> Connection:
        """For someone who has a seat."""
        with self._guard:
            while self._idle:
                if (connection := self._idle.pop()).usable:
                    return connection
                connection.close()
        return self._connect()

    def put_back(self, connection: Connection) -> None:
        with self._guard:
            self._idle.append(connection)

    def close_idle(self) -> None:
        with self._guard:
            while self._idle:
                self._idle.pop().close()
