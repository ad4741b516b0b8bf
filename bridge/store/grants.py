"""Stores people's OAuth grants, and the sign-ins that they have begun but not finished ("attempts").

Both are encrypted before they get here, which is what `sealed` means. `user` is a person's id in Chat.
Setting `tx.needs_erasure` has the database wipe any leftover copy of a replaced or deleted token.
"""

from dataclasses import dataclass

from sqlalchemy import bindparam, delete, insert, select, update

from bridge.base.values import derived_id
from bridge.store.database import SqlTransaction
from bridge.store.statements import upsert
from bridge.store.tables import grants, sign_ins

ATTEMPT_SECONDS = 15 * 60  # how long a person has to finish signing in


@dataclass(frozen=True)
class Grant:
    """A person's permission for the bridge to call Google as them."""

    person: str
    sealed: str  # the encrypted refresh token
    files: bool  # whether the grant includes the OAuth scope that is needed for files in Cloud Storage
    created_at: float
    email: str | None  # version 0.1 stored none, so this can be None until the person comes back
    used_at: float | None
    disallowed_at: float | None  # since when BRIDGE_ALLOW has excluded the person; the column is `barred_at`


_OF_USER = grants.c.person == bindparam("user")
_FIND = select(grants).where(_OF_USER)
_UPDATE = update(grants).where(_OF_USER)
_SAVE = upsert(grants, "sealed", "files", "created_at", "email", "used_at")
_RESEAL = _UPDATE.where(grants.c.sealed == bindparam("old"))


def find(tx: SqlTransaction, user: str) -> Grant | None:
    """Return the person's grant, if they have one."""
    row = tx.run(_FIND, user=user).first()
    return Grant(*row) if row else None


def find_all(tx: SqlTransaction) -> list[Grant]:
    """Return everyone's grants."""
    return [Grant(*row) for row in tx.run(select(grants).order_by(grants.c.person))]


def save(tx: SqlTransaction, user: str, email: str, sealed: str, *, files: bool) -> None:
    """Store a person's grant, in place of any earlier one."""
    tx.needs_erasure = True
    tx.run(_SAVE, person=user, email=email, sealed=sealed, files=files, created_at=tx.now, used_at=tx.now)


def note_use(tx: SqlTransaction, user: str, email: str) -> None:
    """Record that the grant was used just now, and the person's current email."""
    tx.run(_UPDATE, user=user, email=email, used_at=tx.now)


def set_disallowed_since(tx: SqlTransaction, user: str, since: float | None) -> None:
    """Record since when the BRIDGE_ALLOW setting has excluded the person, or None if it includes them."""
    tx.run(_UPDATE, user=user, barred_at=since)


def reseal(tx: SqlTransaction, user: str, old: str, sealed: str) -> None:
    """Replace a grant's encrypted token `old` with `sealed`, the same token encrypted with a newer key.

    This does nothing if the person has signed out, or signed in again, since `old` was read.
    """
    tx.needs_erasure = True
    tx.run(_RESEAL, user=user, old=old, sealed=sealed)


def drop(tx: SqlTransaction, user: str) -> None:
    """Delete the person's grant."""
    tx.needs_erasure = True
    tx.run(delete(grants).where(grants.c.person == user))


def add_attempt(tx: SqlTransaction, state: str, sealed: str) -> None:
    """Store a sign-in that has begun, under a digest of its OAuth `state`."""
    digest = derived_id(state, length=64)
    tx.run(insert(sign_ins), digest=digest, sealed=sealed, until=tx.now + ATTEMPT_SECONDS)


def take_attempt(tx: SqlTransaction, state: str) -> str | None:
    """Delete a sign-in that had begun, and return its encrypted details unless it is unknown or expired."""
    this = sign_ins.c.digest == derived_id(state, length=64)
    row = tx.run(delete(sign_ins).where(this).returning(sign_ins.c.sealed, sign_ins.c.until)).first()
    return str(row.sealed) if row and row.until > tx.now else None
