"""The next write for ordinary messages: the fallback, the progress note for phones, and tidying up.

Every new message notifies, and an edit never does. So a draft is posted once, edited as the answer grows, and
becomes the part itself. An edit may be unable to add citations or sources, so those go in its card. Only a
slow answer ends as a new message, to call the person back, and its draft is edited down to one line.
"""

from collections.abc import Sequence
from dataclasses import replace

from bridge.assistant.names import console_url
from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.cards import Widget
from bridge.chat.markdown import escape
from bridge.chat.quota import Priority
from bridge.turn.manuscript import digest
from bridge.turn.pages import Page, is_behind, lay_out
from bridge.turn.resources import Resource
from bridge.turn.shown import Draft, Mark, Part, Richness, Shown
from bridge.turn.wanted import Wanted
from bridge.turn.writes import DeleteMessage, Edit, Post, Write

SLOW_SECONDS = 15  # after which the person may have looked away, and needs a notification
PHONE_NOTE_SECONDS = 60
PHONE_NOTE_REFRESH_SECONDS = 20


def fallback_write(wanted: Wanted, shown: Shown, now: float) -> Write | None:
    draft = shown.draft
    showing = draft.shows if draft else None
    apologising = shown.form is Richness.APOLOGY
    if draft and showing and (apologising or is_behind(wanted, showing)):
        if wanted.closing is None and not apologising:
            return None
        if draft.confirmed and draft.has_text:
            # No better text is to be had, so keep this and take only the progress line and Stop away.
            return _edit(shown, draft, {}, Priority.URGENT, now, seals=replace(showing, last=False))
        if draft.confirmed:
            return fallback_write(wanted, replace(shown.with_draft_retired(), mark=Mark.LOST), now)

    page = lay_out(wanted, shown, showing=showing, citable=wanted.resources)
    if draft is None or not draft.confirmed:
        return _post_page(wanted, shown, page, now)
    slow = (wanted.frame.ended_at or now) - wanted.frame.started_at >= SLOW_SECONDS
    if page.part.last and slow and not draft.notified:
        return _post_page(wanted, shown.with_draft_retired(), page, now)
    if unanchored := [cited for cited in page.citations if cited.citation_id not in draft.citations]:
        held = [resource for resource in wanted.resources if resource.citation_id in draft.citations]
        page = lay_out(wanted, shown, showing=showing, citable=held)
    message = _message(wanted, shown, page, unanchored, draft)
    if page.ends:
        return _edit(shown, draft, message, Priority.URGENT, now, seals=page.part)
    if digest(repr(message)) == draft.body:
        return None
    shows = page.part if page.text else None
    priority = Priority.URGENT if shows and not showing else Priority.TEXT
    if (shows and shows.digest) == (showing and showing.digest):
        priority = Priority.PROGRESS
    anchored = tuple(cited.citation_id for cited in page.citations)  # Chat may forget the others
    return _edit(shown, replace(draft, shows=shows, citations=anchored), message, priority, now)


def phone_note(wanted: Wanted, shown: Shown, now: float) -> Write | None:
    """Phones show nothing of a stream until it is committed."""
    draft = shown.draft
    if draft is None and (shown.parts or now - wanted.frame.started_at < PHONE_NOTE_SECONDS):
        return None
    if wanted.closing or not shown.phone_note or not shown.streams:
        return None
    message = {"text": _progress_line(wanted), "accessoryWidgets": [_stop_button(wanted)]}
    if draft is None or not draft.confirmed:
        return _post(wanted, shown, message, now)
    if now - draft.edited_at >= PHONE_NOTE_REFRESH_SECONDS and digest(repr(message)) != draft.body:
        return _edit(shown, draft, message, Priority.PROGRESS, now)
    return None


def tidy_up(shown: Shown) -> Write:
    """Deleting a message leaves a marker, so only one that a late edit could bring back is deleted."""
    draft, rest = shown.leftovers[0], shown.leftovers[1:]
    tidied = replace(shown, leftovers=rest)
    line = {"text": "*Finished.*" if shown.streams else "*Continued below.*"}
    if not draft.confirmed:  # its create may still be on its way, and can only be overtaken
        confirmed = replace(shown, leftovers=(replace(draft, confirmed=True), *rest))
        return Write(Post(draft.id, line), Priority.URGENT, confirmed, shown)
    priority = Priority.TEXT if shown.sealed.last else Priority.URGENT  # others' commits matter more by then
    return Write(DeleteMessage(draft.id) if draft.tainted else Edit(draft.id, line), priority, tidied, shown)


def offer_show_again(wanted: Wanted, shown: Shown) -> Write:
    button = cards.button_row([wanted.frame.button("Show again", "show_again")])
    message = {
        "text": "Chat didn't confirm that it posted your answer. If any of it is missing, show it again.",
        "cardsV2": [cards.card("again", [cards.section([button])])],  # a private message takes no accessory
        "privateMessageViewer": {"name": wanted.frame.asker},
    }
    call = Post(f"client-{wanted.frame.turn}-again", message)
    return Write(call, Priority.URGENT, replace(shown, presumed_commit=False), shown)


