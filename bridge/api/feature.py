"""Defines `Feature`, which lists the commands, buttons and stored state that a feature adds."""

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
    """The parts of one feature. Each module in BRIDGE_FEATURES has an instance called `FEATURE`."""

    commands: Sequence[Command] = ()
    buttons: Sequence[Button | CardButton[Any]] = ()
    states: Sequence[State[Any]] = ()
    cards: Sequence[Card[Any]] = ()
    timers: Sequence[Timer[Any]] = ()
    # Returns widgets to add to the Chat app's welcome message. It runs again whenever a click redraws that
    # message.
    welcome: Callable[[Interaction], Sequence[Widget]] | None = None

    # The rest is for the built-in features, and can change in any release.

    # Returns widgets that describe a CX Agent Studio app, given its resource name. They appear in the welcome
    # message, /help and /status.
    about: Callable[[Interaction, str], Sequence[Widget]] | None = None
    hooks: TurnHooks = field(default_factory=TurnHooks)
