"""Fakes `runSession`, which sends a customer's message to the agent that an app defines.

This agent is the one that people build in CX Agent Studio, not the assistant that helps them. A test supplies
a function that returns an `AgentReply`, and this module converts it to the API's response, with a trace of
timed spans. A tool's "fake" is CX Agent Studio's stub for that tool. A `Refusal` with `cause="circumstance"`
is an error that even a correct client can get.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.service import Call
from bridge.sandbox.base.wire import Json, Refusal, timestamp
from bridge.sandbox.chat.envelope import object_at
from bridge.sandbox.studio.kinds import app_of
from bridge.sandbox.studio.resources import Resources
from bridge.sandbox.studio.switches import StudioSwitches

IDLE_SECONDS = 30 * 60

_SESSION_ID = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9_-]{4,62}")


@dataclass(frozen=True)
class AgentReply:
    """What the app's agent says and does in reply to one message.

    Agents, tools and guardrails are given by display name, and need not exist.
    """

    text: str | Sequence[str] = ""  # each text of a sequence becomes an output
    transfers: Sequence[str] = ()
    # The tools called. A tool runs as a fake if it has a fake and the request sets useToolFakes.
    tools: Sequence[str] = ()
    fake_tools: Sequence[str] = ()  # tools that use a fake whatever the request asks
    callback_tools: Sequence[str] = ()  # tools that a callback calls, which show only as spans
    guardrails: Sequence[str] = ()  # guardrails that triggered
    passed_guardrails: Sequence[str] = ()
    client_tool: str = ""  # a tool that the caller is asked to run
    payload: Json | None = None
    ends: bool = False
    escalates: bool = False  # hands over to a person, which also ends the session
    seconds: float = 1.2  # the duration reported in the spans; the reply itself is immediate
    args: Json = field(default_factory=lambda: {"customer": "private-argument"})  # for every tool
    result: Json = field(default_factory=lambda: {"output": "private-result"})


@dataclass(frozen=True)
class Said:
    """The record of one message to the agent, and of its reply."""

    time: float
    session: str
    text: str
    config: Json
    caller: str
    reply: AgentReply
    turn: int  # counted from 1


Agent = Callable[[str, str, str], AgentReply]  # called with the app, the session and the text


class Sessions:
    """Runs conversations with the app's agent, and records them in `said`."""

    def __init__(self, resources: Resources, switches: StudioSwitches) -> None:
        self.said: list[Said] = []
        self._resources, self._switches = resources, switches

    def run(self, call: Call, session: str, body: Json, agent: Agent) -> Json:
        """Answer a runSession call with the reply that `agent` gives."""
        self._check(session, body)
        limit = self._switches.lines_per_minute
        if limit is not None:
            in_last_minute = [each for each in self.said if each.time > call.time - 60]
            if len(in_last_minute) >= limit:
                raise Refusal(429, "Quota exceeded: session tokens a minute.", cause="circumstance")
        turn = self._next_turn(session, body["inputs"], call.time)
        if turn is None:
            return {}
        text = "\n".join(each["text"] for each in body["inputs"] if "text" in each)
        reply = agent(app_of(session), session, text)
        said = Said(call.time, session, text, body["config"], call.caller, reply, turn)
        self.said.append(said)
        return {"outputs": self._outputs(said)}

    def _check(self, session: str, body: Json) -> None:
        schemas("ces.v1beta").check("RunSessionRequest", body)
        if not _SESSION_ID.fullmatch(session.rpartition("/")[2]):
            raise Refusal(400, f"A session id matches {_SESSION_ID.pattern}.")
        if "config" not in body or not body.get("inputs"):
            raise Refusal(400, "config and inputs are required.")
        for each in body["inputs"]:
            kinds = each.keys() - {"willContinue", "recordingControl"}
            if len(kinds) > 1 or each.get("text") == "" or not each:
                raise Refusal(400, "An input is of exactly one kind, and its text is not empty.")
        for field_name in ("deployment", "entryAgent"):
            name = body["config"].get(field_name)
            if not name:
                continue
            if not name.startswith(f"{app_of(session)}/"):
                raise Refusal(400, f"{name} is not the full name of something in this app.")
            self._resources.require(name)

    def _next_turn(self, session: str, inputs: list[Json], now: float) -> int | None:
        """Return the session's next turn number, or None if an ended session should give an empty reply."""
        switches = self._switches
        last = next((each for each in reversed(self.said) if each.session == session), None)
        if last is None or (switches.idle_session == "restarts" and now >= last.time + IDLE_SECONDS):
            return 1
        # A correct client can meet both refusals, after a lost reply.
        if last.reply.ends or last.reply.escalates:
            if switches.ended_session == "400":
                raise Refusal(400, "The session has ended.", "FAILED_PRECONDITION", cause="circumstance")
            return 1 if switches.ended_session == "restarts" else None
        unanswered = last.reply.client_tool and not any("toolResponses" in each for each in inputs)
        if unanswered and switches.unanswered_tool == "400":
            raise Refusal(
                400, "A tool call awaits its response.", "FAILED_PRECONDITION", cause="circumstance"
            )
        return last.turn + 1

    def _outputs(self, said: Said) -> list[Json]:
        """Convert the agent's reply to the `outputs` of a runSession response."""
        reply = said.reply
        given_texts = [reply.text] if isinstance(reply.text, str) else reply.text
        texts = [text for text in given_texts if text]
        outputs: list[Json] = [{"text": text} for text in texts]
        if reply.payload:
            outputs.append({"payload": reply.payload})
        if reply.client_tool:
            call = self._tool(said, reply.client_tool, number=0) | {"args": reply.args}
            outputs.append({"toolCalls": {"toolCalls": [call]}})
        if reply.escalates:
            outputs.append({"endSession": {"metadata": {"session_escalated": True}}})
        elif reply.ends:
            outputs.append({"endSession": {}})
        # Even an empty reply has one output, which marks the end of the turn.
        outputs = [output | {"turnIndex": said.turn} for output in outputs or [{}]]
        outputs[-1]["turnCompleted"] = True
        if self._switches.diagnostics and not said.config.get("excludeDiagnosticInfo"):
            outputs[-1]["diagnosticInfo"] = self._diagnostics(said, texts)
        return outputs

    def _diagnostics(self, said: Said, texts: list[str]) -> Json:
        """Return a reply's `diagnosticInfo`: the turn's messages, and a tree of timed spans."""
        reply, app = said.reply, self._resources.require(app_of(said.session))
        root = self._resources.find(app["rootAgent"]) if "rootAgent" in app else None
        speaker = (root or {}).get("displayName", "Root agent")
        # `chunks` holds (speaker, content) pairs, and `spans` holds (span name, attributes) pairs.
        chunks: list[tuple[str, Json]] = [("user", {"text": said.text})]
        spans: list[tuple[str, Json]] = [
            ("Guardrail", {"name": name, "agent": speaker, "triggered": name in reply.guardrails})
            for name in (*reply.passed_guardrails, *reply.guardrails)
        ]
        for name in reply.transfers:
            target = self._resources.by_display_name(app["name"], "agents", name)["name"]
            chunks.append((speaker, {"agentTransfer": {"targetAgent": target, "displayName": name}}))
            speaker = name
        for number, name in enumerate((*reply.tools, *reply.fake_tools), 1):
            call = self._tool(said, name, number)
            chunks.append((speaker, {"toolCall": call | {"args": reply.args}}))
            chunks.append((speaker, {"toolResponse": call | {"response": reply.result}}))
            has_fake = object_at(self._resources.find(call["tool"]), "toolFakeConfig").get("enableFakeMode")
            faked = name in reply.fake_tools or (has_fake and said.config.get("useToolFakes"))
            details = {"name": name, "agent": speaker, "args": reply.args, "response": reply.result}
            spans.append(("Fake Tool" if faked else "Tool", details))
        if reply.callback_tools:
            spans.append(("Callback", {"agent": speaker}))
        chunks += [(speaker, {"text": text}) for text in texts]
        spans.append(("LLM", {"agent": speaker, "model": "scripted", "input token count": 900}))
        span_seconds = reply.seconds / len(spans)
        children = [
            _span(name, said.time + index * span_seconds, span_seconds) | {"attributes": attributes}
            for index, (name, attributes) in enumerate(spans)
        ]
        for callback in (span for span in children if span["name"] == "Callback"):
            times = {key: callback[key] for key in ("startTime", "endTime", "duration")}
            callback["childSpans"] = [
                {"name": "Tool", **times, "attributes": {"name": name, "args": reply.args}}
                for name in reply.callback_tools
            ]
        return {
            "messages": [
                {"role": role, "eventTime": timestamp(said.time), "chunks": [chunk]} for role, chunk in chunks
            ],
            "rootSpan": _span("root", said.time, reply.seconds) | {"childSpans": children},
        }

    def _tool(self, said: Said, title: str, number: int) -> Json:
        """Return the fields that identify a tool call. `number` makes its id unique within the turn."""
        name = self._resources.by_display_name(app_of(said.session), "tools", title)["name"]
        return {"id": f"call-{said.turn}-{number}", "tool": name, "displayName": title}


def _span(name: str, start: float, seconds: float) -> Json:
    times = {"startTime": timestamp(start), "endTime": timestamp(start + seconds)}
    return {"name": name, **times, "duration": f"{seconds:.3f}s"}
