"""Plans secrets in Secret Manager. The service's settings hold only the names of their versions."""

from collections.abc import Callable
from functools import partial

from bridge.cli.deploying.access import Policy
from bridge.cli.deploying.environment import SECRET_VERSION
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.roles import PREDEFINED_ROLES
from bridge.cli.deploying.step import DeployStep

Ask = Callable[[str, str], str]  # prompts for a secret; see prompts.ask_secret


class Secret:
    """One secret in Secret Manager, which may not exist yet.

    The attribute `version` is the resource name of a version: the one passed in, or else the newest enabled
    version of the secret `name`. It is "" while the secret has no version.
    """

    def __init__(self, project: Project, region: str, name: str, version: str = "") -> None:
        self._project, self._region = project, region
        given_version = SECRET_VERSION.fullmatch(version)
        self.outdated = False  # whether a planned step stores a new version
        if given_version:
            self._project_id, self.name, _ = given_version.groups()
            self._exists = True
            self.version = version
            return
        self._project_id = project.id
        self.name = name
        existing = project.listing("secrets", "list", api="secretmanager")
        self._exists = any(secret["name"].endswith(f"/{name}") for secret in existing)
        self.version = ""
        if self._exists:
            versions = project.read("secrets", "versions", "list", name) or []
            enabled = [int(each["name"].split("/")[-1]) for each in versions if each["state"] == "ENABLED"]
            self.version = self._version_name(max(enabled)) if enabled else ""

    @property
    def setting(self) -> str:
        """The value for the service's setting: the version's name, or a placeholder until it is stored."""
        return self.version if self.version and not self.outdated else "to be stored"

    def read(self) -> str:
        """Fetch the secret's value, and keep that value out of later error messages."""
        which = (self.version.split("/")[-1], f"--secret={self.name}", f"--project={self._project_id}")
        value = self._project.gcloud.text("secrets", "versions", "access", *which)
        self._project.gcloud.conceal(value)
        return value

    def store(self, value: str) -> None:
        """Add a version, and first create the secret if it is missing."""
        project = self._project
        project.gcloud.conceal(value)
        if not self._exists:
            # Automatic replication is global, which an organisation's location policy would refuse.
            replication = ("--replication-policy=user-managed", f"--locations={self._region}")
            project.run("secrets", "create", self.name, *replication)
            self._exists = True
        added = project.run("secrets", "versions", "add", self.name, "--data-file=-", stdin=value)
        self.version = self._version_name(added["name"].split("/")[-1])
        self.outdated = False

    def steps_to_store(self, value: str, what: str) -> list[DeployStep]:
        """Return the step that stores the value, if it is new. `what` describes the value in the plan."""
        if self.version and self.read() == value:
            return []
        self.version = ""
        return [DeployStep(f"Store {what} in the secret {self.name}", partial(self.store, value))]

    def access_steps(self) -> list[DeployStep]:
        """Return the steps that let the bridge read the secret."""
        title = f"secret {self.name}"
        if not self._exists:
            self._project.need_permissions("secretmanager.secrets.create", "secretmanager.versions.add")
        policy = Policy(
            self._project, title, "secrets", self.name, exists=self._exists, in_project=self._project_id
        )
        return policy.grant(self._project.account(), *PREDEFINED_ROLES["bridge_on_secret"])

    def _version_name(self, number: object) -> str:
        return f"projects/{self._project_id}/secrets/{self.name}/versions/{number}"


def kept_secret(
    project: Project, region: str, name: str, deployed: str, what: str
) -> tuple[Secret, list[DeployStep]]:
    """Return the secret for a setting whose current value is `deployed`, and any step needed to store it.

    If the value names a version of another secret than deploy's own secret `name`, that version is used as it
    is. A plain value is moved into the secret `name`. `what` describes the value in the plan.
    """
    given_version = SECRET_VERSION.fullmatch(deployed)
    if given_version:
        project_id, secret_name, _ = given_version.groups()
        if (project_id, secret_name) != (project.id, name):
            return Secret(project, region, name, version=deployed), []
    secret = Secret(project, region, name)
    is_plain_value = bool(deployed) and not given_version
    steps = secret.steps_to_store(deployed, what) if is_plain_value else []
    return secret, steps
