"""A throwaway PostgreSQL server on a Unix socket, with the connection limit of Cloud SQL's smallest tier."""

import itertools
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url


def programs():
    """Return the folder of PostgreSQL's programs, or None if they aren't installed."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


@contextmanager
def server():
    """Run a server, and yield a function that creates a database and returns its URL."""
    numbers = itertools.count()
    with _folder() as (folder, owner):

        def run(program, *arguments):
            command = [programs() / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=owner, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def new_database():
            name = f"bridge{next(numbers)}"
            with psycopg.connect(host=folder, user="bridge", dbname="postgres", autocommit=True) as admin:
                admin.execute(f"CREATE DATABASE {name}")
            return f"postgresql://bridge@/{name}?host={folder}"

        run("initdb", "--no-sync", "--auth=trust", "--username=bridge", "--encoding=UTF8", "--locale=C")
        options = f"-k {folder} -c listen_addresses= -c max_connections=22 -c fsync=off"
        run("pg_ctl", "--wait", "--log", f"{folder}/log", "--options", options, "start")
        try:
            yield new_database
        finally:
            run("pg_ctl", "--mode=immediate", "stop")


def pgbouncer_program():
    """Return the path of PgBouncer, or None if it isn't installed."""
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


@contextmanager
def pgbouncer(url):
    """Run PgBouncer in transaction mode with few connections, and yield the database's URL through it."""
    direct = make_url(url)
    with _folder() as (folder, owner):
        Path(folder, "users").write_text('"bridge" ""\n')
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host={direct.query['host']}\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 6432\npool_mode = transaction\n"
            f"default_pool_size = 5\nauth_type = trust\nauth_file = {folder}/users\n"
        )
        command = [pgbouncer_program(), "--quiet", "pgbouncer.ini"]
        with subprocess.Popen(command, user=owner, cwd=folder) as process:
            try:
                while not Path(folder, ".s.PGSQL.6432").exists():
                    assert process.poll() is None, "PgBouncer did not start"
                    time.sleep(0.02)
                yield f"postgresql://bridge@/{direct.database}?host={folder}&port=6432"
            finally:
                process.kill()


@contextmanager
def _folder():
    """Yield a temporary folder, and the user to run a server as (None for the current user)."""
    owner = "postgres" if os.geteuid() == 0 else None  # neither program runs as root
    with tempfile.TemporaryDirectory(prefix="pg-") as folder:
        if owner:
            shutil.chown(folder, owner)
        yield folder, owner
