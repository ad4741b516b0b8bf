"""Compiles SQLAlchemy statements for our own connections, and holds their results.

SQLAlchemy only builds the SQL. We run it ourselves, because SQLAlchemy can't send several statements in one
round trip. The compiled form is cached, so define a statement that runs often once, with `bindparam`.
"""

import functools
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ClauseElement, Dialect, Table, Update
from sqlalchemy import Insert as AnyInsert
from sqlalchemy.dialects.postgresql import Insert, insert
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.util import find_tables


@dataclass(frozen=True)
class Compiled:
    """A statement as SQL for one dialect."""

    sql: str
    names: Sequence[str]  # its parameters' names, in order
    fixed: Mapping[str, object]  # the values that are part of the statement, and columns' defaults


@functools.lru_cache(maxsize=300)
def _compile(statement: ClauseElement, keys: tuple[str, ...], dialect: Dialect) -> Compiled:
    """Compile a statement. `keys` are the names of the parameters that are given each time it runs."""
    compiler = statement.compile(dialect=dialect, column_keys=list(keys))
    assert isinstance(compiler, SQLCompiler)
    # This expands each IN list into one parameter for each value.
    state = compiler.construct_expanded_state(dict.fromkeys(keys))
    # SQLAlchemy fills in columns' Python defaults only when it runs an INSERT itself, so collect them here.
    defaults = {column.key: getattr(column.default, "arg", None) for column in compiler.insert_prefetch}
    return Compiled(state.statement, state.positiontup or (), dict(state.parameters) | defaults)


@functools.lru_cache(maxsize=50)
def _tables_in(statement: ClauseElement) -> frozenset[object]:
    return frozenset(find_tables(statement, check_columns=True))


@functools.cache
def _row_type(columns: tuple[str, ...]) -> Any:
    return namedtuple("Row", columns, rename=True)


class Query:
    """A queued statement. Reading its result sends it, together with all the others in the queue."""

    def __init__(self, statement: ClauseElement, given: dict[str, object], send: Callable[[], None]) -> None:
        """`given` holds the parameters' values, and `send` sends the transaction's queue."""
        self.statement, self.given, self._send = statement, given, send
        self._result: tuple[list[Any], int] | None = None

    def in_dialect(self, dialect: Dialect) -> tuple[str, list[object]]:
        """Return the SQL, and its parameters' values in order."""
        compiled = _compile(self.statement, tuple(self.given), dialect)
        values = {**compiled.fixed, **self.given}
        return compiled.sql, [values[name] for name in compiled.names]

    def is_outdated_by(self, change: ClauseElement) -> bool:
        """Return whether the statement `change` could alter this query's result.

        A DELETE always could, since it can cascade to other tables.
        """
        if isinstance(change, AnyInsert | Update):
            return change.table in _tables_in(self.statement)
        return True

    def answer(self, columns: Iterable[str], rows: Iterable[Sequence[object]], rowcount: int) -> None:
        """Store the result. The connection calls this."""
        row_type = _row_type(tuple(columns))
        self._result = ([row_type._make(row) for row in rows], rowcount)

    def _wait(self) -> tuple[list[Any], int]:
        if self._result is None:
            self._send()
        assert self._result is not None, "its transaction has failed"
        return self._result

    @property
    def rowcount(self) -> int:
        """How many rows the statement changed."""
        _, rowcount = self._wait()
        return rowcount

    def __iter__(self) -> Iterator[Any]:
        rows, _ = self._wait()
        return iter(rows)

    def first(self) -> Any:
        """Return the first row, or None."""
        return next(iter(self), None)

    def scalar(self) -> Any:
        """Return the first column of the first row, or None."""
        return next(iter(self.scalars()), None)

    def scalars(self) -> list[Any]:
        """Return the first column of every row."""
        return [row[0] for row in self]


def upsert(table: Table, *columns: str) -> Insert:
    """Build an insert that sets those columns if the key exists. SQLite shares PostgreSQL's syntax."""
    statement = insert(table)
    changes = {name: statement.excluded[name] for name in columns}
    return statement.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
