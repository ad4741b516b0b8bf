"""A stored turn, and its progress. A worker changes one only after `jobs.hold`, in the same transaction."""

from dataclasses import asdict, dataclass, fields, replace
from enum import StrEnum
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import bindparam, case, func, insert, null, select, update

from bridge.assistant.history import Baseline
from bridge.base.logs import current_trace
from bridge.base.values import Json, derived_id
from bridge.store.database import Transaction
from bridge.store.tables import sessions, turns


class TurnKind(StrEnum):
    """A feature can add its own."""

    MESSAGE = "message"
    ANSWER = "answer"  # to a confirmation card
    REPORT = "report"  # of an operation's end
    RECALL = "recall"  # shows an earlier answer again


@dataclass(frozen=True)
class Origin:
    """Who asked, and where the reply goes."""

    space: str
    thread: str
    place: str
    anchor: str  # the message that a stream replies to; empty where streams can't work
    asker: str
    asker_name: str
    asker_email: str

    @property
    def conversation(self) -> str:
        return self.place.partition(" ")[0]  # with sign-in, a place also names its person

    @property
    def who(self) -> Json:
        """For an audit line."""
        return {"user": self.asker, "email": self.asker_email, "space": self.space}


@dataclass(frozen=True)
class StoredFile:
    content_name: str
    content_type: str
    source: str
    attachment_data_ref: dict[str, str]  # its `resource_name`


@dataclass(frozen=True)
class Request:
    message: str = ""
    files: tuple[StoredFile, ...] = ()
    context_token: str = ""  # sent only if this is the session's first request
    fields: Json | None = None  # the rest of the request's body
    card: str = ""  # the notice that this answers
    quote: str = ""  # what a card should quote, if not the message
    document: Json | None = None  # an object in Cloud Storage that the turn reads
    by_command: bool = False  # Chat may refuse a stream in reply to that
    asides: tuple[str, ...] = ()  # what the person must be told about how it was sent
    app: str = ""  # if it must be about that one
    voices: tuple[str, ...] = ()  # the emails or ids of those whose words it carries, besides its asker
    decider: str = ""  # the email of whoever answered the card
    crowded: bool = False  # its space was so busy that the webhook's reply acknowledged it
    trace: str = ""  # of the HTTP request that stored the turn, for its log lines

    @property
    def uses_storage(self) -> bool:
        return bool(self.files or self.document)

    @property
    def answer(self) -> Json:
        """To a card."""
        return dict((self.fields or {}).get("confirmationResponse", {}))

    @property
    def confirms(self) -> bool:
        return self.answer.get("confirmed") is True

    def digest(self, place: str) -> str:
        """The same for a question that is typed again there."""
        return derived_id(place, self.quote or self.message, [file.content_name for file in self.files])


@dataclass(frozen=True)
class Turn:
    id: str
    session: str
    kind: str
    origin: Origin
    request: Request | None
    asked_at: float
    received_at: float = 0
    started_at: float | None = None
    finished: bool = False
    sent: bool = False
    baseline: Baseline | None = None
    stop: bool = False
    repeated: bool = False
    shown: str | None = None
    ending: str | None = None

    def again(self, turn: str, kind: str, request: Request, asked_at: float) -> "Turn":
        return Turn(turn, self.session, kind, self.origin, request, asked_at, baseline=self.baseline)


_REQUEST, BASELINE = TypeAdapter(Request), TypeAdapter(Baseline)
_ORIGIN = [field.name for field in fields(Origin)]
_PLAIN = {field.name for field in fields(Turn)} - {"origin", "request", "finished", "baseline"}

_OPEN = turns.c.finished_at.is_(None)
_THIS = turns.c.id == bindparam("turn")
_BY_ID = select(turns).where(_THIS)
_UNFINISHED = select(turns).where(turns.c.session == bindparam("session"), _OPEN).order_by(turns.c.position)
_RUNNING = select(turns).where(turns.c.space == bindparam("space"), _OPEN, turns.c.started_at.is_not(None))
_INTERRUPTIONS = select(turns.c.stop, sessions.c.removed).join_from(turns, sessions).where(_THIS)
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
_UPDATE = update(turns).where(_THIS)
_SENDING = _UPDATE.where(~turns.c.stop, _OPEN)
_FINISH = _UPDATE.values(
    request=case((bindparam("retry") & ~turns.c.repeated, turns.c.request), else_=null()), shown=None
)


def _turn(row: Any) -> Turn:
    return Turn(
        origin=Origin(*(getattr(row, name) for name in _ORIGIN)),
        request=_REQUEST.validate_json(row.request) if row.request else None,
        finished=row.finished_at is not None,
        baseline=BASELINE.validate_json(row.baseline) if row.baseline else None,
        **{name: getattr(row, name) for name in _PLAIN},
    )


