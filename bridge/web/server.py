"""Gunicorn's settings and hooks, for `gunicorn app:app` and `chat-bridge serve` alike."""

import gc
import os
import signal
import sys
import threading
from types import FrameType
from typing import Any

from bridge.base.runtime import Runtime
from bridge.web.application import prepare


def gunicorn_settings() -> dict[str, Any]:
    port = os.environ.get("PORT", "").strip() or "8080"
    if not port.isdecimal() or int(port) > 65535:
        prepare(Runtime(), f"PORT: {port!r} is not a port number, such as 8080.")
    return {
        "bind": f"{os.environ.get('HOST', '').strip() or '0.0.0.0'}:{port}",
        "workers": 1,
        "worker_class": "bridge.web.gunicorn_worker.GuardedWorker",
        # Started only as needed. Most are for clients that stall: the platforms send 80 requests at a time.
        "threads": 800,
        "timeout": 0,  # the platform decides how long a request may take, and may freeze an idle process
        "graceful_timeout": 5,
        "control_socket_disable": True,
        "loglevel": "warning",
        "on_starting": _check_setup,
        "post_worker_init": _prepare_worker,
    }


def _check_setup(_arbiter: object) -> None:
    """A mistake that only a worker found would come with a traceback, again at each respawn."""
    setup = prepare(Runtime())
    setup.session.close()


def _prepare_worker(worker: Any) -> None:
    gc.freeze()  # a full collection would otherwise stop every webhook to scan all that was imported
    # Each thread that waits for the GIL wakes this often. At the usual 5 ms, a thousand can fill both cores.
    sys.setswitchinterval(0.02)
    _hand_over_on_sigterm(worker)


def _hand_over_on_sigterm(worker: Any) -> None:
    """Gunicorn first waits for open connections, and the platform may not leave time after that."""

    def on_sigterm(number: int, frame: FrameType | None) -> None:
        threading.Thread(target=worker.wsgi.extensions["waker"].shut_down, name="shut-down").start()
        worker.handle_exit(number, frame)

    signal.signal(signal.SIGTERM, on_sigterm)
