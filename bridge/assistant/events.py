"""Defines and parses the events that the assistant streams during a turn (one request and its reply).

Each event from the streamChatAiAssistant API is a JSON object with a sequence number and one or more members,
such as `textChunk` or `toolCall`. `KINDS` maps each member to its model.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import Field, ValidationError

from bridge.base.logs import Log
from bridge.base.wire import Wire

DOCUMENT_CHARACTERS = 500_000  # how much of each document is kept


class Text(Wire):
    """A chunk of the assistant's answer."""

    text: str


class Thought(Wire):
    """A chunk of the assistant's reasoning, which is never posted to a space."""

    text: str


class TurnMetadata(Wire):
    """The assistant's progress in drafting and publishing the document that it calls an agent's contract."""

    contract_streaming_phase: str = ""
    contract_draft_complete: bool = False
    contract_finalized: bool = False


class ToolCall(Wire):
    """The assistant's call of one of its tools."""

    id: str = ""
    tool: str = ""
    agent_name: str = ""
    args: dict[str, Any] | None = None
    time: float | None = Field(default=None, exclude=True, repr=False)  # by Google's clock, if it says


class ToolResponse(Wire):
    """The result of the tool call with the same id."""

    id: str = ""
    tool: str = ""
    response: dict[str, Any] | None = None
    time: float | None = Field(default=None, exclude=True, repr=False)


class Status(Wire):
    """A progress note. If its google.rpc.Code is not 0, it reports that the turn failed."""

    code: int = 0
    message: str = ""


class StreamError(Wire):
    """The `error` element that can end a Google stream. It doesn't say whether the turn ended too."""

    code: int = 0


class Option(Wire):
    """One of the answers that the assistant offers for a question."""

    title: str = ""
    details: str = ""
    submit_text: str = ""


class Question(Wire):
    """A question from the assistant to the person, with any answers that it offers."""

    question: str = ""
    options: tuple[Option, ...] = ()


class Questions(Wire):
    """The questions that the assistant asks together."""

    questions: tuple[Question, ...] = ()


class Target(Wire):
    """A resource that the assistant wants to change, and what it would do to it."""

    action: str = ""
    resource: str = ""
    display_name: str = ""


class Confirmation(Questions):
    """A request to approve a tool call, or to answer questions."""

    confirmation_id: str
    tool: str = ""
    context: str = ""
    positive_label: str = ""
    negative_label: str = ""
    expire_time: datetime | None = None
    targets: tuple[Target, ...] = ()

    @property
    def is_question(self) -> bool:
        """Whether this asks the person a question, rather than for permission to use a tool."""
        return bool(self.questions) or not self.tool or "ask_user" in self.tool


class Artifact(Wire):
    """A document that the assistant writes, or the next part of one."""

    artifact_id: str = ""
    state: str = ""
    display_name: str = ""
    mime_type: str = ""
    content_delta: str = ""
    gcs_uri: str = ""


class UiEvent(Wire):
    """A JSON payload meant for the console's user interface. Its MIME type says what it holds."""

    mime_type: str = ""
    json_payload: str = ""


class Checkpoint(Wire):
    """The assistant's summary of what the person wants."""

    user_intent: str = ""


class Handoff(Wire):
    """The server is closing this connection, and the client should attach again."""

    reason: str = ""


class Completed(Wire):
    """The event that ends a turn, with the reason and the number of the turn's last event."""

    reason: str = ""
    final_sequence_number: int = 0


class _RawSnapshot(Wire):
    resolved_sequence_number: int = 0
    events: tuple[dict[str, Any], ...] = ()


@dataclass(frozen=True)
class Snapshot:
    """Everything in the turn so far, sent after a reconnect. It replaces the events received before it."""

    cursor: int  # the sequence number up to which it is complete
    contents: tuple["Content", ...]


Content = Wire | Snapshot


@dataclass(frozen=True, slots=True)
class StreamEvent:
    """One parsed event of the stream: its sequence number, and the parsed members that it carries."""

    number: int  # 0 if the event has no sequence number
    contents: tuple[Content, ...]


# The model for each member of an event. If an event has several members, they are applied in this order.
KINDS: dict[str, type[Wire]] = {
    "turnMetadata": TurnMetadata,
    "resumeSnapshot": _RawSnapshot,
    "thoughtChunk": Thought,
    "textChunk": Text,
    "toolCall": ToolCall,
    "toolResponse": ToolResponse,
    "confirmationRequest": Confirmation,
    "optionQuestionsChunk": Questions,
    "artifactChunk": Artifact,
    "uiEvent": UiEvent,
    "sessionCheckpoint": Checkpoint,
    "status": Status,
    "error": StreamError,
    "handoff": Handoff,
    "turnCompleted": Completed,
}
# The members that describe the event itself, and carry no content.
ENVELOPE = frozenset({"sequenceNumber", "eventId", "eventTime", "turnInProgress"})


def parse_event(raw: dict[str, Any], log: Log) -> StreamEvent:
    """Parse one event. A part of an unknown kind or shape is logged and skipped."""
    contents: list[Content] = []
    for key, kind in KINDS.items():
        if raw.get(key) is None:
            continue
        try:
            # Text and thoughts arrive as bare strings, and the other kinds as objects.
            member = {"text": raw[key]} if kind in (Text, Thought) else raw[key]
            content = kind.model_validate(member)
        except ValidationError:
            log.warning("event_skipped", "An assistant event has an unexpected shape.", kind=key)
            continue
        if isinstance(content, _RawSnapshot):
            inner = tuple(item for event in content.events for item in parse_event(event, log).contents)
            contents.append(Snapshot(content.resolved_sequence_number, inner))
        elif isinstance(content, ToolCall | ToolResponse):
            contents.append(content.model_copy(update={"time": _time_of(raw)}))
        else:
            contents.append(content)
    for key in raw.keys() - KINDS.keys() - ENVELOPE:
        log.warning("event_skipped", "The assistant sent an unknown kind of event.", kind=key[:80])
    number = str(raw.get("sequenceNumber"))  # it may be a string, a number or absent
    return StreamEvent(int(number) if number.isdecimal() else 0, tuple(contents))


def _time_of(raw: dict[str, Any]) -> float | None:
    try:
        return datetime.fromisoformat(raw["eventTime"]).timestamp()
    except (KeyError, TypeError, ValueError):
        return None
