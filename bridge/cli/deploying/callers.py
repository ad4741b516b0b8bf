"""Calls to Google as the person at the keyboard, or as a service account that they may act as."""

from collections.abc import Callable

import requests
from google.auth.credentials import Credentials

from bridge.base.addresses import address
from bridge.base.credentials import SCOPES, AccessTokens
from bridge.base.transport import Call, HttpTransport, Transport, google_session
from bridge.cli.deploying.environment import google_endpoint
from bridge.cli.deploying.gcloud import Gcloud


class _Fetched(Credentials):
    """It has no expiry: the transport asks for another token when one is refused."""

    def __init__(self, fetch: Callable[[], str]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._fetch = fetch

    def refresh(self, request: object) -> None:
        self.token = self._fetch()


class Callers:
    def __init__(self) -> None:
        endpoint = google_endpoint()
        self.sandboxed = endpoint is not None
        self.session = google_session(endpoint)

    def _with_token(self, fetch: Callable[[], str]) -> Transport:
        return HttpTransport(self.session, AccessTokens(_Fetched(fetch), self.session).get)

    def operator(self, gcloud: Gcloud) -> Transport:
        return self._with_token(lambda: gcloud.text("auth", "print-access-token"))

    def as_account(self, account: str, operator: Transport) -> Transport:
        """Fails at once if the operator may not. gcloud's own impersonation can't ask for Chat's scope."""
        url = f"https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/{account}"
        reply = operator.call(Call("POST", f"{url}:generateAccessToken", {"scope": list(SCOPES)}))
        return self._with_token(lambda: str(reply["accessToken"]))

    def health_problem(self, url: str) -> str:
        """Why the bridge at this URL can't be reached by a stranger, as Chat is. Empty if it can."""
        health, at_root = address(url, "/health"), address(url, "/health", under_path=False)
        problem = self._problem_at(health)
        # A proxy may pass on the endpoint itself and the routes at the root, and nothing else.
        return "" if problem and health != at_root and not self._problem_at(at_root) else problem

    def _problem_at(self, health: str) -> str:
        try:
            reply = self.session.get(health, timeout=60, allow_redirects=False)  # room for a cold start
        except requests.RequestException as error:
            return f"{health} gave no reply ({type(error).__name__})"
        if reply.status_code != 200:
            return f"{health} answered {reply.status_code}"
        return "" if '"ok"' in reply.text[:100] else f"{health} is answered by something else"
