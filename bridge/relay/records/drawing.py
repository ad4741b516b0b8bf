"""Works out the body of the Chat message that a record should have."""

from bridge.api import Message
from bridge.api.messages import Markdown
from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.model.records import Delivery
from bridge.relay.services import RelayServices
from bridge.relay.state.views import as_record
from bridge.store.records import StoredRecord

CARD_ID = "notice"  # by which our card is found again among those of an answer


def wanted_body(services: RelayServices, stored: StoredRecord) -> Json | None:
    """Return what Chat should show of a record now, leaving out what has to be read from Google."""
    if stored.delivery in (Delivery.WAITING, Delivery.OVER):
        return None
    if stored.content is None or stored.delivery is Delivery.REFUSED:
        return body_of(stored, Message(stored.outcome))
    card = services.catalog.cards.get(stored.kind)
    message = card.draw(services, as_record(card.state, stored)) if card else None
    return body_of(stored, message) if message else None


def body_of(stored: StoredRecord, message: Message) -> Json:
    """Return a message as Chat takes it.

    On an answer, whose text isn't ours, the text goes in the card, and an empty message has no card at all.
    """
    widgets = list(message.widgets)
    if stored.on_message and not stored.replaces_text:
        text = ""
        if message.text:
            widgets.insert(0, cards.paragraph(message.text))
    else:
        text = message.text if isinstance(message.text, Markdown) else escape(message.text)
    body: Json = {"text": str(text)}
    if widgets:
        body["cardsV2"] = [cards.card(CARD_ID, cards.sections(widgets))]
    return body
