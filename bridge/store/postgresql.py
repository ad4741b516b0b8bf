"""Connects the store to PostgreSQL, which may be far away and behind a pooler such as PgBouncer.

Each batch is sent as one libpq pipeline. We drive libpq ourselves, because psycopg's own pipeline can't give
up on a connection that has gone silent. No statement is prepared and every timeout is set within its
transaction, so nothing relies on a connection's state.
"""

import select
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg import pq
from psycopg.adapt import PyFormat, Transformer
from sqlalchemy import make_url
from sqlalchemy.dialects.postgresql import psycopg as psycopg_dialect
from sqlalchemy.dialects.postgresql.base import PGDialect

from bridge.base import deadline
from bridge.base.errors import StoreUnavailable
from bridge.store.connection import Batch, Connection, ConnectionLost, Lock
from bridge.store.statements import Query

# Cloud SQL's smallest tier allows us 22 connections. That must cover three instances, twice as many during a
# deploy, and a run of `chat-bridge doctor`.
POOL_SIZE = 3
# The id of an advisory lock that every transaction takes in shared mode, and a migration takes exclusively.
# The number is arbitrary.
SCHEMA_LOCK = 0x6368_6174
CONNECT_SECONDS = 5
SILENCE_SECONDS = 7  # how long to wait for a batch's results before giving the connection up

_DIALECT = PGDialect(paramstyle="numeric_dollar")  # type: ignore[no-untyped-call]
# Hosted databases put these in their pooled URLs, as hints for other clients. libpq refuses them.
_IGNORED_URL_OPTIONS = ("pgbouncer", "supa", "connection_limit", "pool_timeout", "pool_mode")
# The classes of SQLSTATE that are about the server's condition, and not about our statement.
_TRANSIENT = (
    "08",  # connection exception
    "25",  # invalid transaction state
    "40",  # transaction rollback
    "53",  # insufficient resources
    "55",  # object not in prerequisite state
    "57",  # operator intervention
    "58",  # system error
    "XX",  # internal error
)
_CONNECTION_ERROR = "08"
_LOCK_TIMEOUT = "55P03"

Statement = tuple[str, Sequence[object]]

_BEGIN: list[Statement] = [
    ("BEGIN ISOLATION LEVEL READ COMMITTED", ()),
    (
        # The first timeout ends a frozen instance's transaction, which would otherwise block its space.
        "SELECT set_config('idle_in_transaction_session_timeout', '3s', true), "
        "set_config('lock_timeout', '5s', true), set_config('statement_timeout', '6s', true)",
        (),
    ),
    (f"SELECT pg_advisory_xact_lock_shared({SCHEMA_LOCK})", ()),
]
# Terminates the bridge's transactions (the holders of SCHEMA_LOCK) that are more than $1 seconds old. If a
# client goes silent in the middle of a batch, no server timeout applies, and its locks would stay held.
_END_ABANDONED = f"""
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (0, {SCHEMA_LOCK}, 1) AND mode = 'ShareLock'
AND granted AND datname = current_database() AND xact_start < now() - $1 * interval '1 second'"""
ABANDONED_SECONDS = 15


def connect(url: str) -> psycopg.Connection[Any]:
    """Open a connection. Options in the URL override our default timeouts."""
    parsed = make_url(url).difference_update_query(_IGNORED_URL_OPTIONS)
    _, given = psycopg_dialect.dialect().create_connect_args(parsed)  # type: ignore[no-untyped-call]
    defaults = {
        "connect_timeout": max(2, int(deadline.left(CONNECT_SECONDS))),  # libpq's minimum is 2 seconds
        "tcp_user_timeout": 10_000,  # milliseconds
    }
    options = defaults | given | {"client_encoding": "utf8"}
    return psycopg.connect(prepare_threshold=None, **options)


