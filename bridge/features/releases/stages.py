"""Chooses the work that a release's timer does in each stage. The two effects settle the other stages."""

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
    """Return the next step for a release whose timer is due. One that still waits for a person expires."""
    release = record.value
    if release.waits_for_a_person:
        return steps.stop(
            f"Nobody decided the {release.noun} for {release.deployment_title}.", "expired", "Expired."
        )
    if release.app not in background.services.settings.release:
        return steps.stop(TURNED_OFF)
    return _STEPS[release.stage](background, record)
