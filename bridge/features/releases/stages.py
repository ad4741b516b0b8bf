"""Chooses what the timer of a release or a rollback does next, according to the release's stage.

The stages RUN_SENT and PATCH_SENT aren't listed here. In those, a call to Google has an unknown outcome, and
the timer runs `evaluating.find_run` or `switching.read_back` in place of `next_step`.
"""

from bridge.api import Background, Record, TimerStep
from bridge.features.releases import evaluating, preparing, steps, switching
from bridge.features.releases.permission import TURNED_OFF
from bridge.features.releases.state import Release, ReleaseStage

_STEPS = {
    ReleaseStage.CHOOSING: preparing.choose_version,
    ReleaseStage.COMPARING: preparing.compare,
    ReleaseStage.STARTING_RUN: evaluating.start,
    ReleaseStage.RUNNING: evaluating.follow,
    ReleaseStage.APPROVED: switching.switch,
}


def next_step(background: Background, record: Record[Release]) -> TimerStep[Release]:
    """Return the next step for a release whose timer is due. If it is waiting for a person, it expires."""
    release = record.value
    if release.waits_for_a_person:
        return steps.stop(
            f"Nobody decided the {release.noun} for {release.deployment_title}.", "expired", "Expired."
        )
    if release.app not in background.services.settings.release:
        return steps.stop(TURNED_OFF)
    # The release's steps would still act as its proposer, whose credentials are no longer used.
    if release.proposer.owner and not background.services.uses_sign_in:
        return steps.stop(f"Sign-in has been turned off since it began. Use /{release.noun} again.")
    return _STEPS[release.stage](background, record)
