"""/new, /sessions, /forget and /app, and their buttons."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from bridge.assistant.client import app_of
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.transport import Json
from bridge.chat import cards
from bridge.notice.model import Approval, Delivery, Form, Held, Operation, State, derived_id
from bridge.store import intake, notices, retention, sessions, spaces
from bridge.store.database import Transaction
from bridge.store.sessions import Session
from bridge.store.turns import Kind
from bridge.web import phrases
from bridge.web.asking import begin_session, new_session_name, queue, request_in, session_here
from bridge.web.visit import Refusal, Visit

MOST_LISTED = 15


def new(visit: Visit) -> Json:
    """Words after the command are the new conversation's first message."""
    request = request_in(visit.event)
    if request:
        visit.require_closed_space()
        visit.require_signed_in(files=bool(request.files))
    with visit.transaction() as tx:
        visit.once(tx)
        sessions.point(tx, visit.place, None)
        if request is None:
            return visit.public(phrases.NEW)
        request = replace(request, by_command=bool(visit.event.command))
        reply = queue(visit, tx, session_here(visit, tx), Kind.MESSAGE, visit.origin, request)
    if visit.event.space.single_user_bot_dm:
        return reply
    # Only its sender sees a slash command.
    return visit.public(
        phrases.NEW_WITH_QUESTION, cards.heading(visit.name, *cards.lines_of(request.message, 1000))
    )


def list_sessions(visit: Visit) -> Json:
    """From our own records: at Google, one service account owns everybody's."""
    visit.require_closed_space()
    if len(visit.settings.app) > 1:
        visit.learn_app_names()
    with visit.transaction() as tx:
        listed, current = _begun_here(visit, tx), sessions.at(tx, visit.place)
    widgets = []
    for session in listed[:MOST_LISTED]:
        is_current = current is not None and session.name == current.name
        back = [] if is_current else [visit.button("Go back", "resume", session.id)]
        widgets += [
            _described(visit, session, *(["The current one here"] if is_current else [])),
            cards.button_row([*back, visit.button("Continue a copy", "copy", session.id)]),
        ]
    if len(listed) > MOST_LISTED:
        widgets.append(cards.paragraph("Older ones are not listed."))
    return visit.private(phrases.SESSIONS, *widgets) if listed else visit.private(phrases.NO_SESSIONS)


def resume(visit: Visit, tx: Transaction) -> Json:
    session = _clicked_session(visit, tx)
    visit.once(tx)
    sessions.point(tx, visit.place, session.name)
    return visit.public(phrases.RESUMED, _described(visit, session))


def copy(visit: Visit) -> Json:
    with visit.transaction() as tx:
        original = _clicked_session(visit, tx)
        visit.once(tx)
    name = new_session_name(visit, app_of(original.name))
    try:
        visit.assistant.copy(original.name, name)
    except GoogleError as error:
        if error.passing:
            raise
        if error.code == 404:
            return visit.private(phrases.COPY_EXPIRED)
        return visit.private(phrases.COPY_REFUSED.format(_logged(visit, "copy_refused", error)))
    with visit.transaction() as tx:
        begin_session(visit, tx, name)
        sessions.note_answer(tx, name, original.title)
    return visit.public(phrases.COPIED, _described(visit, original))


def offer_to_forget(visit: Visit) -> Json:
    with visit.transaction() as tx:
        session = sessions.at(tx, visit.place)
    if session is None:
        return visit.private(phrases.NOTHING_TO_FORGET)
    visit.require_control(session.starter)
    delete = cards.button_row([visit.button("Delete", "forget", session.id)])
    return visit.private(phrases.CONFIRM_FORGET, _described(visit, session), delete)


