"""One turn of an app's own agent, as runSession returns it. Tools' arguments and results are not read."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from bridge.base.wire import Wire


class _Titled(Wire):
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


class _Output(Wire):
    text: str = ""
    payload: Wire | None = None
    tool_calls: _ClientCalls = _ClientCalls()
    end_session: Wire | None = None
    turn_index: int = 0
    diagnostic_info: _Diagnostics = _Diagnostics()


class AgentTurn(Wire):
    outputs: tuple[_Output, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join(each.text for each in self.outputs if each.text)

    @property
    def seconds(self) -> float:
        return sum(float(each.diagnostic_info.root_span.duration[:-1]) for each in self.outputs)

    @property
    def client_tools(self) -> list[str]:
        return [call.title for each in self.outputs for call in each.tool_calls.tool_calls]

    @property
    def route(self) -> Iterator[tuple[str, str]]:
        """Each guardrail that triggered, transfer and tool: its kind, and its name."""
        for info in (each.diagnostic_info for each in self.outputs):
            spans = list(info.root_span.walk())
            faked = [span.attributes.name for span in spans if span.name == "Fake Tool"]
            for span in spans:
                if span.name == "Guardrail" and span.attributes.triggered not in (False, "false"):
                    yield "guardrail", str(span.attributes.name)
            for chunk in (chunk for message in info.messages for chunk in message.chunks):
                if chunk.agent_transfer:
                    yield "transfer to", chunk.agent_transfer.title
                if chunk.tool_call:
                    yield "fake tool" if chunk.tool_call.title in faked else "tool", chunk.tool_call.title
