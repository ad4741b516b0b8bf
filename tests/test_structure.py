"""The rules of the code's structure that import-linter can't check. Its contracts are in pyproject.toml."""

import ast
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from bridge import features
from bridge.sandbox.assistant import Script
from bridge.web import core_feature
from tests.simulation.world import World

ROOT = Path(__file__).resolve().parents[1]
FEATURE_NAMES = sorted(path.parent.name for path in ROOT.glob("bridge/features/*/__init__.py"))
# Each feature that others build on, with those others.
BUILT_ON = {
    "approvals": ["changes", "releases", "watching"],
    "changes": ["releases", "watching"],
    "releases": ["watching"],
}


def test_the_core_compares_nothing_with_the_name_of_a_features_state_command_or_button():
    names = set()
    for feature in features.FEATURES:
        names |= {state.name for state in feature.states}
        names |= {command.name for command in feature.commands}
        names |= {button.action for button in feature.buttons}
    compared = {
        (path.name, constant.value)
        for package in ("store", "relay", "web")
        for path in (ROOT / "bridge" / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Compare | ast.MatchValue)
        for constant in ast.walk(node)
        if isinstance(constant, ast.Constant) and constant.value in names
    }
    assert compared == set()


@pytest.mark.parametrize("name", FEATURE_NAMES)
def test_a_bridge_without_one_feature_starts_and_answers(name, monkeypatch, logs):
    left_out = {name, *BUILT_ON.get(name, ())}
    kept = [getattr(features, each).FEATURE for each in FEATURE_NAMES if each not in left_out]
    monkeypatch.setattr(core_feature, "FEATURES", kept)
    with World() as world:
        world.ask(Script().say("One.").artifact("plan.md", "A plan").checkpoint("Plans").confirm())
        world.run(10)
        assert world.answers[0].readable == "One."
        assert world.answer_to(Script().say("Two."))[-1].readable == "Two."
        assert getattr(features, name).FEATURE not in world.process.services.catalog.features
    assert logs("bug") == []


def test_no_two_public_classes_share_a_name():
    paths = [path for path in (ROOT / "bridge").rglob("*.py") if "sandbox" not in path.parts]
    names = Counter(
        name for path in paths for name in re.findall(r"^class ([A-Z]\w*)", path.read_text(), re.M)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_importing_the_core_loads_no_http_or_database_library():
    modules = ", ".join(f"bridge.turn.{path.stem}" for path in (ROOT / "bridge" / "turn").glob("[a-z]*.py"))
    program = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True).stdout
    assert "bridge.turn.next_write" in loaded.split()
    libraries = {"requests", "urllib3", "http.client", "sqlalchemy", "psycopg", "sqlite3", "flask"}
    assert libraries.isdisjoint(loaded.split())
