"""Stores facts about each Chat space.

They are whether people outside the organisation may join it, which CX Agent Studio app it has chosen to talk
about, and whether Chat has recently refused streams (messages that grow as they are written) there.
"""

from sqlalchemy import bindparam, select

from bridge.store.database import SqlTransaction
from bridge.store.statements import upsert
from bridge.store.tables import PROJECT, spaces, stream_refusals

REFUSAL_SECONDS = 600  # how long after a refusal no stream is tried

_OUTSIDERS = select(spaces.c.outsiders).where(spaces.c.space == bindparam("space"))
_APP = select(spaces.c.app).where(spaces.c.space == bindparam("space"))
_NOTE_OUTSIDERS = upsert(spaces, "outsiders")
_CHOOSE_APP = upsert(spaces, "app")
_NOTE_REFUSAL = upsert(stream_refusals, "reason", "until")
_REFUSAL = select(stream_refusals.c.reason).where(
    (stream_refusals.c.scope == bindparam("space")) | (stream_refusals.c.scope == PROJECT),
    stream_refusals.c.until > bindparam("now"),
)


def allows_outsiders(tx: SqlTransaction, space: str) -> bool | None:
    """Return whether people outside the organisation may join the space, or None if that is unknown."""
    known: bool | None = tx.run(_OUTSIDERS, space=space).scalar()
    return known


def note_outsiders(tx: SqlTransaction, space: str, outsiders: bool) -> None:
    """Record whether people outside the organisation may join the space."""
    tx.run(_NOTE_OUTSIDERS, space=space, created_at=tx.now, outsiders=outsiders)


def app_for(tx: SqlTransaction, space: str, apps: tuple[str, ...]) -> str:
    """Return the app for a new conversation: the space's choice if it is in `apps`, or else the first."""
    chosen = tx.run(_APP, space=space).scalar() if len(apps) > 1 else None
    return str(chosen) if chosen in apps else apps[0]


def choose_app(tx: SqlTransaction, space: str, app: str) -> None:
    """Record which app the space's new conversations are about."""
    tx.run(_CHOOSE_APP, space=space, created_at=tx.now, app=app)


def stream_refusal(tx: SqlTransaction, space: str) -> str | None:
    """Return why Chat has recently refused streams in this space or in the whole project, if it has."""
    reason: str | None = tx.run(_REFUSAL, space=space, now=tx.now).scalar()
    return reason


def read_stream_refusal_ahead(tx: SqlTransaction, space: str) -> None:
    """Queue the query of `stream_refusal` now, so that calling it later needs no extra round trip."""
    tx.read_ahead(_REFUSAL, space=space, now=tx.now)


def note_stream_refusal(tx: SqlTransaction, scope: str, reason: str) -> None:
    """Record that Chat refused a stream, so that none is tried for a while. `scope` is a space or PROJECT."""
    tx.run_last(_NOTE_REFUSAL, scope=scope, reason=reason, until=tx.now + REFUSAL_SECONDS)
