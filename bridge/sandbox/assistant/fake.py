"""Fakes the API of CX Agent Studio's assistant, and records what clients sent for tests to inspect.

A session is a conversation with the assistant. A turn is one request in a session together with its streamed
reply, which the fake takes from a `Script`. A turn starts with a user's message, an answer to a confirmation
card (the assistant's request for approval), or a report (the client's notice that a long-running operation
has finished). A client that lost its connection can attach to the turn again.

`switches` are options with which a test chooses a behaviour that Google doesn't document. A `Refusal` with
`cause="circumstance"` is an error that even a correct client can get, whereas the default cause, "earned",
marks a client's mistake. `call.space` is the resource name in the request's path.
"""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from bridge.sandbox.assistant import rules
from bridge.sandbox.assistant.cards import Answer, Card, match_answer
from bridge.sandbox.assistant.operations import Operation, Report
from bridge.sandbox.assistant.script import Script
from bridge.sandbox.assistant.session import Session
from bridge.sandbox.assistant.sessions import SessionMethods
from bridge.sandbox.assistant.starters import Starters
from bridge.sandbox.assistant.stream import EventStream, attach
from bridge.sandbox.assistant.switches import AssistantSwitches
from bridge.sandbox.assistant.turn import Turn
from bridge.sandbox.assistant.writes import Writes
from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.service import CLOUD_SCOPE, Call, Route, Service, TokenCheck
from bridge.sandbox.base.wire import Cause, Clock, Json, Refusal, Reply
from bridge.sandbox.cloud.storage import FakeStorage
from bridge.sandbox.studio import FakeStudio

ALREADY_PROCESSED = "This operation has already been processed for this session."
NOTHING_TO_CONFIRM = "There is nothing waiting for your confirmation."
SCRIPTED_ANSWER = (
    "This is a **scripted** answer from the sandbox. No assistant read your message, "
    "but it took the same way through the bridge as a real answer would."
)

_LOCATION = r"projects/[^/]+/locations/[^/]+"
_APP = rf"{_LOCATION}/apps/[^/:]+"
_SESSION = rf"/v1beta/({_APP}/assistantSessions/([^/:]+))"


@dataclass(frozen=True)
class Cancel:
    """The record of one request to cancel a turn."""

    time: float
    session: str
    turn: Turn | None  # the turn that it stopped, if one was running


