"""Dispatches each Chat event to its handler, and turns refusals and failures into replies.

An event that needs the assistant isn't answered here. Its handler stores a turn (one request to the
assistant) and marks a background job as due. The waker then starts that job, which writes the answer to Chat.
The webhook's own reply is only for refusals, receipts and the results of commands and clicks.

A "restriction" means that a Workspace administrator has blocked the Chat app, so that Chat refuses everything
but the webhook's reply. A "Stop" is any way of asking to stop an answer.
"""

import re
from contextlib import suppress
from dataclasses import replace

from bridge import api
from bridge.api import AuditLine, Command, Refusal, Reply, Who, Widget
from bridge.api.messages import ALREADY_SETTLED, REDRAW_WELCOME, Visibility
from bridge.base.errors import GoogleError, SignInNeeded, StoreUnavailable
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.chat import cards, replies
from bridge.chat.client import is_restriction
from bridge.chat.events import Event, EventKind
from bridge.chat.markdown import defuse, escape
from bridge.model.requests import request_in
from bridge.relay.interactions import restriction
from bridge.relay.interactions.guards import run_button, run_command
from bridge.relay.interactions.interaction import ApproverLookupNeeded, NotSignedIn, RelayInteraction
from bridge.relay.interactions.transaction import MaybeRestricted
from bridge.relay.services import RelayServices
from bridge.relay.state.views import as_record
from bridge.relay.turns.crowding import RECEIVED
from bridge.relay.waking.waker import Waker
from bridge.store import intake, jobs, records, retention
from bridge.web import about, sign_in, stopping, typed_decisions
from bridge.web.core_feature import CORE, STOP

REPLY_SECONDS = 25  # Chat waits 30, some of which may have gone before the request got here
# The most typed text that a reply echoes back. Chat limits a whole reply to 32,000 bytes.
RETURNED_BYTES = 24_000

NOT_RECEIVED = "Something went wrong on my side, so your message was not received. Please send it again."
NOT_DONE = "Something went wrong on my side, so that didn't work. Please try again."
CONVERSATION_FULL = (
    f"{intake.MAX_WAITING} messages are already waiting here, so I didn't take this one. "
    "Send it again when I have answered some of them."
)
TOO_FAST = (
    f"You have sent {intake.MAX_PER_MINUTE} messages in a minute, so I didn't take this one. "
    "Send it again shortly."
)
INPUTS_UNUSED = "That button worked, but it doesn't send what you had entered on the card."
UNKNOWN_COMMAND = "I don't know that command. Ask the assistant in an ordinary message, or use one of these:"

# Matches a message that is only a slash command, such as "/foo" or "/?", but not a path like "/a/b".
_LONE_COMMAND = re.compile(r"/[\w-]*\??")
_CLICKS = (EventKind.CLICK, EventKind.DIALOG_SUBMIT)
_BUILDERS = {
    Visibility.PUBLIC: replies.public,
    Visibility.PRIVATE: replies.private,
    Visibility.IN_PLACE: replies.in_place,
}

_Response = Reply | sign_in.SignInPrompt | None


class Handler:
    """Handles the verified events of one process."""

    def __init__(self, services: RelayServices, waker: Waker) -> None:
        self._services, self._waker = services, waker

    def handle(self, event: Event) -> Json:
        """Handle an event, and return the body of the webhook's reply.

        Raises StoreUnavailable or NotWoken when Chat should deliver the event again.
        """
        interaction = RelayInteraction.of(event, self._services, self._waker)
        # `before_event` can take time. A Stop must not wait, and the job that it stops is already running.
        if not _is_stop(event):
            self._waker.before_event()
        response = _respond(interaction)
        is_visible = self._waker.after_event(interaction.wakeups)
        if response is None and event.kind in (EventKind.DIALOG_SUBMIT, EventKind.DIALOG_CANCEL):
            return replies.close_dialog(event)
        # The person expects an answer or a card, and nothing has appeared yet, so acknowledge the event.
        if response is None and interaction.awaited and not is_visible:
            response = api.private(_why_nothing_shows(interaction))
        return _body_of(event, response)


