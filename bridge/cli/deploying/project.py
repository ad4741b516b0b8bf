"""The Cloud project that holds the Chat app, and the gcloud commands that are run in it.

The *operator* is whoever is signed in to gcloud. While deploy plans, obstacles and warnings are collected in
`Project.preflight`, so that they can all be reported together.
"""

import re
from typing import Any

from bridge.base.errors import GoogleError
from bridge.base.values import Json
from bridge.cli.deploying.app_names import project_in
from bridge.cli.deploying.gcloud import Gcloud, GcloudFailed
from bridge.cli.deploying.organisation import Organisation
from bridge.cli.deploying.step import Preflight, Problem
from bridge.cli.deploying.waiting import NEW_API, NEW_RIGHTS, Delay, api_is_off, with_retries

NAME = "chat-bridge"  # the name of each resource that deploy creates; a project has only one Chat app
FEDERATED = "principal://"  # how the name of an identity from Workload Identity Federation starts

_DENIED = re.compile(
    r"PERMISSION_DENIED|\b403\b|does not have (permission|\S+ access)|[Pp]ermission.* denied"
)
# Other errors that occur while a new service account or role has not yet propagated through Google.
_NOT_PROPAGATED = re.compile(r"does not exist|NOT_FOUND|concurrent policy changes|failed to start")
_BUSY = Delay("Cloud SQL is busy with another operation", minutes=30)


class Project:
    """The Chat app's project, as gcloud's account sees it.

    The CX Agent Studio apps may be in other projects. A method's `in_project` names such a project.
    """

    def __init__(self, given: str | None) -> None:
        self.gcloud = Gcloud()
        self.has_new_rights = False  # whether this run has granted a role
        config = self.gcloud.json("config", "list")
        core = config.get("core", {})
        # gcloud can impersonate a chain of service accounts, and acts as the last of them.
        acting_as = config.get("auth", {}).get("impersonate_service_account", "").split(",")[-1]
        account: str = acting_as or core.get("account", "")
        if not account:
            raise Problem(
                "gcloud has no account. Run: gcloud auth login. "
                "In a pipeline, run: gcloud auth login --cred-file=FILE"
            )
        # Who runs this command. An email ignores case, but a federated identity doesn't.
        self.operator = account if account.startswith(FEDERATED) else account.lower()
        name = given or core.get("project")
        if not name:
            raise Problem("No project is chosen. Pass --project, with the project for the Chat app.")
        self._described: dict[str, Json] = {}
        self.id = self.id_of(name)
        self.number = str(self._described[name]["projectNumber"])
        self.apis: set[str] = set()
        self.refresh()

    def id_of(self, id_or_number: str) -> str:
        """Return the id of any project, given its id or its number."""
        if not re.fullmatch(r"[a-z0-9][a-z0-9.:-]*", id_or_number):
            raise Problem(f"{id_or_number!r} is not a project's id. List them with: gcloud projects list")
        if id_or_number not in self._described:
            self._described[id_or_number] = self.gcloud.json("projects", "describe", id_or_number)
        return str(self._described[id_or_number]["projectId"])

    def project_id_of(self, app: str) -> str:
        """Return the id of the project that holds the app."""
        return self.id_of(project_in(app))

    def with_project_id(self, app: str) -> str:
        """Return the app's resource name, with the project's id in place of the project's number."""
        _, _, after_project = app.split("/", 2)
        return f"projects/{self.project_id_of(app)}/{after_project}"

    def refresh(self) -> None:
        """Read which APIs are enabled, and forget what an earlier plan found."""
        self.preflight = Preflight()
        self.organisation = Organisation(self)
        enabled = self.read("services", "list", "--enabled") or []
        self.apis = {api["config"]["name"].removesuffix(".googleapis.com") for api in enabled}

    def account(self, name: str = NAME) -> str:
        """Return the email of a service account in this project. By default it is the bridge's."""
        # The id of a domain-scoped project is DOMAIN:PROJECT, which becomes PROJECT.DOMAIN in an email.
        domain, _, project = self.id.rpartition(":")
        host = f"{project}.{domain}" if domain else project
        return f"{name}@{host}.iam.gserviceaccount.com"

    def need_permissions(self, *permissions: str, in_project: str = "", otherwise: str = "") -> None:
        """Record permissions that a planned step needs. `otherwise` is advice on deploying without them."""
        self.preflight.needs.setdefault(in_project or self.id, {}).update(
            dict.fromkeys(permissions, otherwise)
        )

    def run(
        self,
        *arguments: str,
        in_project: str = "",
        flags: Json | None = None,
        stdin: str = "",
        wait_for_iam: bool = False,
    ) -> Any:
        """Run a gcloud command, and retry it while Google is catching up with a recent change.

        `wait_for_iam` says that the command may depend on an account or a role that was only just made.
        """
        project_id = in_project or self.id

        def delay_of(error: Problem | GoogleError) -> Delay | None:
            output = " ".join(error.output.split()) if isinstance(error, GcloudFailed) else ""
            if api_is_off(error):
                # Waiting helps only if the API in the error is one that this project lists as enabled.
                enabled = project_id == self.id and any(
                    f"{api}.googleapis.com" in output for api in self.apis
                )
                return NEW_API if enabled else None
            if arguments[0] == "sql" and "another operation was already in progress" in output:
                return _BUSY
            if wait_for_iam and (_DENIED.search(output) or _NOT_PROPAGATED.search(output)):
                return NEW_RIGHTS
            return None

        command = (*arguments, f"--project={project_id}")
        return with_retries(lambda: self.gcloud.json(*command, flags=flags, stdin=stdin), delay_of)

    def read(self, *arguments: str, in_project: str = "") -> Any:
        """Run a gcloud command that only reads.

        If access is denied, this records an obstacle and returns None, so that planning can find further
        obstacles.
        """
        try:
            return self.run(*arguments, in_project=in_project)
        except GcloudFailed as failure:
            if api_is_off(failure) or not _DENIED.search(failure.output):
                raise
            self.preflight.block(
                f"You may not read all that this must see in {in_project or self.id}. An Owner of that "
                "project can give you roles/viewer and roles/iam.securityReviewer."
            )
            return None

    def listing(self, *arguments: str, api: str) -> list[Json]:
        """Run a list command. The list is empty while `api` is disabled, even if such resources exist."""
        if api not in self.apis:
            return []
        return list(self.read(*arguments) or [])
