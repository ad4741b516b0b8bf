"""Offers the assistant's suggested replies as buttons under its answer.

Suggestions aren't part of the answer. The assistant stores them in its session (its history of the
conversation) a little later. So when a turn (one request and its answer) ends, `plan` stores a *record*: a
database row with a value, a timer and a Chat message that `draw` renders. The timer reads the session up to
twice, and stores the suggestions in the record. Their buttons are added to the answer's message if that is
safe to edit, and are otherwise posted separately. Closing the record disables the buttons.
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
    is_delivered_whole = end.ending.complete and not end.shown.unreachable
    # `goes_on` means that a question or background work follows the answer.
    if not is_delivered_whole or end.goes_on or tx.turns.unfinished(turn.session):
        return
    answers_thread = replace(turn.origin, thread=end.shown.thread)
    tx.with_origin(answers_thread).add(
        SUGGESTIONS,
        Suggestions(),
        record_id=derived_id(turn.id, SUGGESTIONS.name),
        due_at=tx.now + FIRST_READ_SECONDS,
        on_message=end.shown.last_message,  # empty if the answer can't safely take buttons
    )


def read_suggestions(background: Background, record: Record[Suggestions]) -> Update[Suggestions]:
    """Read the session's suggestions, and return the update that offers them."""
    try:
        texts = background.services.assistant.read(record.session).user_response_suggestions.suggestions
    except (GoogleError, SignInNeeded):
        texts = ()  # nothing depends on them
    fitting = [text for text in texts if 0 < len(text.strip()) <= LABEL_CHARACTERS]
    choices = tuple(Choice(cards.clip(text, LABEL_CHARACTERS), text) for text in fitting[:MAX_CHOICES])
    return partial(_offer, choices=choices)


def _offer(tx: Transaction, record: Record[Suggestions], choices: tuple[Choice, ...]) -> None:
    """Offer the choices if they are new and the conversation hasn't moved on. Otherwise read once more."""
    offer = LastOffer(digest=derived_id(choices))
    last_offer = tx.get(LAST_OFFER)
    is_new = last_offer is None or last_offer.value.digest != offer.digest
    last_read_at = record.created_at + LAST_READ_SECONDS
    if tx.sessions.find(record.session) is None or tx.turns.unfinished(record.session):
        tx.update(record.closed())
    elif choices and is_new:
        tx.put(LAST_OFFER, offer)
        tx.update(record.with_value(Suggestions(choices)))
    elif tx.now < last_read_at:
        tx.update(record.with_timer(last_read_at))
    else:
        tx.update(record.closed())


def draw(services: Services, record: Record[Suggestions]) -> Message | None:
    """Draw the buttons, or one line with the reply that was chosen.

    Once they are out of date, unused buttons are removed from the answer.
    """
    if not record.value.choices:
        return None
    chosen_reply = record.details.answer  # stored by `choose`
    shares_answers_message = record.details.on_answer
    if chosen_reply:
        return api.message(f"{record.outcome} {cards.clip(chosen_reply, LABEL_CHARACTERS)}")
    if not record.is_open:
        if shares_answers_message:
            return api.message("")  # an empty message removes the buttons from the answer
        labels = " · ".join(choice.label for choice in record.value.choices)
        return api.message(api.italic(f"Suggested earlier: {labels}"))
    offered = choice_buttons(services, record.value.choices, record.id)
    if shares_answers_message:  # drop the last buttons until the others fit
        while len(offered) > 1 and cards.size(cards.button_choices(offered)) > CHOICE_BYTES:
            offered.pop()
    return api.message("Suggested replies", *cards.button_choices(offered))


def choose(interaction: Interaction, tx: ActionTransaction, record: Record[Suggestions]) -> Reply | None:
    """Handle a click on a suggested reply: send it as the person's message."""
    in_its_session = tx.at(record)  # the conversation may have switched to another session since
    last_offer = in_its_session.get(LAST_OFFER)
    if last_offer and last_offer.value.is_withdrawn:
        raise Refusal(MOVED_ON, "an earlier answer's suggestion")
    choice = clicked_choice(interaction, record.value.choices)
    tx.update(record.closed(f"{interaction.name} replied:", answer=choice.message))
    return tx.follow_up(record, Request(choice.message))


def withdraw(tx: Transaction, turn: Turn) -> None:
    """Disable the earlier suggestions as a new request is sent, so that an old "Yes" can't answer it."""
    last_offer = tx.get(LAST_OFFER)
    if last_offer and not last_offer.value.is_withdrawn:
        tx.put(LAST_OFFER, replace(last_offer.value, is_withdrawn=True))