def _stored(request: Request | None, baseline: Baseline | None) -> dict[str, str | None]:
    return {
        "request": _REQUEST.dump_json(request).decode() if request else None,
        "baseline": BASELINE.dump_json(baseline).decode() if baseline else None,
    }


def add(tx: Transaction, turn: Turn) -> None:
    request = replace(turn.request, trace=current_trace.get()) if turn.request else None
    details = asdict(turn.origin) | _stored(request, turn.baseline)
    keys = {"id": turn.id, "session": turn.session, "kind": turn.kind}
    tx.run(_INSERT, **keys, asked_at=turn.asked_at, received_at=tx.now, **details)


def find(tx: Transaction, turn: str) -> Turn | None:
    row = tx.run(_BY_ID, turn=turn).first()
    return _turn(row) if row else None


def unfinished(tx: Transaction, session: str) -> list[Turn]:
    return [_turn(row) for row in tx.run(_UNFINISHED, session=session)]


def foremost(tx: Transaction, session: str) -> Turn | None:
    """The one that runs, or is next. It comes without its stored JSON, which may be what can't be read."""
    row = min(tx.run(_UNFINISHED, session=session), key=lambda row: row.started_at is None, default=None)
    return _turn(row._replace(request=None, baseline=None)) if row else None


def awaiting(tx: Transaction, session: str, ending: str) -> list[Turn]:
    """The turns that ended so, and whose request is still at hand."""
    ended = (turns.c.session == session) & (turns.c.ending == ending) & turns.c.request.is_not(None)
    ended &= turns.c.finished_at.is_not(None)
    return [_turn(row) for row in tx.run(select(turns).where(ended).order_by(turns.c.position))]


def running_in(tx: Transaction, space: str) -> list[Turn]:
    return [_turn(row) for row in tx.run(_RUNNING, space=space)]


def any_ended_since(tx: Transaction, session: str, time: float) -> bool:
    ended = select(turns.c.id).where(turns.c.session == session, turns.c.finished_at > time).limit(1)
    return tx.run(ended).first() is not None


def last_message(tx: Transaction, asker: str, place: str) -> tuple[str, str] | None:
    """Its anchor and its thread."""
    row = tx.run(_LAST_MESSAGE, asker=asker, place=place).first()
    return (row.anchor, row.thread) if row else None


def tally(tx: Transaction, failures: list[str], *, seconds: float) -> list[int]:
    """How many turns are running, are waiting, and failed lately."""
    failed = (turns.c.finished_at > tx.now - seconds) & turns.c.ending.in_(failures)
    groups = (_OPEN & turns.c.started_at.is_not(None), _OPEN & turns.c.started_at.is_(None), failed)
    counts = [tx.run(select(func.count()).where(group)) for group in groups]
    return [count.scalar() for count in counts]


def start(tx: Transaction, turn: str) -> None:
    tx.run(_UPDATE, turn=turn, started_at=tx.now)


def interruptions(tx: Transaction, turn: str) -> tuple[bool, bool]:
    """Whether the turn has been stopped, and whether the app has left its space."""
    row = tx.run(_INTERRUPTIONS, turn=turn).first()
    return row.stop, row.removed


def save(tx: Transaction, turn: str, shown: str, ending: str | None) -> None:
    tx.run(_UPDATE, turn=turn, shown=shown, ending=ending)


def set_ending(tx: Transaction, turn: str, ending: str) -> None:
    tx.run(_UPDATE, turn=turn, ending=ending)


def begin_sending(tx: Transaction, turn: str, request: Request, baseline: Baseline | None) -> bool:
    """From here on nobody may send the request again. False if the turn was stopped first."""
    return bool(tx.run(_SENDING, turn=turn, sent=True, **_stored(request, baseline)).rowcount)


def drop_anchor(tx: Transaction, turn: str) -> None:
    """So that the turns which follow from it don't try it either."""
    tx.run(_UPDATE, turn=turn, anchor="")


def undo_sending(tx: Transaction, turn: str) -> None:
    tx.run(_UPDATE, turn=turn, sent=False)


def spend_repeat(tx: Transaction, turn: Turn) -> None:
    tx.run(_UPDATE, turn=turn.id, repeated=True, **({"request": None} if turn.finished else {}))


def finish(tx: Transaction, turn: str, ending: str, *, retry: bool) -> None:
    tx.erases = True
    tx.run(_FINISH, turn=turn, ending=ending, finished_at=tx.now, retry=retry)
