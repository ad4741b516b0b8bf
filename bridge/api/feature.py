"""The one value in which a feature declares all that it adds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from bridge.api.actions import Button, CardButton, Command
from bridge.api.drawing import Card
from bridge.api.hooks import TurnHooks
from bridge.api.interaction import Interaction
from bridge.api.state import State
from bridge.api.timers import Timer
from bridge.chat.cards import Widget


@dataclass(frozen=True)
class Feature:
    """A module that BRIDGE_FEATURES names has one of these, called `FEATURE`."""

    commands: Sequence[Command] = ()
    buttons: Sequence[Button | CardButton[Any]] = ()
    states: Sequence[State[Any]] = ()
    cards: Sequence[Card[Any]] = ()
    timers: Sequence[Timer[Any]] = ()
    # Returns widgets to add to the welcome. It runs again when the welcome is redrawn after a click.
    welcome: Callable[[Interaction], Sequence[Widget]] | None = None

    # The rest is for the built-in features, and can change in any release.

    # Returns widgets that say something about an app, for the welcome, /help and /status.
    about: Callable[[Interaction, str], Sequence[Widget]] | None = None
    hooks: TurnHooks = field(default_factory=TurnHooks)
