"""What the bridge's account may do in a project that holds CX Agent Studio apps."""

import re
from dataclasses import dataclass, field
from functools import partial

from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.cli.deploying.access import Policy
from bridge.cli.deploying.choices import VIEWER, Choices
from bridge.cli.deploying.custom_roles import IAM, PREFIX, CustomRole, CustomRoles
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.step import DeployStep, Problem

# Calls to the assistant name the project to charge, which takes this role.
CONSUMER_ROLE = "roles/serviceusage.serviceUsageConsumer"
WITH_CONVERSATIONS = (
    "You can choose instead: --conversations grants Google's own role, with customers' conversations and "
    "audio, and --identity user grants none, since each person signs in."
)

# Conversations and their audio are kept in CX Insights, all of whose viewer's role is part of ours.
_CUSTOMERS = re.compile(r"^contactcenterinsights\.|conversation", re.IGNORECASE)
_READ = "apps agents tools toolsets guardrails examples deployments changelogs evaluations evaluationRuns"
_ESSENTIAL = frozenset(
    {
        "ces.assistantSessions.get",
        *(f"ces.{kind}.{verb}" for kind in _READ.split() for verb in ("get", "list")),
    }
)
_SESSIONS = CustomRole(
    "Sessions",
    "to create and delete the assistant's sessions",
    lambda: {"ces.assistantSessions.create", "ces.assistantSessions.delete"},
    otherwise="/forget may not delete the assistant's copy.",
)
_TRYING = frozenset({"ces.sessions.runSession", "ces.agents.list", "ces.tools.list", "ces.toolsets.list"})
_TRY = CustomRole(
    "Try",
    "to run sessions with an agent, and list its tools",
    lambda: set(_TRYING),
    _TRYING,
    "Or pass --try none.",
)


@dataclass
class RightsPlan:
    grants: list[DeployStep] = field(default_factory=list)
    surplus: list[DeployStep] = field(default_factory=list)  # to take once the new settings are live
    narrows: bool = False  # it takes the conversations away


def rights_plan(project: Project, operator: Transport, owner: str, choices: Choices) -> RightsPlan:
    policy, account, plan = Policy.of_project(project, owner), project.account(), RightsPlan()
    custom, kept = CustomRoles(project, operator, owner), set[tuple[str, str]]()

    def grant(role: str, apps: list[str]) -> list[DeployStep]:
        kept.update((role, app) for app in apps)
        return [step for app in apps for step in policy.grant(account, role, app=app)]

    wanted = _wanted(project, owner, choices)
    for role, apps in wanted:
        if isinstance(role, str) and role.startswith("roles/ces.") and not choices.conversations:
            role = _without_conversations(operator, role)
        give = partial(grant, apps=apps)
        plan.grants += give(role) if isinstance(role, str) else custom.steps(role, give)
    ours = ("roles/ces.", f"projects/{owner}/roles/{PREFIX}", CONSUMER_ROLE)
    for name, app in sorted(policy.roles_of(account) - kept):
        if name.startswith(ours) and not name.startswith(tuple(custom.unplanned)):
            plan.surplus += policy.revoke(account, name, app=app)
            plan.narrows |= name.startswith("roles/ces.") and bool(wanted) and not choices.conversations
    return plan


def _wanted(project: Project, owner: str, choices: Choices) -> list[tuple[str | CustomRole, list[str]]]:
    """Each role with the apps that it is limited to, where "" is the whole project."""
    apps = [app for app in choices.apps if project.owner_of(app) == owner]
    if choices.signs_in or not apps:
        return []
    wanted: list[tuple[str | CustomRole, list[str]]] = [(choices.role, [""])]
    if choices.role != VIEWER and choices.read_only.intersection(apps):
        # Naming those that may change, and not the others, fails safe if Google spells a name otherwise.
        wanted = [
            (VIEWER, [""]),
            (choices.role, [project.by_id(a) for a in apps if a not in choices.read_only]),
        ]
    wanted += [(CONSUMER_ROLE, [""]), (_SESSIONS, [""])]
    wanted.append((_TRY, [project.by_id(app) for app in apps if app in choices.triable]))
    return [(role, where) for role, where in wanted if where]


def _without_conversations(operator: Transport, role: str) -> CustomRole:
    def permissions() -> set[str]:
        try:
            described = operator.call(Call("GET", f"{IAM}/{role}"))
        except GoogleError as error:
            if error.code == 404:
                raise Problem(f"Google has no role {role}. Pass another --role: see deploy --help.") from None
            raise
        return {each for each in described.get("includedPermissions", []) if not _CUSTOMERS.search(each)}

    short = role.removeprefix("roles/ces.")
    purpose = f"{role} without customers' conversations"
    return CustomRole(short[0].upper() + short[1:], purpose, permissions, _ESSENTIAL, WITH_CONVERSATIONS)
