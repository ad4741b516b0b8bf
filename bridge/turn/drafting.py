"""Chooses the next write (API call) to an ordinary Chat message, as opposed to a streamed one.

A long answer is divided into parts, one message each. `Wanted` is what the person should see, `Shown` is what
Chat has confirmed, and a `Page` is what the current part should hold now. A draft is an ordinary message that
we are still editing, and a leftover is a draft that is no longer needed. Each `Write` carries the new `Shown`
for success, and the one to assume if the outcome is unknown.

Ordinary messages are written for three reasons: as the fallback when streams don't work, as a progress note
for phones, and to tidy up leftovers.

Every new message notifies people, and an edit never does. So in the fallback a draft is posted once, is
edited as the answer grows, and becomes the finished part. An edit may be unable to add citations or sources,
so those go in its card. Only a slow answer ends as a new message, to notify the person. Its draft is then
edited down to one line.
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
from bridge.turn.shown import Draft, Mark, MessageForm, Part, Shown
from bridge.turn.wanted import Wanted
from bridge.turn.writes import DeleteMessage, Edit, Post, Write

SLOW_SECONDS = 15  # after this long the person may have looked away, and needs a notification
PHONE_NOTE_SECONDS = 60  # how long an answer runs before it gets a progress note
PHONE_NOTE_REFRESH_SECONDS = 20
SOURCES_MARGIN_BYTES = 300  # extra room for a card's list of sources


def fallback_write(wanted: Wanted, shown: Shown, now: float) -> Write | None:
    """Return the next write for a part that is an ordinary message, or None if Chat is up to date."""
    draft = shown.draft
    showing = draft.shows if draft else None
    apologising = shown.form is MessageForm.APOLOGY  # Chat has refused every form of the answer
    # The draft may show text that we can't write again, for example because this process took over from
    # another.
    if draft and showing and (apologising or is_behind(wanted, showing)):
        if wanted.closing is None and not apologising:
            return None  # the answer is still arriving, and may catch up
        if draft.confirmed and draft.has_text:
            # We won't get more text than Chat shows. Keep it, and remove the progress line and Stop.
            no_fields: Json = {}  # such an edit leaves the text, and clears the card and buttons
            return _edit(shown, draft, no_fields, Priority.URGENT, now, finishes=replace(showing, last=False))
        if draft.confirmed:
            # The draft may not hold that text after all. Start a new message, which says that text was lost.
            return fallback_write(wanted, replace(shown.with_draft_retired(), mark=Mark.LOST), now)

    page = lay_out(wanted, shown, showing=showing, citable=wanted.resources)
    if draft is None or not draft.confirmed:
        return _post_page(wanted, shown, page, now)
    seconds_taken = (wanted.frame.ended_at or now) - wanted.frame.started_at
    slow = seconds_taken >= SLOW_SECONDS
    if page.part.last and slow and not draft.notified:
        return _post_page(wanted, shown.with_draft_retired(), page, now)
    # An edit can't add citations, so lay the page out again with only those that the draft already has.
    late_citations = [cited for cited in page.citations if cited.citation_id not in draft.citations]
    if late_citations:
        already_cited = [resource for resource in wanted.resources if resource.citation_id in draft.citations]
        page = lay_out(wanted, shown, showing=showing, citable=already_cited)
    message = _message(wanted, shown, page, late_citations, draft)
    if page.ends:
        return _edit(shown, draft, message, Priority.URGENT, now, finishes=page.part)
    if digest(repr(message)) == draft.body:  # the draft already has this content
        return None
    shows = page.part if page.text else None
    priority = _edit_priority(showing, shows)
    # Chat may drop any citation that this edit leaves out, so the draft then counts as having only these.
    citation_ids = tuple(cited.citation_id for cited in page.citations)
    return _edit(shown, replace(draft, shows=shows, citations=citation_ids), message, priority, now)


def _edit_priority(before: Part | None, after: Part | None) -> Priority:
    """Rank an edit: the first text is urgent, more text comes next, and a new progress line comes last."""
    if before is None:
        return Priority.PROGRESS if after is None else Priority.URGENT
    same_text = after is not None and after.digest == before.digest
    return Priority.PROGRESS if same_text else Priority.TEXT


def phone_note(wanted: Wanted, shown: Shown, now: float) -> Write | None:
    """Return the write that posts or refreshes a slow answer's progress note, if one is due.

    The note exists because phones show nothing of a stream until it is committed (finished).
    """
    draft = shown.draft
    # Once a part is finished, phones show that part, so no note is started.
    needs_note = not shown.parts and now - wanted.frame.started_at >= PHONE_NOTE_SECONDS
    if draft is None and not needs_note:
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
    """Return the write that reduces the oldest leftover draft to one line, or deletes it.

    Deleting a message leaves a marker in Chat, so a draft is deleted only if a late edit could bring its old
    text back.
    """
    draft, rest = shown.leftovers[0], shown.leftovers[1:]
    tidied = replace(shown, leftovers=rest)
    line = {"text": "*Finished.*" if shown.streams else "*Continued below.*"}
    # The create may still arrive, so make sure that the message exists before changing it.
    if not draft.confirmed:
        confirmed = replace(shown, leftovers=(replace(draft, confirmed=True), *rest))
        return Write(Post(draft.id, line), Priority.URGENT, confirmed, shown)
    # Once the whole answer is in Chat, tidying can wait for other answers' urgent writes.
    priority = Priority.TEXT if shown.latest_part.last else Priority.URGENT
    call = DeleteMessage(draft.id) if draft.late_edit_possible else Edit(draft.id, line)
    return Write(call, priority, if_done=tidied, if_unclear=shown)


def offer_show_again(wanted: Wanted, shown: Shown) -> Write:
    """Return the write that privately offers a "Show again" button, in case a stream's commit was lost."""
    button = cards.button_row([wanted.frame.button("Show again", "show_again")])
    message = {
        "text": "Chat didn't confirm that it posted your answer. If any of it is missing, show it again.",
        # A private message can't have accessory widgets.
        "cardsV2": [cards.card("again", [cards.section([button])])],
        "privateMessageViewer": {"name": wanted.frame.asker},
    }
    call = Post(f"client-{wanted.frame.turn}-again", message)
    return Write(call, Priority.URGENT, replace(shown, presumed_commit=False), shown)


