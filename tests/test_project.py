"""Files that must agree with each other."""

import tomllib
from pathlib import Path

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bridge.base.runtime import Runtime
from bridge.store.opening import engine_for, open_database
from bridge.store.tables import REVISION, metadata

ROOT = Path(__file__).resolve().parents[1]


def test_the_migrations_build_the_current_schema(tmp_path):
    open_database(url := f"sqlite:///{tmp_path}/bridge.db", Runtime())
    with engine_for(url).connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == REVISION


def test_requirements_pin_a_version_that_each_dependency_allows():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pinned = [Requirement(line) for line in lines if line.strip() and not line.lstrip().startswith("#")]
    assert {spec.operator for each in pinned for spec in each.specifier} == {"=="}
    versions = {canonicalize_name(each.name): next(iter(each.specifier)).version for each in pinned}
    for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        wanted = Requirement(line)
        if wanted.name in ("google-api-python-client", "rich"):  # only the sandbox uses them
            assert wanted.name not in versions
        else:
            assert versions[canonicalize_name(wanted.name)] in wanted.specifier, line
