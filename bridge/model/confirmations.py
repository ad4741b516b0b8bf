"""Defines the stored form of a confirmation.

A confirmation is the assistant's request that a person approve a change or answer some questions. The bridge
shows it in Chat as a card with buttons.
"""

from dataclasses import dataclass
from datetime import datetime

from bridge.assistant import events


@dataclass(frozen=True)
class StoredTarget:
    """A resource that the confirmation is about."""

    action: str
    resource: str
    display_name: str


@dataclass(frozen=True)
class StoredConfirmation:
    """A confirmation, as it is kept in the database.

    A feature that shows a confirmation as a card must keep it in a field called `request` of its stored
    value, because relay/state/questions.py reads it from there.
    """

    confirmation_id: str
    tool: str
    context: str
    positive_label: str
    negative_label: str
    expire_time: datetime | None
    targets: tuple[StoredTarget, ...]

    @staticmethod
    def of(sent: events.Confirmation) -> "StoredConfirmation":
        """Return the stored form of a confirmation that the assistant sent."""
        return StoredConfirmation(
            confirmation_id=sent.confirmation_id,
            tool=sent.tool,
            context=sent.context,
            positive_label=sent.positive_label,
            negative_label=sent.negative_label,
            expire_time=sent.expire_time,
            targets=tuple(StoredTarget(t.action, t.resource, t.display_name) for t in sent.targets),
        )
