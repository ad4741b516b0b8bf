"""Serves a bridge whose clock is simulated, for `chat-bridge replay`.

Besides the bridge's own routes, the server has POST /step. The replay command calls it to move the clock
forward, and to shut down or restart the bridge where the recording did.
"""

import hmac
import logging
import os
from collections.abc import Callable, Iterable
from typing import Any

from flask import Flask, abort, request
from werkzeug.serving import make_server

from bridge.base.runtime import Runtime
from bridge.base.values import Json
from bridge.recording.clock import ReplayClock


def serve(create_app: Callable[[Runtime], Flask], *, port: int, start_time: float, key: str) -> None:
    """Serve on the loopback address until the process is ended. /step requires `key` as its Authorization."""
    clock = ReplayClock(start_time)
    controls = Flask(__name__, static_folder=None)

    def start_bridge() -> Flask:
        app = create_app(clock)
        app.extensions["google"].hooks["response"].append(clock.delay_response)
        return app

    bridge = start_bridge()

    @controls.post("/step")
    def step() -> Json:
        """Set the clock, run the threads that are due, and return the time at which the next is due."""
        nonlocal bridge
        if not hmac.compare_digest(request.headers.get("Authorization", "").encode(), key.encode()):
            abort(403)
        step_request = request.get_json()
        clock.time = step_request["time"]
        clock.bytes_sent = step_request["sent"]
        clock.first_writes = step_request["first_writes"]
        if step_request.get("shut_down"):  # the waker is the part of the bridge that runs background jobs
            clock.spawn("shut-down", bridge.extensions["waker"].shut_down)
        if settings := step_request.get("settings"):  # the recorded bridge was restarted
            os.environ.update(settings)
            bridge = start_bridge()
        clock.run()
        return {"due": clock.next_due}

    def route(environ: Json, start_response: Any) -> Iterable[bytes]:
        app = controls if environ["PATH_INFO"] == "/step" else bridge
        return app(environ, start_response)

    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    make_server("127.0.0.1", port, route).serve_forever()
