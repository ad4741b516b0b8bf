"""Configures gunicorn, for `gunicorn app:app` and `chat-bridge serve` alike.

A platform starts an instance when a question is already waiting, so start-up must be fast. Imports take most
of that time. The garbage collector is off during the imports, and the first calls to Google run alongside
them. To control that order, this module imports most of the bridge only inside functions.
"""

import gc
import os
import signal
import sys
import threading
from types import FrameType
from typing import Any

from bridge.base.runtime import Runtime


def gunicorn_settings() -> dict[str, Any]:
    """Return gunicorn's settings and hooks. It listens where HOST and PORT say."""
    port = os.environ.get("PORT", "").strip() or "8080"
    if not port.isdecimal() or int(port) > 65535:
        from bridge.web.preparation import prepare

        # This exits, and lists the bad port together with any other problems of the set-up.
        prepare(Runtime(), f"PORT: {port!r} is not a port number, such as 8080.")
    host = os.environ.get("HOST", "").strip() or "0.0.0.0"
    return {
        "bind": f"{host}:{port}",
        "workers": 1,
        "worker_class": "bridge.web.gunicorn_worker.GuardedWorker",
        # Threads start only as needed. The platforms send 80 requests at a time, and the other threads are a
        # reserve, so that stalled clients can't use them all up.
        "threads": 800,
        "timeout": 0,  # the platform decides how long a request may take, and may freeze an idle process
        "graceful_timeout": 5,
        "control_socket_disable": True,
        "loglevel": "warning",
        "on_starting": _prepare_server,
        "post_fork": _before_loading,
        "post_worker_init": _after_loading,
    }


def _prepare_server(_arbiter: object) -> None:
    """Check the set-up in gunicorn's main process, before it forks its worker.

    A mistake that only a worker found would come with a traceback, and again at each respawn.

    Nothing here may start a thread, not even one that is joined. A thread that has used OpenSSL cleans up
    there after `join` has returned. If it held a lock at the fork, the worker would wait for it forever.
    """
    gc.disable()  # importing creates many objects and little garbage
    from bridge.web import preparation

    preparation.inherited = preparation.prepare(Runtime())
    preparation.inherited.session.close()  # two processes can't share a connection
    gc.freeze()
    gc.enable()


def _before_loading(_arbiter: object, _worker: object) -> None:
    """Start the first calls to Google in a new worker, which is about to import the rest of the bridge."""
    from bridge.web import preparation

    gc.disable()
    if preparation.inherited:
        preparation.start_prefetching(preparation.inherited)


def _after_loading(worker: Any) -> None:
    """Tune the interpreter and install the signal handler, once the worker has loaded the application."""
    gc.freeze()  # a full collection would otherwise stop every webhook to scan all that was imported
    gc.enable()
    # Each thread that waits for the GIL wakes at this interval. At the default of 5 ms, a thousand waiting
    # threads can keep two cores busy.
    sys.setswitchinterval(0.02)
    _hand_over_on_sigterm(worker)


def _hand_over_on_sigterm(worker: Any) -> None:
    """On SIGTERM, release this process's background jobs at once, so that another instance can take over.

    Gunicorn's own hooks run only once open connections have ended, and the platform may not wait that long.
    """

    def on_sigterm(number: int, frame: FrameType | None) -> None:
        waker = worker.wsgi.extensions["waker"]  # it runs the background jobs; see application.py
        threading.Thread(target=waker.shut_down, name="shut-down").start()
        worker.handle_exit(number, frame)

    signal.signal(signal.SIGTERM, on_sigterm)
