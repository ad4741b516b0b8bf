"""Makes independent reads from Google at the same time, so that a person waits for one and not for all."""

from collections.abc import Callable, Iterable
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from bridge.base.runtime import Runtime, Signal

A = TypeVar("A")
B = TypeVar("B")

MAX_AT_ONCE = 6  # it bounds the threads, the connections and the replies in memory
THREAD_NAME = "overlap"


def each(runtime: Runtime, read: Callable[[A], B], items: Iterable[A]) -> list[B]:
    """Call `read` with each item, several at a time, and return the results in the items' order.

    The calls have this thread's deadline and trace. Once one fails no more are begun, and the earliest item's
    error is raised. Either way, all calls have ended when this returns. Don't call it in a transaction.
    """
    waiting = list(enumerate(items))[::-1]  # reversed, so that `pop` takes the first item
    results: dict[int, B] = {}
    errors: dict[int, Exception] = {}

    def work(done: Signal) -> None:
        try:
            while not errors:
                try:
                    position, item = waiting.pop()
                except IndexError:
                    return
                try:
                    results[position] = read(item)
                except Exception as error:
                    errors[position] = error
        finally:
            done.set()

    # One signal for each thread, which it sets when it has finished.
    signals = [runtime.signal() for _ in waiting[:MAX_AT_ONCE]]
    for done in signals[1:]:
        runtime.spawn(THREAD_NAME, partial(copy_context().run, work, done))
    if signals:
        work(signals[0])  # this thread takes its share, so a single read starts no thread
    for done in signals:
        done.wait()
    if errors:
        raise errors[min(errors)]
    return [results[position] for position in sorted(results)]


def both(runtime: Runtime, first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
    """Make two different reads at the same time, as `each` does."""
    # `each` returns results of one type, so each read puts its result in a list of its own type instead.
    first_result: list[A] = []
    second_result: list[B] = []
    reads: list[Callable[[], None]] = [
        lambda: first_result.append(first()),
        lambda: second_result.append(second()),
    ]
    each(runtime, lambda read: read(), reads)
    return first_result[0], second_result[0]
