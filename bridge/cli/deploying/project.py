"""The Cloud project that holds the Chat app, and the person who works on it."""

import re
from typing import Any

from bridge.base.runtime import Runtime
from bridge.base.values import Json
from bridge.cli.deploying.gcloud import Gcloud
from bridge.cli.deploying.step import Problem

NAME = "chat-bridge"  # of each resource. A project has one Chat app, so one set is enough.


class Project:
    def __init__(self, given: str | None) -> None:
        self.gcloud = Gcloud()
        self.sleep = Runtime().sleep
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
        self.read_apis()

    def id_of(self, id_or_number: str) -> str:
        if not re.fullmatch(r"[a-z0-9][a-z0-9.:-]*", id_or_number):
            raise Problem(f"{id_or_number!r} is not a project's id. List them with: gcloud projects list")
        if id_or_number not in self._described:
            self._described[id_or_number] = self.gcloud.json("projects", "describe", id_or_number)
        return str(self._described[id_or_number]["projectId"])

    def read_apis(self) -> None:
        enabled = self.run("services", "list", "--enabled")
        self.apis = {api["config"]["name"].removesuffix(".googleapis.com") for api in enabled}

    def account(self, name: str = NAME) -> str:
        domain, _, project = self.id.rpartition(":")
        return f"{name}@{project}{'.' + domain if domain else ''}.iam.gserviceaccount.com"

    def run(self, *arguments: str, within: str = "", flags: Json | None = None, stdin: str = "") -> Any:
        return self.gcloud.json(*arguments, f"--project={within or self.id}", flags=flags, stdin=stdin)

    def listing(self, api: str, *arguments: str) -> list[Json]:
        """Empty while the API is off, although things may exist. So look again after enabling it."""
        return list(self.run(*arguments) or []) if api in self.apis else []
