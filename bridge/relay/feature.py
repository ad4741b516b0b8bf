"""All that a feature can declare. docs/architecture.md says how to add one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from bridge.base.values import Json
from bridge.store.database import Transaction
from bridge.store.notices import Notice
from bridge.store.turns import Request, Turn
from bridge.turn.answer import Answer, Arrival
from bridge.turn.endings import Ending

if TYPE_CHECKING:
    from bridge.relay.interactions.interaction import Interaction
    from bridge.relay.services import Services
    from bridge.relay.turns.channel import Channel
    from bridge.relay.turns.lifecycle import Conclusion

# A look may call Google. Its change gets the notice as it is stored by then, and may return a further look:
# that is how an intent is stored before a call that must not be repeated.
Look = Callable[["Services", Notice], "Change"]
Change = Callable[[Transaction, Notice], Look | None]
OwnTurn = Callable[["Services", Request, "Channel"], Ending]


class Role(Enum):
    CARD = auto()  # it waits for an answer, until it expires or the session's next request spends it
    BACKGROUND = auto()  # it follows work that outlasts its turn: once a session, and until it is stopped
    NOTE = auto()  # it tells people something that they need to know now
    EXTRA = auto()  # nobody would miss it


@dataclass(frozen=True)
class NoticeKind:
    shape: type[Any]  # the dataclass of its content, whose `kind` names it
    role: Role
    message: Callable[[Services, Notice], Json | None] | None = None  # what Chat should show of it now
    when_due: Look | None = None  # at its `look_at`
    # The message with what isn't stored, read from Google. It is written whenever `message` changes.
    in_full: Callable[[Services, Notice], Json] | None = None
    write: Callable[[Services, Notice], None] | None = None  # in place of posting the message
    summary: Callable[[Notice], str] = lambda notice: ""  # of background work, for /status
    unfinished: Callable[[Notice], bool] = lambda notice: False  # so its conversation can't be deleted yet
    typed_over: str = ""  # a card's outcome when a message spends it, if that is a way to answer it


@dataclass(frozen=True)
class Command:
    id: int  # it is part of the Chat app's configuration, so it never changes
    slash: str  # or the name of a message action, which opens a dialog
    description: str
    run: Callable[[Interaction], Json | None]

    @property
    def is_action(self) -> bool:
        return not self.slash.startswith("/")


@dataclass(frozen=True)
class Button:
    run: Callable[[Interaction], Json]
    signed_in: bool = True  # where people sign in, it takes the clicker's grant
    files: bool = False  # and that grant must cover Cloud Storage


def in_transaction(action: Callable[[Interaction, Transaction], Json]) -> Callable[[Interaction], Json]:
    """For an action that makes no call to Google. Of two clicks that race, one then wins."""

    def run(interaction: Interaction) -> Json:
        with interaction.transaction() as tx:
            return action(interaction, tx)

    return run


def _nothing(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Feature:
    notices: tuple[NoticeKind, ...] = ()
    commands: tuple[Command, ...] = ()
    buttons: Mapping[str, Button] = field(default_factory=dict)  # by their `action`
    welcome: Callable[[Interaction], list[Json]] = lambda interaction: []  # widgets
    about: Callable[[Interaction, str], list[Json]] = (
        lambda interaction, app: []
    )  # also for /help and /status
    # Before a person's message is stored. The flag says that it begins a new conversation.
    prepare: Callable[[Interaction, Request, bool], Request] = lambda interaction, request, afresh: request
    # Kinds of turn that ask the assistant nothing, and get their text elsewhere.
    turns: Mapping[str, OwnTurn] = field(default_factory=dict)
    # In the pure core: with each thing that arrives, before the answer takes it, and at the end.
    fold: Callable[[Answer, Arrival], None] = _nothing
    finish: Callable[[Answer, Ending], None] = _nothing
    # In the transactions of a turn's life, which may be repeated. `hold` picks the turns that must wait.
    hold: Callable[[Services, Transaction, list[Turn]], list[Turn]] = lambda services, tx, turns: []
    forbids: Callable[[Services, Transaction, Turn], bool] = lambda services, tx, turn: False  # its sending
    on_start: Callable[[Transaction, Turn], None] = _nothing
    on_send: Callable[[Transaction, Turn], None] = _nothing
    on_end: Callable[[Transaction, Turn, Conclusion], None] = _nothing  # of one that was sent
