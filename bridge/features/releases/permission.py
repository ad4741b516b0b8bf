"""Checks who may propose a release of an app to customers, and who may approve it.

An app's approval rule can require a *second person*: an approver other than the one who proposed the release.
Each `require_` function raises a `Refusal`, whose text is shown to the person.
"""

from bridge.api import Refusal, Services, cards, policy
from bridge.features.releases.state import Release

TURNED_OFF = (
    "Releasing from Chat is turned off for this app. You can still see what customers get with /live."
)
NO_SECOND_PERSON = (
    "A release of this app needs a second person, and no approver but you could be that. "
    "Have someone else type /release, and then you can approve it."
)


def require_releasable(services: Services, app: str) -> None:
    """Refuse unless the app is in BRIDGE_RELEASE, and someone could approve."""
    if app not in services.settings.release:
        app_id = app.rpartition("/")[2]
        how = (
            f"Whoever runs this Chat app can turn it on with chat-bridge deploy --release {app_id}, or by "
            f"adding {app_id} to BRIDGE_RELEASE."
        )
        raise Refusal(TURNED_OFF, "not in BRIDGE_RELEASE", cards.paragraph(how))
    if reason := policy.why_nobody_approves(services, app):
        raise Refusal(reason, "nobody may approve")


def require_second_person(services: Services, app: str, proposer: str) -> None:
    """Refuse a release that nobody could approve, before it saves a version and runs the evaluations."""
    if policy.has_no_second_person(services, app, [proposer]):
        raise Refusal(NO_SECOND_PERSON, "nobody could be the second person")


def excluded_from(release: Release) -> tuple[str, ...]:
    """Return the emails of those who can't be the second person.

    A rollback excludes nobody, since customers have had its version before.
    """
    return () if release.is_rollback else (release.proposer.email,)


def require_may_decide(services: Services, release: Release, email: str) -> None:
    """Refuse unless the app may be released from Chat, and this person may approve the release."""
    require_releasable(services, release.app)
    policy.require_may_approve(services, release.app, email, release.proposer.email, excluded_from(release))
