"""A case: what one replay plays to a bridge, and the messages that it expects."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from bridge.sandbox.base.wire import Json
from bridge.sandbox.display.transcript import Transcript, difference, in_expected_order
from bridge.sandbox.replaying.files import TOP


@dataclass(frozen=True)
class SavedWrite:
    """One write of an answer to Chat."""

    time: float
    characters: int  # how much of the assistant's text the bridge had by then


@dataclass(eq=False)
class SavedTurn:
    """One request to the assistant, and its reply."""

    origin: str  # its file and its line, for messages
    events: list[Json] = field(default_factory=list)
    request: Json = field(default_factory=dict)
    status: int = 200
    began: float = math.inf
    ended: float = -math.inf
    concluded: bool = False  # `ended` is when Chat had the whole answer, and not just the bridge
    cancelled_at: float = math.inf
    last_write: float = math.inf  # before a connection broke; Chat was shown nothing later from it
    stopped: bool = False
    writes: list[SavedWrite] | None = None  # None if the recording doesn't have them
    suggestions: list[tuple[float, list[str]]] = field(default_factory=list)  # each read's time and result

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
    starters: list[Json] | None = None  # the first questions that the assistant suggested for it

    def __str__(self) -> str:
        return str(self.file) if self.place == TOP else f"{self.file}: {self.place}"


@dataclass
class Case:
    """One recording, or all the bare events of one command line."""

    file: Path  # the first, if it has several
    expected_in: Path  # the file that holds the expected messages
    events: list[SavedEvent] = field(default_factory=list)
    turns: list[SavedTurn] = field(default_factory=list)
    calls: list[SavedCall] = field(default_factory=list)
    # When each bridge started, and with which settings.
    starts: list[tuple[float, dict[str, str]]] = field(default_factory=list)
    # What the bridge knew about someone, and when.
    people: list[tuple[float, Json]] = field(default_factory=list)
    threads: dict[str, float] = field(default_factory=dict)  # those that the app began, and when
    shutdowns: list[float] = field(default_factory=list)  # when the playground ended a bridge
    features: set[str] = field(default_factory=set)  # the modules in the recorded BRIDGE_FEATURES
    ends: float = 0.0  # the time of the last entry
    expected: Transcript | None = None
    raced: set[int] = field(default_factory=set)  # the expected messages whose place in their thread is free
    titles: dict[str, str] = field(default_factory=dict)  # the apps' display names
    notes: list[str] = field(default_factory=list)  # warnings from reading the files

    @property
    def recorded(self) -> bool:
        """Whether this is a recording, as opposed to bare events."""
        return self.expected_in == self.file

    @property
    def has_writes(self) -> bool:
        """Whether the recording says how far each answer had got, so that a stopped one replays exactly."""
        return any(turn.writes is not None for turn in self.turns)

    def difference(self, shown: Transcript) -> list[str]:
        """Return a unified diff from the expected messages to those shown, or nothing if they agree."""
        expected = self.expected or []
        shown = in_expected_order(shown, expected, self.raced)
        return difference(expected, shown, str(self.expected_in), exact=self.has_writes)
