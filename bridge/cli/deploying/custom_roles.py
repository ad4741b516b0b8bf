"""Our custom roles in one project. None is ever deleted: that would block its id for up to 44 days."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.cli.deploying.callers import listed
from bridge.cli.deploying.gcloud import GcloudFailed
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.waiting import once_enabled

IAM = "https://iam.googleapis.com/v1"
PREFIX = "chatBridge"
_MOST_IDS = 20


@dataclass(frozen=True)
class CustomRole:
    name: str  # after the prefix
    purpose: str
    permissions: Callable[[], set[str]]  # it gets those of them that a custom role may hold
    essential: frozenset[str] = frozenset()  # with none, the bridge works without the role
    otherwise: str = ""  # the choice that is left if it can't be made


class CustomRoles:
    def __init__(self, project: Project, operator: Transport, owner: str) -> None:
        self._project, self._operator, self._owner = project, operator, owner
        self.unplanned: list[str] = []  # wanted, but they couldn't be read or made: how their names start

    def steps(self, role: CustomRole, grant: Callable[[str], list[DeployStep]]) -> list[DeployStep]:
        """`grant` gives the steps that hand out a role, from its full name."""
        try:
            permissions = role.permissions() & self._allowed
            ours = [each for each in self._present if re.search(rf"/{PREFIX}{role.name}\d*$", each["name"])]
        except GoogleError as error:
            if error.passing:
                raise Problem(f"IAM failed, perhaps only for now: {error}") from None
            return self._impossible(role, f"{error} An Owner can give you roles/iam.roleAdmin.")
        if (lacking := role.essential - permissions) or not permissions:
            return self._impossible(role, f"Google lets it have none of {', '.join(sorted(lacking))}.")
        if live := next((each for each in ours if not each.get("deleted")), None):
            return self._update_steps(role, live, permissions) + grant(live["name"])

        def create_and_grant() -> None:
            if name := self._create(role, permissions):
                for step in grant(name):
                    step.take()

        self._need(role, "iam.roles.create")
        grants = "; ".join(step.description.replace("Give", "give", 1) for step in grant("that role"))
        text = f"Create the custom role {PREFIX}{role.name} ({role.purpose}), and {grants}"
        return [DeployStep(text, create_and_grant)]

    @cached_property
    def _present(self) -> list[Json]:
        query = {"showDeleted": "true", "view": "FULL"}
        call = Call("GET", f"{IAM}/projects/{self._owner}/roles", query=query)
        return self._list(call, "roles")

    @cached_property
    def _allowed(self) -> set[str]:
        # There are over ten thousand, and gcloud would fetch them a hundred at a time.
        resource = f"//cloudresourcemanager.googleapis.com/projects/{self._owner}"
        body = {"fullResourceName": resource, "pageSize": 1000}
        found = self._list(Call("POST", f"{IAM}/permissions:queryTestablePermissions", body), "permissions")
        return {each["name"] for each in found if each.get("customRolesSupportLevel") != "NOT_SUPPORTED"}

    def _list(self, call: Call, key: str) -> list[Json]:
        read = partial(listed, self._operator, call, key)
        return once_enabled(read) if "iam" in self._project.apis else read()

    def _update_steps(self, role: CustomRole, live: Json, permissions: set[str]) -> list[DeployStep]:
        if set(live.get("includedPermissions", [])) == permissions and live.get("stage") != "DISABLED":
            return []
        self._need(role, "iam.roles.update")
        role_id = live["name"].rpartition("/")[2]
        text = f"Bring the custom role {role_id} in {self._owner} up to date ({role.purpose})"
        return [DeployStep(text, partial(self._write, "update", role_id, role, permissions))]

    def _create(self, role: CustomRole, permissions: set[str]) -> str:
        """A deleted role keeps its id, even once it is no longer listed. So this takes the first free one."""
        for number in ("", *range(2, _MOST_IDS)):
            try:
                role_id = f"{PREFIX}{role.name}{number}"
                return f"projects/{self._owner}/roles/{role_id}" * self._write(
                    "create", role_id, role, permissions
                )
            except _Taken:
                continue
        raise Problem(
            f"Every id from {PREFIX}{role.name} to {role_id} is taken in {self._owner}. {role.otherwise}"
        )

    def _write(self, verb: str, role_id: str, role: CustomRole, permissions: set[str]) -> bool:
        flags = {
            "--title": f"{NAME} {role.name}",
            "--description": role.purpose,
            "--permissions": ",".join(sorted(permissions)),
        }
        try:
            self._project.run("iam", "roles", verb, role_id, "--stage=GA", within=self._owner, flags=flags)
        except GcloudFailed as failure:
            said = " ".join(failure.said.split())
            if verb == "create" and re.search("marked for deletion|ALREADY_EXISTS|already exists", said):
                raise _Taken from None
            if not re.search(
                "PERMISSION_DENIED|INVALID_ARGUMENT|FAILED_PRECONDITION|RESOURCE_EXHAUSTED", said
            ):
                raise
            if role.essential:
                raise Problem(f"{failure}\n{role.otherwise}") from None
            print(f"  Going on without it. {role.otherwise}\n  {failure.said}")
            return False
        return True

    def _need(self, role: CustomRole, permission: str) -> None:
        if role.essential:
            self._project.need(permission, within=self._owner, otherwise=role.otherwise)

    def _impossible(self, role: CustomRole, why: str) -> list[DeployStep]:
        self.unplanned.append(f"projects/{self._owner}/roles/{PREFIX}{role.name}")
        if role.essential:
            what = f"The custom role {PREFIX}{role.name} ({role.purpose}) can't be made in {self._owner}"
            self._project.survey.block(f"{what}: {why}\n{role.otherwise}")
        return []


class _Taken(Exception):
    pass
