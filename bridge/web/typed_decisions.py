"""Replies when someone types "yes", "no" or "stop" under an approval card, which only buttons can decide."""

import re
from typing import Any

from bridge import api
from bridge.api import DAY, Record, Refusal, Reply
from bridge.model.turns import Request
from bridge.relay.interactions.interaction import RelayInteraction
from bridge.relay.state.holding import holding_cards

USE_THE_BUTTONS = (
    "Typing neither approves nor declines a change. Use the buttons on the card that is waiting."
)
NOT_SENT = (
    f"{USE_THE_BUTTONS} I didn't send that to the assistant. If it was meant for it, say a little more."
)

_VERDICT = (
    r"(?:y|yes|yep|yeah|ok|okay|sure|lgtm|approved?|i approve|confirm(?:ed)?|go ahead|do it|looks good|👍"
    r"|no|nope|declined?|reject(?:ed)?|cancel|stop)"
)
_BEGINS_WITH_VERDICT = re.compile(rf"{_VERDICT}(?:[,.!]|$)")
_ONLY_VERDICTS = re.compile(rf"(?:(?:{_VERDICT}|please|thanks|it)(?:[\s,.!]+|$)){{1,5}}")


def send(interaction: RelayInteraction, request: Request) -> Reply | None:
    """Send a person's message to the assistant, unless it only tries to decide a card."""
    said = " ".join(interaction.words[:200].lower().split())
    is_only_verdict = bool(re.match(rf"{_VERDICT}(?!\w)", said) and _ONLY_VERDICTS.fullmatch(said))
    if not (is_only_verdict or _BEGINS_WITH_VERDICT.match(said)) or not _is_under_unheld_card(interaction):
        return interaction.send(request)
    if is_only_verdict and not request.files:
        raise Refusal(NOT_SENT, "a decision typed under a card")
    return interaction.send(request) or api.private(USE_THE_BUTTONS)


def _is_under_unheld_card(interaction: RelayInteraction) -> bool:
    """Return whether a card waits where the person typed, and nothing will hold their message."""
    with interaction.reading() as tx:
        session = tx.sessions.current()
        if session and holding_cards(interaction.services, tx.sql, session.name):
            return False
        return any(_is_here(interaction, card) for card, _ in tx.decisions_since(tx.now - DAY))


def _is_here(interaction: RelayInteraction, card: Record[Any]) -> bool:
    if card.created_at > interaction.time or not card.is_shown_in(interaction.space):
        return False
    return interaction.is_direct or card.origin.thread == interaction.origin.thread
