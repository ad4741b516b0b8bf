"""Replies when someone types "yes", "no" or "stop" under an approval card, which only buttons can decide.

While an approval card is open, the bridge usually holds new messages in that conversation back, and posts a
note that explains why. This module covers the cases where the message isn't held, such as under a copy of the
card that was sent to a reviewer. A "verdict" is a word or phrase that reads as approving or declining.
"""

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
# Matches "yes, and rename it too", but not "no agent answers".
_BEGINS_WITH_VERDICT = re.compile(rf"{_VERDICT}(?:[,.!]|$)")
# Matches up to five verdicts and filler words with nothing else, such as "ok, do it please".
_ONLY_VERDICTS = re.compile(rf"(?:(?:{_VERDICT}|please|thanks|it)(?:[\s,.!]+|$)){{1,5}}")


def send(interaction: RelayInteraction, request: Request) -> Reply | None:
    """Send a person's message to the assistant, unless it is only a verdict under an open approval card.

    A message that begins with a verdict and says more is sent, with a reminder to use the buttons.
    """
    said = " ".join(interaction.words[:200].lower().split())
    is_only_verdict = bool(re.match(rf"{_VERDICT}(?!\w)", said) and _ONLY_VERDICTS.fullmatch(said))
    has_verdict = is_only_verdict or _BEGINS_WITH_VERDICT.match(said)
    if not has_verdict or not _is_under_unheld_card(interaction):
        return interaction.send(request)
    if is_only_verdict and not request.files:
        raise Refusal(NOT_SENT, "a decision typed under a card")
    return interaction.send(request) or api.private(USE_THE_BUTTONS)


def _is_under_unheld_card(interaction: RelayInteraction) -> bool:
    """Return whether an approval card is open where the person typed, but won't hold their message back."""
    with interaction.reading() as tx:
        session = tx.sessions.current()
        if session and holding_cards(interaction.services, tx.sql, session.name):
            return False
        return any(_is_here(interaction, card) for card, _ in tx.decisions_since(tx.now - DAY))


def _is_here(interaction: RelayInteraction, card: Record[Any]) -> bool:
    """Return whether the card was already in the thread or direct chat when the person typed there."""
    if card.created_at > interaction.time or not card.is_shown_in(interaction.space):
        return False
    return interaction.is_direct or card.origin.thread == interaction.origin.thread
