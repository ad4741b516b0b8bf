"""Sessions, and the conversations that point to them."""

import re
from typing import Any

from sqlalchemy import Text, bindparam, delete, exists, func, insert, select, update

from bridge.assistant.history import Baseline
from bridge.base.values import derived_id
from bridge.model.sessions import Session
from bridge.store import people
from bridge.store.database import SqlTransaction
from bridge.store.statements import Query
from bridge.store.tables import conversations, notices, sessions, turns
from bridge.store.turns import BASELINE

_THIS = sessions.c.name == bindparam("session")
_HERE = conversations.c.place == bindparam("place")
_FIND = select(sessions).where(_THIS)
_AT = select(sessions).join_from(conversations, sessions).where(_HERE, ~sessions.c.removed)
_UPDATE = update(sessions).where(_THIS)
_INSERT, _POINT, _LEAVE = insert(sessions), insert(conversations), delete(conversations).where(_HERE)
_CONTRIBUTOR = bindparam("contributor", type_=Text)
_ADD_CONTRIBUTOR = _UPDATE.values(
    voices=func.replace(sessions.c.voices, _CONTRIBUTOR, "", type_=Text) + _CONTRIBUTOR
)
_DROP_IF_REMOVED = delete(sessions).where(_THIS, sessions.c.removed)
_WITH_WORK_LEFT = (
    select(sessions.c.name, sessions.c.space)
    .where(
        sessions.c.owner == bindparam("owner"),
        ~sessions.c.removed,
        exists().where(turns.c.session == sessions.c.name, turns.c.request.is_not(None))
        | exists().where(notices.c.session == sessions.c.name, notices.c.live),
    )
    .order_by(sessions.c.name)
)


def _session(row: Any) -> Session:
    columns = row._asdict()
    del columns["suggested"]
    columns["contributors"] = tuple(re.findall("<(.*?)>", columns.pop("voices")))
    columns["baseline"] = BASELINE.validate_json(row.baseline) if row.baseline else None
    return Session(**columns)


def find(tx: SqlTransaction, session: str) -> Session | None:
    row = tx.run(_FIND, session=session).first()
    return _session(row) if row else None


def home(tx: SqlTransaction, session: str) -> Query:
    """Its `space` and its `owner`."""
    return tx.run(_FIND, session=session)


def at(tx: SqlTransaction, place: str) -> Session | None:
    row = tx.run(_AT, place=place).first()
    return _session(row) if row else None


def with_work_left(tx: SqlTransaction, owner: str) -> dict[str, str]:
    """Those of theirs that still hold a request or a notice. Each one's space, by its name."""
    return dict(iter(tx.run(_WITH_WORK_LEFT, owner=owner)))


def begun_in(tx: SqlTransaction, space: str, owner: str) -> list[Session]:
    """Most recently used first."""
    theirs = (sessions.c.space == space) & (sessions.c.owner == owner)
    here = select(sessions).where(theirs, sessions.c.used, ~sessions.c.removed)
    return [_session(row) for row in tx.run(here.order_by(sessions.c.active_at.desc()).limit(100))]


def new_name(app: str, *seed: object) -> str:
    return f"{app}/assistantSessions/chat-{derived_id(*seed, length=32)}"


def add(tx: SqlTransaction, name: str, *, space: str, starter: str, owner: str, names_thread: bool) -> None:
    who = {"starter": starter, "owner": owner}
    tx.run(_INSERT, name=name, space=space, **who, names_thread=names_thread, active_at=tx.now)


def point(tx: SqlTransaction, place: str, session: str | None) -> None:
    tx.run(_LEAVE, place=place)
    if session:
        tx.run(_POINT, place=place, session=session)


def change(tx: SqlTransaction, session: str, **values: str | float) -> None:
    tx.run(_UPDATE, session=session, **values)


def note_request(tx: SqlTransaction, session: str, baseline: Baseline | None) -> None:
    stored = BASELINE.dump_json(baseline).decode() if baseline else None
    tx.run(_UPDATE, session=session, used=True, baseline=stored)


def add_contributor(tx: SqlTransaction, session: str, person: str) -> None:
    """Note that the session has had this person's words. `person` is an email or a user's id."""
    tx.run(_ADD_CONTRIBUTOR, session=session, contributor=f"<{person.lower()}>")


def contributors(tx: SqlTransaction, session: str, asker: str) -> tuple[str, ...]:
    """Return the asker's email with the session's contributors, and the email of each id that we know."""
    found = find(tx, session)
    noted = found.contributors if found else ()
    by_id = people.known(tx, [each for each in noted if "@" not in each])
    return tuple(sorted({asker.lower(), *noted, *(person.email for person in by_id.values())}))


def clear_contributors(tx: SqlTransaction, session: str) -> None:
    tx.run(_UPDATE, session=session, voices="")


def drop_if_removed(tx: SqlTransaction, session: str) -> None:
    tx.run(_DROP_IF_REMOVED, session=session)
