"""/changes, and the whole of one diff. Both are private, and read with the viewer's rights."""

import re
from datetime import datetime, timedelta, timezone

from bridge import api
from bridge.api import (
    DAY,
    Interaction,
    Refusal,
    Reply,
    Transaction,
    Widget,
    cards,
)
from bridge.api.messages import STALE_BUTTON
from bridge.base.errors import GoogleError
from bridge.base.values import derived_id
from bridge.chat.events import TimeZone
from bridge.chat.links import link_to
from bridge.features.approvals.review import may_decide
from bridge.features.changes import drawing
from bridge.features.changes.credits import Credit, credits_for
from bridge.studio.resources import EntryHead

MAX_CHANGES = 6
MAX_WAITING = 10
ENTRY_BYTES = 2500
MAX_OFFSET_MILLISECONDS = 23 * 3_600_000

_TARGET = re.compile(r"(?P<app>\w+)\.(?P<page>\d{1,5})\.(?P<entry>[\w-][\w.-]{0,200})", re.ASCII)
NO_RIGHT = (
    "I may not read this app's changelog. Whoever runs this Chat app can see which role that takes with "
    "chat-bridge doctor."
)


def show(interaction: Interaction) -> Reply:
    """Handle /changes: list the cards that wait for this person, and the app's latest changes."""
    services = interaction.services
    services.learn_app_names()
    with interaction.transaction() as tx:
        app, widgets = tx.app_here(), _waiting(interaction, tx)
    widgets.append(cards.heading(f"Latest changes to {services.app_names.of(app)}"))
    try:
        heads = services.studio.latest_edits(app, MAX_CHANGES)
    except GoogleError as error:
        said = NO_RIGHT if error.code == 403 else "I couldn't read its changelog. Try again shortly."
        return api.private("Changes:", *widgets, cards.paragraph(said))
    with interaction.reading() as tx:
        credits = credits_for(tx, app, heads)
    for head in heads:
        widgets += _change(interaction, app, head, credits.get(head.id))
    if not heads:
        widgets.append(cards.paragraph("Its changelog has no changes."))
    return api.private("Changes:", *widgets)


def local_time(time: float, zone: TimeZone | None) -> str:
    """Format a time in the reader's zone, or in UTC if Chat didn't tell it."""
    minutes = round(zone.offset / 60_000) if zone and abs(zone.offset) < MAX_OFFSET_MILLISECONDS else 0
    return f"{datetime.fromtimestamp(time, timezone(timedelta(minutes=minutes))):%Y-%m-%d %H:%M %Z}"


def _change(interaction: Interaction, app: str, head: EntryHead, credit: Credit | None) -> list[Widget]:
    services = interaction.services
    who = credit.words if credit else f"by {cards.clip(head.author, 100) or 'an unnamed author'}"
    widgets = [
        cards.heading(drawing.headline(head), f"{who}, {local_time(head.time, interaction.event.zone)}")
    ]
    if credit and (url := credit.link(interaction.space)):
        widgets.append(cards.link("Open the thread", url))
    try:
        entry = services.studio.entry(app, head.id)
        return widgets + drawing.brief(services, app, interaction.space, entry, ENTRY_BYTES)
    except GoogleError:
        button = drawing.page_button(services, app, head.id, 0, "Show the whole diff")
        return [*widgets, cards.paragraph("I couldn't read its diff just now."), button]


def show_whole(interaction: Interaction) -> Reply:
    """Handle a click on "Show the whole diff" or "Next page"."""
    target = _TARGET.fullmatch(interaction.target)
    app = next((app for app in interaction.settings.app if target and derived_id(app) == target["app"]), None)
    if not (target and app):
        raise Refusal(STALE_BUTTON, "a diff of no known app")
    try:
        entry = interaction.services.studio.entry(app, target["entry"])
    except GoogleError as error:
        if error.code not in (403, 404):
            raise
        return api.private(NO_RIGHT if error.code == 403 else "The changelog no longer has that entry.")
    pages = drawing.pages(interaction.services, interaction.space, entry)
    page = min(int(target["page"]), len(pages) - 1)
    widgets = [cards.heading(drawing.headline(entry)), *pages[page]]
    if page + 1 < len(pages):
        widgets.append(drawing.page_button(interaction.services, app, entry.id, page + 1, "Next page"))
    title = f"The whole diff, page {page + 1} of {len(pages)}:" if len(pages) > 1 else "The whole diff:"
    return api.private(title, *widgets)


def _waiting(interaction: Interaction, tx: Transaction) -> list[Widget]:
    """List the cards that this person may decide. Of one in another space, they get only a link."""
    theirs = [
        (card, decision)
        for card, decision in tx.decisions_since(tx.now - DAY)
        if may_decide(interaction.services, card, decision, interaction.email)
    ]
    known = tx.people([interaction.user, *(card.origin.asker for card, _ in theirs)])
    direct = {each.direct_chat for each in known.values()}
    own_chat = known[interaction.user].direct_chat if interaction.user in known else None
    links = []
    for card, decision in theirs:
        when = local_time(card.created_at, interaction.event.zone)
        url = link_to(card.origin.thread or card.origin.space, direct=card.origin.space in direct)
        if card.origin.space == interaction.space:
            links.append(cards.link(f"{decision.subject}, asked by {card.origin.asker_name}, {when}", url))
        elif card.origin.space not in direct or card.origin.space == own_chat:
            links.append(cards.link(f"A card in another space, {when}", url))
        elif own_chat and card.is_shown_in(own_chat):
            url = link_to(own_chat, direct=True)
            links.append(cards.link(f"A card in your direct chat with me, {when}", url))
    if len(links) > MAX_WAITING:
        links[MAX_WAITING:] = [cards.paragraph(cards.more(len(links) - MAX_WAITING, "card"))]
    return [cards.heading("Waiting for your decision", *([] if links else ["Nothing."])), *links]
