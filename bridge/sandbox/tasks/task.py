"""Defines a task of the fake Cloud Tasks and its delivery attempts, and validates new tasks."""

import re
from base64 import b64decode
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal
from urllib.parse import urlsplit

from bridge.sandbox.base.wire import Json, Refusal, timestamp

TASK_BYTES = 100_000
SCHEDULE_SECONDS = 30 * 86400

_DURATION = re.compile(r"([0-9]+(\.[0-9]{1,9})?)s")


@dataclass(eq=False)
class Task:
    """An HTTP request that the queue sends until it succeeds or runs out of attempts."""

    name: str
    url: str
    method: str
    headers: dict[str, str]
    body: bytes
    oidc: Json  # empty for a task without a token
    created: float
    scheduled: float
    deadline: float  # seconds for each attempt
    state: Literal["pending", "done", "dropped"] = "pending"  # "dropped": out of attempts
    ended: float | None = None
    attempts: list["Attempt"] = field(default_factory=list)

    @classmethod
    def parse(cls, name: str, task: Json, now: float) -> "Task":
        """Build a task from the JSON of a create call, or raise a `Refusal` if Google would refuse it."""
        if unsupported := task.keys() & {"appEngineHttpRequest", "retryConfig"}:
            raise Refusal(501, f"The sandbox does not imitate a task's {min(unsupported)}.")
        http = task.get("httpRequest", {})
        url = http.get("url", "")
        method = http.get("httpMethod", "POST")
        oidc = http.get("oidcToken", {})
        if not url.startswith("https://" if oidc else ("http://", "https://")):
            raise Refusal(400, "httpRequest.url must start with https://, or http:// if there is no token.")
        if "oauthToken" in http:
            raise Refusal(400, "An oauthToken is only for calling Google's own APIs.")
        body = _parse_body(http.get("body", ""))
        if body and method not in ("POST", "PUT", "PATCH"):
            raise Refusal(400, f"A {method} task cannot have a body.")
        scheduled = _parse_schedule(task.get("scheduleTime"), now)
        deadline = _parse_deadline(task.get("dispatchDeadline", "600s"))
        return cls(name, url, method, http.get("headers", {}), body, oidc, now, scheduled, deadline)

    @property
    def path(self) -> str:
        """The path of the task's URL, with its query if it has one."""
        url = urlsplit(self.url)
        path = url.path or "/"
        return f"{path}?{url.query}" if url.query else path

    def resource(self) -> Json:
        """Return the task as the API does."""
        return {
            "name": self.name,
            "httpRequest": {"url": self.url, "httpMethod": self.method},
            "createTime": timestamp(int(self.created)),
            "scheduleTime": timestamp(self.scheduled),
            "dispatchDeadline": f"{self.deadline:g}s",
            "view": "BASIC",
        }


@dataclass(eq=False)
class Attempt:
    """One delivery of a task."""

    task: Task = field(repr=False)
    headers: dict[str, str]  # the task's own, Google's, and the token
    started: float
    deadline: float  # when the queue stops waiting for a reply
    ended: float | None = None
    status: int | None = None  # None if no reply came in time


def _parse_body(text: str) -> bytes:
    try:
        padding = "=" * (-len(text) % 4)  # Google accepts base64 that is unpadded or URL-safe
        body = b64decode(text + padding, altchars=b"-_", validate=True)
    except ValueError:
        raise Refusal(400, "httpRequest.body must be base64.") from None
    if len(body) > TASK_BYTES:
        raise Refusal(400, f"A task has at most {TASK_BYTES} bytes.")
    return body


def _parse_schedule(text: str | None, now: float) -> float:
    if text is None:
        return now
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        time = None
    if time is None or time.tzinfo is None or "T" not in text:
        raise Refusal(400, "scheduleTime must be an RFC 3339 time with a zone.")
    if time.timestamp() > now + SCHEDULE_SECONDS:
        raise Refusal(400, "scheduleTime must be within 30 days.")
    return max(now, time.timestamp())


def _parse_deadline(text: str) -> float:
    match = _DURATION.fullmatch(text)
    if not match or not 15 <= float(match[1]) <= 1800:
        raise Refusal(400, "dispatchDeadline must be from 15s to 1800s.")
    return float(match[1])
