"""Measures, on a simulated clock, how long the progress line's writes delay an answer's first text."""

import random
from statistics import fmean
from unittest import mock

from benchmarks.latency import MAX_SECONDS, MIN_SECONDS, STEADY
from benchmarks.report import Figure, table
from benchmarks.workloads import deliberation
from bridge.base.transport import Call
from bridge.turn import answer
from tests.simulation.world import World

TURNS = 200


def measure() -> str:
    """Run this part, and return its table as Markdown."""
    rules = {"Every title is shown": 0, "What the bridge does": answer.TITLE_SECONDS}
    rows: list[dict[str, object]] = []
    for name, seconds in rules.items():
        with mock.patch.object(answer, "TITLE_SECONDS", seconds):
            delays, writes = zip(*map(_play, range(TURNS)), strict=True)
        rows.append(
            {
                f"{TURNS} generated turns": name,
                "Mean delay of first text, ms": Figure(1000 * fmean(delays)),
                "Turns delayed": Figure(fmean(delay > 0.01 for delay in delays), ".0%"),
                "Progress writes a turn": Figure(fmean(writes), ".1f"),
            }
        )
    return table(rows)


def _play(seed: int) -> tuple[float, int]:
    """Return the seconds that a turn's first text waited for its write, and the writes before it."""
    speech, chance = deliberation(seed), random.Random(f"latency {seed}")
    writes: list[tuple[float, str]] = []
    asked: list[float] = []
    with World() as world:

        def delay(call: Call) -> tuple[float, float]:
            seconds = STEADY
            if call.method != "GET" and "/assistantSessions/" in call.url:
                asked.append(world.now() + STEADY / 2)
            elif call.method != "GET":
                writes.append((world.now(), str(call.body)))
                seconds = chance.uniform(MIN_SECONDS, MAX_SECONDS)
            return seconds / 2, seconds / 2

        world.delay = delay
        world.answer_to(speech.script)
    sent_after, text = speech.chunks[0]
    first = next(number for number, (_, body) in enumerate(writes) if text[:10] in body)
    return writes[first][0] - asked[0] - sent_after, first
