"""Decides who may use the Chat app, and who may approve a change to a CX Agent Studio app.

An approver is a person in BRIDGE_APPROVERS. Each app also has a `Rule`, which can make the app read-only or
require a "second person": an approver who had no part in asking for the change. The `excluded` parameters
hold the emails of the people who did have a part.

An approval is checked at the click, and again when it takes effect. These functions use only the group
memberships that `services.directory.learn` has cached, so they are safe to call inside a transaction. The
`require_` functions refuse by raising a Refusal.
"""

from collections.abc import Collection

from bridge.api.messages import Refusal
from bridge.api.services import Services
from bridge.base.app_settings import Rule
from bridge.chat import cards

NOT_ALLOWED = "You aren't on the list of people who may use this Chat app. Whoever runs it can add you."
GROUP_UNREAD = (
    "I couldn't check whether you are in a group that may do this, so I have to refuse. Try again shortly. "
    "If it lasts, whoever runs this Chat app can find the cause with chat-bridge doctor."
)
NOT_YOURS = "Only the person who asked, or an approver, can do that."
NOT_YOUR_SESSION = "That conversation runs with someone else's rights, so only they can do that."
NO_APPROVERS = "That needs an approver, and there are none. Whoever runs this Chat app can name some."
NOBODY_APPROVES = (
    "Nobody may approve changes from Chat yet. Whoever runs this Chat app can allow that by setting "
    "BRIDGE_APPROVERS. Until then, make the change in CX Agent Studio."
)
READ_ONLY = "This CX Agent Studio app is read-only in Chat. To change it, open it in CX Agent Studio."
SECOND_PERSON = "This needs a second person: an approver who had no part in asking for it."
NOBODY_LEFT = (
    "This needs a second person, but every approver had a part in asking. "
    "Have someone else ask for it in a new conversation."
)

# The limits on a list of approvers: in a refusal, and in a sentence on a card.
MAX_REFUSAL_CHARACTERS = 2000
MAX_LISTED_CHARACTERS = 600
MAX_LISTED_ENTRIES = 10


def require_certainty(unread_groups: list[str]) -> None:
    """Refuse with "I couldn't check" if the lookup of any group failed, since a failure isn't a "no"."""
    if unread_groups:
        raise Refusal(GROUP_UNREAD, "a group couldn't be read", cards.paragraph(*unread_groups))


def require_allowed(services: Services, email: str) -> None:
    """Refuse unless the person is in BRIDGE_ALLOW."""
    if not services.directory.allows(email):
        require_certainty(services.directory.unchecked_allow_groups(email))
        raise Refusal(NOT_ALLOWED, "the sender is not in BRIDGE_ALLOW, or has no email")


def require_approver(services: Services, email: str) -> None:
    """Refuse unless the person is in BRIDGE_APPROVERS."""
    approvers = services.settings.approvers
    if not approvers:
        raise Refusal(NO_APPROVERS, "BRIDGE_APPROVERS is not set")
    if not services.directory.approves(email):
        require_certainty(services.directory.unchecked_approver_groups(email))
        names = cards.paragraph(cards.clip(", ".join(sorted(approvers.entries)), MAX_REFUSAL_CHARACTERS))
        raise Refusal("Only an approver can do that. The approvers are:", "not in BRIDGE_APPROVERS", names)


def require_may_approve(
    services: Services, app: str, email: str, asker: str, excluded: Collection[str]
) -> None:
    """Refuse unless the app's rule lets the person with `email` approve a change.

    `asker` is the email of the person who asked for the change.
    """
    settings = services.settings
    if app not in settings.app or settings.rule_of(app) is Rule.READ_ONLY:
        raise Refusal(READ_ONLY, "the app is read-only")
    require_allowed(services, email)
    # Where people sign in and no approvers are named, each approves their own changes.
    approves_own_change = services.uses_sign_in and not settings.approvers and email == asker.lower()
    if not approves_own_change:
        require_approver(services, email)
    if settings.rule_of(app) is Rule.SECOND_PERSON and email in excluded:
        raise Refusal(SECOND_PERSON, "the rule needs a second person")


def may_approve(services: Services, app: str, email: str, asker: str, excluded: Collection[str]) -> bool:
    """Return whether `require_may_approve` would pass."""
    try:
        require_may_approve(services, app, email, asker, excluded)
    except Refusal:
        return False
    return True


def why_nobody_approves(services: Services, app: str) -> str:
    """Return the reason why nobody at all may approve a change to the app, or "" if someone may."""
    if services.settings.rule_of(app) is Rule.READ_ONLY:
        return READ_ONLY
    if services.settings.approvers or services.uses_sign_in:
        return ""
    return NOBODY_APPROVES


def who_approves(services: Services, app: str) -> str:
    """Return a sentence or two that say who approves the app's changes in general."""
    if reason := why_nobody_approves(services, app):
        return reason
    approvers = services.settings.approvers.entries
    if not approvers:
        return "Each person approves their own changes."
    sentence = f"Changes are approved by: {_listed(approvers)}."
    if services.settings.rule_of(app) is Rule.SECOND_PERSON:
        return f"{sentence} Each needs a second person, who had no part in asking for it."
    return sentence


def who_can_approve(services: Services, app: str, asker_name: str, excluded: Collection[str]) -> str:
    """Return a short sentence that says who can approve one particular change."""
    if reason := why_nobody_approves(services, app):
        return reason
    approvers = services.settings.approvers.entries
    if has_no_second_person(services, app, excluded):
        return NOBODY_LEFT
    if excluded and services.settings.rule_of(app) is Rule.SECOND_PERSON:
        return f"A second person must approve: {_listed(approvers - set(excluded))}."
    return f"Who can approve: {_listed(approvers) or asker_name}."


def has_no_second_person(services: Services, app: str, excluded: Collection[str]) -> bool:
    """Return whether the app needs a second person, but every approver is in `excluded`."""
    needs_one = bool(excluded) and services.settings.rule_of(app) is Rule.SECOND_PERSON
    return needs_one and services.settings.approvers.entries <= set(excluded)


def _listed(entries: Collection[str]) -> str:
    """Join the first few entries with commas, and clip the text to fit on a card."""
    first_entries = cards.first(sorted(entries), MAX_LISTED_ENTRIES)
    return cards.clip(", ".join(first_entries), MAX_LISTED_CHARACTERS)
