"""Plans the deploy steps that create service accounts, and that grant or revoke IAM roles.

A role can be limited to one CX Agent Studio app by an IAM condition. The *operator* is the person who runs
deploy, and `project.need_permissions` notes a permission that the operator must have for a step.
"""

import re
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

from bridge.cli.deploying.project import FEDERATED, Project
from bridge.cli.deploying.roles import app_condition
from bridge.cli.deploying.step import DeployStep

# The permission that changing a policy needs, by gcloud's command group. Buckets aren't listed, because
# their creator gets that permission on the bucket and not on the project.
_PERMISSION_TO_CHANGE = {
    "projects": "resourcemanager.projects.setIamPolicy",
    "iam service-accounts": "iam.serviceAccounts.setIamPolicy",
    "tasks queues": "cloudtasks.queues.setIamPolicy",
    "secrets": "secretmanager.secrets.setIamPolicy",
}


def member(principal: str) -> str:
    """Return how an IAM policy names a person, a service account or a federated identity."""
    if principal.startswith(FEDERATED):
        return principal
    return f"{'user' if is_person(principal) else 'serviceAccount'}:{principal}"


def is_person(principal: str) -> bool:
    """Return whether a principal is neither a service account nor a federated identity."""
    return not principal.startswith(FEDERATED) and not principal.endswith(".gserviceaccount.com")


@dataclass(frozen=True)
class _Binding:
    member: str  # in lower case
    role: str
    # The app that the role is limited to. "" if it has no condition, or None if deploy didn't write its
    # condition.
    app: str | None


class Policy:
    """The IAM policy of one resource.

    `group` is gcloud's command group, such as "secrets", and `resource` has the arguments that identify the
    resource. `title` names it in the printed plan. `in_project` is its project, if that isn't the Chat app's
    project. A resource that doesn't exist yet has an empty policy.
    """

    def __init__(
        self,
        project: Project,
        title: str,
        group: str,
        *resource: str,
        exists: bool = True,
        in_project: str = "",
    ) -> None:
        self._project = project
        self._title = title
        self._group = group
        self._resource = resource
        self._exists = exists
        self._in_project = in_project

    @classmethod
    def of_project(cls, project: Project, project_id: str) -> Self:
        """Return the IAM policy of the project `project_id`."""
        return cls(project, f"project {project_id}", "projects", project_id, in_project=project_id)

    @cached_property
    def _bindings(self) -> list[_Binding] | None:
        """The policy's role bindings, or None if the operator may not read them."""
        if not self._exists:
            return []
        command = (*self._group.split(), "get-iam-policy", *self._resource)
        policy = self._project.read(*command, in_project=self._in_project)
        if policy is None:
            return None
        bindings = []
        for binding in policy.get("bindings", []):
            condition = binding.get("condition", {})
            # Extract the app's name, and check below that the whole condition is the one deploy would write.
            app = "".join(re.findall(r'== "(.*?)"', condition.get("expression", "")))
            is_understood = not condition or condition == app_condition(app)
            for who in binding["members"]:
                bindings.append(_Binding(who.lower(), binding["role"], app if is_understood else None))
        return bindings

    def _bindings_of(self, principal: str) -> list[_Binding]:
        return [each for each in self._bindings or () if each.member == member(principal).lower()]

    def roles_of(self, principal: str) -> set[tuple[str, str]]:
        """Return the principal's roles as (role, app), where app is "" for a role with no condition.

        Roles under a condition that deploy didn't write are left out.
        """
        return {(each.role, each.app) for each in self._bindings_of(principal) if each.app is not None}

    def shows_all_roles_of(self, principal: str) -> bool:
        """Return whether `roles_of` is complete: the policy is readable and has no other conditions."""
        if self._bindings is None:
            return False
        return all(each.app is not None for each in self._bindings_of(principal))

    def grant(self, principal: str, *roles: str, app: str = "") -> list[DeployStep]:
        """Return a step for each of the roles that the principal doesn't hold yet."""
        who = "the bridge" if principal == self._project.account() else principal
        missing = [role for role in roles if (role, app) not in self.roles_of(principal)]
        return [self._step(f"Give {who}", "add", principal, role, app) for role in missing]

    def revoke(self, principal: str, *roles: str, app: str = "") -> list[DeployStep]:
        """Return a step for each of the roles that the principal still holds."""
        held = [role for role in roles if (role, app) in self.roles_of(principal)]
        return [self._step("Take back", "remove", principal, role, app) for role in held]

    def _step(self, words: str, verb: str, principal: str, role: str, app: str) -> DeployStep:
        """Build the step for one binding. `words` begins its description, and `verb` is "add" or "remove"."""
        # deploy can test the operator's permissions only on a whole project. So it requires none for another
        # resource that already exists, since the operator may hold the permission on that resource alone.
        needs_project_permission = self._group == "projects" or not self._exists
        if needs_project_permission and self._group in _PERMISSION_TO_CHANGE:
            self._project.need_permissions(_PERMISSION_TO_CHANGE[self._group], in_project=self._in_project)
        change = partial(self._change, verb, principal, role, app)
        return DeployStep(f"{words} {role} on {app or self._title}", change)

    def _change(self, verb: str, principal: str, role: str, app: str) -> None:
        command = [*self._group.split(), f"{verb}-iam-policy-binding", *self._resource]
        command += [f"--member={member(principal)}", f"--role={role}"]
        takes_conditions = self._group != "tasks queues"
        if takes_conditions and not app:
            command.append("--condition=None")  # gcloud requires this once a policy has any condition
        flags = {"--condition": app_condition(app)} if app else None
        is_grant = verb == "add"
        self._project.run(*command, in_project=self._in_project, flags=flags, wait_for_iam=is_grant)
        if is_grant:
            self._project.has_new_rights = True


def account_steps(project: Project, name: str) -> list[DeployStep]:
    """Return the step that creates a service account, unless it exists."""
    email = project.account(name)
    existing = project.listing("iam", "service-accounts", "list", api="iam")
    if any(account["email"] == email for account in existing):
        return []
    project.need_permissions("iam.serviceAccounts.create", "iam.serviceAccounts.actAs")
    # Either of these organisation policies forbids new service accounts.
    bans = ("iam.disableServiceAccountCreation", "iam.managed.disableServiceAccountCreation")
    if ban := project.organisation.enforced(*bans):
        alternative = "deploy can use one of that name that is made for you."
        project.organisation.block(ban, f"creating the service account {email}", alternative)
    create = partial(project.run, "iam", "service-accounts", "create", name, f"--display-name={name}")
    return [DeployStep(f"Create the service account {email}", create)]
