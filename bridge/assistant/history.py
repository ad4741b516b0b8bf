"""Reads a session's stored history, and finds one request and its reply in it.

A *session* is one conversation with the assistant, and a *turn* is one request with its reply. Turns have no
ids, so the history's length and time (a `Baseline`) are noted before a request is sent, and the request is
later found by its position, text and time. A *detached job* is background work that the assistant continues
after a turn. Its status updates are stored as messages too.

A history can be huge, so it is parsed through *shapes* (see `reader`), which keep only the parts needed.
"""

import itertools
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from pydantic import ValidationError

from bridge.assistant.events import Artifact, Confirmation, Content, Text
from bridge.assistant.reader import MAX_TEXT_CHARACTERS, Reader, Shape, each, fields, full_text, members_of
from bridge.base.wire import Wire

JOB_STATUS = "detached_assistant_status"


@dataclass(frozen=True)
class Baseline:
    """How many messages the history had when a request was sent, and when it had last changed."""

    count: int = 0
    time: float = 0  # by the assistant's clock


@dataclass(frozen=True)
class Exchange:
    """The stored reply to one request, and whether that request is the session's latest."""

    reply: tuple[Content, ...] | None  # None until the assistant has stored a reply
    latest: bool  # no other request came after it


class _TypedPayload(Wire):
    type: str = ""
    display_name: str = ""
    value: dict[str, Any] | None = None


class _Chunk(Wire):
    text: str = ""
    payload: dict[str, Any] | None = None
    typed_payload: _TypedPayload = _TypedPayload()


class _HistoryEntry(Wire):
    role: str = ""
    event_time: datetime | None = None
    chunks: tuple[_Chunk, ...] = ()

    @property
    def is_job_status(self) -> bool:
        """Whether this message holds only a detached job's status, and so belongs to no turn."""
        statuses = (chunk.typed_payload.type == JOB_STATUS and not chunk.text for chunk in self.chunks)
        return bool(self.chunks) and all(statuses)


def _text_of(messages: Iterable[_HistoryEntry]) -> str:
    """Join the messages' text, cutting it off at MAX_TEXT_CHARACTERS."""
    texts = []
    room = MAX_TEXT_CHARACTERS
    for message in messages:
        for chunk in message.chunks:
            text = chunk.text[:room]
            texts.append(text)
            room -= len(text)
    return "".join(texts)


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


