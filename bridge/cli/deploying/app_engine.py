"""Deploys the bridge to App Engine's standard environment. `service.Platform` documents the methods."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from bridge.base.values import Json
from bridge.cli.deploying.access import Policy
from bridge.cli.deploying.gcloud import GcloudFailed
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.roles import PREDEFINED_ROLES
from bridge.cli.deploying.service import REQUESTS_PER_INSTANCE, Hosting, Service
from bridge.cli.deploying.step import DeployStep, Problem

_MAX_DNS_LABEL = 63  # the most characters between two dots of a host name
_SHORT_REGIONS = ("us-central", "europe-west")  # only App Engine writes these without a final 1


def full_region(region: str) -> str:
    """Return a region's usual name, given that or App Engine's own name for it."""
    return f"{region}1" if region in _SHORT_REGIONS else region


def _app_engine_region(region: str) -> str:
    """Return App Engine's own name for a region, such as us-central for us-central1."""
    shortened = region.removesuffix("1")
    return shortened if shortened in _SHORT_REGIONS else region


class AppEngine:
    """App Engine as a `Platform`."""

    command = "app-engine"
    title = "App Engine"
    api = "appengine"
    mounts_sql = False
    runs_images = False

    def __init__(self, project: Project) -> None:
        self._project = project
        self._application = self._describe()

    def services(self) -> list[Service]:
        if not self._application:
            return []
        versions = self._project.read("app", "versions", "list") or []
        by_traffic = sorted(versions, key=lambda version: version.get("traffic_split") or 0)
        busiest = {version["service"]: version["id"] for version in by_traffic}  # the last one wins
        return [self._read(service, version, versions) for service, version in busiest.items()]

    def fixed_region(self) -> str:
        return full_region(self._application.get("locationId", ""))

    def new_name(self, services: Sequence[Service]) -> str:
        return NAME if services else "default"

    def check_name(self, name: str, services: Sequence[Service]) -> None:
        if not services and name != "default":
            raise Problem("A project's first App Engine service must be called default. Leave --service out.")
        # The host name begins with the label SERVICE-dot-PROJECT.
        room = _MAX_DNS_LABEL - len(f"-dot-{self._project.id}")
        if len(name) > room:
            raise Problem(f"--service can have at most {room} characters, to fit the service's host name.")

    def url(self, name: str, region: str) -> str:
        if not self._application:
            return ""
        prefix = "" if name == "default" else f"{name}-dot-"
        return f"https://{prefix}{self._application['defaultHostname']}/"

    def prepare(self, region: str, *, is_new: bool, builds: bool) -> list[DeployStep]:
        if builds:
            self._project.need_permissions(
                "appengine.versions.create", "appengine.services.update", "cloudbuild.builds.create"
            )
        if self._application:
            return self._builder_steps()
        self._project.need_permissions(
            "appengine.applications.create", "resourcemanager.projects.setIamPolicy"
        )

        def create() -> None:
            self._project.run("app", "create", f"--region={_app_engine_region(region)}")
            self._application = self._describe()
            for step in self._builder_steps():
                step.take()

        what = f"Create the App Engine application in {region} (it can never be moved or deleted)"
        return [DeployStep(f"{what}, and let its default account build", create)]

    def monthly_dollars(self, always_on: bool, max_instances: int) -> int:
        # Always-on instances cost about $36 a month each. The free hours reduce the first one's cost to $23.
        return 23 + 36 * (max_instances - 1) if always_on else 0

    def logs_command(self, name: str, region: str) -> str:
        return f"gcloud app logs read --service={name} --project={self._project.id}"

    def log_filter(self, name: str) -> str:
        return f'resource.type="gae_app" AND resource.labels.module_id="{name}"'

    def release(
        self, wanted: Service, deployed: Service | None, upload: Path | None, check: Callable[[str], None]
    ) -> None:
        """Deploy a new version, check its health, and only then send requests to it.

        By default, App Engine would send requests to a version that has never started.
        """
        assert upload is not None
        project = self._project
        service_option = f"--service={wanted.name}"
        versions = project.run("app", "versions", "list")
        version = _next_version_id(versions, wanted.name)
        (upload / "Dockerfile").unlink()  # only Cloud Run builds from it
        (upload / "app.yaml").write_text(app_yaml(wanted), encoding="utf-8")
        options = (str(upload / "app.yaml"), f"--version={version}", "--no-promote")
        project.run("app", "deploy", *options, wait_for_iam=project.has_new_rights)
        if deployed is None:
            return  # a service's first version gets every request anyway
        host = f"{version}-dot-{self.url(wanted.name, wanted.region).removeprefix('https://')}"
        try:
            if len(host.partition(".")[0]) > _MAX_DNS_LABEL:
                print(
                    "  The service's name is too long to give a version an address, so it goes live untried."
                )
            else:
                check(f"https://{host}")
        except Problem as problem:
            project.run("app", "versions", "delete", version, service_option)
            raise Problem(
                f"{problem}\nIt got no requests and was deleted. The earlier version still serves."
            ) from None
        project.run("app", "services", "set-traffic", wanted.name, f"--splits={version}=1")
        if earlier := _always_on_versions(versions, wanted.name, version):
            project.run("app", "versions", "stop", *earlier, service_option)

    def _builder_steps(self) -> list[DeployStep]:
        """Return the steps that let the default service account run builds, if it lacks the roles."""
        builder = self._application["serviceAccount"]
        policy = Policy.of_project(self._project, self._project.id)
        unconditional_editor = ("roles/editor", "")  # this role already allows builds
        if unconditional_editor in policy.roles_of(builder):
            return []
        return policy.grant(builder, *PREDEFINED_ROLES["app_engine_builder_on_project"])

    def _describe(self) -> Json:
        """Return the App Engine application, which is empty if the project has none."""
        if self.api not in self._project.apis:
            return {}
        try:
            return dict(self._project.read("app", "describe") or {})
        except GcloudFailed as failure:
            if "does not contain an App Engine application" in " ".join(failure.output.split()):
                return {}
            raise

    def _read(self, name: str, version_id: str, versions: list[Json]) -> Service:
        """Describe the service `name` from the version that gets most of its traffic."""
        version = self._project.run("app", "versions", "describe", version_id, f"--service={name}")
        scheduler = version.get("automaticScaling", {}).get("standardSchedulerSettings", {})
        manual = version.get("manualScaling")
        hosting = Hosting(
            account=version.get("serviceAccount", self._application["serviceAccount"]),
            always_on=manual is not None,
            max_instances=int(manual.get("instances", 1) if manual else scheduler.get("maxInstances", 0)),
        )
        # An older always-on version that still runs means that the last deploy didn't finish.
        is_serving = version.get("servingStatus") == "SERVING"
        serves_latest = is_serving and not _always_on_versions(versions, name, except_id=version_id)
        return Service(name, self.fixed_region(), version.get("envVariables", {}), hosting, serves_latest)


