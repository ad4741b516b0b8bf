"""Models how long each write to Chat takes, as the seconds there and the seconds back."""

import random
from collections.abc import Callable

STEADY = 0.1  # also for every other call to Google
MIN_SECONDS, MAX_SECONDS = 0.06, 0.4

# Takes a write's number in its turn: 0, 1, 2 once the assistant has sent text, and -1, -2 before.
Latency = Callable[[int], tuple[float, float]]


def steady(_: int) -> tuple[float, float]:
    """Return the same latency for every write."""
    return STEADY / 2, STEADY / 2


def varying(seed: int) -> Latency:
    """Return a random latency.

    With one seed, every contender's first text meets the same, whatever it wrote before.
    """

    def draw(number: int) -> tuple[float, float]:
        chance = random.Random(f"{seed} {number}")
        seconds, share = chance.uniform(MIN_SECONDS, MAX_SECONDS), chance.uniform(0.1, 0.9)
        return seconds * share, seconds * (1 - share)

    return draw
