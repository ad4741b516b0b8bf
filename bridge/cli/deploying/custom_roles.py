"""Plans the deploy steps that create and update the bridge's custom IAM roles in one project.

A role is never deleted, because Google would then block its id for up to 44 days. The *operator* is the
person who runs deploy.
"""

import re
from collections.abc import Callable
from functools import cached_property, partial

from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.cli.deploying.callers import list_all
from bridge.cli.deploying.gcloud import GcloudFailed
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.roles import CustomRole
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.waiting import once_enabled

IAM = "https://iam.googleapis.com/v1"
PREFIX = "chatBridge"  # the id of each of our custom roles begins with this
_MAX_ID_SUFFIX = 19  # if a role's id is taken, the suffixes from 2 to this number are tried
_ID_TAKEN = re.compile("marked for deletion|ALREADY_EXISTS|already exists")
_REFUSED = re.compile("PERMISSION_DENIED|INVALID_ARGUMENT|FAILED_PRECONDITION|RESOURCE_EXHAUSTED")


def list_custom_roles(operator: Transport, project_id: str) -> list[Json]:
    """Return a project's custom roles with their permissions, including those that were recently deleted."""
    query = {"showDeleted": "true", "view": "FULL"}
    return list_all(operator, Call("GET", f"{IAM}/projects/{project_id}/roles", query=query), "roles")


class CustomRoles:
    """The custom roles of the project `project_id`."""

    def __init__(self, project: Project, operator: Transport, project_id: str) -> None:
        self._project = project
        self._operator = operator
        self._project_id = project_id
        # The full names of wanted roles that couldn't be read or created. Their existing grants must not be
        # revoked.
        self.unplanned: list[str] = []

    def steps(
        self, role: CustomRole, grant: Callable[[str], list[DeployStep]], *, required: bool, otherwise: str
    ) -> list[DeployStep]:
        """Return the steps that create or update the role, and then grant it.

        `grant` takes the role's full name and returns the steps that grant it. If the role can't be created,
        a `required` role stops the deploy and an optional role is skipped. `otherwise` is the advice that is
        printed in both cases.
        """
        try:
            permissions = (role.permissions | role.optional_permissions) & self._supported_permissions
            existing = self._find(role)
        except GoogleError as error:
            if error.transient:
                raise Problem(f"IAM failed, perhaps only for now: {error}") from None
            reason = f"{error} An Owner can give you roles/iam.roleAdmin."
            return self._give_up(role, reason, required, otherwise)

        unsupported = (role.permissions | role.optional_permissions) - permissions
        if unsupported:
            reason = f"IAM doesn't let a custom role hold {', '.join(sorted(unsupported))}."
            if required or not permissions:
                return self._give_up(role, reason, required, otherwise)
            self._project.preflight.note(f"{reason} {otherwise}")

        write = partial(self._write, role=role, required=required, otherwise=otherwise)
        if existing:
            steps = []
            is_current = set(existing.get("includedPermissions", [])) == permissions
            if not is_current or existing.get("stage") == "DISABLED":
                if required:
                    self._project.need_permissions(
                        "iam.roles.update", in_project=self._project_id, otherwise=otherwise
                    )
                role_id = existing["name"].rpartition("/")[2]
                text = (
                    f"Bring the custom role {role_id} in {self._project_id} up to date ({role.description})"
                )
                steps.append(DeployStep(text, partial(write, "update", role_id, permissions)))
            return steps + grant(existing["name"])

        def create_and_grant() -> None:
            # A deleted role keeps its id even after it is no longer listed, so take the first free one.
            for suffix in ("", *range(2, _MAX_ID_SUFFIX + 1)):
                role_id = f"{role.id}{suffix}"
                try:
                    created = write("create", role_id, permissions)
                except _IdTaken:
                    continue
                if created:
                    for step in grant(self._full_name(role_id)):
                        step.take()
                return
            raise Problem(f"Every id from {role.id} to {role_id} is taken in {self._project_id}. {otherwise}")

        if required:
            self._project.need_permissions(
                "iam.roles.create", in_project=self._project_id, otherwise=otherwise
            )
        # The role's final id isn't known yet, so these steps are built only for their descriptions.
        grants = "; ".join(step.description.replace("Give", "give", 1) for step in grant("that role"))
        text = f"Create the custom role {role.id} ({role.description}), and {grants}"
        return [DeployStep(text, create_and_grant)]

    def _full_name(self, role_id: str) -> str:
        return f"projects/{self._project_id}/roles/{role_id}"

    def _find(self, role: CustomRole) -> Json | None:
        """Return the role as it exists in the project, where its id may end in a number."""
        for each in self._existing_roles:
            if re.search(rf"/{role.id}\d*$", each["name"]) and not each.get("deleted"):
                return each
        return None

    @cached_property
    def _existing_roles(self) -> list[Json]:
        return self._read(partial(list_custom_roles, self._operator, self._project_id))

    @cached_property
    def _supported_permissions(self) -> frozenset[str]:
        """The permissions that a custom role in this project may hold."""
        # This uses REST because there are over ten thousand, and gcloud fetches them a hundred at a time.
        resource = f"//cloudresourcemanager.googleapis.com/projects/{self._project_id}"
        body = {"fullResourceName": resource, "pageSize": 1000}
        call = Call("POST", f"{IAM}/permissions:queryTestablePermissions", body)
        found = self._read(partial(list_all, self._operator, call, "permissions"))
        return frozenset(
            each["name"] for each in found if each.get("customRolesSupportLevel") != "NOT_SUPPORTED"
        )

    def _read(self, read: Callable[[], list[Json]]) -> list[Json]:
        """Call `read`. If the IAM API was only just enabled, retry until Google accepts the call."""
        return once_enabled(read) if "iam" in self._project.apis else read()

    def _write(
        self,
        verb: str,
        role_id: str,
        permissions: frozenset[str],
        *,
        role: CustomRole,
        required: bool,
        otherwise: str,
    ) -> bool:
        """Create or update the role, and return whether that worked.

        If IAM refuses an optional permission, this tries again without that permission.
        """
        flags = {
            "--title": f"{NAME} {role.id.removeprefix(PREFIX)}",
            "--description": role.description,
            "--permissions": ",".join(sorted(permissions)),
        }
        try:
            self._project.run(
                "iam", "roles", verb, role_id, "--stage=GA", in_project=self._project_id, flags=flags
            )
        except GcloudFailed as failure:
            output = " ".join(failure.output.split())
            if verb == "create" and _ID_TAKEN.search(output):
                raise _IdTaken from None
            if not _REFUSED.search(output):
                raise
            refused = {each for each in permissions & role.optional_permissions if each in output}
            rest = permissions - refused
            if refused and rest:
                print(f"  IAM refused {', '.join(sorted(refused))}, so the role goes without. {otherwise}")
                return self._write(verb, role_id, rest, role=role, required=required, otherwise=otherwise)
            if required:
                raise Problem(f"{failure}\n{otherwise}") from None
            print(f"  Going on without this role. {otherwise}\n  {failure.output}")
            return False
        return True

    def _give_up(self, role: CustomRole, reason: str, required: bool, otherwise: str) -> list[DeployStep]:
        """Report a role that can't be made, and plan no step for it."""
        self.unplanned.append(self._full_name(role.id))
        what = f"The custom role {role.id} ({role.description}) can't be made in {self._project_id}"
        report = self._project.preflight.block if required else self._project.preflight.note
        report(f"{what}: {reason}\n{otherwise}")
        return []


class _IdTaken(Exception):
    """Another role has this id, or had it until recently."""
