"""Resolves each of deploy's options: from the command line, else from the deployed service, else a default.

Throughout, `given` is what was typed on the command line (None if the option was omitted), and `before` has
the environment variables of the bridge that is already deployed. An *app* is a CX Agent Studio app.
"""

import argparse
import re
from collections.abc import Mapping
from dataclasses import dataclass

from bridge.assistant.files import continent, default_bucket
from bridge.base.app_settings import Rule, items_in
from bridge.base.audience import Audience
from bridge.base.settings import NAMES
from bridge.cli.deploying.app_choices import choose_apps, choose_rules
from bridge.cli.deploying.app_names import location_in
from bridge.cli.deploying.audiences import domains, read_lists
from bridge.cli.deploying.database import own_instance
from bridge.cli.deploying.environment import (
    BUCKET_GIVEN,
    CONVERSATIONS,
    IMAGE,
    REQUIRED,
    ROLE,
    SOURCE,
    apps_in,
    is_true,
    read_as,
)
from bridge.cli.deploying.features import choose_features
from bridge.cli.deploying.network import check_subnet, read_network
from bridge.cli.deploying.options import is_none, strip_quotes
from bridge.cli.deploying.organisation import LOCATIONS, REGION
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.roles import READ_PERMISSIONS, STUDIO_ROLES, VIEWER
from bridge.cli.deploying.service import Network, Platform, Service, find_service
from bridge.cli.deploying.step import Problem
from bridge.cli.deploying.upload import source_digest, upload_files

# The settings that deploy works out from its other options, and that --set therefore refuses.
MANAGED = (
    *REQUIRED,
    "BRIDGE_APPROVERS",
    "BRIDGE_BUCKET",
    "BRIDGE_DATABASE_URL",
    "BRIDGE_RULES",
    "BRIDGE_TRY",
    "BRIDGE_RELEASE",
    "BRIDGE_READ_THREADS",
    "BRIDGE_FEATURES",
    "BRIDGE_ALWAYS_ON",
    "BRIDGE_TASKS_QUEUE",
    "BRIDGE_TASKS_ACCOUNT",
    "BRIDGE_IDENTITY",
    "BRIDGE_OAUTH_CLIENT_ID",
    "BRIDGE_OAUTH_CLIENT_SECRET",
    "BRIDGE_TOKEN_KEYS",
)
# A container image's address: HOST/PATH, with an optional :TAG and an optional @sha256:DIGEST.
_IMAGE = re.compile(
    r"[a-z0-9][a-z0-9.-]*(/[a-z0-9][a-z0-9._-]*)*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?", re.ASCII
)


@dataclass(frozen=True)
class Choices:
    """The final value of each of deploy's options."""

    service: str
    region: str
    apps: tuple[str, ...]
    allow: Audience
    approvers: Audience
    rules: dict[str, Rule]  # who may approve changes, for each app that doesn't have the default rule
    triable: tuple[str, ...]  # the apps for /try
    release: tuple[str, ...]  # the apps that may be released
    read_threads: bool
    features: tuple[str, ...]  # the modules of the team's own features
    people_sign_in: bool  # each person signs in, so the bridge needs no role on the apps
    oauth_client_id: str
    roles: tuple[str, ...]  # the bridge's CX Agent Studio roles, such as roles/ces.viewer
    conversations: bool  # the assistant may read customers' conversations
    always_on: bool
    max_instances: int
    bucket: str  # empty when each app uses its own
    network: Network | None
    image: str  # empty when deploy builds one
    alerts: tuple[str, ...] | None  # the emails to alert; None leaves the alerts unchanged
    other_settings: dict[str, str]  # from --set; an empty value removes the setting

    @property
    def read_only(self) -> set[str]:
        """The apps that may not be changed from Chat."""
        return {app for app, rule in self.rules.items() if rule is Rule.READ_ONLY}


