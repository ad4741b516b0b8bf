"""Checks that the import paths which the docs of released versions show still work."""

import tomllib
from importlib import import_module
from pathlib import Path

import pytest

PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("bridge.sandbox.assistant", "Script"),
        ("bridge.sandbox.events", "SAM"),
        ("bridge.sandbox.events", "DM"),
        ("bridge.sandbox.plugin", "chat_bridge"),
        ("bridge.sandbox.plugin", "harness"),
    ],
)
def test_a_documented_name_can_be_imported(module, name):
    assert hasattr(import_module(module), name)


def test_the_pytest_entry_point_keeps_its_path():
    entry_points = tomllib.loads(PYPROJECT.read_text())["project"]["entry-points"]
    assert entry_points["pytest11"] == {"bridge.sandbox.plugin": "bridge.sandbox.plugin"}
