"""The rules of the map in docs/architecture.md."""

import ast
import re
import shutil
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
FEATURES = sorted(path.parent.name for path in ROOT.glob("bridge/features/*/__init__.py"))
BUILT_ON = {
    "approvals": ["changes", "watching"],
    "changes": ["watching"],
}  # each feature that others import, with those
# Each may import only those of a lower rank.
LAYERS = [
    "__version__",
    "base",
    "chat assistant studio",
    "diff",
    "turn store",
    "identity",
    "relay",
    "features",
    "recording",
    "web",
    "cli",
]
RELAY_LAYERS = ["feature", "services", "leased_job", "pacer", "notices", "turns", "waking", "interactions"]


@cache
def imports():
    """Each module of the product, as its path's parts, with each dotted name that it imports."""
    found = []
    for path in (ROOT / "bridge").glob("*/**/*.py"):
        module = path.relative_to(ROOT).with_suffix("").parts
        tree = ast.parse(path.read_bytes())
        tree.body = [
            n for n in tree.body if not (isinstance(n, ast.If) and ast.unparse(n.test) == "TYPE_CHECKING")
        ]
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                found += [(module, alias.name.split(".")) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                origin = [*(module[: -node.level] if node.level else ()), *(node.module or "").split(".")]
                found += [(module, [*filter(None, origin), alias.name]) for alias in node.names]
    return found


def crossings():
    return {(m[1:], name[1]) for m, name in imports() if name[0] == "bridge" and name[1] != m[1]}


@pytest.mark.parametrize(("package", "layers"), [(["bridge"], LAYERS), (["bridge", "relay"], RELAY_LAYERS)])
def test_imports_run_one_way(package, layers):
    ranks, depth = {name: rank for rank, layer in enumerate(layers) for name in layer.split()}, len(package)
    inside = [(m, name) for m, name in imports() if list(m[:depth]) == name[:depth] == package]
    pairs = {(m[depth], name[depth]) for m, name in inside if "sandbox" not in (m[1], name[1])}
    assert pairs
    assert [(one, other) for one, other in pairs if one != other and ranks[other] >= ranks[one]] == []


def test_only_the_list_imports_a_feature():
    named = [
        (m, name[2]) for m, name in imports() if name[:2] == ["bridge", "features"] and name[2] in FEATURES
    ]
    assert named
    outside = {module for module, name in named if module[2] not in (name, *BUILT_ON.get(name, ()))}
    assert outside == {("bridge", "features", "__init__")}


def test_nothing_below_the_features_spells_out_one_of_their_kinds_or_commands():
    from bridge.features import FEATURES as declared

    words = {kind.shape.kind for f in declared for kind in f.notices} | {
        c.slash for f in declared for c in f.commands
    }
    words |= {action for feature in declared for action in feature.buttons}
    compared = {
        (path.name, constant.value)
        for package in ("store", "relay", "web")
        for path in (ROOT / "bridge" / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Compare | ast.MatchValue)
        for constant in ast.walk(node)
        if isinstance(constant, ast.Constant) and constant.value in words
    }
    assert compared == set()


@pytest.mark.parametrize("feature", FEATURES)
def test_a_bridge_without_one_feature_starts_and_answers(feature, tmp_path):
    shutil.copytree(ROOT / "bridge", tmp_path / "bridge")
    listing, removed = tmp_path / "bridge" / "features" / "__init__.py", [feature, *BUILT_ON.get(feature, ())]
    for name in removed:
        shutil.rmtree(listing.with_name(name))
        listing.write_text(re.sub(rf"{name}\.FEATURE,|{name},|, {name}", "", listing.read_text()))
    program = f"""
import sys; sys.path.append({str(ROOT)!r})
import bridge.cli.main, bridge.web.application
from bridge.features import FEATURES
from bridge.sandbox.assistant import Script
from tests.simulation.world import World
with World() as world:
    world.ask(Script().say("One.").artifact("plan.md", "A plan").checkpoint("Plans").confirm())
    world.run(10)
    print(len(FEATURES), world.answers[0].readable, world.answer_to(Script().say("Two."))[-1].readable)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{len(FEATURES) - len(removed)} One. Two.\n", "")


def test_no_two_public_classes_share_a_name():
    paths = [path for path in (ROOT / "bridge").rglob("*.py") if "sandbox" not in path.parts]
    names = Counter(
        name for path in paths for name in re.findall(r"^class ([A-Z]\w*)", path.read_text(), re.M)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_only_replay_and_demo_import_the_sandbox():
    importers = {"/".join(module) for module, target in crossings() if target == "sandbox"}
    assert importers - {"cli/demo"} == {"cli/replay"}


def test_the_sandbox_shares_no_code_with_the_bridge():
    assert [(module, target) for module, target in crossings() if module[0] == "sandbox"] == []


def test_only_the_web_and_recording_packages_know_flask():
    assert {module[1] for module, name in imports() if name[0] == "flask"} - {"sandbox"} == {
        "web",
        "recording",
    }


def test_the_core_imports_no_socket_clock_or_database():
    used = {name[0] for module, name in imports() if module[1] == "turn"}
    assert used & {"time", "datetime", "random", "threading", "socket", "requests", "sqlalchemy"} == set()


def test_importing_the_core_loads_no_http_or_database_library():
    modules = ", ".join(f"bridge.turn.{path.stem}" for path in (ROOT / "bridge" / "turn").glob("[a-z]*.py"))
    program = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True).stdout
    assert "bridge.turn.next_write" in loaded.split()
    assert (
        set(loaded.split())
        & {"requests", "urllib3", "http.client", "sqlalchemy", "psycopg", "sqlite3", "flask"}
        == set()
    )
