"""Stores records, which are the values that features (the bridge's plug-ins) keep in the database.

A record can have a timer, and a card: a message in Chat that shows the record, such as a request for
approval. All three are in one row, and one background job, whose key is the record's id, runs the timer and
posts or updates the card. Features reach records through `bridge.api.state`.

It is safe to read a row and write it back while holding the lock that `StoredRecord.home` names. The table is
called `notices`.
"""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import bindparam, delete, select

from bridge.base.values import Json, stored_as
from bridge.model.people import Origin
from bridge.model.records import USUAL_LIFETIME, Delivery, RecordStatus, id_of_copy
from bridge.store import jobs
from bridge.store.database import SqlTransaction
from bridge.store.statements import Query, upsert
from bridge.store.tables import notices, sessions

# Records that belong to no Chat space use this as both their group and their lock's name. Locks must be taken
# in the order of their names, and this one sorts between "spaces/..." and "users/...".
SHARED = "state"


@dataclass(frozen=True)
class StoredRecord:
    """One row: a feature's value, with its timer and the state of its card in Chat."""

    id: str
    # Records are listed and deleted by group: a session's name, a conversation's key, a space or SHARED.
    group: Annotated[str, stored_as("session")]
    turn: str  # the id of the request to the assistant that created it, or ""
    origin: Origin  # who asked, and in which space and thread
    created_at: float
    content: Json | None  # the feature's value, with a `kind` key; None once it has been erased
    request: Annotated[str, stored_as("quote")] = ""  # the first words of the message that led to the record
    status: Annotated[RecordStatus, stored_as("state")] = RecordStatus.OPEN
    outcome: str = ""  # how the record was decided or closed
    answer: Annotated[str, stored_as("reply")] = ""  # what the person wrote or chose on its card
    due_at: Annotated[float | None, stored_as("look_at")] = None  # when its timer runs, or it expires
    lifetime: float = USUAL_LIFETIME

    delivery: Delivery = Delivery.WAITING  # how far the posting of its card has got
    shown: str = ""  # a digest of the message that Chat has, or "?" if that is in doubt
    # An edit that got no reply from Chat may still take effect until this time, and overwrite a later one.
    unsure_until: float = 0
    # The name of the message that the card is attached to, if it is part of one of the assistant's answers.
    on_message: Annotated[str, stored_as("on")] = ""
    # That answer only announced the card, so the card's text replaces the answer's.
    replaces_text: bool = False

    # A copy shows the same card in another space. It is a row of its own, which is updated whenever the
    # original changes. The original lists its copies' ids, and each copy has the original's id in `copy_of`.
    copies: Annotated[tuple[str, ...], stored_as("mirrors")] = ()
    copy_of: Annotated[str, stored_as("mirror_of")] = ""
    shown_in: str = ""  # the space in which a copy is posted

    @property
    def kind(self) -> str:
        """The name of the `api.State` that declares this type of record, or "" once it has been erased."""
        return str(self.content["kind"]) if self.content else ""

    @property
    def is_open(self) -> bool:
        """Whether the record is still in use, as opposed to decided or closed."""
        return self.status is RecordStatus.OPEN

    @property
    def home(self) -> str:
        """The name of the lock that guards the record: its space, or SHARED if it belongs to no space."""
        return SHARED if self.group == SHARED else self.origin.space

    def is_shown_in(self, space: str) -> bool:
        """Return whether the record's card, or a copy of the card, belongs in that space."""
        return space == self.origin.space or id_of_copy(self.id, space) in self.copies

    def closed(self, outcome: str) -> "StoredRecord":
        """Return the record closed with that outcome, and without a timer."""
        return replace(self, status=RecordStatus.CLOSED, outcome=outcome, due_at=None)

    def ready_to_post(self, on_message: str = "") -> "StoredRecord":
        """Return the record with its card ready to be written to Chat.

        The card will be attached to the existing message `on_message` if one is given, and otherwise posted
        as a new message.
        """
        # An existing message counts as posted, and only needs an edit to show the card.
        delivery = Delivery.POSTED if on_message else Delivery.DUE
        return replace(
            self, on_message=on_message, replaces_text=False, delivery=delivery, shown="", unsure_until=0
        )

    def erased(self) -> "StoredRecord":
        """Return the record without anything that people or the assistant wrote."""
        return replace(self, content=None, request="", answer="", delivery=Delivery.OVER)


_JSON = TypeAdapter(StoredRecord)
_HAS_ID = notices.c.id == bindparam("record")
_FIND = select(notices.c.body).where(_HAS_ID)
_HOME = (
    select(notices.c.space, sessions.c.owner, notices.c.body)
    .outerjoin_from(notices, sessions, notices.c.session == sessions.c.name)
    .where(_HAS_ID)
)
# The column `live` is false once a record's value has been erased, and `session` holds the record's group.
_NOT_ERASED = select(notices.c.body).where(notices.c.live).order_by(notices.c.created_at, notices.c.id)
_IN_GROUP = _NOT_ERASED.where(notices.c.session == bindparam("group"))
_IN_SPACE = _NOT_ERASED.where(notices.c.space == bindparam("space"))
# Rows that version 0.2 wrote have a null `kind` column, so `open_of_kind` checks the body too.
_OF_KIND = _NOT_ERASED.where((notices.c.kind == bindparam("of_kind")) | notices.c.kind.is_(None))
_OF_KIND_SINCE = _OF_KIND.where(notices.c.created_at > bindparam("since"))
_SAVE = upsert(notices, "live", "kind", "body", "created_at", "expires_at")
_DELETE = delete(notices).where(_HAS_ID)


