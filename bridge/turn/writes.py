"""The calls to Chat that the core can ask for."""

from collections.abc import Sequence
from dataclasses import dataclass

from bridge.base.values import Json
from bridge.chat.quota import Priority
from bridge.turn.shown import Shown


@dataclass(frozen=True)
class OpenStream:
    """It carries no answer text: if its reply is lost, nothing can remove the stream before it expires."""

    progress: str


@dataclass(frozen=True)
class Append:
    stream: str
    token: str
    chunks: Sequence[Json]
    progress: str


@dataclass(frozen=True)
class PatchStream:
    stream: str
    token: str
    chunks: Sequence[Json] | None  # None leaves the content alone
    progress: str


@dataclass(frozen=True)
class Commit:
    stream: str
    token: str
    chunks: Sequence[Json]
    has_extras: bool = False  # the message has steps or citations, which a later patch might drop


@dataclass(frozen=True)
class DeleteStream:
    stream: str


@dataclass(frozen=True)
class Post:
    id: str
    message: Json


@dataclass(frozen=True)
class Edit:
    id: str
    message: Json


@dataclass(frozen=True)
class DeleteMessage:
    id: str


MessageCall = Post | Edit | DeleteMessage
ChatCall = OpenStream | Append | PatchStream | Commit | DeleteStream | MessageCall


@dataclass(frozen=True)
class Write:
    """A call, and what each of its outcomes would mean.

    `if_unclear` is stored before the call is made. It is the intent: a process that takes over after a crash
    is in just the position of one whose reply was lost.
    """

    call: ChatCall
    priority: Priority
    if_done: Shown
    if_unclear: Shown
