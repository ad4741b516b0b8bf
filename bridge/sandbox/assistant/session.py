"""Holds one session (conversation) of the fake assistant, and renders the session as the API returns it.

A session consists of turns, each of which is one request and its streamed reply. A turn's events are
scheduled in advance on a timeline. As their times pass, the session picks out the confirmation cards
(requests for approval) and the background operations that the events announce. `switches` choose among
formats that Google doesn't document.

An operation is either a Google long-running operation or a *detached job*: work that the assistant itself
continues after the turn, and whose status it writes into the session's history.
"""

from dataclasses import dataclass, field

from bridge.sandbox.assistant.announcements import work_in
from bridge.sandbox.assistant.cards import Card
from bridge.sandbox.assistant.operations import Operation, Report
from bridge.sandbox.assistant.script import Plan
from bridge.sandbox.assistant.switches import AssistantSwitches
from bridge.sandbox.assistant.turn import Turn
from bridge.sandbox.base.wire import Json, timestamp
from bridge.sandbox.chat.envelope import object_at, string_at


@dataclass(eq=False)
class Session:
    """A conversation with the assistant."""

    name: str
    requestor: str
    created: float
    turns: list[Turn] = field(default_factory=list)
    seed: list[Json] = field(default_factory=list)  # the messages that the session was created with
    reports: list[Report] = field(default_factory=list)
    _cards: list[Card] = field(default_factory=list)
    _operations: list[Operation] = field(default_factory=list)
    _next_position: dict[Turn, int] = field(default_factory=dict)  # how far each timeline has been read

    @property
    def app(self) -> str:
        """The resource name of the session's app."""
        return self.name.partition("/assistantSessions/")[0]

    @property
    def running(self) -> Turn | None:
        """The turn that is running, if any."""
        return next((turn for turn in self.turns if turn.ending is None), None)

    @property
    def cards(self) -> list[Card]:
        """The confirmation cards that the turns have raised so far."""
        self._catch_up()
        return self._cards

    @property
    def operations(self) -> list[Operation]:
        """The operations and detached jobs that the turns have started so far."""
        self._catch_up()
        return self._operations

    def add(self, turn: Turn) -> None:
        """Add a turn. A new message or a report of finished work closes the open cards without approval."""
        for card in self.cards:
            card.spend(turn)  # closes the card, if it is open and the turn is a message or a report
        self.turns.append(turn)
        self._next_position[turn] = 0

    def add_report(self, report: Report) -> None:
        """Record a client's report that an operation has finished, here and on that operation."""
        self.reports.append(report)
        for operation in self.operations:
            if operation.name == report.event["operationName"]:
                operation.reports.append(report)

    def updated(self, now: float) -> float:
        """Return the time of the session's last activity."""
        return min(now, self.turns[-1].ends) if self.turns else self.created

    def _catch_up(self) -> None:
        """Create the cards and operations of the events that have become due.

        They aren't created earlier, because a cancel may still remove their events.
        """
        for turn, start in list(self._next_position.items()):
            end = turn.position()  # the index of the first entry whose time hasn't come yet
            self._next_position[turn] = end
            for moment in turn.timeline[start:end]:
                if isinstance(moment.what, dict):  # an event, as opposed to a scripted connection failure
                    self._track_event(moment.what, turn, turn.started + moment.at)
            if end == len(turn.timeline):
                del self._next_position[turn]

    def _track_event(self, event: Json, turn: Turn, time: float) -> None:
        """Create the card or the operation that an event announces, if any."""
        if "confirmationRequest" in event:
            card = Card(object_at(event, "confirmationRequest"), turn, time, turn.clock)
            self._cards.append(card)
            # A turn that was already queued behind this turn closes the new card at once.
            for waiting in self.turns[self.turns.index(turn) + 1 :]:
                card.spend(waiting)  # closes the card without approval
        work = work_in(object_at(event, "toolResponse", "response"))
        if work and all(operation.name != work.name for operation in self._operations):
            run_name = work.run  # the name of the evaluation run, if the tool's response gave one
            is_evaluation_run = work.evaluates
            if is_evaluation_run and not run_name:  # make up a name from the operation's id
                operation_id = work.name.rpartition("/")[2]
                run_name = f"{self.app}/evaluationRuns/run-{operation_id}"
            plan = turn.script.plans.get(string_at(event, "toolResponse", "id"), Plan())
            self._operations.append(Operation(work.name, run_name, plan, turn, time, turn.clock))

    def resource(self, now: float, switches: AssistantSwitches) -> Json:
        """Return the session as the API does, with its history."""
        running = self.running
        begun = [turn for turn in self.turns if turn.started <= now]
        messages = [message for turn in begun for message in _messages(turn, now, switches)]
        if jobs := [operation for operation in self.operations if operation.detached]:
            messages += [message for job in jobs for message in job.status_messages(switches)]
            messages.sort(key=lambda message: message["eventTime"])
        messages = self.seed + messages
        events = (event for turn in begun for event in turn.events)
        checkpoints = [event["sessionCheckpoint"] for event in events if "sessionCheckpoint" in event]
        resource = {
            "name": self.name,
            "requestor": self.requestor,
            "createTime": timestamp(self.created),
            "updateTime": timestamp(self.updated(now)),
            "state": "PROCESSING" if running else "IDLE",
            "messages": messages,
            "artifacts": [artifact for turn in begun for artifact in _artifacts(turn)],
            "sessionCheckpoint": checkpoints[-1] if checkpoints else None,
            "userResponseSuggestions": _suggestions(begun[-1], now) if begun else None,
            "activeTurn": _active_turn(running) if running else None,
        }
        return {key: value for key, value in resource.items() if value}


