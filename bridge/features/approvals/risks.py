"""Draws the warnings that tell an approver when customers would get a change at once.

Edits normally go to an app's draft, and reach customers only when a saved version is deployed. That isn't so
if the change is to a deployment itself, or if a deployment serves the draft directly.
"""

from bridge.api import Services, Widget, cards
from bridge.assistant.client import BRIEF_SECONDS
from bridge.base import deadline
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.model.confirmations import StoredConfirmation
from bridge.studio.resources import path_of
from bridge.turn.changes import is_read_only

MAX_NAMED_DEPLOYMENTS = 5
AT_ONCE = "⚠️ Customers get this change at once"
DRAFT_UNKNOWN = (
    "⚠️ I can't tell whether a deployment serves the draft, so customers may get this change at once."
)


def of_confirmation(services: Services, app: str, request: StoredConfirmation) -> list[Widget]:
    """Warn if the change is to a deployment, or to a draft that a deployment serves."""
    tool = request.tool.rpartition("/")[2]
    is_deployment_tool = "deploy" in tool.lower() and not is_read_only(tool)
    if is_deployment_tool or any("deployments" in target.resource.split("/") for target in request.targets):
        return [cards.heading(AT_ONCE, "It changes a deployment.")]
    return of_draft_edit(services, app)


def of_draft_edit(services: Services, app: str) -> list[Widget]:
    """Warn if a deployment serves the app's draft, since customers then get every edit at once."""
    try:
        with deadline.within(BRIEF_SECONDS, services.runtime.now):
            deployments = list(services.studio.deployments(app))
    except (GoogleError, SignInNeeded):
        return [cards.paragraph(DRAFT_UNKNOWN)]
    live = [
        cards.clip(each.display_name or path_of(each.name), 60) for each in deployments if each.serves_draft
    ]
    if live:
        names = ", ".join(cards.first(live, MAX_NAMED_DEPLOYMENTS))
        return [cards.heading(AT_ONCE, f"The draft is served by: {names}.")]
    # `serves_draft` is None for a deployment that doesn't say what it serves.
    if any(each.serves_draft is None for each in deployments):
        return [cards.paragraph(DRAFT_UNKNOWN)]
    return []
