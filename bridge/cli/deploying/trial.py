"""Runs a test turn (one request to the assistant), to see whether the bridge's account and roles suffice.

Google doesn't say whether the assistant accepts a service account. It does say that CX Agent Studio needs two
permissions on customers' conversations, which our custom roles leave out. A turn that uses no tools could
succeed regardless, so the test asks the assistant to read the app, and checks what its tools return.
"""

import contextlib
import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bridge.assistant.client import API
from bridge.assistant.events import ToolCall
from bridge.assistant.framing import read_objects
from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.cli.deploying.app_names import project_in
from bridge.cli.deploying.callers import Callers
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.step import Problem
from bridge.cli.deploying.waiting import NEW_RIGHTS, Delay, api_is_off, with_retries
from bridge.turn.steps import unwrap

QUESTION = (
    "This is a connection test. Change nothing. Call your tools get_app and list_agents for this app now, "
    "and then reply with the number of agents."
)
SIGN_IN_INSTEAD = (
    "If the app's name is right, the assistant may not accept service accounts: "
    "deploy with --identity user, so that each person signs in."
)
_REQUESTED_TOOLS = ("get_app", "list_agents")
_HOUSEKEEPING_TOOLS = ("get_tool_schema",)  # named like a read, but reads nothing of the app
_HTTP_STATUS_OF_RPC_CODE = {1: 499, 3: 400, 5: 404, 7: 403, 8: 429, 16: 401}
_MAX_ERROR_LENGTH = 300
# The assistant can run scripts that call tools. Google doesn't list the statuses of those calls, so only a
# status that looks like a failure counts as one.
_FAILED = re.compile("denied|forbidden|unauthenticated|not.found|error|fail|403", re.IGNORECASE)


class TrialSession:
    """A throwaway conversation with the assistant.

    Its requests don't declare support for approvals, so the server denies every tool that would need one.
    """

    def __init__(self, transport: Transport, app: str) -> None:
        self._transport = transport
        self._url = f"{API}/{app}/assistantSessions/chat-bridge-trial-{uuid.uuid4().hex}"
        self._headers = {"x-goog-user-project": project_in(app)}
        self.content_type = ""

    def stream(self, body: Json) -> Iterator[Json]:
        """Start a turn and yield its events."""
        call = Call("POST", f"{self._url}:streamChatAiAssistant", body, {"alt": "sse"}, self._headers)
        download = self._transport.download(call)
        self.content_type = download.content_type
        try:
            yield from read_objects(download.content_type, download.chunks)
        finally:
            download.close()

    def call(self, method: str, verb: str = "", body: Json | None = None) -> Json:
        """Call the session's resource, or one of its custom methods such as ":cancelAssistantTurn"."""
        return self._transport.call(Call(method, self._url + verb, body, headers=self._headers))


def failure_in(event: Json) -> GoogleError | None:
    """Return the failure that an event of the stream reports, if any."""
    failure = event.get("error") or event.get("status") or {}
    code = failure.get("code")
    if not code:
        return None
    # `error` holds an HTTP status, and `status` holds a google.rpc.Code.
    http_status = code if code >= 400 else _HTTP_STATUS_OF_RPC_CODE.get(code, 500)
    return GoogleError(http_status, "IN_STREAM", failure.get("message", "")[:_MAX_ERROR_LENGTH])


def try_assistant(project: Project, callers: Callers, app: str, if_refused: str) -> None:
    """Run the test turn as the bridge's account. A refusal raises Problem with the advice `if_refused`."""
    account = project.account()
    advice = ""  # the advice for whichever call of `attempt` fails

    def attempt() -> bool:
        nonlocal advice
        advice = f"You need roles/iam.serviceAccountTokenCreator on {account}."
        bridge = callers.as_account(account)
        advice = if_refused
        return read_app_with_tools(bridge, app)

    def delay_of(error: Problem | GoogleError) -> Delay | None:
        if not isinstance(error, GoogleError):
            return None
        may_be_propagating = error.code in (403, 404)  # a new account or role is refused at first
        if not error.transient and not may_be_propagating:
            return None
        return NEW_RIGHTS if project.has_new_rights else Delay(f"Google answered {error.status}", minutes=1)

    try:
        has_read = with_retries(attempt, delay_of)
    except GoogleError as error:
        if error.transient:
            advice = "That may be temporary."
        elif api_is_off(error):
            advice = "Enable that API."
        raise Problem(f"The test turn as {account} on {app} failed: {error}\n{advice}") from None
    if not has_read:
        print(
            f"  Not checked: whether the assistant's tools can read {app}. It answered twice without "
            "using them. Try again later with doctor --live."
        )


def read_app_with_tools(caller: Transport, app: str) -> bool:
    """Ask the assistant to read the app, and return whether one of its tools did.

    The model may answer without a tool, so it gets a second chance. Raises GoogleError if the turn or
    its tools are refused.
    """
    return _run_turn(TrialSession(caller, app)) or _run_turn(TrialSession(caller, app))


def _run_turn(session: TrialSession) -> bool:
    """Run one test turn, and return whether a tool read the app. Raises GoogleError if it was refused."""
    events = []
    try:
        for event in session.stream({"message": QUESTION}):
            if failure := failure_in(event):
                raise failure
            events.append(event)
    finally:
        with contextlib.suppress(GoogleError):  # the role may not allow it, and sessions expire anyway
            session.call("DELETE")

    # Only a tool's last result counts, since the model often corrects a call that it got wrong.
    reads = {result.tool: result for result in _tool_results(events) if result.is_read}
    has_read = any(not result.error for result in reads.values())
    for result in reads.values():
        # The model may also try a read that the role is meant to refuse, such as list_conversations.
        if result.error and (result.tool in _REQUESTED_TOOLS or not has_read):
            reason = f"(the assistant's tool {result.tool} failed: {result.error[:_MAX_ERROR_LENGTH]})"
            raise GoogleError(403, "TOOL_FAILED", reason)
    if not has_read and not any(event.get("textChunk") for event in events):
        raise GoogleError(403, "EMPTY_TURN", "(how the assistant reports a missing or unreadable app)")
    return has_read


@dataclass(frozen=True)
class _ToolResult:
    tool: str
    error: str  # empty if the call worked

    @property
    def is_read(self) -> bool:
        return self.tool.startswith(("get_", "list_")) and self.tool not in _HOUSEKEEPING_TOOLS


def _tool_results(events: Iterable[Json]) -> Iterator[_ToolResult]:
    """Yield the result of each tool call, including the calls that a script of the assistant's made."""
    tool_of_call = {}
    for event in events:
        if call := event.get("toolCall"):
            # The assistant may call a tool through a wrapper tool. `unwrap` gives the inner tool's name.
            tool, _arguments = unwrap(ToolCall.model_validate(call))
            tool_of_call[call.get("id")] = tool
        if reply := event.get("toolResponse"):
            response = reply.get("response") or {}
            error = response.get("error") or ""
            if not error and response.get("status") == "error":
                error = "no reason given"
            tool = tool_of_call.get(reply.get("id"), reply.get("tool", ""))
            yield _ToolResult(tool, str(error))
            for inner in response.get("rpc_calls") or ():
                if isinstance(inner, dict):
                    status = str(inner.get("status", ""))
                    yield _ToolResult(str(inner.get("tool", "")), status if _FAILED.search(status) else "")
