"""What is stored for an approval card, and for a request to review one."""

from dataclasses import dataclass
from typing import Annotated

from bridge.api import Record, Scope, State
from bridge.api.transaction import Decision
from bridge.assistant.names import app_of
from bridge.base.values import stored_as
from bridge.model.confirmations import StoredConfirmation


@dataclass(frozen=True)
class Approval:
    """A change that the assistant asks to make."""

    request: StoredConfirmation
    action: str  # the tool, in plain words
    excluded: Annotated[tuple[str, ...], stored_as("barred")] = ()  # emails of all who had a part in asking
    reviewers: tuple[str, ...] = ()  # emails of those who were asked to review it
    spelt_out: bool = False  # the turn that raised it described the edit, after Show the change


@dataclass(frozen=True)
class ReviewRequest:
    """A message that mentions approvers, to call them to a card."""

    by: str  # a name
    tags: tuple[str, ...]  # the attribute of each approver's <chat-user> tag


APPROVAL = State("approval", Approval, Scope.SESSION)
REVIEW_REQUEST = State("review", ReviewRequest, Scope.SPACE)


def decision_of(card: Record[Approval]) -> Decision:
    """Return what an approval card asks an approver to decide."""
    return Decision(card.value.action, app_of(card.session), card.value.excluded, card.value.reviewers)
