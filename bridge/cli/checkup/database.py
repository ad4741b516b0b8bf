"""Doctor's check of the bridge's database, which neither creates nor migrates it.

`setup.deployment` is None when doctor checks this shell's settings instead of a deployed service.
"""

import ipaddress
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, exc, make_url

from bridge.base.database_url import checked_url
from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.cli.checkup.finding import NO_CREDENTIALS, Finding, bad, good, unchecked
from bridge.cli.checkup.setup import Setup
from bridge.cli.deploying.database import sql_instance_in
from bridge.cli.deploying.environment import SECRET_VERSION
from bridge.store.opening import DAMAGED, engine_for, is_damaged
from bridge.store.schema import REVISION_QUERY, is_ours, stored_revision
from bridge.store.tables import REVISION

SETTING = "BRIDGE_DATABASE_URL"


def check_database(setup: Setup) -> Finding:
    """Check that the configured database can be reached and used."""
    if SECRET_VERSION.fullmatch(setup.value(SETTING)) and setup.bridge is None:
        return unchecked("Its URL is in a secret, and reading that needs the bridge's credentials.")
    try:
        typed = setup.reveal(SETTING) or "sqlite:///chat-bridge.db"
        url = make_url(checked_url(typed))
    except GoogleError:
        return unchecked("The secret that holds its URL can't be read.")
    except ValueError as error:
        return bad(f"{SETTING} is not a URL.", str(error))
    if url.get_backend_name() == "sqlite":
        if setup.deployment:
            return bad("It is SQLite, which vanishes with each instance.", setup.redeploy())
        return _check_sqlite(Path(url.database or "").absolute())
    instance = sql_instance_in(typed)
    if instance and not Path("/cloudsql", instance).exists():
        return _check_cloud_sql(setup, setup.bridge, instance) if setup.bridge else NO_CREDENTIALS
    if setup.deployment and setup.deployment.service.hosting.network and _is_private(url.host or ""):
        # Don't connect: from outside the service's network, a private address could be any machine.
        return unchecked(f"{url.host} is inside the service's network. The url check shows that it started.")
    return _check_postgresql(setup, url)


def _is_private(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return False


def _check_sqlite(path: Path) -> Finding:
    fix = f"set {SETTING} to sqlite:///PATH, in a folder that exists and is writable"
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        return bad(f"{path} can't be written.", fix)
    if not path.exists():
        return good(f"{path} will be created at the first start.")
    # Even a read-only connection creates -wal and -shm files. `immutable` avoids that, when no writer is
    # active.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as connection:
            if is_damaged(connection):
                return bad(f"{path} is damaged, or is not a SQLite database.", DAMAGED)
            # Alembic, which runs the migrations, keeps the schema's revision in a table of its own.
            tables = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'")
            was_ever_migrated = tables.fetchone() is not None
            row = connection.execute(REVISION_QUERY).fetchone() if was_ever_migrated else None
    except sqlite3.Error as error:
        return bad(f"{path} can't be read ({error}).", fix)
    return _check_schema(str(path), row[0] if row else None)


def _check_postgresql(setup: Setup, url: URL) -> Finding:
    name = f"{url.database} on {url.host or url.query.get('host', 'this machine')}"
    try:
        with engine_for(url.render_as_string(hide_password=False)).connect() as connection:
            revision = stored_revision(connection)
    except exc.DBAPIError as error:
        reason = str(error.orig).splitlines()[0]
        # "FATAL" comes from PostgreSQL itself. Without it, the server was not reached at all.
        if setup.deployment and "FATAL" not in str(error.orig):
            return unchecked(f"{name} can't be reached from here, though the service may reach it.")
        fix = setup.redeploy("--database-url") if setup.deployment else f"start it, or correct {SETTING}"
        return bad(f"{name}: {reason}", fix)
    if setup.deployment:  # the service may run another version than this command
        return good(f"{name} answers, with schema {revision}.")
    return _check_schema(name, revision)


def _check_schema(name: str, revision: str | None) -> Finding:
    if revision and not is_ours(revision):
        fix = "upgrade chat-bridge, or name another database"
        return bad(f"{name} has schema {revision}, which this version doesn't know.", fix)
    is_current = (revision or "") >= REVISION  # revisions, such as "0003", sort as text
    return good(f"{name} is up to date." if is_current else f"{name} is migrated at the next start.")


def _check_cloud_sql(setup: Setup, bridge: Transport, instance: str) -> Finding:
    """Ask Cloud SQL about the instance, since its socket exists only inside the platform."""
    project_id, _, name = instance.rsplit(":", 2)  # PROJECT:REGION:NAME
    url = f"https://sqladmin.googleapis.com/v1/projects/{project_id}/instances/{name}"
    try:
        found = bridge.call(Call("GET", url))
    except GoogleError as error:
        if error.code != 403 or "disabled" in error.reason:  # a disabled API is not a missing role
            raise
        grant = setup.grant("projects", project_id, "roles/cloudsql.client")
        return bad(f"The bridge may not use {instance}.", grant)
    where = f"{name} --project={project_id}"
    if found.get("settings", {}).get("activationPolicy") == "NEVER":
        start = f"gcloud sql instances patch {where} --activation-policy=always"
        return bad(f"{instance} is stopped.", start)
    if found.get("state") != "RUNNABLE":
        return bad(f"{instance} is {found.get('state')}.", f"gcloud sql operations list --instance={where}")
    deployed = setup.deployment
    if deployed and deployed.platform.mounts_sql and instance not in deployed.service.hosting.sql_instances:
        return bad(f"The service has no socket for {instance}.", setup.redeploy())
    return good(f"{instance} is running, and the bridge may connect.")
