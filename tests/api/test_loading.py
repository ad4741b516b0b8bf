"""BRIDGE_FEATURES, and the errors that stop a start."""

import re
import sys
from pathlib import Path

import pytest

from bridge import api
from bridge.base.errors import SetupError
from bridge.cli.deploying.environment import read_as
from bridge.cli.deploying.step import Problem
from bridge.sandbox.testbed.process import HarnessError
from bridge.web.team_features import catalog_for

PREAMBLE = """\
from dataclasses import make_dataclass
from bridge.api import *
Note = make_dataclass("Note", ["text"])
NOTE = State("note", Note)
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Returns a function that writes the module `ours` into the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield lambda source: (tmp_path / "ours.py").write_text(PREAMBLE + source)
    sys.modules.pop("ours", None)


def problems(*modules):
    with pytest.raises(SetupError) as raised:
        catalog_for(modules)
    return raised.value.problems


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", "ours.py) has no FEATURE"),
        ("FEATURE = {}", "has no FEATURE"),
        ("import absent_library", "ours needs absent_library, which isn't installed"),
        ("1 / 0", "ours.py, line 5: ZeroDivisionError"),
        ("raise SystemExit('no key')", "line 5: SystemExit: no key"),
        ("def broken(:", "(ours.py, line 5)"),
    ],
)
def test_a_module_that_does_not_load_is_explained(write, source, expected):
    write(source)
    [problem] = problems("ours")
    assert expected in problem


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ("commands=Command(100, '/do', 'Do', print)", "commands must be a list of Command"),
        ("states=[Note]", "states must be a list of State"),
        ("[Command(99, '/do', 'Do', print)]", "from 100 to 1000"),
        ("[Command(1001, '/do', 'Do', print)]", "from 100 to 1000"),
        ("[Command('100', '/do', 'Do', print)]", "has the id '100'"),
        ("[Command(100, 'do', 'Do', print)]", "'do' can't be a command's name"),
        ("[Command(100, '/do it', 'Do', print)]", "can't be a command's name"),
        ("[Command(100, '/' + 'o' * 50, 'Do', print)]", "can't be a command's name"),
        ("[Command(100, '/do', ' ', print)]", "1 to 50 characters"),
        ("[Command(100, '/do', 'o' * 51, print)]", "1 to 50 characters"),
        ("[Command(100, '/Help', 'Do', print)]", "Two commands are called /help"),
        ("[Command(100, '/do', 'Do', print), Command(100, '/go', 'Go', print)]", "both have the id 100"),
        ("[Command(100, '/do', 'Do', print, Guards(Who.OWNER))]", "only a CardButton can have"),
        ("buttons=[Button('approve', print)]", 'a button with the action "approve"'),
        ("buttons=[Button('go', print), Button('go', print)]", "has two handlers"),
        ("buttons=[Button('go', print, Guards(Who.ANYONE))]", "only a command can have"),
        ("states=[NOTE, NOTE]", 'Two states are called "note"'),
        ("states=[State('', Note)]", "an empty name"),
        ("states=[State('note', dict)]", "must be a dataclass"),
        ("states=[State('note', make_dataclass('Pet', ['kind']))]", "a field called kind"),
        ("timers=[Timer(NOTE, print)]", "list it in the feature's states"),
        ("states=[NOTE], cards=[Card(NOTE, print)] * 2", "two cards or two timers"),
    ],
)
def test_a_mistaken_declaration_is_explained(write, parts, expected):
    write(f"FEATURE = Feature({parts})")
    [problem] = problems("ours")
    assert expected in problem


def test_a_command_at_chats_limits_is_accepted(write):
    write("FEATURE = Feature([Command(1000, '/' + 'o' * 49, 'o' * 50, print)])")
    assert catalog_for(["ours"]).commands[-1].id == 1000


def test_the_server_lists_every_problem_and_prints_no_traceback(write, harness):
    write("FEATURE = Feature([Command(100, '/help', 'Do', print)])")
    with pytest.raises(HarnessError) as raised:
        harness.start_bridge({"BRIDGE_FEATURES": "absent.module,ours"})
    assert "BRIDGE_FEATURES: There is no module absent.module" in str(raised.value)
    assert "BRIDGE_FEATURES: Two commands are called /help" in str(raised.value)
    assert "Traceback" not in str(raised.value)


@pytest.mark.parametrize(
    "typed",
    [
        "oncall,acme.pager",
        ' "oncall" ; acme.pager,\r\n',
        "['oncall', 'acme.pager', 'oncall']",
        "./oncall.py acme/pager/",
        "oncall.py,acme\\pager\\__init__.py",
    ],
)
def test_the_setting_is_read_as_people_type_it(typed):
    assert read_as("BRIDGE_FEATURES", typed, "it").features == ("oncall", "acme.pager")


@pytest.mark.parametrize("typed", ["/srv/oncall.py", "../oncall.py", "on-call", "oncall:FEATURE"])
def test_what_is_not_a_modules_name_is_refused(typed):
    with pytest.raises(Problem, match="is not the name of a Python module"):
        read_as("BRIDGE_FEATURES", typed, "it")


def test_the_manual_lists_every_promised_name():
    manual = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
    promised = manual.partition("## What is promised")[2]
    assert [name for name in api.__all__ if not re.search(rf"`{name}\b", promised)] == []
