"""Serves the web page of `chat-bridge demo` and the page's JSON API, and refuses calls from other sites."""

import hmac
import logging
import socket
import time
from typing import Literal

from flask import Flask, Response, abort, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from bridge.sandbox.playground.people import Viewer
from bridge.sandbox.playground.playground import Impossible, Playground, Rule
from bridge.sandbox.playground.story import StoryRequest
from bridge.sandbox.testbed.process import HarnessError

BODY_MEGABYTES = 64
TEXT_KILOBYTES = 500
WAIT_SECONDS = 20  # how long a request for the state waits for a change
POLL_SECONDS = 0.08

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _Submit(BaseModel):
    label: str
    nth: int = 0
    form: dict[str, str | list[str]] = {}


class _Click(_Submit):
    message: str


class _Action(BaseModel):
    message: str
    label: str


class _Stop(BaseModel):
    stream: str


class _SignIn(BaseModel):
    url: str
    consent: Literal["given", "refused"]


class _Switch(BaseModel):
    name: str
    on: bool


class _Rule(BaseModel):
    rule: Rule


class _StoryRequest(BaseModel):
    request: StoryRequest


def page_server(playground: Playground, listener: socket.socket, key: str = "") -> BaseWSGIServer:
    """Return a server on the listening socket. Calls to its API must present `key`."""
    app = Flask(__name__, static_folder="page", static_url_path="")
    app.config["MAX_CONTENT_LENGTH"] = BODY_MEGABYTES * 2**20
    app.config["MAX_FORM_MEMORY_SIZE"] = TEXT_KILOBYTES * 1000
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    _guard(app, key)
    _add_api(app, playground)
    _add_controls(app, playground)
    _explain_errors(app)
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # don't print a line for every request
    host, port = listener.getsockname()
    return make_server(host, port, app, threaded=True, fd=listener.fileno())


def _guard(app: Flask, key: str) -> None:
    """Add the security headers, and refuse API calls that don't come from the page with the right key."""

    @app.before_request
    def refuse_strangers() -> None:
        # Checking the host's name stops DNS rebinding. The port isn't checked, since a tunnel may change it.
        if request.host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            abort(403, "The playground answers only at 127.0.0.1 or localhost.")
        if not request.path.startswith("/api/"):
            return
        # Another page can't set this header without a preflight, which is never granted.
        presented = request.headers.get("X-Playground")
        own_origin = f"http://{request.host}"
        if presented is None or request.headers.get("Origin", own_origin) != own_origin:
            abort(403, "Only the playground's own page may call this.")
        if not hmac.compare_digest(presented.encode(), f"key={key}".encode()):
            abort(403, "Open the whole address that chat-bridge demo printed.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _add_api(app: Flask, playground: Playground) -> None:
    """Add the routes that read the demo's state, and the routes for a person's actions in Chat."""

    def viewer() -> Viewer:
        return Viewer.of(request.args.get("person", "alex"), request.args.get("chat", "space"))

    @app.get("/api/about")
    def about() -> ResponseReturnValue:
        return playground.about()

    @app.get("/api/state")
    def state() -> ResponseReturnValue:
        # Long polling: wait until the state differs from the version that the page already has.
        deadline = time.monotonic() + WAIT_SECONDS
        while playground.version == request.args.get("after") and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        return playground.state(viewer())

    @app.get("/api/timeline/<row>")
    def detail(row: str) -> ResponseReturnValue:
        return playground.detail(row)

    @app.get("/api/recording")
    def recording() -> ResponseReturnValue:
        saved = playground.recording()
        return {
            "summary": saved.summary,
            "difference": saved.difference,
            "file": saved.file.decode(),
            "replayedFile": saved.replayed_file.decode() if saved.difference else None,
        }

    @app.post("/api/send")
    def send() -> ResponseReturnValue:
        text = request.form.get("text", "").replace("\r\n", "\n").strip()
        files = [(file.filename or "file", file.read()) for file in request.files.getlist("files")]
        thread, quote = request.form.get("thread", ""), request.form.get("quote", "")
        return {"thread": playground.send(viewer(), text, thread, files, quote)}

    @app.post("/api/click")
    def click() -> ResponseReturnValue:
        body = _Click.model_validate_json(request.data)
        playground.click(viewer(), body.message, body.label, body.nth, body.form)
        return {}

    @app.post("/api/action")
    def action() -> ResponseReturnValue:
        body = _Action.model_validate_json(request.data)
        return {"notice": playground.use_action(viewer(), body.message, body.label)}

    @app.post("/api/submit")
    def submit() -> ResponseReturnValue:
        body = _Submit.model_validate_json(request.data)
        return {"notice": playground.submit(viewer(), body.label, body.nth, body.form)}

    @app.post("/api/dismiss")
    def dismiss() -> ResponseReturnValue:
        playground.dismiss(viewer())
        return {}

    @app.post("/api/stop")
    def stop() -> ResponseReturnValue:
        playground.stop(viewer(), _Stop.model_validate_json(request.data).stream)
        return {}

    @app.post("/api/sign-in")
    def sign_in() -> ResponseReturnValue:
        body = _SignIn.model_validate_json(request.data)
        return {"outcome": playground.sign_in(viewer(), body.url, body.consent)}


def _add_controls(app: Flask, playground: Playground) -> None:
    """Add the routes for the demo's own controls, which aren't part of Chat.

    - `story` handles the buttons of the guided tour.
    - `rule` chooses the approval rule, which says who may approve the assistant's changes.
    - `switch` turns a setting or a simulated fault on or off.
    - `kill` kills the bridge, to show how it recovers.
    """

    @app.post("/api/story")
    def story() -> ResponseReturnValue:
        playground.steer_story(_StoryRequest.model_validate_json(request.data).request)
        return {}

    @app.post("/api/rule")
    def rule() -> ResponseReturnValue:
        playground.choose_rule(_Rule.model_validate_json(request.data).rule)
        return {}

    @app.post("/api/switch")
    def switch() -> ResponseReturnValue:
        body = _Switch.model_validate_json(request.data)
        playground.switch(body.name, body.on)
        return {}

    @app.post("/api/kill")
    def kill() -> ResponseReturnValue:
        playground.kill()
        return {}


def _explain_errors(app: Flask) -> None:
    """Add handlers that turn exceptions into JSON errors for the page to show."""

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> ResponseReturnValue:
        too_large = (
            f"A message here holds up to {TEXT_KILOBYTES} kB of text and {BODY_MEGABYTES} MB of files."
        )
        return {"error": too_large if error.code == 413 else error.description}, error.code or 500

    @app.errorhandler(Impossible)
    @app.errorhandler(HarnessError)
    def impossible(error: Exception) -> ResponseReturnValue:
        return {"error": str(error)}, 409

    @app.errorhandler(LookupError)
    def unknown(error: LookupError) -> ResponseReturnValue:
        return {"error": f"The playground knows no {error}. Reload the page."}, 404

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> ResponseReturnValue:
        return {"error": str(error)}, 400
