"""Puts a bridge together from the environment."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import requests
from flask import Flask
from pydantic import ValidationError

from bridge.base.credentials import READ_SCOPES, AccessTokens, default_credentials
from bridge.base.errors import SetupError
from bridge.base.logs import Log, log_to_stdout
from bridge.base.runtime import Runtime
from bridge.base.secrets import with_secrets
from bridge.base.settings import SECRET_VERSION, Settings, StoreSettings, load_settings
from bridge.base.transport import HttpTransport, Transport, google_session
from bridge.chat.verification import Verifier
from bridge.features import FEATURES
from bridge.identity.people import People
from bridge.recording import Recorder, folder_key
from bridge.relay.services import services_over
from bridge.relay.waking.tasks import Tasks
from bridge.relay.waking.threads import Threads
from bridge.store.database import Database
from bridge.store.opening import open_database
from bridge.web.handler import Handler
from bridge.web.routes import add_sign_in_route, add_task_route, routes, serve_under_path

T = TypeVar("T")


@dataclass(frozen=True)
class Prepared:
    settings: Settings
    session: requests.Session
    transport: Transport
    database: Database


def prepare(runtime: Runtime, *known_problems: str) -> Prepared:
    """Exits with a list of all that is wrong, and no traceback, if the bridge can't start."""
    problems = list(known_problems)

    def attempt(step: Callable[..., T], *arguments: object, **options: object) -> T | None:
        try:
            return step(*arguments, **options)
        except SetupError as error:
            problems.extend(error.problems)
            return None

    settings = attempt(load_settings)
    session = google_session(settings.google_endpoint if settings else None)
    credentials = transport = database = None
    # The search for credentials may ask the network, which isn't worth a wait when we can't start anyway.
    if settings or os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        credentials = attempt(default_credentials, sandboxed=bool(settings and settings.google_endpoint))
    if settings and credentials:
        transport = HttpTransport(session, AccessTokens(credentials, session).get)
        settings = attempt(with_secrets, settings, transport)
    if settings and settings.record:
        attempt(folder_key, settings.record)
    with suppress(ValidationError):  # it is listed already
        if not SECRET_VERSION.fullmatch(url := (settings or StoreSettings()).database_url):
            database = attempt(open_database, url, runtime, check_only=bool(problems))
    if problems or not (settings and transport and database):
        raise SystemExit(str(SetupError(*problems)))
    return Prepared(settings, session, transport, database)


def create_app(runtime: Runtime | None = None) -> Flask:
    log_to_stdout()
    runtime = runtime or Runtime()
    setup = prepare(runtime)
    settings, transport = setup.settings, setup.transport
    people = People(settings, setup.database, setup.session) if settings.identity == "user" else None
    reading = None
    if (
        settings.read_threads
    ):  # a token of its own, so that a scope which isn't approved yet harms nothing else
        credentials = default_credentials(sandboxed=bool(settings.google_endpoint), scopes=READ_SCOPES)
        reading = HttpTransport(setup.session, AccessTokens(credentials, setup.session).get)
    services = services_over(transport, settings, runtime, setup.database, FEATURES, people, reading)
    if recorder := settings.record and Recorder(settings.record, services, setup.session):
        services = replace(services, features=(*FEATURES, recorder.feature))
    waker = Tasks(services, transport) if settings.tasks_queue else Threads(services)
    verifier = Verifier(settings.url, settings.project_number, setup.session, runtime.now)
    app = routes(verifier, Handler(services, waker))
    app.extensions |= {"waker": waker, "google": setup.session}
    if isinstance(waker, Tasks):
        add_task_route(app, verifier, waker, services)
    if people:
        people.reseal()
        add_sign_in_route(app, verifier, people, services)
    serve_under_path(app, settings.url)
    if recorder:
        recorder.attach(app)
    Log().info("started", "Ready for events.", app=settings.app[0], identity=settings.identity)
    return app
