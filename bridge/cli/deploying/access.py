"""Service accounts, and who holds which role."""

import re
from functools import cached_property, partial
from typing import Self

from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.step import DeployStep

# What changing a policy takes. A bucket's creator gets that right on the bucket, not on the project.
_TO_CHANGE = {
    "projects": "resourcemanager.projects.setIamPolicy",
    "iam service-accounts": "iam.serviceAccounts.setIamPolicy",
    "tasks queues": "cloudtasks.queues.setIamPolicy",
    "secrets": "secretmanager.secrets.setIamPolicy",
}


def member(email: str) -> str:
    return f"{'serviceAccount' if email.endswith('.gserviceaccount.com') else 'user'}:{email}"


def _condition(app: str) -> dict[str, str]:
    """Without the slash, it would also match an app whose id only starts like this one's."""
    return {"title": NAME, "expression": f'resource.name == "{app}" || resource.name.startsWith("{app}/")'}


class Policy:
    """Who holds which role on one resource. One that is yet to be created has no holders."""

    def __init__(
        self, project: Project, title: str, group: str, *resource: str, exists: bool = True, within: str = ""
    ) -> None:
        self._project = project
        self._title = title
        self._group = group
        self._resource = resource
        self._exists = exists
        self._within = within

    @classmethod
    def of_project(cls, project: Project, project_id: str) -> Self:
        return cls(project, f"project {project_id}", "projects", project_id, within=project_id)

    @cached_property
    def _held(self) -> set[tuple[str, str, str]]:
        command = (*self._group.split(), "get-iam-policy", *self._resource)
        policy = self._project.look(*command, within=self._within) if self._exists else None
        held = set()
        for binding in (policy or {}).get("bindings", []):
            condition = binding.get("condition", {})
            app = "".join(re.findall(r'== "(.*?)"', condition.get("expression", "")))
            if not condition or condition == _condition(app):  # any other is someone else's
                held |= {(who.lower(), binding["role"], app) for who in binding["members"]}
        return held

    def roles_of(self, email: str) -> set[tuple[str, str]]:
        """Each with the app that it is limited to, if any."""
        return {(role, app) for who, role, app in self._held if who == member(email).lower()}

    def grant(self, email: str, *roles: str, app: str = "") -> list[DeployStep]:
        who = "the bridge" if email == self._project.account() else email
        lacking = [role for role in roles if (role, app) not in self.roles_of(email)]
        return [self._step(f"Give {who}", "add", email, role, app) for role in lacking]

    def revoke(self, email: str, *roles: str, app: str = "") -> list[DeployStep]:
        held = [role for role in roles if (role, app) in self.roles_of(email)]
        return [self._step("Take back", "remove", email, role, app) for role in held]

    def _step(self, words: str, verb: str, email: str, role: str, app: str) -> DeployStep:
        # On a resource that exists, the right may have been granted there, and not on the project.
        if self._group in _TO_CHANGE and (self._group == "projects" or not self._exists):
            self._project.need(_TO_CHANGE[self._group], within=self._within)
        return DeployStep(
            f"{words} {role} on {app or self._title}", partial(self._change, verb, email, role, app)
        )

    def _change(self, verb: str, email: str, role: str, app: str) -> None:
        command = [*self._group.split(), f"{verb}-iam-policy-binding", *self._resource]
        command += [f"--member={member(email)}", f"--role={role}"]
        if not app and self._group != "tasks queues":
            command.append("--condition=None")  # required once a policy has any condition
        flags = {"--condition": _condition(app)} if app else None
        self._project.run(*command, within=self._within, flags=flags, new=verb == "add")
        self._project.has_new_rights |= verb == "add"


def account_steps(project: Project, name: str) -> list[DeployStep]:
    email = project.account(name)
    if any(each["email"] == email for each in project.listing("iam", "iam", "service-accounts", "list")):
        return []
    project.need("iam.serviceAccounts.create", "iam.serviceAccounts.actAs")
    bans = ("iam.disableServiceAccountCreation", "iam.managed.disableServiceAccountCreation")
    if ban := project.organisation.enforced(*bans):
        way_round = "deploy can use one of that name that is made for you."
        project.organisation.block(ban, f"creating the service account {email}", way_round)
    create = partial(project.run, "iam", "service-accounts", "create", name, f"--display-name={name}")
    return [DeployStep(f"Create the service account {email}", create)]
