"""Removes the button "Post it here" from an answer once the document has been posted."""

from dataclasses import dataclass, replace

from bridge import api
from bridge.api import Message, Record, Scope, Services, State, Transaction
from bridge.api.hooks import Conclusion
from bridge.base.values import Json
from bridge.features.documents.collecting import DOCUMENT, Document
from bridge.model.turns import Turn


@dataclass(frozen=True)
class SpentButton:
    """A button whose removal is waiting for its turn in Chat's quota."""

    message: str
    target: str


SPENT_BUTTON = State("spent document button", SpentButton, Scope.SESSION)


def note_answer(tx: Transaction, turn: Turn, end: Conclusion) -> None:
    """Note which message offers the turn's documents, if it is safe to edit."""
    if not end.shown.last_message:
        return
    for document in tx.all(DOCUMENT):
        if document.turn == turn.id:
            tx.update(document.with_value(replace(document.value, offered_on=end.shown.last_message)))


def plan_removal(tx: Transaction, document: Record[Document]) -> None:
    """Have the document's button removed, if its answer is safe to edit."""
    if document.value.offered_on:
        tx.at(document).add(SPENT_BUTTON, SpentButton(document.value.offered_on, document.id), closed=True)


def draw(services: Services, spent: Record[SpentButton]) -> Message:
    """Return a placeholder message, which the relay uses only to track whether the edit has been made."""
    return api.message(spent.value.target)


def remove(services: Services, spent: Record[SpentButton]) -> None:
    """Write the answer's cards back without the button. "Open in browser" stays, so the row isn't empty."""
    answers_cards = services.chat.cards_of(spent.value.message)
    sections = (section for card in answers_cards for section in card.get("card", {}).get("sections", ()))
    for widget in (widget for section in sections for widget in section.get("widgets", ())):
        if row := widget.get("buttonList"):
            row["buttons"] = [each for each in row["buttons"] if not _has_target(each, spent.value.target)]
    services.chat.set_cards(spent.value.message, answers_cards)


def _has_target(button: Json, target: str) -> bool:
    parameters = button.get("onClick", {}).get("action", {}).get("parameters", ())
    return {"key": "id", "value": target} in parameters
