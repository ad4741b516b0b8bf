"""Times the `chat-bridge` command, from the start of its process until it exits."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.latency import STEADY
from benchmarks.report import Figure, table
from bridge.sandbox.base.wire import Reply
from bridge.sandbox.testbed.harness import Harness
from tests.instances import ROOT

_RUNS = 3
_RECORDING = ROOT / "tests" / "fixtures" / "approval-and-evaluation.jsonl"


def measure(checkout: Path) -> str:
    """Run this part, and return its table as Markdown."""
    with Harness() as harness:
        handle = harness.sandbox.handle
        # Doctor's call to the bridge's own URL comes to the sandbox too.
        harness.sandbox.handle = lambda call: (
            Reply(200, {"status": "ok"}) if call.path == "/health" else handle(call)
        )
        harness.sandbox.latency = lambda _request: (STEADY / 2, STEADY / 2)
        # With no PATH, doctor can't find gcloud, so it reaches only the sandbox.
        plain = {
            "PATH": str(harness.folder),
            "HOME": str(harness.folder),
            "PYTHONPATH": str(checkout.resolve()),
        }
        commands = {
            "--help": (["--help"], plain),
            "replay --check": (["replay", "--check", str(_RECORDING)], plain | {"PATH": os.environ["PATH"]}),
            "doctor": (["doctor"], plain | harness.settings),
        }
        rows: list[dict[str, object]] = []
        for name, (arguments, environment) in commands.items():
            seconds = median(_run(arguments, environment, harness.folder) for _ in range(_RUNS))
            rows.append({"Command": f"`chat-bridge {name}`", "Seconds": Figure(seconds, ".2f")})
    return table(rows)


def _run(arguments: list[str], environment: dict[str, str], folder: Path) -> float:
    began, command = time.monotonic(), [sys.executable, "-m", "bridge", *arguments]
    result = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(f"chat-bridge {arguments[0]} failed:\n{result.stdout}{result.stderr}")
    return time.monotonic() - began
