"""Defines `Script`, with which a test describes the fake assistant's reply to one request.

A request and its streamed reply are called a turn. A script lists the reply's events, such as text, tool
calls and confirmation cards (requests for approval), each with its time. A script can also break the
connection or fail the turn. Its tool calls can edit the app's resources in the fake studio, which is the
sandbox's fake of the rest of CX Agent Studio.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, Self

from bridge.sandbox.assistant.announcements import JOB_PREFIX, SHAPES
from bridge.sandbox.assistant.switches import FailureForm
from bridge.sandbox.base.wire import Json, timestamp
from bridge.sandbox.studio.kinds import app_of, check_given, kind_of


class Break(NamedTuple):
    """A failure of the connections that are open at that moment. The turn itself continues."""

    kind: Literal["handoff", "cut", "silence", "close", "error_object", "error_text"]
    code: int = 0
    message: str = ""


class Failure(NamedTuple):
    """An error that ends the turn."""

    code: int  # a google.rpc.Code
    message: str
    form: FailureForm | None


class EventContext(NamedTuple):
    """The session and time in which an event is produced, which a script can't know in advance."""

    session: str
    serial: str  # unique among the fake's events
    time: float
    capabilities: Sequence[str]


class Write(NamedTuple):
    """A change that a tool call makes to an app."""

    verb: Literal["create", "update", "delete"]
    name: str
    fields: Json
    takes: float  # seconds from the tool call to its response


class Beat(NamedTuple):
    """One step of a script: an event, a function that builds one, or a fault."""

    at: float  # seconds into the turn
    what: Json | Callable[[EventContext], Json] | Break | Failure


@dataclass(frozen=True)
class Plan:
    """The duration and outcome of background work: a long-running operation or a detached job.

    For an evaluation run, `total` evaluations complete at an even pace, and `passed` of them pass.
    """

    seconds: float = 60.0
    total: int = 5
    passed: int = 4
    ending: Literal["succeeded", "failed", "cancelled"] = "succeeded"
    results: Mapping[str, bool] = field(default_factory=dict)  # by the test's display name

    @classmethod
    def of(cls, results: Mapping[str, bool], seconds: float = 60.0) -> Self:
        """Return the plan of an evaluation run with these results, by test name."""
        passed = [test for test, has_passed in results.items() if has_passed]
        return cls(seconds, total=len(results), passed=len(passed), results=results)


def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", name)


def question(text: str, *options: str | Json) -> Json:
    """Build a multiple-choice question. An option is a title, or a dict {title, details, submitText}."""
    return {"question": text, "options": [{"title": o} if isinstance(o, str) else o for o in options]}


