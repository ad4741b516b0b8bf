"""Defines `Transaction`, through which a feature reads and changes the database.

A transaction holds the lock of one Chat space, so whatever it reads stays true until it ends. Its changes
happen together or not at all. Its origin says what "this conversation" and "this space" mean.

A `State` declares a kind of stored value, and a record is one such value. "This scope" is the conversation,
space or session that the state's `Scope` selects. A record can have a card, which is a Chat message that
shows the record, and a timer, which runs at `due_at`. A session is one conversation on the assistant's side,
and a turn is one request in a session.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from bridge.api.sessions import Sessions, Turns
from bridge.api.state import Record, State
from bridge.model.audit import AuditLine
from bridge.model.people import Origin, Person

T = TypeVar("T")


@dataclass(frozen=True)
class Decision:
    """What a card asks an approver to decide."""

    subject: str  # a few words that identify the decision in a list
    app: str
    excluded: tuple[str, ...] = ()  # emails of the people who asked, where someone else must approve
    reviewers: tuple[str, ...] = ()  # the emails of those who were asked to review it


class Transaction(Protocol):
    """A database transaction, which the bridge gives to handlers, timers and hooks."""

    @property
    def now(self) -> float:
        """When the transaction began, in Unix seconds."""

    @property
    def origin(self) -> Origin:
        """The person, space and thread that this transaction acts for."""

    def get(self, state: State[T], key: str = "") -> Record[T] | None:
        """Return the record that `put` stored in this scope under that key."""

    def put(self, state: State[T], value: T, *, key: str = "", due_at: float | None = None) -> Record[T]:
        """Store a value under the key in this scope, replacing any earlier value and its timer.

        Use `add` for a state that has a card, since each card is a message of its own.
        """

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
        """Store one more value of a state. If the state has a card, the card is posted.

        `record_id`, `closed` and `on_message` are for the built-in features. If a record with `record_id`
        exists, nothing changes. `closed` is for a card that is posted once and never changes. `on_message`
        names the message of an answer to attach the card to.
        """

    def all(self, state: State[T]) -> list[Record[T]]:
        """Return the state's open records in this scope, oldest first."""

    def find(self, state: State[T], record_id: str) -> Record[T] | None:
        """Return a record by its id. It is None once the value has been erased."""

    def update(self, record: Record[Any]) -> None:
        """Store a changed record. Its card is redrawn wherever it is shown, and its timer is set anew."""

    def delete(self, record: Record[Any]) -> None:
        """Delete a record and its timer. Its card stays in Chat as it is, with buttons that do nothing."""

    def say(self, sentence: str) -> None:
        """Post a sentence of plain text in this conversation."""

    def audit(self, line: AuditLine, *, key: str = "", unconfirmed: bool = False) -> None:
        """Write a line to the audit log, if and when the transaction commits.

        `key` distinguishes otherwise identical lines from one record or event. Write an `unconfirmed` line
        before a call to Google, in case the process dies during the call. Such a line is logged only if no
        line with the same event and key replaces it within a minute.
        """

    def app_here(self) -> str:
        """Return this conversation's CX Agent Studio app, or the space's default app if it has none yet."""

    # The rest is for the built-in features, and can change in any release.

    @property
    def sessions(self) -> Sessions:
        """The assistant's sessions, as read and changed in this transaction."""

    @property
    def turns(self) -> Turns:
        """The turns, as read and changed in this transaction."""

    def at(self, record: Record[Any]) -> "Transaction":
        """Return this transaction with the origin, session and turn of the record."""

    def with_origin(self, origin: Origin) -> "Transaction":
        """Return this transaction with another person or thread of the same space as its origin."""

    def after_commit(self, action: Callable[[], None]) -> None:
        """Run the action if and when the transaction commits."""

    def default_app(self) -> str:
        """Return the app that a new conversation in this space gets."""

    def choose_default_app(self, app: str) -> None:
        """Set the app that new conversations in this space are about."""

    def all_in_space(self, state: State[T]) -> list[Record[T]]:
        """Return the state's open records from every conversation of this space, oldest first."""

    def all_everywhere(self, state: State[T]) -> list[Record[T]]:
        """Return the state's open records from every space. Don't change another space's records."""

    def decisions_since(self, since: float) -> list[tuple[Record[Any], Decision]]:
        """Return the records from every space that were created since then and wait for an approver."""

    def retire(self, record: Record[Any], outcome: str) -> None:
        """Close a record and erase its value, with no write to Chat. A late click is told the outcome."""

    def post_again(self, record: Record[Any]) -> None:
        """Try once more to post a card that the bridge had given up posting."""

    def show_copies(self, record: Record[Any], spaces: Sequence[str]) -> None:
        """Show a record's card in those spaces too. The copies follow the record from then on."""

    def copy_spaces(self, record: Record[Any]) -> list[str]:
        """Return the spaces that show a copy of a record's card."""

    def people(self, keys: Iterable[str]) -> dict[str, Person]:
        """Look up people who have used the Chat app. Each key is a user's id or an email."""

    def spend_allowance(self, name: str, count: int, *, maximum: int, seconds_each: float) -> bool:
        """Take `count` tokens from the named token bucket, and return whether it had enough.

        The bucket holds up to `maximum` tokens, and regains one every `seconds_each`.
        """
