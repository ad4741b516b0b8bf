"""A message that a person can send with one click."""

from collections.abc import Sequence
from dataclasses import dataclass

from bridge.api import Interaction, Refusal, Services
from bridge.api.messages import STALE_BUTTON
from bridge.chat.cards import ButtonWidget

MAX_CHOICES = 4


@dataclass(frozen=True)
class Choice:
    """One button."""

    label: str
    message: str
    is_draft: bool = False  # the person finishes the message first


def choice_buttons(services: Services, choices: Sequence[Choice], record_id: str) -> list[ButtonWidget]:
    """Return a button for each choice. Its target is the record's id and the choice's number."""
    return [services.button(each.label, "choose", f"{record_id}.{n}") for n, each in enumerate(choices)]


def clicked_choice(interaction: Interaction, choices: Sequence[Choice]) -> Choice:
    """Return the choice whose button was clicked."""
    by_number = {str(number): choice for number, choice in enumerate(choices)}
    choice = by_number.get(interaction.target.partition(".")[2])
    if choice is None:
        raise Refusal(STALE_BUTTON, "no such choice")
    return choice
