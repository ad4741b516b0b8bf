"""A confirmation: the assistant's request for an approval or for answers, in the form that we store."""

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
    """The assistant's request for an approval or for answers.

    The value of a card that answers one keeps it in a field called `request`.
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
