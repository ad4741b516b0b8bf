"""One deadline for all that a thread does, such as answering a webhook. Whatever waits asks `left` first."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

CALL_SECONDS = 10  # for one call to Google
LANDING_SECONDS = CALL_SECONDS + 30  # from its start, for how long one whose end nobody saw may still land

_seconds_left: ContextVar[Callable[[], float]] = ContextVar("seconds_left", default=lambda: math.inf)


@contextmanager
def within(seconds: float, clock: Callable[[], float]) -> Iterator[None]:
    """It can only bring a deadline closer. A thread that is spawned meanwhile has none."""
    at = clock() + left(seconds)
    token = _seconds_left.set(lambda: at - clock())
    try:
        yield
    finally:
        _seconds_left.reset(token)


def left(at_most: float = math.inf) -> float:
    return max(0.0, min(at_most, _seconds_left.get()()))
