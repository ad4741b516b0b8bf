"""Stores turns and their progress.

A turn is one request to the assistant, with its answer. Turns queue in a session, which is one conversation
with the assistant. A turn's anchor is the Chat message that it replies to, its baseline marks the end of the
session's history before its request, and its ending says how it finished. The request's text is deleted when
the turn finishes, unless the person may still retry it.

A worker changes a turn only after calling `jobs.hold` in the same transaction, which checks that no other
worker has taken the session over.
"""

from dataclasses import astuple, fields, replace
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import bindparam, case, func, insert, null, select, update

from bridge.assistant.history import Baseline
from bridge.base.logs import current_trace
from bridge.model.people import Origin
from bridge.model.turns import Request, Turn, TurnKind
from bridge.store.database import SqlTransaction
from bridge.store.tables import sessions, turns

_REQUEST = TypeAdapter(Request)
BASELINE = TypeAdapter(Baseline)
# The columns for `Origin`'s fields, in their order.
_ORIGIN = ("space", "thread", "place", "anchor", "asker", "asker_name", "asker_email")
# The fields of `Turn` that are copied unchanged from the columns of the same name.
_PLAIN_FIELDS = {field.name for field in fields(Turn)} - {"origin", "request", "finished", "baseline"}

_OPEN = turns.c.finished_at.is_(None)
_HAS_ID = turns.c.id == bindparam("turn")
_BY_ID = select(turns).where(_HAS_ID)
_UNFINISHED = select(turns).where(turns.c.session == bindparam("session"), _OPEN).order_by(turns.c.position)
_RUNNING = select(turns).where(turns.c.space == bindparam("space"), _OPEN, turns.c.started_at.is_not(None))
_INTERRUPTIONS = select(turns.c.stop, sessions.c.removed).join_from(turns, sessions).where(_HAS_ID)
_LAST_MESSAGE = (
    select(turns.c.anchor, turns.c.thread)
    .where(
        turns.c.asker == bindparam("asker"),
        turns.c.place == bindparam("place"),
        turns.c.kind == TurnKind.MESSAGE,
    )
    .order_by(turns.c.position.desc())
    .limit(1)
)
_INSERT = insert(turns)
_UPDATE = update(turns).where(_HAS_ID)
_SENDING = _UPDATE.where(~turns.c.stop, _OPEN)
# Keeps the request only if a Retry button is offered and has not been used.
_FINISH = _UPDATE.values(
    request=case((bindparam("retry") & ~turns.c.repeated, turns.c.request), else_=null()), shown=None
)


def _turn(row: Any) -> Turn:
    """Build a Turn from a row of the `turns` table."""
    return Turn(
        origin=Origin(*(getattr(row, name) for name in _ORIGIN)),
        request=_REQUEST.validate_json(row.request) if row.request else None,
        finished=row.finished_at is not None,
        baseline=BASELINE.validate_json(row.baseline) if row.baseline else None,
        **{name: getattr(row, name) for name in _PLAIN_FIELDS},
    )


def _json_columns(request: Request | None, baseline: Baseline | None) -> dict[str, str | None]:
    return {
        "request": _REQUEST.dump_json(request, by_alias=True).decode() if request else None,
        "baseline": BASELINE.dump_json(baseline).decode() if baseline else None,
    }


def add(tx: SqlTransaction, turn: Turn) -> None:
    """Store a new turn at the end of its session's queue."""
    # The request keeps the current trace id, so that the worker's log lines are grouped with the webhook's.
    request = replace(turn.request, trace=current_trace.get()) if turn.request else None
    origin_columns = dict(zip(_ORIGIN, astuple(turn.origin), strict=True))
    tx.run(
        _INSERT,
        id=turn.id,
        session=turn.session,
        kind=turn.kind,
        asked_at=turn.asked_at,
        received_at=tx.now,
        **origin_columns,
        **_json_columns(request, turn.baseline),
    )


def find(tx: SqlTransaction, turn: str) -> Turn | None:
    """Return the turn with that id, if it is stored."""
    row = tx.run(_BY_ID, turn=turn).first()
    return _turn(row) if row else None


def unfinished(tx: SqlTransaction, session: str) -> list[Turn]:
    """Return the session's running and waiting turns, in order."""
    return [_turn(row) for row in tx.run(_UNFINISHED, session=session)]


