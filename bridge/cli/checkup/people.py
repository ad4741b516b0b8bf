"""The Google Groups in the two lists of people."""

from collections.abc import Callable
from functools import partial

from bridge.base.errors import GoogleError
from bridge.cli.checkup.finding import NO_CREDENTIALS, Finding, bad, good, unchecked
from bridge.cli.checkup.setup import Setup
from bridge.cli.deploying.audiences import deployed_list
from bridge.cli.deploying.groups import groups_among, how_to_open, mistaken, read_group
from bridge.cli.deploying.waiting import api_is_off


def people_checks(setup: Setup) -> list[tuple[str, Callable[[Setup], Finding]]]:
    lists = [deployed_list(setup.variables, setting) for setting in ("BRIDGE_ALLOW", "BRIDGE_APPROVERS")]
    groups, emails = (
        sorted({g for each in lists for g in each.groups}),
        {e for each in lists for e in each.emails},
    )
    checks: list[tuple[str, Callable[[Setup], Finding]]] = [
        ("group", partial(_group, group=g)) for g in groups
    ]
    return [*checks, ("people", partial(_people, emails=emails))] if emails else checks


def _group(setup: Setup, group: str) -> Finding:
    if setup.bridge is None:
        return NO_CREDENTIALS
    try:
        read_group(
            setup.bridge, group, setup.deployment.project.operator if setup.deployment else setup.account
        )
    except GoogleError as error:
        if error.passing:
            raise
        enable = f"gcloud services enable cloudidentity.googleapis.com --project={setup.core.project_number}"
        fix = enable if api_is_off(error) else how_to_open(group, setup.account)
        return bad(f"The bridge can't read {group}, so it refuses its members: {error}", fix)
    return good(f"The bridge can read {group}.")


def _people(setup: Setup, emails: set[str]) -> Finding:
    """A person can usually see more groups than the bridge can."""
    if (caller := setup.operator or setup.bridge) is None:
        return NO_CREDENTIALS
    try:
        found = groups_among(caller, emails, setup.core.project_number if setup.operator else "")
    except GoogleError:
        return unchecked(
            "Telling a group's address from a person's takes the Cloud Identity API, which is off."
        )
    if found:
        return bad(
            " ".join(map(mistaken, found)), f"list {', '.join(f'group:{each}' for each in found)} instead"
        )
    return good("No plain address is a group that can be seen from here.")
