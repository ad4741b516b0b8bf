"""Declares a feature's commands and buttons, and the guards (access checks) that run before them.

A record is one stored value of a feature, and a card is the Chat message that shows a record. An approver is
a person in BRIDGE_APPROVERS.
"""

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
    APPROVER_IN_SPACES = auto()  # in a shared space, only an approver; in a direct chat, the same as ALLOWED
    ANYONE = auto()  # even someone who isn't in BRIDGE_ALLOW


class SignIn(Enum):
    """Whether the person has to be signed in. This applies only when BRIDGE_IDENTITY is "user"."""

    NEEDED = auto()
    NEEDED_WITH_FILES = auto()  # the person must also have allowed access to Cloud Storage
    NEEDED_BY_OWNER = auto()  # for a card's button: only the record's owner must sign in (see Who.OWNER)
    NOT_NEEDED = auto()


@dataclass(frozen=True)
class Guards:
    """The checks that come before a handler. Each default is the safe choice."""

    who: Who | None = None  # by default OWNER for a card's button, and ALLOWED for anything else
    sign_in: SignIn = SignIn.NEEDED
    # Whether the handler also runs for an event that Chat delivers again, and for a double click.
    repeatable: bool = False
    # Whether the handler may run in any space that people outside the organization can join. By default, it
    # runs in such a space only if BRIDGE_EXTERNAL_SPACES lists the space.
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
    """Declares the handler of a button on a record's card.

    The button's target (the string that a click sends back) is the record's id, optionally followed by a dot
    and a suffix of your own. The handler runs in one transaction, and only if the record is open, hasn't
    expired and is shown in this space. So if two clicks race to close a record, only one succeeds.
    """

    action: str
    state: State[T]
    run: Callable[[Interaction, ActionTransaction, Record[T]], Reply | None]
    guards: Guards = Guards()
    when_gone: str = STALE_BUTTON  # what the person is told if the record no longer exists