def parse(body: str) -> StoredRecord | None:
    """Parse a row's JSON body. Returns None if only a newer version of the bridge can read it."""
    try:
        return _JSON.validate_json(body)
    except ValidationError:
        return None


def find(tx: SqlTransaction, record_id: str) -> StoredRecord | None:
    """Return the record with that id, if it exists and this version can read it."""
    body = tx.run(_FIND, record=record_id).scalar() if record_id else None
    return parse(body) if body else None


def home(tx: SqlTransaction, record_id: str) -> Query:
    """Queue a read of a record's row, to find out which lock it needs.

    The result has the columns `space` (the lock's name), `owner` (of the record's session) and `body`.
    """
    return tx.run(_HOME, record=record_id)


def in_group(tx: SqlTransaction, group: str) -> list[StoredRecord]:
    """Return the group's records that still have a value, open or not, oldest first."""
    return _originals(tx.run(_IN_GROUP, group=group))


def read_group_ahead(tx: SqlTransaction, group: str) -> None:
    """Queue the query of `in_group` now, so that calling it later needs no round trip of its own."""
    tx.read_ahead(_IN_GROUP, group=group)


def open_in_space(tx: SqlTransaction, space: str) -> list[StoredRecord]:
    """Return the open records of every group in a space, oldest first."""
    return [record for record in _originals(tx.run(_IN_SPACE, space=space)) if record.is_open]


def open_of_kind(tx: SqlTransaction, kind: str, since: float = 0) -> list[StoredRecord]:
    """Return the open records of one kind that were created after `since`, in any space, oldest first."""
    found = _originals(tx.run(_OF_KIND_SINCE, of_kind=kind, since=since))
    return [record for record in found if record.is_open and record.kind == kind]


def _originals(bodies: Query) -> list[StoredRecord]:
    """Parse the rows of a query, leaving out copies and unreadable rows."""
    return [record for record in map(parse, bodies.scalars()) if record and not record.copy_of]


def save(tx: SqlTransaction, record: StoredRecord) -> None:
    """Write the record's row, without updating its copies or its card in Chat."""
    if record.content is None:
        tx.needs_erasure = True  # have the database wipe leftover copies of the old value
    tx.run(
        _SAVE,
        id=record.id,
        session=record.group,
        space=record.home,
        live=record.content is not None,
        kind=record.kind,
        created_at=record.created_at,
        expires_at=record.created_at + record.lifetime,
        body=_JSON.dump_json(record, by_alias=True).decode(),
    )


def save_with_copies(tx: SqlTransaction, record: StoredRecord) -> None:
    """Save a record and its copies, and schedule an update of the copies' cards."""
    save(tx, record)
    for copy_id in record.copies:
        if copy := find(tx, copy_id):
            copy = replace(copy, content=record.content, request=record.request, answer=record.answer)
            change(tx, replace(copy, status=record.status, outcome=record.outcome))


def change(tx: SqlTransaction, record: StoredRecord) -> None:
    """Save a record and its copies, and schedule an update of each card that is posted or ready to post."""
    save_with_copies(tx, record)
    if record.delivery is not Delivery.WAITING:
        jobs.schedule(tx, record.id)


def post(tx: SqlTransaction, record: StoredRecord) -> None:
    """Save a new record, and schedule the posting of its card. If the id is taken, nothing happens."""
    if find(tx, record.id) is None:
        save(tx, record.ready_to_post())
        jobs.schedule(tx, record.id)


def post_sentence(tx: SqlTransaction, record_id: str, group: str, origin: Origin, sentence: str) -> None:
    """Schedule a sentence to be posted in Chat. It is stored as the outcome of a record with no value."""
    empty = StoredRecord(record_id, group, turn="", origin=origin, created_at=tx.now, content=None)
    post(tx, empty.closed(sentence))


def add_copies(tx: SqlTransaction, record: StoredRecord, spaces: list[str]) -> None:
    """Create a copy of the record for each of the spaces, and schedule the posting of their cards."""
    spaces_by_id = {id_of_copy(record.id, space): space for space in spaces}
    for copy_id, space in spaces_by_id.items():
        post(tx, replace(record, id=copy_id, copy_of=record.id, shown_in=space, copies=(), due_at=None))
    save(tx, replace(record, copies=tuple(sorted({*record.copies, *spaces_by_id}))))


def copy_spaces(tx: SqlTransaction, copy_ids: tuple[str, ...]) -> list[str]:
    """Return the spaces of those copies that still exist."""
    copies = [find(tx, copy_id) for copy_id in copy_ids]
    return [copy.shown_in for copy in copies if copy]


def drop(tx: SqlTransaction, record_id: str) -> None:
    """Delete a record. Its card stays in Chat as it is."""
    tx.needs_erasure = True
    tx.run(_DELETE, record=record_id)
