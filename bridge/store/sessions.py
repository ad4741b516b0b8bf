"""Sessions, and the conversations that point to them."""

import re
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Text, bindparam, delete, exists, func, insert, select, update

from bridge.assistant.history import Baseline
from bridge.base.values import derived_id
from bridge.store.database import Transaction
from bridge.store.statements import Query
from bridge.store.tables import conversations, notices, sessions, turns
from bridge.store.turns import BASELINE


@dataclass(frozen=True)
class Session:
    name: str
    space: str
    starter: str
    owner: str
    title: str
    names_thread: bool
    baseline: Baseline | None
    quiet_at: float | None
    suggested: str
    used: bool
    answered: bool
    removed: bool
    hold_until: float
    active_at: float
    voices: str

    @property
    def id(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def speakers(self) -> set[str]:
        return set(re.findall("<(.*?)>", self.voices))


_THIS = sessions.c.name == bindparam("session")
_HERE = conversations.c.place == bindparam("place")
_FIND = select(sessions).where(_THIS)
_AT = select(sessions).join_from(conversations, sessions).where(_HERE, ~sessions.c.removed)
_UPDATE = update(sessions).where(_THIS)
_INSERT, _POINT, _LEAVE = insert(sessions), insert(conversations), delete(conversations).where(_HERE)
_VOICE = bindparam("voice", type_=Text)
_ADD_VOICE = _UPDATE.values(voices=func.replace(sessions.c.voices, _VOICE, "", type_=Text) + _VOICE)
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
    baseline = BASELINE.validate_json(row.baseline) if row.baseline else None
    return replace(Session(**row._asdict()), baseline=baseline)


def find(tx: Transaction, session: str) -> Session | None:
    row = tx.run(_FIND, session=session).first()
    return _session(row) if row else None


def home(tx: Transaction, session: str) -> Query:
    """Its `space` and its `owner`."""
    return tx.run(_FIND, session=session)


def at(tx: Transaction, place: str) -> Session | None:
    row = tx.run(_AT, place=place).first()
    return _session(row) if row else None


def with_work_left(tx: Transaction, owner: str) -> dict[str, str]:
    """Those of theirs that still hold a request or a notice. Each one's space, by its name."""
    return dict(iter(tx.run(_WITH_WORK_LEFT, owner=owner)))


def begun_in(tx: Transaction, space: str, owner: str) -> list[Session]:
    """Most recently used first."""
    theirs = (sessions.c.space == space) & (sessions.c.owner == owner)
    here = select(sessions).where(theirs, sessions.c.used, ~sessions.c.removed)
    return [_session(row) for row in tx.run(here.order_by(sessions.c.active_at.desc()).limit(100))]


def new_name(app: str, *seed: object) -> str:
    return f"{app}/assistantSessions/chat-{derived_id(*seed, length=32)}"


def add(tx: Transaction, name: str, *, space: str, starter: str, owner: str, names_thread: bool) -> None:
    who = {"starter": starter, "owner": owner}
    tx.run(_INSERT, name=name, space=space, **who, names_thread=names_thread, active_at=tx.now)


def point(tx: Transaction, place: str, session: str | None) -> None:
    tx.run(_LEAVE, place=place)
    if session:
        tx.run(_POINT, place=place, session=session)


def change(tx: Transaction, session: str, **values: str | float) -> None:
    tx.run(_UPDATE, session=session, **values)


def note_request(tx: Transaction, session: str, baseline: Baseline | None) -> None:
    stored = BASELINE.dump_json(baseline).decode() if baseline else None
    tx.run(_UPDATE, session=session, used=True, baseline=stored)


def add_speaker(tx: Transaction, session: str, email: str) -> None:
    tx.run(_ADD_VOICE, session=session, voice=f"<{email.lower()}>")


def drop_if_removed(tx: Transaction, session: str) -> None:
    tx.run(_DROP_IF_REMOVED, session=session)