def _suggestions(turn: Turn, now: float) -> Json | None:
    """Return the replies suggested after a turn, or None if there are none or they aren't ready yet."""
    ready = turn.ending == "completed" and now >= turn.ends + turn.script.suggestions_after
    return {"suggestions": list(turn.script.suggestions)} if ready and turn.script.suggestions else None


def _artifacts(turn: Turn) -> list[Json]:
    """Return the documents that a turn has saved so far."""
    chunks = [object_at(event, "artifactChunk") for event in turn.events]
    return [
        {
            "id": chunk.get("artifactId"),
            "displayName": chunk.get("displayName"),
            "gcsUri": chunk.get("gcsUri"),
        }
        for chunk in chunks
        if chunk.get("state") == "FINALIZED"
    ]


def _active_turn(turn: Turn) -> Json:
    """Return the session's `activeTurn` field for a running turn."""
    latest_moment = turn.timeline[max(0, turn.position() - 1)]
    active = {
        "turnId": turn.id,
        "status": "RUNNING" if turn.clients else "DISCONNECTED",
        "startTime": timestamp(turn.started),
        "lastProgressTime": timestamp(turn.started + latest_moment.at),
    }
    if not turn.clients:  # a turn to which no client is connected may be abandoned at this time
        active["orphanDeadlineTime"] = timestamp(turn.orphan_deadline)
    return active


def _messages(turn: Turn, now: float, switches: AssistantSwitches) -> list[Json]:
    """Return a turn's part of the history: the user's message and, once the turn is over, the answer."""
    asked: Json = {
        "role": "user",
        "eventTime": timestamp(turn.started),
        "chunks": [{"text": turn.message}] if turn.message else None,
        "attachedGcsUris": turn.request.get("attachedGcsUris"),
    }
    if not turn.message and switches.textless_request == "payload":
        sent = {key: value for key, value in turn.request.items() if isinstance(value, dict)}
        asked["chunks"] = [{"payload": sent}]
    messages: list[Json] = [{key: value for key, value in asked.items() if value}]
    if not turn.message and switches.textless_request == "absent":
        messages = []
    lag = switches.history_lag_seconds if switches.history == "late" else 0
    if now < turn.ends + lag:
        return messages
    converted = (_chunk(event, switches) for event in turn.events)
    chunks = [chunk for chunk in converted if chunk]
    # Each group of chunks becomes one message.
    groups = [[chunk] for chunk in chunks] if switches.history == "several_messages" else [chunks]
    ended = timestamp(turn.ends)
    return messages + [{"role": "model", "eventTime": ended, "chunks": group} for group in groups if group]


def _chunk(event: Json, switches: AssistantSwitches) -> Json | None:
    """Convert an event to a chunk of the history, or return None if the history omits such events."""
    if event.get("textChunk"):
        return {"text": event["textChunk"]}
    if event.get("thoughtChunk"):
        return {"thought": event["thoughtChunk"]}
    if "confirmationRequest" in event and switches.open_cards_in_history:
        return {"payload": {"confirmationRequest": event["confirmationRequest"]}}
    return None
