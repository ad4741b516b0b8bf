"""Requests to stop. Each is stored on one turn, so it can't reach a later one."""

from sqlalchemy import bindparam, insert, select, update

from bridge.store.database import SqlTransaction
from bridge.store.statements import Query
from bridge.store.tables import streams, turns

_STREAM = select(streams.c.turn, streams.c.stop).where(streams.c.name == bindparam("stream"))
_UPDATE_STREAM = update(streams).where(streams.c.name == bindparam("stream"))
_STOPPED = select(turns.c.id).where(turns.c.finished_at.is_(None), turns.c.stop)
_INSERT_STREAM = insert(streams)
_STOP = update(turns).where(turns.c.id == bindparam("turn"), turns.c.finished_at.is_(None)).values(stop=True)


def stop_turn(tx: SqlTransaction, turn: str) -> bool:
    return bool(tx.run(_STOP, turn=turn).rowcount)


def stopped_turns(tx: SqlTransaction) -> Query:
    return tx.run(_STOPPED)


def stop_stream(tx: SqlTransaction, stream: str) -> str | None:
    """Returns the turn that this stops, if it is known and still running."""
    row = tx.run(_STREAM, stream=stream).first()
    if row is None:
        _insert(tx, stream, turn=None, stop=True)
    return row.turn if row and row.turn and stop_turn(tx, row.turn) else None


def register_stream(tx: SqlTransaction, stream: str, turn: str) -> bool:
    """Returns whether a Stop for the stream came first."""
    row = tx.run(_STREAM, stream=stream).first()
    if row is None:
        _insert(tx, stream, turn=turn, stop=False)
        return False
    tx.run(_UPDATE_STREAM, stream=stream, turn=turn)
    return bool(row.stop) and stop_turn(tx, turn)


def is_registered(tx: SqlTransaction, stream: str) -> bool:
    row = tx.run(_STREAM, stream=stream).first()
    return bool(row and row.turn)


def has_streamed(tx: SqlTransaction, space: str) -> bool:
    """Whether a stream of ours may have been opened here lately."""
    lately = (streams.c.space == space) & streams.c.turn.is_not(None) & (streams.c.created_at > tx.now - 600)
    return tx.run(select(streams.c.name).where(lately).limit(1)).first() is not None


def space_of(stream: str) -> str:
    return stream.partition("/streamMessages/")[0]


def _insert(tx: SqlTransaction, stream: str, *, turn: str | None, stop: bool) -> None:
    tx.run(_INSERT_STREAM, name=stream, space=space_of(stream), turn=turn, stop=stop, created_at=tx.now)
