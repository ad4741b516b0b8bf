"""Doctor's checks that the bridge has the permissions for Undo, /forget, /try and /release.

They ask IAM, since CX Agent Studio has no dry run for a write. The caller whose permissions are checked is
`setup.asker`: the bridge's service account or, if people sign in, the person who runs doctor (the
*operator*).
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from bridge.base.app_settings import Rule, read_rules
from bridge.base.errors import GoogleError, SetupError
from bridge.base.transport import Transport
from bridge.cli.checkup.finding import NO_CREDENTIALS, Finding, bad, good, unchecked
from bridge.cli.checkup.setup import Check, Setup
from bridge.cli.deploying.access import Policy
from bridge.cli.deploying.app_names import project_in
from bridge.cli.deploying.callers import permitted
from bridge.cli.deploying.custom_roles import list_custom_roles
from bridge.cli.deploying.environment import ROLE
from bridge.cli.deploying.rights import CANNOT_DELETE_SESSIONS
from bridge.cli.deploying.roles import RELEASE_ROLE, STUDIO_ROLES, TRY_ROLE, CustomRole

# The kinds of resource that the Undo button can change back, each with the smallest Google role that allows
# it.
_ROLE_TO_PATCH = {
    "apps": "appEditor",
    "agents": "agentEditor",
    "examples": "agentEditor",
    "tools": "toolsEditor",
    "toolsets": "toolsEditor",
    "guardrails": "guardrailsEditor",
}
_DELETE_SESSIONS = "ces.assistantSessions.delete"
_HIDDEN_BY_A_CONDITION = "A role that an IAM condition limits may not show here."


@dataclass(frozen=True)
class _Rights:
    held: set[str]
    complete: bool  # False if a conditional role that we couldn't evaluate may grant more


def rights_checks(setup: Setup, app: str) -> list[tuple[str, Check]]:
    """Return the checks for one app, including those of the features that are turned on for it."""
    checks: list[tuple[str, Callable[[Setup, Transport, str], Finding]]] = [
        ("undo", _check_undo),
        ("forget", _check_forget),
    ]
    try:
        settings = setup.read("BRIDGE_TRY", "BRIDGE_RELEASE")
    except SetupError:
        pass  # the settings check has already reported the invalid value
    else:
        if app in settings.triable:
            roles = "client"  # Google's roles that do the same, without the first "roles/ces."
            checks.append(("try", partial(_check_role, TRY_ROLE, "run tests with /try on", roles)))
        if app in settings.release:
            roles = "appEditor and roles/ces.deploymentEditor"
            checks.append(("release", partial(_check_role, RELEASE_ROLE, "release and roll back", roles)))
    return [(name, partial(_run, check, app)) for name, check in checks]


def _run(check: Callable[[Setup, Transport, str], Finding], app: str, setup: Setup) -> Finding:
    """Run one check. An error from Google makes the finding "skip" and not a failure."""
    caller = setup.asker
    if caller is None:
        return NO_CREDENTIALS
    try:
        return check(setup, caller, app)
    except (GoogleError, ValueError) as error:
        return unchecked(f"The rights on {app} can't be checked: {error}")


def _rights_on(setup: Setup, caller: Transport, app: str, permissions: Iterable[str]) -> _Rights:
    """Return which of the permissions the caller has on the app.

    IAM's permission test covers only the whole project. Roles that a condition limits to this app are found
    by reading the project's IAM policy as the operator.
    """
    wanted = set(permissions)
    held = permitted(caller, project_in(app), wanted)
    # Only the account of a deployed bridge has roles that deploy may have limited to one app.
    if held == wanted or setup.people_sign_in or not setup.deployment:
        return _Rights(held, complete=held == wanted)
    project = setup.deployment.project
    project_id = project.project_id_of(app)
    policy = Policy.of_project(project, project_id)
    limited = {
        role for role, where in policy.roles_of(setup.account) if where == project.with_project_id(app)
    }
    for role in limited & STUDIO_ROLES.keys():
        held |= wanted & STUDIO_ROLES[role].permissions
    if limited - STUDIO_ROLES.keys():  # the others are custom roles, whose permissions must be looked up
        for custom in list_custom_roles(setup.callers.operator, project_id):
            if custom["name"] in limited and not custom.get("deleted") and custom.get("stage") != "DISABLED":
                held |= wanted.intersection(custom.get("includedPermissions", []))
    return _Rights(held, complete=policy.shows_all_roles_of(setup.account))


def _check_undo(setup: Setup, caller: Transport, app: str) -> Finding:
    """Check that the caller may change the app's resources or, if the app is read-only, that it may not."""
    rules = read_rules(setup.value("BRIDGE_RULES"), setup.required_settings.app)
    rights = _rights_on(setup, caller, app, (f"ces.{kind}.update" for kind in _ROLE_TO_PATCH))
    if rules.get(app) is Rule.READ_ONLY:
        if not rights.held or setup.people_sign_in:
            return good(f"{app} is read-only, so nothing is patched there.")
        fix = f"take its write roles on {project_in(app)} away"
        if setup.deployment:
            fix += f", or have them limited to the other apps: {setup.redeploy()}"
        return bad(f"{app} is read-only, but the bridge may write to it.", fix)

    missing = [kind for kind in _ROLE_TO_PATCH if f"ces.{kind}.update" not in rights.held]
    if not missing:
        return good(f"{setup.asker_name} may patch {app}, so Undo can work.")
    # A missing permission is a failure only if deploy granted a role that should include it.
    for role in setup.value(ROLE).split(","):
        promised = STUDIO_ROLES[role].permissions if role in STUDIO_ROLES else frozenset()
        lost = [kind for kind in missing if f"ces.{kind}.update" in promised]
        if rights.complete and lost:
            text = f"The bridge should have {role}, but may not patch {', '.join(lost)} in {app}."
            return bad(text, setup.redeploy())
    kinds = ", ".join(f"{kind} (roles/ces.{_ROLE_TO_PATCH[kind]})" for kind in missing)
    text = f"{setup.asker_name} may not patch these in {app}, so Undo can't put them back: {kinds}."
    if setup.value(ROLE):
        text += " deploy grants those roles with --role, which takes several."
    return unchecked(text if rights.complete else f"{text} {_HIDDEN_BY_A_CONDITION}")


