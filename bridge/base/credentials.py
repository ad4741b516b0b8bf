"""Gets the service account's access tokens from Application Default Credentials."""

import os
import time
from typing import Any

import google.auth
import requests
from google.auth.credentials import Credentials, TokenState
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import Request

from bridge.base import deadline
from bridge.base.errors import GoogleError, SetupError
from bridge.base.renewal import Renewal
from bridge.base.runtime import Runtime

MAX_REASON_LENGTH = 300  # how many characters of google-auth's error message are kept
REFRESH_SECONDS = 10  # the time allowed for fetching a new token
SCOPES = ["https://www.googleapis.com/auth/chat.bot", "https://www.googleapis.com/auth/cloud-platform"]
READ_SCOPES = ["https://www.googleapis.com/auth/chat.app.messages.readonly"]  # for reading threads


def default_credentials(*, sandboxed: bool, scopes: list[str] = SCOPES) -> Credentials:
    """Find Application Default Credentials, or raise a SetupError that says how to provide them."""
    if sandboxed and not os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        # Otherwise the search would find someone's real credentials and hand them to the sandbox.
        raise SetupError(
            "BRIDGE_GOOGLE_ENDPOINT is set, so GOOGLE_APPLICATION_CREDENTIALS must name a throwaway key file."
        )
    try:
        credentials: Credentials = google.auth.default(scopes=scopes)[0]
    except (GoogleAuthError, OSError, AttributeError) as error:  # AttributeError: the JSON is not an object
        raise SetupError(
            f"No usable Google credentials ({error.args[0]}) Run the bridge as a service account of the Chat "
            "app's project, or set GOOGLE_APPLICATION_CREDENTIALS to that account's credentials file."
        ) from None
    return credentials


class AccessTokens:
    """Keeps one set of credentials' access token fresh, for any number of threads."""

    def __init__(
        self, credentials: Credentials, session: requests.Session, runtime: Runtime | None = None
    ) -> None:
        self._credentials = credentials
        self._request = Request(session)
        self._renewal = Renewal(self._refresh, REFRESH_SECONDS, runtime or Runtime())

    def get(self, other_than: str | None = None) -> str:
        """Return a valid access token. `other_than` is a token that Google has just refused."""
        credentials = self._credentials

        def unusable() -> bool:
            return credentials.token_state is TokenState.INVALID or credentials.token == other_than

        if unusable():
            self._renewal.require(unusable)
        else:  # in its last minutes a token is stale, but still works
            self._renewal.start_if_due(lambda: credentials.token_state is TokenState.STALE)
        return str(credentials.token)

    def account(self) -> str:
        """Return the service account's email, or "" if the credentials don't name one."""
        email = str(getattr(self._credentials, "service_account_email", "")).lower()
        return email if "@" in email else ""  # on Google's platforms it is "default" until the first refresh

    def get_on_this_thread(self, other_than: str | None = None) -> str:
        """Return a valid access token, refreshing it on the calling thread if necessary.

        Unlike `get`, this starts no thread. Use it only while the process has no other threads.
        """
        if self._credentials.token_state is TokenState.INVALID or self._credentials.token == other_than:
            with deadline.within(REFRESH_SECONDS, time.monotonic):
                self._refresh()
        return str(self._credentials.token)

    def _refresh(self) -> None:
        def request_with_timeout(*arguments: Any, **options: Any) -> Any:
            options["timeout"] = REFRESH_SECONDS
            return self._request(*arguments, **options)

        try:
            self._credentials.refresh(request_with_timeout)
        except GoogleAuthError as error:
            reason = str(error.args[0])[:MAX_REASON_LENGTH]
            raise GoogleError(code=None, status="NO_ACCESS_TOKEN", reason=reason, sent=False) from None
