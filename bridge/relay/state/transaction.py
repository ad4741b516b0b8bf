"""Implements `api.Transaction`, through which features read and change their stored values.

A `State` declares a kind of value, and a `Record` is one value as a feature sees it. In the database it is a
`StoredRecord` row, which belongs to a group: the conversation, space or session that the state's scope
selects. A record can have a timer (`due_at`) and a card, which is a Chat message that shows the record.

Nothing here calls Chat. A change schedules the record's background job, whose key is the record's id, and
that job runs the timer and writes the card.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, TypeVar

from bridge.api import AuditLine, Record, Scope, State
from bridge.api.transaction import Decision
from bridge.assistant.names import app_of
from bridge.base.values import derived_id
from bridge.model.people import Origin, Person
from bridge.model.records import Delivery, RecordStatus
from bridge.model.turns import Turn
from bridge.relay.services import RelayServices
from bridge.relay.state.sessions import RelaySessions, RelayTurns
from bridge.relay.state.views import as_record, with_changes
from bridge.store import audit, jobs, people, records, sessions, slots, spaces
from bridge.store.database import SqlTransaction
from bridge.store.records import SHARED, StoredRecord

T = TypeVar("T")

MICROSECONDS_PER_SECOND = 1_000_000


@dataclass(frozen=True)
class RelayTransaction:
    """Implements `api.Transaction`, which documents the methods."""

    services: RelayServices
    sql: SqlTransaction
    origin: Origin
    # The id of the event, turn or record that this transaction works for. New ids are derived from it.
    cause: str
    session: str = ""
    turn: str = ""
    # The id of the record whose job runs this transaction. That job needn't be scheduled again.
    running_job: str = ""
    _serial: Iterator[int] = field(default_factory=count)  # numbers the ids that `_new_id` makes
    _added: Iterator[int] = field(default_factory=count)  # numbers the calls of `add`

    @staticmethod
    def for_turn(services: RelayServices, sql: SqlTransaction, turn: Turn) -> "RelayTransaction":
        """Return the transaction for the features' hooks during a turn (one request to the assistant)."""
        return RelayTransaction(services, sql, turn.origin, cause=turn.id, session=turn.session, turn=turn.id)

    @property
    def now(self) -> float:
        return self.sql.now

    @property
    def sessions(self) -> RelaySessions:
        return RelaySessions(self.services, self.sql, self.origin)

    @property
    def turns(self) -> RelayTurns:
        return RelayTurns(self.services, self.sql, self.origin, self.session)

    def at(self, record: Record[Any]) -> "RelayTransaction":
        return replace(self, origin=record.origin, session=record.session, turn=record.turn)

    def with_origin(self, origin: Origin) -> "RelayTransaction":
        return replace(self, origin=origin)

    def after_commit(self, action: Callable[[], None]) -> None:
        self.sql.then(action)

    # Reading state

    def get(self, state: State[T], key: str = "") -> Record[T] | None:
        return self.find(state, self._id_for_key(state, key))

    def find(self, state: State[T], record_id: str) -> Record[T] | None:
        self._lock_if_shared(state)
        row = records.find(self.sql, record_id)
        found = self._as_records(state, [row])
        return found[0] if found else None

    def all(self, state: State[T]) -> list[Record[T]]:
        if state.scope is Scope.SPACE:
            return self.all_in_space(state)
        self._lock_if_shared(state)
        stored = records.in_group(self.sql, self._group(state))
        return self._as_records(state, [each for each in stored if each.is_open])

    def all_in_space(self, state: State[T]) -> list[Record[T]]:
        return self._as_records(state, records.open_in_space(self.sql, self.origin.space))

    def all_everywhere(self, state: State[T]) -> list[Record[T]]:
        return self._as_records(state, records.open_of_kind(self.sql, state.name))

    def decisions_since(self, since: float) -> list[tuple[Record[Any], Decision]]:
        waiting = []
        for card in self.services.catalog.cards.values():
            if card.decision is None:
                continue
            rows = records.open_of_kind(self.sql, card.state.name, since)
            for record in self._as_records(card.state, rows):
                decision = card.decision(record)
                if decision and record.details.delivery is not Delivery.WAITING:
                    waiting.append((record, decision))
        return sorted(waiting, key=lambda pair: pair[0].created_at)

    # Changing state

    def put(self, state: State[T], value: T, *, key: str = "", due_at: float | None = None) -> Record[T]:
        if state.name in self.services.catalog.cards:
            raise TypeError(f'The state "{state.name}" has a card, so store its values with add, not put.')
        stored = self._new(state, value, self._id_for_key(state, key), due_at)
        self._save_without_card(stored)
        return as_record(state, stored)

    def add(
        self,
        state: State[T],
        value: T,
        *,
        record_id: str = "",
        due_at: float | None = None,
        closed: bool = False,
        on_message: str = "",
    ) -> Record[T]:
        stored = self._new(state, value, record_id or self._new_id(), due_at)
        # `all` sorts by time, so records of one transaction are a microsecond apart.
        stored = replace(stored, created_at=self.now + next(self._added) / MICROSECONDS_PER_SECOND)
        if existing := records.find(self.sql, stored.id):
            # The existing row's value may have been erased, and a Record needs one.
            return as_record(state, replace(existing, content=existing.content or stored.content))
        card = self.services.catalog.cards.get(state.name)
        if card is None:
            self._save_without_card(stored)
            return as_record(state, stored)
        if closed:
            stored = stored.closed(outcome="")
        stored = stored.ready_to_post(on_message)
        record = as_record(state, stored)
        records.save(self.sql, stored)
        has_nothing_to_show_yet = due_at is not None and card.draw(self.services, record) is None
        # The job is due now, to post the card, unless the card stays empty until the timer has run.
        jobs.schedule(self.sql, stored.id, at=due_at if has_nothing_to_show_yet else self.now)
        return record

    def update(self, record: Record[Any]) -> None:
        self._require_writable()
        stored = with_changes(self._stored(record), record)
        if stored.kind not in self.services.catalog.cards:
            if record.status is RecordStatus.CLOSED:
                self.retire(record, record.outcome)
            else:
                self._save_without_card(stored)
        elif stored.id == self.running_job:
            records.save_with_copies(self.sql, stored)
        else:
            records.change(self.sql, stored)  # this also schedules the job that redraws the card

    def retire(self, record: Record[Any], outcome: str) -> None:
        records.save(self.sql, self._stored(record).closed(outcome).erased())

    def delete(self, record: Record[Any]) -> None:
        self._require_writable()
        self._lock_if_shared(record.state)
        for record_id in (record.id, *record.details.copy_ids):
            records.drop(self.sql, record_id)

    def post_again(self, record: Record[Any]) -> None:
        records.change(self.sql, replace(self._stored(record).ready_to_post(), created_at=self.now))

    def show_copies(self, record: Record[Any], spaces: Sequence[str]) -> None:
        if spaces:
            records.add_copies(self.sql, self._stored(record), list(spaces))

    def copy_spaces(self, record: Record[Any]) -> list[str]:
        return records.copy_spaces(self.sql, record.details.copy_ids)

    # Everything else

    def say(self, sentence: str) -> None:
        self._require_writable()
        group = self.session or self.origin.conversation_key
        records.post_sentence(self.sql, self._new_id(), group, self.origin, sentence)

    def audit(self, line: AuditLine, *, key: str = "", unconfirmed: bool = False) -> None:
        default_app = app_of(self.session) or self.services.settings.app[0]
        fields = line.fields(self.origin.audit_fields, default_app)
        # The id leaves the outcome out, so that the final line overwrites an earlier `unconfirmed` line.
        audit_id = derived_id(self.cause, line.event, key, line.app, line.details)
        store = audit.record_in_advance if unconfirmed else audit.record
        store(self.sql, audit_id, line.event, line.message, fields)

    def app_here(self) -> str:
        session = sessions.of_conversation(self.sql, self.origin.conversation_key)
        app = app_of(session.name) if session else ""
        return app if app in self.services.settings.app else self.default_app()

    def default_app(self) -> str:
        return spaces.app_for(self.sql, self.origin.space, self.services.settings.app)

    def choose_default_app(self, app: str) -> None:
        spaces.choose_app(self.sql, self.origin.space, app)

    def people(self, keys: Iterable[str]) -> dict[str, Person]:
        return people.known(self.sql, keys)

    def spend_allowance(self, name: str, count: int, *, maximum: int, seconds_each: float) -> bool:
        return slots.spend(self.sql, name, count, capacity=maximum, seconds_each=seconds_each)

    def _group(self, state: State[Any]) -> str:
        """Return the key of the conversation, space or session that a state's scope means here."""
        match state.scope:
            case Scope.CONVERSATION:
                return self.origin.conversation_key
            case Scope.SPACE:
                return self.origin.space
            case Scope.SHARED:
                return SHARED
            case Scope.SESSION if self.session:
                return self.session
        raise TypeError(f'The state "{state.name}" belongs to a session, and this transaction has none.')

    def _id_for_key(self, state: State[Any], key: str) -> str:
        parts = (state.name, key) if key else (state.name,)
        return derived_id(self._group(state), *parts)

    def _new_id(self) -> str:
        return derived_id(self.cause, self.now, next(self._serial))

    def _new(self, state: State[T], value: T, record_id: str, due_at: float | None) -> StoredRecord:
        if self.services.catalog.states.get(state.name) != state:
            raise TypeError(f'List the state "{state.name}" in the states of its feature.')
        self._require_writable()
        self._lock_if_shared(state)
        turn = self.turn if state.scope is Scope.SESSION else ""
        stored = StoredRecord(record_id, self._group(state), turn, self.origin, self.now, state.encode(value))
        return replace(stored, due_at=due_at, lifetime=state.lifetime)

    def _stored(self, record: Record[Any]) -> StoredRecord:
        """Read a record's row again, since the row also holds the delivery status of the record's card."""
        self._lock_if_shared(record.state)
        stored = records.find(self.sql, record.id)
        if stored is None:
            raise LookupError(f"The record {record.id} is gone. Read it in the transaction that changes it.")
        return stored

    def _save_without_card(self, stored: StoredRecord) -> None:
        records.save(self.sql, stored)
        if stored.due_at is not None and stored.id != self.running_job:
            jobs.schedule(self.sql, stored.id, stored.due_at)

    def _as_records(self, state: State[T], rows: Iterable[StoredRecord | None]) -> list[Record[T]]:
        """Convert the rows of that state to records, leaving out those that are past their lifetime."""
        return [
            as_record(state, row)
            for row in rows
            if row and row.kind == state.name and not self._is_past_its_lifetime(row)
        ]

    def _is_past_its_lifetime(self, row: StoredRecord) -> bool:
        """Return whether a row is too old to be used. A row whose timer is set or running never is."""
        has_timer = row.due_at is not None or row.id == self.running_job
        return not has_timer and self.now >= row.created_at + row.lifetime

    def _require_writable(self) -> None:
        if self.sql.is_reading:
            raise TypeError(
                "A reading transaction can change nothing. Use transaction(), or a timer's update."
            )

    def _lock_if_shared(self, state: State[Any]) -> None:
        if state.scope is Scope.SHARED and not self.sql.is_reading:
            self.sql.lock(SHARED)
