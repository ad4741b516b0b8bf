"""Describes, as data, the calls to Chat that show an answer. relay/turns/writer.py makes the calls.

A stream is a message that grows by appending chunks (text, steps, citations or cards) until it is committed.
It has a progress line, such as "Thinking". Each write to it carries the token from Chat's previous reply.
`Shown` (shown.py) is the state of the answer's messages, as far as Chat has confirmed it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bridge.base.values import Json
from bridge.chat.quota import Priority
from bridge.turn.shown import Shown


@dataclass(frozen=True)
class OpenStream:
    """Opens a stream that shows only a progress line.

    It carries none of the answer, because if Chat's reply is lost we never learn the stream's name, and can't
    delete the stream.
    """

    progress: str


@dataclass(frozen=True)
class Append:
    """Adds chunks to a stream, and changes its progress line unless `progress` is empty."""

    stream: str
    token: str
    chunks: Sequence[Json]
    progress: str


@dataclass(frozen=True)
class PatchStream:
    """Replaces a stream's progress line, and optionally all of its content."""

    stream: str
    token: str
    chunks: Sequence[Json] | None  # None leaves the content alone
    progress: str


@dataclass(frozen=True)
class Commit:
    """Adds the last chunks to a stream, and turns it into an ordinary message."""

    stream: str
    token: str
    chunks: Sequence[Json]
    has_extras: bool = False  # the message has steps or citations, which a later patch might drop


@dataclass(frozen=True)
class DeleteStream:
    """Deletes a stream that has not been committed."""

    stream: str


@dataclass(frozen=True)
class Post:
    """Creates an ordinary message. We choose its id, so a repeat can't create a second one."""

    id: str
    message: Json


@dataclass(frozen=True)
class Edit:
    """Replaces the content of an ordinary message."""

    id: str
    message: Json


@dataclass(frozen=True)
class DeleteMessage:
    """Deletes an ordinary message."""

    id: str


MessageCall = Post | Edit | DeleteMessage
ChatCall = OpenStream | Append | PatchStream | Commit | DeleteStream | MessageCall


@dataclass(frozen=True)
class Write:
    """A call to Chat, with what Chat shows if it succeeds and what to assume if its outcome is unknown.

    `if_unclear` is stored before the call is made. So a process that takes over after a crash is in the same
    position as one whose reply was lost.
    """

    call: ChatCall
    priority: Priority
    if_done: Shown
    if_unclear: Shown
