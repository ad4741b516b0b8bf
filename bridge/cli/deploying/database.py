"""The database: a small Cloud SQL instance of our own, or one that the administrator already has."""

import re
import secrets
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote, unquote, urlsplit

from bridge.base.values import Json
from bridge.cli.deploying.environment import SECRET_VERSION
from bridge.cli.deploying.network import check_peering
from bridge.cli.deploying.organisation import LOCATIONS
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.secret import Secret, kept_secret
from bridge.cli.deploying.service import Network
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.waiting import Delay, patiently

OWN_SECRET = f"{NAME}-database"
GIVEN_SECRET = f"{NAME}-given-database"
USER = DATABASE = "bridge"

CONNECTIONS_PER_INSTANCE = 3
_OVER_A_NETWORK = "You can deploy to cloud-run with --network and --subnet, or pass --database-url."
_SPARE_CONNECTIONS = 4  # three that Cloud SQL reserves, and one for a person
# Tier, its connections, and dollars a month with 10 GB.
_TIERS = (("db-f1-micro", 25, 9), ("db-g1-small", 50, 28), ("db-custom-1-3840", 100, 51))


@dataclass(frozen=True)
class DatabasePlan:
    secret: Secret
    sql_instance: str  # PROJECT:REGION:NAME, or empty outside Cloud SQL
    by_socket: bool  # and not at a private address
    dollars: int | None  # None for a database that deploy didn't make
    steps: list[DeployStep]


def connections_needed(max_instances: int) -> int:
    return 2 * max_instances * CONNECTIONS_PER_INSTANCE  # old and new instances overlap in a deploy


def sql_instance_in(url: str) -> str:
    found = re.search(r"[?&]host=/cloudsql/([a-z0-9][\w.:-]*:[\w-]+:[a-z][\w-]*)", unquote(url))
    return found[1] if found else ""


def database_plan(
    project: Project,
    region: str,
    max_instances: int,
    network: Network | None,
    given: str | None,
    deployed: str,
) -> DatabasePlan:
    if given is None and (not deployed or deployed.startswith("sqlite") or f"/{OWN_SECRET}/" in deployed):
        return _own(project, region, max_instances, network)
    if given is None or SECRET_VERSION.fullmatch(given):
        secret, steps = kept_secret(project, region, GIVEN_SECRET, given or deployed, "the database's URL")
        url = secret.read() if secret.version else deployed
    else:
        secret, url = Secret(project, region, GIVEN_SECRET), given
        steps = secret.holding(url, "the database's URL")
    if not re.match(r"postgres(ql)?(\+psycopg)?://.", url, re.IGNORECASE):
        raise Problem(
            "--database-url must be a PostgreSQL URL, such as postgresql://USER:PASSWORD@HOST/DATABASE, "
            "or a Secret Manager version that holds one. A SQLite file would vanish with its instance."
        )
    return DatabasePlan(secret, sql_instance_in(url), bool(sql_instance_in(url)), None, steps)


def backup_step(project: Project, sql_instance: str, schema: str) -> DeployStep:
    owner, region, name = sql_instance.rsplit(":", 2)
    project.need(
        "cloudsql.backupRuns.create", within=owner, otherwise="Or have it backed up, and pass --backed-up."
    )
    options = [f"--instance={name}", f"--description=Before chat-bridge schema {schema}"]
    options += [f"--location={region}"] * project.organisation.limits(LOCATIONS, owner)
    back_up = partial(project.run, "sql", "backups", "create", *options, within=owner)
    return DeployStep(f"Back up {name}, because this version migrates the database", back_up)


def _own(project: Project, region: str, max_instances: int, network: Network | None) -> DatabasePlan:
    fitting = [t for t in _TIERS if t[1] - _SPARE_CONNECTIONS >= connections_needed(max_instances)]
    if not fitting:
        raise Problem(
            f"{max_instances} instances need {connections_needed(max_instances)} connections. "
            "Pass --max-instances 16 or fewer, or --database-url with a larger database."
        )
    tier, _, dollars = fitting[0]
    instance = own_instance(project)
    steps = []
    if instance is None:
        steps.append(_creation_step(project, region, tier, network))
    else:
        if instance["state"] != "RUNNABLE":
            wait = partial(_await_instance, project)
            steps.append(DeployStep(f"Wait for the Cloud SQL instance {NAME}", wait))
        present = instance["settings"]["tier"]
        if present in [each[0] for each in _TIERS if each not in fitting]:
            project.need("cloudsql.instances.update")
            enlarge = partial(project.run, "sql", "instances", "patch", NAME, f"--tier={tier}")
            steps.append(DeployStep(f"Enlarge the Cloud SQL instance to {tier}, which restarts it", enlarge))
        else:
            dollars = next((each[2] for each in _TIERS if each[0] == present), dollars)
    connection = instance["connectionName"] if instance else f"{project.id}:{region}:{NAME}"
    private = _is_private(instance) if instance else network is not None
    if private and not network:
        project.survey.block(f"The Cloud SQL instance {NAME} has no public address. {_OVER_A_NETWORK}")
    secret = Secret(project, region, OWN_SECRET)
    furnished = not steps and secret.version and _has(project, "databases") and _has(project, "users")
    # An administrator may have taken its public address away since.
    secret.outdated = bool(furnished and instance and private and _place(instance) not in secret.read())
    if not furnished or secret.outdated:
        project.need("cloudsql.databases.create", "cloudsql.users.create")
        text = f"Set up the database and its user, with the password in {OWN_SECRET}"
        steps.append(DeployStep(text, partial(_furnish, project, secret)))
    return DatabasePlan(secret, connection, not private, dollars, steps)


