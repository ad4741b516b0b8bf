"""One instance: how fast it reacts to being started, asked and stopped, and how much memory it takes."""

import math
import time
from statistics import median

from benchmarks.deployed import Deployed, Site
from benchmarks.latency import STEADY
from benchmarks.report import Figure, table
from benchmarks.stage import wait
from benchmarks.workloads import LONG, SHORT, brief, prose
from bridge.relay.waking.tasks import MAX_HELD

_RUNS = 5
_PATIENCE = 60


def measure(site: Site) -> str:
    with Deployed(site) as bridge:
        bridge.start()
        asking, stopping = zip(*(_ask_and_stop(bridge) for _ in range(_RUNS)), strict=True)
        memory = _peak_memory(bridge)
        starting = [_start_up(bridge) for _ in range(_RUNS)]
    figures = {
        "Start → first webhook answered, ms": Figure(1000 * median(starting), most=1500),
        "Question → assistant has it, ms": Figure(1000 * median(asking)),
        "Stop → cancel sent, ms": Figure(1000 * median(stopping), most=50),
        f"Peak memory with {MAX_HELD} turns at once, MB": Figure(memory / 1e6, most=300),
    }
    return table([{"Measure": name, "Figure": figure} for name, figure in figures.items()])


def _ask_and_stop(bridge: Deployed) -> tuple[float, float]:
    harness, turn = bridge.harness, bridge.ask(prose(LONG))
    stream = harness.wait_for(lambda: next((s for s in harness.chat.open_streams if s.text), None))
    event, token, earlier = harness.events.stop(stream), harness.signer.token(), len(harness.assistant.calls)
    pressed = time.time()
    harness.deliver(event, token=token)
    bridge.await_end([turn], _PATIENCE)
    cancels = (
        c for c in harness.assistant.calls[earlier:] if c.request.path.endswith(":cancelAssistantTurn")
    )
    return turn.start - turn.asked, next((call.time - STEADY / 2 - pressed for call in cancels), math.inf)


def _peak_memory(bridge: Deployed) -> float:
    spaces, samples = {bridge.ask(prose(SHORT, seed=seed)).space for seed in range(MAX_HELD)}, []

    def sample() -> bool:
        samples.append(bridge.resident_bytes())
        return bridge.finished() >= spaces

    return max(samples) if wait(sample, _PATIENCE) else math.inf


def _start_up(bridge: Deployed) -> float:
    """On a database that is already there, as when a platform adds an instance."""
    instance = bridge.harness.bridge
    bridge.await_rest()  # or the new process would take work over
    instance.kill()
    turn, began = bridge.new_turn(brief()), time.time()
    instance.start()
    bridge.post(turn, instance)
    return math.inf if turn.refused else time.time() - began