def _sources_widgets(cited: Sequence[Resource], sources: Sequence[Json]) -> list[Widget]:
    """List citations and sources in a card.

    The list is limited to about the bytes that real citations and sources would have taken, since that is the
    room that the page has reserved.
    """
    entries = [*(resource.citation["citedSources"][0] for resource in cited), *sources]
    room = sum(resource.citation_size for resource in cited) + cards.size(sources) + SOURCES_MARGIN_BYTES
    lines = cards.fitting(map(cards.source_line, entries), room)
    if left_out := len(entries) - len(lines):
        lines.append(cards.more(left_out, "source"))
    return [cards.markup("<br>".join(lines))] if lines else []


def _progress_line(wanted: Wanted) -> str:
    return f"⏳ {escape(wanted.progress)}"


def _stop_button(wanted: Wanted) -> Widget:
    return cards.button_row([wanted.frame.button("Stop", "stop")])


def _message(
    wanted: Wanted,
    shown: Shown,
    page: Page,
    late_citations: Sequence[Resource] = (),
    draft: Draft | None = None,
) -> Json:
    """Build the body of the message that shows a page.

    For an edit, `draft` is the message being edited, and `late_citations` are the resources that were first
    cited after it was posted. An edit can't add those as citations, so they are listed in the card.
    """
    sections = list(page.closing.sections) if page.closing else []
    if page.steps:
        lines = [": ".join(filter(None, (step.title, step.description))) for step in page.steps]
        sections.append(cards.collapsed("Steps", [cards.paragraph(*lines)]))
    sources = list(page.closing.sources) if page.closing else []
    if page.ends and draft:
        # An edit can't add sources either, so those that the draft lacks are listed in the card.
        missing = [source for source in sources if digest(source["uri"]) not in draft.sources]
        sources = [source for source in sources if source not in missing]
        # The console already has a button of its own.
        links = [each for each in missing if each["uri"] != console_url(wanted.frame.app)]
        if listed := _sources_widgets(late_citations, links):
            sections.append(cards.collapsed("Sources", listed))
    if page.ends:
        message: Json = {"text": page.whole_text}
        if page.closing and page.closing.buttons:
            message["accessoryWidgets"] = [cards.button_row(page.closing.buttons)]
    else:
        text = page.text + page.closer  # the closer ends any Markdown that is still open
        message = {"text": text or _progress_line(wanted)}
        if shown.form < MessageForm.TEXT_ONLY:  # the message may have a card and buttons
            # Progress goes in the card, so that an edit can remove it without resending the text.
            if page.text:
                sections.insert(0, cards.section([cards.paragraph(f"⏳ {wanted.progress}")]))
            message["accessoryWidgets"] = [_stop_button(wanted)]
    if sections:
        message["cardsV2"] = [cards.card("results", sections)]
    # Edits carry `elements` too. Chat may replace them along with the text, and would clear any left out.
    elements = {"citations": [cited.citation for cited in page.citations], "citedSources": sources}
    if page.citations or sources:
        message["elements"] = {key: value for key, value in elements.items() if value}
    return message