def _next_version_id(versions: list[Json], service: str) -> str:
    """Return v1, v2 and so on. The id is short because it becomes part of the version's host name."""
    matches = (re.fullmatch(r"v(\d+)", each["id"]) for each in versions if each["service"] == service)
    highest = max((int(match[1]) for match in matches if match), default=0)
    return f"v{highest + 1}"


def _always_on_versions(versions: list[Json], service: str, except_id: str) -> list[str]:
    """Return the ids of the service's running always-on versions, other than `except_id`.

    Such a version costs money and picks up background jobs even when it gets no traffic.
    """
    running = []
    for version in versions:
        if version["service"] != service or version["id"] == except_id:
            continue
        details = version.get("version") or {}
        if "manualScaling" in details and details.get("servingStatus") == "SERVING":
            running.append(version["id"])
    return running


def app_yaml(service: Service) -> str:
    """Return the service's app.yaml. It is written as JSON, so that YAML can't misread any text value."""
    count = service.hosting.max_instances
    automatic = {"max_concurrent_requests": REQUESTS_PER_INSTANCE, "max_instances": count}
    scaling: Json = {"instance_class": "F1", "automatic_scaling": automatic}
    if service.hosting.always_on:
        scaling = {"instance_class": "B1", "manual_scaling": {"instances": count}}
    content = {
        "runtime": "python313",
        "entrypoint": "gunicorn app:app",
        "service": service.name,
        "service_account": service.hosting.account,
        **scaling,
        "handlers": [{"url": "/.*", "script": "auto", "secure": "always"}],
        "env_variables": dict(service.variables),
    }
    return json.dumps(content, indent=2, ensure_ascii=False)
