"""Plans the IAM roles of the bridge's service account in a project that holds CX Agent Studio apps.

Google's own roles include access to customers' conversations. Unless --conversations is chosen, deploy grants
custom copies of those roles without that access. An IAM condition can limit a role to particular apps.
"""

from dataclasses import dataclass, field
from functools import partial

from bridge.base.transport import Transport
from bridge.cli.deploying.access import Policy
from bridge.cli.deploying.choices import Choices
from bridge.cli.deploying.custom_roles import PREFIX, CustomRoles
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.roles import (
    CONSUMER_ROLE,
    RELEASE_ROLE,
    SESSIONS_ROLE,
    STUDIO_ROLES,
    TRY_ROLE,
    VIEWER,
    CustomRole,
)
from bridge.cli.deploying.step import DeployStep

OTHER_CHOICES = (
    "You have two other choices. --conversations grants Google's own role, which lets any asker read "
    "customers' conversations and audio. --identity user grants no role, because each person signs in."
)
CANNOT_DELETE_SESSIONS = (
    "/forget removes the bridge's record of a conversation, but may be unable to delete the assistant's copy."
)
_WHOLE_PROJECT = ""  # in place of an app's name, for a grant that has no condition


@dataclass
class RightsPlan:
    """The steps that grant roles to the service account, and those that take roles away."""

    grants: list[DeployStep] = field(default_factory=list)
    revocations: list[DeployStep] = field(default_factory=list)  # taken once the new settings are live
    removes_conversations: bool = False  # the bridge could read customers' conversations until now


@dataclass(frozen=True)
class _Grant:
    role: str | CustomRole
    apps: list[str]  # the apps that the role is limited to, or [_WHOLE_PROJECT]
    otherwise: str = ""  # the advice that is printed if the custom role can't be created
    required: bool = True


def rights_plan(project: Project, operator: Transport, project_id: str, choices: Choices) -> RightsPlan:
    """Compare the bridge's roles in the project `project_id` with those that the choices call for."""
    policy = Policy.of_project(project, project_id)
    account = project.account()
    custom_roles = CustomRoles(project, operator, project_id)
    plan = RightsPlan()
    kept: set[tuple[str, str]] = set()  # each (role, app) that is wanted

    def grant(role: str, apps: list[str]) -> list[DeployStep]:
        kept.update((role, app) for app in apps)
        return [step for app in apps for step in policy.grant(account, role, app=app)]

    wanted = [each for each in _wanted_grants(project, project_id, choices) if each.apps]
    for each in wanted:
        if isinstance(each.role, str):
            plan.grants += grant(each.role, each.apps)
        else:
            give = partial(grant, apps=each.apps)
            plan.grants += custom_roles.steps(
                each.role, give, required=each.required, otherwise=each.otherwise
            )

    # Revoke every other role of a kind that deploy grants. Roles of other kinds are left alone.
    managed_prefixes = ("roles/ces.", f"projects/{project_id}/roles/{PREFIX}", CONSUMER_ROLE)
    for role, app in sorted(policy.roles_of(account) - kept):
        # A custom role that is wanted, but couldn't be read or created, keeps the grants that it has.
        is_still_wanted = role.startswith(tuple(custom_roles.unplanned))
        if role.startswith(managed_prefixes) and not is_still_wanted:
            plan.revocations += policy.revoke(account, role, app=app)
            is_googles_own_role = role.startswith("roles/ces.")
            if is_googles_own_role and wanted and not choices.conversations:
                plan.removes_conversations = True
    return plan


def _wanted_grants(project: Project, project_id: str, choices: Choices) -> list[_Grant]:
    """Return the roles that the bridge needs in the project `project_id`. It needs none if people sign in."""
    apps = [app for app in choices.apps if project.project_id_of(app) == project_id]
    if choices.people_sign_in or not apps:
        return []

    def studio_grant(role: str, where: list[str]) -> _Grant:
        """Grant one of Google's roles or, without --conversations, our narrower copy of that role."""
        return _Grant(role if choices.conversations else STUDIO_ROLES[role], where, OTHER_CHOICES)

    if choices.read_only.intersection(apps):
        # The condition names the apps that may change, and not the read-only ones, so that it fails safe
        # if Google spells a name differently.
        writable = [project.with_project_id(app) for app in apps if app not in choices.read_only]
        grants = [studio_grant(VIEWER, [_WHOLE_PROJECT])]
        grants += [studio_grant(role, writable) for role in choices.roles if role != VIEWER]
    else:
        grants = [studio_grant(role, [_WHOLE_PROJECT]) for role in choices.roles]
    triable = [project.with_project_id(app) for app in apps if app in choices.triable]
    releasable = [project.with_project_id(app) for app in apps if app in choices.release]
    return [
        *grants,
        _Grant(CONSUMER_ROLE, [_WHOLE_PROJECT]),
        _Grant(SESSIONS_ROLE, [_WHOLE_PROJECT], CANNOT_DELETE_SESSIONS, required=False),
        _Grant(TRY_ROLE, triable, "Or pass --try none."),
        _Grant(RELEASE_ROLE, releasable, "Or pass --release none."),
    ]
