"""Handles /changes and the button "Show the whole diff".

/changes lists the cards (the bridge's messages with buttons) that wait for a decision, and the latest entries
in the app's changelog. Both handlers reply privately, and read with the viewer's rights.

An entry's *head* is its resource, author and time, without the diff. A *credit* names the people behind a
change that was made through the bridge.
"""

import re
from collections import Counter
from datetime import datetime, timedelta, timezone
from typing import Any

from bridge import api
from bridge.api import (
    DAY,
    Interaction,
    Record,
    Refusal,
    Reply,
    Transaction,
    Widget,
    cards,
)
from bridge.api.messages import STALE_BUTTON
from bridge.api.transaction import Decision
from bridge.base import overlap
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
ENTRY_BYTES = 2500  # for the diff of one entry
MAX_OFFSET_MILLISECONDS = 23 * 3_600_000  # a time zone with a larger offset is treated as UTC

# The target of a diff button is APP_DIGEST.PAGE.ENTRY_ID, as `drawing.diff_button` builds it.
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
        app = tx.app_here()
        widgets = _waiting(interaction, tx)
    title = "Open cards and the latest changes:" if widgets else "No card is waiting for you."
    widgets.append(cards.heading(f"Latest changes to {services.app_names.of(app)}"))
    try:
        heads = services.studio.latest_edits(app, MAX_CHANGES)
    except GoogleError as error:
        said = NO_RIGHT if error.code == 403 else "I couldn't read its changelog. Try again shortly."
        return api.private(title, *widgets, cards.paragraph(said))
    with interaction.reading() as tx:
        credits = credits_for(tx, app, heads)
    drawn = overlap.each(  # fetches the entries concurrently
        services.runtime, lambda head: _change(interaction, app, head, credits.get(head.id)), heads
    )
    for change in drawn:
        widgets += change
    if not heads:
        widgets.append(cards.paragraph("Its changelog has no changes."))
    return api.private(title, *widgets)


def local_time(time: float, zone: TimeZone | None) -> str:
    """Format a time in the reader's time zone, or in UTC if Chat didn't send the zone."""
    minutes = 0
    if zone and abs(zone.offset) < MAX_OFFSET_MILLISECONDS:
        minutes = round(zone.offset / 60_000)  # the offset is in milliseconds
    return f"{datetime.fromtimestamp(time, timezone(timedelta(minutes=minutes))):%Y-%m-%d %H:%M %Z}"


def _change(interaction: Interaction, app: str, head: EntryHead, credit: Credit | None) -> list[Widget]:
    """Draw one change: what, who and when, with its diff collapsed so that the list can be skimmed."""
    services = interaction.services
    who = credit.words if credit else f"by {cards.clip(head.author, 100) or 'an unnamed author'}"
    widgets = [
        cards.heading(drawing.headline(head), f"{who}, {local_time(head.time, interaction.event.zone)}")
    ]
    if credit and (url := credit.link(interaction.space)):
        widgets.append(cards.link("Open the thread", url))
    try:
        entry = services.studio.entry(app, head.id)
    except GoogleError:
        button = drawing.page_button(services, app, head.id, page=0, label=drawing.SHOW_WHOLE)
        return [*widgets, cards.paragraph(drawing.UNREAD), button]
    diff = drawing.brief(services, app, interaction.space, entry, ENTRY_BYTES)
    return [*widgets, cards.collapsible("Show the diff", *diff)]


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
    """List the cards that this person may decide, and then their own requests that await someone else."""
    to_decide, own = [], []
    for card, decision in tx.decisions_since(tx.now - DAY):
        if may_decide(interaction.services, card, decision, interaction.email):
            to_decide.append((card, decision))
        elif card.origin.asker == interaction.user:
            own.append((card, decision))
    widgets = []
    for title, group in (("Waiting for your decision", to_decide), ("Yours, waiting for an approver", own)):
        if links := _links(interaction, tx, group):
            widgets += [cards.heading(title), *links]
    return widgets


def _links(
    interaction: Interaction, tx: Transaction, waiting: list[tuple[Record[Any], Decision]]
) -> list[Widget]:
    """Link to each card. Its subject is shown only to someone who is known to have access to the card."""
    # An Undo that an approver asked for on a copy is in the direct chat of whoever began the session.
    sessions = [tx.sessions.find(card.session) for card, _ in waiting if card.session]
    starters = [session.starter for session in sessions if session]
    known = tx.people([interaction.user, *starters, *(card.origin.asker for card, _ in waiting)])
    direct_chats = {each.direct_chat for each in known.values()}
    own_chat = known[interaction.user].direct_chat if interaction.user in known else None
    links = []
    labels: Counter[str] = Counter()  # for numbering links that would have the same label
    for card, decision in waiting:
        origin, subject = card.origin, decision.subject.rstrip(".")
        url = link_to(origin.thread or origin.space, direct=origin.space in direct_chats)
        asked_there = origin.asker == interaction.user and origin.space not in direct_chats
        is_visible = origin.space in (interaction.space, own_chat) or asked_there
        if not is_visible:
            if own_chat and card.is_shown_in(own_chat):
                url = link_to(own_chat, direct=True)  # the person has a copy of the card there
            elif origin.space in direct_chats:
                continue  # the card is in someone else's direct chat
            else:
                subject = "A card in another space"
        when = local_time(card.created_at, interaction.event.zone)
        label = f"{subject}, asked by {origin.asker_name}, {when}"
        labels[label] += 1
        links.append(cards.link(label if labels[label] == 1 else f"{label} ({labels[label]})", url))
    if len(links) > MAX_WAITING:
        links[MAX_WAITING:] = [cards.paragraph(cards.more(len(links) - MAX_WAITING, "card"))]
    return links
