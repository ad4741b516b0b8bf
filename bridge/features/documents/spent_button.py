"""Removes the button "Post it here" from an answer once its document has been posted.

The removal is stored as a record and declared as a `Card`, although no message is posted, so that it waits in
the same rate-limited queue as other writes to Chat. The queue calls `remove` to make the edit.

A *record* is a database row, and a `Card` declares how a record is written to Chat. A record that is stored
as closed is written once, and then erased.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from bridge import api
from bridge.api import Message, Record, Scope, Services, State, Transaction
from bridge.api.hooks import Conclusion
from bridge.base.values import Json
from bridge.features.documents.collecting import DOCUMENT, Document
from bridge.model.turns import Turn


@dataclass(frozen=True)
class SpentButton:
    """A used button that is queued for removal."""

    message: str  # the name of the Chat message that has the button
    target: str  # the id of the document's record, which the button carries


SPENT_BUTTON = State("spent document button", SpentButton, Scope.SESSION)


def note_answer(tx: Transaction, turn: Turn, end: Conclusion) -> None:
    """When an answer has ended, store which message has its documents' buttons, if that is safe to edit."""
    if not end.shown.last_message:
        return
    for document in tx.all(DOCUMENT):
        if document.turn == turn.id:
            tx.update(document.with_value(replace(document.value, offered_on=end.shown.last_message)))


def plan_removal(tx: Transaction, document: Record[Document]) -> None:
    """Queue the removal of the document's button, if its message is safe to edit."""
    if document.value.offered_on:
        in_its_session = tx.at(document)
        in_its_session.add(SPENT_BUTTON, SpentButton(document.value.offered_on, document.id), closed=True)


def draw(services: Services, spent: Record[SpentButton]) -> Message:
    """Return a placeholder message, which the relay uses only to track whether the edit has been made."""
    return api.message(spent.value.target)


def remove(services: Services, spent: Record[SpentButton]) -> None:
    """Write the answer's cards back without the button. "Open in browser" stays, so the row isn't empty."""
    answers_cards = services.chat.cards_of(spent.value.message)
    for widget in _widgets_in(answers_cards):
        if row := widget.get("buttonList"):
            row["buttons"] = [each for each in row["buttons"] if not _has_target(each, spent.value.target)]
    services.chat.set_cards(spent.value.message, answers_cards)


def _widgets_in(message_cards: Iterable[Json]) -> Iterator[Json]:
    for card in message_cards:
        for section in card.get("card", {}).get("sections", ()):
            yield from section.get("widgets", ())


def _has_target(button: Json, target: str) -> bool:
    parameters = button.get("onClick", {}).get("action", {}).get("parameters", ())
    return {"key": "id", "value": target} in parameters
