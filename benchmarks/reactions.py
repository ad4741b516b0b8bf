"""Measures how soon the assistant gets a question and a Stop, and how much memory a full instance takes."""

import math
import time
from statistics import median

from benchmarks.deployed import Deployed, Site
from benchmarks.latency import STEADY
from benchmarks.report import Figure, table
from benchmarks.stage import wait
from benchmarks.workloads import SHORT, Speech, brief, prose
from bridge.relay.waking.tasks import MAX_HELD
from bridge.sandbox.assistant import Script

SLOW_WRITE_SECONDS = 0.4
MAX_SHARE_OF_A_WRITE = 0.4
_RUNS = 7
_PATIENCE = 60


def measure(site: Site) -> str:
    """Run this part, and return its table as Markdown."""
    with Deployed(site) as bridge:
        bridge.start()
        instant_calls = _ask(bridge, other_calls=0)
        usual_calls = _ask(bridge, other_calls=STEADY)
        unknown_space = _ask(bridge, other_calls=STEADY, known_space=False)
        same_instance = [_stop(bridge, run / _RUNS, elsewhere=False) for run in range(_RUNS)]
        memory = _peak_memory(bridge)
    with Deployed(site) as bridge:
        bridge.start(instances=2)
        other_instance = [_stop(bridge, run / _RUNS, elsewhere=True) for run in range(_RUNS)]
    max_asking = 1000 * MAX_SHARE_OF_A_WRITE * SLOW_WRITE_SECONDS
    figures = {
        "Question → assistant, if only writes take time, ms": Figure(
            1000 * instant_calls, at_most=max_asking
        ),
        "Question → assistant, with other calls at 100 ms, ms": Figure(1000 * usual_calls),
        "The same, in a space that the bridge has never seen, ms": Figure(1000 * unknown_space),
        "Stop → cancel sent, on the turn's instance, ms": Figure(1000 * median(same_instance), at_most=50),
        "Stop → cancel sent, by way of another instance, ms": Figure(1000 * median(other_instance)),
        "The slowest of those, ms": Figure(1000 * max(other_instance), at_most=1000),
        f"Peak memory with {MAX_HELD} turns at once, MB": Figure(memory / 1e6, at_most=300),
    }
    return table([{"Measure": name, "Figure": figure} for name, figure in figures.items()])


def _ask(bridge: Deployed, *, other_calls: float, known_space: bool = True) -> float:
    """Return the median seconds until the assistant has a question, while writes to Chat are slow."""
    bridge.other_call_seconds, bridge.knows_spaces, turns = other_calls, known_space, []
    for _ in range(_RUNS):
        turns.append(bridge.ask(brief(), lambda _: (SLOW_WRITE_SECONDS / 2, SLOW_WRITE_SECONDS / 2)))
        time.sleep(1)
    bridge.await_end(turns, _PATIENCE)
    bridge.other_call_seconds, bridge.knows_spaces = STEADY, True
    return median(turn.start - turn.asked for turn in turns)


def _stop(bridge: Deployed, delay: float, *, elsewhere: bool) -> float:
    """Return the seconds from a Stop until its cancel is sent.

    The assistant is silent by then. That is the worst case, since each write also looks for a Stop.
    """
    harness, turn = bridge.harness, bridge.ask(Speech(Script().say("Let me look into that.\n\n").wait(60)))
    stream = harness.wait_for(lambda: next((s for s in harness.chat.open_streams if s.text), None))
    time.sleep(delay)  # to meet every point between two heartbeats

    def runs_the_turn(logs: list[dict]) -> bool:
        return any(line.get("event") == "turn_started" and line["space"] == turn.space for line in logs)

    instance = next(each for each in harness.bridges if runs_the_turn(each.logs) != elsewhere)
    event, token, earlier = harness.events.stop(stream), harness.signer.token(), len(harness.assistant.calls)
    pressed = time.time()
    harness.deliver(event, token=token, to=instance)
    bridge.await_end([turn], _PATIENCE)
    calls = harness.assistant.calls[earlier:]
    cancels = [call for call in calls if call.request.path.endswith(":cancelAssistantTurn")]
    return cancels[0].time - STEADY / 2 - pressed if cancels else math.inf


def _peak_memory(bridge: Deployed) -> float:
    spaces, samples = {bridge.ask(prose(SHORT, seed=seed)).space for seed in range(MAX_HELD)}, []

    def sample() -> bool:
        samples.append(bridge.resident_bytes())
        return bridge.finished() >= spaces

    return max(samples) if wait(sample, _PATIENCE) else math.inf
