"""What Google did, in a form that is safe to publish: statuses and field names, never content or ids."""

import re
from collections.abc import Callable, Iterable
from importlib.metadata import version

from bridge.base.errors import GoogleError
from bridge.base.values import Json

_COLLECTIONS = "projects|apps|spaces|users|threads|messages|streamMessages|assistantSessions"
_IDENTIFYING = (
    (re.compile(r"https?://\S+"), "URL"),
    (re.compile(r"[\w.+-]+@[\w.-]+"), "EMAIL"),
    (re.compile(rf"\b({_COLLECTIONS})/[\w.:-]+"), r"\1/ID"),
    (re.compile(r"\d{6,}|(?=[\w.-]*\d)[\w.-]{20,}"), "ID"),
)


class Report:
    def __init__(self, private: Iterable[str]) -> None:
        self._rows: list[str] = []
        self.last_error: GoogleError | None = None
        self._private = sorted(filter(None, private), key=len, reverse=True)

    def note(self, question: str, seen: object) -> None:
        self._rows.append(f"| {question} | {self._redact(str(seen))} |")

    def attempt(self, question: str, call: Callable[[], Json]) -> Json | None:
        """Notes the call's outcome, and returns its reply unless it failed."""
        try:
            reply = call()
        except GoogleError as error:
            self.last_error = error
            self.note(question, error)
            return None
        self.note(question, f"accepted; fields: {', '.join(sorted(reply)) or 'none'}")
        return reply

    def markdown(self) -> str:
        heading = f"# What Google did for chat-bridge {version('chat-bridge')}"
        return "\n".join([heading, "", "| Question | Observed |", "|---|---|", *self._rows, ""])

    def _redact(self, text: str) -> str:
        for pattern, replacement in _IDENTIFYING:
            text = pattern.sub(replacement, text)
        for name in self._private:
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", "ID", text)
        return " ".join(text.replace("|", "/").split())
