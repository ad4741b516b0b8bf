"""The set-up that the doctor command examines: a deployed service, or this shell's BRIDGE_* settings.

Checks call Google as one of two identities. The *bridge* is the service's account, and the *operator* is the
person who runs doctor.
"""

import argparse
import base64
import shutil
from collections.abc import Callable
from functools import cached_property

from bridge.base.credentials import AccessTokens, default_credentials
from bridge.base.settings import Settings
from bridge.base.transport import Call, HttpTransport, Transport
from bridge.cli.checkup.finding import Finding
from bridge.cli.deploying.callers import Callers
from bridge.cli.deploying.deployment import find_deployment
from bridge.cli.deploying.environment import REQUIRED, SECRET_VERSION, own_variables, settings_from
from bridge.cli.deploying.options import strip_quotes


class Setup:
    """Holds the settings and credentials that checks use, and builds the commands for their fixes."""

    def __init__(self, given: argparse.Namespace) -> None:
        self.callers = Callers()
        names_a_service = given.platform or given.service or given.project or given.region
        self.deployment = find_deployment(given) if names_a_service else None
        variables = self.deployment.service.variables if self.deployment else own_variables()
        self.variables = {name.upper(): value for name, value in variables.items()}
        self.account = self.deployment.service.hosting.account if self.deployment else ""
        self.bridge: Transport | None = None  # set by `sign_in_as_bridge`

    def value(self, setting: str) -> str:
        """Return a setting's value, or "" if it isn't set."""
        return strip_quotes(self.variables.get(setting, ""))

    @cached_property
    def required_settings(self) -> Settings:
        """The required settings alone, so that a mistake in another one doesn't stop every check."""
        return self.read()

    def read(self, *names: str) -> Settings:
        """Parse the required settings and the named ones.

        Raises SetupError if any is invalid. Callers needn't report that, since the settings check already
        does.
        """
        return settings_from({name: self.value(name) for name in (*REQUIRED, *names)})

    @property
    def people_sign_in(self) -> bool:
        """Whether people sign in, so that the bridge calls Google as them."""
        return self.value("BRIDGE_IDENTITY").lower() == "user"

    @property
    def managed_by_terraform(self) -> bool:
        """Whether this is a deployed service that Terraform manages."""
        return self.deployment is not None and self.deployment.service.managed_by_terraform

    @property
    def operator(self) -> Transport | None:
        """A transport with gcloud's credentials, or None if gcloud is not installed."""
        return self.callers.operator if shutil.which("gcloud") else None

    @property
    def asker(self) -> Transport | None:
        """The transport for calls to the assistant: the bridge's or, if people sign in, the operator's."""
        return self.operator if self.people_sign_in else self.bridge

    @property
    def asker_name(self) -> str:
        """The name of `asker`'s identity, for use as the subject of a sentence."""
        return "You" if self.people_sign_in else "The bridge"

    def sign_in_as_bridge(self) -> None:
        """Set `bridge`, by impersonating the deployed service's account or from default credentials."""
        if self.deployment:
            self.bridge = self.callers.as_account(self.account)
            return
        credentials = default_credentials(sandboxed=self.callers.sandboxed)
        tokens = AccessTokens(credentials, self.callers.session)
        tokens.get()  # fail now if the credentials don't work
        self.account = getattr(credentials, "service_account_email", "")
        self.bridge = HttpTransport(self.callers.session, tokens.get)

    def reveal(self, setting: str) -> str:
        """Return the setting's value. If it names a secret, fetch that with the bridge's credentials."""
        value = self.value(setting)
        if not SECRET_VERSION.fullmatch(value):
            return value
        assert self.bridge is not None
        reply = self.bridge.call(Call("GET", f"https://secretmanager.googleapis.com/v1/{value}:access"))
        return base64.b64decode(reply["payload"].get("data", "")).decode(errors="replace").strip()

    def redeploy(self, *options: str) -> str:
        """Return the command that deploys again with these options, or the advice for Terraform."""
        if not self.deployment:
            return " ".join(["chat-bridge deploy cloud-run", *options])
        if not self.managed_by_terraform:
            return self.deployment.command("deploy", *options)
        if options:
            return "correct that in the module's variables, and run terraform apply"
        return "run terraform apply"

    def grant(self, group: str, resource: str, role: str, *, to_asker: bool = False) -> str:
        """Return the command that gives a role to the bridge or, with `to_asker`, to `asker`'s identity.

        `group` is gcloud's command group for the resource, such as "projects" or "secrets".
        """
        if to_asker and self.people_sign_in:
            member = "user:YOUR_EMAIL"
        elif self.managed_by_terraform:
            return f"run terraform apply, which should grant {role}"
        else:
            member = f"serviceAccount:{self.account or 'ACCOUNT'}"
        return f"gcloud {group} add-iam-policy-binding {resource} --member={member} --role={role}"


Check = Callable[[Setup], Finding]
