"""Works out the body of the Chat message that a record should have.

A record is one of a feature's stored values. The feature's `Card` draws the record as a `Message`, and this
module converts that to JSON. writer.py then posts the JSON, or edits the existing message.
"""

from bridge.api import Message
from bridge.api.messages import Markdown
from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.model.records import Delivery
from bridge.relay.services import RelayServices
from bridge.relay.state.views import as_record
from bridge.store.records import StoredRecord

CARD_ID = "notice"  # identifies our card in a message that also has other cards


def wanted_body(services: RelayServices, stored: StoredRecord) -> Json | None:
    """Return the message body that a record should have now, or None if nothing should be written.

    This never calls Google, so the card lacks any detail that would have to be fetched, such as a diff.
    """
    if stored.delivery in (Delivery.WAITING, Delivery.OVER):  # it is too early to write, or we have given up
        return None
    # The value was erased, or Chat refused the card, so only the record's closing text can be shown.
    if stored.content is None or stored.delivery is Delivery.REFUSED:
        return body_of(stored, Message(stored.outcome))
    card = services.catalog.cards.get(stored.kind)
    message = card.draw(services, as_record(card.state, stored)) if card else None
    return body_of(stored, message) if message else None


def body_of(stored: StoredRecord, message: Message) -> Json:
    """Convert a feature's message into the JSON body that Chat's API takes.

    If the card is attached to one of the assistant's answers, the answer keeps its own text, so the feature's
    text goes inside the card. If there is nothing to put in a card, the body has none.
    """
    widgets = list(message.widgets)
    if stored.on_message and not stored.replaces_text:
        text = ""
        if message.text:
            widgets.insert(0, cards.paragraph(message.text))
    elif isinstance(message.text, Markdown):
        text = message.text
    else:
        text = escape(message.text)
    body: Json = {"text": str(text)}
    if widgets:
        body["cardsV2"] = [cards.card(CARD_ID, cards.sections(widgets))]
    return body
