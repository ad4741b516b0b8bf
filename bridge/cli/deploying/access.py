"""Service accounts and their roles."""

from functools import cached_property, partial
from typing import Self

from bridge.cli.deploying.gcloud import GcloudFailed
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.step import DeployStep

SESSIONS_ROLE = "chatBridgeSessions"
# Calls to the assistant name the project to charge, which takes this role.
CONSUMER_ROLE = "roles/serviceusage.serviceUsageConsumer"

_SESSION_PERMISSIONS = {"ces.assistantSessions.create", "ces.assistantSessions.delete"}


def member(email: str) -> str:
    return f"{'serviceAccount' if email.endswith('.gserviceaccount.com') else 'user'}:{email}"


class Policy:
    """Who holds which role on one resource. One that is yet to be created has no holders."""

    def __init__(
        self, project: Project, title: str, group: str, *resource: str, exists: bool = True, within: str = ""
    ) -> None:
        self._run = partial(project.run, within=within)
        self._project = project
        self._title = title
        self._group = group.split()
        self._resource = resource
        self._exists = exists

    @classmethod
    def of_project(cls, project: Project, project_id: str) -> Self:
        return cls(project, f"project {project_id}", "projects", project_id)

    @cached_property
    def _held(self) -> set[tuple[str, str]]:
        policy = self._run(*self._group, "get-iam-policy", *self._resource) if self._exists else {}
        bindings = [each for each in (policy or {}).get("bindings", []) if "condition" not in each]
        return {(who.lower(), each["role"]) for each in bindings for who in each["members"]}

    def roles_of(self, email: str) -> set[str]:
        return {role for who, role in self._held if who == member(email).lower()}

    def grant(self, email: str, *roles: str) -> list[DeployStep]:
        who = "the bridge" if email == self._project.account() else email
        return [
            DeployStep(f"Give {who} {role} on {self._title}", partial(self._change, "add", email, role))
            for role in roles
            if role not in self.roles_of(email)
        ]

    def revoke(self, email: str, *roles: str) -> list[DeployStep]:
        return [
            DeployStep(f"Take back {role} on {self._title}", partial(self._change, "remove", email, role))
            for role in roles
            if role in self.roles_of(email)
        ]

    def _change(self, verb: str, email: str, role: str) -> None:
        command = [*self._group, f"{verb}-iam-policy-binding", *self._resource]
        command += [f"--member={member(email)}", f"--role={role}"]
        if self._group != ["tasks", "queues"]:
            command.append("--condition=None")  # required once a policy has any condition
        for tries_left in reversed(range(12)):
            try:
                self._run(*command)
                return
            except GcloudFailed as failure:
                # A new account or role takes up to a minute to be known everywhere.
                passing = ("does not exist", "NOT_FOUND", "concurrent policy changes")
                if not tries_left or not any(words in failure.said for words in passing):
                    raise
                self._project.sleep(10)


def account_steps(project: Project, name: str) -> list[DeployStep]:
    email = project.account(name)
    if any(each["email"] == email for each in project.listing("iam", "iam", "service-accounts", "list")):
        return []
    create = partial(project.run, "iam", "service-accounts", "create", name, f"--display-name={name}")
    return [DeployStep(f"Create the service account {email}", create)]


def assistant_steps(project: Project, app_project: str, role: str) -> list[DeployStep]:
    policy = Policy.of_project(project, app_project)
    steps = policy.grant(project.account(), role, CONSUMER_ROLE)
    if grants := policy.grant(project.account(), _sessions_role(app_project)):
        steps += _sessions_role_steps(project, app_project, grants[0])
    return steps


def surplus_steps(project: Project, app_project: str, role: str | None) -> list[DeployStep]:
    """Takes away the other roles on the assistant, or all of them."""
    policy = Policy.of_project(project, app_project)
    held = sorted(policy.roles_of(project.account()))
    surplus = [each for each in held if each.startswith("roles/ces.") and each != role]
    if role is None:
        surplus += [CONSUMER_ROLE, _sessions_role(app_project)]
    return policy.revoke(project.account(), *surplus)


def _sessions_role(app_project: str) -> str:
    return f"projects/{app_project}/roles/{SESSIONS_ROLE}"


def _sessions_role_steps(project: Project, app_project: str, grant: DeployStep) -> list[DeployStep]:
    """The viewer's role can't create or delete a session. The bridge answers without this, so it may fail."""
    name, run = _sessions_role(app_project), partial(project.run, within=app_project)
    try:
        known = next((r for r in run("iam", "roles", "list", "--show-deleted") if r["name"] == name), None)
        permissions = _SESSION_PERMISSIONS if known else _allowed_in_custom_roles(project, app_project)
    except GcloudFailed:
        permissions = set()
    if not permissions:
        return []

    def create_and_grant() -> None:
        try:
            if known is None:
                listed = f"--permissions={','.join(sorted(permissions))}"
                run("iam", "roles", "create", SESSIONS_ROLE, "--title=chat-bridge sessions", listed)
            elif known.get("deleted"):
                run("iam", "roles", "undelete", SESSIONS_ROLE)
        except GcloudFailed as failure:
            if not any(status in failure.said for status in ("PERMISSION_DENIED", "INVALID_ARGUMENT")):
                raise
            print(f"  Going on without it, so /forget may not delete the assistant's copy.\n  {failure.said}")
        else:
            grant.take()

    text = f"Let the bridge create and delete sessions, with the custom role {name}"
    return [DeployStep(text, create_and_grant)]


def _allowed_in_custom_roles(project: Project, app_project: str) -> set[str]:
    resource = f"//cloudresourcemanager.googleapis.com/projects/{app_project}"
    found = project.run("iam", "list-testable-permissions", resource, "--filter=name:ces.assistantSessions")
    allowed = {each["name"] for each in found if each.get("customRolesSupportLevel") != "NOT_SUPPORTED"}
    return _SESSION_PERMISSIONS & allowed