def own_instance(project: Project) -> Json | None:
    instances = project.listing("sqladmin", "sql", "instances", "list")
    return next((each for each in instances if each["name"] == NAME), None)


def _is_private(instance: Json) -> bool:
    return not instance["settings"].get("ipConfiguration", {}).get("ipv4Enabled")


def _place(instance: Json) -> str:
    """What follows the password in its URL. The platforms' socket works only with a public address."""
    if not _is_private(instance):
        return f"@/{DATABASE}?host=/cloudsql/{instance['connectionName']}"
    addresses = [each["ipAddress"] for each in instance.get("ipAddresses", []) if each["type"] == "PRIVATE"]
    if not addresses:
        raise Problem(f"The Cloud SQL instance {NAME} has no address. Give it one, or pass --database-url.")
    return f"@{addresses[0]}/{DATABASE}?sslmode=require"


def _has(project: Project, kind: str) -> bool:
    return any(each["name"] == USER for each in project.look("sql", kind, "list", f"--instance={NAME}") or [])


def _creation_step(project: Project, region: str, tier: str, network: Network | None) -> DeployStep:
    project.need("cloudsql.instances.create")
    options = [
        f"--region={region}",
        f"--tier={tier}",
        "--database-version=POSTGRES_17",
        "--edition=enterprise",  # the default edition has no small tier
        "--storage-size=10GB",
        "--backup-start-time=03:00",
        "--deletion-protection",
        "--async",  # gcloud's own wait can run out before the instance is ready
    ]
    if project.organisation.limits(LOCATIONS):
        options.append(f"--backup-location={region}")  # by default they go anywhere on the continent
    if network:
        check_peering(project, network)
        options += [f"--network={network.name}", "--no-assign-ip", "--ssl-mode=ENCRYPTED_ONLY"]
    elif ban := project.organisation.enforced("sql.restrictPublicIp", "sql.managed.restrictPublicIp"):
        project.organisation.block(ban, "a database with a public address", _OVER_A_NETWORK)

    def create() -> None:
        project.run("sql", "instances", "create", NAME, *options)
        _await_instance(project)

    kind = f"{tier}{', with no public address' if network else ''}"
    return DeployStep(f"Create the Cloud SQL instance {NAME} ({kind}; about ten minutes)", create)


def _await_instance(project: Project) -> Json:
    state = ""

    def ready() -> Json:
        nonlocal state
        instance = own_instance(project) or {}
        if (state := instance.get("state", "PENDING_CREATE")) == "RUNNABLE":
            return instance
        raise Problem(
            f"The Cloud SQL instance {NAME} is {state}. "
            f"See why with: gcloud sql operations list --instance={NAME} --project={project.id}"
        )

    passing = ("PENDING_CREATE", "MAINTENANCE")
    return patiently(ready, lambda _: Delay(f"The instance is {state}", 30) if state in passing else None)


def _furnish(project: Project, secret: Secret) -> None:
    """Ordered so that, wherever a run stops, a user and a secret that both exist agree on the password."""
    on_instance, place = f"--instance={NAME}", _place(_await_instance(project))
    if not _has(project, "databases"):
        project.run("sql", "databases", "create", DATABASE, on_instance)
    has_user = _has(project, "users")
    stored = secret.read() if secret.version else ""
    password = unquote(urlsplit(stored).password or "") or secrets.token_hex(24)
    project.gcloud.conceal(password)
    if has_user and not stored:
        project.run("sql", "users", "set-password", USER, on_instance, flags={"--password": password})
    if place not in stored:
        secret.store(f"postgresql://{USER}:{quote(password, safe='')}{place}")
    if not has_user:
        project.run("sql", "users", "create", USER, on_instance, flags={"--password": password})
