"""Runs the simulated processes' transactions on one real database, interleaved as PostgreSQL's locks allow.

Only one transaction is really open at a time. When another needs the database, the open one is rolled back,
and its changes are repeated when it continues. So each sees what others have committed meanwhile, and nothing
that they haven't. If a repeated change affects a different number of rows, two transactions have raced for a
row that no lock guards, and the test fails.
"""

import contextvars
import functools

import psycopg
from sqlalchemy import StaticPool, create_engine

from bridge.base import deadline
from bridge.base.errors import StoreUnavailable
from bridge.store.connection import Batch, Connection, ConnectionLost, Lock
from bridge.store.opening import engine_for
from bridge.store.postgresql import SILENCE_SECONDS, PostgresqlConnection
from bridge.store.schema import migrate
from bridge.store.sqlite import SqliteConnection
from bridge.store.statements import Query

LOCK_SECONDS, IDLE_SECONDS = 5, 3  # the server's timeouts
# For each table, the column that names the lock which a transaction must hold to change a row.
_LOCK_COLUMNS = dict.fromkeys(("sessions", "turns", "notices", "streams", "spaces"), "space")
_LOCK_COLUMNS |= {"slots": "scope", "grants": "person"}


class Server:
    """The real database and its simulated locks. On SQLite it also notes changes made without their lock."""

    def __init__(self, postgresql):
        self.locks = {}  # each with the connection that holds it
        self.open = None  # the connection whose transaction is open for real
        self.unguarded = []
        if postgresql:
            migrate(engine_for(postgresql))
            self.real = PostgresqlConnection(postgresql)
            self.raw = psycopg.connect(postgresql.replace("+psycopg", ""), autocommit=True)
            return
        self.real = SqliteConnection(":memory:")
        self.raw = self.real.raw
        self._engine = create_engine("sqlite://", creator=lambda: self.raw, poolclass=StaticPool)
        migrate(self._engine)
        self.raw.create_function("changed", 2, self._check_guard)
        for table, column in _LOCK_COLUMNS.items():
            for change, row in (("INSERT", "NEW"), ("UPDATE", "NEW"), ("DELETE", "OLD")):
                self.raw.execute(
                    f"CREATE TEMP TRIGGER {table}_{change} AFTER {change} ON {table} "
                    f"BEGIN SELECT changed('{table}', {row}.{column}); END"
                )

    def _check_guard(self, table, lock):
        if self.open and lock != "project" and self.locks.get(lock) is not self.open:
            self.unguarded.append(f"{table} changed without the lock of {lock}")

    def send(self, batch):
        """Run a batch on the real database, without the caller's deadline, which is in simulated time."""
        contextvars.Context().run(self.real.send, batch)

    def set_aside(self):
        """Roll back the transaction that is really open. Its connection repeats the changes later."""
        if self.open:
            self.send(Batch(False, (), "ROLLBACK"))
            self.open = None

    def reset(self):
        """Forget all transactions and locks, before a new test."""
        self.set_aside()
        self.locks.clear()
        self.unguarded.clear()


server = functools.cache(Server)


class SimulatedConnection(Connection):
    """One process's connection to the `Server`, with the world's delays and outages."""

    def __init__(self, process):
        self._process, self._world, self._server = process, process.world, process.world.store
        self._changes = []
        self._idle_since = None  # when the open transaction last finished a statement
        self._waiting = []
        self._ended_by_server = False

    def send(self, batch):
        """Run a batch of statements, or fail as a slow or unreachable database would."""
        world, runtime, commits = self._world, self._process.runtime, batch.end == "COMMIT"
        if batch.begins:
            self._idle_since = None
        self._process.point("before transaction" if batch.begins else "in transaction")
        if world.outage_until > world.now():
            raise StoreUnavailable("simulated outage")
        request_seconds, reply_seconds = world.store_delay()
        timeout = deadline.left(SILENCE_SECONDS)
        runtime.sleep(min(request_seconds, timeout))
        if request_seconds > timeout or self._is_abandoned() or self._ended_by_server:
            raise ConnectionLost("simulated silence", certain=not commits)
        self._idle_since = None
        self._apply(batch)
        self._idle_since = world.now()
        runtime.sleep(min(reply_seconds, timeout - request_seconds))
        if commits:
            self._process.point("after transaction")  # an outage that starts here hides the commit
        if request_seconds + reply_seconds > timeout or (commits and world.outage_until > world.now()):
            raise ConnectionLost("simulated outage", certain=not commits)

    def close(self):
        """Discard any uncommitted changes, and release the connection's locks."""
        if self._server.open is self:
            self._server.set_aside()
        self._changes = []
        for name in [name for name, holder in self._server.locks.items() if holder is self]:
            del self._server.locks[name]
        while self._waiting:
            self._waiting.pop().set()

    def _apply(self, batch):
        queries = []
        for step in batch.steps:
            if isinstance(step, Lock):
                self._run(queries)
                self._lock(step.name)
                queries = []
            else:
                queries.append(step)
        self._run(queries, commit=batch.end == "COMMIT")
        if batch.end:
            self.close()

    def _run(self, queries, *, commit=False):
        server = self._server
        if not queries and not commit:
            return
        if server.open is not self:
            server.set_aside()
            server.open = self
            again = [Query(change.statement, change.given, None) for change in self._changes]
            server.send(Batch(True, again))
            for first, second in zip(self._changes, again, strict=True):
                assert first.rowcount == second.rowcount, f"a race for the rows of {first.statement}"
        server.send(Batch(False, queries, "COMMIT" if commit else ""))
        self._changes += [query for query in queries if query.statement.is_dml]
        if commit:
            server.open = None
        assert not server.unguarded, server.unguarded.pop()

    def _lock(self, name):
        """Wait for a lock. Locks must be taken in the order of their names, which rules out deadlocks."""
        locks, give_up_at = self._server.locks, self._world.now() + LOCK_SECONDS
        held = [other for other, holder in locks.items() if holder is self and other != name]
        assert all(other < name for other in held), f"{name} is locked after {held}"
        while (holder := locks.setdefault(name, self)) is not self:
            if holder._is_abandoned():
                holder._ended_by_server = True
                holder.close()
            elif self._world.now() >= give_up_at:
                raise StoreUnavailable("lock timeout")
            else:
                holder._waiting.append(freed := self._process.runtime.signal())
                freed.wait(0.25)

    def _is_abandoned(self):
        """Return whether the server would end this connection, because it is idle or its process died."""
        idle = self._idle_since is not None and self._world.now() - self._idle_since > IDLE_SECONDS
        return idle or not self._process.runtime.alive
