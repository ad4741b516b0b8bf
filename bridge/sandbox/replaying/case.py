"""What one bridge is to be played: Chat's events, the assistant's turns, and the messages expected."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from bridge.sandbox.files import TOP
from bridge.sandbox.transcript import Transcript
from bridge.sandbox.wire import Json


@dataclass(eq=False)
class SavedTurn:
    origin: str  # its file, and its place there
    events: list[Json] = field(default_factory=list)
    request: Json = field(default_factory=dict)
    status: int = 200
    began: float = math.inf
    ended: float = -math.inf
    concluded: bool = False  # `ended` is when Chat had all of it, and not just the bridge
    cancelled: bool = False
    suggestions: list[tuple[float, list[str]]] = field(default_factory=list)  # each time that they were read


@dataclass(frozen=True)
class SavedCall:
    time: float
    call: Json
    status: int
    answer: Json


@dataclass(eq=False)
class SavedEvent:
    file: Path
    place: str
    event: Json
    time: float = 0.0
    starters: list[Json] | None = None

    def __str__(self) -> str:
        return str(self.file) if self.place == TOP else f"{self.file}: {self.place}"


@dataclass
class Case:
    file: Path  # the first, if it has several
    expected_in: Path
    events: list[SavedEvent] = field(default_factory=list)
    turns: list[SavedTurn] = field(default_factory=list)
    calls: list[SavedCall] = field(default_factory=list)
    starts: list[tuple[float, dict[str, str]]] = field(
        default_factory=list
    )  # of bridges, with their settings
    people: list[tuple[float, Json]] = field(
        default_factory=list
    )  # what the bridge knew of someone, and when
    threads: dict[str, float] = field(default_factory=dict)  # that the app began, and when
    ends: float = 0.0  # the time of its last entry
    expected: Transcript | None = None
    titles: dict[str, str] = field(default_factory=dict)  # of apps
    notes: list[str] = field(default_factory=list)

    @property
    def recorded(self) -> bool:
        return self.expected_in == self.file
