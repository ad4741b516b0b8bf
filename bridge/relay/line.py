"""What a turn's threads know of its request, and how the one that listens reaches the one that writes."""

from collections import deque
from collections.abc import Callable, Iterator

from bridge.assistant.events import Content
from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.runtime import Runtime, Signal
from bridge.relay.holdings import Holdings, weight
from bridge.turn.answer import Aside
from bridge.turn.endings import Ending

INBOX_BYTES = 500_000
GLANCE_SECONDS = 0.05


class Dismissed(Exception):
    """Nobody wants to hear more."""


def pauses() -> Iterator[float]:
    yield from (0.25, 0.5, 1, 1, 2, 2, 2)
    while True:
        yield 4


class Line:
    def __init__(self, runtime: Runtime, wake: Signal, log: Log, *, sent: bool) -> None:
        self.log = log
        self.inbox: deque[Content | Aside | Ending] = deque()
        self.sent = sent  # the request may have arrived
        self.in_flight = sent  # it may even be still on its way
        self.accepted = False  # it did arrive, and the session's latest turn is ours
        self.ended = False  # our turn is known not to be running
        self.caught_up = not sent  # the inbox has had all the text that there was
        self.witnessed = not sent  # no event can have gone unseen
        self.settled = runtime.signal()  # sending is over, one way or the other
        self.close_stream: Callable[[], None] = lambda: None
        self.holdings = Holdings()  # closed by whoever holds the answer
        self._unread = 0  # bytes in the inbox, at most
        self._wake = wake
        self._held_back = False
        self._dismissed = runtime.signal()

    def deliver(self, item: Content | Aside | Ending) -> None:
        """Raises TooLarge for content that the process has no room for."""
        self.holdings.add(item)
        self._unread = weight(item) + (self._unread if self.inbox else 0)
        self.inbox.append(item)
        self._wake.set()

    def keep_pace(self) -> None:
        """While Chat is slow, what comes next waits in the network and not in memory."""
        while self.inbox and self._unread > INBOX_BYTES:
            self.pause(GLANCE_SECONDS)

    def accept(self) -> None:
        self.accepted, self.in_flight = True, False
        self.settled.set()

    def hold_back(self) -> None:
        """If the request hasn't been sent, it won't be."""
        self._held_back = True

    def dismiss(self) -> None:
        self._dismissed.set()
        self.close_stream()

    def pause(self, seconds: float) -> None:
        if self._dismissed.wait(seconds) or (self._held_back and not self.sent):
            raise Dismissed

    def trouble(self, call: str, error: GoogleError) -> None:
        self.log.warning("assistant_trouble", "A call to the assistant failed.", call=call, **error.for_log())
