"""The pieces from which a feature makes its notices' messages."""

from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.relay.services import Services
from bridge.store.notices import Notice

NOTICE_CARD = "notice"


def with_card(markdown: str, *widgets: Json) -> Json:
    card = {"cardsV2": [cards.card(NOTICE_CARD, [cards.section(widgets)])]} if widgets else {}
    return {"text": markdown, **card}


def remark(notice: Notice, text: str, *widgets: Json) -> Json:
    """For a notice that may be a card on its answer, where it has no text of its own."""
    return with_card("", cards.paragraph(text), *widgets) if notice.on else with_card(escape(text), *widgets)


def buttons(services: Services, notice: Notice | str, **labels: str) -> Json:
    """A row of them. Each keyword is an action."""
    url, target = services.settings.url, notice if isinstance(notice, str) else notice.mirror_of or notice.id
    return cards.button_row([cards.action_button(label, url, do, target) for do, label in labels.items()])
