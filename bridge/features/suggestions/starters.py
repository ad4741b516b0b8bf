"""Offers *starters*: suggested first questions, shown as buttons on the bridge's welcome message.

In a direct chat with a signed-in person, the starters come from Google. Otherwise they are fixed. Each
welcome message has its own `Starters` record (a database row), which remembers the ones that have been sent.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from bridge import api
from bridge.api import ActionTransaction, Interaction, Record, Refusal, Reply, Scope, State, Widget, cards
from bridge.api.messages import ALREADY_SETTLED, REDRAW_WELCOME, in_place
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.features.suggestions.choices import MAX_CHOICES, Choice, choice_buttons, clicked_choice
from bridge.model.turns import Request

SHOWN_CHARACTERS = 1000  # how much of a sent starter is shown on the welcome message
LABEL_CHARACTERS = 200
MESSAGE_CHARACTERS = 4000

DEFAULT_STARTERS = (
    Choice("Explain this app", "What does this app do?"),
    Choice("Run the evaluations", "Run the evaluations."),
    Choice("Add a tool", "Add a tool that ", is_draft=True),
)


@dataclass(frozen=True)
class Asked:
    """A suggested first question that someone has sent."""

    name: str
    message: str


@dataclass(frozen=True)
class Starters:
    """The suggested first questions on one welcome message."""

    choices: tuple[Choice, ...]
    app: str
    context_token: str  # Google returns it with its starters, and expects it with the first request
    asked: tuple[Asked, ...] = ()


STARTERS = State("starters", Starters, Scope.SPACE)


def offer(interaction: Interaction) -> list[Widget]:
    """Return the starters' widgets for a new welcome message, or for one that is redrawn after a click."""
    clicked_id = interaction.target.partition(".")[0]  # a starter's button sends back RECORD_ID.NUMBER
    with interaction.reading() as tx:
        clicked = tx.find(STARTERS, clicked_id)
        app = tx.default_app()
    return _draw(interaction, clicked or _store_new(interaction, app))


def _store_new(interaction: Interaction, app: str) -> Record[Starters]:
    starters = Starters(DEFAULT_STARTERS, app, context_token="")
    # Google bases its starters on the caller's history, and a service account's mixes everybody's.
    if interaction.services.uses_sign_in and interaction.is_direct:
        with suppress(GoogleError, SignInNeeded):
            starters = _starters_from_google(interaction, app) or starters
    with interaction.transaction() as tx:
        return tx.add(STARTERS, starters)


def _draw(interaction: Interaction, record: Record[Starters]) -> list[Widget]:
    """Draw a button for each starter that nobody has sent, and then who sent the others."""
    starters = record.value
    sent = {each.message for each in starters.asked}
    buttons = choice_buttons(interaction.services, starters.choices, record.id)
    pairs = zip(starters.choices, buttons, strict=True)
    unsent = [button for choice, button in pairs if choice.message not in sent]
    widgets = cards.button_choices(unsent) if unsent else []
    return widgets + [_said(each) for each in starters.asked]


def _said(asked: Asked) -> Widget:
    return cards.said(f"{asked.name} asked", *cards.lines_of(asked.message, SHOWN_CHARACTERS))


def _starters_from_google(interaction: Interaction, app: str) -> Starters | None:
    """Ask Google for this person's starters. Those without a message, which reopen a session, are dropped."""
    offered = interaction.services.assistant.starters(app)
    choices = []
    for each in offered.suggestions:
        text = each.send_message or each.seed_prompt  # a seed prompt is only the beginning of a message
        if text:
            label = cards.clip(each.label or text, LABEL_CHARACTERS)
            choices.append(Choice(label, text[:MESSAGE_CHARACTERS], is_draft=not each.send_message))
    if not choices:
        return None
    return Starters(tuple(choices[:MAX_CHOICES]), app, offered.context_token)


def choose(interaction: Interaction, tx: ActionTransaction, record: Record[Starters]) -> Reply:
    """Handle a click on a starter: send it or, if its message is incomplete, ask the person to finish it."""
    starters = record.value
    choice = clicked_choice(interaction, starters.choices)
    message = interaction.typed("message") if choice.is_draft else choice.message
    if not message:
        box = cards.text_input("message", "Your message", choice.message)
        send = cards.primary(interaction.services.button("Send", "choose", interaction.target))
        return api.private("Finish this message, then send it:", box, cards.button_row([send]))
    for earlier in starters.asked:
        if earlier.message == message:
            raise Refusal(ALREADY_SETTLED, "a starter that has been sent", _said(earlier))
    # The token is valid only for the app that the starters were fetched for.
    token = starters.context_token if tx.app_here() == starters.app else ""
    # The anchor is the message that the streamed answer replies to. Reuse the welcome's.
    origin = replace(interaction.origin, anchor=record.origin.anchor)
    tx.ask(Request(message, context_token=token), origin)
    if choice.is_draft:  # the click was on the private box, so the others haven't seen the message
        reply = in_place if interaction.is_direct else api.public
        return reply("Asking the assistant:", interaction.quoted(message))
    asked = (*starters.asked, Asked(interaction.name, message))
    tx.update(record.with_value(replace(starters, asked=asked)))
    return REDRAW_WELCOME
