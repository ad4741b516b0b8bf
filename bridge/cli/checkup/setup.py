"""The set-up under examination: a deployed service's, or this shell's."""

import argparse
import base64
import shutil
from dataclasses import dataclass
from functools import cached_property

from bridge.base.credentials import AccessTokens, default_credentials
from bridge.base.settings import Settings
from bridge.base.transport import Call, HttpTransport, Transport
from bridge.cli.deploying.callers import Callers
from bridge.cli.deploying.environment import REQUIRED, SECRET_VERSION, own_variables, settings_from
from bridge.cli.deploying.options import bare
from bridge.cli.deploying.procedure import PLATFORMS
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.service import Platform, Service, find_service
from bridge.cli.deploying.step import Problem


@dataclass(frozen=True)
class Deployment:
    project: Project
    platform: Platform
    service: Service


class Setup:
    def __init__(self, given: argparse.Namespace) -> None:
        self.callers = Callers()
        named = given.platform or given.service or given.project or given.region
        self.deployment = _find(given) if named else None
        variables = self.deployment.service.variables if self.deployment else own_variables()
        self.variables = {name.upper(): value for name, value in variables.items()}
        self.account = self.deployment.service.shape.account if self.deployment else ""
        self.bridge: Transport | None = None  # calls as the bridge, once its credentials have worked

    def value(self, setting: str) -> str:
        return bare(self.variables.get(setting, ""))

    @cached_property
    def core(self) -> Settings:
        """The required settings alone, so that a mistake in another doesn't stop every check."""
        return self.read()

    def read(self, *names: str) -> Settings:
        """The required settings and these. It raises SetupError, which the first check has reported."""
        return settings_from({name: self.value(name) for name in (*REQUIRED, *names)})

    @property
    def signs_in(self) -> bool:
        return self.value("BRIDGE_IDENTITY").lower() == "user"

    @property
    def operator(self) -> Transport | None:
        return self.callers.operator if shutil.which("gcloud") else None

    @property
    def asker(self) -> Transport | None:
        """Who calls the assistant. When people sign in, the person at the keyboard stands for them."""
        return self.operator if self.signs_in else self.bridge

    def sign_in_as_bridge(self) -> None:
        if self.deployment:
            self.bridge = self.callers.as_account(self.account)
            return
        credentials = default_credentials(sandboxed=self.callers.sandboxed)
        tokens = AccessTokens(credentials, self.callers.session)
        tokens.get()
        self.account = getattr(credentials, "service_account_email", "")
        self.bridge = HttpTransport(self.callers.session, tokens.get)

    def reveal(self, setting: str) -> str:
        """The setting's value, fetched as the bridge fetches it if it names a secret."""
        value = self.value(setting)
        if not SECRET_VERSION.fullmatch(value):
            return value
        assert self.bridge is not None
        reply = self.bridge.call(Call("GET", f"https://secretmanager.googleapis.com/v1/{value}:access"))
        return base64.b64decode(reply["payload"].get("data", "")).decode(errors="replace").strip()

    def redeploy(self, *options: str) -> str:
        """The command that puts back whatever deploy would have made."""
        if not self.deployment:
            return " ".join(["chat-bridge deploy cloud-run", *options])
        where = f"--project {self.deployment.project.id} --service {self.deployment.service.name}"
        return " ".join([f"chat-bridge deploy {self.deployment.platform.command}", where, *options])

    def grant(self, group: str, resource: str, role: str, *, to_asker: bool = False) -> str:
        to_person = to_asker and self.signs_in
        member = "user:YOUR_EMAIL" if to_person else f"serviceAccount:{self.account or 'ACCOUNT'}"
        return f"gcloud {group} add-iam-policy-binding {resource} --member={member} --role={role}"


def _find(given: argparse.Namespace) -> Deployment:
    project = Project(given.project)
    found = []
    for command in [given.platform] if given.platform else PLATFORMS:
        platform = PLATFORMS[command](project)
        if service := find_service(platform.services(), given.service, given.region):
            found.append(Deployment(project, platform, service))
    if not found and project.survey.obstacles:
        raise Problem(project.survey.obstacles[0])
    if not found:
        what = f"service called {given.service}" if given.service else "chat-bridge"
        where = f" on {given.platform}" if given.platform else ""
        raise Problem(f"{project.id} has no {what}{where}. Check --project, or run chat-bridge deploy first.")
    if len(found) > 1:
        raise Problem("Both platforms have one. Run doctor cloud-run, or doctor app-engine.")
    return found[0]
