"""Commands and buttons, with the guards that the dispatcher applies before their handlers run."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

from bridge.api.interaction import ActionTransaction, Interaction
from bridge.api.messages import STALE_BUTTON, Reply
from bridge.api.state import Record, State

T = TypeVar("T")


class Who(Enum):
    """Who may use a command or a button."""

    ALLOWED = auto()  # everyone in BRIDGE_ALLOW
    OWNER = auto()  # for a card's button: the person that its record was stored for, or an approver
    APPROVER = auto()
    APPROVER_IN_SPACES = auto()  # an approver, or anyone who is allowed in their own direct chat
    ANYONE = auto()  # even someone who isn't in BRIDGE_ALLOW


class SignIn(Enum):
    """Whether the person has to be signed in. It matters only where people sign in."""

    NEEDED = auto()
    NEEDED_WITH_FILES = auto()  # and their grant must cover Cloud Storage
    NEEDED_BY_OWNER = auto()  # for a card's button: only by the person that its record was stored for
    NOT_NEEDED = auto()


@dataclass(frozen=True)
class Guards:
    """The checks that come before a handler. Each default is the safe choice."""

    who: Who | None = None  # by default OWNER for a card's button, and ALLOWED for anything else
    sign_in: SignIn = SignIn.NEEDED
    # Unless this is set, an event that Chat delivers again does nothing, and nor does a double click.
    repeatable: bool = False
    # Unless this is set, it is refused in a space that outsiders can join, except in BRIDGE_EXTERNAL_SPACES.
    among_outsiders: bool = False


@dataclass(frozen=True)
class Command:
    """Declares a slash command or, if the name has no slash, an action in a message's menu."""

    id: int  # part of the Chat app's configuration, so never change it; 1 to 99 are the bridge's own
    name: str
    description: str
    run: Callable[[Interaction], Reply | None]
    guards: Guards = Guards()

    @property
    def is_action(self) -> bool:
        """Whether it is a message action, which opens a dialog."""
        return not self.name.startswith("/")


@dataclass(frozen=True)
class Button:
    """Declares the handler of a button. `Services.button` draws one."""

    action: str
    run: Callable[[Interaction], Reply | None]
    guards: Guards = Guards()


@dataclass(frozen=True)
class CardButton(Generic[T]):
    """Declares the handler of a button whose target is a record's id.

    The handler runs in one transaction, and only if the record is open, hasn't expired and is shown in this
    space. So of two clicks that race, one wins. The id may be followed by a dot and words of your own.
    """

    action: str
    state: State[T]
    run: Callable[[Interaction, ActionTransaction, Record[T]], Reply | None]
    guards: Guards = Guards()
    when_gone: str = STALE_BUTTON  # what the person is told if the record no longer exists
