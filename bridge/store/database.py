"""Transactions, and the pipeline that sends their statements in as few round trips as possible.

Theory of operation
-------------------

*Locks.* A transaction begins by locking one Chat space. So spaces are served in parallel, and within a space
there are no races. Further locks, a person's or a second space's, are taken in the order of their names,
which prevents deadlocks. A row that several spaces share is changed by a single statement. No transaction is
ever held across a call to Google.

*The pipeline.* The database may be far away, so round trips are what costs time. `SqlTransaction.run` sends
nothing: it queues the statement and returns a `Query`. The queue is sent, as one `Batch`, when somebody reads
a result that hasn't come yet, or at the commit. BEGIN and the lock travel with the first batch, and COMMIT
with the last. So queue every read before looking at any of them:

    with database.transaction(space) as tx:
        first, second = tx.run(A), tx.run(B)   # nothing is sent
        if first.scalar() > second.scalar():   # one round trip: BEGIN, the lock, A and B
            tx.run(C)
                                               # another: C and COMMIT

Where the reads are in different functions, the first can name the later ones with `read_ahead`.

It follows that a statement's error is raised where its batch is sent, and not where it was queued. A check
such as "this job is still ours" is queued too (`require`), and is enforced before any later result is seen
and before the commit.

*Failures.* StoreUnavailable says whether it is certain that nothing was committed. A first batch that
certainly failed is sent once more on a new connection. Any other retry is the caller's decision. Effects
outside the database (`then`, and waking jobs) happen only after the commit.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from sqlalchemy import ClauseElement

from bridge.base import deadline
from bridge.base.errors import StoreUnavailable
from bridge.base.runtime import Runtime
from bridge.store.connection import Batch, Connection, ConnectionLost, Lock
from bridge.store.pool import Pool
from bridge.store.statements import Query


class SqlTransaction:
    """One transaction. `now` is fixed at its start, so that all its rows agree on the time."""

    def __init__(self, database: "Database", *, reading: bool) -> None:
        self.database = database
        self.now = database.runtime.now()
        self.wakeups: dict[str, float] = {}  # the background jobs that it scheduled, with their due times
        # Callers set this when they delete text or tokens, so that the engine's leftover copies are erased.
        self.needs_erasure = False
        self.afterwards: list[Callable[[], None]] = []  # the actions that were passed to `then`
        self.is_reading = reading
        self.has_changes = False  # whether `run` was given an insert, an update or a delete
        self._pool = database.pool
        self._connection: Connection | None = None  # from its first round trip to its end
        self._unsent: list[Query | Lock] = []
        self._read_ahead: list[Query] = []
        self._last: list[Query] = []  # the statements that were passed to `run_last`
        self._conditions: list[tuple[Query, type[Exception]]] = []  # the checks that were passed to `require`

    def lock(self, name: str) -> None:
        """Queue a further lock. Its name must sort after those that are already held."""
        self._unsent.append(Lock(name))
        self._read_ahead.clear()  # the lock's last holder may have changed what was read

    def run(self, statement: ClauseElement, **parameters: object) -> Query:
        """Queue a statement. Reading the returned query's result sends the queue."""
        if statement.is_dml:
            self.has_changes = True
            self._read_ahead = [each for each in self._read_ahead if not each.is_outdated_by(statement)]
        for query in self._read_ahead:
            if query.statement is statement and query.given == parameters:
                return query
        query = Query(statement, parameters, self._send)
        self._unsent.append(query)
        return query

    def read_ahead(self, statement: ClauseElement, **parameters: object) -> None:
        """Queue a read that is about to be needed, so that its later `run` takes no round trip of its own.

        The result is reused until this transaction takes another lock or changes one of the read's tables.
        """
        self._read_ahead.append(self.run(statement, **parameters))

    def run_last(self, statement: ClauseElement, **parameters: object) -> None:
        """Send a statement with the commit, so that a shared row isn't locked across a round trip."""
        self._last.append(Query(statement, parameters, self._send))

    def require(self, change: Query, otherwise: type[Exception]) -> None:
        """Make the transaction fail with `otherwise` unless the queued `change` affects a row."""
        self._conditions.append((change, otherwise))

    def then(self, action: Callable[[], None]) -> None:
        """Run the action after the commit. If the transaction fails, the action is not run."""
        self.afterwards.append(action)

    def commit(self) -> None:
        """Send whatever is still queued, and commit."""
        if self._conditions:  # they are checked here, so they can't travel with the COMMIT
            self._send()
        self._unsent += self._last
        if self._unsent or self._connection:
            self._send(commit=True)

    def roll_back(self) -> None:
        """Undo whatever has been sent. It never raises StoreUnavailable."""
        if self._connection:
            with suppress(StoreUnavailable):
                self._exchange(Batch(begins=False, steps=(), end="ROLLBACK"))

    def _send(self, *, commit: bool = False) -> None:
        """Send the queue as one batch, and then enforce the checks that were passed to `require`."""
        ends = commit or self.is_reading  # each batch of a read-only transaction commits by itself
        batch = Batch(begins=self._connection is None, steps=self._unsent, end="COMMIT" if ends else "")
        self._unsent = []
        try:
            self._exchange(batch)
        except ConnectionLost as error:
            self._pool.close_idle()  # whatever cut one connection has probably cut them all
            may_resend = batch.begins and error.certain  # a first batch, of which nothing was committed
            if not may_resend:
                raise
            self._exchange(batch)
        conditions, self._conditions = self._conditions, []
        for change, otherwise in conditions:
            if not change.rowcount:
                raise otherwise

    def _exchange(self, batch: Batch) -> None:
        """Make one round trip.

        Keep the connection if the transaction stays open, and otherwise return it to the pool.
        """
        if batch.begins and not deadline.left():
            raise StoreUnavailable("out of time")
        connection = self._connection or self._pool.take()
        self._connection = None  # so that it isn't used again if sending fails
        try:
            connection.send(batch)
        except BaseException as error:
            connection.close()
            if isinstance(error, StoreUnavailable) and self.is_reading:
                error.certain = True  # a read commits nothing
            raise
        if not batch.end:
            self._connection = connection
            return
        if self.needs_erasure:
            connection.erase()
        self._pool.put_back(connection)


class Database:
    """Begins transactions, on a pool of connections."""

    def __init__(self, connect: Callable[[], Connection], pool_size: int, runtime: Runtime) -> None:
        self.runtime = runtime
        self.pool = Pool(connect, pool_size, runtime)
        # Called after a commit with each job that it scheduled, and the job's due time.
        self.wake: Callable[[str, float], None] = lambda job, at: None

    def transaction(self, lock: str) -> AbstractContextManager[SqlTransaction]:
        """Begin a transaction under the lock of a space or a person. Pass "" to work on shared rows only."""
        return self._transaction(lock, reading=False)

    def reading(self) -> AbstractContextManager[SqlTransaction]:
        """Begin a read without a lock or a separate commit. What it reads may be out of date at once."""
        return self._transaction("", reading=True)

    def close(self) -> None:
        """Close the connections that are not in use."""
        self.pool.close_idle()

    @contextmanager
    def _transaction(self, lock: str, *, reading: bool) -> Iterator[SqlTransaction]:
        with self.pool.reserve():
            tx = SqlTransaction(self, reading=reading)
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
