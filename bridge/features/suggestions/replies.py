"""Offers the assistant's suggested replies as buttons under its answer.

Suggestions aren't part of the answer. The assistant stores them in its session (its history of the
conversation) a little later. So when a turn (one request and its answer) ends, `plan` stores an empty record,
whose timer reads the session up to twice. The buttons, called the record's card, are added to the answer's
message if that is safe to edit, and are otherwise posted separately.
"""

from dataclasses import dataclass, replace
from functools import partial

from bridge import api
from bridge.api import (
    DAY,
    ActionTransaction,
    Background,
    Interaction,
    Message,
    Record,
    Refusal,
    Reply,
    Scope,
    Services,
    State,
    Transaction,
    Update,
    cards,
)
from bridge.api.hooks import Conclusion
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.values import derived_id
from bridge.features.suggestions.choices import MAX_CHOICES, Choice, choice_buttons, clicked_choice
from bridge.model.turns import Request, Turn

FIRST_READ_SECONDS = 2  # after the answer
LAST_READ_SECONDS = 6
LABEL_CHARACTERS = 120  # longer suggestions are dropped, since a button must show all that it sends
CHOICE_BYTES = 1400  # the room that an answer's message reserves for the buttons

MOVED_ON = "The conversation has moved on. Type your reply instead."


@dataclass(frozen=True)
class Suggestions:
    """The suggested replies to one answer."""

    choices: tuple[Choice, ...] = ()  # empty until the session has been read


@dataclass(frozen=True)
class LastOffer:
    """A digest of the suggestions that were last offered in a session.

    The session keeps its old suggestions until it has new ones, so the digest is needed to tell them apart.
    """

    digest: str
    is_withdrawn: bool = False  # another request has been sent since


SUGGESTIONS = State("suggestions", Suggestions, Scope.SESSION)
LAST_OFFER = State("offered suggestions", LastOffer, Scope.SESSION, lifetime=90 * DAY)


def plan(tx: Transaction, turn: Turn, end: Conclusion) -> None:
    """Remove the earlier suggestions, and schedule a read of new ones if the answer is complete and final."""
    for earlier in tx.all(SUGGESTIONS):
        tx.update(earlier.closed(MOVED_ON))
    # Offer nothing if the answer was cut short or not delivered, or if a question, background work or another
    # turn follows it.
    if not end.ending.complete or end.shown.unreachable or end.goes_on or tx.turns.unfinished(turn.session):
        return
    tx.with_origin(replace(turn.origin, thread=end.shown.thread)).add(
        SUGGESTIONS,
        Suggestions(),
        record_id=derived_id(turn.id, SUGGESTIONS.name),
        due_at=tx.now + FIRST_READ_SECONDS,
        on_message=end.shown.last_message,  # empty if the answer can't safely take a card
    )


def read_suggestions(background: Background, card: Record[Suggestions]) -> Update[Suggestions]:
    """Read the session's suggestions, and return the update that offers them."""
    try:
        texts = background.services.assistant.read(card.session).user_response_suggestions.suggestions
    except (GoogleError, SignInNeeded):
        texts = ()  # nothing depends on them
    fitting = [text for text in texts if 0 < len(text.strip()) <= LABEL_CHARACTERS][:MAX_CHOICES]
    return partial(
        _offer, choices=tuple(Choice(cards.clip(text, LABEL_CHARACTERS), text) for text in fitting)
    )


def _offer(tx: Transaction, card: Record[Suggestions], choices: tuple[Choice, ...]) -> None:
    """Offer the choices if they are new and the conversation hasn't moved on. Otherwise read once more."""
    offer, last_offer = LastOffer(derived_id(choices)), tx.get(LAST_OFFER)
    last_read_at = card.created_at + LAST_READ_SECONDS
    if tx.sessions.find(card.session) is None or tx.turns.unfinished(card.session):
        tx.update(card.closed())
    elif choices and (last_offer is None or last_offer.value.digest != offer.digest):
        tx.put(LAST_OFFER, offer)
        tx.update(card.with_value(Suggestions(choices)))
    elif tx.now < last_read_at:
        tx.update(card.with_timer(last_read_at))
    else:
        tx.update(card.closed())


def draw(services: Services, card: Record[Suggestions]) -> Message | None:
    """Draw the buttons, or one line with the reply that was chosen.

    Once they are out of date, unused buttons are removed from the answer.
    """
    if not card.value.choices:
        return None
    if card.details.answer:
        return api.message(f"{card.outcome} {cards.clip(card.details.answer, LABEL_CHARACTERS)}")
    if not card.is_open:
        labels = " · ".join(choice.label for choice in card.value.choices)
        return api.message("" if card.details.on_answer else api.italic(f"Suggested earlier: {labels}"))
    offered = choice_buttons(services, card.value.choices, card.id)
    while (
        card.details.on_answer
        and len(offered) > 1
        and cards.size(cards.button_choices(offered)) > CHOICE_BYTES
    ):
        offered.pop()
    return api.message("Suggested replies", *cards.button_choices(offered))


def choose(interaction: Interaction, tx: ActionTransaction, card: Record[Suggestions]) -> Reply | None:
    """Handle a click on a suggested reply: send it as the person's message."""
    last_offer = tx.at(card).get(LAST_OFFER)
    if last_offer and last_offer.value.is_withdrawn:
        raise Refusal(MOVED_ON, "an earlier answer's suggestion")
    choice = clicked_choice(interaction, card.value.choices)
    tx.update(card.closed(f"{interaction.name} replied:", answer=choice.message))
    return tx.follow_up(card, Request(choice.message))


def withdraw(tx: Transaction, turn: Turn) -> None:
    """Disable the earlier suggestions as a new request is sent, so that an old "Yes" can't answer it."""
    last_offer = tx.get(LAST_OFFER)
    if last_offer and not last_offer.value.is_withdrawn:
        tx.put(LAST_OFFER, replace(last_offer.value, is_withdrawn=True))
