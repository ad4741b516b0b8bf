"""Defines the Flask routes. Each verifies its request, parses it, hands it over and returns the reply."""

import time
from urllib.parse import unquote, urlsplit

from flask import Flask, redirect, render_template_string, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from bridge.base import deadline
from bridge.base.errors import StoreUnavailable
from bridge.base.logs import Log, current_trace, trace_in
from bridge.chat.events import NotAnEvent, parse_event
from bridge.chat.verification import BadToken, KeysUnavailable, Verifier
from bridge.identity.oauth import CALLBACK
from bridge.identity.people import People
from bridge.relay.services import RelayServices
from bridge.relay.waking import tasks
from bridge.relay.waking.waker import NotWoken
from bridge.web.handler import REPLY_SECONDS, Handler
from bridge.web.sign_in import come_back

BODY_BYTES = 1024 * 1024

_SIGN_IN_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Sign in</title>
<body style="font: 1.1rem/1.5 system-ui; max-width: 32rem; margin: 20vh auto; padding: 0 1rem">
<p>{{ outcome.text }}</p>
{% if outcome.try_again %}<p><a href="{{ outcome.try_again }}">Try again</a></p>{% endif %}
"""
# The sign-in page's URL holds the authorization code, so it must not be cached or sent as a referrer.
_PRIVATE_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}

log = Log()


def routes(verifier: Verifier, handler: Handler) -> Flask:
    """Create the Flask app, with the webhook for Chat's events, the health check and the error replies."""
    app = Flask("bridge", static_folder=None)
    # Flask silently truncates a chunked body at this limit. One extra byte lets `webhook` detect that.
    app.config["MAX_CONTENT_LENGTH"] = BODY_BYTES + 1

    @app.before_request
    def join_trace() -> None:
        current_trace.set(trace_in(request.headers.get))  # even if empty, since threads are reused

    @app.get("/health")
    def health() -> ResponseReturnValue:
        return {"status": "ok"}

    @app.post("/")
    def webhook() -> ResponseReturnValue:
        with deadline.within(REPLY_SECONDS, time.time):
            verifier.verify(request.headers.get("Authorization", ""))
            body = request.get_data()
            if len(body) > BODY_BYTES:
                raise RequestEntityTooLarge
            return handler.handle(parse_event(body))

    @app.errorhandler(BadToken)
    def bad_token(error: BadToken) -> ResponseReturnValue:
        log.warning("token_refused", str(error), claim=error.claim)
        return {"error": "The request has no valid token."}, 401, {"WWW-Authenticate": "Bearer"}

    @app.errorhandler(NotAnEvent)
    def not_an_event(error: NotAnEvent) -> ResponseReturnValue:
        log.warning("not_an_event", "A request's body is not a Chat event.", reason=str(error))
        return {"error": f"The body is not a Chat event ({error})."}, 400

    @app.errorhandler(RequestEntityTooLarge)
    def too_large(_: RequestEntityTooLarge) -> ResponseReturnValue:
        return {"error": "The body is larger than 1 MB."}, 413

    @app.errorhandler(KeysUnavailable)
    @app.errorhandler(StoreUnavailable)
    @app.errorhandler(NotWoken)
    def unavailable(error: Exception) -> ResponseReturnValue:
        log.error("unavailable", "Asked the sender to try again.", reason=repr(error))
        return {"error": "Try again."}, 503

    return app


def add_task_route(app: Flask, verifier: Verifier, waker: tasks.Tasks, services: RelayServices) -> None:
    """Add the route that Cloud Tasks calls to have a job done."""
    settings = services.settings

    @app.post(tasks.PATH)
    def task() -> ResponseReturnValue:
        authorization = request.headers.get("Authorization", "")
        verifier.verify_task(authorization, tasks.task_url(settings.url), settings.tasks_account)
        body = request.get_json(silent=True)
        if isinstance(body, dict) and isinstance(body.get("job"), str):
            retry = request.headers.get("X-CloudTasks-TaskRetryCount", "0") != "0"
            waker.run(body["job"], meant_for=body.get("at"), retry=retry)
        return {}  # even a malformed task gets a 200, because Cloud Tasks would retry after any error


def add_sign_in_route(app: Flask, verifier: Verifier, people: People, services: RelayServices) -> None:
    """Add the route that people return to after signing in with Google."""

    @app.get(CALLBACK)
    def callback() -> ResponseReturnValue:
        state, code = request.args.get("state", ""), request.args.get("code", "")
        outcome = come_back(services, people, verifier, state, code)
        if outcome.return_url:
            return redirect(outcome.return_url), 302, _PRIVATE_HEADERS
        return render_template_string(_SIGN_IN_PAGE, outcome=outcome), outcome.status, _PRIVATE_HEADERS


def serve_under_path(app: Flask, endpoint: str) -> None:
    """Serve every route under the path of the public URL `endpoint` too.

    The routes at the root stay, since a proxy may strip that path.
    """
    path = unquote(urlsplit(endpoint).path).rstrip("/")
    if not path:
        return
    for route in list(app.url_map.iter_rules()):
        # For example, under the path "/bot", the route "/" is served at both "/bot/" and "/bot".
        full_path = path + route.rule
        for alias in {full_path, full_path.rstrip("/")}:
            app.add_url_rule(alias, route.endpoint, methods=route.methods)
