"""A session as the assistant stores it, and finding one request in it. No id names a turn."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from bridge.assistant.events import Artifact, Confirmation, Content, Text
from bridge.base.wire import Wire

JOB_STATUS = "detached_assistant_status"


@dataclass(frozen=True)
class Baseline:
    """Where the history stood when a request was sent."""

    count: int = 0
    time: float = 0  # by the assistant's clock


@dataclass(frozen=True)
class Exchange:
    reply: tuple[Content, ...] | None  # None until the assistant has stored one
    latest: bool  # no other request came after it


class _TypedPayload(Wire):
    type: str = ""
    display_name: str = ""
    value: dict[str, Any] | None = None


class _Chunk(Wire):
    text: str = ""
    payload: dict[str, Any] | None = None
    typed_payload: _TypedPayload = _TypedPayload()


class _Message(Wire):
    role: str = ""
    event_time: datetime | None = None
    chunks: tuple[_Chunk, ...] = ()

    @property
    def text(self) -> str:
        return "".join(chunk.text for chunk in self.chunks)

    @property
    def is_job_status(self) -> bool:
        """A detached job writes these between turns, and they belong to none."""
        return bool(self.chunks) and all(
            c.typed_payload.type == JOB_STATUS and not c.text for c in self.chunks
        )


class _ActiveTurn(Wire):
    status: str = ""


class _Suggestions(Wire):
    suggestions: tuple[str, ...] = ()


class _SavedArtifact(Wire):
    id: str = ""
    display_name: str = ""
    mime_type: str = ""
    gcs_uri: str = ""
    turn_index: int = 0


class Session(Wire):
    messages: tuple[_Message, ...] = ()
    update_time: datetime | None = None
    active_turn: _ActiveTurn | None = None
    artifacts: tuple[_SavedArtifact, ...] = ()
    user_response_suggestions: _Suggestions = _Suggestions()

    @property
    def abandoned(self) -> bool:
        return self.active_turn is not None and self.active_turn.status == "ABANDONED"

    @property
    def busy(self) -> bool:
        return self.active_turn is not None and not self.abandoned

    @property
    def baseline(self) -> Baseline:
        return Baseline(len(self.messages), self.update_time.timestamp() if self.update_time else 0)

    def exchange(self, since: Baseline, message: str = "") -> Exchange | None:
        """The first request after the baseline, or the first with this message."""
        later = [n for n in range(since.count, len(self.messages)) if not self.messages[n].is_job_status]
        start = next((n for n in later if self._opens(self.messages[n], since, message)), None)
        if start is None:
            return None
        end = next((n for n in later if n > start and self.messages[n].role == "user"), len(self.messages))
        replies = [self.messages[n] for n in later if start <= n < end and self.messages[n].role != "user"]
        contents: list[Content] = [Text(text="".join(reply.text for reply in replies))]
        for chunk in (chunk for reply in replies for chunk in reply.chunks if chunk.payload):
            with suppress(ValidationError):
                contents.append(Confirmation.model_validate((chunk.payload or {}).get("confirmationRequest")))
        contents += (
            Artifact(
                artifact_id=saved.id, **saved.model_dump(include={"display_name", "mime_type", "gcs_uri"})
            )
            for saved in self.artifacts
            if start <= saved.turn_index < end
        )
        return Exchange(tuple(contents) if replies else None, latest=end == len(self.messages))

    def has_reply_after(self, time: float) -> bool:
        times = (stored.event_time for stored in self.messages if not stored.is_job_status)
        return any(stored_at and stored_at.timestamp() > time for stored_at in times)

    def job_status(self, job: str) -> dict[str, Any]:
        """The latest word on a detached job."""
        payloads = (
            chunk.typed_payload for stored in reversed(self.messages) for chunk in reversed(stored.chunks)
        )
        for payload in payloads:
            value = payload.value or {}
            ids = re.findall(r"[\w-]+(?:\.[\w-]+)*", str(value.get("job_id") or payload.display_name))
            if payload.type == JOB_STATUS and job in ids:
                return value
        return {}

    @staticmethod
    def _opens(stored: _Message, since: Baseline, message: str) -> bool:
        if stored.role == "user":
            return message in stored.text
        # A request without words may leave no message of its own. Its reply is then told by its time
        # from the previous turn's, which may be stored late.
        return not message and stored.event_time is not None and stored.event_time.timestamp() > since.time
