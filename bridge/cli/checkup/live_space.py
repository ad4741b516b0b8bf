"""The space in which doctor --live writes. It records each call, and remembers what must be deleted."""

import uuid

from bridge.base.errors import GoogleError
from bridge.base.runtime import Runtime
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.chat.client import API, MARKDOWN, is_restriction
from bridge.cli.checkup.finding import TRY_AGAIN, Finding, bad
from bridge.cli.checkup.report import Report

_PAUSE_SECONDS = 1.1  # a space takes one write a second
_LIFT_RESTRICTION = (
    "an administrator must allow the app in the Admin console: turn on Chat apps under Apps > Google "
    "Workspace > Google Chat, and add this app to the Marketplace allowlist if there is one"
)


class LiveSpace:
    """Makes calls to Chat in one real space, and records their outcomes in the report.

    `question` is the label under which the report lists a call's outcome. A call that fails returns None.
    """

    def __init__(self, bridge: Transport, name: str, report: Report) -> None:
        self._bridge = bridge
        self.name = name
        self.report = report
        self.to_delete: list[str] = []  # the messages, and streamed messages in progress, that we created

    @property
    def last_error(self) -> GoogleError | None:
        """The error of the most recent call that failed, if any."""
        return self.report.last_error

    def call(
        self, question: str, method: str, path: str, body: Json | None = None, **query: str
    ) -> Json | None:
        if method != "GET":
            Runtime().sleep(_PAUSE_SECONDS)
        call = Call(method, f"{API}/{path}", body, query)
        return self.report.attempt(f"Chat: {question}", lambda: self._bridge.call(call))

    def post(self, question: str, message: Json) -> str | None:
        """Create a message and return its name."""
        message_id = f"client-doctor-{uuid.uuid4().hex}"
        messages = f"{self.name}/messages"
        created = self.call(question, "POST", messages, {**message, **MARKDOWN}, messageId=message_id)
        if created is None:
            # After an error such as a timeout, it isn't certain that the call failed: the message may exist.
            if self.last_error and not self.last_error.certain:
                self.to_delete.append(f"{messages}/{message_id}")
            return None
        self.to_delete.append(created["name"])
        return str(created["name"])

    def open_stream(self, question: str, anchor: str) -> Json | None:
        """Start a streamed message in reply to the message `anchor`."""
        body = {"referencedMessage": anchor, "progressText": "Testing", **MARKDOWN}
        if stream := self.call(question, "POST", f"{self.name}/streamMessages", body):
            self.to_delete.append(stream["name"])
        return stream or None

    def delete(self, name: str) -> bool:
        """Delete a message or a stream, and return whether that succeeded."""
        kind = "stream" if "/streamMessages/" in name else "message"
        deleted = self.call(f"delete a {kind}", "DELETE", name) is not None
        if deleted or (self.last_error and self.last_error.code == 404):
            self.to_delete.remove(name)
        return deleted

    def clean_up(self) -> None:
        """Delete everything that the checks wrote to the space, newest first."""
        for name in reversed(self.to_delete.copy()):
            self.delete(name)

    def failure(self, action: str, fix: str = TRY_AGAIN) -> Finding:
        """Return a failed finding for the last error. `action` completes "The app could not …"."""
        if self.last_error and is_restriction(self.last_error):
            text = f"A Workspace administrator restricts this app, so it can't {action} or answer anyone"
            return bad(f"{text}: {self.last_error}", _LIFT_RESTRICTION)
        return bad(f"The app could not {action}: {self.last_error}", fix)
