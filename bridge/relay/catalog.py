"""Indexes the features' declarations, and rejects those that clash or are invalid.

A feature declares commands, buttons and states. A state is a kind of stored value, and a record is one such
value. A state can have a card, which shows each record as a Chat message, and a timer.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from bridge.api import Button, Card, CardButton, Feature, Role, State, Timer, Who
from bridge.api.actions import SignIn
from bridge.api.hooks import OwnTurn
from bridge.base.errors import SetupError
from bridge.store.records import StoredRecord


class Catalog:
    """The features of one bridge. States, cards and timers are found by their state's name."""

    def __init__(self, features: Sequence[Feature]) -> None:
        """Index the features, or raise a SetupError that lists what is wrong with them."""
        if problems := [*_clashes(features), *_mistakes(features)]:
            raise SetupError(*problems)
        self.features = tuple(features)
        self.commands = sorted((each for f in features for each in f.commands), key=lambda each: each.id)
        self.states: dict[str, State[Any]] = {each.name: each for f in features for each in f.states}
        self.cards: dict[str, Card[Any]] = {each.state.name: each for f in features for each in f.cards}
        self.timers: dict[str, Timer[Any]] = {each.state.name: each for f in features for each in f.timers}
        self.hooks = [feature.hooks for feature in features]
        # The kinds of request that a feature answers itself, without the assistant.
        self.own_turns: dict[str, OwnTurn] = {}
        for hooks in self.hooks:
            self.own_turns.update(hooks.own_turns)
        # The handlers by action. One feature may handle the same action for several states.
        self.buttons: dict[str, list[Button | CardButton[Any]]] = {}
        for feature in features:
            for button in feature.buttons:
                self.buttons.setdefault(button.action, []).append(button)

    def role_of(self, record: StoredRecord) -> Role | None:
        """Return the role of a record's card, which decides how the record's failures are handled.

        A NOTE is information that people need now, and an EXTRA is optional content that can be dropped. A
        record without a card has no declared role. It counts as a NOTE if it has a timer, because people are
        waiting for the timer's work, and otherwise as an EXTRA.

        The result is None for a record whose value has been erased, and for a state that only another version
        of the bridge knows.
        """
        if card := self.cards.get(record.kind):
            return card.role
        if record.kind in self.timers:
            return Role.NOTE
        return Role.EXTRA if record.kind in self.states else None


def _clashes(features: Sequence[Feature]) -> Iterator[str]:
    """Yield a problem for each command name, command id, action or state name that is declared twice."""
    commands = [command for feature in features for command in feature.commands]
    for name in _repeated(command.name.lower() for command in commands):
        yield f"Two commands are called {name}. Rename the one in your own feature."
    for number in _repeated(str(command.id) for command in commands):
        names = " and ".join(command.name for command in commands if str(command.id) == number)
        yield f"The commands {names} both have the id {number}. Give yours an unused id from 100 to 1000."
    # The set counts each action once per feature, since one feature may have several handlers for it.
    actions = (action for feature in features for action in {button.action for button in feature.buttons})
    for action in _repeated(actions):
        yield f'Two features have a button with the action "{action}". Rename the one in your own feature.'
    for name in _repeated(state.name for feature in features for state in feature.states):
        yield f'Two states are called "{name}". Rename the one in your own feature.'


def _mistakes(features: Sequence[Feature]) -> Iterator[str]:
    """Yield a problem for each declaration that is invalid within its own feature."""
    for feature in features:
        yield from _unstorable_states(feature)
        for button in feature.buttons:
            if button.guards.who is Who.ANYONE:
                yield f'The button "{button.action}" has the guard Who.ANYONE, which only a command can have.'
        card_buttons = [button for button in feature.buttons if isinstance(button, CardButton)]
        states_with_cards = [card.state for card in feature.cards]
        states_with_timers = [timer.state for timer in feature.timers]
        states_with_buttons = [button.state for button in card_buttons]
        used = {state.name for state in (*states_with_cards, *states_with_timers, *states_with_buttons)}
        declared = {state.name for state in feature.states}
        for name in sorted(used - declared):
            yield f'The state "{name}" has a card, a timer or a button, so list it in the feature\'s states.'
        for states in (states_with_cards, states_with_timers):
            for name in _repeated(state.name for state in states):
                yield f'The state "{name}" has two cards or two timers, and can have only one of each.'
        plain_buttons = [button for button in feature.buttons if isinstance(button, Button)]
        for action, count in Counter(button.action for button in feature.buttons).items():
            # An action may have several handlers only if each is a CardButton for a different state.
            handled_states = {button.state.name for button in card_buttons if button.action == action}
            if count > 1 and count > len(handled_states):
                yield f'The button "{action}" has two handlers. Give one of them another action.'
        guarded = [(command.name, command.guards) for command in feature.commands]
        guarded += [(button.action, button.guards) for button in plain_buttons]
        for name, guards in guarded:
            if guards.who is Who.OWNER or guards.sign_in is SignIn.NEEDED_BY_OWNER:
                yield f'"{name}" has a guard about a record\'s owner, which only a CardButton can have.'


def _unstorable_states(feature: Feature) -> Iterator[str]:
    for state in feature.states:
        if not state.name:
            yield "A state has an empty name. Give it one, such as oncall.shift."
        if not is_dataclass(state.shape):
            yield f'The shape of the state "{state.name}" must be a dataclass.'
        elif any(field.name == "kind" for field in fields(state.shape)):
            yield f'The state "{state.name}" has a field called kind, which is reserved. Rename it.'


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
