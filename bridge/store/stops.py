"""Stores requests to stop a turn, which is one request to the assistant with its answer.

Each request is a flag on that turn's row, so it can't stop a later turn.

An answer is written as a stream: a Chat message that grows, and has a Stop button of Chat's own. That
button's event names only the stream, and can arrive before Chat has told us the new stream's name. So
whichever comes first, the click or the name, inserts a row in `streams`, and the second finds it.
"""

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
    """Mark a turn as stopped, and return whether it was still unfinished."""
    return bool(tx.run(_STOP, turn=turn).rowcount)


def stopped_turns(tx: SqlTransaction) -> Query:
    """Queue a read of the ids of the turns that are marked as stopped but have not finished."""
    return tx.run(_STOPPED)


def stop_stream(tx: SqlTransaction, stream: str) -> str | None:
    """Stop the turn that is writing a stream, and return the turn's id if it was still running.

    If the stream is not known yet, the request is kept for `register_stream` to find.
    """
    row = tx.run(_STREAM, stream=stream).first()
    if row is None:
        _insert(tx, stream, turn=None, stop=True)
        return None
    if row.turn and stop_turn(tx, row.turn):
        return str(row.turn)
    return None


def register_stream(tx: SqlTransaction, stream: str, turn: str) -> bool:
    """Record which turn is writing a stream. If a Stop for it came first, stop the turn and return True."""
    row = tx.run(_STREAM, stream=stream).first()
    if row is None:
        _insert(tx, stream, turn=turn, stop=False)
        return False
    tx.run(_UPDATE_STREAM, stream=stream, turn=turn)
    return bool(row.stop) and stop_turn(tx, turn)


def is_registered(tx: SqlTransaction, stream: str) -> bool:
    """Return whether we know which turn wrote the stream."""
    row = tx.run(_STREAM, stream=stream).first()
    return bool(row and row.turn)


def has_streamed(tx: SqlTransaction, space: str) -> bool:
    """Return whether we have opened a stream in the space in the last ten minutes."""
    ten_minutes_ago = tx.now - 600
    lately = (
        (streams.c.space == space) & streams.c.turn.is_not(None) & (streams.c.created_at > ten_minutes_ago)
    )
    return tx.run(select(streams.c.name).where(lately).limit(1)).first() is not None


def space_of(stream: str) -> str:
    """Return the space that a stream's name is in."""
    return stream.partition("/streamMessages/")[0]


def _insert(tx: SqlTransaction, stream: str, *, turn: str | None, stop: bool) -> None:
    tx.run(_INSERT_STREAM, name=stream, space=space_of(stream), turn=turn, stop=stop, created_at=tx.now)