def choose(given: argparse.Namespace, project: Project, platform: Platform) -> tuple[Choices, Service | None]:
    """Return the choices, and the service that they would update or replace, if there is one."""
    name, deployed = _service(given, platform)
    deployed_bridge = deployed if deployed and deployed.is_bridge else None
    before = deployed_bridge.variables if deployed_bridge else {}

    def pick(option: str | None, setting: str) -> str | None:
        """Return the option if it was given, else the deployed setting, else None."""
        if option is not None:
            return option
        return strip_quotes(before.get(setting, "")) or None

    def switch(option: bool | None, setting: str) -> bool:
        """Return an on/off option if it was given, and else the deployed setting."""
        return option if option is not None else is_true(before.get(setting, ""))

    app = pick(given.app, "BRIDGE_APP")
    if app is None:
        raise Problem("Pass --app, with the CX Agent Studio app's console URL or resource name.")
    apps = read_as("BRIDGE_APP", app, called="--app").app
    allow, approvers = read_lists(
        pick(given.allow, "BRIDGE_ALLOW"), pick(given.approvers, "BRIDGE_APPROVERS"), project.operator
    )
    always_on = switch(given.always_on, "BRIDGE_ALWAYS_ON")
    # The deployed instance limit is kept only if the scaling mode stays the same.
    kept_instances = None
    if deployed_bridge and deployed_bridge.hosting.always_on == always_on:
        kept_instances = deployed_bridge.hosting.max_instances
    default_instances = 1 if always_on else 3
    people_sign_in = (pick(given.identity, "BRIDGE_IDENTITY") or "").lower() == "user"
    if people_sign_in and (given.role or given.conversations):
        option = "--role" if given.role else "--conversations"
        raise Problem(f"{option} has no effect when people sign in: each has their own roles. Leave it out.")
    if given.oauth_client_id and not people_sign_in:
        raise Problem("--oauth-client-id is for signing in. Add --identity user.")
    if (given.image or given.network or given.subnet) and not platform.runs_images:
        raise Problem(
            "--image, --network and --subnet are for Cloud Run. Deploy to cloud-run, or leave them out."
        )
    region = _region(given.region, deployed, project, platform, apps[0])
    network = deployed_bridge.hosting.network if deployed_bridge else None
    if given.network or given.subnet:
        network = read_network(project, region, given.network or "", given.subnet or "")
        check_subnet(project, network)
    choices = Choices(
        service=name,
        region=region,
        apps=apps,
        allow=allow,
        approvers=approvers,
        rules=choose_rules(
            project, given.rule, before, apps, allow, approvers, people_sign_in=people_sign_in
        ),
        triable=choose_apps(project, "BRIDGE_TRY", given.triable, before, apps),
        release=choose_apps(project, "BRIDGE_RELEASE", given.release, before, apps),
        read_threads=switch(given.read_threads, "BRIDGE_READ_THREADS"),
        features=choose_features(given.feature, before),
        people_sign_in=people_sign_in,
        oauth_client_id=pick(given.oauth_client_id, "BRIDGE_OAUTH_CLIENT_ID") or "",
        roles=_roles(pick(given.role, ROLE)),
        conversations=switch(given.conversations, CONVERSATIONS) and not people_sign_in,
        always_on=always_on,
        max_instances=given.max_instances or kept_instances or default_instances,
        bucket=_bucket(given.bucket, before, project, apps),
        network=network,
        image=_image(given.image, before),
        alerts=None if given.alerts is None else _alert_addresses(given.alerts),
        other_settings=dict(map(_other_setting, given.set)),
    )
    if conflicts := sorted(choices.read_only.intersection(choices.release)):
        raise Problem(
            f"{conflicts[0]} can't be both read-only and released from Chat. "
            "Pass --release without it, or give it another --rule."
        )
    return choices, deployed


def _service(given: argparse.Namespace, platform: Platform) -> tuple[str, Service | None]:
    """Return the service's name, and the service of that name if it exists and may be changed."""
    services = platform.services()
    deployed = find_service(services, given.service, given.region)
    if deployed:
        name = deployed.name
    else:
        name = given.service or platform.new_name(services)
        deployed = find_service(services, name, given.region)  # some other service may have that name
    if not re.fullmatch(r"[a-z]([a-z0-9-]*[a-z0-9])?", name):
        raise Problem(f"--service: {name!r} must be letters, digits and hyphens, such as {NAME}.")
    platform.check_name(name, services)
    if deployed and deployed.managed_by_terraform:
        raise Problem(
            f"Terraform manages the {platform.title} service {name}, so deploy won't overwrite it. "
            "Pass --service with another name."
        )
    if deployed and not deployed.is_bridge and not given.replace_service:
        raise Problem(
            f"The {platform.title} service {name} exists and is not a chat-bridge. "
            "Pass --service with another name, or --replace-service to overwrite it."
        )
    return name, deployed


def _other_setting(typed: str) -> tuple[str, str]:
    """Check one --set, and return the setting's name and value."""
    name, equals, value = map(strip_quotes, strip_quotes(typed).partition("="))
    if not equals:
        raise Problem("--set takes NAME=VALUE, such as BRIDGE_STREAMS=off.")
    name = f"BRIDGE_{name.upper().removeprefix('BRIDGE_')}"
    # That setting sends Google's calls to a fake, so a deployed service may only have it unset.
    sets_fake_endpoint = name == "BRIDGE_GOOGLE_ENDPOINT" and bool(value)
    if name in MANAGED or sets_fake_endpoint:
        raise Problem(f"{name} can't be given with --set. See the other options in deploy --help.")
    if value:
        read_as(name, value, called=name)  # raises Problem if the value is invalid
        if name.removeprefix("BRIDGE_").lower() not in NAMES:
            raise Problem(f"--set: {name} is not a setting.")
    return name, value


