"""Plans the bridge's database: a small Cloud SQL instance that deploy creates, or one from --database-url.

In this file, *own* means created by deploy, and *given* means supplied with --database-url. Either way, the
database's URL is kept in Secret Manager. `max_instances` counts instances of the bridge's service.
"""

import re
import secrets
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from bridge.base.values import Json
from bridge.cli.deploying.environment import SECRET_VERSION
from bridge.cli.deploying.network import check_peering
from bridge.cli.deploying.organisation import LOCATIONS
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.secret import Secret, kept_secret
from bridge.cli.deploying.service import Network
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.waiting import Delay, with_retries

OWN_SECRET = f"{NAME}-database"
GIVEN_SECRET = f"{NAME}-given-database"
USER = DATABASE = "bridge"

CONNECTIONS_PER_INSTANCE = 3
_OVER_A_NETWORK = "You can deploy to cloud-run with --network and --subnet, or pass --database-url."
_SPARE_CONNECTIONS = 4  # three that Cloud SQL reserves, and one for a person


class _Tier(NamedTuple):
    name: str
    connections: int
    dollars: int  # the monthly cost, with 10 GB of storage


_TIERS = (
    _Tier("db-f1-micro", connections=25, dollars=9),
    _Tier("db-g1-small", connections=50, dollars=28),
    _Tier("db-custom-1-3840", connections=100, dollars=51),
)


@dataclass(frozen=True)
class DatabasePlan:
    """How the service will reach its database, what that costs, and the steps that set it up."""

    secret: Secret
    sql_instance: str  # PROJECT:REGION:NAME, or empty outside Cloud SQL
    by_socket: bool  # the service connects through the /cloudsql socket, and not to an address
    dollars: int | None  # the monthly cost, or None for a database that deploy didn't create
    steps: list[DeployStep]


def connections_needed(max_instances: int) -> int:
    """Return the most connections that the service opens. Old and new instances overlap in a deploy."""
    return 2 * max_instances * CONNECTIONS_PER_INSTANCE


def sql_instance_in(url: str) -> str:
    """Return the Cloud SQL instance whose socket a database URL names, or ""."""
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
    """Plan the database from --database-url (`given`) and the service's present setting (`deployed`)."""
    # A SQLite file doesn't outlive its instance, so it is replaced as if there were no database.
    lacks_database = not deployed or deployed.startswith("sqlite")
    uses_own_database = f"/{OWN_SECRET}/" in deployed
    if given is None and (lacks_database or uses_own_database):
        return _own_database_plan(project, region, max_instances, network)
    if given is None or SECRET_VERSION.fullmatch(given):
        secret, steps = kept_secret(project, region, GIVEN_SECRET, given or deployed, "the database's URL")
        url = secret.read() if secret.version else deployed
    else:
        url = given
        secret = Secret(project, region, GIVEN_SECRET)
        steps = secret.steps_to_store(url, "the database's URL")
    if not re.match(r"postgres(ql)?(\+psycopg)?://.", url, re.IGNORECASE):
        raise Problem(
            "--database-url must be a PostgreSQL URL, such as postgresql://USER:PASSWORD@HOST/DATABASE, "
            "or a Secret Manager version that holds one. A SQLite file would vanish with its instance."
        )
    sql_instance = sql_instance_in(url)
    return DatabasePlan(secret, sql_instance, by_socket=bool(sql_instance), dollars=None, steps=steps)


def backup_step(project: Project, sql_instance: str, schema: str) -> DeployStep:
    """Return the step that backs up a Cloud SQL instance before it is migrated to a new schema."""
    project_id, region, name = sql_instance.rsplit(":", 2)
    project.need_permissions(
        "cloudsql.backupRuns.create",
        in_project=project_id,
        otherwise="Or have it backed up, and pass --backed-up.",
    )
    options = [f"--instance={name}", f"--description=Before chat-bridge schema {schema}"]
    if project.organisation.limits(LOCATIONS, project_id):
        options.append(f"--location={region}")
    back_up = partial(project.run, "sql", "backups", "create", *options, in_project=project_id)
    return DeployStep(f"Back up {name}, because this version migrates the database", back_up)


