"""One event from a person, as the handler of a command or a button sees it."""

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
    """A transaction on behalf of the person who acted, who can also ask the assistant something."""

    def ask(self, question: str | Request, origin: Origin | None = None) -> Reply | None:
        """Send the assistant a message from this person, in this conversation.

        The answer streams into Chat like any other. If it has to wait for earlier ones, this returns a reply
        that says so.
        """

    # The rest is for the built-in features, and can change in any release.

    def clicked(self, state: State[T]) -> Record[T]:
        """Return the record that the clicked button names, after the checks that a `CardButton` gets."""

    def clicked_decision(self) -> tuple[Record[Any], Decision]:
        """Return the clicked record and what it asks, for any kind of card that waits for an approver."""

    def follow_up(self, record: Record[Any], request: Request, kind: str = "message") -> Reply | None:
        """Queue a turn from this person in the session that left the record behind."""

    def answer_card(
        self, card: Record[Any], verb: str, answer: Json, *, in_own_words: bool = True
    ) -> Reply | None:
        """Mark one of the assistant's questions as decided, and queue the turn that carries the answer."""

    def begin_session(self, app: str, name: str = "") -> None:
        """Begin a session about that app, and point this conversation to it."""

    def await_card(self, record: Record[Any]) -> None:
        """Note that the person expects this record's card. If it will be late, they get a receipt."""


class Interaction(Protocol):
    """One event from a person: a message, a command or a click.

    By the time that a handler gets it, the guards that its command or button declares have passed.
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
        """The target of the button that was clicked."""

    def typed(self, name: str) -> str:
        """Return what the person wrote or chose in one of the clicked card's inputs."""

    @property
    def services(self) -> Services:
        """The clients for Google. They act as the person if people sign in, else as the service account."""

    @property
    def settings(self) -> Settings:
        """The bridge's settings."""

    def transaction(self, *, repeatable: bool = False) -> AbstractContextManager[ActionTransaction]:
        """Return a transaction, which commits at the end of the `with` block.

        The first one that changes something marks the event as handled, and fails if it already was. So make
        all changes in one. A `repeatable` transaction leaves no such mark.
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
        """Refuse if a group of approvers couldn't be read. Call it before telling someone they aren't one."""

    def require_control(self, owner: str) -> None:
        """Refuse unless the person is that user, or an approver."""

    def require_signed_in(self, *, files: bool = False) -> None:
        """Where people sign in, prompt the person to do so unless they have."""

    def prepared(self, request: Request, *, afresh: bool = False) -> Request:
        """Return a message's request after every feature has added to it. It may call Google."""

    def send(self, request: Request, *, afresh: bool = False) -> Reply | None:
        """Treat the request as a message that the person typed. `afresh` begins a new conversation."""