class History(Wire):
    """A session as the assistant has stored it: its messages, its documents and any unfinished turn."""

    messages: tuple[_HistoryEntry, ...] = ()
    update_time: datetime | None = None
    active_turn: _ActiveTurn | None = None
    artifacts: tuple[_SavedArtifact, ...] = ()
    user_response_suggestions: _Suggestions = _Suggestions()

    @property
    def abandoned(self) -> bool:
        """Whether the session has an unfinished turn that Google has marked as abandoned."""
        return self.active_turn is not None and self.active_turn.status == "ABANDONED"

    @property
    def busy(self) -> bool:
        """Whether the assistant is still working on a turn in this session."""
        return self.active_turn is not None and not self.abandoned

    @property
    def baseline(self) -> Baseline:
        """The history's current length and update time, from which later additions can be recognized."""
        return Baseline(len(self.messages), self.update_time.timestamp() if self.update_time else 0)

    @property
    def last_request(self) -> str:
        """The text of the latest request that is not empty."""
        texts = (_text_of([stored]).strip() for stored in reversed(self.messages) if stored.role == "user")
        return next(filter(None, texts), "")

    def exchange(self, since: Baseline, message: str = "") -> Exchange | None:
        """Find the first request after the baseline that contains `message`, and return it with its reply.

        An empty `message` matches any request. Returns None if no such request is stored.
        """
        # The indexes of the messages after the baseline that belong to a turn.
        later = [n for n in range(since.count, len(self.messages)) if not self.messages[n].is_job_status]
        start = next((n for n in later if self._begins_exchange(self.messages[n], since, message)), None)
        if start is None:
            return None
        # The exchange runs from the index `start` up to `end`, where the next request is.
        later_requests = [n for n in later if n > start and self.messages[n].role == "user"]
        end = later_requests[0] if later_requests else len(self.messages)
        in_exchange = [self.messages[n] for n in later if start <= n < end]
        replies = [stored for stored in in_exchange if stored.role != "user"]
        contents: list[Content] = [Text(text=_text_of(replies))]
        payloads = [chunk.payload for reply in replies for chunk in reply.chunks if chunk.payload]
        for payload in payloads:
            with suppress(ValidationError):  # the payload is not a request for confirmation
                contents.append(Confirmation.model_validate(payload.get("confirmationRequest")))
        for saved in self.artifacts:
            if start <= saved.turn_index < end:
                described = saved.model_dump(include={"display_name", "mime_type", "gcs_uri"})
                contents.append(Artifact(artifact_id=saved.id, **described))
        return Exchange(tuple(contents) if replies else None, latest=end == len(self.messages))

    def has_reply_after(self, time: float) -> bool:
        """Return whether any message, other than a background job's status, is later than `time`."""
        times = (stored.event_time for stored in self.messages if not stored.is_job_status)
        return any(stored_at and stored_at.timestamp() > time for stored_at in times)

    def job_status(self, job: str) -> dict[str, Any]:
        """Return a detached job's latest status, or an empty dict if it has none."""
        chunks = (chunk for stored in reversed(self.messages) for chunk in reversed(stored.chunks))
        for payload in (chunk.typed_payload for chunk in chunks):
            value = payload.value or {}
            # The field may have other words around the job's id, so split it into ids.
            ids = re.findall(r"[\w-]+(?:\.[\w-]+)*", str(value.get("job_id") or payload.display_name))
            if payload.type == JOB_STATUS and job in ids:
                return value
        return {}

    @staticmethod
    def _begins_exchange(stored: _HistoryEntry, since: Baseline, message: str) -> bool:
        """Whether a stored message is the request that we are looking for, or the start of its reply."""
        if stored.role == "user":
            return message in _text_of([stored])
        # A request without text may not be stored at all. Its reply is then recognised by its time, which
        # separates it from a reply to the previous turn that was stored late.
        return not message and stored.event_time is not None and stored.event_time.timestamp() > since.time


# The shapes of a message's parts. `_CHUNK` keeps a chunk's text, and `_OUTLINE` drops nearly all of it.
_TYPED = fields(members_of(_TypedPayload, Reader.abridged))
_PAYLOAD = fields({"confirmationRequest": Reader.whole})
_CHUNK = fields({"text": full_text, "payload": _PAYLOAD, "typedPayload": _TYPED})
_OUTLINE = fields({"text": lambda reader: reader.whole(longest=1), "typedPayload": _TYPED})
_ENVELOPE = members_of(_HistoryEntry, Reader.whole)


def session_shape(words_since: Baseline | None) -> Shape:
    """Return the shape that reads a session, keeping the text of the messages after `words_since`.

    Of earlier messages, it keeps only their roles, their times and the statuses of detached jobs.
    """
    message_indexes = itertools.count()

    def message(reader: Reader) -> Any:
        in_full = words_since is not None and next(message_indexes) >= words_since.count
        shape = fields(_ENVELOPE | {"chunks": partial(_chunks, in_full=in_full)})
        return shape(reader)

    artifacts = each(fields(members_of(_SavedArtifact, Reader.whole)))
    return fields(members_of(History, Reader.whole) | {"messages": each(message), "artifacts": artifacts})


def _chunks(reader: Reader, *, in_full: bool) -> Any:
    """Read a message's chunks. Keep job statuses and, if `in_full`, also text and confirmation requests."""
    if reader.peek() != "[":  # not the expected array; validation will judge the value
        return reader.abridged()
    read_chunk = _CHUNK if in_full else _OUTLINE
    kept = []
    dropped = False
    for _ in reader.items():
        before = reader.claim.size  # the bytes of memory that the reader has counted so far
        chunk = read_chunk(reader)
        match chunk:
            case {"typedPayload": {"type": kind}} if kind == JOB_STATUS:
                kept.append(chunk)
            case {"text": _} | {"payload": {"confirmationRequest": _}} if in_full:
                kept.append(chunk)
            case _:
                reader.claim.resize(before)  # release the memory that was counted for this chunk
                dropped = True
    # Add an empty chunk for the dropped ones, so that the message isn't mistaken for only a job's status.
    return [*kept, {}] if kept and dropped else kept
