"""Starts the bridge as a platform does, with `gunicorn app:app`, from this checkout or another."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# An installed copy could shadow the checkout, so the process that forks the worker says which it has loaded.
_GUNICORN = """
import bridge, json, runpy
print(json.dumps({"event": "loaded", "package": bridge.__path__[0]}))
runpy.run_module("gunicorn", run_name="__main__")
"""


def start_instance(harness, checkout=ROOT):
    """Start an instance from a checkout, and check that it really runs that checkout's code."""
    checkout, command = checkout.resolve(), [sys.executable, "-c", _GUNICORN, "app:app"]
    instance = harness.start_bridge({"PYTHONPATH": str(checkout)}, command, checkout)
    assert checkout_of(instance) == checkout, f"it runs {checkout_of(instance)}, not {checkout}"
    return instance


def checkout_of(instance):
    """Return the checkout whose code an instance has loaded."""
    return next(Path(line["package"]).parent for line in instance.logs if line.get("event") == "loaded")
