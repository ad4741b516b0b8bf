"""Forwards a sandboxed bridge's calls to the real assistant, for `chat-bridge demo --app`.

Chat stays fake, but calls about the given app go to Google with the developer's own credentials. Only this
module holds those credentials: the bridge still presents the sandbox's throwaway tokens. `call.space` is the
resource name in the request's path, and `cause="circumstance"` marks an error that isn't the bridge's
mistake.
"""

import re
from collections.abc import Callable, Iterator
from urllib.parse import quote

import google.auth
import requests
import urllib3
from google.auth.credentials import Credentials
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import Request as AuthRequest

from bridge.sandbox.assistant import FakeAssistant
from bridge.sandbox.base.service import CLOUD_SCOPE, Call, Service, TokenCheck
from bridge.sandbox.base.wire import Clock, Refusal, Reply
from bridge.sandbox.cloud.storage import Blob, FakeStorage
from bridge.sandbox.studio import FakeStudio

_TIMEOUT_SECONDS = (30, 200)  # connect and read timeouts; the bridge's own are shorter
_FORWARDED_HEADERS = ("content-type", "x-goog-user-project")


class NoCredentials(Exception):
    """The person has no Google credentials that work. The message says how to sign in."""


def own_credentials(session: requests.Session) -> Credentials:
    """Load Application Default Credentials, and refresh them so that a stale login shows at the start."""
    try:
        credentials: Credentials = google.auth.default(scopes=[CLOUD_SCOPE])[0]
        credentials.refresh(AuthRequest(session))
    except (GoogleAuthError, OSError, AttributeError) as error:  # AttributeError: a non-object JSON file
        raise NoCredentials(
            f"--app needs your Google credentials, and found none that work: {error.args[0]}\n"
            "Sign in with: gcloud auth application-default login"
        ) from None
    return credentials


class Forwarder(Service[Callable[[], Reply]]):
    """Stands in for the fake assistant, studio and storage, and sends their calls on to Google.

    It refuses calls outside the app, its location's operations and its project's artifact buckets. `handle`
    returns a function that makes the request, so that the server can call it outside its lock.
    """

    scopes = frozenset({CLOUD_SCOPE})
    routes = (*FakeAssistant.routes, *FakeStudio.routes, *FakeStorage.routes)

    def __init__(
        self,
        clock: Clock,
        check_token: TokenCheck,
        app: str,
        credentials: Credentials,
        session: requests.Session,
    ) -> None:
        super().__init__(clock, check_token)
        self._credentials, self._session = credentials, session
        _, project, _, location, *_ = app.split("/")
        project, location = re.escape(project), re.escape(location)
        # The app and its resources, operations in the app's location, and the project's artifact buckets.
        self._allowed_resources = re.compile(
            rf"{re.escape(app)}(/\w+/\w[\w.-]*)?|projects/{project}/locations/{location}/operations/\w[\w.-]*"
            rf"|{project}-agent-assist-artifacts(-us|-eu)?"
        )

    def _apply(self, call: Call, path: re.Match[str]) -> Callable[[], Reply]:
        if not self._allowed_resources.fullmatch(call.space):
            raise Refusal(403, f"{call.space} is not part of the app that was given.", cause="circumstance")
        if call.request.path.startswith("/v1beta/"):
            url = f"https://ces.googleapis.com{call.request.path}"
        elif call.method == "objects.get":
            object_name = quote(path[2], safe="")
            url = f"https://storage.googleapis.com/storage/v1/b/{call.space}/o/{object_name}"
        else:
            url = f"https://storage.googleapis.com{call.request.path}"
        return lambda: self._send(call, url)

    def _send(self, call: Call, url: str) -> Reply:
        request = call.request
        headers = {name: request.headers[name] for name in _FORWARDED_HEADERS if name in request.headers}
        upload = request.body.data if isinstance(request.body, Blob) else None
        try:
            self._credentials.before_request(AuthRequest(self._session), request.method, url, headers)
            response = self._session.request(
                request.method,
                url,
                params=request.query,
                headers=headers,
                data=upload,
                json=request.body if upload is None else None,
                stream=True,
                timeout=_TIMEOUT_SECONDS,
                allow_redirects=False,
            )
            if response.status_code != 200:
                call.status, call.cause = response.status_code, "circumstance"
                call.reason = " ".join(response.text.split())[:500]
                return Reply(response.status_code, response.text)
        except GoogleAuthError as error:
            reason = f"Your Google credentials no longer work: {error.args[0]}"
            return self._refuse(call, Refusal(401, reason, cause="circumstance"))
        except requests.RequestException as error:
            # The request may have reached Google, so drop the connection rather than report a failure.
            call.lost, call.cause, call.reason = True, "circumstance", type(error).__name__
            return Reply(503, body="", lost=True)
        content_type = response.headers.get("Content-Type", "application/json")
        return Reply(200, body="", headers={"Content-Type": content_type}, chunks=_stream_body(response))


def _stream_body(response: requests.Response) -> Iterator[bytes]:
    with response:
        try:
            while chunk := response.raw.read1(2**16, decode_content=True):
                yield chunk
        except (urllib3.exceptions.HTTPError, OSError):
            raise ConnectionResetError("Google's reply broke off.") from None
