"""In a direct chat that is a list of conversations, each thread is named after its session."""

from dataclasses import dataclass

from bridge.base.values import derived_id
from bridge.relay.services import Services
from bridge.relay.turns.lifecycle import Conclusion
from bridge.store import notices, sessions
from bridge.store.database import Transaction
from bridge.store.notices import Notice
from bridge.store.turns import Turn


@dataclass(frozen=True)
class Title:
    text: str
    kind: str = "title"


def plan(tx: Transaction, turn: Turn, end: Conclusion) -> None:
    session = sessions.find(tx, turn.session) if end.title and end.ending.complete else None
    if session and session.names_thread and end.title != session.title:
        notice = notices.new(tx, turn, derived_id(turn.id, Title.kind), Title(end.title))
        notices.follow_up(tx, notice.closed(""))


def write(services: Services, notice: Notice) -> None:
    services.chat.name_thread(notice.origin.thread, notice.read(Title).text)
