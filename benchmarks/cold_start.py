"""A cold start, until the assistant has the first question, beside only importing the server's libraries."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.deployed import Deployed, Site
from benchmarks.report import Figure, table
from benchmarks.workloads import brief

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
    libraries = _libraries(site.checkout)
    with Deployed(site) as bridge:
        bridge.start()
        # The two are measured in turns, so that other work on the machine slows both alike.
        runs = [(_start_and_ask(bridge), _import_alone(libraries)) for _ in range(_RUNS)]
    starts, imports = zip(*runs, strict=True)
    figures = {
        "Start → the assistant has the first question, ms": Figure(1000 * median(starts)),
        "Importing the libraries alone, ms": Figure(1000 * median(imports)),
        "Ratio": Figure(median(start / alone for start, alone in runs), ".2f", most=MAX_OVER_IMPORTS),
    }
    return table([{"Measure": name, "Figure": figure} for name, figure in figures.items()])


def _libraries(checkout: Path) -> list[str]:
    """List the libraries' modules. This also compiles the bridge's bytecode, as building its image does."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-c", _LIST_LIBRARIES]
    return subprocess.check_output(command, cwd=checkout, env=environment, text=True).split()


def _import_alone(modules: list[str]) -> float:
    """Time a process that imports the modules, without the time that it would take to clean up."""
    began = time.time()
    subprocess.run([sys.executable, "-c", f"import os, {', '.join(modules)}; os._exit(0)"], check=True)
    return time.time() - began


def _start_and_ask(bridge: Deployed) -> float:
    """Time a start on a database that is already there, as when a platform adds an instance."""
    instance = bridge.harness.bridge
    instance.kill()
    turn, began = bridge.new_turn(brief()), time.time()
    instance.start()
    bridge.post(turn, instance)
    bridge.await_end([turn], 60)
    bridge.await_rest()  # or the next process would have work to take over
    return turn.start - began
