"""A notice is something that a turn leaves behind, and that changes later: by a click, or by time.

Like an answer, it has a wanted form and a shown one, and its job closes the difference. What it quotes is
wiped once its last form has been shown. Its space's lock makes it safe to read one and write it back.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import bindparam, delete, select

from bridge.base.values import Json, derived_id, from_json, to_json
from bridge.store import jobs
from bridge.store.database import Transaction
from bridge.store.statements import Query, upsert
from bridge.store.tables import notices, sessions
from bridge.store.turns import Origin, Turn

T = TypeVar("T")


class State(StrEnum):
    OPEN = "open"
    DECIDED = "decided"  # a turn that carries the answer is queued or running
    CLOSED = "closed"


class Delivery(StrEnum):
    WAITING = "waiting"  # for its turn's answer, which comes first
    DUE = "due"
    ATTEMPTED = "attempted"
    POSTED = "posted"
    REFUSED = "refused"  # in its full form, so only its outcome is posted
    OVER = "over"


@dataclass(frozen=True)
class Notice:
    id: str
    session: str  # or, for one that no turn left, a place or another name by which it is found
    turn: str
    origin: Origin
    created_at: float
    content: Json | None  # a feature's dataclass, which has a `kind`
    quote: str = ""  # the request that led to it
    state: State = State.OPEN
    outcome: str = ""
    reply: str = ""  # what the person wrote or chose
    look_at: float | None = None  # when it expires, or is polled
    delivery: Delivery = Delivery.WAITING
    shown: str = ""  # a digest
    unsure_until: float = 0  # an edit may still land until then, and undo a later one
    on: str = ""  # the answer's message, if it is a card on that and has no message of its own
    # A mirror shows a notice in another space too. It is stored with that notice, and follows it.
    mirrors: tuple[str, ...] = ()
    mirror_of: str = ""
    shown_in: str = ""

    @property
    def kind(self) -> str:
        return str(self.content["kind"]) if self.content else ""

    def shows_in(self, space: str) -> bool:
        return space == self.origin.space or derived_id(self.id, space) in self.mirrors

    def read(self, shape: type[T]) -> T:
        return from_json(shape, self.content)

    def holding(self, content: object) -> "Notice":
        return replace(self, content=to_json(content))

    def closed(self, outcome: str) -> "Notice":
        return replace(self, state=State.CLOSED, outcome=outcome, look_at=None)

    def placed(self, on: str) -> "Notice":
        """Ready to be shown, on that message or else in a new one."""
        delivery = Delivery.POSTED if on else Delivery.DUE
        return replace(self, on=on, delivery=delivery, shown="", unsure_until=0)

    def wiped(self) -> "Notice":
        return replace(self, content=None, quote="", reply="", delivery=Delivery.OVER)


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
_LIVE_SINCE = _ALL_LIVE.where(notices.c.created_at > bindparam("since"))
_LIVE_MENTIONING = _ALL_LIVE.where(notices.c.body.like(bindparam("pattern")))
_SAVE, _DELETE = upsert(notices, "live", "body", "created_at"), delete(notices).where(_THIS)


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
    return _originals(tx.run(_LIVE, session=session))


def open_in(tx: Transaction, space: str) -> list[Notice]:
    """Oldest first."""
    return [
        notice for notice in _originals(tx.run(_LIVE_IN_SPACE, space=space)) if notice.state is State.OPEN
    ]


def open_anywhere(tx: Transaction, since: float) -> list[Notice]:
    return [notice for notice in _originals(tx.run(_LIVE_SINCE, since=since)) if notice.state is State.OPEN]


def of_kind(tx: Transaction, kind: str) -> list[Notice]:
    """Return the notices of one kind in every space, oldest first."""
    mentioning = tx.run(_LIVE_MENTIONING, pattern=f'%"kind":"{kind}"%')  # spares parsing all the others
    return [notice for notice in _originals(mentioning) if notice.kind == kind]


def _originals(bodies: Query) -> list[Notice]:
    return [notice for notice in map(parse, bodies.scalars()) if notice and not notice.mirror_of]


def open_of(tx: Transaction, session: str, kind: str) -> list[Notice]:
    return [notice for notice in live(tx, session) if notice.kind == kind and notice.state is State.OPEN]


def new(tx: Transaction, turn: Turn, notice: str, content: object) -> Notice:
    return Notice(notice, turn.session, turn.id, turn.origin, tx.now, to_json(content) if content else None)


def follow_up(tx: Transaction, notice: Notice, on: str = "") -> None:
    """Has a new one shown. It is safe to repeat."""
    if find(tx, notice.id) is None:
        save(tx, notice.placed(on))
        jobs.schedule(tx, notice.id, notice.look_at)


def save(tx: Transaction, notice: Notice) -> None:
    tx.erases |= notice.content is None
    keys = {"id": notice.id, "session": notice.session, "space": notice.origin.space}
    body = _JSON.dump_json(notice).decode()
    tx.run(_SAVE, **keys, created_at=notice.created_at, live=notice.content is not None, body=body)


def change(tx: Transaction, notice: Notice) -> None:
    """Saves it, and has Chat brought up to date."""
    share(tx, notice)
    if notice.delivery is not Delivery.WAITING:
        jobs.schedule(tx, notice.id)


def share(tx: Transaction, notice: Notice) -> None:
    """Saves it, and has its mirrors brought up to date."""
    save(tx, notice)
    for each in filter(None, (find(tx, name) for name in notice.mirrors)):
        shared = {name: getattr(notice, name) for name in ("content", "quote", "state", "outcome", "reply")}
        change(tx, replace(each, **shared))


def mirrored_in(tx: Transaction, notice: Notice) -> list[str]:
    return [each.shown_in for name in notice.mirrors if (each := find(tx, name))]


def mirror(tx: Transaction, notice: Notice, spaces: list[str]) -> None:
    """Saves it, and has it shown in those spaces too."""
    ids = {derived_id(notice.id, space): space for space in spaces}
    for name, space in ids.items():
        follow_up(tx, replace(notice, id=name, mirror_of=notice.id, shown_in=space, mirrors=(), look_at=None))
    change(tx, replace(notice, mirrors=tuple(sorted({*notice.mirrors, *ids}))))


def tell(tx: Transaction, beside: Notice, sentence: str) -> None:
    """In a message of its own, which notifies."""
    told = Notice(derived_id(beside.id, sentence), beside.session, beside.turn, beside.origin, tx.now, None)
    follow_up(tx, told.closed(sentence))


def drop(tx: Transaction, notice: str) -> None:
    tx.run(_DELETE, notice=notice)
