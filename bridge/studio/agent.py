"""Parses the reply of `runSession`, the call that sends a test message to an app's own agent.

That agent is the one that the team is building, not the assistant. The private classes mirror the reply's
JSON, and hold only the fields that we show, which excludes tools' arguments and results. The reply describes
the agent's work twice: as message chunks, and as a trace, which is a tree of spans. A fake tool is a stub
that runs in place of a real tool during tests.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from bridge.base.wire import Wire


class _Titled(Wire):
    """A tool call, or a transfer to another agent."""

    display_name: str = ""
    tool: str = ""
    target_agent: str = ""

    @property
    def title(self) -> str:
        return self.display_name or (self.tool or self.target_agent).rpartition("/")[2]


class _Attributes(Wire):
    name: object = ""
    triggered: object = None


class _Span(Wire):
    name: str = ""
    duration: Annotated[str, Field(pattern=r"^\d+(\.\d+)?s$")] = "0s"
    attributes: _Attributes = _Attributes()
    child_spans: tuple["_Span", ...] = ()

    def walk(self) -> Iterator["_Span"]:
        yield self
        for child in self.child_spans:
            yield from child.walk()


class _Chunk(Wire):
    agent_transfer: _Titled | None = None
    tool_call: _Titled | None = None


class _Message(Wire):
    chunks: tuple[_Chunk, ...] = ()


class _Diagnostics(Wire):
    messages: tuple[_Message, ...] = ()
    root_span: _Span = _Span()


class _ClientCalls(Wire):
    tool_calls: tuple[_Titled, ...] = ()


class _EndMetadata(Wire):
    session_escalated: object = None


class _End(Wire):
    metadata: _EndMetadata = _EndMetadata()


class _Output(Wire):
    text: str = ""
    payload: Wire | None = None
    tool_calls: _ClientCalls = _ClientCalls()
    end_session: _End | None = None
    turn_index: int = 0
    diagnostic_info: _Diagnostics = _Diagnostics()


class AgentTurn(Wire):
    """What an app's agent said and did in reply to one message."""

    outputs: tuple[_Output, ...] = ()

    @property
    def text(self) -> str:
        """The text of the agent's reply."""
        return "\n".join(each.text for each in self.outputs if each.text)

    @property
    def seconds(self) -> float:
        """How long the turn took, according to Google's trace."""
        durations = [each.diagnostic_info.root_span.duration for each in self.outputs]  # such as "1.5s"
        return sum(float(duration.removesuffix("s")) for duration in durations)

    @property
    def client_tools(self) -> list[str]:
        """The names of the tools that the agent asked its client to run."""
        return [call.title for each in self.outputs for call in each.tool_calls.tool_calls]

    @property
    def escalated(self) -> bool:
        """Whether the agent handed the customer over to a person."""
        ends = (each.end_session for each in self.outputs if each.end_session)
        return any(_is_true(end.metadata.session_escalated) for end in ends)

    @property
    def ended(self) -> bool:
        """Whether the agent's session has ended.

        A session that had already ended may give no output at all.
        """
        return not self.outputs or any(each.end_session for each in self.outputs)

    @property
    def route(self) -> Iterator[tuple[str, str]]:
        """The steps that the agent took, as (kind, name): triggered guardrails, transfers and tool calls."""
        for info in (each.diagnostic_info for each in self.outputs):
            spans = list(info.root_span.walk())
            chunks = [chunk for message in info.messages for chunk in message.chunks]
            faked = [span.attributes.name for span in spans if span.name == "Fake Tool"]
            for span in spans:
                if span.name == "Guardrail" and _is_true(span.attributes.triggered):
                    yield "guardrail", str(span.attributes.name)
            for chunk in chunks:
                if chunk.agent_transfer:
                    yield "transfer to", chunk.agent_transfer.title
                if chunk.tool_call:
                    kind = "fake tool" if chunk.tool_call.title in faked else "tool"
                    yield kind, chunk.tool_call.title
            yield from _tools_of_callbacks(spans, chunks)


def _tools_of_callbacks(spans: list[_Span], chunks: list[_Chunk]) -> Iterator[tuple[str, str]]:
    """Yield the tool calls that were made by callbacks (the app's own Python hooks) and not by the model.

    The model's calls appear as both a chunk and a span, but a callback's calls appear only as a span. So each
    chunk cancels one span of the same name, and any tool span that is left after a Callback span is a
    callback's.
    """
    models_calls = Counter(chunk.tool_call.title for chunk in chunks if chunk.tool_call)
    after_callback = False
    for span in spans:
        name = str(span.attributes.name)
        if span.name == "Callback":
            after_callback = True
        elif span.name in ("Tool", "Fake Tool") and name:
            if models_calls[name]:
                models_calls[name] -= 1
            elif after_callback:
                kind = "callback's fake tool" if span.name == "Fake Tool" else "callback's tool"
                yield kind, name


def _is_true(flag: object) -> bool:
    """Read a flag that may be either a JSON boolean or the string "true"."""
    return str(flag).lower() == "true"
