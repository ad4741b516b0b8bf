"""Sends each event to what handles it, and turns refusals and failures into replies."""

import re
from contextlib import suppress
from dataclasses import replace

from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.chat import cards
from bridge.chat.client import is_restriction
from bridge.chat.events import Event, EventKind
from bridge.chat.replies import NOTHING, close_dialog
from bridge.relay.feature import Command
from bridge.relay.interactions import asking, restriction
from bridge.relay.interactions.deciding import ALREADY_SETTLED
from bridge.relay.interactions.interaction import ApproverLookupNeeded, Interaction, NotSignedIn, Refusal
from bridge.relay.services import Services
from bridge.relay.turns.crowding import RECEIVED
from bridge.relay.waking.waker import Waker
from bridge.store import intake, jobs, retention, sessions
from bridge.store.connection import StoreUnavailable
from bridge.web import about, sign_in, stopping
from bridge.web.commands import ALWAYS_AVAILABLE, BUTTONS, SIGN_OUT, STOP, command_in, offered_to

REPLY_SECONDS = 25  # Chat waits 30, some of which may have gone before the request got here
RETURNED_BYTES = 24_000  # of typed text in a reply, which Chat limits to 32,000 in all

NOT_RECEIVED = "Something went wrong on my side, so your message was not received. Please send it again."
NOT_DONE = "Something went wrong on my side, so that didn't work. Please try again."
CONVERSATION_FULL = (
    f"{intake.MOST_WAITING} messages are already waiting here, so I didn't take this one. "
    "Send it again when I have answered some of them."
)
TOO_FAST = (
    f"You have sent {intake.MOST_PER_MINUTE} messages in a minute, so I didn't take this one. "
    "Send it again shortly."
)
UNKNOWN_COMMAND = "I don't know that command. Ask the assistant in an ordinary message, or use one of these:"

_LONE_COMMAND = re.compile(r"/[\w-]*\??")  # but not a path


class Handler:
    def __init__(self, services: Services, waker: Waker) -> None:
        self._services, self._waker = services, waker

    def handle(self, event: Event) -> Json:
        """Raises StoreUnavailable or NotWoken when Chat should deliver the event again."""
        interaction = Interaction(event, self._services, self._waker)
        if not _is_stop(event):  # what it stops has been seen to already, and it must not wait
            self._waker.before_event()
        reply = _reply_to(interaction)
        seen = self._waker.after_event(interaction.wakeups)
        if not reply and event.kind in (EventKind.DIALOG_SUBMIT, EventKind.DIALOG_CANCEL):
            return close_dialog(event)
        if interaction.queued and not (seen or reply):
            return interaction.private(_why_nothing_shows(interaction))
        return reply


def _why_nothing_shows(interaction: Interaction) -> str:
    with suppress(StoreUnavailable):
        if restriction.is_noted(interaction):
            return restriction.RESTRICTED
    return RECEIVED


def _is_stop(event: Event) -> bool:
    said = (event.command or event.text or event.parameters.get("action", "")).lower().strip("/.! ")
    return event.kind is EventKind.STOP or said == "stop" or event.command_id == STOP.id


def _reply_to(interaction: Interaction) -> Json:
    event = interaction.event
    if event.kind is EventKind.STOP:
        return stopping.by_stream(interaction)
    if event.kind is EventKind.REMOVED:
        return _leave(interaction)
    if (
        event.kind in (EventKind.UNKNOWN, EventKind.APP_HOME, EventKind.DIALOG_CANCEL)
        or event.user.type == "BOT"
        or event.message_follows
    ):
        return NOTHING
    if event.kind is EventKind.ADDED and event.text is None:
        return about.welcome(interaction)
    try:
        return _from_a_person(interaction)
    except intake.Redelivery:
        _wake_again(interaction)
        return NOTHING
    except (NotSignedIn, SignInNeeded) as need:
        files = isinstance(need, NotSignedIn) and need.files
        return sign_in.prompt(interaction, *_given_back(event), files=files)
    except Refusal as raised:
        refusal = raised
        if refusal.phrase is ALREADY_SETTLED:  # perhaps by this very click
            _wake_again(interaction)
    except intake.ConversationFull:
        refusal = Refusal(CONVERSATION_FULL, "too many turns are waiting")
    except intake.TooFast:
        refusal = Refusal(TOO_FAST, "too many turns in a minute")
    except Exception as error:
        if isinstance(error, StoreUnavailable) and not error.certain:
            raise
        if not (isinstance(error, GoogleError) and is_restriction(error)):
            return interaction.private(_apology(interaction, error), *_given_back(event))
        refusal = restriction.refusal()
    interaction.audit(None, "refusal", "refused", outcome=refusal.reason)
    return interaction.private(refusal.phrase, *refusal.widgets, *_given_back(event))


