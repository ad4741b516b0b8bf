"""Calls Google's REST APIs as the operator (the person who runs the command), or as a service account."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import requests

from bridge.base.addresses import address
from bridge.base.credentials import SCOPES
from bridge.base.transport import Call, HttpTransport, Transport, google_session
from bridge.base.values import Json
from bridge.cli.deploying.environment import google_endpoint
from bridge.cli.deploying.gcloud import Gcloud
from bridge.cli.deploying.step import Problem
from bridge.cli.deploying.waiting import Delay, with_retries


def list_all(caller: Transport, call: Call, key: str) -> list[Json]:
    """Return the items under `key` from every page of a list call."""
    items: list[Json] = []
    while True:
        page = caller.call(call)
        items += page.get(key, [])
        if not page.get("nextPageToken"):
            return items
        token = {"pageToken": page["nextPageToken"]}
        if call.body:  # a POST takes the page token in its body, and a GET in its query
            call = replace(call, body=call.body | token)
        else:
            call = replace(call, query={**call.query, **token})


def permitted(caller: Transport, project: str, permissions: Iterable[str]) -> set[str]:
    """Return which of the permissions the caller has on the whole project."""
    url = f"https://cloudresourcemanager.googleapis.com/v1/projects/{project}:testIamPermissions"
    return set(caller.call(Call("POST", url, {"permissions": sorted(permissions)})).get("permissions", []))


class Callers:
    """Creates authenticated transports, which share one HTTP session, and checks the bridge's health URL."""

    def __init__(self) -> None:
        endpoint = google_endpoint()
        self.sandboxed = endpoint is not None  # calls go to a local fake of Google
        self.session = google_session(endpoint)

    @cached_property
    def operator(self) -> Transport:
        """A transport that uses gcloud's access token."""
        gcloud, token = Gcloud(), None

        def token_other_than(refused: str | None) -> str:
            """Return the cached token, or fetch a new one if Google has refused the cached token."""
            nonlocal token
            if token is None or token == refused:
                token = gcloud.text("auth", "print-access-token")
            return token

        return HttpTransport(self.session, token_other_than)

    def as_account(self, account: str) -> Transport:
        """Return a transport that acts as the account. Raises GoogleError if the operator may not.

        This doesn't use gcloud's own impersonation, which can't ask for Chat's scope.
        """
        url = f"https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/{account}"
        reply = self.operator.call(Call("POST", f"{url}:generateAccessToken", {"scope": list(SCOPES)}))
        return HttpTransport(self.session, lambda _refused: str(reply["accessToken"]))

    def health_problem(self, url: str) -> str:
        """Return why the bridge at this URL can't be reached without a token, or "" if it can."""
        health, at_root = address(url, "/health"), address(url, "/health", under_path=False)
        problem = self._problem_at(health)
        # A proxy may forward only the endpoint itself and the routes at the root, so try there too.
        if problem and health != at_root and not self._problem_at(at_root):
            return ""
        return problem

    def await_health(self, url: str, delay: Delay, advice: str) -> None:
        """Wait until the bridge answers. If it still doesn't after the delay, raise Problem."""

        def check() -> None:
            if problem := self.health_problem(url):
                raise Problem(f"{problem}. {advice}")

        with_retries(check, lambda _error: delay)

    def _problem_at(self, health: str) -> str:
        try:
            reply = self.session.get(health, timeout=60, allow_redirects=False)  # allows for a cold start
        except requests.RequestException as error:
            return f"{health} gave no reply ({type(error).__name__})"
        if reply.status_code != 200:
            return f"{health} answered {reply.status_code}"
        is_the_bridge = '"ok"' in reply.text[:100]  # the bridge's own reply is a short JSON object
        return "" if is_the_bridge else f"{health} is answered by something else"
