"""Defines HTTP requests, replies and errors as plain values, so that the fakes can run without a socket."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

Json = dict[str, Any]
Clock = Callable[[], float]

# Why a call failed. "earned": the client broke a rule. "injected": a test asked for the failure.
# "circumstance": even a correct client can get this error, for example because a thread was deleted.
Cause = Literal["earned", "injected", "circumstance"]

_STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


@dataclass(frozen=True, slots=True)
class Request:
    """An HTTP request to a fake."""

    method: str
    path: str
    query: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)  # lower-case keys
    body: Any = None  # parsed JSON; for an upload, bytes or an iterator of them
    repeated: dict[str, list[str]] = field(default_factory=dict)  # query parameters given more than once
    numbered_enums: bool = False  # whether enums are sent as numbers, as Google's generated clients do

    def values(self, name: str) -> list[str]:
        """Return every value that was given for a query parameter."""
        if name in self.repeated:
            return self.repeated[name]
        return [self.query[name]] if name in self.query else []


@dataclass(frozen=True, slots=True)
class Reply:
    """A fake's answer to a request."""

    status: int
    body: Json | str
    lost: bool = False  # if true, the server drops the connection and sends nothing
    headers: dict[str, str] = field(default_factory=dict)
    chunks: Iterator[bytes] | None = None  # a download, in place of the body


class Refusal(Exception):
    """An error that a fake raises, and that the client receives in Google's error format."""

    def __init__(
        self, code: int, message: str, status: str = "", *, cause: Cause = "earned", html: bool = False
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status or _STATUS_NAMES.get(code, "UNKNOWN")
        self.cause = cause
        self.html = html

    def reply(self) -> Reply:
        """Return the error as a reply: JSON, or an HTML page such as Google's front end sends."""
        if self.html:
            return Reply(self.code, f"<!DOCTYPE html><title>Error {self.code}</title><p>{self.message}")
        return Reply(
            self.code, {"error": {"code": self.code, "message": self.message, "status": self.status}}
        )


def timestamp(seconds: float) -> str:
    """Format seconds since 1970 as an RFC 3339 time in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    """Parse an RFC 3339 time, or raise a 400 `Refusal`."""
    try:
        # fromisoformat accepts more forms than RFC 3339 does, so first require one like 2026-01-31T09:30:00Z.
        if re.fullmatch(r"[\d-]{10}T[\d:]{8}(\.\d{1,9})?(Z|[+-]\d\d:\d\d)", text):
            return datetime.fromisoformat(text)
    except ValueError:
        pass
    raise Refusal(400, f"{text!r} is not a time as in RFC 3339.")
