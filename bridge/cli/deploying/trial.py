"""One harmless turn as the service account, since Google doesn't say whether the assistant accepts one."""

import contextlib
import uuid
from collections.abc import Iterator

from bridge.assistant.client import API
from bridge.assistant.framing import read_objects
from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.cli.deploying.callers import Callers
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.step import Problem
from bridge.cli.deploying.waiting import NEW_RIGHTS, Delay, api_is_off, patiently

QUESTION = "This is a connection test. Use no tools and change nothing. Reply with the word: ready"
SIGN_IN_INSTEAD = (
    "If the app's name is right, the assistant may not accept service accounts: "
    "deploy with --identity user, so that each person signs in."
)


class TrialSession:
    """It declares no capability, so the server itself denies every tool that needs approval."""

    def __init__(self, transport: Transport, app: str) -> None:
        self._transport = transport
        self._url = f"{API}/{app}/assistantSessions/chat-bridge-trial-{uuid.uuid4().hex}"
        self._headers = {"x-goog-user-project": app.split("/")[1]}
        self.content_type = ""

    def stream(self, body: Json) -> Iterator[Json]:
        call = Call("POST", f"{self._url}:streamChatAiAssistant", body, {"alt": "sse"}, self._headers)
        download = self._transport.download(call)
        self.content_type = download.content_type
        try:
            yield from read_objects(download.content_type, download.chunks)
        finally:
            download.close()

    def call(self, method: str, verb: str = "", body: Json | None = None) -> Json:
        return self._transport.call(Call(method, self._url + verb, body, headers=self._headers))


def failure_in(event: Json) -> GoogleError | None:
    failure = event.get("error") or event.get("status") or {}
    if not (code := failure.get("code")):
        return None
    # `error` holds an HTTP status, and `status` a google.rpc.Code.
    http = code if code >= 400 else {1: 499, 3: 400, 5: 404, 7: 403, 8: 429, 16: 401}.get(code, 500)
    return GoogleError(http, "IN_STREAM", failure.get("message", "")[:300])


def try_assistant(project: Project, callers: Callers, app: str, if_refused: str) -> None:
    account, advice = project.account(), ""

    def attempt() -> None:
        nonlocal advice
        advice = f"You need roles/iam.serviceAccountTokenCreator on {account}."
        bridge = callers.as_account(account)
        advice = if_refused
        _one_turn(TrialSession(bridge, app))

    def delay_of(error: Problem | GoogleError) -> Delay | None:
        if not isinstance(error, GoogleError) or not (error.passing or error.code in (403, 404)):
            return None
        return NEW_RIGHTS if project.has_new_rights else Delay(f"Google answered {error.status}", 1)

    try:
        patiently(attempt, delay_of)
    except GoogleError as error:
        advice = "That may pass." if error.passing else "Enable that API." if api_is_off(error) else advice
        raise Problem(f"The test turn as {account} on {app} failed: {error}\n{advice}") from None


def _one_turn(session: TrialSession) -> None:
    answered = False
    try:
        for event in session.stream({"message": QUESTION}):
            if failure := failure_in(event):
                raise failure
            answered |= bool(event.get("textChunk"))
    finally:
        with contextlib.suppress(GoogleError):  # the role may not allow it, and sessions expire
            session.call("DELETE")
    if not answered:
        raise GoogleError(403, "EMPTY_TURN", "(how the assistant reports a missing or unreadable app)")
