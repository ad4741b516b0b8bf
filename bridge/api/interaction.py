"""Defines `Interaction`: one event from a person, as the handler of a command or a button sees it.

A record is one stored value of a feature, and a card is the Chat message that shows a record. A session is
one conversation on the assistant's side, and a turn is one request in a session, with its answer. An approver
is a person in BRIDGE_APPROVERS. The implementations are in relay/interactions/.
"""

from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

from bridge.api.messages import Reply
from bridge.api.services import Services
from bridge.api.state import Record, State
from bridge.api.transaction import Decision, Transaction
from bridge.base.settings import Settings
from bridge.base.values import Json
from bridge.chat.cards import Widget
from bridge.chat.events import Event
from bridge.model.people import Origin
from bridge.model.turns import Request

T = TypeVar("T")


class ActionTransaction(Transaction, Protocol):
    """A transaction on behalf of the person who acted, which can also queue requests to the assistant."""

    def ask(self, question: str | Request, origin: Origin | None = None) -> Reply | None:
        """Send the assistant a message from this person, in this conversation.

        The answer streams into Chat like any other. If the message has to wait for earlier messages, this
        returns a reply that tells the person so.
        """

    # The rest is for the built-in features, and can change in any release.

    def clicked(self, state: State[T]) -> Record[T]:
        """Return the record that the clicked button names, after the checks that a `CardButton` gets."""

    def clicked_decision(self) -> tuple[Record[Any], Decision]:
        """Return the clicked record and the decision that it asks of an approver, whatever its state."""

    def follow_up(self, record: Record[Any], request: Request, kind: str = "message") -> Reply | None:
        """Queue a turn from this person in the session that created the record."""

    def answer_card(
        self, card: Record[Any], verb: str, answer: Json, *, in_own_words: bool = True
    ) -> Reply | None:
        """Mark one of the assistant's questions as decided, and queue the turn that carries the answer.

        `verb`, such as "Approved", is shown on the card. `answer` holds the fields to send to the assistant.
        `in_own_words` says that the person wrote or chose the answer's text, so the card shows that text.
        """

    def begin_session(self, app: str, name: str = "") -> None:
        """Begin a session about that app, and point this conversation to it."""

    def await_card(self, record: Record[Any]) -> None:
        """Note that the person is waiting for this record's card.

        If the card can't be posted at once, the webhook replies that the request was received.
        """


class Interaction(Protocol):
    """One event from a person: a message, a command or a click.

    A handler gets the interaction only after the guards of its command or button have passed.
    """

    @property
    def name(self) -> str:
        """The person's display name."""

    @property
    def email(self) -> str:
        """The person's email, in lower case."""

    @property
    def user(self) -> str:
        """The person's id in Chat: users/ID."""

    @property
    def is_approver(self) -> bool:
        """Whether the person is one of the approvers."""

    @property
    def space(self) -> str:
        """The name of the space where the person acted: spaces/ID."""

    @property
    def is_direct(self) -> bool:
        """Whether this is the person's direct chat with the Chat app."""

    @property
    def words(self) -> str:
        """What the person wrote after the command, as plain text."""

    @property
    def target(self) -> str:
        """The string that the clicked button was drawn with, which is usually a record's id."""

    def typed(self, name: str) -> str:
        """Return what the person wrote or chose in one of the clicked card's inputs.

        Chat empties the inputs on every click. So if a handler reads none of those that were filled in, the
        person is shown their contents privately, unless the handler's reply is public or replaces a message.
        """

    @property
    def services(self) -> Services:
        """The clients for Google. They act as the person if people sign in, else as the service account."""

    @property
    def settings(self) -> Settings:
        """The bridge's settings."""

    def transaction(self, *, repeatable: bool = False) -> AbstractContextManager[ActionTransaction]:
        """Return a transaction, which commits at the end of the `with` block.

        The first transaction that changes something also marks the event as handled, and fails if an earlier
        delivery of the event was handled. So make all changes in one transaction. A `repeatable` transaction
        doesn't mark the event.
        """

    def reading(self) -> AbstractContextManager[Transaction]:
        """Return a transaction that only reads. It takes no lock, so what it reads can soon be stale."""

    # The rest is for the built-in features, and can change in any release.

    @property
    def event(self) -> Event:
        """The event from Chat, parsed."""

    @property
    def time(self) -> float:
        """When the person acted, by Chat's clock."""

    @property
    def origin(self) -> Origin:
        """Who acted, and the space and thread where replies belong."""

    def in_thread(self, thread: str) -> "Interaction":
        """Return this interaction as if it had happened in another thread of the space."""

    def quoted(self, text: str) -> Widget:
        """Return a widget that shows the text under the person's name."""

    def require_approver_groups_checked(self) -> None:
        """Raise a Refusal if the person's membership of a group of approvers couldn't be looked up.

        Call this before telling someone that they aren't an approver.
        """

    def require_control(self, owner: str) -> None:
        """Raise a Refusal unless the person is an approver or has the user id `owner`."""

    def require_signed_in(self, *, files: bool = False) -> None:
        """End the handler with a sign-in prompt if the person must sign in and hasn't.

        With `files`, the person must also have allowed access to Cloud Storage.
        """

    def prepared(self, request: Request, *, afresh: bool = False) -> Request:
        """Return the request after every feature's `prepare` hook has run. The hooks may call Google.

        `afresh` tells the hooks that the request begins a new conversation.
        """

    def send(self, request: Request, *, afresh: bool = False) -> Reply | None:
        """Treat the request as a message that the person typed. `afresh` begins a new conversation."""
