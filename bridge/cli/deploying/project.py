"""The Cloud project that holds the Chat app, and the person who works on it."""

import re
from typing import Any

from bridge.base.errors import GoogleError
from bridge.base.values import Json
from bridge.cli.deploying.gcloud import Gcloud, GcloudFailed
from bridge.cli.deploying.organisation import Organisation
from bridge.cli.deploying.step import Problem, Survey
from bridge.cli.deploying.waiting import NEW_API, NEW_RIGHTS, Delay, api_is_off, patiently

NAME = "chat-bridge"  # of each resource. A project has one Chat app, so one set is enough.

_DENIED = re.compile(
    r"PERMISSION_DENIED|\b403\b|does not have (permission|\S+ access)|[Pp]ermission.* denied"
)
# What else a new account or role looks like to a part of Google that hasn't heard of it.
_UNKNOWN = re.compile(r"does not exist|NOT_FOUND|concurrent policy changes|failed to start")
_BUSY = Delay("Cloud SQL is busy with another operation", 30)


class Project:
    def __init__(self, given: str | None) -> None:
        self.gcloud = Gcloud()
        self.has_new_rights = False  # this run has granted some
        config = self.gcloud.json("config", "list")
        core = config.get("core", {})
        acting_as = config.get("auth", {}).get("impersonate_service_account", "").split(",")[-1]
        self.operator: str = (acting_as or core.get("account", "")).lower()
        if not self.operator:
            raise Problem("gcloud has no account. Run: gcloud auth login")
        if not (name := given or core.get("project")):
            raise Problem("No project is chosen. Pass --project, with the project for the Chat app.")
        self._described: dict[str, Json] = {}
        self.id = self.id_of(name)
        self.number = str(self._described[name]["projectNumber"])
        self.apis: set[str] = set()
        self.look_afresh()

    def id_of(self, id_or_number: str) -> str:
        if not re.fullmatch(r"[a-z0-9][a-z0-9.:-]*", id_or_number):
            raise Problem(f"{id_or_number!r} is not a project's id. List them with: gcloud projects list")
        if id_or_number not in self._described:
            self._described[id_or_number] = self.gcloud.json("projects", "describe", id_or_number)
        return str(self._described[id_or_number]["projectId"])

    def owner_of(self, app: str) -> str:
        return self.id_of(app.split("/")[1])

    def by_id(self, app: str) -> str:
        """The app's name, with its project's id even if it was given by number."""
        return f"projects/{self.owner_of(app)}/{app.split('/', 2)[2]}"

    def look_afresh(self) -> None:
        self.survey, self.organisation = Survey(), Organisation(self)
        enabled = self.look("services", "list", "--enabled") or []
        self.apis = {api["config"]["name"].removesuffix(".googleapis.com") for api in enabled}

    def account(self, name: str = NAME) -> str:
        domain, _, project = self.id.rpartition(":")
        return f"{name}@{project}{'.' + domain if domain else ''}.iam.gserviceaccount.com"

    def need(self, *permissions: str, within: str = "", otherwise: str = "") -> None:
        """Notes what a planned step takes of the operator, and how they could do without it."""
        self.survey.needs.setdefault(within or self.id, {}).update(dict.fromkeys(permissions, otherwise))

    def run(
        self, *arguments: str, within: str = "", flags: Json | None = None, stdin: str = "", new: bool = False
    ) -> Any:
        """`new` says that the command may rest on an account or a role that was only just made."""
        owner = within or self.id

        def delay_of(error: Problem | GoogleError) -> Delay | None:
            said = " ".join(error.output.split()) if isinstance(error, GcloudFailed) else ""
            if api_is_off(error):
                enabled = owner == self.id and any(f"{api}.googleapis.com" in said for api in self.apis)
                return NEW_API if enabled else None
            if arguments[0] == "sql" and "another operation was already in progress" in said:
                return _BUSY
            return NEW_RIGHTS if new and (_DENIED.search(said) or _UNKNOWN.search(said)) else None

        command = (*arguments, f"--project={owner}")
        return patiently(lambda: self.gcloud.json(*command, flags=flags, stdin=stdin), delay_of)

    def look(self, *arguments: str, within: str = "") -> Any:
        """A read for the plan. If it is denied, the plan goes on without it to find other obstacles."""
        try:
            return self.run(*arguments, within=within)
        except GcloudFailed as failure:
            if api_is_off(failure) or not _DENIED.search(failure.output):
                raise
            self.survey.block(
                f"You may not read all that this must see in {within or self.id}. An Owner of that "
                "project can give you roles/viewer and roles/iam.securityReviewer."
            )
            return None

    def listing(self, api: str, *arguments: str) -> list[Json]:
        """Empty while the API is off, although things may exist. So look again after enabling it."""
        return list(self.look(*arguments) or []) if api in self.apis else []
