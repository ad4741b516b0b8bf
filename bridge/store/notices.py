"""Stored notices. Their space's lock makes it safe to read one and write it back."""

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import bindparam, delete, select

from bridge.notice.model import Approval, Delivery, Form, Notice, Operation, State
from bridge.store import jobs
from bridge.store.database import Transaction
from bridge.store.statements import Query, upsert
from bridge.store.tables import notices, sessions

_JSON = TypeAdapter(Notice)
_THIS = notices.c.id == bindparam("notice")
_FIND = select(notices.c.body).where(_THIS)
_HOME = (
    select(notices.c.space, sessions.c.owner, notices.c.body)
    .outerjoin_from(notices, sessions, notices.c.session == sessions.c.name)
    .where(_THIS)
)
_ALL_LIVE = select(notices.c.body).where(notices.c.live).order_by(notices.c.created_at, notices.c.id)
_LIVE = _ALL_LIVE.where(notices.c.session == bindparam("session"))
_LIVE_IN_SPACE = _ALL_LIVE.where(notices.c.space == bindparam("space"))
_SAVE, _DELETE = upsert(notices, "live", "body"), delete(notices).where(_THIS)


def parse(body: str) -> Notice | None:
    """None for one that a newer version has stored. It is left alone, for when that version is back."""
    try:
        return _JSON.validate_json(body)
    except ValidationError:
        return None


def find(tx: Transaction, notice: str) -> Notice | None:
    body = tx.run(_FIND, notice=notice).scalar() if notice else None
    return parse(body) if body else None


def home(tx: Transaction, notice: str) -> Query:
    """Its `space`, its session's `owner`, and its `body`."""
    return tx.run(_HOME, notice=notice)


def live(tx: Transaction, session: str) -> list[Notice]:
    return list(filter(None, map(parse, tx.run(_LIVE, session=session).scalars())))


def operations_in(tx: Transaction, space: str) -> list[Notice]:
    """Those that are being followed, oldest first."""
    here = map(parse, tx.run(_LIVE_IN_SPACE, space=space).scalars())
    return [n for n in here if n and isinstance(n.content, Operation) and n.state is State.OPEN]


def open_cards(tx: Transaction, session: str) -> list[Notice]:
    """Approvals and forms whose answer has yet to be sent."""
    return [
        n for n in live(tx, session) if isinstance(n.content, Approval | Form) and n.state is not State.CLOSED
    ]


def save(tx: Transaction, notice: Notice) -> None:
    tx.erases |= notice.content is None
    keys = {"id": notice.id, "session": notice.session, "space": notice.origin.space}
    body = _JSON.dump_json(notice).decode()
    tx.run(_SAVE, **keys, created_at=notice.created_at, live=notice.content is not None, body=body)


def change(tx: Transaction, notice: Notice) -> None:
    """Saves it, and has Chat brought up to date."""
    save(tx, notice)
    if notice.delivery is not Delivery.WAITING:
        jobs.schedule(tx, notice.id)


def drop(tx: Transaction, notice: str) -> None:
    tx.run(_DELETE, notice=notice)
