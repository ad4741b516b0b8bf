"""Finds the bridge that is already deployed in a project, on either platform."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

from bridge.cli.deploying.app_engine import AppEngine
from bridge.cli.deploying.cloud_run import CloudRun
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.service import Platform, Service, find_service
from bridge.cli.deploying.step import Problem

PLATFORMS: dict[str, Callable[[Project], Platform]] = {"cloud-run": CloudRun, "app-engine": AppEngine}


@dataclass(frozen=True)
class Deployment:
    """A deployed bridge: its project, its platform and its service."""

    project: Project
    platform: Platform
    service: Service

    def command(self, name: str, *options: str) -> str:
        """Return the command line that runs the chat-bridge subcommand `name` on this service."""
        target = f"{self.platform.command} --project {self.project.id} --service {self.service.name}"
        return " ".join(["chat-bridge", name, target, *options])


def find_deployment(given: argparse.Namespace) -> Deployment:
    """Return the one service that matches the platform, --project, --region and --service."""
    project = Project(given.project)
    found = []
    platform_names = [given.platform] if given.platform else list(PLATFORMS)
    for name in platform_names:
        platform = PLATFORMS[name](project)
        if service := find_service(platform.services(), given.service, given.region):
            found.append(Deployment(project, platform, service))
    if len(found) > 1:
        raise Problem(
            f"Both platforms have one. Run {given.command} cloud-run, or {given.command} app-engine."
        )
    if found:
        return found[0]
    if project.preflight.obstacles:  # access was denied while looking, so the service may exist after all
        raise Problem(project.preflight.obstacles[0])
    what = f"service called {given.service}" if given.service else "chat-bridge"
    where = f" on {given.platform}" if given.platform else ""
    raise Problem(f"{project.id} has no {what}{where}. Check --project, or run chat-bridge deploy first.")
