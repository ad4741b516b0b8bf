"""Checks the settings, the credentials and the database, as the first step of starting the server.

application.py then builds the Flask application from the result. This module imports little, so that the
server can fetch tokens and keys from Google while it imports the rest of the bridge.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import requests
from pydantic import ValidationError

from bridge.base.credentials import AccessTokens, default_credentials
from bridge.base.errors import GoogleError, SetupError
from bridge.base.runtime import Runtime
from bridge.base.secrets import with_secrets
from bridge.base.settings import SECRET_VERSION, Settings, StoreSettings, load_settings
from bridge.base.transport import HttpTransport, Transport, google_session
from bridge.chat.verification import KeysUnavailable, Verifier
from bridge.store.database import Database
from bridge.store.opening import open_database

T = TypeVar("T")


@dataclass(frozen=True)
class Prepared:
    """The checked settings and the clients that the application is built from.

    No connection to the database is open, so the process can fork.
    """

    settings: Settings
    session: requests.Session
    tokens: AccessTokens
    transport: Transport
    verifier: Verifier
    database: Database


def prepare(runtime: Runtime, *known_problems: str) -> Prepared:
    """Check the set-up. If the bridge can't start, exit with a list of all problems and no traceback.

    `known_problems` are problems that the caller has already found. This function must start no thread, since
    gunicorn forks afterwards. See `_prepare_server` in server.py.
    """
    problems = list(known_problems)

    def attempt(step: Callable[..., T], *arguments: object, **options: object) -> T | None:
        """Run a step and return its result, or add its problems to the list and return None."""
        try:
            return step(*arguments, **options)
        except SetupError as error:
            problems.extend(error.problems)
            return None

    settings = attempt(load_settings)
    session = google_session(settings.google_endpoint if settings else None)
    credentials = tokens = transport = database = None
    # The search for credentials may ask the network, which isn't worth a wait when we can't start anyway.
    if settings or os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        uses_fake_google = bool(settings and settings.google_endpoint)
        credentials = attempt(default_credentials, sandboxed=uses_fake_google)
    if settings and credentials:
        tokens = AccessTokens(credentials, session)
        transport = HttpTransport(session, tokens.get)
        # Fetch the settings that are kept in Secret Manager, with a transport that starts no thread.
        settings = attempt(with_secrets, settings, HttpTransport(session, tokens.get_on_this_thread))
    if settings and settings.features:
        from bridge.web.team_features import catalog_for  # it imports most of the bridge

        attempt(catalog_for, settings.features)
    if settings and settings.record:
        from bridge.recording import folder_key  # it imports most of the bridge

        attempt(folder_key, settings.record)  # checks that the folder for recordings can be used
    # Check the database even if other settings are wrong, so that all problems are reported together.
    with suppress(ValidationError):  # `load_settings` has already reported an invalid database setting
        url = (settings or StoreSettings()).database_url
        is_unresolved_secret = SECRET_VERSION.fullmatch(url)
        if not is_unresolved_secret:
            database = attempt(open_database, url, runtime, check_only=bool(problems))
    if problems or not (settings and tokens and transport and database):
        raise SystemExit(str(SetupError(*problems)))
    verifier = Verifier(settings.url, settings.project_number, session, runtime.now)
    return Prepared(settings, session, tokens, transport, verifier, database)


# What gunicorn's main process has prepared. Its workers inherit it, and so needn't prepare anything again.
inherited: Prepared | None = None


def start_prefetching(setup: Prepared) -> None:
    """Start fetching the access token and Google's signing keys, so that the first event needn't wait.

    This starts threads, so the process must not fork afterwards.
    """

    def prefetch(fetch: Callable[[], object]) -> None:
        with suppress(GoogleError, KeysUnavailable):  # the first event tries again, and reports it
            fetch()

    for fetch in (setup.tokens.get, setup.verifier.fetch_google_keys, setup.verifier.fetch_chat_keys):
        Runtime().spawn("prefetch", partial(prefetch, fetch))
