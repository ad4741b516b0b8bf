"""What a turn's threads know of its request, and how the one that listens reaches the one that writes."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from enum import Enum, auto

from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.runtime import Runtime, Signal
from bridge.relay.turns.memory_use import MemoryUse, weight
from bridge.turn.answer import Arrival
from bridge.turn.endings import Ending

INBOX_BYTES = 500_000
GLANCE_SECONDS = 0.05


class Phase(Enum):
    """How the turn's request stands. Only the listener's thread moves it."""

    UNSENT = auto()
    IN_FLIGHT = auto()  # it may have arrived, or be still on its way
    UNCERTAIN = auto()  # it may have arrived, and can't any more
    RUNNING = auto()  # it did arrive, and the session's latest turn is ours
    ENDED = auto()


_NEXT = {
    Phase.UNSENT: {Phase.IN_FLIGHT},
    Phase.IN_FLIGHT: {Phase.UNSENT, Phase.UNCERTAIN, Phase.RUNNING, Phase.ENDED},
    Phase.UNCERTAIN: {Phase.RUNNING, Phase.ENDED},
    Phase.RUNNING: {Phase.RUNNING, Phase.ENDED},
    Phase.ENDED: {Phase.ENDED},
}


class Heard(Enum):
    """How much of the turn so far the inbox has had."""

    EVERY_EVENT = auto()
    ALL_TEXT = auto()
    NOT_ALL = auto()  # after a takeover


class Dismissed(Exception):
    """Nobody wants to hear more."""


def pauses() -> Iterator[float]:
    yield from (0.25, 0.5, 1, 1, 2, 2, 2)
    while True:
        yield 4


class Channel:
    def __init__(self, runtime: Runtime, wake: Signal, log: Log, *, sent: bool) -> None:
        self.log = log
        self.inbox: deque[Arrival | Ending] = deque()
        self._phase = Phase.IN_FLIGHT if sent else Phase.UNSENT
        self.heard = Heard.NOT_ALL if sent else Heard.EVERY_EVENT
        self.settled = runtime.signal()  # sending is over, one way or the other
        self.close_stream: Callable[[], None] = lambda: None
        self.memory = MemoryUse()  # closed by whoever holds the answer
        self._unread = 0  # bytes in the inbox, at most
        self._wake = wake
        self._gate = threading.Lock()  # so that a request is either sent or held back
        self._held_back = False
        self._dismissed = runtime.signal()

    @property
    def phase(self) -> Phase:
        return self._phase

    @property
    def sent(self) -> bool:
        return self._phase is not Phase.UNSENT

    @property
    def arrived(self) -> bool:
        return self._phase in (Phase.RUNNING, Phase.ENDED)

    def move_to(self, phase: Phase) -> None:
        with self._gate:
            if phase not in _NEXT[self._phase]:
                raise RuntimeError(f"A request can't go from {self._phase} to {phase}.")
            if phase is Phase.IN_FLIGHT and self._held_back:
                raise Dismissed
            self._phase = phase
        if self.arrived:
            self.settled.set()

    def deliver(self, item: Arrival | Ending) -> None:
        """Raises TooLarge for content that the process has no room for."""
        self.memory.add(item)
        self._unread = weight(item) + (self._unread if self.inbox else 0)
        self.inbox.append(item)
        self._wake.set()

    def keep_pace(self) -> None:
        """While Chat is slow, what comes next waits in the network and not in memory."""
        while self.inbox and self._unread > INBOX_BYTES:
            self.pause(GLANCE_SECONDS)

    def hold_back(self) -> None:
        """If the request hasn't been sent, it won't be."""
        with self._gate:
            self._held_back = True

    def dismiss(self) -> None:
        self._dismissed.set()
        self.close_stream()

    def pause(self, seconds: float) -> None:
        if self._dismissed.wait(seconds) or (self._held_back and not self.sent):
            raise Dismissed

    def trouble(self, call: str, error: GoogleError) -> None:
        self.log.warning("assistant_trouble", "A call to the assistant failed.", call=call, **error.for_log())
