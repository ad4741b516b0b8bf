"""Renames a Chat thread to the title that the assistant has given its conversation (its session).

This applies only in direct chats that Chat displays as a list of conversations. The rename is stored as a
record and declared as a `Card`, although no message is posted, so that it waits in the same rate-limited
queue as other writes to Chat.

A *record* is a database row, and a `Card` declares how a record is written to Chat.
"""

from dataclasses import dataclass

from bridge import api
from bridge.api import Message, Record, Scope, Services, State, Transaction
from bridge.api.hooks import Conclusion
from bridge.base.values import derived_id
from bridge.model.turns import Turn


@dataclass(frozen=True)
class Title:
    """A thread title that is queued to be written to Chat."""

    text: str


TITLE = State("title", Title, Scope.SESSION)


def plan(tx: Transaction, turn: Turn, end: Conclusion) -> None:
    """Queue a rename of the thread, if the answer that has just ended gave the session a new title."""
    if not (end.title and end.ending.complete):
        return
    session = tx.sessions.find(turn.session)
    # `names_thread` is true in the direct chats whose threads have titles.
    if session and session.names_thread and end.title != session.title:
        # A record that is stored as closed is written to Chat once, and then erased.
        tx.add(TITLE, Title(end.title), record_id=derived_id(turn.id, TITLE.name), closed=True)


def draw(services: Services, title: Record[Title]) -> Message:
    """Return the title as a message. The relay compares it with the last one to see if a write is needed."""
    return api.message(title.value.text)


def name_thread(services: Services, title: Record[Title]) -> None:
    """Write the title to Chat."""
    services.chat.name_thread(title.origin.thread, title.value.text)
