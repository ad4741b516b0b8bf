"""Implements `api.sessions`: what a feature can do with the assistant's sessions and turns.

A session is one conversation on the assistant's side, and a turn is one request in it. A record is one of a
feature's stored values, and its card is the Chat message that shows the record. Records are stored in groups,
and a group's key is the name of a session or the key of a Chat conversation.
"""

from dataclasses import dataclass

from bridge.api import Role
from bridge.model.people import Origin
from bridge.model.records import Delivery, RecordStatus
from bridge.model.sessions import Session
from bridge.model.turns import Request, Turn, TurnKind
from bridge.relay.services import RelayServices
from bridge.relay.state.holding import ready_turns
from bridge.relay.state.views import as_record
from bridge.store import intake, records, retention, sessions, turns
from bridge.store.database import SqlTransaction

# The closing text of each kind of card when its session is deleted. A progress card puts the name of its
# operation before the text.
_WITHDRAWN = {
    Role.QUESTION: "Withdrawn: the conversation was deleted.",
    Role.NOTE: "Withdrawn: the conversation was deleted.",
    Role.PROGRESS: "is no longer followed",
}


@dataclass(frozen=True)
class RelaySessions:
    """Implements `api.sessions.Sessions`, which documents the methods."""

    services: RelayServices
    tx: SqlTransaction
    origin: Origin

    def current(self) -> Session | None:
        return sessions.of_conversation(self.tx, self.origin.conversation_key)

    def find(self, name: str) -> Session | None:
        return sessions.find(self.tx, name)

    def used_in_space(self) -> list[Session]:
        return sessions.begun_in(self.tx, self.origin.space, self.origin.owner)

    def new_name(self, app: str, *seed: object) -> str:
        return sessions.new_name(app, *seed)

    def switch_to(self, name: str | None) -> None:
        sessions.assign_conversation(self.tx, self.origin.conversation_key, name)

    def mark_as_copy(self, name: str, original: Session, title: str) -> None:
        sessions.change(self.tx, name, used=True, answered=True, title=title)
        for contributor in original.contributors:
            sessions.add_contributor(self.tx, name, contributor)

    def contributors(self, name: str, asker: str) -> tuple[str, ...]:
        return sessions.contributors(self.tx, name, asker)

    def clear_contributors(self, name: str) -> None:
        sessions.clear_contributors(self.tx, name)

    def has_unfinished_work(self, name: str) -> bool:
        for stored in records.in_group(self.tx, name):
            card = self.services.catalog.cards.get(stored.kind)
            if not (stored.is_open and card and card.is_unfinished):
                continue
            if card.is_unfinished(as_record(card.state, stored)):
                return True
        return False

    def lost_if_forgotten(self, name: str) -> list[str]:
        sentences = []
        for stored in records.in_group(self.tx, name):
            card = self.services.catalog.cards.get(stored.kind)
            if stored.is_open and card and card.lost_if_forgotten:
                sentences += card.lost_if_forgotten(self.services, as_record(card.state, stored))
        return sentences

    def set_removed(self, name: str, removed: bool) -> None:
        sessions.change(self.tx, name, removed=removed)

    def forget(self, name: str) -> None:
        withdrawn = []
        for record in records.in_group(self.tx, name):
            role = self.services.catalog.role_of(record)
            if role in _WITHDRAWN and record.delivery is not Delivery.WAITING:
                is_closed = record.status is RecordStatus.CLOSED
                withdrawn.append(record if is_closed else record.closed(_WITHDRAWN[role]))
        # Keep the withdrawn records and their copies in other spaces until their cards have been redrawn.
        kept = [record_id for record in withdrawn for record_id in (record.id, *record.copies)]
        retention.forget_group(self.tx, name, keep_records=kept)
        for record in withdrawn:
            records.change(self.tx, record)

    def conversation_state_owners(self) -> set[str]:
        return {record.origin.asker for record in records.in_group(self.tx, self.origin.conversation_key)}

    def forget_conversation_state(self) -> None:
        retention.forget_group(self.tx, self.origin.conversation_key, keep_records=[])


@dataclass(frozen=True)
class RelayTurns:
    """Implements `api.sessions.Turns`, which documents the methods."""

    services: RelayServices
    tx: SqlTransaction
    origin: Origin
    session: str

    def find(self, turn_id: str) -> Turn | None:
        return turns.find(self.tx, turn_id)

    def unfinished(self, session: str) -> list[Turn]:
        return turns.unfinished(self.tx, session)

    def ready(self, session: str) -> list[Turn]:
        return ready_turns(self.services, self.tx, session)

    def last_mention(self, session: str, thread: str) -> float | None:
        return intake.last_mention(self.tx, session, thread)

    def report(self, turn_id: str, request: Request) -> None:
        session = sessions.find(self.tx, self.session)
        if session and not session.removed:
            # A streamed answer must reply to a message, called its anchor, so use the asker's latest one.
            origin = intake.with_latest_anchor(self.tx, self.origin)
            # Nobody typed this turn in Chat, so `asked_at`, which is a time by Chat's clock, is 0.
            intake.enqueue(self.tx, Turn(turn_id, self.session, TurnKind.REPORT, origin, request, asked_at=0))
