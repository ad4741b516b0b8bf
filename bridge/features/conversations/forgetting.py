"""Handles /forget, which deletes a conversation from the assistant and from the bridge.

A conversation usually has a *session*, which is the assistant's history of it at Google. It can also have
state that only the bridge stores, such as a /try test. The command asks for confirmation, and the button
Delete does the work.
"""

from bridge import api
from bridge.api import AuditLine, Interaction, Refusal, Reply, Widget, cards
from bridge.assistant.names import app_of
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.features.conversations.sessions import clicked_session, describe, log_refusal
from bridge.model.sessions import Session

MAX_WARNINGS = 10
NO_SESSION = "here"  # the Delete button's target if the conversation has stored state but no session

CONFIRM_FORGET = (
    "Delete this conversation? I'll forget it, and ask Google to delete the assistant's copy. "
    "Messages in Chat stay."
)
STILL_RUNNING = "That conversation is still being answered. Type /stop or let it finish, then try again."
STILL_CHECKING = "I am still checking a change from that conversation. Try again in a few minutes."
FORGET_REFUSED = (
    "I have forgotten this conversation, but Google refused to delete its copy, which expires 60 days after "
    "its last use. Reference: {}"
)
FORGET_NOT_PERMITTED = (
    "I have forgotten this conversation, but CX Agent Studio still has it, until 60 days after its last use. "
    "Google refused to delete it for lack of the permission ces.assistantSessions.delete, which none of its "
    "predefined roles includes. Reference: {}"
)


def offer(interaction: Interaction) -> Reply:
    """Handle /forget: ask whether to delete the conversation."""
    with interaction.transaction() as tx:
        session = tx.sessions.current()
        has_state = bool(tx.sessions.conversation_state_owners())
        # These are warnings from other features, such as that a change could no longer be undone.
        losses = tx.sessions.lost_if_forgotten(session.name) if session else []
    if session is None and has_state:
        button = _delete_button(interaction, NO_SESSION)
        return api.private("Delete what I keep of this conversation? Messages in Chat stay.", button)
    if session is None:
        return api.private("There is no conversation to delete here.")
    interaction.require_control(session.starter)  # only its starter or an approver may delete it
    widgets = [describe(interaction, session)]
    if losses:
        widgets.append(cards.paragraph(*cards.first(losses, MAX_WARNINGS)))
    return api.private(CONFIRM_FORGET, *widgets, _delete_button(interaction, session.id))


def _delete_button(interaction: Interaction, target: str) -> Widget:
    return cards.button_row([cards.primary(interaction.services.button("Delete", "forget", target))])


def forget(interaction: Interaction) -> Reply:
    """Handle Delete: mark the session as removed, have Google delete it, and then delete our rows."""
    if interaction.target == NO_SESSION:
        return _forget_state(interaction)
    with interaction.transaction() as tx:
        # The session is already marked as removed if an earlier delivery of this click crashed.
        session = clicked_session(interaction, tx, even_if_removed=True)
        interaction.require_control(session.starter)
        if tx.turns.ready(session.name):  # requests that are being answered, or are queued
            raise Refusal(STILL_RUNNING, "a turn is running")
        if tx.sessions.has_unfinished_work(session.name):
            raise Refusal(STILL_CHECKING, "a card's work is unfinished")
        tx.sessions.set_removed(session.name, removed=True)  # a later message begins a new conversation
        # This line is logged only if we crash before writing one of the lines below.
        tx.audit(_audit_line(session, "deleted here, unconfirmed by Google"), unconfirmed=True)
    text = "The conversation has been deleted:"
    outcome = "deleted"
    try:
        interaction.services.assistant.delete(session.name)
    except (GoogleError, SignInNeeded) as error:
        if isinstance(error, SignInNeeded) or error.transient:
            with interaction.transaction() as tx:
                tx.sessions.set_removed(session.name, removed=False)
                tx.audit(_audit_line(session, "not deleted"))
            raise
        if error.code != 404:  # a 404 means that it is already gone
            refused = FORGET_NOT_PERMITTED if error.code == 403 else FORGET_REFUSED
            text = refused.format(log_refusal(interaction, "delete_refused", error))
            outcome = "deleted here, kept by Google"
    with interaction.transaction() as tx:
        tx.sessions.forget(session.name)
        tx.sessions.forget_conversation_state()
        tx.audit(_audit_line(session, outcome))
    return api.public(text, describe(interaction, session))


def _forget_state(interaction: Interaction) -> Reply:
    """Delete a conversation that never reached the assistant, such as one that holds only a test."""
    with interaction.transaction() as tx:
        owners = tx.sessions.conversation_state_owners()  # the people for whom state is stored
        if not owners:
            raise Refusal("There is no conversation to delete here.", "nothing to delete")
        for owner in owners:
            interaction.require_control(owner)
        tx.sessions.forget_conversation_state()
        tx.audit(AuditLine("deletion", "session_deleted", "deleted"))
    return api.public("The conversation has been deleted.")


def _audit_line(session: Session, outcome: str) -> AuditLine:
    return AuditLine("deletion", "session_deleted", outcome, app_of(session.name))