def _given_back(event: Event) -> list[Json]:
    """Show what the person had entered, because Chat clears a card's inputs even if the click is refused."""
    if not event.entered:
        return []
    return [cards.long_text("What you had entered", "\n\n".join(event.entered), RETURNED_BYTES)]


def _from_a_person(interaction: Interaction) -> Json:
    """Check who is asking, and run the event's handler.

    Questions and Stops must not wait, so they are first tried without looking up the approvers' groups and
    without a separate check for a restriction. If either turns out to matter, their transaction is rolled
    back, and they are handled again like any other event.
    """
    event = interaction.event
    said = (event.command or event.text or "").lower().rstrip(".! ")
    command = command_in(said, event.command_id)
    if command and command.is_action != (event.kind is EventKind.ACTION):
        command = None
    if command is not SIGN_OUT:  # someone who has been taken off the list must still get out
        interaction.require_allowed()
    is_click = event.kind in (EventKind.CLICK, EventKind.DIALOG_SUBMIT)
    is_stop = _is_stop(event) and (is_click or command is not None)
    needs_writes = not is_stop and command not in ALWAYS_AVAILABLE
    if is_stop or not (is_click or command):
        with suppress(ApproverLookupNeeded, restriction.MaybeRestricted):
            return _dispatch(replace(interaction, is_quick=True), said, command)
    if needs_writes and event.space.name and restriction.is_noted(interaction):
        restriction.require_lifted(interaction)
    if command is not SIGN_OUT:
        interaction.services.directory.learn(interaction.email)
    return _dispatch(interaction, said, command)


def _dispatch(interaction: Interaction, said: str, command: Command | None) -> Json:
    event = interaction.event
    if event.kind in (EventKind.CLICK, EventKind.DIALOG_SUBMIT):
        action = event.parameters.get("action", "")
        if (button := BUTTONS.get(action)) is None or not event.space.name:
            raise Refusal(asking.STALE_BUTTON, "an unknown button")
        if action != "stop":
            interaction.require_closed_space()
        if button.signed_in:
            interaction.require_signed_in(files=button.files)
        return button.run(interaction)
    if command:
        if event.text and not event.command:  # typed as text, so Chat hasn't taken the command out
            interaction = replace(interaction, event=event.after(command.slash))
        return command.run(interaction) or NOTHING
    if event.kind in (EventKind.COMMAND, EventKind.ACTION) or (
        _LONE_COMMAND.fullmatch(said) and not (event.files or event.quote)
    ):
        raise Refusal(UNKNOWN_COMMAND, "an unknown command", cards.paragraph(*offered_to(interaction.owner)))
    if said == "stop" and (reply := stopping.by_typing(interaction, command=False)) is not None:
        return reply
    request = asking.request_in(event)
    if request:
        return asking.ask(interaction, request)
    with interaction.transaction() as tx:
        interaction.once(tx)
    return about.welcome(interaction)


def _wake_again(interaction: Interaction) -> None:
    """An event's first delivery may have died between storing its work and waking anyone."""
    with interaction.transaction() as tx:
        if (session := sessions.at(tx, interaction.place)) and jobs.times(tx, session.name).first():
            tx.wakeups[session.name] = tx.now


def _leave(interaction: Interaction) -> Json:
    with interaction.transaction() as tx:
        running = retention.forget_space(tx, interaction.event.space.name)
        outcome = "the app left the space, and its rows were deleted"
        interaction.audit(tx, "deletion", "removed", outcome=outcome)
    interaction.waker.worker.notice_stops(running)
    return NOTHING


def _apology(interaction: Interaction, error: Exception) -> str:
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
