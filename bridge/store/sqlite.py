"""Connects the store to SQLite. It runs one transaction at a time, so it needs none of the named locks."""

import sqlite3
from contextlib import suppress

from sqlalchemy.dialects import sqlite

from bridge.base.errors import StoreUnavailable
from bridge.store.connection import Batch, Connection
from bridge.store.statements import Query

POOL_SIZE = 1  # the pool's queue is fairer to waiting threads than SQLite's file lock

_DIALECT = sqlite.dialect()
# These errors mean that our statement is wrong, and not that the database is unavailable.
_BUGS = (sqlite3.IntegrityError, sqlite3.ProgrammingError, sqlite3.DataError)

sqlite3.register_converter("BOOLEAN", lambda stored: stored == b"1")


def connect(path: str) -> sqlite3.Connection:
    """Open the file, with the settings that the store relies on."""
    connection = sqlite3.connect(
        path, timeout=4, isolation_level=None, check_same_thread=False, detect_types=sqlite3.PARSE_DECLTYPES
    )
    # secure_delete: a message that we no longer keep must not linger in the file's free space.
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
    return connection


class SqliteConnection(Connection):
    """A connection to a SQLite file."""

    def __init__(self, path: str) -> None:
        try:
            self.raw = connect(path)
        except sqlite3.Error as error:
            raise StoreUnavailable(str(error)) from None

    def send(self, batch: Batch) -> None:
        """Run the batch, and give each query its result."""
        certain = True  # that nothing was committed, should an error occur
        try:
            if batch.begins:
                self.raw.execute("BEGIN IMMEDIATE")
            for step in batch.steps:
                if isinstance(step, Query):
                    cursor = self.raw.execute(*step.in_dialect(_DIALECT))
                    rows = cursor.fetchall()
                    step.answer((column[0] for column in cursor.description or ()), rows, cursor.rowcount)
            if batch.end:
                certain = False
                self.raw.execute(batch.end)
        except _BUGS:
            raise
        except sqlite3.Error as error:
            raise StoreUnavailable(str(error), certain=certain) from None

    def erase(self) -> None:
        """Empty the write-ahead log, where deleted rows linger.

        If the log is busy, a later call empties it.
        """
        with suppress(sqlite3.Error):
            self.raw.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Close the connection, which rolls back any open transaction."""
        self.raw.close()
