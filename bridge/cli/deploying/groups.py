"""Checks that the bridge can read each listed Google Group, and that no group is listed as a person.

The groups are those in --allow and --approvers, written as group:EMAIL. `bridge` calls Google as the bridge's
service account. The *operator* is the person who runs the command.
"""

from collections.abc import Iterable
from functools import partial

from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.cli.deploying.access import is_person
from bridge.cli.deploying.callers import Callers
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.waiting import NEW_RIGHTS, api_is_off, once_enabled, with_retries
from bridge.identity.directory import API


def how_to_open(group: str, account: str) -> str:
    """Return the advice for a group that the account may not read."""
    return (
        f"check the address. Then have an owner of {group} add {account} to it, and let its members see each "
        "other; or have a Workspace administrator give that account the role Groups Reader"
    )


def read_group(bridge: Transport, group: str, person: str) -> None:
    """Ask whether the person is in the group, as the bridge would. Raises GoogleError if it may not ask."""
    group_name = _get(bridge, "groups:lookup", {"groupKey.id": group})["name"]
    memberships = f"{group_name}/memberships"
    try:
        _get(bridge, f"{memberships}:lookup", {"memberKey.id": person})
    except GoogleError as error:
        if error.code == 403:  # this may be how Google says "not a member", so ask another way
            _get(
                bridge, f"{memberships}:checkTransitiveMembership", {"query": f"member_key_id == '{person}'"}
            )
        elif error.code != 404:  # a 404 means "not a member", so the group could be read
            raise


def someone_to_ask_about(project: Project) -> str:
    """Return an email for a test lookup: the operator's or, if that is not a person, the bridge's."""
    return project.operator if is_person(project.operator) else project.account()


def groups_among(caller: Transport, emails: Iterable[str], quota_project: str = "") -> list[str]:
    """Return the emails that are groups visible to the caller. Raises GoogleError if the API is off."""
    found = []
    for email in sorted(emails):
        try:
            _get(caller, "groups:lookup", {"groupKey.id": email}, quota_project)
            found.append(email)
        except GoogleError as error:
            if api_is_off(error):
                raise
    return found


def listed_as_a_person(group: str) -> str:
    """Return the warning for a group whose address is listed as if it were a person's."""
    return f"{group} is a group, so as a plain address it lets none of its members in."


def note_mistaken_groups(project: Project, callers: Callers, emails: Iterable[str]) -> None:
    """Add a warning to the plan for each of these emails that turns out to be a group."""
    if "cloudidentity" not in project.apis:
        return  # deploy makes the plan again after it has enabled this API
    try:
        for group in once_enabled(partial(groups_among, callers.operator, emails, project.number)):
            project.preflight.note(f"{listed_as_a_person(group)} Write it as group:{group}")
    except GoogleError as error:
        project.preflight.note(f"Not checked: whether a listed address is a group. Google answered {error}")


def group_step(project: Project, callers: Callers, group: str, *, is_new: bool) -> DeployStep:
    """Return the deploy step that checks that the bridge can read one group.

    An unreadable group stops the deploy only if it is newly listed. Otherwise an outage of the groups API
    could block an urgent deploy, such as one that removes someone's access.
    """
    account = project.account()

    def check() -> None:
        try:
            bridge = with_retries(
                partial(callers.as_account, account), lambda _: NEW_RIGHTS if project.has_new_rights else None
            )
            once_enabled(partial(read_group, bridge, group, someone_to_ask_about(project)))
        except GoogleError as error:
            fix = "try again" if error.transient else how_to_open(group, account)
            text = f"The bridge can't read {group}, so it refuses its members: {error}\nTo fix that, {fix}."
            if is_new:
                raise Problem(text) from None
            print(text)

    return DeployStep(f"Check that the bridge can read the group {group}", check)


def _get(caller: Transport, path: str, query: dict[str, str], quota_project: str = "") -> Json:
    headers = {"x-goog-user-project": quota_project} if quota_project else {}
    return caller.call(Call("GET", f"{API}/{path}", query=query, headers=headers))
