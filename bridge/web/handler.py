"""Sends each event to what handles it, and turns refusals and failures into replies."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.transport import Json
from bridge.chat.events import Event, Kind
from bridge.chat.replies import NOTHING
from bridge.notice import forms
from bridge.notice.model import derived_id
from bridge.relay.services import Services
from bridge.relay.waker import Waker
from bridge.store import intake, jobs, retention, sessions
from bridge.store.connection import StoreUnavailable
from bridge.store.database import Transaction
from bridge.web import about, asking, choosing, conversations, deciding, phrases, sign_in, stopping
from bridge.web.command_list import Command, command_in
from bridge.web.visit import NotSignedIn, Refusal, Visit

REPLY_SECONDS = 25  # Chat waits 30, some of which may have gone before the request got here

_LONE_COMMAND = re.compile(r"/[\w-]*\??")  # but not a path


def _in_one_transaction(action: Callable[[Visit, Transaction], Json]) -> Callable[[Visit], Json]:
    def run(visit: Visit) -> Json:
        with visit.transaction() as tx:
            return action(visit, tx)

    return run


_COMMANDS: dict[Command, Callable[[Visit], Json | None]] = {
    Command.HELP: about.show_help,
    Command.NEW: conversations.new,
    Command.STOP: stopping.by_typing,
    Command.SESSIONS: conversations.list_sessions,
    Command.FORGET: conversations.offer_to_forget,
    Command.APP: conversations.list_apps,
    Command.STATUS: about.status,
    Command.SIGNOUT: sign_in.sign_out,
}
_STORED_BUTTONS: dict[str, Callable[[Visit, Transaction], Json]] = {
    "stop": stopping.by_button,
    "retry": asking.retry,
    "show_again": asking.show_again,
    "choose": choosing.choose,
    "post_document": asking.post_document,
    "approve": deciding.approve,
    "decline": deciding.decline,
    "instruct": deciding.instruct,
    "answer": deciding.answer_form,
    "skip": partial(deciding.answer_form, skip=forms.SKIP),
    "skip_all": partial(deciding.answer_form, skip=forms.SKIP_ALL),
    "send_anyway": deciding.send_anyway,
    "discard": deciding.discard,
    "resume": conversations.resume,
}
_BUTTONS = {name: _in_one_transaction(action) for name, action in _STORED_BUTTONS.items()} | {
    "app": conversations.choose_app,  # these may call Google, so not within a transaction
    "copy": conversations.copy,
    "forget": conversations.forget,
    "sign_in": sign_in.by_button,
}


class Handler:
    def __init__(self, services: Services, waker: Waker) -> None:
        self._services, self._waker = services, waker

    def handle(self, event: Event) -> Json:
        """Raises StoreUnavailable or NotWoken when Chat should deliver the event again."""
        visit = Visit(event, self._services, self._waker)
        if not stopping.is_stop(event):  # what it stops has been seen to already, and it must not wait
            self._waker.before_event()
        reply = _reply_to(visit)
        seen = self._waker.after_event(visit.wakeups)
        return visit.private(phrases.RECEIVED) if visit.queued and not (seen or reply) else reply


def _reply_to(visit: Visit) -> Json:
    event = visit.event
    if event.kind is Kind.STOP:
        return stopping.by_stream(visit)
    if event.kind is Kind.REMOVED:
        return _leave(visit)
    if event.kind in (Kind.UNKNOWN, Kind.APP_HOME) or event.user.type == "BOT" or event.message_follows:
        return NOTHING
    if event.kind is Kind.ADDED and event.text is None:
        return about.welcome(visit)
    try:
        return _from_a_person(visit)
    except intake.Redelivery:
        _wake_again(visit)
        return NOTHING
    except (NotSignedIn, SignInNeeded) as need:
        return sign_in.prompt(visit, files=isinstance(need, NotSignedIn) and need.files)
    except Refusal as raised:
        refusal = raised
        if refusal.phrase is phrases.ALREADY_SETTLED:  # perhaps by this very click
            _wake_again(visit)
    except intake.ConversationFull:
        refusal = Refusal(phrases.CONVERSATION_FULL, "too many turns are waiting")
    except intake.TooFast:
        refusal = Refusal(phrases.TOO_FAST, "too many turns in a minute")
    except Exception as error:
        if isinstance(error, StoreUnavailable) and not error.certain:
            raise
        return visit.private(_apology(visit, error))
    visit.audit(None, "refusal", "refused", outcome=refusal.reason)
    return visit.private(refusal.phrase, *refusal.widgets)


def _from_a_person(visit: Visit) -> Json:
    event = visit.event
    said = (event.command or event.text or "").lower().rstrip(".! ")
    command = command_in(said, event.command_id)
    if command is not Command.SIGNOUT:  # someone who has been taken off the list must still get out
        visit.require_allowed()
    if event.kind in (Kind.CLICK, Kind.DIALOG_SUBMIT):
        action = event.parameters.get("action", "")
        if action not in _BUTTONS or not event.space.name:
            raise Refusal(phrases.STALE_BUTTON, "an unknown button")
        if action != "stop":
            visit.require_closed_space()
        if action not in ("stop", "sign_in", "discard", "app"):
            visit.require_signed_in(files=action == "post_document")
        return _BUTTONS[action](visit)
    if command:
        if event.text and not event.command:  # typed as text, so Chat hasn't taken the command out
            visit = replace(visit, event=event.after(command.slash))
        return _COMMANDS[command](visit) or NOTHING
    if event.kind is Kind.COMMAND or (_LONE_COMMAND.fullmatch(said) and not (event.files or event.quote)):
        raise Refusal(phrases.UNKNOWN_COMMAND, "an unknown command", about.commands(visit))
    if said == "stop" and (reply := stopping.by_typing(visit, command=False)) is not None:
        return reply
    request = asking.request_in(event)
    if request:
        return asking.ask(visit, request)
    with visit.transaction() as tx:
        visit.once(tx)
    return about.welcome(visit)


def _wake_again(visit: Visit) -> None:
    """An event's first delivery may have died between storing its work and waking anyone."""
    with visit.transaction() as tx:
        if (session := sessions.at(tx, visit.place)) and jobs.times(tx, session.name).first():
            tx.wakeups[session.name] = tx.now


def _leave(visit: Visit) -> Json:
    with visit.transaction() as tx:
        running = retention.forget_space(tx, visit.event.space.name)
        visit.audit(tx, "deletion", "removed", outcome="the app left the space, and its rows were deleted")
    visit.waker.worker.notice_stops(running)
    return NOTHING


def _apology(visit: Visit, error: Exception) -> str:
    event = visit.event
    reference = derived_id(event.message, event.user.name, visit.services.runtime.now())
    log = Log(reference=reference, space=event.space.name)
    if isinstance(error, GoogleError):
        log.error("google_failed", "A call to Google failed while handling an event.", **error.for_log())
    elif isinstance(error, StoreUnavailable):
        log.error("store_unavailable", "Couldn't store an event.", reason=str(error))
    else:
        log.bug("Handling an event failed.")
    return (phrases.NOT_DONE if event.text is None else phrases.NOT_RECEIVED).format(reference)
