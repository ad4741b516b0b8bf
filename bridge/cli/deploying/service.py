"""A deployed service, and the interface that Cloud Run and App Engine both offer to deploy and doctor."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from bridge.cli.deploying.step import DeployStep, Problem

REQUESTS_PER_INSTANCE = 80  # Cloud Tasks' requests and Chat's events together
TASKS_PER_INSTANCE = 60  # fewer, so that Chat's events, such as a click on Stop, always get through


class Network(NamedTuple):
    """A VPC network and one of its subnets."""

    name: str
    subnet: str


@dataclass(frozen=True)
class Hosting:
    """How a service runs, apart from its code and variables."""

    account: str  # the email of its service account
    always_on: bool  # it has a CPU between requests too
    max_instances: int  # 0 when it has no limit
    sql_instances: frozenset[str] = frozenset()
    network: Network | None = None


@dataclass(frozen=True)
class Service:
    """A deployed service on either platform, with its environment variables."""

    name: str
    region: str
    variables: Mapping[str, str]
    hosting: Hosting
    serves_latest: bool = True  # its newest revision started, and gets all requests
    managed_by_terraform: bool = field(default=False, compare=False)

    @property
    def is_bridge(self) -> bool:
        """Whether the service is a bridge, judging by its environment variables."""
        return "BRIDGE_APP" in self.variables


class Platform(Protocol):
    """What deploy and doctor need from a hosting platform."""

    command: str  # its name on our command line
    title: str  # its name in messages
    api: str  # the API that must be enabled, without ".googleapis.com"
    mounts_sql: bool  # whether a service must name the Cloud SQL instances that it uses
    runs_images: bool  # it runs container images, so settings can change without a build

    def services(self) -> list[Service]:
        """Return all of the project's services on this platform."""

    def fixed_region(self) -> str:
        """Return the region that every service in the project must use, or "" if there is a choice."""

    def new_name(self, services: Sequence[Service]) -> str:
        """Return the default name for a new service."""

    def check_name(self, name: str, services: Sequence[Service]) -> None:
        """Raise Problem if a service can't have this name."""

    def url(self, name: str, region: str) -> str:
        """Return the service's URL, or "" if it is known only once the platform has been prepared."""

    def prepare(self, region: str, *, is_new: bool, builds: bool) -> list[DeployStep]:
        """Return the steps that must precede `release`. `builds` means that the code will be built."""

    def monthly_dollars(self, always_on: bool, max_instances: int) -> int:
        """Return what the service costs when nobody uses it."""

    def logs_command(self, name: str, region: str) -> str:
        """Return the gcloud command that prints the service's logs."""

    def log_filter(self, name: str) -> str:
        """Return the Cloud Logging filter that selects the service's logs."""

    def release(
        self, wanted: Service, deployed: Service | None, upload: Path | None, check: Callable[[str], None]
    ) -> None:
        """Create or update the service so that it matches `wanted`. `deployed` is its current state, if any.

        `upload` is the folder to build from, if a build is needed. `check` raises Problem if the bridge at a
        URL isn't healthy.
        """


def find_service(services: Sequence[Service], name: str | None, region: str | None) -> Service | None:
    """Return the service of that name or, with no name, the one that is a bridge."""
    if name:
        found = [each for each in services if each.name == name]
    else:
        found = [each for each in services if each.is_bridge]
    if len(found) > 1 and region:
        in_region = [each for each in found if each.region == region]
        if in_region:
            found = in_region
    if len(found) > 1:
        names = ", ".join(f"{each.name} in {each.region}" for each in found)
        raise Problem(f"Several services match: {names}. Choose one with --service and --region.")
    return found[0] if found else None