def _post_page(wanted: Wanted, shown: Shown, page: Page, now: float) -> Write:
    return _post(wanted, shown, _message(wanted, shown, page), now, page)


def _post(wanted: Wanted, shown: Shown, message: Json, now: float, page: Page | None = None) -> Write:
    """Return the write that creates a draft, or repeats a create whose outcome is unknown."""
    shows = None  # the part of the answer that the message shows; a progress note shows none
    finishes = None  # the same part, if this message completes it
    if page and page.ends:
        shows = finishes = page.part
    elif page and page.text:
        shows = page.part
    elements = message.get("elements", {})
    draft = Draft(
        id=f"client-{wanted.frame.turn}-{shown.messages}",
        part=len(shown.parts),
        citations=tuple(citation["id"] for citation in elements.get("citations", ())),
        sources=tuple(digest(source["uri"]) for source in elements.get("citedSources", ())),
        notified=bool(finishes and finishes.last),
        shows=shows,
        has_text=bool(shows),
        edited_at=now,
    )
    if first := shown.draft:
        # This repeats a create under the same id. Chat may end up with either attempt's body, so assume only
        # what both bodies have. A later edit brings the message up to date.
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
        done = shown.with_part(finishes) if finishes else confirmed
    can_wait = wanted.frame.crowded and shows is None  # the message holds only the progress line
    priority = Priority.PROGRESS if can_wait else Priority.URGENT
    return Write(Post(draft.id, message), priority, done, replace(shown, draft=draft))


def _edit(
    shown: Shown, draft: Draft, message: Json, priority: Priority, now: float, *, finishes: Part | None = None
) -> Write:
    """Return the write that edits a draft. `finishes` is the part that the draft then becomes, if any."""
    shows = finishes or draft.shows
    edited = replace(draft, has_text=bool(shows), body=digest(repr(message)), edited_at=now)
    done = replace(shown.with_part(finishes), draft=None) if finishes else replace(shown, draft=edited)
    # If no reply comes, the draft may have either its old or its new content.
    doubtful = replace(
        draft, shows=shows, has_text=draft.has_text and bool(shows), body="", late_edit_possible=True
    )
    return Write(Edit(draft.id, message), priority, done, replace(shown, draft=doubtful))
