"""Deploys the bridge to Cloud Run. `service.Platform` documents the methods."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from bridge.base.values import Json
from bridge.cli.deploying.access import Policy, account_steps
from bridge.cli.deploying.environment import IMAGE, SOURCE
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.roles import PREDEFINED_ROLES
from bridge.cli.deploying.service import REQUESTS_PER_INSTANCE, Hosting, Network, Service
from bridge.cli.deploying.step import DeployStep, Problem

BUILDER = f"{NAME}-build"  # the service account that runs builds


def has_terraform_label(labels: Json) -> bool:
    """Look for the label that Google's Terraform provider adds, or the one that our module sets."""
    return "goog-terraform-provisioned" in labels or labels.get("managed-by") == "terraform"


class CloudRun:
    """Cloud Run as a `Platform`."""

    command = "cloud-run"
    title = "Cloud Run"
    api = "run"
    mounts_sql = True
    runs_images = True

    def __init__(self, project: Project) -> None:
        self._project = project

    def services(self) -> list[Service]:
        return [self.parse(each) for each in self._project.listing("run", "services", "list", api="run")]

    def fixed_region(self) -> str:
        return ""

    def new_name(self, services: Sequence[Service]) -> str:
        return NAME

    def check_name(self, name: str, services: Sequence[Service]) -> None:
        # Cloud Run allows 49 characters. The URL is predictable only if NAME-NUMBER fits in a 63-character
        # label.
        room = min(49, 63 - len(f"-{self._project.number}"))
        if len(name) > room:
            raise Problem(f"--service can have at most {room} characters.")

    def url(self, name: str, region: str) -> str:
        return f"https://{name}-{self._project.number}.{region}.run.app/"

    def prepare(self, region: str, *, is_new: bool, builds: bool) -> list[DeployStep]:
        project, organisation = self._project, self._project.organisation
        if is_new:
            project.need_permissions("run.services.create", "run.services.setIamPolicy")
            what, alternative = "a service that Chat can call", "You can deploy to app-engine."
            if ban := organisation.enforced("run.managed.requireInvokerIam"):
                organisation.block(ban, what, alternative)
            if organisation.refuses("run.allowedIngress", "all"):
                organisation.block("run.allowedIngress", what, alternative)
        if not builds:
            return []
        project.need_permissions("cloudbuild.builds.create")
        if is_new:
            project.need_permissions("artifactregistry.repositories.create")
        # Builds get their own service account: the default account has either no roles or far too many.
        policy = Policy.of_project(project, project.id)
        roles = PREDEFINED_ROLES["cloud_run_builder_on_project"]
        return account_steps(project, BUILDER) + policy.grant(project.account(BUILDER), *roles)

    def monthly_dollars(self, always_on: bool, max_instances: int) -> int:
        return 45 if always_on else 0  # the price of the one instance that is kept running

    def logs_command(self, name: str, region: str) -> str:
        return f"gcloud run services logs read {name} --region={region} --project={self._project.id}"

    def log_filter(self, name: str) -> str:
        return f'resource.type="cloud_run_revision" AND resource.labels.service_name="{name}"'

    def release(
        self, wanted: Service, deployed: Service | None, upload: Path | None, check: Callable[[str], None]
    ) -> None:
        """Deploy a new revision.

        `check` isn't needed: a revision gets requests only once it listens, and the bridge checks its set-up
        before it listens.
        """
        project, hosting = self._project, wanted.hosting
        before = deployed.variables if deployed else {}
        where = (wanted.name, f"--region={wanted.region}")
        options = [
            f"--service-account={hosting.account}",
            f"--max-instances={hosting.max_instances}",
            f"--concurrency={REQUESTS_PER_INSTANCE}",
            "--timeout=900",
        ]
        if SOURCE not in before:  # deploy has never released this service
            # These are set only once, so that an administrator's later changes stay. The invoker check is
            # off because the bridge verifies each caller itself.
            options += ["--no-invoker-iam-check", "--cpu=1", "--memory=512Mi"]
        if deployed is None or deployed.hosting.always_on != hosting.always_on:
            options.append("--no-cpu-throttling" if hosting.always_on else "--cpu-throttling")
            options.append("--min=1" if hosting.always_on else "--min=0")
        if hosting.sql_instances:
            options.append(f"--add-cloudsql-instances={','.join(sorted(hosting.sql_instances))}")
        deployed_network = deployed.hosting.network if deployed else None
        if hosting.network and hosting.network != deployed_network:
            options += [f"--network={hosting.network.name}", f"--subnet={hosting.network.subnet}"]
        flags: dict[str, object] = {}
        changed = {name: value for name, value in wanted.variables.items() if before.get(name) != value}
        if changed:
            flags["--update-env-vars"] = changed
        if dropped := sorted(before.keys() - wanted.variables.keys()):
            flags["--remove-env-vars"] = dropped
        if upload:
            builder = f"projects/{project.id}/serviceAccounts/{project.account(BUILDER)}"
            command = ["deploy", *where, f"--source={upload}", f"--build-service-account={builder}"]
        elif image := wanted.variables.get(IMAGE):
            command = ["deploy", *where, f"--image={image}"]
        else:
            command = ["services", "update", *where]
        project.run("run", *command, *options, flags=flags, wait_for_iam=project.has_new_rights)
        if deployed and not deployed.serves_latest:
            # After a manual rollback, traffic stays pinned to the old revision until it is moved.
            project.run("run", "services", "update-traffic", *where, "--to-latest")

    def parse(self, resource: Json) -> Service:
        """Read a service as gcloud lists it, which is in Knative's format."""
        template, status = resource["spec"]["template"], resource.get("status", {})
        annotations = template.get("metadata", {}).get("annotations", {})
        mounted = annotations.get("run.googleapis.com/cloudsql-instances", "")
        interfaces = annotations.get("run.googleapis.com/network-interfaces")  # a list, written as JSON
        interface = json.loads(interfaces)[0] if interfaces else {}
        container = template["spec"]["containers"][0]
        labels = resource["metadata"]["labels"]
        traffic = resource["spec"].get("traffic", [])
        network = None
        if interface:
            network = Network(interface.get("network", ""), interface.get("subnetwork", ""))
        newest_is_ready = status.get("latestReadyRevisionName", "") == status.get("latestCreatedRevisionName")
        newest_gets_all = all(share.get("latestRevision") for share in traffic if share.get("percent"))
        return Service(
            name=resource["metadata"]["name"],
            region=labels["cloud.googleapis.com/location"],
            variables={variable["name"]: self._value(variable) for variable in container.get("env", [])},
            hosting=Hosting(
                account=template["spec"].get("serviceAccountName", ""),
                always_on=annotations.get("run.googleapis.com/cpu-throttling") == "false",
                max_instances=int(annotations.get("autoscaling.knative.dev/maxScale", 0)),
                sql_instances=frozenset(filter(None, mounted.split(","))),
                network=network,
            ),
            serves_latest=newest_is_ready and newest_gets_all,
            managed_by_terraform=has_terraform_label(labels),
        )

    def _value(self, variable: Json) -> str:
        """Return a variable's value or, if Cloud Run fills it from a secret, the name of that version."""
        if secret := variable.get("valueFrom", {}).get("secretKeyRef"):
            return f"projects/{self._project.id}/secrets/{secret['name']}/versions/{secret['key']}"
        return str(variable.get("value", ""))
