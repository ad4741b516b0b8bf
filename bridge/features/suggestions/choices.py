"""Draws buttons that each send a ready-made message to the assistant, and works out which was clicked.

Suggested replies and the welcome message's first questions both use these. A button's *target* is the string
that Chat sends back with a click.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bridge.api import Interaction, Refusal, Services
from bridge.chat.cards import ButtonWidget

MAX_CHOICES = 4
NO_LONGER_OFFERED = "That suggestion no longer works. Type your message instead."


@dataclass(frozen=True)
class Choice:
    """A button's label, and the message that it sends."""

    label: str
    message: str
    is_draft: bool = False  # the message is incomplete, and the person finishes it before it is sent


def choice_buttons(services: Services, choices: Sequence[Choice], record_id: str) -> list[ButtonWidget]:
    """Return a button for each choice. Its target is the record's id and the choice's number."""
    return [services.button(each.label, "choose", f"{record_id}.{n}") for n, each in enumerate(choices)]


def clicked_choice(interaction: Interaction, choices: Sequence[Choice]) -> Choice:
    """Return the choice whose button was clicked."""
    by_number = {str(number): choice for number, choice in enumerate(choices)}
    choice = by_number.get(interaction.target.partition(".")[2])
    if choice is None:
        raise Refusal(NO_LONGER_OFFERED, "no such choice")
    return choice
