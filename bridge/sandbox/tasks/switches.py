"""Defines the switches of the fake Cloud Tasks: options with which a test chooses how the fake behaves."""

from dataclasses import dataclass
from typing import Literal


@dataclass
class TasksSwitches:
    """The queue's settings, and the ways in which Cloud Tasks may repeat, reorder or delay tasks."""

    # A queue's settings, at Google's defaults.
    max_concurrent: int = 1000
    max_attempts: int = 100
    min_backoff: float = 0.1
    max_backoff: float = 3600.0
    # The hosting platform's request timeout, which overrides a longer dispatchDeadline.
    request_seconds: float = 1800.0

    queue: Literal["running", "paused", "missing", "forbidden"] = "running"
    # Duplicate deliveries: "twice" repeats a task after it succeeds, "twice_at_once" sends two together.
    delivery: Literal["once", "twice", "twice_at_once"] = "once"
    # "swapped": every other task is held back, so that the next one overtakes it.
    order: Literal["as_scheduled", "swapped"] = "as_scheduled"
    swap_seconds: float = 0.5
    # Which tasks are delayed by `late_seconds`.
    late: Literal["never", "every_third", "always"] = "never"
    late_seconds: float = 120.0

    def delay(self, number: int) -> float:
        """Return how many seconds late the task with this number is sent, counting tasks from 1."""
        seconds = 0.0
        if self.order == "swapped" and number % 2 == 1:
            seconds += self.swap_seconds
        if self.late == "always" or (self.late == "every_third" and number % 3 == 0):
            seconds += self.late_seconds
        return seconds
