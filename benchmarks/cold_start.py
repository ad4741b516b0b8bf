"""Times a cold start until the assistant has the first question, beside only importing the libraries."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.deployed import Deployed, Site
from benchmarks.latency import STEADY
from benchmarks.report import Figure, table
from benchmarks.workloads import Speech, brief

MAX_OVER_IMPORTS = 1.3
_RUNS = 7

# Prints the public modules of other people's libraries that a server on PostgreSQL loads.
_LIST_LIBRARIES = """
import sys
import bridge.store.postgresql, bridge.web.application, bridge.web.gunicorn_worker, bridge.web.server
for name, module in list(sys.modules.items()):
    installed = "site-packages" in (getattr(module, "__file__", None) or "")
    if installed and not name.startswith(("bridge", "_")) and "._" not in name:
        print(name)
"""


def measure(site: Site) -> str:
    """Run this part, and return its table as Markdown."""
    importing = f"import {', '.join(_libraries(site.checkout))}"
    with Deployed(site) as bridge:
        bridge.start()
        # They are measured in turns, so that other work on the machine slows them all alike.
        runs = [
            (
                _start_and_ask(bridge, call_seconds=0),
                _run_python(importing),
                _start_and_ask(bridge, call_seconds=STEADY),
            )
            for _ in range(_RUNS)
        ]
    instant, imports, steady = (median(column) for column in zip(*runs, strict=True))
    figures = {
        "A process that only imports the libraries, ms": Figure(1000 * imports),
        "Start → assistant, if only writes take time, ms": Figure(1000 * instant),
        "Ratio of those two": Figure(instant / imports, ".2f", at_most=MAX_OVER_IMPORTS),
        "Start → assistant, with other calls at 100 ms, ms": Figure(1000 * steady),
    }
    return table([{"Measure": name, "Figure": figure} for name, figure in figures.items()])


def _libraries(checkout: Path) -> list[str]:
    """List the libraries' modules. This also compiles the bridge's bytecode, as building its image does."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-c", _LIST_LIBRARIES]
    return subprocess.check_output(command, cwd=checkout, env=environment, text=True).split()


def _run_python(program: str) -> float:
    began = time.time()
    subprocess.run([sys.executable, "-c", program], check=True)
    return time.time() - began


def _start_and_ask(bridge: Deployed, *, call_seconds: float) -> float:
    """Time a start on a database that is already there, as when a platform adds an instance."""
    instance, bridge.other_call_seconds = bridge.harness.bridge, call_seconds
    instance.kill()
    # With a suggested reply at hand, the bridge stops looking for one, and so comes to rest sooner.
    turn, began = bridge.new_turn(Speech(brief().script.suggest("Show it"))), time.time()
    instance.start()
    bridge.post(turn, instance)
    bridge.await_end([turn], 60)
    bridge.await_rest()  # or the next process would have work to take over
    return turn.start - began
