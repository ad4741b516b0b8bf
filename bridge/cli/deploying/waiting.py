"""Retries calls while a change propagates through Google Cloud, and prints progress in the meantime."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from bridge.base.errors import GoogleError
from bridge.base.runtime import Runtime
from bridge.cli.deploying.step import Problem

T = TypeVar("T")
QUIET_SECONDS = 30.0  # the longest time without a line of progress


class Delay(NamedTuple):
    """Why a failure may go away by itself, and how long to keep trying."""

    why: str
    minutes: int


NEW_RIGHTS = Delay("Refused, but new accounts and roles take minutes to apply", minutes=8)
NEW_API = Delay("Google doesn't see yet that its API is enabled", minutes=10)


def with_retries(work: Callable[[], T], delay_of: Callable[[Problem | GoogleError], Delay | None]) -> T:
    """Do the work, and repeat it while `delay_of` says that its failure may go away in time."""
    waited = 0.0  # in seconds, including the time of the failed attempts
    pause = 5.0
    while True:
        began = time.monotonic()
        try:
            return work()
        except (Problem, GoogleError) as error:
            waited += time.monotonic() - began
            delay = delay_of(error)
            if not delay or waited >= delay.minutes * 60:
                raise
            print(f"  {delay.why}. Waiting: {_clock(waited)} of at most {delay.minutes}:00.", flush=True)
        Runtime().sleep(pause)
        waited += pause
        pause = min(2 * pause, QUIET_SECONDS)


def api_is_off(error: Problem | GoogleError) -> bool:
    """Return whether an error says that an API is not enabled in the project."""
    text = " ".join(str(error).split())
    return "SERVICE_DISABLED" in text or ("has not been used in project" in text and "disabled" in text)


def once_enabled(work: Callable[[], T]) -> T:
    """Call an API that the project lists as enabled, and wait if Google still says that it is off."""
    return with_retries(work, lambda error: NEW_API if api_is_off(error) else None)


def let_rights_settle() -> None:
    """Wait two minutes, which is how long Google says that a change in IAM typically takes."""
    for waited in range(0, 120, 30):
        print(f"  Waiting: {_clock(waited)} of 2:00.", flush=True)
        Runtime().sleep(30)


@contextmanager
def heartbeat() -> Iterator[None]:
    """Print a line now and then while the body runs, so that a long command does not look stuck."""
    done = threading.Event()
    began = time.monotonic()

    def beat() -> None:
        while not done.wait(QUIET_SECONDS):
            print(f"  Still working: {_clock(time.monotonic() - began)}.", flush=True)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _clock(seconds: float) -> str:
    """Format a duration as minutes and seconds, such as 2:05."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}"
