"""/changes, and the whole of one diff. Both are private, and read with the viewer's rights."""

import re
from itertools import islice

from bridge.base.errors import GoogleError
from bridge.base.values import Json, derived_id
from bridge.chat import cards
from bridge.features.approvals.review import awaits, is_reviewable
from bridge.features.changes import drawing
from bridge.relay.interactions.asking import STALE_BUTTON
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.relay.notices.cards import OPEN_SECONDS
from bridge.store import notices, people
from bridge.store.database import Transaction
from bridge.store.notices import Delivery

MOST_CHANGES = 6
MOST_READ = 200  # each evaluation run has an entry too
MOST_WAITING = 10
ENTRY_BYTES = 2500

_TARGET = re.compile(r"(?P<app>\w+)\.(?P<page>\d{1,5})\.(?P<entry>[\w-][\w.-]{0,200})", re.ASCII)
NO_RIGHT = (
    "I may not read this app's changelog. Whoever runs this Chat app can see which role that takes with "
    "chat-bridge doctor."
)


def show(interaction: Interaction) -> Json:
    interaction.require_closed_space()
    interaction.require_signed_in()
    services = interaction.acting
    services.learn_app_names()
    with interaction.transaction() as tx:
        app, widgets = interaction.app_here(tx), _waiting(interaction, tx)
    widgets.append(cards.heading(f"Latest changes to {services.app_names.of(app)}"))
    try:
        edits = (each for each in islice(services.studio.latest_changes(app), MOST_READ) if each.is_edit)
        entries = list(islice(edits, MOST_CHANGES))
    except GoogleError as error:
        said = NO_RIGHT if error.code == 403 else "I couldn't read its changelog. Try again shortly."
        return interaction.private("Changes:", *widgets, cards.paragraph(said))
    for entry in entries:
        by = f"by {cards.clip(entry.author, 100) or 'an unnamed author'}, {cards.when(entry.time)}"
        widgets.append(cards.heading(drawing.headline(entry), by))
        widgets += drawing.brief(services, app, interaction.space, entry, ENTRY_BYTES)
    return interaction.private(
        "Changes:",
        *widgets,
        *(
            []
            if entries
            else [cards.paragraph(f"None is among the latest {MOST_READ} entries of its changelog.")]
        ),
    )


def show_whole(interaction: Interaction) -> Json:
    target = _TARGET.fullmatch(interaction.target)
    app = next((app for app in interaction.settings.app if target and derived_id(app) == target["app"]), None)
    if not (target and app):
        raise Refusal(STALE_BUTTON, "a diff of no known app")
    try:
        entry = interaction.acting.studio.entry(app, target["entry"])
    except GoogleError as error:
        if error.code not in (403, 404):
            raise
        return interaction.private(
            NO_RIGHT if error.code == 403 else "The changelog no longer has that entry."
        )
    pages = drawing.pages(interaction.services, interaction.space, entry)
    page = min(int(target["page"]), len(pages) - 1)
    more = [drawing.page_button(interaction.services, app, entry.id, page + 1, "Next page")] * (
        page + 1 < len(pages)
    )
    title = f"The whole diff, page {page + 1} of {len(pages)}:" if len(pages) > 1 else "The whole diff:"
    return interaction.private(title, cards.heading(drawing.headline(entry)), *pages[page], *more)


def _waiting(interaction: Interaction, tx: Transaction) -> list[Json]:
    """They may not be in another space, so of a card there they get only the way to it."""
    theirs = [
        card
        for card in notices.open_anywhere(tx, tx.now - OPEN_SECONDS)
        if is_reviewable(card)
        and card.delivery is not Delivery.WAITING
        and not (card.content or {}).get("decider")
        if awaits(interaction.services, card, interaction.email)
    ]
    known = people.known(tx, [interaction.user, *(card.origin.asker for card in theirs)])
    direct = {each.direct for each in known.values()}
    own_chat = known[interaction.user].direct if interaction.user in known else None
    links = []
    for card in theirs:
        where, when = card.origin.thread or card.origin.space, cards.when(card.created_at)
        if card.origin.space == interaction.space:
            what = (card.content or {}).get("action", "An Undo")
            links.append(cards.link(f"{what}, asked by {card.origin.asker_name}, {when}", _url(where)))
        elif card.origin.space not in direct or card.origin.space == own_chat:
            links.append(cards.link(f"A card in another space, {when}", _url(where)))
        elif own_chat and card.shows_in(own_chat):
            links.append(cards.link(f"A card in your direct chat with me, {when}", _url(own_chat)))
    if len(links) > MOST_WAITING:
        links[MOST_WAITING:] = [cards.paragraph(cards.more(len(links) - MOST_WAITING, "card"))]
    return [cards.heading("Waiting for your decision", *([] if links else ["Nothing."])), *links]


def _url(place: str) -> str:
    return "https://chat.google.com/room/" + "/".join(place.split("/")[1::2])
