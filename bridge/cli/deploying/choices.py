"""Each option as given, or else as deployed, or else its default."""

import argparse
import re
from dataclasses import dataclass

from bridge.assistant.files import continent, default_bucket
from bridge.base.audience import Audience
from bridge.base.settings import Settings
from bridge.cli.deploying.database import own_instance
from bridge.cli.deploying.environment import REQUIRED, ROLE, is_true, read_as
from bridge.cli.deploying.options import bare
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.service import Platform, Service, find_service
from bridge.cli.deploying.step import Problem

VIEWER = "roles/ces.viewer"
# The settings that deploy works out for itself.
MANAGED = (
    *REQUIRED,
    *("BRIDGE_APPROVERS", "BRIDGE_BUCKET", "BRIDGE_DATABASE_URL"),
    *("BRIDGE_ALWAYS_ON", "BRIDGE_TASKS_QUEUE", "BRIDGE_TASKS_ACCOUNT"),
    *("BRIDGE_IDENTITY", "BRIDGE_OAUTH_CLIENT_ID", "BRIDGE_OAUTH_CLIENT_SECRET", "BRIDGE_TOKEN_KEYS"),
)
_ROLES = ("viewer", "editor", "appEditor", "agentEditor", "toolsEditor", "admin")


@dataclass(frozen=True)
class Choices:
    service: str
    region: str
    apps: tuple[str, ...]
    allow: Audience
    approvers: Audience
    signs_in: bool
    oauth_client_id: str
    role: str
    always_on: bool
    max_instances: int
    bucket: str
    other_settings: dict[str, str]  # empty means unset


def emails(people: Audience) -> set[str]:
    return {entry for entry in people.entries if "@" in entry}


def choose(given: argparse.Namespace, project: Project, platform: Platform) -> tuple[Choices, Service | None]:
    services = platform.services()
    deployed = find_service(services, given.service, given.region)
    name = deployed.name if deployed else given.service or platform.new_name(services)
    deployed = deployed or find_service(services, name, given.region)
    if not re.fullmatch(r"[a-z]([a-z0-9-]*[a-z0-9])?", name):
        raise Problem(f"--service: {name!r} must be letters, digits and hyphens, such as {NAME}.")
    platform.check_name(name, services)
    if deployed and not deployed.is_bridge and not given.replace_service:
        raise Problem(
            f"The {platform.title} service {name} exists and is not a chat-bridge. "
            "Pass --service with another name, or --replace-service to overwrite it."
        )
    kept = deployed if deployed and deployed.is_bridge else None

    def pick(option: str | None, setting: str) -> str | None:
        return option if option is not None else (kept and bare(kept.variables.get(setting, ""))) or None

    app = pick(given.app, "BRIDGE_APP")
    if app is None:
        raise Problem("Pass --app, with the CX Agent Studio app's console URL or resource name.")
    apps = read_as("BRIDGE_APP", app, "--app").app
    people = pick(given.allow, "BRIDGE_ALLOW"), pick(given.approvers, "BRIDGE_APPROVERS")
    allow, approvers = _people(*people, project.operator)
    always_on = given.always_on
    if always_on is None:
        always_on = is_true(pick(None, "BRIDGE_ALWAYS_ON") or "")
    kept_instances = kept.shape.max_instances if kept and kept.shape.always_on == always_on else 0
    signs_in = (pick(given.identity, "BRIDGE_IDENTITY") or "").lower() == "user"
    if signs_in and given.role:
        raise Problem("--role has no effect when people sign in: each has their own roles. Leave it out.")
    if given.oauth_client_id and not signs_in:
        raise Problem("--oauth-client-id is for signing in. Add --identity user.")
    bucket = pick(given.bucket, "BRIDGE_BUCKET")
    if not given.bucket and (earlier := pick(None, "BRIDGE_APP")):
        # A bucket that was only the default follows the app.
        first = read_as("BRIDGE_APP", earlier, "BRIDGE_APP").app[0]
        bucket = None if bucket == default_bucket(first, project.id_of) else bucket
    choices = Choices(
        service=name,
        region=_region(given.region, deployed, project, platform, apps[0]),
        apps=apps,
        allow=allow,
        approvers=approvers,
        signs_in=signs_in,
        oauth_client_id=pick(given.oauth_client_id, "BRIDGE_OAUTH_CLIENT_ID") or "",
        role=_role(pick(given.role, ROLE) or VIEWER),
        always_on=always_on,
        max_instances=given.max_instances or kept_instances or (1 if always_on else 3),
        bucket=_bucket(bucket or default_bucket(apps[0], project.id_of)),
        other_settings=dict(map(_other_setting, given.set)),
    )
    return choices, deployed


def _people(allow: str | None, approvers: str | None, operator: str) -> tuple[Audience, Audience]:
    if allow is None and operator.endswith(".gserviceaccount.com"):
        raise Problem("gcloud is signed in as a service account, which can't use Chat. Pass --allow.")
    askers = read_as("BRIDGE_ALLOW", operator if allow is None else allow, "--allow").allow
    if approvers is None or bare(approvers).lower() in ("", "none", "nobody"):
        return askers, Audience()
    deciders = read_as("BRIDGE_APPROVERS", approvers, "--approvers").approvers
    if shut_out := sorted(email for email in emails(deciders) if email not in askers):
        raise Problem(
            f"{', '.join(shut_out)} could approve nothing, since only those who may ask can press a button. "
            "Add them to --allow, or pass --approvers without them."
        )
    return askers, deciders


def _other_setting(typed: str) -> tuple[str, str]:
    name, equals, value = map(bare, bare(typed).partition("="))
    if not equals:
        raise Problem("--set takes NAME=VALUE, such as BRIDGE_STREAMS=off.")
    name = f"BRIDGE_{name.upper().removeprefix('BRIDGE_')}"
    if name in MANAGED or (name == "BRIDGE_GOOGLE_ENDPOINT" and value):
        raise Problem(f"{name} can't be given with --set. See the other options in deploy --help.")
    if value:
        read_as(name, value, name)
        if name.removeprefix("BRIDGE_").lower() not in Settings.model_fields:
            raise Problem(f"--set: {name} is not a setting.")
    return name, value


def _role(typed: str) -> str:
    short = typed.lower().removeprefix("roles/").removeprefix("ces.")
    for role in _ROLES:
        if role.lower() == short:
            return f"roles/ces.{role}"
    raise Problem(f"--role: {typed!r} is not one of {', '.join(_ROLES)}.")


def _bucket(typed: str) -> str:
    name = typed.lower().removeprefix("gs://").rstrip("/")
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{1,220}[a-z0-9]", name):
        raise Problem(f"{typed!r} can't be a bucket's name. Pass --bucket with one such as my-attachments.")
    return name


def _region(
    given: str | None, deployed: Service | None, project: Project, platform: Platform, app: str
) -> str:
    if given and not re.fullmatch(r"[a-z]+-[a-z]+[0-9]+", given):
        raise Problem(f"--region: {given!r} is not a region, such as us-central1 or europe-west1.")
    fixed = deployed.region if deployed else platform.fixed_region()
    if fixed and given and given != fixed:
        raise Problem(f"{platform.title} already runs in {fixed} here, and can't move. Leave --region out.")
    if region := fixed or given:
        return region
    if instance := own_instance(project):  # an earlier run got this far
        return str(instance["region"])
    return "europe-west1" if continent(app.split("/")[3]) == "eu" else "us-central1"
