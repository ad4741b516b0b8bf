"""Doctor's checks of the Google Groups in the lists of who may ask and who may approve."""

from functools import partial

from bridge.base.errors import GoogleError
from bridge.cli.checkup.finding import NO_CREDENTIALS, Finding, bad, good, unchecked
from bridge.cli.checkup.setup import Check, Setup
from bridge.cli.deploying.audiences import deployed_list
from bridge.cli.deploying.groups import (
    groups_among,
    how_to_open,
    listed_as_a_person,
    read_group,
    someone_to_ask_about,
)
from bridge.cli.deploying.waiting import api_is_off


def people_checks(setup: Setup) -> list[tuple[str, Check]]:
    """Return the named checks that apply to BRIDGE_ALLOW and BRIDGE_APPROVERS."""
    lists = [deployed_list(setup.variables, setting) for setting in ("BRIDGE_ALLOW", "BRIDGE_APPROVERS")]
    groups = sorted({group for people in lists for group in people.groups})
    emails = {email for people in lists for email in people.emails}
    checks: list[tuple[str, Check]] = [("group", partial(_check_group, group=group)) for group in groups]
    if emails:
        checks.append(("people", partial(_check_plain_addresses, emails=emails)))
    return checks


def _check_group(setup: Setup, group: str) -> Finding:
    if setup.bridge is None:
        return NO_CREDENTIALS
    someone = someone_to_ask_about(setup.deployment.project) if setup.deployment else setup.account
    try:
        read_group(setup.bridge, group, someone)
    except GoogleError as error:
        if error.transient:
            raise
        project = setup.required_settings.project_number
        enable = f"gcloud services enable cloudidentity.googleapis.com --project={project}"
        fix = enable if api_is_off(error) else how_to_open(group, setup.account)
        return bad(f"The bridge can't read {group}, so it refuses its members: {error}", fix)
    return good(f"The bridge can read {group}.")


def _check_plain_addresses(setup: Setup, emails: set[str]) -> Finding:
    """Look for groups that are listed without the `group:` prefix, and so are treated as people.

    The lookup is made as the person who runs doctor if possible, who usually sees more groups than the
    bridge.
    """
    caller = setup.operator or setup.bridge
    if caller is None:
        return NO_CREDENTIALS
    quota_project = setup.required_settings.project_number if setup.operator else ""
    try:
        groups = groups_among(caller, emails, quota_project)
    except GoogleError:
        return unchecked(
            "Telling a group's address from a person's needs the Cloud Identity API, which is off."
        )
    if groups:
        corrected = ", ".join(f"group:{group}" for group in groups)
        return bad(" ".join(map(listed_as_a_person, groups)), f"list {corrected} instead")
    return good("No plain address is a group that can be seen from here.")