def current_or_next(tx: SqlTransaction, session: str) -> Turn | None:
    """Return the session's running turn, or else the next one.

    Its request and baseline are left out, so this works even if their stored JSON can't be read.
    """
    rows = list(tx.run(_UNFINISHED, session=session))
    running = [row for row in rows if row.started_at is not None]
    row = next(iter(running or rows), None)
    return _turn(row._replace(request=None, baseline=None)) if row else None


def repeatable(tx: SqlTransaction, session: str, ending: str) -> list[Turn]:
    """Return the session's turns that had that ending and whose request is still stored, in order."""
    ended = (turns.c.session == session) & (turns.c.ending == ending) & turns.c.request.is_not(None)
    ended &= turns.c.finished_at.is_not(None)
    return [_turn(row) for row in tx.run(select(turns).where(ended).order_by(turns.c.position))]


def running_in(tx: SqlTransaction, space: str) -> list[Turn]:
    """Return the turns that are running in a space."""
    return [_turn(row) for row in tx.run(_RUNNING, space=space)]


def any_ended_since(tx: SqlTransaction, session: str, time: float) -> bool:
    """Return whether any of the session's turns finished after that time."""
    ended = select(turns.c.id).where(turns.c.session == session, turns.c.finished_at > time).limit(1)
    return tx.run(ended).first() is not None


def last_message(tx: SqlTransaction, asker: str, conversation_key: str) -> tuple[str, str] | None:
    """Return the name and the thread of the person's latest message in a conversation, if there is one."""
    row = tx.run(_LAST_MESSAGE, asker=asker, place=conversation_key).first()
    return (row.anchor, row.thread) if row else None


def count_by_status(tx: SqlTransaction, failures: list[str], *, seconds: float) -> list[int]:
    """Return three counts: running turns, waiting turns, and turns that failed in the last `seconds`.

    `failures` lists the endings that count as failed.
    """
    failed = (turns.c.finished_at > tx.now - seconds) & turns.c.ending.in_(failures)
    groups = (_OPEN & turns.c.started_at.is_not(None), _OPEN & turns.c.started_at.is_(None), failed)
    counts = [tx.run(select(func.count()).where(group)) for group in groups]
    return [count.scalar() for count in counts]


def start(tx: SqlTransaction, turn: str) -> None:
    """Record that a worker has begun the turn."""
    tx.run(_UPDATE, turn=turn, started_at=tx.now)


def interruptions(tx: SqlTransaction, turn: str) -> tuple[bool, bool]:
    """Return whether the turn has been stopped, and whether its session has been removed."""
    row = tx.run(_INTERRUPTIONS, turn=turn).first()
    return row.stop, row.removed


def save(tx: SqlTransaction, turn: str, shown: str, ending: str | None) -> None:
    """Store `shown`, the JSON that says how much of the answer Chat shows, and the ending if it is known."""
    tx.run(_UPDATE, turn=turn, shown=shown, ending=ending)


def set_ending(tx: SqlTransaction, turn: str, ending: str) -> None:
    """Store the turn's ending, before the last of its answer is written to Chat."""
    tx.run(_UPDATE, turn=turn, ending=ending)


def begin_sending(tx: SqlTransaction, turn: str, request: Request, baseline: Baseline | None) -> bool:
    """Mark the request as sent, so that nobody sends it again.

    Returns False if the turn was stopped first.
    """
    return bool(tx.run(_SENDING, turn=turn, sent=True, **_json_columns(request, baseline)).rowcount)


def drop_anchor(tx: SqlTransaction, turn: str) -> None:
    """Forget the message that the turn replies to, so that later turns don't try it either."""
    tx.run(_UPDATE, turn=turn, anchor="")


def undo_sending(tx: SqlTransaction, turn: str) -> None:
    """Mark the request as not sent, once it is certain that the assistant didn't take it."""
    tx.run(_UPDATE, turn=turn, sent=False)


def mark_repeated(tx: SqlTransaction, turn: Turn) -> None:
    """Record that the turn's Retry button has been used, and delete its request if the turn has finished."""
    if turn.finished:
        tx.run(_UPDATE, turn=turn.id, repeated=True, request=None)
    else:
        tx.run(_UPDATE, turn=turn.id, repeated=True)


def finish(tx: SqlTransaction, turn: str, ending: str, *, retry: bool) -> None:
    """Mark the turn as finished. Its request is deleted, unless `retry` says that it has a Retry button."""
    tx.needs_erasure = True
    tx.run(_FINISH, turn=turn, ending=ending, finished_at=tx.now, retry=retry)
