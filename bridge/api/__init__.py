"""The public API for writing a feature. docs/extending.md walks through an example.

A feature is one `Feature` value that lists its parts:

- `Command`, `Button` and `CardButton` handle what people do. The bridge checks their `Guards` first.
- `State` declares a kind of stored value, and a `Record` is one such value.
- `Card` shows a state's records as messages, and keeps them up to date.
- `Timer` works on a record later, and `Effect` lets a timer change something at Google exactly once.

Handlers get an `Interaction`, and change things in a `Transaction`. `cards` builds widgets.

The names in `__all__` are stable, so features outside this project can rely on them. The other names in the
submodules are for the built-in features, and can change in any release.
"""

from bridge.api.actions import Button, CardButton, Command, Guards, SignIn, Who
from bridge.api.drawing import Card, Role
from bridge.api.feature import Feature
from bridge.api.interaction import ActionTransaction, Interaction
from bridge.api.messages import Message, Refusal, Reply, bold, italic, message, private, public
from bridge.api.services import Services
from bridge.api.state import DAY, HOUR, MINUTE, Record, Scope, State
from bridge.api.timers import Attempt, Background, Effect, Timer, TimerStep, Update
from bridge.api.transaction import Transaction
from bridge.chat import cards
from bridge.chat.cards import Widget
from bridge.model.audit import AuditLine

__all__ = [
    "DAY",
    "HOUR",
    "MINUTE",
    "ActionTransaction",
    "Attempt",
    "AuditLine",
    "Background",
    "Button",
    "Card",
    "CardButton",
    "Command",
    "Effect",
    "Feature",
    "Guards",
    "Interaction",
    "Message",
    "Record",
    "Refusal",
    "Reply",
    "Role",
    "Scope",
    "Services",
    "SignIn",
    "State",
    "Timer",
    "TimerStep",
    "Transaction",
    "Update",
    "Who",
    "Widget",
    "bold",
    "cards",
    "italic",
    "message",
    "private",
    "public",
]
