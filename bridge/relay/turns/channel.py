"""Holds the state that the threads of one turn (one request to the assistant) share.

The *listener* thread sends the request, and puts the assistant's events into the channel's inbox. The turn's
main loop in run.py takes them out and writes to Chat. The channel also tracks how far the request has got,
and lets the other threads tell the listener to end. A "takeover" is when a worker continues a turn that
another worker began.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from enum import Enum, auto

from bridge.base.errors import GoogleError
from bridge.base.logs import Log, current_trace, tracing
from bridge.base.runtime import Runtime, Signal
from bridge.relay.turns.memory_use import MemoryUse, weight
from bridge.turn.answer import Arrival
from bridge.turn.endings import Ending

# The listener stops reading while the inbox holds more than this.
INBOX_BYTES = 500_000
INBOX_POLL_SECONDS = 0.05


class Phase(Enum):
    """How far the turn's request has got. Only the listener's thread changes it."""

    UNSENT = auto()
    IN_FLIGHT = auto()  # it may have arrived, or be still on its way
    UNCERTAIN = auto()  # it may have arrived, but is no longer on its way
    RUNNING = auto()  # it did arrive, and is the latest request in its conversation
    ENDED = auto()


# The phases that each phase may change to.
_ALLOWED_NEXT = {
    Phase.UNSENT: {Phase.IN_FLIGHT},
    Phase.IN_FLIGHT: {Phase.UNSENT, Phase.UNCERTAIN, Phase.RUNNING, Phase.ENDED},
    Phase.UNCERTAIN: {Phase.RUNNING, Phase.ENDED},
    Phase.RUNNING: {Phase.RUNNING, Phase.ENDED},
    Phase.ENDED: {Phase.ENDED},
}


class Heard(Enum):
    """How much of what the assistant has said so far has reached this process."""

    EVERY_EVENT = auto()
    ALL_TEXT = auto()  # the text is whole, but other events may have been missed
    NOT_ALL = auto()  # after a takeover, until the assistant has sent the text so far again


class Dismissed(Exception):
    """Raised on the listener's thread when the turn no longer needs it."""


def pauses() -> Iterator[float]:
    """Yield the seconds to wait before each retry, without end."""
    yield from (0.25, 0.5, 1, 1, 2, 2, 2)
    while True:
        yield 4


class Channel:
    """Passes one turn's events from the thread that reads them to the thread that writes to Chat."""

    def __init__(self, runtime: Runtime, wake: Signal, log: Log, *, sent: bool) -> None:
        """`wake` wakes the turn's main loop. `sent` says that an earlier worker may have sent the request."""
        self.log = log
        self.inbox: deque[Arrival | Ending] = deque()
        self._phase = Phase.IN_FLIGHT if sent else Phase.UNSENT
        self.heard = Heard.NOT_ALL if sent else Heard.EVERY_EVENT
        # Set once the attempt to send the request is over, whether or not it worked.
        self.settled = runtime.signal()
        # The listener sets this to the `close` method of the event stream that it is reading.
        self.close_stream: Callable[[], None] = lambda: None
        self.memory = MemoryUse()  # the turn's main loop closes this when it drops the answer
        self._unread_bytes = 0  # an upper bound on the bytes in the inbox
        self._runtime, self._wake = runtime, wake
        self._trace = current_trace.get()
        # Makes `hold_back` and `move_to` exclusive, so that a request is either sent or held back.
        self._phase_lock = threading.Lock()
        self._held_back = False
        self._dismissed = runtime.signal()

    @property
    def phase(self) -> Phase:
        """How far the request to the assistant has got."""
        return self._phase

    @property
    def sent(self) -> bool:
        """Whether the request may have reached the assistant."""
        return self._phase is not Phase.UNSENT

    @property
    def arrived(self) -> bool:
        """Whether the request surely reached the assistant."""
        return self._phase in (Phase.RUNNING, Phase.ENDED)

    def spawn(self, name: str, work: Callable[[], None]) -> None:
        """Start another thread of this turn. Its log lines carry the turn's trace."""

        def run() -> None:
            with tracing(self._trace):
                work()

        self._runtime.spawn(name, run)

    def move_to(self, phase: Phase) -> None:
        """Record the request's new phase. Raises Dismissed at an attempt to send after `hold_back`."""
        with self._phase_lock:
            if phase not in _ALLOWED_NEXT[self._phase]:
                raise RuntimeError(f"A request can't go from {self._phase} to {phase}.")
            if phase is Phase.IN_FLIGHT and self._held_back:
                raise Dismissed
            self._phase = phase
        if self.arrived:
            self.settled.set()

    def deliver(self, item: Arrival | Ending) -> None:
        """Put an item in the inbox and wake the main loop.

        Raises TooLarge if the item would exceed the process's memory budget.
        """
        self.memory.add(item)
        item_bytes = weight(item)
        if not self.inbox:  # the main loop has read everything, so the count starts again
            self._unread_bytes = 0
        self._unread_bytes += item_bytes
        self.inbox.append(item)
        self._wake.set()

    def wait_for_room(self) -> None:
        """Wait while the inbox is full, so that further events wait in the network and not in memory."""
        while self.inbox and self._unread_bytes > INBOX_BYTES:
            self.pause(INBOX_POLL_SECONDS)

    def hold_back(self) -> None:
        """Make sure that the request won't be sent, if it hasn't been already."""
        with self._phase_lock:
            self._held_back = True

    def dismiss(self) -> None:
        """Make the listener end."""
        self._dismissed.set()
        self.close_stream()

    def pause(self, seconds: float) -> None:
        """Sleep on the listener's thread, or raise Dismissed if the listener should end."""
        is_dismissed = self._dismissed.wait(seconds)
        will_never_be_sent = self._held_back and not self.sent
        if is_dismissed or will_never_be_sent:
            raise Dismissed

    def raise_if_dismissed(self) -> None:
        """Raise Dismissed if the listener should end."""
        self.pause(seconds=0)

    def trouble(self, call: str, error: GoogleError) -> None:
        """Log a failed call to the assistant."""
        self.log.warning("assistant_trouble", "A call to the assistant failed.", call=call, **error.for_log())
