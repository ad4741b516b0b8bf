"""Defines what is stored for an approval card, and for a request to review one.

An approval card is the Chat message on which people approve or decline a change. The assistant asks for it
with a *confirmation*, which names a tool and may have a *context* (the assistant's own description of the
change) and *targets* (the affected resources).
"""

from dataclasses import dataclass
from typing import Annotated

from bridge.api import Record, Scope, State, cards
from bridge.api.transaction import Decision
from bridge.assistant.names import app_of
from bridge.base.values import stored_as
from bridge.model.confirmations import StoredConfirmation
from bridge.turn.changes import is_write
from bridge.turn.resources import words

SUBJECT_CHARACTERS = 140


@dataclass(frozen=True)
class Approval:
    """A change that the assistant asks to make."""

    request: StoredConfirmation
    action: str  # the tool, in plain words
    excluded: Annotated[tuple[str, ...], stored_as("barred")] = ()  # emails of all who had a part in asking
    reviewers: tuple[str, ...] = ()  # emails of those who were asked to review it
    spelt_out: bool = False  # the assistant described the edit above this card, after "Show the change"

    @property
    def deed(self) -> str:
        """What the tool does, such as "Update the agent".

        It comes from the tool's name, so the assistant can't word it misleadingly.
        """
        tool = cards.clip(self.request.tool.rpartition("/")[2], 80)  # such as "update_agent"
        verb, _, thing = words(tool).partition(" ")
        if is_write(self.request.tool) and thing:
            return f"{verb.capitalize()} the {thing}"
        return self.action

    @property
    def targets(self) -> list[str]:
        """A line for each resource that the change is about."""
        lines = (f"{t.action.capitalize()} {t.display_name or t.resource}" for t in self.request.targets)
        return [cards.clip(line, 120) for line in lines]

    @property
    def subject(self) -> str:
        """What is being decided, in one line and in the most specific words that we have."""
        only_target = self.targets[0] if len(self.targets) == 1 else ""
        return cards.clip(self.request.context, SUBJECT_CHARACTERS) or only_target or self.deed


@dataclass(frozen=True)
class ReviewRequest:
    """A message that mentions approvers, to ask them to review a card."""

    by: str  # the name of the person who requested the review
    tags: tuple[str, ...]  # the attribute of each approver's <chat-user> tag


APPROVAL = State("approval", Approval, Scope.SESSION)
REVIEW_REQUEST = State("review", ReviewRequest, Scope.SPACE)


def decision_of(card: Record[Approval]) -> Decision:
    """Return what an approval card asks an approver to decide."""
    approval, subject = card.value, card.value.subject
    # Without a context, two cards for the same tool would look alike, so quote the person's request.
    if not approval.request.context and card.details.request:
        subject += f" (“{cards.clip(card.details.request, 80)}”)"
    return Decision(subject, app_of(card.session), approval.excluded, approval.reviewers)