def _body_of(event: Event, response: _Response) -> Json:
    """Convert a response into the JSON that Chat expects in reply to this event."""
    if response is None:
        return replies.NOTHING
    if isinstance(response, sign_in.SignInPrompt):
        return replies.sign_in_prompt(event, response.url)
    if response.visibility is Visibility.DIALOG:
        return replies.dialog(event, *response.widgets)
    build = _BUILDERS[response.visibility]
    lines = defuse(response.text).splitlines()  # so that no text can mention anyone
    # `escape` also collapses whitespace, so any other difference means that the line holds markup characters.
    could_be_markup = any(escape(line) != " ".join(line.split()) for line in lines)
    if could_be_markup:
        # We don't know which markup Chat applies to a reply's text, so only a card can show this as it is.
        return build(event, "", cards.paragraph(*lines), *response.widgets)
    return build(event, "\n".join(lines), *response.widgets)


def _why_nothing_shows(interaction: RelayInteraction) -> str:
    """Return the reply for an answer that hasn't appeared: news of a restriction, or else a receipt."""
    with suppress(StoreUnavailable):
        if restriction.is_noted(interaction):
            return restriction.RESTRICTED
    return RECEIVED


def _is_stop(event: Event) -> bool:
    """Return whether the event is Chat's own Stop, the Stop button, /stop or the word "stop"."""
    typed_or_clicked = event.command or event.text or event.parameters.get("action", "")
    said = typed_or_clicked.lower().strip("/.! ")
    return event.kind is EventKind.STOP or said == "stop" or event.command_id == STOP.id


def _respond(interaction: RelayInteraction) -> _Response:
    """Handle an event of any kind."""
    event = interaction.event
    if event.kind is EventKind.STOP:
        stopping.by_stream(interaction)
        return None
    if event.kind is EventKind.REMOVED:
        _leave_space(interaction)
        return None
    is_ignored = event.kind in (EventKind.UNKNOWN, EventKind.APP_HOME, EventKind.DIALOG_CANCEL)
    # `message_follows` marks an event whose message Chat is about to deliver as an event of its own.
    if is_ignored or event.user.type == "BOT" or event.message_follows:
        return None
    if event.kind is EventKind.ADDED and event.text is None:
        return about.welcome(interaction)
    return _respond_or_explain(interaction)


def _respond_or_explain(interaction: RelayInteraction) -> _Response:
    """Handle what a person did, and tell them why if it is refused or fails."""
    entered = _echo_of_inputs(interaction.event)
    try:
        return _with_unused_inputs(interaction, _check_and_dispatch(interaction))
    except intake.Redelivery:
        _wake_again(interaction)
        return None
    except (NotSignedIn, SignInNeeded) as need:
        needs_storage = isinstance(need, NotSignedIn) and need.files
        return sign_in.prompt(interaction, *entered, files=needs_storage)
    except Refusal as raised:
        refusal = raised
        if refusal.sentence == ALREADY_SETTLED:  # perhaps by an earlier delivery of this very click
            _wake_again(interaction)
    except intake.ConversationFull:
        refusal = Refusal(CONVERSATION_FULL, "too many turns are waiting")
    except intake.TooFast:
        refusal = Refusal(TOO_FAST, "too many turns in a minute")
    except Exception as error:
        if isinstance(error, StoreUnavailable) and not error.certain:
            raise  # the commit may have happened, so let Chat redeliver the event, which is safe
        if not (isinstance(error, GoogleError) and is_restriction(error)):
            return api.private(_apology(interaction, error), *entered)
        refusal = restriction.refusal()
    interaction.log_refusal(refusal.reason)
    return api.private(refusal.sentence, *refusal.widgets, *entered)


def _echo_of_inputs(event: Event) -> list[Widget]:
    """Show what the person had entered, because Chat clears a card's inputs even if the click is refused."""
    if not event.entered:
        return []
    return [cards.long_text("What you had entered", "\n\n".join(event.entered), RETURNED_BYTES)]


def _with_unused_inputs(interaction: RelayInteraction, reply: Reply | None) -> Reply | None:
    """Give back what the person had entered if their click was accepted, but made no use of it."""
    event = interaction.event
    is_used = not interaction.inputs_read.isdisjoint(event.form)
    if event.kind is not EventKind.CLICK or not event.entered or is_used:
        return reply
    reply = reply or api.private(INPUTS_UNUSED)
    if reply.visibility is not Visibility.PRIVATE:  # the person never meant others to see it
        return reply
    return replace(reply, widgets=(*reply.widgets, *_echo_of_inputs(event)))


