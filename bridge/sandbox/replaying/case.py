"""Defines `Case`, which holds the input and the expected output of one run of `chat-bridge replay`.

A case comes either from a recording, which a bridge wrote while it ran, or from bare events, which are Chat
events saved in some other way. A turn is one request to the assistant together with its reply. All times are
Unix times, and an infinite time means that the moment wasn't recorded.
"""

import math
from dataclasses import dataclass, field
from pathlib import Path

from bridge.sandbox.base.wire import Json
from bridge.sandbox.display.transcript import Transcript, difference, in_expected_order
from bridge.sandbox.replaying.files import TOP


@dataclass(frozen=True)
class SavedWrite:
    """One call in which the recorded bridge wrote part of an answer to Chat."""

    time: float
    characters: int  # how much of the assistant's text the bridge had by then


@dataclass(eq=False)
class SavedTurn:
    """One request to the assistant, and its reply."""

    origin: str  # the file and line, for error messages
    events: list[Json] = field(default_factory=list)
    request: Json = field(default_factory=dict)
    status: int = 200
    began: float = math.inf
    ended: float = -math.inf
    # Whether `ended` is when the bridge finished writing to Chat, rather than when the reply last arrived.
    concluded: bool = False
    cancelled_at: float = math.inf
    # If the connection to the assistant broke, when the bridge had last written to Chat.
    last_write: float = math.inf
    stopped: bool = False  # whether a person stopped the answer
    writes: list[SavedWrite] | None = None  # None if the recording doesn't have them
    # Each time that the bridge fetched the assistant's suggested replies, and the replies that it got.
    suggestions: list[tuple[float, list[str]]] = field(default_factory=list)

    @property
    def cancelled(self) -> bool:
        """Whether the turn was cancelled in the recording."""
        return self.cancelled_at < math.inf


@dataclass(frozen=True)
class SavedCall:
    """A call to Google other than a turn, and its response."""

    time: float
    call: Json
    status: int
    answer: Json


@dataclass(eq=False)
class SavedEvent:
    """An event from Chat."""

    file: Path
    place: str  # in the file, such as "line 3"
    event: Json
    time: float = 0.0
    starters: list[Json] | None = None  # the conversation starters that the bridge fetched for this event

    def __str__(self) -> str:
        return str(self.file) if self.place == TOP else f"{self.file}: {self.place}"


@dataclass
class Case:
    """One recording, or all the bare events of one command line."""

    file: Path  # the first file, if the case has several
    expected_in: Path  # the file that holds the expected messages
    events: list[SavedEvent] = field(default_factory=list)
    turns: list[SavedTurn] = field(default_factory=list)
    calls: list[SavedCall] = field(default_factory=list)
    # When each bridge started, and with which settings.
    starts: list[tuple[float, dict[str, str]]] = field(default_factory=list)
    # The recorded facts about people (their groups and sign-in state), each with its time.
    people: list[tuple[float, Json]] = field(default_factory=list)
    threads: dict[str, float] = field(default_factory=dict)  # when the app started each thread, by name
    shutdowns: list[float] = field(default_factory=list)  # when the playground ended a bridge
    features: set[str] = field(default_factory=set)  # the modules in the recorded BRIDGE_FEATURES
    ends: float = 0.0  # the time of the last entry
    expected: Transcript | None = None
    # The indexes of expected messages whose order isn't checked, because they were posted concurrently.
    raced: set[int] = field(default_factory=set)
    titles: dict[str, str] = field(default_factory=dict)  # the apps' display names
    notes: list[str] = field(default_factory=list)  # warnings from reading the files

    @property
    def recorded(self) -> bool:
        """Whether this is a recording. Bare events keep their expected messages in a separate file."""
        return self.expected_in == self.file

    @property
    def has_writes(self) -> bool:
        """Whether the recording lists each write to Chat, which lets a stopped answer replay exactly."""
        return any(turn.writes is not None for turn in self.turns)

    def difference(self, shown: Transcript) -> list[str]:
        """Return a unified diff from the expected messages to those shown, or nothing if they agree."""
        expected = self.expected or []
        shown = in_expected_order(shown, expected, self.raced)
        return difference(expected, shown, str(self.expected_in), exact=self.has_writes)
