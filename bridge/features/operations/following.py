"""Tracks an operation: background work, such as an evaluation, that one of the assistant's tools started.

`fold` sees each event of an answer, and stores a *record* (a database row with a timer) for each operation
that a tool's result names. The record is shown as a Chat message, and its timer polls Google. When the work
ends, the record is closed and the assistant is sent an event, to which it answers with the result.
"""

from dataclasses import dataclass, replace
from functools import partial

from bridge import api
from bridge.api import HOUR, Background, Message, Record, Scope, Services, State, Transaction, Update
from bridge.assistant import events
from bridge.assistant.pending import DETACHED, EVALUATION, Pending
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.values import derived_id
from bridge.features.operations.polling import OutsideProject, WorkState, poll
from bridge.model.turns import Request
from bridge.turn.answer import Answer, Arrival

POLL_SECONDS = 5
SLOW_POLL_SECONDS = 15
SLOW_AFTER_SECONDS = 300
FOLLOW_SECONDS = 12 * HOUR

# An outcome completes a sentence that begins with one of these subjects.
_SUBJECTS = {EVALUATION: "The evaluation", DETACHED: "The background job"}
_OUTCOMES = {"SUCCEEDED": "has finished", "CANCELLED": "was cancelled"}
TOO_LONG = "goes on, but is taking too long for me to follow. Ask me for the result later"
NO_ACCESS = "goes on, but I have no access to its progress. Ask me for the result later"


@dataclass(frozen=True)
class Operation:
    """Background work that a tool has started."""

    pending: Pending
    progress: str = ""
    signed_out: bool = False  # polling is paused until the person who asked signs in again


OPERATION = State("operation", Operation, Scope.SESSION)


def fold(answer: Answer, arrival: Arrival) -> None:
    """Start tracking any background work that a tool's result names, even if the tool then failed."""
    if isinstance(arrival, events.ToolResponse):
        for pending in answer.pending_in(arrival):
            answer.leave_record(f"operation {pending.name}", OPERATION.encode(Operation(pending)))


def draw(services: Services, record: Record[Operation]) -> Message:
    """Draw the operation's progress or its outcome."""
    if not record.is_open:
        return api.message(_sentence(record.value, record.outcome))
    if record.value.signed_out:
        text = f"{record.origin.asker_name}, sign in again so that I can follow your background work."
        return api.message(f"{text} Its result will wait.", services.buttons(record.id, sign_in="Sign in"))
    return api.message(f"⚙️ {_sentence(record.value, 'is running')} The result will follow here.")


def summary(record: Record[Operation]) -> str:
    """Return the operation's line in /status."""
    return _sentence(record.value, f"that {record.origin.asker_name} started is running")


def check_progress(background: Background, record: Record[Operation]) -> Update[Operation]:
    """Poll the operation, and return the update that stores its state."""
    operation = record.value
    log = Log(turn=record.turn, notice=record.id)  # "notice" is the log's name for a record's id
    try:
        work = poll(background.services.assistant, record.session, operation.pending)
        return partial(_store_progress, work=work)
    except SignInNeeded:
        return _wait_for_sign_in
    except OutsideProject:
        log.warning("poll_refused", "The operation lies outside the app's project and location.")
    except GoogleError as error:
        log.warning("poll_failed", "Couldn't read an operation.", **error.for_log())
        if error.transient:
            return partial(_store_progress, work=WorkState(operation.progress))
    return lambda tx, stored: tx.update(stored.closed(NO_ACCESS))


def _wait_for_sign_in(tx: Transaction, record: Record[Operation]) -> None:
    # Signing in triggers a poll at once. The first wait is short in case a sign-in raced with this update.
    seconds = HOUR if record.value.signed_out else SLOW_POLL_SECONDS
    tx.update(record.with_value(replace(record.value, signed_out=True)).with_timer(tx.now + seconds))


def _store_progress(tx: Transaction, record: Record[Operation], work: WorkState) -> None:
    """Show the progress and poll again or, if the work has ended, report that to the assistant."""
    age = tx.now - record.created_at
    updated = record.with_value(Operation(record.value.pending, work.progress))
    if work.report:  # the work has ended
        tx.update(updated.closed(_OUTCOMES.get(work.report["status"], "failed")))
        event = work.report | {"deduplicationToken": record.id}
        # Queue a request that gives the assistant the event.
        tx.turns.report(derived_id(record.id), Request(fields={"operationCompletedEvent": event}))
    elif age > FOLLOW_SECONDS:
        tx.update(record.closed(TOO_LONG))
    else:
        seconds = POLL_SECONDS if age < SLOW_AFTER_SECONDS else SLOW_POLL_SECONDS
        tx.update(updated.with_timer(tx.now + seconds))


def _sentence(operation: Operation, predicate: str) -> str:
    """Return a sentence about the operation, such as "The evaluation is running: 3 of 8 done"."""
    subject = _SUBJECTS.get(operation.pending.type, "The background work")
    is_unfollowed = predicate.startswith("goes on")  # TOO_LONG or NO_ACCESS, so the progress would go stale
    if operation.progress and not is_unfollowed:
        return f"{subject} {predicate}: {operation.progress}."
    return f"{subject} {predicate}."
