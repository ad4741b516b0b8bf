"""People's grants, and the sign-ins that are under way. Both arrive here sealed."""

from dataclasses import dataclass

from sqlalchemy import bindparam, delete, insert, select, update

from bridge.base.values import derived_id
from bridge.store.database import SqlTransaction
from bridge.store.statements import upsert
from bridge.store.tables import grants, sign_ins

ATTEMPT_SECONDS = 15 * 60


@dataclass(frozen=True)
class Grant:
    person: str
    sealed: str
    files: bool
    created_at: float
    email: str | None  # None until the person of a grant from the first schema comes back
    used_at: float | None
    barred_at: float | None


_THEIRS = grants.c.person == bindparam("user")
_FIND, _UPDATE = select(grants).where(_THEIRS), update(grants).where(_THEIRS)
_SAVE = upsert(grants, "sealed", "files", "created_at", "email", "used_at")
_RESEAL = _UPDATE.where(grants.c.sealed == bindparam("old"))


def find(tx: SqlTransaction, user: str) -> Grant | None:
    row = tx.run(_FIND, user=user).first()
    return Grant(*row) if row else None


def find_all(tx: SqlTransaction) -> list[Grant]:
    return [Grant(*row) for row in tx.run(select(grants).order_by(grants.c.person))]


def save(tx: SqlTransaction, user: str, email: str, sealed: str, *, files: bool) -> None:
    tx.erases = True
    tx.run(_SAVE, person=user, email=email, sealed=sealed, files=files, created_at=tx.now, used_at=tx.now)


def note_use(tx: SqlTransaction, user: str, email: str) -> None:
    tx.run(_UPDATE, user=user, email=email, used_at=tx.now)


def set_barred_since(tx: SqlTransaction, user: str, since: float | None) -> None:
    tx.run(_UPDATE, user=user, barred_at=since)


def reseal(tx: SqlTransaction, user: str, old: str, sealed: str) -> None:
    """Does nothing if they have signed out, or in again, meanwhile."""
    tx.erases = True
    tx.run(_RESEAL, user=user, old=old, sealed=sealed)


def drop(tx: SqlTransaction, user: str) -> None:
    tx.erases = True
    tx.run(delete(grants).where(grants.c.person == user))


def add_attempt(tx: SqlTransaction, state: str, sealed: str) -> None:
    digest = derived_id(state, length=64)
    tx.run(insert(sign_ins), digest=digest, sealed=sealed, until=tx.now + ATTEMPT_SECONDS)


def take_attempt(tx: SqlTransaction, state: str) -> str | None:
    this = sign_ins.c.digest == derived_id(state, length=64)
    row = tx.run(delete(sign_ins).where(this).returning(sign_ins.c.sealed, sign_ins.c.until)).first()
    return str(row.sealed) if row and row.until > tx.now else None