@dataclass
class Script:
    """The events of one turn, with their timing.

    Build it by chaining: `Script().think("Reading").tool("get_app").wait(2).say("Hello")`. The fake numbers
    the events, and adds the opening `turnMetadata` and closing `turnCompleted` if they are missing.

    The faults (`handoff`, `cut`, `silence` and `fail`) go at the end of the script so far, unless
    `after_event` gives a number of events or `at` gives a time in seconds.
    """

    beats: list[Beat] = field(default_factory=list)
    duration: float = 0.0
    plans: dict[str, Plan] = field(default_factory=dict)  # by the id of the tool call that starts the work
    writes: dict[str, Write] = field(default_factory=dict)  # by the id of the tool call that makes the write
    # The script to play when a confirmation card is approved, by the card's id.
    approved: dict[str, "Script"] = field(default_factory=dict)
    suggestions: Sequence[str] = ()
    suggestions_after: float = 0.0

    @classmethod
    def from_events(cls, events: Iterable[Json], speed: float = 1.0) -> Self:
        """Build a script from recorded events, timed by their `eventTime`.

        An event whose time is missing or out of order is sent right after the previous event.
        """
        script = cls()
        first_time = None
        for event in events:
            if "eventTime" in event:
                time = datetime.fromisoformat(event["eventTime"]).timestamp()
                if first_time is None:
                    first_time = time
                script.duration = max(script.duration, (time - first_time) / speed)
            script.event(event)
        return script

    def wait(self, seconds: float) -> Self:
        """Pause before the next event."""
        self.duration += seconds
        return self

    def event(self, event: Json | Callable[[EventContext], Json]) -> Self:
        """Add a raw event, or a function that builds one when the turn starts."""
        self.beats.append(Beat(self.duration, event))
        return self

    def say(self, text: str, chunk: int | None = None, every: float = 0.0) -> Self:
        """Add answer text, in chunks of `chunk` characters with a pause of `every` seconds after each."""
        size = chunk or len(text) or 1  # range() needs a step above 0, even for an empty text
        for start in range(0, len(text), size):
            self.event({"textChunk": text[start : start + size]}).wait(every)
        return self

    def think(self, title: str, body: str = "Private reasoning.") -> Self:
        """Add a thought with a bold title."""
        return self.event({"thoughtChunk": f"**{title}**\n\n{body}"})

    def tool(
        self,
        name: str,
        args: Json | None = None,
        response: Json | None = None,
        *,
        takes: float = 0.0,
        wrapped: bool = False,
        agent: str = "ces_coding_agent",
    ) -> Self:
        """Add a tool call and, `takes` seconds later, its response.

        A `wrapped` call goes through `call_kestrel_tool`, which has the real tool's name as an argument.
        """
        if wrapped:
            name, args = "call_kestrel_tool", {"tool_name": name, "arguments": args or {}}
        call = {"id": f"call_{len(self.beats)}", "tool": name, "agentName": agent}
        self.event({"toolCall": call | {"args": args or {}}}).wait(takes)
        return self.event({"toolResponse": call | {"response": response or {}}})

    def update(self, name: str, fields: Json, *, takes: float = 0.0) -> Self:
        """Add a tool call that replaces top-level fields of a resource in the fake studio.

        None clears a field. As in `tool`, the response comes `takes` seconds after the call.
        """
        sent = {"name": name} | {key: value for key, value in fields.items() if value is not None}
        mask = ",".join(_snake_case(key) for key in fields)
        arguments = {kind_of(name).lower(): sent, "update_mask": mask}
        return self._write(Write("update", name, fields, takes), arguments)

    def create(self, resource: Json, *, takes: float = 0.0, named: bool = True) -> Self:
        """Add a tool call that creates a resource in the fake studio.

        With `named=False`, the call leaves the name to the server, so only the response shows it.
        """
        name = resource["name"]
        kind = kind_of(name).lower()
        arguments: Json = {"parent": app_of(name), kind: dict(resource)}
        if named:
            arguments[f"{kind}_id"] = name.rpartition("/")[2]
        else:
            del arguments[kind]["name"]
        return self._write(Write("create", name, resource, takes), arguments)

    def delete(self, name: str, *, takes: float = 0.0) -> Self:
        """Add a tool call that deletes a resource in the fake studio."""
        return self._write(Write("delete", name, fields={}, takes=takes), arguments={"name": name})

    def _write(self, write: Write, arguments: Json) -> Self:
        check_given(write.name, write.fields)
        call = {"id": f"call_{len(self.beats)}", "tool": "call_kestrel_tool", "agentName": "ces_coding_agent"}
        self.writes[call["id"]] = write
        tool = f"{write.verb}_{kind_of(write.name).lower()}"
        self.event({"toolCall": call | {"args": {"tool_name": tool, "arguments": arguments}}})
        # A function gives each turn its own response object, which is filled in when the write is applied.
        return self.wait(write.takes).event(lambda _: {"toolResponse": dict(call)})

    def confirm(
        self,
        confirmation_id: str = "step-idx-12",
        tool: str = "update_app",
        *,
        context: str = "",
        labels: tuple[str, str] = ("", ""),
        targets: Sequence[Json] = (),
        questions: Sequence[Json] = (),
        expires_in: float | None = None,
        approved: "Script | None" = None,
    ) -> Self:
        """Add a confirmation card, which by default has only an id and a tool.

        An approval plays the script `approved`, if given. Any other answer plays the next queued script.
        `targets` reach only a client that declares the capability PROJECT_SCOPE.
        """
        if approved:
            self.approved[confirmation_id] = approved

        def card(ctx: EventContext) -> Json:
            fields = {
                "confirmationId": confirmation_id,
                "tool": tool,
                "agentName": "ces_coding_agent",
                "context": context,
                "positiveLabel": labels[0],
                "negativeLabel": labels[1],
                "targets": list(targets) if "PROJECT_SCOPE" in ctx.capabilities else None,
                "questions": list(questions),
                "expireTime": None if expires_in is None else timestamp(ctx.time + expires_in),
            }
            return {"confirmationRequest": {key: value for key, value in fields.items() if value}}

        return self.event(card)

    def ask(self, *questions: Json) -> Self:
        """Add multiple-choice questions without a confirmation card. A plain message answers them."""
        return self.event({"optionQuestionsChunk": {"questions": list(questions)}})

    def artifact(
        self,
        name: str,
        content: str,
        ending: Literal["finalized", "closed", "failed"] = "finalized",
        *,
        mime_type: str = "text/markdown",
        chunk: int | None = None,
        every: float = 0.0,
    ) -> Self:
        """Add a document, streamed in chunks. Only a "finalized" document is saved and gets a URI."""
        artifact_id = f"artifact-{len(self.beats)}"
        size = chunk or len(content) or 1

        def piece(state: str, **fields: str) -> Json:
            return {"artifactChunk": {"artifactId": artifact_id, "state": state, **fields}}

        def saved(ctx: EventContext) -> Json:
            _, project, _, location, *_ = ctx.session.split("/")
            folder = f"gs://{project}-agent-assist-artifacts-{location}/agent-assist-generated"
            return piece("FINALIZED", displayName=name, gcsUri=f"{folder}/{ctx.serial}/{name}")

        self.event(piece("STARTED", displayName=name, mimeType=mime_type))
        for start in range(0, len(content), size):
            self.event(piece("DELTA", contentDelta=content[start : start + size])).wait(every)
        self.event(piece("CLOSED"))
        if ending == "closed":
            return self
        return self.event(saved if ending == "finalized" else piece("FAILED"))

    def ui(self, payload: object, mime_type: str = "application/a2ui+json") -> Self:
        """Add a UI event. A string payload is sent as it is, so it may be invalid JSON."""
        text = payload if isinstance(payload, str) else json.dumps(payload)
        return self.event({"uiEvent": {"mimeType": mime_type, "jsonPayload": text}})

    def checkpoint(self, intent: str) -> Self:
        """Add a session checkpoint, which summarises what the user wants."""
        return self.event({"sessionCheckpoint": {"userIntent": intent}})

    def suggest(self, *replies: str, after: float = 0.0) -> Self:
        """Offer suggested replies. They appear `after` seconds after the turn ends, until the next turn."""
        self.suggestions, self.suggestions_after = replies, after
        return self

    def operation(
        self,
        plan: Plan | None = None,
        kind: str = "run_evaluation",
        *,
        name: str = "",
        shape: str = "recorded",
    ) -> Self:
        """Add a tool call that starts a long-running operation.

        Without a `name`, the operation gets a name in the session's project and location. `shape` is a key of
        `SHAPES`, and chooses the format of the tool's response.
        """

        def response(ctx: EventContext) -> Json:
            if "CLIENT_MANAGED_LRO" not in ctx.capabilities:  # the client doesn't poll operations itself
                return {"status": "SUCCEEDED"}  # for such a client, the server waits for the operation
            full = name or f"{ctx.session.partition('/apps/')[0]}/operations/operation-{ctx.serial}"
            return SHAPES[shape](
                {"status": "PENDING", "operation": full, "run_id": full, "operation_type": kind}
            )

        return self._start_work(kind, plan, response)

    def detached_job(self, plan: Plan | None = None, *, shape: str = "recorded") -> Self:
        """Add a tool call that starts a detached job, which reports its status in the session."""
        return self._start_work(
            "start_detached_job",
            plan,
            lambda ctx: SHAPES[shape]({"status": "RUNNING", "job_id": JOB_PREFIX + ctx.serial}),
        )

    def _start_work(self, tool: str, plan: Plan | None, response: Callable[[EventContext], Json]) -> Self:
        call = {"id": f"call_{len(self.beats)}", "tool": "call_kestrel_tool", "agentName": "ces_coding_agent"}
        if plan:
            self.plans[call["id"]] = plan
        self.event({"toolCall": call | {"args": {"tool_name": tool, "arguments": {}}}})
        return self.event(lambda ctx: {"toolResponse": call | {"response": response(ctx)}})

    def handoff(self, *, after_event: int | None = None, at: float | None = None) -> Self:
        """Tell the client that the server is restarting, and close the connection. The turn continues."""
        return self._insert(Break("handoff"), after_event, at)

    def cut(self, *, after_event: int | None = None, at: float | None = None) -> Self:
        """Drop the connection without warning. The turn continues."""
        return self._insert(Break("cut"), after_event, at)

    def silence(self, *, after_event: int | None = None, at: float | None = None) -> Self:
        """Send nothing more, but leave the connection open. The turn continues."""
        return self._insert(Break("silence"), after_event, at)

    def fail(
        self,
        code: int = 13,
        message: str = "Scripted failure.",
        form: FailureForm | None = None,
        *,
        after_event: int | None = None,
        at: float | None = None,
    ) -> Self:
        """End the turn with an error.

        `code` is a google.rpc.Code, and `form` overrides the switch `failure`.
        """
        return self._insert(Failure(code, message, form), after_event, at)

    def _insert(self, fault: Break | Failure, after_event: int | None, at: float | None) -> Self:
        """Insert a fault after `after_event` events, or at `at` seconds, or else at the end of the script."""
        if after_event is not None:
            # position_after[n] is the position in `beats` just after the nth event. Faults aren't counted.
            position_after = [0]
            for index, beat in enumerate(self.beats):
                if not isinstance(beat.what, Break | Failure):
                    position_after.append(index + 1)
            position = position_after[after_event]
            at = self.beats[position - 1].at if position else 0.0
        else:
            at = self.duration if at is None else at
            earlier_beats = [beat for beat in self.beats if beat.at <= at]
            position = len(earlier_beats)
        self.beats.insert(position, Beat(at, fault))
        self.duration = max(self.duration, at)
        return self
