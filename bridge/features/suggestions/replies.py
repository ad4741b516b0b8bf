"""The replies that the assistant suggests. It stores them in the session, a little after its answer."""

from dataclasses import replace

from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.values import Json, derived_id
from bridge.chat import cards
from bridge.features.suggestions.choosing import MOST_CHOICES, Choice, Suggestions, choice_buttons
from bridge.relay.feature import Change
from bridge.relay.notices.messages import remark
from bridge.relay.services import Services
from bridge.relay.turns.lifecycle import Conclusion
from bridge.store import notices, sessions, turns
from bridge.store.database import Transaction
from bridge.store.notices import Notice, State
from bridge.store.turns import Turn

FIRST_LOOK_SECONDS, LAST_LOOK_SECONDS = 2, 6
LABEL_CHARACTERS = 120  # the card must show all that a button sends
CHOICE_BYTES = 1400  # an answer leaves this much room


def plan(tx: Transaction, turn: Turn, end: Conclusion) -> None:
    if (
        end.ending.complete
        and not end.shown.unreachable
        and not end.goes_on
        and not turns.unfinished(tx, turn.session)
    ):
        notice = notices.new(tx, turn, derived_id(turn.id, Suggestions.kind), Suggestions())
        origin = replace(notice.origin, thread=end.shown.thread)
        notice = replace(notice, origin=origin, look_at=tx.now + FIRST_LOOK_SECONDS)
        # If the answer can't safely take a card, they get a message of their own.
        notices.follow_up(tx, notice, on=end.shown.last_message)


def when_due(services: Services, notice: Notice) -> Change:
    try:
        texts = services.assistant.read(notice.session).user_response_suggestions.suggestions
    except (GoogleError, SignInNeeded):
        texts = ()  # nothing depends on them
    fitting = [text for text in texts if 0 < len(text.strip()) <= LABEL_CHARACTERS][:MOST_CHOICES]
    choices = tuple(Choice(cards.clip(text, LABEL_CHARACTERS), text) for text in fitting)

    def change(tx: Transaction, stored: Notice) -> None:
        # The session keeps the last turn's suggestions until it has new ones.
        session, digest = sessions.find(tx, stored.session), derived_id(choices)
        if session is None or turns.unfinished(tx, stored.session):
            notices.save(tx, stored.closed(""))
        elif choices and digest != session.suggested:
            sessions.change(tx, session.name, suggested=digest)
            notices.save(tx, replace(stored.holding(Suggestions(choices)), look_at=None))
        elif tx.now < (last_look := stored.created_at + LAST_LOOK_SECONDS):
            notices.save(tx, replace(stored, look_at=last_look))
        else:
            notices.save(tx, stored.closed(""))

    return change


def message(services: Services, notice: Notice) -> Json | None:
    if not (choices := notice.read(Suggestions).choices):
        return None
    if notice.state is not State.OPEN:
        return remark(notice, notice.outcome, cards.paragraph(*cards.lines_of(notice.reply, 1500)))
    offered = choice_buttons(choices, services.settings.url, notice.id)
    while notice.on and len(offered) > 1 and cards.size(cards.button_choices(offered)) > CHOICE_BYTES:
        offered.pop()
    return remark(notice, "Suggested replies", *cards.button_choices(offered))


def withdraw(tx: Transaction, turn: Turn) -> None:
    """An old "Yes" must not answer a new question. Their buttons stay, to spare a write, and say so."""
    for notice in notices.open_of(tx, turn.session, Suggestions.kind):
        notices.save(tx, notice.closed("The conversation has moved on.").wiped())
