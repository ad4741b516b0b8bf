"""Enforces Google Chat's rate limits in the fake Chat, for each space and for the whole project."""

from collections import defaultdict, deque

from bridge.sandbox.base.wire import Refusal
from bridge.sandbox.chat.switches import ChatSwitches

READS_PER_MINUTE = 900
_ROUNDING = 1e-6  # seconds; allows for floating-point error in times, but not for network jitter


class Quota:
    """Counts recent reads and writes, and refuses those over a limit."""

    def __init__(self) -> None:
        self._project_writes: deque[float] = deque()
        self._writes: dict[str, deque[float]] = defaultdict(deque)
        self._reads: dict[str, deque[float]] = defaultdict(deque)

    def write(self, space: str, now: float, switches: ChatSwitches) -> None:
        """Count a write, or raise a 429 `Refusal` if the space or the project has had too many."""
        writes = self._writes[space]  # the times of the space's earlier writes
        rate = switches.writes_per_second
        if switches.stream_quota == "per_minute":  # bursts are allowed
            _check_minute(writes, now, rate * 60, f"writes in {space}")
        elif writes:
            gap = now - writes[-1]
            if gap < 1 / rate - _ROUNDING:
                reason = f"Quota exceeded: {rate:g} writes a second in {space}, two {gap:.4f} s apart."
                raise Refusal(429, reason)
        _check_minute(self._project_writes, now, switches.project_writes_per_minute, "writes in the project")
        writes.append(now)
        self._project_writes.append(now)

    def read(self, space: str, now: float) -> None:
        """Count a read, or raise a 429 `Refusal` if the space has had too many."""
        _check_minute(self._reads[space], now, READS_PER_MINUTE, f"reads in {space}")
        self._reads[space].append(now)


def _check_minute(times: deque[float], now: float, limit: float, what: str) -> None:
    """Drop the `times` that are over a minute old, and raise a 429 `Refusal` if `limit` or more remain."""
    while times and now - times[0] >= 60 - _ROUNDING:
        times.popleft()
    if len(times) >= limit:
        raise Refusal(429, f"Quota exceeded: {limit:g} {what} a minute.")
