"""Files that must agree with each other."""

import ast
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
# A package may import only those of a lower rank.
LAYERS = ["base", "chat assistant", "notice", "turn store", "identity", "relay", "web", "cli"]
RANKS = {"__version__": -1} | {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}


def imports():
    """Each module of the product, as its path's parts, with each dotted name that it imports."""
    for path in (ROOT / "bridge").glob("*/**/*.py"):
        module = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                origin = [*(module[: -node.level] if node.level else ()), *(node.module or "").split(".")]
                yield from ((module, [*filter(None, origin), alias.name]) for alias in node.names)


def crossings():
    return {(m[1:], name[1]) for m, name in imports() if name[0] == "bridge" and name[1] != m[1]}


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
        assert versions[canonicalize_name(wanted.name)] in wanted.specifier, line


def test_imports_run_one_way():
    ranked = [(module, target) for module, target in crossings() if "sandbox" not in (module[0], target)]
    assert ranked
    assert [(module, target) for module, target in ranked if RANKS[target] >= RANKS[module[0]]] == []


def test_only_replay_and_demo_import_the_sandbox():
    importers = {"/".join(module) for module, target in crossings() if target == "sandbox"}
    assert importers - {"cli/demo"} == {"cli/replay"}


def test_the_sandbox_shares_no_code_with_the_bridge():
    assert [(module, target) for module, target in crossings() if module[0] == "sandbox"] == []


def test_only_the_web_package_knows_flask():
    assert {module[1] for module, name in imports() if name[0] == "flask"} - {"sandbox"} == {"web"}


def test_the_core_imports_no_socket_clock_or_database():
    used = {name[0] for module, name in imports() if module[1] == "turn"}
    assert used & {"time", "datetime", "random", "threading", "socket", "requests", "sqlalchemy"} == set()
