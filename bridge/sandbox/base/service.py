"""Defines `Service`, the base class of every fake Google API in the sandbox.

A service routes each request, checks its access token, injects any failure that a test asked for, and records
the call. To answer with an error, a fake raises `Refusal`. A refusal's cause is "earned" if the client broke
a rule of the API, "injected" if a test asked for the failure, and "circumstance" if even a correct client
could get that error.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from bridge.sandbox.base.wire import Cause, Clock, Refusal, Reply, Request

Streamed = TypeVar("Streamed")

CLOUD_SCOPE = "https://www.googleapis.com/auth/cloud-platform"

_STANDARD_PARAMETERS = frozenset({"alt", "prettyPrint", "fields", "quotaUser", "$.xgafv"})


class Route(NamedTuple):
    """One method of an API: its name in tests, its HTTP verb and path, and its query parameters."""

    name: str
    verb: str
    path: re.Pattern[str]  # the first group captures the resource, such as a space, session or bucket
    parameters: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Caller:
    """The account that an access token belongs to, and the token's scopes."""

    email: str
    scopes: frozenset[str]


# Returns the caller that a bearer token belongs to, or raises a Refusal.
TokenCheck = Callable[[str], Caller]


@dataclass(frozen=True)
class Fault:
    """A failure that a test asks for.

    With no `status`, the connection is dropped. With `applied`, the call takes effect before it fails.
    """

    status: int | None
    applied: bool = False


LOST_REPLY = Fault(None, applied=True)


@dataclass(slots=True)
class Call:
    """The record of one request to a fake, and of its outcome."""

    time: float
    method: str
    space: str  # the resource in the path: a Chat space, or in other APIs a session, bucket and so on
    request: Request
    status: int = 200
    cause: Cause | None = None
    reason: str = ""
    applied: bool = False  # whether the call took effect, even if the client got an error
    lost: bool = False  # the connection was dropped without a reply
    next_token: str = ""  # the chunk token that a call on a Chat stream returned
    caller: str = "bridge@sandbox.iam.gserviceaccount.com"
    scopes: frozenset[str] = frozenset({CLOUD_SCOPE})

    def __str__(self) -> str:
        return f"{self.method} {self.space}: {self.status} {self.reason}".rstrip()


class Service(Generic[Streamed]):
    """A fake of one Google API.

    A subclass lists its `routes` and `scopes`, and implements `_apply`. `Streamed` is the type that it
    returns in place of a `Reply` for a streaming method, or `Never` if it has none.
    """

    routes: ClassVar[Sequence[Route]]
    scopes: ClassVar[frozenset[str]]  # a token needs at least one of these OAuth scopes

    def __init__(self, clock: Clock, check_token: TokenCheck | None) -> None:
        self.clock = clock
        self.calls: list[Call] = []
        # A test's hook, which gets each call's method and request and may return a failure.
        self.fault: Callable[[str, Request], Fault | None] | None = None
        # A replay's hook, which may return a recorded reply to use in place of the fake's own.
        self.recorded: Callable[[Call], Reply | None] = lambda call: None
        self._check_token = check_token
        self._queued_faults: dict[str, list[Fault]] = {}

    @property
    def refusals(self) -> list[Call]:
        """The calls that broke a rule. A correct client leaves this empty."""
        return [call for call in self.calls if call.cause == "earned"]

    def fail_next(self, method: str, status: int | None, applied: bool = False, times: int = 1) -> None:
        """Make the next calls of a method fail with this HTTP status, or drop the connection for None."""
        names = [route.name for route in self.routes]
        if method not in names:
            raise ValueError(f"No method {method!r}; choose from {', '.join(names)}")
        self._queued_faults.setdefault(method, []).extend([Fault(status, applied)] * times)

    def lose_next_reply(self, method: str, times: int = 1) -> None:
        """Let the next calls of a method take effect, but drop the connection before the reply."""
        self.fail_next(method, None, applied=True, times=times)

    def handle(self, request: Request) -> Reply | Streamed:
        """Answer a request, and record it in `calls`."""
        call = Call(self.clock(), method="unknown", space="", request=request)
        self.calls.append(call)
        try:
            route, match = self._route(request)
            call.method, call.space = route.name, match[1]
            self._authorise(call)
            if unknown := request.query.keys() - route.parameters - _STANDARD_PARAMETERS:
                raise Refusal(400, f"Unknown query parameter {min(unknown)!r}.")
        except Refusal as refusal:
            return self._refuse(call, refusal)
        fault = self._next_fault(call)
        return self._fail(call, match, fault) if fault else self._attempt(call, match)

    def _apply(self, call: Call, path: re.Match[str]) -> Reply | Streamed:
        """Carry out an authorised call, or raise a `Refusal`."""
        raise NotImplementedError

    def _after_fault(self, call: Call, path: re.Match[str], unsent: Reply | Streamed | None) -> None:
        """Let a subclass react to an injected failure.

        `unsent` is the result that the client will never see, or None if the call was not carried out.
        """

    def _next_fault(self, call: Call) -> Fault | None:
        if queued := self._queued_faults.get(call.method):
            return queued.pop(0)
        return self.fault(call.method, call.request) if self.fault else None

    def _route(self, request: Request) -> tuple[Route, re.Match[str]]:
        for route in self.routes:
            if route.verb == request.method and (match := route.path.fullmatch(request.path)):
                return route, match
        raise Refusal(404, f"No method at {request.method} {request.path}.")

    def _authorise(self, call: Call) -> None:
        if self._check_token is None:
            return
        scheme, _, token = call.request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Refusal(401, "The request has no bearer token.")
        caller = self._check_token(token)
        if not caller.scopes & self.scopes:
            raise Refusal(403, f"ACCESS_TOKEN_SCOPE_INSUFFICIENT: needs {' or '.join(sorted(self.scopes))}.")
        call.caller, call.scopes = caller.email, caller.scopes

    def _attempt(self, call: Call, path: re.Match[str]) -> Reply | Streamed:
        """Carry out a call, or use a recorded reply if there is one. A `Refusal` becomes an error reply."""
        try:
            result = self.recorded(call) or self._apply(call, path)
        except Refusal as refusal:
            return self._refuse(call, refusal)
        call.applied = True
        return result

    def _fail(self, call: Call, path: re.Match[str], fault: Fault) -> Reply:
        """Answer with an injected failure, after carrying out the call if `fault.applied` is set."""
        unsent = self._attempt(call, path) if fault.applied else None
        self._after_fault(call, path, unsent)
        is_html = fault.status == 502  # a 502 comes from Google's front end, as an HTML page
        failure = Refusal(fault.status or 503, "Injected failure.", cause="injected", html=is_html)
        call.lost = fault.status is None
        # A broken rule stays on record even when a fault hides the refusal from the client.
        if call.cause != "earned":
            self._refuse(call, failure)
        return Reply(failure.code, body="", lost=True) if call.lost else self._error(failure)

    def _refuse(self, call: Call, refusal: Refusal) -> Reply:
        call.status, call.cause, call.reason = refusal.code, refusal.cause, refusal.message
        return self._error(refusal)

    def _error(self, refusal: Refusal) -> Reply:
        return refusal.reply()


def switch_choices(switches: type) -> dict[str, tuple[object, ...]]:
    """Return the allowed values of each `Literal` field in a fake's options class, such as `ChatSwitches`."""
    hints = get_type_hints(switches)
    return {name: get_args(hint) for name, hint in hints.items() if get_origin(hint) is Literal}
