"""What is on offer, and a click on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bridge.assistant.names import app_of
from bridge.base.values import Json
from bridge.chat import cards
from bridge.relay.interactions.asking import STALE_BUTTON, queue, session_here
from bridge.relay.interactions.deciding import clicked_notice, queue_for_clicker
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.store import notices
from bridge.store.database import Transaction
from bridge.store.turns import Request, TurnKind

MOST_CHOICES = 4


@dataclass(frozen=True)
class Choice:
    label: str
    message: str
    is_draft: bool = False  # the person finishes it first


@dataclass(frozen=True)
class Suggestions:
    choices: tuple[Choice, ...] = ()  # empty until the session has been read
    kind: str = "suggestions"


@dataclass(frozen=True)
class Starters:
    choices: tuple[Choice, ...]
    app: str
    context_token: str
    kind: str = "starters"


def choice_buttons(choices: Sequence[Choice], url: str, notice: str) -> list[Json]:
    return [cards.action_button(each.label, url, "choose", f"{notice}.{n}") for n, each in enumerate(choices)]


def choose(interaction: Interaction, tx: Transaction) -> Json:
    notice = clicked_notice(interaction, tx, Suggestions.kind, Starters.kind)
    offered = {f"{notice.id}.{n}": each for n, each in enumerate(notice.read(Suggestions).choices)}
    if (choice := offered.get(interaction.target)) is None:
        raise Refusal(STALE_BUTTON, "no such choice")
    if notice.kind == Suggestions.kind:
        notices.change(tx, replace(notice.closed(f"{interaction.name} replied:"), reply=choice.message))
        return queue_for_clicker(interaction, tx, notice, Request(choice.message))

    message = interaction.typed("message") if choice.is_draft else choice.message
    if not message:
        box = cards.text_input("message", "Your message", choice.message)
        send = cards.button_row([interaction.button("Send", "choose", interaction.target)])
        return interaction.private("Finish this message, then send it:", box, send)
    interaction.once(tx)
    session, starters = session_here(interaction, tx), notice.read(Starters)
    token = starters.context_token if app_of(session) == starters.app else ""
    request = Request(message, context_token=token)
    origin = replace(interaction.origin, anchor=notice.origin.anchor)
    queue(interaction, tx, session, TurnKind.MESSAGE, origin, request)
    return interaction.public("Asking the assistant:", interaction.quoted(message))