class FakeAssistant(Service[EventStream]):
    """Answers each turn with the next queued `Script`, or else with a script from `responder`."""

    scopes = frozenset({"https://www.googleapis.com/auth/ces", CLOUD_SCOPE})
    routes = (
        Route("stream", "POST", re.compile(_SESSION + ":streamChatAiAssistant")),
        Route("cancel", "POST", re.compile(_SESSION + ":cancelAssistantTurn")),
        Route("sessions.get", "GET", re.compile(_SESSION)),
        Route("sessions.delete", "DELETE", re.compile(_SESSION)),
        Route(
            "sessions.create",
            "POST",
            re.compile(f"/v1beta/({_APP})/assistantSessions"),
            frozenset({"assistantSessionId"}),
        ),
        Route(
            "sessions.list",
            "GET",
            re.compile(f"/v1beta/({_APP})/assistantSessions"),
            frozenset({"pageSize", "pageToken", "filter"}),
        ),
        Route("starters", "POST", re.compile(f"/v1beta/({_APP}):generateOnboardingSuggestions")),
        Route("apps.get", "GET", re.compile(f"/v1beta/({_APP})")),
        Route("operations.get", "GET", re.compile(f"/v1beta/({_LOCATION}/operations/[^/:]+)")),
        Route("evaluationRuns.get", "GET", re.compile(f"/v1beta/({_APP}/evaluationRuns/[^/:]+)")),
    )

    def __init__(
        self, clock: Clock, switches: AssistantSwitches | None = None, check_token: TokenCheck | None = None
    ) -> None:
        super().__init__(clock, check_token)
        self.switches = switches or AssistantSwitches()
        self._sessions = SessionMethods()
        self.sessions = self._sessions.live
        self.starters = Starters()
        self.studio = FakeStudio(clock, check_token=check_token)
        self._writes = Writes(self.studio)
        # `studio` fakes the app's resources. Connect it to the assistant's edits, access rules and runs.
        self.studio.catch_up = self._writes.catch_up
        self.studio.check_access = self._check_app_access
        self.studio.runs.scripted = lambda: [each.as_run() for each in self.operations if each.run]
        self.storage: FakeStorage | None = None  # if set, every attachment must exist in this storage
        self.saves_documents = False  # whether to put a turn's documents in `storage`, as Google does
        self.answers: list[Answer] = []  # every confirmationResponse, stale ones included
        self.turns: list[Turn] = []
        self.cancels: list[Cancel] = []
        self.unreadable_uris: set[str] = set()  # attachments that the assistant will fail to read
        # Called when no script is queued, with the request's body and the session before the new turn.
        self.responder: Callable[[Json, Session], Script] = lambda body, session: Script().say(
            SCRIPTED_ANSWER
        )
        self._scripts: deque[Script] = deque()

    def queue(self, *scripts: Script) -> None:
        """Queue scripts. Each new turn, in any session, plays the next one."""
        self._scripts.extend(scripts)

    @property
    def titles(self) -> dict[str, str]:
        """The titles of apps that have no displayName in the studio. An app with neither shows its id."""
        return self.studio.resources.titles

    @titles.setter
    def titles(self, titles: dict[str, str]) -> None:
        self.studio.resources.titles = titles

    @property
    def cards(self) -> list[Card]:
        """Every confirmation card so far, oldest first, including those of deleted sessions."""
        cards = (card for session in self._all_sessions for card in session.cards)
        return sorted(cards, key=lambda card: (card.raised, card.turn.number))

    @property
    def open_cards(self) -> list[Card]:
        """The cards that still wait for an answer."""
        return [card for card in self.cards if card.outcome == "open"]

    @property
    def operations(self) -> list[Operation]:
        """Every operation and detached job so far, oldest first."""
        operations = (operation for session in self._all_sessions for operation in session.operations)
        return sorted(operations, key=lambda operation: (operation.started, operation.turn.number))

    @property
    def reports(self) -> list[Report]:
        """Every report of a finished operation that a client has sent, oldest first."""
        reports = (report for session in self._all_sessions for report in session.reports)
        return sorted(reports, key=lambda report: report.turn.number)

    def expire_session(self, name: str) -> None:
        """Delete a session, as Google does after 60 days without activity."""
        self._sessions.remove(self.sessions[name], self.clock())

    @property
    def _all_sessions(self) -> list[Session]:
        return [*self._sessions.gone, *self.sessions.values()]

    def _apply(self, call: Call, path: re.Match[str]) -> Reply | EventStream:
        """Carry out a call. Any method that isn't handled by name is streamChatAiAssistant."""
        if "/assistantSessions/" in call.space:
            rules.check_session_id(session_id=path[2])
        self._check_access(call)
        resource, _, action = call.method.partition(".")
        if resource == "sessions":
            session_method = getattr(self._sessions, action)  # create, get, list or delete
            return Reply(200, session_method(call, self.switches))
        if resource in ("operations", "evaluationRuns"):
            return Reply(200, self._poll(call))
        if call.method == "apps.get":
            return Reply(200, self.studio.answer(call))
        if call.method == "starters":
            return Reply(200, self._offer_starters(call))
        if call.method == "cancel":
            return self._cancel(call)
        body = call.request.body
        rules.check_stream_request(body)
        if self.switches.app != "readable":
            # Imitate a server that reports a missing app by ending the turn without any content.
            end: Json = {"turnCompleted": {"reason": "COMPLETED"}}
            if self.switches.app == "empty_turn":
                end["turnCompleted"] |= {"turnId": "0", "finalSequenceNumber": "1"}
                end["sequenceNumber"] = "1"
            return EventStream(self.clock, turn=None, opening=[end])
        return self._attach(call, body) if body.get("attachOnly") else self._start(call, body)

    def _after_fault(self, call: Call, path: re.Match[str], unsent: Reply | EventStream | None) -> None:
        if isinstance(unsent, EventStream):
            unsent.close()

    def _check_access(self, call: Call) -> None:
        caller_rule = self.switches.caller
        session = self.sessions.get(call.space)
        if caller_rule == "no_service_accounts" and call.caller.endswith(".gserviceaccount.com"):
            raise Refusal(403, "Service accounts cannot use the assistant.", cause="circumstance")
        if caller_rule == "own_sessions_only" and session and session.requestor != call.caller:
            raise Refusal(404, f"No session {call.space}.", cause="circumstance")
        self._check_app_access(call)

    def _check_app_access(self, call: Call) -> None:
        user_project = call.request.headers.get("x-goog-user-project")
        if self.switches.caller == "needs_user_project" and not user_project:
            raise Refusal(403, "The header x-goog-user-project is required.")
        if self.switches.app in ("403", "404"):
            raise Refusal(int(self.switches.app), "The app is missing or unreadable.", cause="circumstance")

    def _poll(self, call: Call) -> Json:
        """Return the current state of the operation or evaluation run that the call names."""
        is_run = call.method == "evaluationRuns.get"
        if self.switches.poll == "403" or (is_run and self.switches.poll == "run_403"):
            raise Refusal(403, f"Permission ces.{call.method} is denied.", cause="circumstance")
        if is_run:
            return self.studio.answer(call)
        for operation in reversed(self.operations):
            if call.space == operation.name:
                return operation.resource(self.switches)
        raise Refusal(404, f"Nothing is named {call.space}.", cause="circumstance")

    def _offer_starters(self, call: Call) -> Json:
        if self.switches.starters == "501":
            raise Refusal(501, "generateOnboardingSuggestions is not implemented.", cause="circumstance")
        return self.starters.generate(call.space, call.request.body)

    def _start(self, call: Call, body: Json) -> EventStream:
        """Begin a turn, creating its session if needed, and return the client's connection to it."""
        session = self._sessions.find(call.space, call.time, self.switches)
        session = session or Session(call.space, call.caller, call.time)
        self._check_may_start(call, body, session)
        answer = self._read_answer(call, body, session)
        report = body.get("operationCompletedEvent", {})
        repeat = bool(report) and self._is_repeat(report, session)
        script = self._choose_script(body, session, answer, repeat)
        turn = self._new_turn(call, script, session)
        if answer:
            answer.turn = turn
            self._record_answer(answer)
        if report:
            session.add_report(Report(call.time, report, turn, repeat))
        self.sessions[session.name] = session
        session.add(turn)
        self.turns.append(turn)
        if self.storage and self.saves_documents:
            for uri, content in turn.documents.items():
                self.storage.put(uri, content.encode(errors="replace"))
        return EventStream(self.clock, turn)

    def _read_answer(self, call: Call, body: Json, session: Session) -> Answer | None:
        """Return the request's answer to a confirmation card, or None if the request has no answer.

        Depending on the switch `stale_answer`, an answer to a card that isn't open is refused.
        """
        if not body.get("confirmationResponse"):
            return None
        answer = match_answer(session.cards, body, call.caller, call.time)
        if answer.stale and self.switches.stale_answer == "400":
            self._record_answer(answer)
            # A client can't see the server's clock, nor that a session has expired.
            unknowable = answer.card.outcome == "expired" if answer.card else not session.turns
            cause: Cause = "circumstance" if unknowable else "earned"
            raise Refusal(400, "No open confirmation has this id.", "FAILED_PRECONDITION", cause=cause)
        return answer

    def _choose_script(self, body: Json, session: Session, answer: Answer | None, repeat: bool) -> Script:
        """Choose the script for a new turn. `repeat` says that the request repeats an earlier report."""
        if answer and answer.stale:
            return Script().say(NOTHING_TO_CONFIRM if self.switches.stale_answer == "text" else "")
        if answer and answer.kind == "approved" and answer.card and answer.card.if_approved:
            return answer.card.if_approved
        if repeat:
            return Script().say(ALREADY_PROCESSED)
        return self._next_script(body, session)

    def _new_turn(self, call: Call, script: Script, session: Session) -> Turn:
        """Create a turn. If another is running, the new one replaces it or waits, as the switch says."""
        running = session.running
        overlap_rule = self.switches.message_during_turn
        if running and overlap_rule == "replaces":
            running.stop(call.time, ending="replaced", reason="ABANDONED")
        waits_for = session.turns[-1] if running and overlap_rule == "waits" else None
        turn = Turn(call, script, len(self.turns) + 1, self.clock, self.switches, waits_for)
        turn.overlapped = running is not None
        self._writes.expect(turn)
        return turn

    def _check_may_start(self, call: Call, body: Json, session: Session) -> None:
        """Refuse a new turn because of a running turn, the quota, a bad context token or a bad attachment."""
        switches = self.switches
        overlap_rule = switches.message_during_turn
        if session.running and overlap_rule in ("400", "409"):
            status = "FAILED_PRECONDITION" if overlap_rule == "400" else "ABORTED"
            raise Refusal(int(overlap_rule), "A turn is already running in this session.", status)
        limit = switches.turns_per_minute
        if limit is not None:
            in_last_minute = [turn for turn in self.turns if turn.received > call.time - 60]
            if len(in_last_minute) >= limit:
                raise Refusal(429, f"Quota exceeded: {limit} turns a minute.", cause="circumstance")
        if body.get("contextToken") and switches.odd_context_token == "400":
            self.starters.check_token(body["contextToken"], session.app, first_turn=not session.turns)
        if body.get("attachedGcsUris") and CLOUD_SCOPE not in call.scopes:
            raise Refusal(403, f"ACCESS_TOKEN_SCOPE_INSUFFICIENT: attachments need {CLOUD_SCOPE}.")
        if self.storage:
            rules.check_attachments(body.get("attachedGcsUris", []), self.storage)

    def _record_answer(self, answer: Answer) -> None:
        self.answers.append(answer)
        if answer.card:
            answer.card.answers.append(answer)

    def _is_repeat(self, report: Json, session: Session) -> bool:
        """Return whether the session has already received this report of a finished operation."""
        keys = ["deduplicationToken"]
        if self.switches.repeated_report != "token":
            keys.append("operationName")
        return any(
            report.get(key) and report[key] == earlier.event.get(key)
            for earlier in session.reports
            for key in keys
        )

    def _next_script(self, body: Json, session: Session) -> Script:
        if unreadable := self.unreadable_uris.intersection(body.get("attachedGcsUris", [])):
            reason = f"Cannot read {min(unreadable)}."
            if self.switches.unreadable_attachment == "400":
                raise Refusal(400, reason, cause="circumstance")
            return Script().fail(3, reason, "status_then_completed")  # 3 is INVALID_ARGUMENT
        return self._scripts.popleft() if self._scripts else self.responder(body, session)

    def _attach(self, call: Call, body: Json) -> EventStream:
        """Connect a client to the session's running turn, or else to its last one."""
        session = self._sessions.require(call, self.switches)
        if not session.turns:
            raise Refusal(400, "This session has had no turn.", "FAILED_PRECONDITION", cause="circumstance")
        turn = session.running or session.turns[-1]
        choice = self.switches.attach_ended if turn.ending else self.switches.attach_running
        if choice.isdigit():  # an HTTP status
            raise Refusal(int(choice), "Cannot attach to this turn.", cause="circumstance")
        if choice == "unavailable":
            end = {"turnCompleted": {"turnId": turn.id, "reason": "RESUME_UNAVAILABLE"}}
            return EventStream(self.clock, turn=None, opening=[end])
        if choice == "completed_alone":
            final_event = turn.stamped(turn.timeline[-1])
            return EventStream(self.clock, turn=None, opening=[final_event])
        cursor = int(body.get("resumeFromSequenceNumber", 0))
        return attach(turn, cursor, self.clock, self.switches)

    def _cancel(self, call: Call) -> Reply:
        """Answer cancelAssistantTurn, and stop the session's running turn if the request applies to it."""
        body = call.request.body
        form = self.switches.cancel  # how the end of the cancelled turn is reported
        schemas("ces.v1beta").check("CancelAssistantTurnRequest", body)
        if form == "501":
            raise Refusal(501, "cancelAssistantTurn is not implemented.", cause="circumstance")
        turn = self._sessions.require(call, self.switches).running
        if turn is None or body.get("turnId", "") not in ("", turn.id):
            self.cancels.append(Cancel(call.time, call.space, turn=None))
            return Reply(200, {})
        self.cancels.append(Cancel(call.time, call.space, turn))
        turn.cancel_hit = True
        reason = "ABANDONED" if form == "abandoned" else "COMPLETED"
        status = {"code": 1, "message": "The turn was cancelled."} if form == "status" else None
        turn.stop(call.time + self.switches.cancel_seconds, "cancelled", reason, status)
        return Reply(200, {"cancelled": True})
