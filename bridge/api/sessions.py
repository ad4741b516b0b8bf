"""Gives built-in features access to the stored sessions and turns. This can change in any release.

A conversation is a Chat thread or direct chat. Each conversation points to one session, which is its history
on the assistant's side. A turn is one request in a session, with its answer. A session's contributors are the
people who have written in it since its last approved change. They are tracked because some apps require an
approver who had no part in asking.
"""

from typing import Protocol

from bridge.model.sessions import Session
from bridge.model.turns import Request, Turn


class Sessions(Protocol):
    """The stored sessions. "This conversation" and "this space" are the transaction's."""

    def current(self) -> Session | None:
        """Return the session that this conversation points to."""

    def find(self, name: str) -> Session | None:
        """Return the session with that resource name, if it is stored."""

    def used_in_space(self) -> list[Session]:
        """Return this space's sessions that use this conversation's credentials, most recent first."""

    def new_name(self, app: str, *seed: object) -> str:
        """Return a resource name for a new session about the app. The same seed gives the same name."""

    def switch_to(self, name: str | None) -> None:
        """Point this conversation to a session. With None, its next message begins a new one."""

    def mark_as_copy(self, name: str, original: Session, title: str) -> None:
        """Record that the new session `name` is a copy of `original`, and give it the same contributors."""

    def contributors(self, name: str, asker: str) -> tuple[str, ...]:
        """Return the emails of the asker and of all who spoke in a session since its last approved change."""

    def clear_contributors(self, name: str) -> None:
        """Forget who has contributed to the session's requests so far."""

    def has_unfinished_work(self, name: str) -> bool:
        """Whether a feature still has work in progress in the session, which must then not be deleted."""

    def lost_if_forgotten(self, name: str) -> list[str]:
        """Return a sentence for each thing that people could no longer do if the session were deleted."""

    def set_removed(self, name: str, removed: bool) -> None:
        """Mark a session as being deleted, so that a new message doesn't go to it."""

    def forget(self, name: str) -> None:
        """Delete a session with its turns and the features' records.

        The records' open cards in Chat are edited to say that they were withdrawn.
        """

    def conversation_state_owners(self) -> set[str]:
        """Return the ids of the people for whom features have stored records in this conversation."""

    def forget_conversation_state(self) -> None:
        """Delete the records that features have stored for this conversation."""


class Turns(Protocol):
    """The stored turns.

    A turn is "held" while sending it would cancel a change that is waiting for approval.
    """

    def find(self, turn_id: str) -> Turn | None:
        """Return the turn with that id, if it is still stored."""

    def unfinished(self, session: str) -> list[Turn]:
        """Return a session's turns that are running, waiting or held."""

    def ready(self, session: str) -> list[Turn]:
        """Return a session's unfinished turns that aren't held, in the order in which they run."""

    def last_mention(self, session: str, thread: str) -> float | None:
        """Return when the Chat app was last mentioned in a thread, by Chat's clock, or None if never."""

    def report(self, turn_id: str, request: Request) -> None:
        """Queue a turn that tells this transaction's session about background work that has ended."""
