"""The report that doctor --live writes about Google's behaviour. It omits content and ids, for sharing."""

import re
from collections.abc import Callable, Iterable
from importlib.metadata import version

from bridge.base.errors import GoogleError
from bridge.base.values import Json

_COLLECTIONS = "projects|apps|spaces|users|threads|messages|streamMessages|assistantSessions"
# Patterns to redact, with their replacements. The last matches long numbers, and long words with a digit.
_IDENTIFYING = (
    (re.compile(r"https?://\S+"), "URL"),
    (re.compile(r"[\w.+-]+@[\w.-]+"), "EMAIL"),
    (re.compile(rf"\b({_COLLECTIONS})/[\w.:-]+"), r"\1/ID"),
    (re.compile(r"\d{6,}|(?=[\w.-]*\d)[\w.-]{20,}"), "ID"),
)


class Report:
    """A table of questions and observations. `private_names` are redacted wherever an error quotes them."""

    def __init__(self, private_names: Iterable[str]) -> None:
        self._rows: list[str] = []
        self.last_error: GoogleError | None = None
        self._private = sorted(filter(None, private_names), key=len, reverse=True)

    def note(self, question: str, seen: object) -> None:
        """Add a row with a question and the redacted observation."""
        self._rows.append(f"| {question} | {self._redact(str(seen))} |")

    def attempt(self, question: str, call: Callable[[], Json]) -> Json | None:
        """Make the call and note its outcome. Return its reply, or None if it failed."""
        try:
            reply = call()
        except GoogleError as error:
            self.last_error = error
            self.note(question, error)
            return None
        self.note(question, f"accepted; fields: {', '.join(sorted(reply)) or 'none'}")
        return reply

    def markdown(self) -> str:
        """Return the report as a Markdown table of questions and observations."""
        heading = f"# What Google did for chat-bridge {version('chat-bridge')}"
        return "\n".join([heading, "", "| Question | Observed |", "|---|---|", *self._rows, ""])

    def _redact(self, text: str) -> str:
        for pattern, replacement in _IDENTIFYING:
            text = pattern.sub(replacement, text)
        for name in self._private:
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", "ID", text)
        return " ".join(text.replace("|", "/").split())
