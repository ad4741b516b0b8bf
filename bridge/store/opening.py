"""Opens the database that BRIDGE_DATABASE_URL names, or explains why it can't be opened."""

import os
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from sqlalchemy import Engine, NullPool, create_engine, exc, make_url

from bridge.base.errors import SetupError
from bridge.base.runtime import Runtime
from bridge.store import sqlite
from bridge.store.database import Database
from bridge.store.schema import UnknownSchema, migrate

MIGRATION_MINUTES = 10  # PostgreSQL's timeouts during a migration
DAMAGED = "restore it from a backup, or move it away and lose its conversations and unanswered messages"


def open_database(url: str, runtime: Runtime, *, check_only: bool = False) -> Database:
    """Open and migrate the database, or raise SetupError. With `check_only`, no new file is created."""
    # These two go in the error message, and are replaced below if the database is a SQLite file.
    where = "the database"
    fix = "Check its host, name, user and password, and that it is running."
    try:
        if not url.startswith("sqlite"):
            return _open_postgresql(url, runtime)
        path = Path(make_url(url).database or "")
        where = str(path.absolute())
        fix = "Name a SQLite file in a folder that exists and is writable."
        could_be_created = not path.exists() and os.access(path.parent, os.W_OK)
        if not (check_only and could_be_created):
            path.touch(mode=0o600)  # it holds people's questions while they wait
            with closing(sqlite3.connect(path)) as connection:
                if is_damaged(connection):
                    problem = f"{where} is damaged, or is not a SQLite database"
                    raise SetupError(f"BRIDGE_DATABASE_URL: {problem}. To go on, {DAMAGED}.")
            migrate(engine_for(url), "BEGIN IMMEDIATE")  # this statement locks other processes out
        return Database(partial(sqlite.SqliteConnection, str(path)), sqlite.POOL_SIZE, runtime)
    except (OSError, sqlite3.Error, exc.DBAPIError) as error:
        # An OSError has its message in `strerror`, and SQLAlchemy keeps the driver's error in `orig`.
        original = getattr(error, "orig", error)
        cause = getattr(error, "strerror", None) or str(original).splitlines()[0]
        raise SetupError(f"BRIDGE_DATABASE_URL: can't open {where} ({cause}). {fix}") from None
    except UnknownSchema:
        raise SetupError(
            f"BRIDGE_DATABASE_URL: {where} was written by another program, or by a newer chat-bridge that "
            "changed its tables. Upgrade chat-bridge, or name another database."
        ) from None


def engine_for(url: str) -> Engine:
    """Return a SQLAlchemy engine, which we use only to inspect and migrate the schema."""
    if url.startswith("sqlite"):
        connect = partial(sqlite.connect, make_url(url).database or "")
        return create_engine("sqlite://", creator=connect, poolclass=NullPool)
    from bridge.store import postgresql  # slow to import, and SQLite's users never need it

    creator = partial(postgresql.connect, url)
    return create_engine("postgresql+psycopg://", creator=creator, poolclass=NullPool)


def is_damaged(connection: sqlite3.Connection) -> bool:
    """Return whether a SQLite file is corrupt, or is not a database at all."""
    try:
        return bool(connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",))
    except sqlite3.OperationalError:
        raise  # the file is locked or unreadable, which doesn't mean that it is damaged
    except sqlite3.DatabaseError:
        return True


def _open_postgresql(url: str, runtime: Runtime) -> Database:
    """Migrate a PostgreSQL database, with every other instance locked out meanwhile, and open it."""
    from bridge.store import postgresql

    limits = ("statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout")
    migrate(
        engine_for(url),
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
        *(f"SET LOCAL {limit} = '{MIGRATION_MINUTES}min'" for limit in limits),
        f"SELECT pg_advisory_xact_lock({postgresql.SCHEMA_LOCK})",
    )
    return Database(partial(postgresql.PostgresqlConnection, url), postgresql.POOL_SIZE, runtime)
