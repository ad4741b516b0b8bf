"""/new, /sessions and /forget, and their buttons."""

from collections import Counter
from contextlib import suppress
from functools import partial

from bridge.assistant.history import Baseline
from bridge.assistant.names import app_of
from bridge.base import deadline
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.chat import cards
from bridge.features.conversations.apps import require_may_pick
from bridge.relay.feature import Role
from bridge.relay.interactions.asking import ask, begin_session, request_in
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.relay.turns.lifecycle import ready_turns
from bridge.store import notices, retention, sessions
from bridge.store.database import Transaction
from bridge.store.notices import Delivery, State
from bridge.store.sessions import Session

MOST_LISTED = 15
READING_SECONDS = 4  # for all the last questions of one list
UNTITLED = "Untitled conversation"
HERE = "here"  # in place of a session's id, where there are only notices

COPY_REFUSED = "Google refused to copy that conversation. You can still go back to it. Reference: {}"
COPY_EXPIRED = "The assistant no longer has that conversation, so there is nothing to copy."
ALREADY_COPIED = "You have already made a copy with that button. For another, type /sessions again."
CONFIRM_FORGET = (
    "Delete this conversation from this app, and from the assistant if Google permits that? "
    "Messages in Chat stay."
)
STILL_RUNNING = "That conversation is still being answered. Stop it or let it finish, then try again."
STILL_CHECKING = "I am still seeing to a change from that conversation. Try again in a few minutes."
FORGET_REFUSED = (
    "I have forgotten this conversation, but Google refused to delete its copy, which expires 60 days after "
    "its last use. Reference: {}"
)
FORGET_NOT_PERMITTED = (
    "I have forgotten this conversation, but CX Agent Studio still has it, until 60 days after its last use. "
    "Google refused to delete it for lack of the permission ces.assistantSessions.delete, which none of its "
    "predefined roles includes. Reference: {}"
)
_WITHDRAWN = dict.fromkeys((Role.CARD, Role.NOTE), "Withdrawn: the conversation was deleted.")
_WITHDRAWN[Role.BACKGROUND] = "is no longer followed"


def new(interaction: Interaction) -> Json:
    """Words after the command are the new conversation's first message."""
    if request := request_in(interaction.event):
        reply = ask(interaction, request, afresh=True)
        question = interaction.quoted(request.message)  # in a space, only its sender sees a slash command
        told = interaction.public("Starting a new conversation with:", question)
        return reply if interaction.is_direct else told
    with interaction.transaction() as tx:
        interaction.once(tx)
        sessions.point(tx, interaction.place, None)
    return interaction.public("The next message here starts a new conversation.")


def list_sessions(interaction: Interaction) -> Json:
    """From our own records: at Google, one service account owns everybody's."""
    interaction.require_closed_space()
    interaction.acting.learn_app_names()
    with interaction.transaction() as tx:
        begun = sessions.begun_in(tx, interaction.space, interaction.owner)
        current = sessions.at(tx, interaction.place)
    if not (listed := [session for session in begun if app_of(session.name) in interaction.settings.app]):
        return interaction.private("No conversation has been started here yet.")
    widgets, asked = [], _last_questions(interaction, listed[:MOST_LISTED])
    for session in listed[:MOST_LISTED]:
        back = [] if session == current else [interaction.button("Go back", "resume", session.id)]
        widgets += [
            _described(
                interaction, session, asked.get(session.name, ""), "" if back else "The current one here"
            ),
            cards.button_row([*back, interaction.button("Continue a copy", "copy", session.id)]),
        ]
    if len(listed) > MOST_LISTED:
        widgets.append(cards.paragraph("Older ones are not listed."))
    return interaction.private("Conversations started here, latest first:", *widgets)


def _last_questions(interaction: Interaction, listed: list[Session]) -> dict[str, str]:
    """Of those that their titles don't tell apart. Only the assistant keeps anyone's words."""
    titles, found = Counter(session.title for session in listed), {}
    unclear = [session.name for session in listed if not session.title or titles[session.title] > 1]
    with (
        deadline.within(READING_SECONDS, interaction.services.runtime.now),
        suppress(GoogleError, SignInNeeded),
    ):
        for name in unclear:
            if request := interaction.acting.assistant.read(name, Baseline()).last_request:
                own_words = request.rpartition("\n\n")[2]  # they follow whatever is quoted
                found[name] = f"Last asked: {cards.clip(own_words, 100)}"
    return found


def resume(interaction: Interaction, tx: Transaction) -> Json:
    session = _clicked_session(interaction, tx)
    interaction.once(tx)
    sessions.point(tx, interaction.place, session.name)
    described = _described(interaction, session)
    return interaction.public("The next message here continues this conversation:", described)


