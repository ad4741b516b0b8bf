"""Replies when someone types "yes", "no" or "stop" under an approval card, which only buttons can decide.

While an approval card is open, the bridge usually holds new messages in that conversation back, and posts a
note that explains why. This module covers the cases where the message isn't held, such as under a copy of the
card that was sent to a reviewer. A "verdict" is a word or phrase that reads as approving or declining.
"""

import re
from typing import Any

from bridge import api
from bridge.api import DAY, Record, Refusal, Reply, Role
from bridge.model.turns import Request
from bridge.relay.interactions.interaction import RelayInteraction
from bridge.relay.state.holding import holding_cards

USE_THE_BUTTONS = (
    "Typing neither approves nor declines a change. Use the buttons on the card that is waiting."
)
NOT_SENT = (
    f"{USE_THE_BUTTONS} I didn't send that to the assistant. If it was meant for it, say a little more."
)

MAX_CHECKED_CHARACTERS = 200  # only the start of a message is checked for a verdict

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

    A message that begins with a verdict and says more is sent, with a reminder to use the buttons. So is a
    verdict that may be meant for the assistant, because the assistant has spoken since the card was posted.
    """
    said = " ".join(interaction.words[:MAX_CHECKED_CHARACTERS].lower().split())
    first_word_is_verdict = re.match(rf"{_VERDICT}(?!\w)", said)  # so that a lone "thanks" doesn't count
    is_only_verdict = bool(first_word_is_verdict and _ONLY_VERDICTS.fullmatch(said))
    has_verdict = is_only_verdict or _BEGINS_WITH_VERDICT.match(said)
    cards = _unheld_cards_above(interaction) if has_verdict else []
    if not cards:
        return interaction.send(request)
    if is_only_verdict and not request.files and not _has_assistant_spoken_since(interaction, cards):
        raise Refusal(NOT_SENT, "a decision typed under a card")
    return interaction.send(request) or api.private(USE_THE_BUTTONS)


def _unheld_cards_above(interaction: RelayInteraction) -> list[Record[Any]]:
    """Return the approval cards that are open where the person typed, unless one holds their message back."""
    with interaction.reading() as tx:
        session = tx.sessions.current()
        if session and holding_cards(interaction.services, tx.sql, session.name):
            return []
        return [card for card, _ in tx.decisions_since(tx.now - DAY) if _is_here(interaction, card)]


def _has_assistant_spoken_since(interaction: RelayInteraction, cards: list[Record[Any]]) -> bool:
    """Return whether an answer in this conversation has ended since each of the cards was posted."""
    with interaction.reading() as tx:
        session = tx.sessions.current()
    if session is None or session.quiet_at is None:
        return False
    for card in cards:
        # The assistant's own question is stored before its answer ends, but is posted after that.
        is_question = interaction.services.catalog.cards[card.state.name].role is Role.QUESTION
        if (is_question and card.session == session.name) or card.created_at >= session.quiet_at:
            return False
    return True


def _is_here(interaction: RelayInteraction, card: Record[Any]) -> bool:
    """Return whether the card was already in the thread or direct chat when the person typed there."""
    if card.created_at > interaction.time or not card.is_shown_in(interaction.space):
        return False
    return interaction.is_direct or card.origin.thread == interaction.origin.thread
