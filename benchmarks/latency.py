"""How long each write to Chat takes: the seconds there, and the seconds back."""

import random
from collections.abc import Callable

STEADY = 0.1  # also for every other call to Google
LEAST, MOST = 0.06, 0.4

# Takes a write's place in its turn: 0, 1, 2 once the assistant has sent text, and -1, -2 before.
Latency = Callable[[int], tuple[float, float]]


def steady(_: int) -> tuple[float, float]:
    return STEADY / 2, STEADY / 2


def varying(seed: int) -> Latency:
    """With one seed, all contenders' first text meets the same latency, whatever they wrote before it."""

    def draw(place: int) -> tuple[float, float]:
        chance = random.Random(f"{seed} {place}")
        seconds, share = chance.uniform(LEAST, MOST), chance.uniform(0.1, 0.9)
        return seconds * share, seconds * (1 - share)

    return draw
