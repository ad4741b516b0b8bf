"""Transactions. None is ever held across a call to Google.

A transaction locks one space, so spaces proceed side by side, and within one there is no race. Further locks,
a person's or a second space's, are taken in the order of their names. A row that spaces share is changed by a
single statement.

Statements wait until a result is looked at, or until the commit, and then travel together.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from sqlalchemy import ClauseElement

from bridge.base import deadline
from bridge.base.runtime import Runtime
from bridge.store.connection import Batch, Connection, ConnectionLost, Lock, StoreUnavailable
from bridge.store.pool import Pool
from bridge.store.statements import Query


class Transaction:
    def __init__(self, database: "Database", *, reading: bool) -> None:
        self.database = database
        self.now = database.runtime.now()
        self.wakeups: dict[str, float] = {}  # jobs that it made due, and when
        self.erases = False  # it removes someone's words
        self.afterwards: list[Callable[[], None]] = []
        self._pool, self._reading = database.pool, reading
        self._connection: Connection | None = None  # from its first round trip to its end
        self._unsent: list[Query | Lock] = []
        self._last: list[Query] = []
        self._conditions: list[tuple[Query, type[Exception]]] = []

    def lock(self, name: str) -> None:
        self._unsent.append(Lock(name))

    def run(self, statement: ClauseElement, **parameters: object) -> Query:
        self._unsent.append(query := Query(statement, parameters, self._send))
        return query

    def run_last(self, statement: ClauseElement, **parameters: object) -> None:
        """It goes with the commit, so that a row which all spaces need is not locked across a round trip."""
        self._last.append(Query(statement, parameters, self._send))

    def require(self, change: Query, otherwise: type[Exception]) -> None:
        """Unless that changed a row, the next look at any result raises, and nothing is committed."""
        self._conditions.append((change, otherwise))

    def then(self, action: Callable[[], None]) -> None:
        """Runs the action if the transaction commits."""
        self.afterwards.append(action)

    def commit(self) -> None:
        if self._conditions:
            self._send()
        self._unsent += self._last
        if self._unsent or self._connection:
            self._send(commit=True)

    def roll_back(self) -> None:
        if self._connection:
            with suppress(StoreUnavailable):
                self._exchange(Batch(False, (), "ROLLBACK"))

    def _send(self, *, commit: bool = False) -> None:
        batch = Batch(self._connection is None, self._unsent, "COMMIT" if commit or self._reading else "")
        self._unsent = []
        try:
            self._exchange(batch)
        except ConnectionLost as error:
            self._pool.close_idle()  # whatever cut one connection has probably cut them all
            if not (batch.begins and error.certain):
                raise
            self._exchange(batch)
        conditions, self._conditions = self._conditions, []
        for change, otherwise in conditions:
            if not change.rowcount:
                raise otherwise

    def _exchange(self, batch: Batch) -> None:
        if batch.begins and not deadline.left():
            raise StoreUnavailable("out of time")
        connection, self._connection = self._connection or self._pool.take(), None
        try:
            connection.send(batch)
        except BaseException as error:
            connection.close()
            if isinstance(error, StoreUnavailable) and self._reading:
                error.certain = True
            raise
        if not batch.end:
            self._connection = connection
            return
        if self.erases:
            connection.erase()
        self._pool.put_back(connection)


class Database:
    def __init__(self, connect: Callable[[], Connection], pool_size: int, runtime: Runtime) -> None:
        self.runtime = runtime
        self.pool = Pool(connect, pool_size, runtime)
        self.wake: Callable[[str, float], None] = lambda job, at: None  # called after the commit

    def transaction(self, lock: str) -> AbstractContextManager[Transaction]:
        """`lock` is a space or a person. It is empty for work on shared rows alone."""
        return self._transaction(lock, reading=False)

    def reading(self) -> AbstractContextManager[Transaction]:
        """Takes no lock and spares the commit's round trip. What it reads may be out of date at once."""
        return self._transaction("", reading=True)

    def close(self) -> None:
        self.pool.close_idle()

    @contextmanager
    def _transaction(self, lock: str, *, reading: bool) -> Iterator[Transaction]:
        with self.pool.seat():
            tx = Transaction(self, reading=reading)
            if lock:
                tx.lock(lock)
            try:
                yield tx
                tx.commit()
            except Exception:
                tx.roll_back()
                raise
        for action in tx.afterwards:
            action()
        for job, at in tx.wakeups.items():
            self.wake(job, at)
