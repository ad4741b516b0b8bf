"""Remembers that an administrator's restriction made Chat refuse a write.

A restriction usually covers the whole organisation, but it can cover only some of its people. So one row
warns every space, and another stays with the space that was refused. They share the table of stream refusals.
"""

from sqlalchemy import bindparam, delete, select

from bridge.base.values import derived_id
from bridge.store.database import SqlTransaction
from bridge.store.statements import Query, upsert
from bridge.store.tables import stream_refusals

KEPT_SECONDS = 30 * 86_400

_ANYWHERE = "restricted"
_SCOPE = stream_refusals.c.scope
_APPLIES = (bindparam("here") == _SCOPE) | (_SCOPE == _ANYWHERE)
_FIND = select(_SCOPE).where(_APPLIES)
_NOTE = upsert(stream_refusals, "reason", "until")
_CLEAR = delete(stream_refusals).where(_APPLIES | (bindparam("space") == _SCOPE))


def find(tx: SqlTransaction, space: str) -> Query:
    """Queue a read whose result has a row if writes to this space may be restricted."""
    return tx.run(_FIND, here=_scope_of(space))


def note(tx: SqlTransaction, space: str, *, warn_other_spaces: bool) -> None:
    """Record that a restriction refused a write to this space."""
    until = tx.now + KEPT_SECONDS
    tx.run_last(_NOTE, scope=_scope_of(space), reason="", until=until)
    if warn_other_spaces:
        tx.run_last(_NOTE, scope=_ANYWHERE, reason="", until=until)


def clear(tx: SqlTransaction, space: str) -> None:
    """Forget the restriction, and the refusal of streams that it caused in this space."""
    tx.run_last(_CLEAR, here=_scope_of(space), space=space)


def _scope_of(space: str) -> str:
    return f"restricted {derived_id(space)}"  # a digest, since the row can outlive the app's membership
