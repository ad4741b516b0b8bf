import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests import postgres

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture
def shared():
    """Other people's recordings. They lie beside the checkout, when they are at hand."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "streams").is_dir():
        pytest.skip("the recordings are not beside this checkout")
    return folder


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="run tests/relay on PostgreSQL, not SQLite")


@pytest.fixture(scope="session")
def postgresql_server():
    if postgres.programs() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with postgres.server() as new_database:
        yield new_database


@pytest.fixture
def postgresql(postgresql_server):
    """The URL of an empty database."""
    return postgresql_server()


@pytest.fixture
def pooled(postgresql):
    """The same database, behind PgBouncer."""
    if postgres.pgbouncer_program() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PgBouncer is not installed")
    with postgres.pgbouncer(postgresql) as url:
        yield url


@pytest.fixture(scope="session")
def shared_postgresql(postgresql_server):
    """For worlds, which empty it themselves."""
    return postgresql_server().replace("postgresql:", "postgresql+psycopg:")
