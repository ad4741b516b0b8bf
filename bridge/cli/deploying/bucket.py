"""Plans the Cloud Storage buckets through which attachments reach the assistant."""

import json
import tempfile
from functools import partial
from pathlib import Path

from bridge.assistant.files import continent, default_bucket
from bridge.cli.deploying.access import Policy
from bridge.cli.deploying.app_names import location_in
from bridge.cli.deploying.choices import Choices
from bridge.cli.deploying.gcloud import GcloudFailed
from bridge.cli.deploying.organisation import LOCATIONS
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.roles import PREDEFINED_ROLES
from bridge.cli.deploying.step import DeployStep, Problem

BUCKET_ROLES = PREDEFINED_ROLES["bridge_on_bucket"]
# Files are deleted after 63 days, as in the bucket that the console makes.
LIFECYCLE = {"rule": [{"action": {"type": "Delete"}, "condition": {"age": 63}}]}


def bucket_steps(
    project: Project, choices: Choices, earlier_apps: tuple[str, ...], earlier_bucket: str
) -> tuple[list[DeployStep], list[DeployStep]]:
    """Return the steps that create buckets and grant access, and the steps that revoke unneeded access.

    The revocations run after the new service is live. `earlier_apps` and `earlier_bucket` are the settings of
    the service as it is deployed now.
    """
    apps_by_bucket: dict[str, str] = {}
    for app in choices.apps:
        apps_by_bucket.setdefault(choices.bucket or default_bucket(app, project.id_of), app)
    # Anyone can take a bucket's name, so only a bucket in one of our projects counts as existing.
    project_ids = [project.project_id_of(app) for app in choices.apps + earlier_apps] + [project.id]
    ours: set[str] = set()
    for project_id in dict.fromkeys(project_ids):  # without duplicates
        buckets = project.read("storage", "buckets", "list", in_project=project_id) or []
        ours.update(bucket["name"] for bucket in buckets)
    steps, revocations = [], []
    for name, app in apps_by_bucket.items():
        project_id = project.project_id_of(app)
        url = f"gs://{name}"
        if name not in ours:
            project.need_permissions("storage.buckets.create", in_project=project_id)
            location = _location(project, app, choices.region)
            create = partial(_create, project, project_id, url, location)
            steps.append(DeployStep(f"Create the attachments bucket {url} in {location}", create))
        if not choices.people_sign_in:
            policy = Policy(project, url, "storage buckets", url, exists=name in ours, in_project=project_id)
            steps += policy.grant(project.account(), *BUCKET_ROLES)
    # Revoke access to buckets that are no longer used, or to all if people sign in and upload as themselves.
    in_use = {*apps_by_bucket, *(default_bucket(app, project.id_of) for app in choices.apps)}
    earlier = {earlier_bucket, *(default_bucket(app, project.id_of) for app in earlier_apps)}
    existing = (in_use | earlier) & ours
    unneeded = existing if choices.people_sign_in else existing - in_use
    for name in sorted(unneeded):
        policy = Policy(project, f"gs://{name}", "storage buckets", f"gs://{name}")
        revocations += policy.revoke(project.account(), *BUCKET_ROLES)
    return steps, revocations


def _location(project: Project, app: str, region: str) -> str:
    """Return the app's multi-region for a bucket or, if an organisation policy forbids that, a region."""
    organisation = project.organisation
    project_id = project.project_id_of(app)
    multi_region = continent(location_in(app))  # such as "us" or "eu"
    if not organisation.limits(LOCATIONS, project_id) or multi_region in organisation.locations(project_id):
        return multi_region
    for each in (region, *organisation.regions(project_id), multi_region):
        if each.startswith(multi_region) and not organisation.refuses(LOCATIONS, each, project_id):
            return each
    alternative = "You can pass --bucket with one that exists."
    organisation.block(LOCATIONS, f"a bucket in {multi_region}, where {app} is", alternative, project_id)
    return multi_region


def _create(project: Project, project_id: str, url: str, location: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "lifecycle.json")
        rules.write_text(json.dumps(LIFECYCLE))
        private = ("--uniform-bucket-level-access", "--public-access-prevention")
        options = (f"--location={location}", f"--lifecycle-file={rules}", *private)
        try:
            project.run("storage", "buckets", "create", url, *options, in_project=project_id)
        except GcloudFailed as failure:
            if "HTTPError 409" in failure.output:
                raise Problem(f"{url} belongs to another project. Pass --bucket with a free name.") from None
            raise