def forget(visit: Visit) -> Json:
    with visit.transaction() as tx:
        session = _clicked_session(visit, tx, or_removed=True)  # an earlier delivery may have died half-way
        visit.require_control(session.starter)
        if intake.line(tx, session.name, approvable=visit.services.approvable).ready:
            raise Refusal(phrases.STILL_RUNNING, "a turn is running")
        sessions.set_removed(tx, session.name, True)  # a message from now on begins a new conversation
        audit = partial(visit.audit, action="deletion", event="session_deleted", session=session.name)
        audit(tx, outcome="deleted here, unconfirmed by Google", unconfirmed=True)
    reply, outcome = phrases.FORGOTTEN, "deleted"
    try:
        visit.assistant.delete(session.name)
    except (GoogleError, SignInNeeded) as error:
        if isinstance(error, SignInNeeded) or error.passing:
            with visit.transaction() as tx:
                sessions.set_removed(tx, session.name, False)
                audit(tx, outcome="not deleted")
            raise
        if error.code != 404:
            reply = phrases.FORGET_REFUSED.format(_logged(visit, "delete_refused", error))
            outcome = "deleted here, kept by Google"
    with visit.transaction() as tx:
        withdrawn = [
            notice
            for notice in notices.live(tx, session.name)
            if isinstance(notice.content, Approval | Form | Held | Operation)
            and notice.delivery is not Delivery.WAITING
        ]
        retention.forget_session(tx, session.name, keep_notices=[notice.id for notice in withdrawn])
        for notice in withdrawn:
            is_operation = isinstance(notice.content, Operation)
            words = "is no longer followed" if is_operation else "Withdrawn: the conversation was deleted."
            notices.change(tx, notice if notice.state is State.CLOSED else notice.closed(words))
        audit(tx, outcome=outcome)
    return visit.public(reply, _described(visit, session))


def list_apps(visit: Visit) -> Json:
    visit.learn_app_names()
    with visit.transaction() as tx:
        current = spaces.app_for(tx, visit.event.space.name, visit.settings.app)
    others = [
        visit.button(f"Use {visit.name_of(app)}", "app", derived_id(app))
        for app in visit.settings.app
        if app != current
    ]
    return visit.private(
        phrases.APPS,
        cards.heading(visit.name_of(current)),
        *([cards.button_row(others)] if others else []),
    )


def choose_app(visit: Visit) -> Json:
    app = next((app for app in visit.settings.app if derived_id(app) == visit.target), None)
    if app is None:
        raise Refusal(phrases.STALE_BUTTON, "an app that is not configured")
    if not visit.event.space.single_user_bot_dm:
        visit.require_approver()
    visit.learn_app_names()
    with visit.transaction() as tx:
        visit.once(tx)
        spaces.choose_app(tx, visit.event.space.name, app)
    return visit.public(
        phrases.APP_CHOSEN,
        cards.heading(visit.name_of(app), f"Chosen by {visit.name}. Use /new to start one."),
    )


def _begun_here(visit: Visit, tx: Transaction) -> list[Session]:
    return [
        s
        for s in sessions.begun_in(tx, visit.event.space.name, visit.owner)
        if app_of(s.name) in visit.settings.app
    ]


def _clicked_session(visit: Visit, tx: Transaction, *, or_removed: bool = False) -> Session:
    for app in visit.settings.app:
        session = sessions.find(tx, f"{app}/assistantSessions/{visit.target}")
        if (
            session
            and (session.space, session.owner) == (visit.event.space.name, visit.owner)
            and (or_removed or not session.removed)
        ):
            return session
    raise Refusal(phrases.GONE, "no such session in this space")


def _described(visit: Visit, session: Session, *remarks: str) -> Json:
    when = f"Last used {datetime.fromtimestamp(session.active_at, UTC):%Y-%m-%d %H:%M} UTC"
    app = f", about {visit.name_of(app_of(session.name))}" if len(visit.settings.app) > 1 else ""
    return cards.heading(session.title or "Untitled conversation", when + app, *remarks)


def _logged(visit: Visit, event: str, error: GoogleError) -> str:
    reference = derived_id(visit.event.message, visit.time)
    visit.log.warning(event, "Google refused a change to a session.", reference=reference, **error.for_log())
    return reference
