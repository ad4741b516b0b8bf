"""Remembers that Chat refused a message because a Workspace administrator has restricted the app.

A restriction usually covers the whole organisation, but it can cover only some of its people. So there are
two rows: one for the space where the write was refused, and one that marks every space as possibly
restricted. Both are kept in the `stream_refusals` table, under scopes that start with "restricted".
"""

from sqlalchemy import bindparam, delete, select

from bridge.base.values import derived_id
from bridge.store.database import SqlTransaction
from bridge.store.statements import Query, upsert
from bridge.store.tables import stream_refusals

KEPT_SECONDS = 30 * 86_400

_ANYWHERE = "restricted"  # the scope of the row that applies to every space
_SCOPE = stream_refusals.c.scope
# The parameter `here` is the scope of one space's row, from `_scope_of`.
_APPLIES = (bindparam("here") == _SCOPE) | (_SCOPE == _ANYWHERE)
_FIND = select(_SCOPE).where(_APPLIES)
_NOTE = upsert(stream_refusals, "reason", "until")
_CLEAR = delete(stream_refusals).where(_APPLIES | (bindparam("space") == _SCOPE))


def find(tx: SqlTransaction, space: str) -> Query:
    """Queue a read whose result has a row if writes to this space may be restricted."""
    return tx.run(_FIND, here=_scope_of(space))


def note(tx: SqlTransaction, space: str, *, warn_other_spaces: bool) -> None:
    """Record that Chat refused a write to this space.

    `warn_other_spaces` also sets the row for all spaces.
    """
    until = tx.now + KEPT_SECONDS
    tx.run_last(_NOTE, scope=_scope_of(space), reason="", until=until)
    if warn_other_spaces:
        tx.run_last(_NOTE, scope=_ANYWHERE, reason="", until=until)


def clear(tx: SqlTransaction, space: str) -> None:
    """Delete this space's row and the row for all spaces.

    This also deletes any note that Chat refuses streamed messages in the space, since the restriction would
    have caused that too.
    """
    tx.run_last(_CLEAR, here=_scope_of(space), space=space)


def _scope_of(space: str) -> str:
    """Return the scope of a space's row.

    It holds only a digest, since the row can outlive the app's membership of the space.
    """
    return f"restricted {derived_id(space)}"
