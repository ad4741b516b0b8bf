"""Converts between a stored row and the typed record that a feature sees.

A record is one of a feature's stored values. Its row also tracks the record's card, which is the Chat message
that shows the record. A card can have copies in other spaces, each with a row of its own.
"""

from dataclasses import replace
from typing import Any, TypeVar

from bridge.api import Record, Scope, State
from bridge.api.state import CardDetails
from bridge.model.turns import Turn
from bridge.store.records import StoredRecord

T = TypeVar("T")


def as_record(state: State[T], stored: StoredRecord) -> Record[T]:
    """Convert a stored row into the typed record that its feature sees.

    The copy of a card gets its original's id, so that its buttons act on the original.
    """
    details = CardDetails(
        request=stored.request,
        answer=stored.answer,
        is_copy=bool(stored.copy_of),
        copy_ids=stored.copies,
        on_answer=bool(stored.on_message),
        delivery=stored.delivery,
        is_posted=bool(stored.shown),
    )
    return Record(
        id=stored.copy_of or stored.id,
        state=state,
        value=state.decode(stored.content),
        origin=stored.origin,
        created_at=stored.created_at,
        due_at=stored.due_at,
        status=stored.status,
        outcome=stored.outcome,
        session=stored.group if state.scope is Scope.SESSION else "",
        turn=stored.turn,
        details=details,
    )


def with_changes(stored: StoredRecord, record: Record[Any]) -> StoredRecord:
    """Return the row, updated with every field of the record that a feature may change."""
    return replace(
        stored,
        content=record.state.encode(record.value),
        origin=record.origin,
        created_at=record.created_at,
        due_at=record.due_at,
        status=record.status,
        outcome=record.outcome,
        answer=record.details.answer,
    )


def new_record_for(turn: Turn, record_id: str, now: float, content: dict[str, Any] | None) -> StoredRecord:
    """Return a new row that belongs to a turn (one request to the assistant), and to its session."""
    return StoredRecord(record_id, turn.session, turn.id, turn.origin, now, content)
