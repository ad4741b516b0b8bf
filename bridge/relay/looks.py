"""When a notice's time comes: a card expires, an operation is polled, suggestions are read."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bridge.assistant import operations
from bridge.assistant.operations import NotOurs, Standing
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.chat.cards import clip
from bridge.notice.model import EXPIRED, Choice, Notice, Operation, State, Suggestions, derived_id
from bridge.relay.lifecycle import close_card
from bridge.relay.services import Services
from bridge.store import intake, notices, sessions, turns
from bridge.store.database import Transaction
from bridge.store.turns import Kind, Request, Turn

POLL_SECONDS = 5
SLOW_POLL_SECONDS = 15
SLOW_AFTER_SECONDS = 300
OPERATION_SECONDS = 12 * 3600
SUGGESTIONS_LATE_SECONDS = 6
MOST_SUGGESTIONS = 4

_OUTCOMES = {"SUCCEEDED": "has finished", "CANCELLED": "was cancelled"}
TOO_LONG = "goes on, but is taking too long for me to follow. Ask me for the result later"
UNFOLLOWED = "goes on, but I have no access to its progress. Ask me for the result later"

Change = Callable[[Transaction, Notice], None]


def look(services: Services, notice: Notice) -> Callable[[Transaction], None]:
    """Asks Google whatever is needed, and returns the transaction that stores the result."""
    change: Change = partial(close_card, outcome=EXPIRED)
    if isinstance(notice.content, Operation):
        change = _poll(services, notice, notice.content)
    elif isinstance(notice.content, Suggestions):
        change = _read_suggestions(services, notice)

    def store(tx: Transaction) -> None:
        stored = notices.find(tx, notice.id)
        if stored and stored.state is State.OPEN and stored.look_at == notice.look_at:  # nothing came first
            change(tx, stored)

    return store


def _poll(services: Services, notice: Notice, operation: Operation) -> Change:
    log = Log(turn=notice.turn, notice=notice.id)
    standing: Standing | None = None
    try:
        standing = operations.poll(services.assistant, notice.session, operation.pending)
    except SignInNeeded:
        return partial(_await_sign_in, operation=operation)
    except NotOurs:
        log.warning("poll_refused", "The operation lies outside the app's project and location.")
    except GoogleError as error:
        log.warning("poll_failed", "Couldn't read an operation.", **error.for_log())
        standing = Standing(operation.progress) if error.passing else None

    def change(tx: Transaction, stored: Notice) -> None:
        age = tx.now - stored.created_at
        if standing is None or (age > OPERATION_SECONDS and not standing.report):
            unfollowed = replace(stored, content=Operation(operation.pending))
            notices.save(tx, unfollowed.closed(TOO_LONG if standing else UNFOLLOWED))
            return
        stored = replace(stored, content=Operation(operation.pending, standing.progress))
        if not (report := standing.report):
            notices.save(
                tx,
                replace(
                    stored, look_at=tx.now + (POLL_SECONDS if age < SLOW_AFTER_SECONDS else SLOW_POLL_SECONDS)
                ),
            )
            return
        notices.save(tx, stored.closed(_OUTCOMES.get(report["status"], "failed")))
        request = Request(fields={"operationCompletedEvent": report | {"deduplicationToken": stored.id}})
        turn = Turn(
            derived_id(stored.id), stored.session, Kind.REPORT, intake.anchored(tx, stored.origin), request, 0
        )
        if (session := sessions.find(tx, stored.session)) and not session.removed:
            intake.enqueue(tx, turn)
            tx.then(lambda: Log(turn=turn.id).info("turn_stored", "An operation has ended.", kind=turn.kind))

    return change


def _await_sign_in(tx: Transaction, stored: Notice, operation: Operation) -> None:
    """A sign-in has it looked at again at once. The time is for one that came a moment too early."""
    look_at = tx.now + (3600 if operation.signed_out else SLOW_POLL_SECONDS)
    notices.save(tx, replace(stored, content=replace(operation, signed_out=True), look_at=look_at))


def _read_suggestions(services: Services, notice: Notice) -> Change:
    try:
        texts = services.assistant.read(notice.session).user_response_suggestions.suggestions
    except (GoogleError, SignInNeeded):
        texts = ()  # nothing depends on them
    # A button must show all that it sends.
    choices = tuple(Choice(clip(text, 120), text) for text in texts if 0 < len(text.strip()) <= 120)[
        :MOST_SUGGESTIONS
    ]

    def change(tx: Transaction, stored: Notice) -> None:
        # The session keeps the last turn's suggestions until it has new ones.
        session, digest = sessions.find(tx, stored.session), derived_id(choices)
        if session is None or turns.unfinished(tx, stored.session):
            notices.save(tx, stored.closed(""))
        elif choices and digest != session.suggested:
            sessions.note_suggestions(tx, session.name, digest)
            notices.save(tx, replace(stored, content=Suggestions(choices), look_at=None))
        elif tx.now < (last_look := stored.created_at + SUGGESTIONS_LATE_SECONDS):
            notices.save(tx, replace(stored, look_at=last_look))
        else:
            notices.save(tx, stored.closed(""))

    return change
