"""The bucket through which attachments reach the assistant."""

import json
import tempfile
from functools import partial
from pathlib import Path

from bridge.assistant.files import continent
from bridge.cli.deploying.access import Policy
from bridge.cli.deploying.choices import Choices
from bridge.cli.deploying.gcloud import GcloudFailed
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.step import DeployStep, Problem

BUCKET_ROLES = ("roles/storage.objectCreator", "roles/storage.objectViewer")
LIFECYCLE = {"rule": [{"action": {"type": "Delete"}, "condition": {"age": 63}}]}  # as the console's own


def bucket_steps(project: Project, choices: Choices) -> tuple[list[DeployStep], list[DeployStep]]:
    """What to add, and what to take away once the new settings are live."""
    _, app_project, _, location, *_ = choices.apps[0].split("/")
    owner, url = project.id_of(app_project), f"gs://{choices.bucket}"
    # Anyone can take a bucket's name, so only a bucket in one of our projects counts as existing.
    exists = any(
        bucket["name"] == choices.bucket
        for each in dict.fromkeys([owner, project.id])
        for bucket in project.run("storage", "buckets", "list", within=each) or []
    )

    create = partial(_create, project, owner, url, continent(location))
    steps = [] if exists else [DeployStep(f"Create the attachments bucket {url}", create)]
    policy = Policy(project, url, "storage buckets", url, exists=exists)
    if choices.signs_in:
        return steps, policy.revoke(project.account(), *BUCKET_ROLES)
    return steps + policy.grant(project.account(), *BUCKET_ROLES), []


def _create(project: Project, owner: str, url: str, location: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "lifecycle.json")
        rules.write_text(json.dumps(LIFECYCLE))
        private = ("--uniform-bucket-level-access", "--public-access-prevention")
        options = (f"--location={location}", f"--lifecycle-file={rules}", *private)
        try:
            project.run("storage", "buckets", "create", url, *options, within=owner)
        except GcloudFailed as failure:
            if "409" in failure.said:
                raise Problem(f"{url} belongs to another project. Pass --bucket with a free name.") from None
            raise
