"""Builds the Flask application and all that it depends on, from the settings in the environment."""

from dataclasses import replace

from flask import Flask

from bridge.base.credentials import READ_SCOPES, AccessTokens, default_credentials
from bridge.base.logs import Log, log_to_stdout
from bridge.base.runtime import Runtime
from bridge.base.transport import HttpTransport
from bridge.identity.people import People
from bridge.recording import Recorder
from bridge.relay.services import build_services
from bridge.relay.waking.tasks import Tasks
from bridge.relay.waking.threads import Threads
from bridge.web import preparation
from bridge.web.handler import Handler
from bridge.web.routes import add_sign_in_route, add_task_route, routes, serve_under_path
from bridge.web.team_features import TEAM_COMMAND_IDS, catalog_for


def create_app(runtime: Runtime | None = None) -> Flask:
    """Build the WSGI application, or exit with a list of what is wrong with the set-up."""
    log_to_stdout()
    runtime = runtime or Runtime()
    # Under gunicorn, the parent process has already checked the set-up before it forked this one.
    setup = preparation.inherited or preparation.prepare(runtime)
    settings, transport, verifier = setup.settings, setup.transport, setup.verifier
    people = People(settings, setup.database, setup.session) if settings.identity == "user" else None
    thread_transport = None
    if settings.read_threads:
        # Reading threads has its own access token, so that other calls work even if its scope isn't approved.
        credentials = default_credentials(sandboxed=bool(settings.google_endpoint), scopes=READ_SCOPES)
        thread_transport = HttpTransport(setup.session, AccessTokens(credentials, setup.session).get)
    catalog = catalog_for(settings.features)
    services = build_services(transport, settings, runtime, setup.database, catalog, people, thread_transport)
    services = replace(services, account=setup.tokens.account)
    recorder = Recorder(settings.record, services, setup.session) if settings.record else None
    if recorder:
        services = replace(services, catalog=catalog_for(settings.features, recorder.feature))
    # The waker starts background jobs when they are due, through Cloud Tasks or on this process's threads.
    waker = Tasks(services, transport) if settings.tasks_queue else Threads(services)
    app = routes(verifier, Handler(services, waker))
    app.extensions |= {"waker": waker, "google": setup.session}
    if isinstance(waker, Tasks):
        add_task_route(app, verifier, waker, services)
    if people:
        people.reseal()  # encrypts the stored sign-ins with the newest key
        add_sign_in_route(app, verifier, people, services)
    serve_under_path(app, settings.url)
    if recorder:
        recorder.attach(app)
    Log().info(
        "started",
        "Ready for events.",
        app=settings.app[0],
        identity=settings.identity,
        features=settings.features,
        team_commands=[command.id for command in catalog.commands if command.id in TEAM_COMMAND_IDS],
    )
    return app