def copy(interaction: Interaction) -> Json:
    with interaction.transaction() as tx:
        original = _clicked_session(interaction, tx)
        require_may_pick(interaction, tx, app_of(original.name))
        interaction.once(tx)
        # Every click on one button gives the same name, so a double click makes one copy.
        name = sessions.new_name(app_of(original.name), original.name, interaction.event.message)
        _require_uncopied(tx, name)
    try:
        interaction.acting.assistant.copy(original.name, name)
    except GoogleError as error:
        if error.passing:
            raise
        if error.code == 404:
            return interaction.private(COPY_EXPIRED)
        if error.status != "ALREADY_EXISTS":  # the other click made it, or one whose reply was lost
            return interaction.private(COPY_REFUSED.format(_logged(interaction, "copy_refused", error)))
    with interaction.transaction() as tx:
        _require_uncopied(tx, name)
        begin_session(interaction, tx, name)
        title = cards.clip(f"Copy of: {original.title or UNTITLED}", 100)
        sessions.change(tx, name, used=True, answered=True, title=title, voices=original.voices)
    described = _described(interaction, original)
    return interaction.public("The next message here continues a copy of this conversation:", described)


def _require_uncopied(tx: Transaction, name: str) -> None:
    if sessions.find(tx, name):
        raise Refusal(ALREADY_COPIED, "a second click")


def offer_to_forget(interaction: Interaction) -> Json:
    with interaction.transaction() as tx:
        session, others = sessions.at(tx, interaction.place), notices.live(tx, interaction.place)
    if session is None and others:
        delete = cards.button_row([interaction.button("Delete", "forget", HERE)])
        return interaction.private("Delete what I keep of this conversation? Messages in Chat stay.", delete)
    if session is None:
        return interaction.private("There is no conversation to delete here.")
    interaction.require_control(session.starter)
    delete = cards.button_row([interaction.button("Delete", "forget", session.id)])
    return interaction.private(CONFIRM_FORGET, _described(interaction, session), delete)


def forget(interaction: Interaction) -> Json:
    if interaction.target == HERE:
        with interaction.transaction() as tx:
            for notice in notices.live(tx, interaction.place):
                interaction.require_control(notice.origin.asker)
            retention.forget_session(tx, interaction.place, keep_notices=[])
            interaction.audit(tx, "deletion", "session_deleted", outcome="deleted")
        return interaction.public("The conversation has been deleted.")
    with interaction.transaction() as tx:
        session = _clicked_session(interaction, tx, or_removed=True)  # an earlier delivery may have died
        interaction.require_control(session.starter)
        if ready_turns(interaction.services, tx, session.name):
            raise Refusal(STILL_RUNNING, "a turn is running")
        kinds, here = interaction.services.kinds, notices.live(tx, session.name)
        if any(n.state is State.OPEN and n.kind in kinds and kinds[n.kind].unfinished(n) for n in here):
            raise Refusal(STILL_CHECKING, "a notice is unfinished")
        sessions.change(tx, session.name, removed=True)  # a message from now on begins a new conversation
        audit = partial(interaction.audit, action="deletion", event="session_deleted", session=session.name)
        audit(tx, outcome="deleted here, unconfirmed by Google", unconfirmed=True)
    reply, outcome = "The conversation has been deleted:", "deleted"
    try:
        interaction.acting.assistant.delete(session.name)
    except (GoogleError, SignInNeeded) as error:
        if isinstance(error, SignInNeeded) or error.passing:
            with interaction.transaction() as tx:
                sessions.change(tx, session.name, removed=False)
                audit(tx, outcome="not deleted")
            raise
        if error.code != 404:
            refused = FORGET_NOT_PERMITTED if error.code == 403 else FORGET_REFUSED
            reply = refused.format(_logged(interaction, "delete_refused", error))
            outcome = "deleted here, kept by Google"
    with interaction.transaction() as tx:
        withdrawn = [
            notice if notice.state is State.CLOSED else notice.closed(_WITHDRAWN[role])
            for notice in notices.live(tx, session.name)
            if (role := interaction.services.role_of(notice)) in _WITHDRAWN
            if role and notice.delivery is not Delivery.WAITING
        ]
        kept = [name for notice in withdrawn for name in (notice.id, *notice.mirrors)]
        retention.forget_session(tx, session.name, keep_notices=kept)
        retention.forget_session(tx, interaction.place, keep_notices=[])
        for notice in withdrawn:
            notices.change(tx, notice)
        audit(tx, outcome=outcome)
    return interaction.public(reply, _described(interaction, session))


def _clicked_session(interaction: Interaction, tx: Transaction, *, or_removed: bool = False) -> Session:
    for app in interaction.settings.app:
        session = sessions.find(tx, f"{app}/assistantSessions/{interaction.target}")
        is_theirs = session and (session.space, session.owner) == (interaction.space, interaction.owner)
        if session and is_theirs and (or_removed or not session.removed):
            return session
    raise Refusal("That conversation is gone, or was not started here.", "no such session in this space")


def _described(interaction: Interaction, session: Session, *remarks: str) -> Json:
    when = f"Last used {cards.when(session.active_at)}"
    app = interaction.services.app_names.if_several(app_of(session.name))
    return cards.heading(session.title or UNTITLED, when + (app and f", about {app}"), *filter(None, remarks))


def _logged(interaction: Interaction, event: str, error: GoogleError) -> str:
    reference = derived_id(interaction.event.message, interaction.time)
    Log(reference=reference).warning(event, "Google refused a change to a session.", **error.for_log())
    return reference
