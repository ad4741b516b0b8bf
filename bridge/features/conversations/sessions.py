"""Handles /new and /sessions, and the buttons that go back to a conversation or copy it.

A *session* is the assistant's history of one conversation, kept at Google. Each Chat thread or direct chat
points to its current session, and these handlers change which session that is.
"""

from collections import Counter
from contextlib import suppress

from bridge import api
from bridge.api import Interaction, Refusal, Reply, Transaction, Widget, cards
from bridge.assistant.history import Baseline
from bridge.assistant.names import app_of
from bridge.base import deadline, overlap
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.values import derived_id
from bridge.features.conversations.apps import require_may_pick
from bridge.model.requests import request_in
from bridge.model.sessions import Session

MAX_LISTED = 15
MAX_UNFOLDED = 3  # how many sessions are shown before the collapsed section
READING_SECONDS = 4  # the time limit for fetching the listed sessions' last questions
UNTITLED = "Untitled conversation"

COPY_REFUSED = "Google refused to copy that conversation. You can still go back to it. Reference: {}"
COPY_EXPIRED = "The assistant no longer has that conversation, so I can't copy it. Type /new to start afresh."
NO_SUCH_SESSION = "That conversation is gone, or was not started here. Type /sessions to see the others."
ALREADY_COPIED = "You have already made a copy with that button. For another, type /sessions again."


def new(interaction: Interaction) -> Reply | None:
    """Handle /new. Any words after the command are the new conversation's first message."""
    request = request_in(interaction.event)
    if request is None:
        with interaction.transaction() as tx:
            tx.sessions.switch_to(None)  # with no current session, the next message begins one
        return api.public("The next message here starts a new conversation.")
    reply = interaction.send(request, afresh=True)
    if interaction.is_direct:
        return reply
    # In a space, only its sender sees a slash command, so the others are shown the question.
    return api.public("Starting a new conversation with:", interaction.quoted(request.message))


def list_sessions(interaction: Interaction) -> Reply:
    """Handle /sessions. The list comes from our database, since Google's would mix everybody's sessions."""
    services = interaction.services
    services.learn_app_names()
    with interaction.transaction() as tx:
        used = tx.sessions.used_in_space()
        current = tx.sessions.current()
    sessions = [session for session in used if app_of(session.name) in interaction.settings.app]
    if not sessions:
        return api.private("No conversation has been started here yet. Ask me something to start one.")
    last_questions = _last_questions(interaction, sessions[:MAX_LISTED])
    entries = []  # for each session, its description and its row of buttons
    for session in sessions[:MAX_LISTED]:
        remarks = [last_questions[session.name]] if session.name in last_questions else []
        labels = {"resume": "Go back", "copy": "Continue a copy"}
        if session == current:
            remarks.append("The current one here")
            del labels["resume"]
        entries.append([describe(interaction, session, *remarks), services.buttons(session.id, **labels)])
    widgets = [widget for entry in entries[:MAX_UNFOLDED] for widget in entry]
    older = [widget for entry in entries[MAX_UNFOLDED:] for widget in entry]
    if len(sessions) > MAX_LISTED:
        older.append(cards.quiet("Older ones are not listed."))
    if older:
        widgets.append(cards.collapsible(f"Show {len(entries) - MAX_UNFOLDED} more", *older))
    return api.private("Conversations started here, latest first:", *widgets)


def _last_questions(interaction: Interaction, sessions: list[Session]) -> dict[str, str]:
    """Fetch the last question of each session whose title isn't enough to identify it."""
    title_counts = Counter(session.title for session in sessions)
    unclear = [session.name for session in sessions if not session.title or title_counts[session.title] > 1]
    found = {}

    def read(name: str) -> None:
        history = interaction.services.assistant.read(name, Baseline())  # an empty baseline reads it all
        if request := history.last_request:
            own_words = request.rpartition("\n\n")[2]  # the person's own words come after any quoted text
            found[name] = f"Last asked: {cards.clip(own_words.removeprefix('> '), 100)}"

    runtime = interaction.services.runtime
    with deadline.within(READING_SECONDS, runtime.now), suppress(GoogleError, SignInNeeded):
        overlap.each(runtime, read, unclear)  # reads them concurrently
    return found


def resume(interaction: Interaction) -> Reply:
    """Handle a click on "Go back", which returns to an earlier conversation."""
    with interaction.transaction() as tx:
        session = clicked_session(interaction, tx)
        tx.sessions.switch_to(session.name)
    return api.public("The next message here continues this conversation:", describe(interaction, session))


def copy(interaction: Interaction) -> Reply:
    """Handle Continue a copy: have the assistant copy the session, and point this conversation to it."""
    with interaction.transaction() as tx:
        original = clicked_session(interaction, tx)
        app = app_of(original.name)
        require_may_pick(interaction, tx, app)
        # Every click on one button gives the same name, so clicks that race make one copy.
        name = tx.sessions.new_name(app, original.name, interaction.event.message)
        _require_uncopied(tx, name)
    try:
        interaction.services.assistant.copy(original.name, name)
    except GoogleError as error:
        if error.transient:
            raise
        if error.code == 404:
            return api.private(COPY_EXPIRED)
        # The copy already exists if another click made it, which counts as success.
        if error.status != "ALREADY_EXISTS":
            return api.private(COPY_REFUSED.format(log_refusal(interaction, "copy_refused", error)))
    with interaction.transaction() as tx:
        _require_uncopied(tx, name)
        tx.begin_session(app, name)
        tx.sessions.mark_as_copy(name, original, cards.clip(f"Copy of: {original.title or UNTITLED}", 100))
    text = "The next message here continues a copy of this conversation:"
    return api.public(text, describe(interaction, original))


def _require_uncopied(tx: Transaction, name: str) -> None:
    if tx.sessions.find(name):
        raise Refusal(ALREADY_COPIED, "a second click")


def clicked_session(interaction: Interaction, tx: Transaction, *, even_if_removed: bool = False) -> Session:
    """Return the session that the clicked button refers to.

    Refuse unless it was begun in this space and, if users sign in, by this person.
    """
    for app in interaction.settings.app:
        session = tx.sessions.find(f"{app}/assistantSessions/{interaction.target}")
        if session is None or (session.removed and not even_if_removed):
            continue
        if session.space == interaction.space and session.owner == interaction.origin.owner:
            return session
    raise Refusal(NO_SUCH_SESSION, "no such session in this space")


def describe(interaction: Interaction, session: Session, *remarks: str) -> Widget:
    """Draw a session's title, with when it was last used and, if there are several apps, its app."""
    last_used = f"Last used {cards.when(session.active_at)}"
    if app := interaction.services.app_names.if_several(app_of(session.name)):
        last_used += f", about {app}"
    return cards.heading(session.title or UNTITLED, last_used, *remarks)


def log_refusal(interaction: Interaction, event: str, error: GoogleError) -> str:
    """Log that Google refused a change to a session, and return the reference to give the person."""
    reference = derived_id(interaction.event.message, interaction.time)
    Log(reference=reference).warning(event, "Google refused a change to a session.", **error.for_log())
    return reference