def _own_database_plan(
    project: Project, region: str, max_instances: int, network: Network | None
) -> DatabasePlan:
    """Plan our own Cloud SQL instance, of the smallest tier that allows enough connections."""
    needed = connections_needed(max_instances)
    fitting = [each for each in _TIERS if each.connections - _SPARE_CONNECTIONS >= needed]
    if not fitting:
        raise Problem(
            f"{max_instances} instances need {needed} connections. "
            "Pass --max-instances 16 or fewer, or --database-url with a larger database."
        )
    smallest = fitting[0]
    tier, dollars = smallest.name, smallest.dollars
    instance = own_instance(project)
    steps = []
    if instance is None:
        steps.append(_creation_step(project, region, tier, network))
    else:
        if instance["state"] != "RUNNABLE":
            wait = partial(_await_instance, project)
            steps.append(DeployStep(f"Wait for the Cloud SQL instance {NAME}", wait))
        present = instance["settings"]["tier"]
        # Enlarge the instance only if its tier is one of ours and is too small. It is never shrunk.
        if present in [each.name for each in _TIERS if each not in fitting]:
            project.need_permissions("cloudsql.instances.update")
            enlarge = partial(project.run, "sql", "instances", "patch", NAME, f"--tier={tier}")
            steps.append(DeployStep(f"Enlarge the Cloud SQL instance to {tier}, which restarts it", enlarge))
        else:
            dollars = next((each.dollars for each in _TIERS if each.name == present), dollars)
    connection = instance["connectionName"] if instance else f"{project.id}:{region}:{NAME}"
    private = _is_private(instance) if instance else network is not None
    if private and not network:
        project.preflight.block(f"The Cloud SQL instance {NAME} has no public address. {_OVER_A_NETWORK}")
    secret = Secret(project, region, OWN_SECRET)
    is_set_up = not steps and secret.version and _has(project, "databases") and _has(project, "users")
    # The stored URL is out of date if an administrator has since removed the instance's public address.
    if is_set_up and instance and private:
        secret.outdated = _url_ending(instance) not in secret.read()
    if not is_set_up or secret.outdated:
        project.need_permissions("cloudsql.databases.create", "cloudsql.users.create")
        text = f"Set up the database and its user, with the password in {OWN_SECRET}"
        steps.append(DeployStep(text, partial(_set_up_database, project, secret)))
    return DatabasePlan(secret, connection, by_socket=not private, dollars=dollars, steps=steps)


def own_instance(project: Project) -> Json | None:
    """Return the Cloud SQL instance that deploy made, if there is one."""
    instances = project.listing("sql", "instances", "list", api="sqladmin")
    return next((each for each in instances if each["name"] == NAME), None)


def _is_private(instance: Json) -> bool:
    return not instance["settings"].get("ipConfiguration", {}).get("ipv4Enabled")


def _url_ending(instance: Json) -> str:
    """Return the part of the database's URL that follows the password.

    The /cloudsql socket works only for an instance with a public address, so a private one is reached by its
    IP.
    """
    if not _is_private(instance):
        return f"@/{DATABASE}?host=/cloudsql/{instance['connectionName']}"
    addresses = [each["ipAddress"] for each in instance.get("ipAddresses", []) if each["type"] == "PRIVATE"]
    if not addresses:
        raise Problem(f"The Cloud SQL instance {NAME} has no address. Give it one, or pass --database-url.")
    return f"@{addresses[0]}/{DATABASE}?sslmode=require"


def _has(project: Project, kind: str) -> bool:
    """Return whether the bridge's database or user exists. `kind` is "databases" or "users"."""
    listed = project.read("sql", kind, "list", f"--instance={NAME}") or []
    return any(each["name"] == USER for each in listed)  # the database has the same name as the user


def _creation_step(project: Project, region: str, tier: str, network: Network | None) -> DeployStep:
    project.need_permissions("cloudsql.instances.create")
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
    """Wait until deploy's Cloud SQL instance is running, and return its description."""
    state = ""

    def ready() -> Json:
        nonlocal state
        instance = own_instance(project) or {}
        state = instance.get("state", "PENDING_CREATE")
        if state == "RUNNABLE":
            return instance
        raise Problem(
            f"The Cloud SQL instance {NAME} is {state}. "
            f"See why with: gcloud sql operations list --instance={NAME} --project={project.id}"
        )

    def delay_of(_error: object) -> Delay | None:
        if state in ("PENDING_CREATE", "MAINTENANCE"):
            return Delay(f"The instance is {state}", minutes=30)
        return None

    return with_retries(ready, delay_of)


def _set_up_database(project: Project, secret: Secret) -> None:
    """Create whichever is missing of the database, its user, and the secret with its URL.

    The order makes an interrupted run safe: whenever the user and the secret both exist, their passwords
    match.
    """
    on_instance = f"--instance={NAME}"
    url_ending = _url_ending(_await_instance(project))
    if not _has(project, "databases"):
        project.run("sql", "databases", "create", DATABASE, on_instance)
    has_user = _has(project, "users")
    stored = secret.read() if secret.version else ""
    password = unquote(urlsplit(stored).password or "") or secrets.token_hex(24)
    project.gcloud.conceal(password)
    if has_user and not stored:
        project.run("sql", "users", "set-password", USER, on_instance, flags={"--password": password})
    if url_ending not in stored:
        secret.store(f"postgresql://{USER}:{quote(password, safe='')}{url_ending}")
    if not has_user:
        project.run("sql", "users", "create", USER, on_instance, flags={"--password": password})
