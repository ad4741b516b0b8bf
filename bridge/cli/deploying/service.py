"""What deploy and doctor need from a platform."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from bridge.cli.deploying.step import DeployStep, Problem

REQUESTS_PER_INSTANCE = 80  # its tasks, and room for webhooks
TASKS_PER_INSTANCE = 60  # the rest is kept for webhooks and Stop


class Network(NamedTuple):
    name: str
    subnet: str


@dataclass(frozen=True)
class Shape:
    """How a service runs, apart from its code and variables."""

    account: str
    always_on: bool
    max_instances: int  # 0 when it has no limit
    sql_instances: frozenset[str] = frozenset()
    network: Network | None = None


@dataclass(frozen=True)
class Service:
    name: str
    region: str
    variables: Mapping[str, str]
    shape: Shape
    current: bool = True  # its newest revision started, and gets all requests

    @property
    def is_bridge(self) -> bool:
        return "BRIDGE_APP" in self.variables


class Platform(Protocol):
    command: str
    title: str
    api: str
    mounts_sql: bool  # whether a service must name the Cloud SQL instances that it uses
    runs_images: bool  # if so, settings can change without a build, and it can join a network

    def services(self) -> list[Service]: ...
    def fixed_region(self) -> str: ...
    def new_name(self, services: Sequence[Service]) -> str: ...
    def check_name(self, name: str, services: Sequence[Service]) -> None: ...

    def url(self, name: str, region: str) -> str:
        """Empty until the platform has been prepared."""

    def prepare(self, region: str, *, is_new: bool, builds: bool) -> list[DeployStep]: ...
    def monthly_dollars(self, always_on: bool, max_instances: int) -> int: ...
    def logs_command(self, name: str, region: str) -> str: ...
    def log_filter(self, name: str) -> str: ...

    def release(
        self, wanted: Service, deployed: Service | None, upload: Path | None, check: Callable[[str], None]
    ) -> None:
        """`upload` is the folder to build from, if a build is needed. `check` tries a URL's health."""


def find_service(services: Sequence[Service], name: str | None, region: str | None) -> Service | None:
    """The service of that name or, with no name, the one that is a bridge."""
    found = [each for each in services if (each.name == name if name else each.is_bridge)]
    if len(found) > 1 and region:
        found = [each for each in found if each.region == region] or found
    if len(found) > 1:
        names = ", ".join(f"{each.name} in {each.region}" for each in found)
        raise Problem(f"Several services match: {names}. Choose one with --service and --region.")
    return found[0] if found else None