def _roles(typed: str | None) -> tuple[str, ...]:
    """Return the full names of the roles in a list such as "agentEditor, roles/ces.toolsEditor"."""
    if typed is not None and not items_in(typed):
        raise Problem("--role is empty. Give it a value, or leave it out.")
    by_short_name = {role.removeprefix("roles/ces."): role for role in STUDIO_ROLES}
    by_lower_name = {name.lower(): role for name, role in by_short_name.items()}
    chosen = set()
    for item in items_in(typed or ""):
        name = item.lower().removeprefix("roles/").removeprefix("ces.")
        if name not in by_lower_name:
            raise Problem(
                f"--role: Google has no CX Agent Studio role {item!r}. "
                f"Pass --role with one or more of {', '.join(by_short_name)}."
            )
        chosen.add(by_lower_name[name])
    if not any(STUDIO_ROLES[role].permissions >= READ_PERMISSIONS for role in chosen):
        chosen.add(VIEWER)  # the assistant can do nothing unless it may read the app
    return tuple(sorted(chosen))


def _bucket(given: str | None, before: Mapping[str, str], project: Project, apps: tuple[str, ...]) -> str:
    """Return the one bucket that was chosen for all apps, or "" if each uses its default."""
    typed = given or strip_quotes(before.get("BRIDGE_BUCKET", ""))
    if is_none(typed):
        return ""
    name = read_as("BRIDGE_BUCKET", typed, called="--bucket").bucket or ""
    # deploy itself sets BRIDGE_BUCKET to the default bucket when the bridge can't derive that name. Such a
    # value was not chosen by anyone, so it is not kept.
    earlier_apps = apps_in(before)
    is_earlier_default = bool(earlier_apps) and name == default_bucket(earlier_apps[0], project.id_of)
    if is_earlier_default and not given and BUCKET_GIVEN not in before:
        return ""
    defaults = {default_bucket(app, project.id_of) for app in apps}
    return "" if defaults == {name} else name


def _image(given: str | None, before: Mapping[str, str]) -> str:
    """Return the container image that --image names now or named before, or "" if deploy builds the image."""
    if given is None:
        if IMAGE in before and before.get(SOURCE) != source_digest(upload_files()):
            raise Problem(
                f"The service runs your image {before[IMAGE]}, which another version deployed. "
                "Pass --image with one built from this version, or --image none to have deploy build it."
            )
        return before.get(IMAGE, "")
    image = re.sub("^(https|docker)://", "", strip_quotes(given))
    if image and is_none(image):
        return ""
    if not _IMAGE.fullmatch(image) or "/" not in image:
        example = "us-docker.pkg.dev/PROJECT/REPOSITORY/chat-bridge:TAG"
        raise Problem(f"--image: {given!r} is not the address of an image, such as {example}.")
    return image


def _alert_addresses(typed: str) -> tuple[str, ...]:
    if items_in(typed) and is_none(typed):
        return ()
    people = read_as("BRIDGE_ALLOW", typed, called="--alerts").allow
    if domains(people):
        raise Problem(f"--alerts takes email addresses, and {min(domains(people))} is a domain.")
    return tuple(sorted({*people.emails, *people.groups}))


def _region(
    given: str | None, deployed: Service | None, project: Project, platform: Platform, app: str
) -> str:
    """Return the service's existing or requested region, or else an allowed region on the app's continent."""
    if given and not re.fullmatch(REGION, given):
        raise Problem(f"--region: {given!r} is not a region, such as us-central1 or europe-west1.")
    fixed = deployed.region if deployed else platform.fixed_region()
    if fixed:
        if given and given != fixed:
            raise Problem(
                f"{platform.title} already runs in {fixed} here, and can't move. Leave --region out."
            )
        if deployed:
            return fixed
    organisation = project.organisation
    app_continent = continent(location_in(app))
    # If an earlier run already created the database, use the database's region.
    settled = fixed or given or (own_instance(project) or {}).get("region")
    if settled:
        candidates = [str(settled)]
    else:
        usual = "europe-west1" if app_continent == "eu" else "us-central1"
        candidates = [usual, *(each for each in organisation.regions() if each.startswith(app_continent))]
    allowed = (each for each in candidates if not organisation.refuses(LOCATIONS, each))
    region = next(allowed, candidates[0])
    if organisation.refuses(LOCATIONS, region):
        others = organisation.regions()
        alternative = (
            f"You can pass --region with one of {', '.join(others)}." if others and not fixed else ""
        )
        organisation.block(LOCATIONS, f"new resources in {region}", alternative)
    return region
