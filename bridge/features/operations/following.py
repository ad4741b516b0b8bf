"""An operation's notice: what it shows, and what each poll does to it."""

from dataclasses import dataclass, replace
from functools import partial

from bridge.assistant import events
from bridge.assistant.pending import DETACHED, EVALUATION, Pending
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.features.operations.polling import NotOurs, WorkState, poll
from bridge.relay.feature import Change
from bridge.relay.notices.messages import buttons, remark
from bridge.relay.services import Services
from bridge.store import intake, notices, sessions
from bridge.store.database import Transaction
from bridge.store.notices import Notice, State
from bridge.store.turns import Request, Turn, TurnKind
from bridge.turn.answer import Answer, Arrival

POLL_SECONDS = 5
SLOW_POLL_SECONDS = 15
SLOW_AFTER_SECONDS = 300
OPERATION_SECONDS = 12 * 3600

_SUBJECTS = {EVALUATION: "The evaluation", DETACHED: "The background job"}
_OUTCOMES = {"SUCCEEDED": "has finished", "CANCELLED": "was cancelled"}
TOO_LONG = "goes on, but is taking too long for me to follow. Ask me for the result later"
UNFOLLOWED = "goes on, but I have no access to its progress. Ask me for the result later"


@dataclass(frozen=True)
class Operation:
    pending: Pending
    progress: str = ""
    signed_out: bool = False  # it can't be polled until its person signs in again
    kind: str = "operation"


def fold(answer: Answer, arrival: Arrival) -> None:
    if isinstance(arrival, events.ToolResponse):  # also from a script that failed after starting the work
        for pending in answer.pending_in(arrival):
            answer.prompt(f"operation {pending.name}", Operation(pending))


def message(services: Services, notice: Notice) -> Json:
    if notice.state is not State.OPEN:
        return remark(notice, _described(notice, notice.outcome))
    if notice.read(Operation).signed_out:
        text = f"{notice.origin.asker_name}, sign in again so that I can follow this operation."
        return remark(notice, f"{text} Its result will wait.", buttons(services, notice, sign_in="Sign in"))
    return remark(notice, f"⚙️ {_described(notice, 'is running')} The result will follow here.")


def summary(notice: Notice) -> str:
    return _described(notice, f"that {notice.origin.asker_name} started is running")


def when_due(services: Services, notice: Notice) -> Change:
    operation, log = notice.read(Operation), Log(turn=notice.turn, notice=notice.id)
    state: WorkState | None = None
    try:
        state = poll(services.assistant, notice.session, operation.pending)
    except SignInNeeded:
        # A sign-in has it polled again at once. The time is for one that came a moment too early.
        seconds = 3600 if operation.signed_out else SLOW_POLL_SECONDS
        waiting = replace(operation, signed_out=True)
        return lambda tx, stored: notices.save(tx, replace(stored.holding(waiting), look_at=tx.now + seconds))
    except NotOurs:
        log.warning("poll_refused", "The operation lies outside the app's project and location.")
    except GoogleError as error:
        log.warning("poll_failed", "Couldn't read an operation.", **error.for_log())
        state = WorkState(operation.progress) if error.passing else None
    return partial(_store, pending=operation.pending, state=state)


def _store(tx: Transaction, notice: Notice, pending: Pending, state: WorkState | None) -> None:
    age = tx.now - notice.created_at
    if state is None or (age > OPERATION_SECONDS and not state.report):
        notices.save(tx, notice.closed(TOO_LONG if state else UNFOLLOWED))
        return
    notice = notice.holding(Operation(pending, state.progress))
    if not state.report:
        seconds = POLL_SECONDS if age < SLOW_AFTER_SECONDS else SLOW_POLL_SECONDS
        notices.save(tx, replace(notice, look_at=tx.now + seconds))
        return
    notices.save(tx, notice.closed(_OUTCOMES.get(state.report["status"], "failed")))
    if (session := sessions.find(tx, notice.session)) and not session.removed:
        event = state.report | {"deduplicationToken": notice.id}
        request = Request(fields={"operationCompletedEvent": event})
        origin = intake.anchored(tx, notice.origin)
        intake.enqueue(tx, Turn(derived_id(notice.id), notice.session, TurnKind.REPORT, origin, request, 0))


def _described(notice: Notice, state: str) -> str:
    """Of work that goes on unfollowed, the figures would be out of date."""
    operation = notice.read(Operation)
    figures = f": {operation.progress}" if operation.progress and not state.startswith("goes on") else ""
    return f"{_SUBJECTS.get(operation.pending.type, 'The operation')} {state}{figures}."