def _sources_widgets(cited: Sequence[Resource], sources: Sequence[Json]) -> list[Widget]:
    """In no more bytes than they would have taken as citations and sources, for which the page has room."""
    entries = [*(resource.citation["citedSources"][0] for resource in cited), *sources]
    room = sum(resource.citation_size for resource in cited) + cards.size(sources) + 300
    lines = cards.fitting(map(cards.source_line, entries), room)
    if left := len(entries) - len(lines):
        lines.append(cards.more(left, "source"))
    return [cards.markup("<br>".join(lines))] if lines else []


def _progress_line(wanted: Wanted) -> str:
    return f"⏳ {escape(wanted.progress)}"


def _stop_button(wanted: Wanted) -> Widget:
    return cards.button_row([wanted.frame.button("Stop", "stop")])


def _message(
    wanted: Wanted, shown: Shown, page: Page, unanchored: Sequence[Resource] = (), draft: Draft | None = None
) -> Json:
    """For an edit of `draft`, `unanchored` has the citations that it can't add."""
    sections = list(page.closing.sections) if page.closing else []
    if page.steps:
        lines = [": ".join(filter(None, (step.title, step.description))) for step in page.steps]
        sections.append(cards.collapsed("Steps", [cards.paragraph(*lines)]))
    sources = list(page.closing.sources) if page.closing else []
    if page.ends and draft:
        missing = [source for source in sources if digest(source["uri"]) not in draft.sources]
        sources = [source for source in sources if source not in missing]
        links = [each for each in missing if each["uri"] != console_url(wanted.frame.app)]  # it has a button
        if listed := _sources_widgets(unanchored, links):
            sections.append(cards.collapsed("Sources", listed))
    if page.ends:
        message: Json = {"text": page.whole_text}
        if page.closing and page.closing.buttons:
            message["accessoryWidgets"] = [cards.button_row(page.closing.buttons)]
    else:
        message = {"text": page.text + page.closer or _progress_line(wanted)}
        if shown.form < Richness.TEXT_ONLY:
            if page.text:  # in the card, so that it can be taken away without the text in hand
                sections.insert(0, cards.section([cards.paragraph(f"⏳ {wanted.progress}")]))
            message["accessoryWidgets"] = [_stop_button(wanted)]
    if sections:
        message["cardsV2"] = [cards.card("results", sections)]
    # Also in edits: Chat may take `elements` along with the text, and would then clear what is left out.
    elements = {"citations": [cited.citation for cited in page.citations], "citedSources": sources}
    if page.citations or sources:
        message["elements"] = {key: value for key, value in elements.items() if value}
    return message


def _post_page(wanted: Wanted, shown: Shown, page: Page, now: float) -> Write:
    return _post(wanted, shown, _message(wanted, shown, page), now, page)


def _post(wanted: Wanted, shown: Shown, message: Json, now: float, page: Page | None = None) -> Write:
    shows = page.part if page and (page.text or page.ends) else None
    seals = page.part if page and page.ends else None
    elements = message.get("elements", {})
    draft = Draft(
        id=f"client-{wanted.frame.turn}-{shown.messages}",
        part=len(shown.parts),
        citations=tuple(citation["id"] for citation in elements.get("citations", ())),
        sources=tuple(digest(source["uri"]) for source in elements.get("citedSources", ())),
        notified=bool(seals and seals.last),
        shows=shows,
        has_text=bool(shows),
        edited_at=now,
    )
    if first := shown.draft:
        # A repeat. Chat may keep either body, so count only on what both have, and edit afterwards.
        draft = replace(
            draft,
            id=first.id,
            citations=tuple(c for c in draft.citations if c in first.citations),
            sources=tuple(s for s in draft.sources if s in first.sources),
            notified=draft.notified and first.notified,
            has_text=draft.has_text and first.has_text,
        )
        done = replace(shown, draft=replace(draft, confirmed=True))
    else:
        shown = replace(shown, messages=shown.messages + 1)
        confirmed = replace(shown, draft=replace(draft, confirmed=True, body=digest(repr(message))))
        done = shown.with_part(seals) if seals else confirmed
    can_wait = wanted.frame.crowded and shows is None  # it holds only the progress line
    priority = Priority.PROGRESS if can_wait else Priority.URGENT
    return Write(Post(draft.id, message), priority, done, replace(shown, draft=draft))


def _edit(
    shown: Shown, draft: Draft, message: Json, priority: Priority, now: float, *, seals: Part | None = None
) -> Write:
    shows = seals or draft.shows
    edited = replace(draft, has_text=bool(shows), body=digest(repr(message)), edited_at=now)
    done = replace(shown.with_part(seals), draft=None) if seals else replace(shown, draft=edited)
    doubtful = replace(draft, shows=shows, has_text=draft.has_text and bool(shows), body="", tainted=True)
    return Write(Edit(draft.id, message), priority, done, replace(shown, draft=doubtful))