def _check_and_dispatch(interaction: RelayInteraction) -> Reply | None:
    """Check who is asking, and run the event's handler.

    Questions and Stops must not wait, so they are first tried without looking up the approvers' groups and
    without a separate check for a restriction. If either turns out to matter, their transaction is rolled
    back, and they are handled again like any other event.
    """
    event = interaction.event
    command = _command_in(interaction)
    is_for_anyone = command is not None and command.guards.who is Who.ANYONE
    if not is_for_anyone:
        interaction.require_allowed()
    is_question = event.kind not in _CLICKS and command is None
    is_stop = _is_stop(event) and not is_question
    if is_stop or is_question:
        with suppress(ApproverLookupNeeded, MaybeRestricted):
            return _dispatch(replace(interaction, is_quick=True), command)
    # A Stop and the core's commands need only the webhook's reply, so they work despite a restriction.
    needs_writes = not is_stop and command not in CORE.commands
    if needs_writes and event.space.name and restriction.is_noted(interaction):
        restriction.require_lifted(interaction)
    if not is_for_anyone:
        interaction.services.directory.learn(interaction.email)
    return _dispatch(interaction, command)


def _normalized_text(event: Event) -> str:
    """Return the command or the text, in the form in which commands are compared."""
    return (event.command or event.text or "").lower().rstrip(".! ")


def _command_in(interaction: RelayInteraction) -> Command | None:
    """Return the command that the event's first word names, if any.

    An event with no text, such as a choice from a menu, is matched by the command's id.
    """
    event = interaction.event
    words = _normalized_text(event).split()
    is_menu_action = event.kind is EventKind.ACTION
    for command in interaction.services.catalog.commands:
        has_same_name = bool(words) and words[0] == command.name.lower()
        has_same_id = not words and event.command_id == command.id
        if (has_same_name or has_same_id) and command.is_action == is_menu_action:
            return command
    return None


def _dispatch(interaction: RelayInteraction, command: Command | None) -> Reply | None:
    """Run the handler of the event's button or command, or else send its message to the assistant."""
    event = interaction.event
    if event.kind in _CLICKS:
        reply = run_button(interaction)
        if reply is REDRAW_WELCOME:
            return replace(about.welcome(interaction), visibility=Visibility.IN_PLACE)
        return reply
    if command:
        if event.text and not event.command:  # typed as plain text, so the text still has the command's name
            interaction = replace(interaction, event=event.after(command.name))
        return run_command(interaction, command)
    is_lone_command = _LONE_COMMAND.fullmatch(_normalized_text(event)) and not (event.files or event.quote)
    if is_lone_command or event.kind in (EventKind.COMMAND, EventKind.ACTION):
        raise Refusal(UNKNOWN_COMMAND, "an unknown command", about.command_list(interaction))
    if _normalized_text(event) == "stop":
        reply = stopping.by_typing(interaction, is_command=False)
        if reply:  # otherwise there was nothing to stop, and the word goes to the assistant
            return reply
    if request := request_in(event):
        return typed_decisions.send(interaction, request)
    with interaction.transaction() as tx:  # a bare mention
        interaction.repeats.mark(tx.sql)
    return about.welcome(interaction)


def _wake_again(interaction: RelayInteraction) -> None:
    """Wake the conversation's job, in case an earlier delivery died between storing and waking it."""
    with interaction.transaction() as tx:
        session = tx.sessions.current()
        if session and jobs.times(tx.sql, session.name).first():  # there is a row only if the job has work
            tx.sql.wakeups[session.name] = tx.now


def _leave_space(interaction: RelayInteraction) -> None:
    """Delete a space's data and stop its running turns, because the Chat app was removed from it."""
    with interaction.transaction() as tx:
        for stored in records.open_in_space(tx.sql, interaction.space):
            card = interaction.services.catalog.cards.get(stored.kind)
            if card and card.on_space_left:
                record = as_record(card.state, stored)
                card.on_space_left(tx.at(record), record)
        running = retention.forget_space(tx.sql, interaction.space)
        tx.audit(AuditLine("deletion", "removed", "the app left the space, and its rows were deleted"))
    interaction.waker.worker.deliver_stops(running)


def _apology(interaction: RelayInteraction, error: Exception) -> str:
    """Log a failure, and return what to tell the person, with a reference to the log line."""
    event = interaction.event
    reference = derived_id(event.message, event.user.name, interaction.services.runtime.now())
    log = Log(reference=reference, space=event.space.name)
    if isinstance(error, GoogleError):
        log.error("google_failed", "A call to Google failed while handling an event.", **error.for_log())
    elif isinstance(error, StoreUnavailable):
        log.error("store_unavailable", "Couldn't store an event.", reason=str(error))
    else:
        log.bug("Handling an event failed.")
    return f"{NOT_DONE if event.text is None else NOT_RECEIVED} Reference: {reference}"