def _check_forget(setup: Setup, caller: Transport, app: str) -> Finding:
    """Check that the caller may delete the assistant's sessions, as /forget does."""
    try:
        may_delete = bool(permitted(caller, project_in(app), [_DELETE_SESSIONS]))
    except GoogleError as error:
        if error.code != 400:  # which is how IAM answers for a permission that it doesn't know
            raise
        may_delete = False
    if may_delete:
        return good(f"{setup.asker_name} may delete the assistant's sessions in {app}.")
    return unchecked(
        f"IAM doesn't show {_DELETE_SESSIONS} on {app}. None of Google's roles has it, and a custom role "
        f"may not be allowed it. {CANNOT_DELETE_SESSIONS}"
    )


def _check_role(
    role: CustomRole, action: str, roles_for_people: str, setup: Setup, caller: Transport, app: str
) -> Finding:
    """Check that the caller has every permission in the custom role that a feature needs.

    `action` describes the feature in the finding. `roles_for_people` names Google's roles with the same
    permissions, which are suggested when people sign in.
    """
    rights = _rights_on(setup, caller, app, role.permissions)
    missing = ", ".join(sorted(role.permissions - rights.held))
    if not missing:
        return good(f"{setup.asker_name} may {action} {app}.")
    if setup.people_sign_in:
        return unchecked(
            f"You lack {missing} on the app's project. Those who {action} {app} need "
            f"roles/ces.{roles_for_people}."
        )
    text = f"To {action} {app}, the bridge lacks {missing}."
    return bad(text, setup.redeploy()) if rights.complete else unchecked(f"{text} {_HIDDEN_BY_A_CONDITION}")