class PostgresqlConnection(Connection):
    """A connection that stays in libpq's pipeline mode."""

    def __init__(self, url: str) -> None:
        try:
            self._connection = connect(url)
        except psycopg.Error as error:
            raise StoreUnavailable(str(error).partition("\n")[0]) from None
        self._pq = self._connection.pgconn  # libpq's own connection
        self._values = Transformer(self._connection)  # converts values to and from PostgreSQL's format
        self._pq.enter_pipeline_mode()

    @property
    def usable(self) -> bool:
        """Whether the server is still there.

        An idle connection's socket is readable only if the server has hung up.
        """
        return not self._poll(select.POLLIN, seconds=0)

    def close(self) -> None:
        """Close the connection, which rolls back any open transaction."""
        self._connection.close()

    def send(self, batch: Batch) -> None:
        """Run the batch in one round trip, and give each query its result."""
        opening = _BEGIN if batch.begins else []
        statements = [*opening, *map(_statement, batch.steps)]
        if batch.end:
            statements.append((batch.end, ()))
        try:
            results = self._exchange(statements)
        except (psycopg.OperationalError, TimeoutError) as error:
            raise ConnectionLost(str(error).partition("\n")[0], certain=batch.end != "COMMIT") from None
        for result in results:
            if result.status == pq.ExecStatus.FATAL_ERROR:
                raise self._error(result, in_commit=bool(batch.end) and result is results[-1])
        for step, result in zip(batch.steps, results[len(opening) :], strict=False):
            if isinstance(step, Query):
                self._values.set_pgresult(result)
                columns = ((result.fname(n) or b"").decode() for n in range(result.nfields))
                rows = self._values.load_rows(0, result.ntuples, tuple)
                step.answer(columns, rows, result.command_tuples or 0)

    def _error(self, failure: pq.abc.PGresult, *, in_commit: bool) -> Exception:
        """Turn a failed result into an exception, without the error's detail, which can quote a row."""
        state = (failure.error_field(pq.DiagnosticField.SQLSTATE) or _CONNECTION_ERROR.encode()).decode()
        words = (failure.error_field(pq.DiagnosticField.MESSAGE_PRIMARY) or b"").decode(errors="replace")
        if not state.startswith(_TRANSIENT):
            return psycopg.DatabaseError(f"{state} {words}")
        if state == _LOCK_TIMEOUT:  # the lock's holder may be an abandoned transaction
            with suppress(psycopg.OperationalError, TimeoutError):
                self._exchange([("ROLLBACK", ()), (_END_ABANDONED, [ABANDONED_SECONDS])])
        # `certain` means that nothing was committed. That is unknown if the COMMIT itself failed, or after a
        # connection error, which a pooler may report for a batch that the server went on to commit.
        return StoreUnavailable(
            f"{state} {words}", certain=not (in_commit or state.startswith(_CONNECTION_ERROR))
        )

    def _exchange(self, statements: Sequence[Statement]) -> list[pq.abc.PGresult]:
        """Send the statements and wait for their results. Raises TimeoutError if the server goes silent."""
        give_up_at = time.monotonic() + deadline.left(SILENCE_SECONDS)
        results: list[pq.abc.PGresult] = []

        def wait(events: int) -> None:
            if not self._poll(events, give_up_at - time.monotonic()):
                raise TimeoutError("the database has gone silent")
            self._pq.consume_input()

        for sql, values in statements:
            dumped = self._values.dump_sequence(values, [PyFormat.TEXT] * len(values))
            self._pq.send_query_params(sql.encode(), dumped, self._values.types)
        self._pq.pipeline_sync()
        while self._pq.flush():  # nonzero while some data is still unsent
            wait(select.POLLIN | select.POLLOUT)
        while self._pq.status == pq.ConnStatus.OK:
            if self._pq.is_busy():
                wait(select.POLLIN)
                continue
            result = self._pq.get_result()
            if result is None:
                continue  # between two statements
            if result.status == pq.ExecStatus.PIPELINE_SYNC:  # the end of the batch
                return results
            results.append(result)
        raise psycopg.OperationalError("the connection is lost")

    def _poll(self, events: int, seconds: float) -> bool:
        poller = select.poll()
        poller.register(self._pq.socket, events)
        return bool(poller.poll(max(0, seconds) * 1000))


def _statement(step: Query | Lock) -> Statement:
    """Return the SQL and the parameters for one step of a batch."""
    if isinstance(step, Lock):
        # An advisory lock is identified by two signed 32-bit numbers: here a kind and a hash of the name.
        # Spaces have a kind of their own, so that a hash collision with a person's lock can't upset the
        # locking order.
        kind = SCHEMA_LOCK + 1 if step.name.startswith("spaces/") else SCHEMA_LOCK
        name_hash = zlib.crc32(step.name.encode()) >> 1  # 31 bits, to fit a signed number
        return "SELECT pg_advisory_xact_lock($1, $2)", (kind, name_hash)
    return step.in_dialect(_DIALECT)
