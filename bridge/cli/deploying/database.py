"""The database: a small Cloud SQL instance of our own, or one that the administrator already has."""

import re
import secrets
from dataclasses import dataclass
from functools import partial
from urllib.parse import unquote, urlsplit

from bridge.base.values import Json
from bridge.cli.deploying.environment import SECRET_VERSION
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.secret import Secret, kept_secret
from bridge.cli.deploying.step import DeployStep, Problem

OWN_SECRET = f"{NAME}-database"
GIVEN_SECRET = f"{NAME}-given-database"
USER = DATABASE = "bridge"

CONNECTIONS_PER_INSTANCE = 3
_SPARE_CONNECTIONS = 4  # three that Cloud SQL reserves, and one for a person
# Tier, its connections, and dollars a month with 10 GB.
_TIERS = (("db-f1-micro", 25, 9), ("db-g1-small", 50, 28), ("db-custom-1-3840", 100, 51))


@dataclass(frozen=True)
class DatabasePlan:
    secret: Secret
    sql_instance: str  # PROJECT:REGION:NAME, or empty outside Cloud SQL
    dollars: int | None  # None for a database that deploy didn't make
    steps: list[DeployStep]


def connections_needed(max_instances: int) -> int:
    return 2 * max_instances * CONNECTIONS_PER_INSTANCE  # old and new instances overlap in a deploy


def sql_instance_in(url: str) -> str:
    found = re.search(r"[?&]host=/cloudsql/([a-z0-9][\w.:-]*:[\w-]+:[a-z][\w-]*)", unquote(url))
    return found[1] if found else ""


def database_plan(
    project: Project, region: str, max_instances: int, given: str | None, deployed: str
) -> DatabasePlan:
    if given is None and (not deployed or deployed.startswith("sqlite") or f"/{OWN_SECRET}/" in deployed):
        return _own(project, region, max_instances)
    if given is None or SECRET_VERSION.fullmatch(given):
        secret, steps = kept_secret(project, GIVEN_SECRET, given or deployed, "the database's URL")
        url = secret.read() if secret.version else deployed
    else:
        secret, url = Secret(project, GIVEN_SECRET), given
        steps = secret.holding(url, "the database's URL")
    if not re.match(r"postgres(ql)?(\+psycopg)?://.", url, re.IGNORECASE):
        raise Problem(
            "--database-url must be a PostgreSQL URL, such as postgresql://USER:PASSWORD@HOST/DATABASE, "
            "or a Secret Manager version that holds one. A SQLite file would vanish with its instance."
        )
    return DatabasePlan(secret, sql_instance_in(url), None, steps)


def backup_step(project: Project, sql_instance: str, schema: str) -> DeployStep:
    owner, _, name = sql_instance.rsplit(":", 2)
    note = f"--description=Before chat-bridge schema {schema}"
    back_up = partial(project.run, "sql", "backups", "create", f"--instance={name}", note, within=owner)
    return DeployStep(f"Back up {name}, because this version migrates the database", back_up)


def _own(project: Project, region: str, max_instances: int) -> DatabasePlan:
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
        create = partial(_create_instance, project, region, tier)
        steps.append(DeployStep(f"Create the Cloud SQL instance {NAME} ({tier}; about ten minutes)", create))
    else:
        if instance["state"] != "RUNNABLE":
            wait = partial(_await_instance, project)
            steps.append(DeployStep(f"Wait for the Cloud SQL instance {NAME}", wait))
        present = instance["settings"]["tier"]
        if present in [each[0] for each in _TIERS if each not in fitting]:
            enlarge = partial(project.run, "sql", "instances", "patch", NAME, f"--tier={tier}")
            steps.append(DeployStep(f"Enlarge the Cloud SQL instance to {tier}, which restarts it", enlarge))
        else:
            dollars = next((each[2] for each in _TIERS if each[0] == present), dollars)
    connection = instance["connectionName"] if instance else f"{project.id}:{region}:{NAME}"
    secret = Secret(project, OWN_SECRET)
    if steps or not (secret.version and _has(project, "databases") and _has(project, "users")):
        text = f"Set up the database and its user, with the password in {OWN_SECRET}"
        steps.append(DeployStep(text, partial(_furnish, project, secret, connection)))
    return DatabasePlan(secret, connection, dollars, steps)


def own_instance(project: Project) -> Json | None:
    instances = project.listing("sqladmin", "sql", "instances", "list")
    return next((each for each in instances if each["name"] == NAME), None)


def _has(project: Project, kind: str) -> bool:
    return any(each["name"] == USER for each in project.run("sql", kind, "list", f"--instance={NAME}"))


def _create_instance(project: Project, region: str, tier: str) -> None:
    project.run(
        *("sql", "instances", "create", NAME, f"--region={region}", f"--tier={tier}"),
        "--database-version=POSTGRES_17",
        "--edition=enterprise",  # the default edition has no small tier
        "--storage-size=10GB",
        "--backup-start-time=03:00",
        "--deletion-protection",
        "--async",  # gcloud's own wait can run out before the instance is ready
    )
    _await_instance(project)


def _await_instance(project: Project) -> None:
    for _ in range(120):
        state = (own_instance(project) or {}).get("state", "PENDING_CREATE")
        if state == "RUNNABLE":
            return
        if state not in ("PENDING_CREATE", "MAINTENANCE"):
            break
        project.sleep(15)
    raise Problem(
        f"The Cloud SQL instance {NAME} is {state}. "
        f"See why with: gcloud sql operations list --instance={NAME} --project={project.id}"
    )


def _furnish(project: Project, secret: Secret, connection: str) -> None:
    """Ordered so that, wherever a run stops, a user and a secret that both exist agree on the password."""
    on_instance = f"--instance={NAME}"
    if not _has(project, "databases"):
        project.run("sql", "databases", "create", DATABASE, on_instance)
    has_user = _has(project, "users")
    stored = secret.read() if secret.version else ""
    password = unquote(urlsplit(stored).password or "") or secrets.token_hex(24)
    project.gcloud.conceal(password)
    if has_user and not stored:
        project.run("sql", "users", "set-password", USER, on_instance, flags={"--password": password})
    if sql_instance_in(stored) != connection:
        secret.store(f"postgresql://{USER}:{password}@/{DATABASE}?host=/cloudsql/{connection}")
    if not has_user:
        project.run("sql", "users", "create", USER, on_instance, flags={"--password": password})
