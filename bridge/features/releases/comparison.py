"""Compares two versions of an app, or a version and the editable draft, for /release, /rollback and /live.

The versions' content is never stored. It is read from Google whenever a diff is needed.
"""

from collections.abc import Sequence

from bridge import diff
from bridge.api import Services, Widget, cards
from bridge.base.memory import Claim
from bridge.features.releases.state import Release
from bridge.studio.client import Studio
from bridge.studio.versions import AppSnapshot

MAX_HEADLINES = 15
SAME_CONTENT = "The two versions have the same content."
WITHHELD = "The changes themselves aren't shown, since people outside your organization can join this space."


def differences(old: AppSnapshot, new: AppSnapshot) -> list[diff.ResourceDiff]:
    """Return a diff for each resource that differs between two snapshots of an app."""
    return diff.compare_resources(old.resources, new.resources)


def read_differences(studio: Studio, release: Release) -> list[diff.ResourceDiff]:
    """Return what a release would change. Raises GoogleError, SignInNeeded or TooLarge."""
    with Claim() as claim:  # reserves memory for the two versions, which can be large
        return differences(*studio.snapshots(release.app, (release.live.id, release.candidate.id), claim))


def headlines(found: Sequence[diff.ResourceDiff]) -> tuple[str, ...]:
    """Return a line for each of the first changed resources, and one that counts any others."""
    return tuple(cards.first([each.headline for each in found], MAX_HEADLINES))


def is_withheld(services: Services, space: str) -> bool:
    """Return whether diffs must not be posted in this space, because it is open to outsiders."""
    return space in services.settings.external_spaces


def summary(
    services: Services, space: str, found: Sequence[diff.ResourceDiff], room: int
) -> diff.DiffSummary:
    """Draw the differences for a space, in about `room` bytes."""
    if is_withheld(services, space):
        widgets: list[Widget] = [cards.paragraph(*headlines(found), WITHHELD)]
        return diff.DiffSummary(widgets, has_more=False)
    return diff.summarize_resources(found, room)
