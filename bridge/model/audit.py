"""A line of the audit log. docs/access.md lists the lines that the bridge writes."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class AuditLine:
    """One audited action and its outcome. It must hold no message text and no token."""

    action: str  # the kind of thing that was done, such as "approval"; it is logged as `audit`
    event: str  # the log line's stable name, such as "card_answered"
    outcome: str
    # The CX Agent Studio app. It defaults to the conversation's app, or else to the first configured app.
    app: str = ""
    details: Mapping[str, object] = field(default_factory=dict)

    @property
    def message(self) -> str:
        """The sentence that a log viewer shows."""
        return f"{self.action.capitalize()}: {self.outcome}."

    def fields(self, who: Mapping[str, object], default_app: str) -> dict[str, object]:
        """Return the line's structured log fields.

        `who` holds the fields that identify the person. A key in `details` overrides the same key there.
        """
        app = self.app or default_app
        return {"audit": self.action, **who, "app": app, "outcome": self.outcome, **self.details}
