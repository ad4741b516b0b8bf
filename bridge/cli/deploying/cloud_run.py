"""Cloud Run."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from bridge.base.values import Json
from bridge.cli.deploying.access import Policy, account_steps
from bridge.cli.deploying.environment import IMAGE, SOURCE
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.roles import PREDEFINED_ROLES
from bridge.cli.deploying.service import REQUESTS_PER_INSTANCE, Network, Service, Shape
from bridge.cli.deploying.step import DeployStep, Problem

BUILDER = f"{NAME}-build"


class CloudRun:
    command = "cloud-run"
    title = "Cloud Run"
    api = "run"
    mounts_sql = True
    runs_images = True

    def __init__(self, project: Project) -> None:
        self._project = project

    def services(self) -> list[Service]:
        return [self._read(each) for each in self._project.listing("run", "run", "services", "list")]

    def fixed_region(self) -> str:
        return ""

    def new_name(self, services: Sequence[Service]) -> str:
        return NAME

    def check_name(self, name: str, services: Sequence[Service]) -> None:
        # Beyond this, Cloud Run gives the service no URL that can be known beforehand.
        if len(name) > (room := min(49, 62 - len(self._project.number))):
            raise Problem(f"--service can have at most {room} characters.")

    def url(self, name: str, region: str) -> str:
        return f"https://{name}-{self._project.number}.{region}.run.app/"

    def prepare(self, region: str, *, is_new: bool, builds: bool) -> list[DeployStep]:
        project, organisation = self._project, self._project.organisation
        if is_new:
            project.need("run.services.create", "run.services.setIamPolicy")
            what, way_round = "a service that Chat can call", "You can deploy to app-engine."
            if ban := organisation.enforced("run.managed.requireInvokerIam"):
                organisation.block(ban, what, way_round)
            if organisation.refuses("run.allowedIngress", "all"):
                organisation.block("run.allowedIngress", what, way_round)
        if not builds:
            return []
        project.need("cloudbuild.builds.create", *["artifactregistry.repositories.create"] * is_new)
        # Builds get an account of their own: the default one has either no rights or far too many.
        policy = Policy.of_project(project, project.id)
        roles = PREDEFINED_ROLES["cloud_run_builder_on_project"]
        return account_steps(project, BUILDER) + policy.grant(project.account(BUILDER), *roles)

    def monthly_dollars(self, always_on: bool, max_instances: int) -> int:
        return 45 if always_on else 0

    def logs_command(self, name: str, region: str) -> str:
        return f"gcloud run services logs read {name} --region={region} --project={self._project.id}"

    def log_filter(self, name: str) -> str:
        return f'resource.type="cloud_run_revision" AND resource.labels.service_name="{name}"'

    def release(
        self, wanted: Service, deployed: Service | None, upload: Path | None, check: Callable[[str], None]
    ) -> None:
        """A revision gets requests only once it listens, and the bridge checks its set-up before that."""
        project, shape = self._project, wanted.shape
        before = deployed.variables if deployed else {}
        where = (wanted.name, f"--region={wanted.region}")
        options = [
            f"--service-account={shape.account}",
            f"--max-instances={shape.max_instances}",
            f"--concurrency={REQUESTS_PER_INSTANCE}",
            "--timeout=900",
        ]
        if SOURCE not in before:
            # Set once, so that an administrator's later changes stay. The bridge verifies each caller itself.
            options += ["--no-invoker-iam-check", "--cpu=1", "--memory=512Mi"]
        if deployed is None or deployed.shape.always_on != shape.always_on:
            options.append("--no-cpu-throttling" if shape.always_on else "--cpu-throttling")
            options.append("--min=1" if shape.always_on else "--min=0")
        if shape.sql_instances:
            options.append(f"--add-cloudsql-instances={','.join(sorted(shape.sql_instances))}")
        if shape.network and shape.network != (deployed and deployed.shape.network):
            options += [f"--network={shape.network.name}", f"--subnet={shape.network.subnet}"]
        flags: dict[str, object] = {}
        if changed := {k: v for k, v in wanted.variables.items() if before.get(k) != v}:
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
        project.run("run", *command, *options, flags=flags, new=project.has_new_rights)
        if deployed and not deployed.current:
            # After a rollback, requests stay with the revision that it named.
            project.run("run", "services", "update-traffic", *where, "--to-latest")

    def _read(self, resource: Json) -> Service:
        template, status = resource["spec"]["template"], resource.get("status", {})
        notes = template.get("metadata", {}).get("annotations", {})
        mounted = notes.get("run.googleapis.com/cloudsql-instances", "")
        joined = json.loads(notes.get("run.googleapis.com/network-interfaces") or "[{}]")[0]
        traffic = resource["spec"].get("traffic", [])
        return Service(
            name=resource["metadata"]["name"],
            region=resource["metadata"]["labels"]["cloud.googleapis.com/location"],
            variables={e["name"]: self._value(e) for e in template["spec"]["containers"][0].get("env", [])},
            shape=Shape(
                account=template["spec"].get("serviceAccountName", ""),
                always_on=notes.get("run.googleapis.com/cpu-throttling") == "false",
                max_instances=int(notes.get("autoscaling.knative.dev/maxScale", 0)),
                sql_instances=frozenset(filter(None, mounted.split(","))),
                network=Network(joined.get("network", ""), joined.get("subnetwork", "")) if joined else None,
            ),
            current=status.get("latestReadyRevisionName", "") == status.get("latestCreatedRevisionName")
            and all(share.get("latestRevision") for share in traffic if share.get("percent")),
        )

    def _value(self, variable: Json) -> str:
        if secret := variable.get("valueFrom", {}).get("secretKeyRef"):
            return f"projects/{self._project.id}/secrets/{secret['name']}/versions/{secret['key']}"
        return str(variable.get("value", ""))
