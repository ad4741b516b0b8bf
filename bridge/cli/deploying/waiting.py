"""Waiting for Google, which is eventually consistent, with something on the screen meanwhile."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from bridge.base.errors import GoogleError
from bridge.base.runtime import Runtime
from bridge.cli.deploying.step import Problem

T = TypeVar("T")
QUIET_SECONDS = 30.0  # the longest that the screen stays still


class Delay(NamedTuple):
    why: str
    minutes: int


NEW_RIGHTS = Delay("Refused, but new accounts and roles take minutes to apply", 8)
NEW_API = Delay("Google doesn't see yet that its API is enabled", 10)


def patiently(work: Callable[[], T], delay_of: Callable[[Problem | GoogleError], Delay | None]) -> T:
    """Repeats the work for as long as its failure is one that time may mend."""
    waited, pause = 0.0, 5.0
    while True:
        began = time.monotonic()
        try:
            return work()
        except (Problem, GoogleError) as error:
            waited += time.monotonic() - began
            if not (delay := delay_of(error)) or waited >= delay.minutes * 60:
                raise
            print(f"  {delay.why}. Waiting: {_clock(waited)} of at most {delay.minutes}:00.", flush=True)
        Runtime().sleep(pause)
        waited, pause = waited + pause, min(2 * pause, QUIET_SECONDS)


def api_is_off(error: Problem | GoogleError) -> bool:
    said = " ".join(str(error).split())
    return "SERVICE_DISABLED" in said or ("has not been used in project" in said and "disabled" in said)


def once_enabled(work: Callable[[], T]) -> T:
    """For a call to an API that the project lists as enabled."""
    return patiently(work, lambda error: NEW_API if api_is_off(error) else None)


def let_rights_settle() -> None:
    """Two minutes is what Google calls typical."""
    for waited in range(0, 120, 30):
        print(f"  Waiting: {_clock(waited)} of 2:00.", flush=True)
        Runtime().sleep(30)


@contextmanager
def heartbeat() -> Iterator[None]:
    done, began = threading.Event(), time.monotonic()

    def beat() -> None:
        while not done.wait(QUIET_SECONDS):
            print(f"  Still working: {_clock(time.monotonic() - began)}.", flush=True)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"
