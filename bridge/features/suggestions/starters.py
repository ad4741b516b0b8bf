"""The first questions that the welcome offers."""

from contextlib import suppress
from dataclasses import dataclass, replace

from bridge import api
from bridge.api import ActionTransaction, Interaction, Record, Reply, Scope, State, Widget, cards
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.features.suggestions.choices import MAX_CHOICES, Choice, choice_buttons, clicked_choice
from bridge.model.turns import Request

OURS = (
    Choice("Explain this app", "What does this app do?"),
    Choice("Run the evaluations", "Run the evaluations."),
    Choice("Add a tool", "Add a tool that ", is_draft=True),
)


@dataclass(frozen=True)
class Starters:
    """The starters on one welcome."""

    choices: tuple[Choice, ...]
    app: str
    context_token: str  # comes with Google's starters, and goes with the first request


STARTERS = State("starters", Starters, Scope.SPACE)


def offer(interaction: Interaction) -> list[Widget]:
    """Return the starters' buttons, for the welcome."""
    with interaction.reading() as reading:
        starters = Starters(OURS, reading.default_app(), "")
    # Google's draw on the caller's history, which under the service account is everybody's.
    if interaction.services.uses_sign_in and interaction.is_direct:
        with suppress(GoogleError, SignInNeeded):
            starters = _googles(interaction, starters.app) or starters
    with interaction.transaction() as tx:
        record = tx.add(STARTERS, starters)
    return cards.button_choices(choice_buttons(interaction.services, starters.choices, record.id))


def _googles(interaction: Interaction, app: str) -> Starters | None:
    """Ask Google for this person's starters. One that would open a session unknown to us is left out."""
    offered = interaction.services.assistant.starters(app)
    choices = tuple(
        Choice(cards.clip(each.label or text, 200), text[:4000], is_draft=not each.send_message)
        for each in offered.suggestions
        if (text := each.send_message or each.seed_prompt)
    )
    return Starters(choices[:MAX_CHOICES], app, offered.context_token) if choices else None


def choose(interaction: Interaction, tx: ActionTransaction, record: Record[Starters]) -> Reply:
    """Handle a click on a starter: send it or, if it is a draft, ask the person to finish it."""
    starters = record.value
    choice = clicked_choice(interaction, starters.choices)
    message = interaction.typed("message") if choice.is_draft else choice.message
    if not message:
        box = cards.text_input("message", "Your message", choice.message)
        send = interaction.services.buttons(interaction.target, choose="Send")
        return api.private("Finish this message, then send it:", box, send)
    token = starters.context_token if tx.app_here() == starters.app else ""
    tx.ask(Request(message, context_token=token), replace(interaction.origin, anchor=record.origin.anchor))
    return api.public("Asking the assistant:", interaction.quoted(message))
