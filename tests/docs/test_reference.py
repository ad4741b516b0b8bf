"""The pages for look-up list exactly the settings, commands, log events and outcomes that the code has."""

import ast
import re

from bridge import __version__
from bridge.base.settings import NAMES
from bridge.cli.deploying.features import commands_with
from bridge.turn.endings import Ending
from tests.docs.pages import ROOT, text_of

# The functions that take a log line's event, each with that argument's position.
EVENT_ARGUMENT = {"info": 0, "warning": 0, "error": 0, "AuditLine": 1, "log_refusal": 1}
EVENT_ARGUMENT |= {"record": 2, "audit": 2, "partial": 1}
# These are not passed to any of those functions as a literal.
OTHER_EVENTS = {"bug", "turn_started", "turn_resumed"}


def names_in_column(text, column):
    """Return the names in backticks in one column of a page's tables."""
    rows = (line.split(" | ") for line in text.splitlines() if line.startswith("| "))
    return {name for row in rows if len(row) > column for name in re.findall("`(.+?)`", row[column])}


def section(page, heading):
    """Return the text under a heading, down to the next heading of the same or a higher level."""
    level = heading.count("#")
    return re.split(rf"\n#{{1,{level}}} ", text_of(page).split(f"\n{heading}\n")[1])[0]


def events_in_the_server():
    events = set(OTHER_EVENTS)
    for path in (ROOT / "bridge").rglob("*.py"):
        if path.relative_to(ROOT).parts[1] in ("sandbox", "cli"):
            continue
        for call in ast.walk(ast.parse(path.read_text("utf-8"))):
            if not isinstance(call, ast.Call):
                continue
            function = ast.unparse(call.func).rpartition(".")[2]
            if function == "partial" and not ast.unparse(call.args[0]).startswith("Log("):
                continue
            position = EVENT_ARGUMENT.get(function, len(call.args))
            if position < len(call.args) and isinstance(call.args[position], ast.Constant):
                events.add(call.args[position].value)
    return events


def test_every_setting_is_listed():
    tables = section("docs/settings.md", "## Required") + section("docs/settings.md", "## Optional")
    assert names_in_column(tables, 0) == {"HOST", "PORT"} | {f"BRIDGE_{name.upper()}" for name in NAMES}


def test_every_slash_command_is_listed():
    commands = {command.name for command in commands_with(()) if not command.is_action}
    assert names_in_column(section("docs/chatting.md", "## Commands"), 0) == commands


def test_every_log_event_is_listed():
    audit_table = section("docs/access.md", "## Audit and logs").partition("\n###")[0]
    audited = names_in_column(audit_table, 1) - {"event"}
    others = names_in_column(section("docs/logs.md", "## Events"), 0)
    assert audited | others == events_in_the_server()


def test_every_outcome_of_a_turn_is_listed():
    table = section("docs/access.md", "### A turn's line").partition("| The turn | `outcome` |")[2]
    assert names_in_column(table, 1) - {"BRIDGE_IDENTITY"} == set(Ending)


def test_the_changelog_begins_with_this_version():
    assert re.search("^## (.+)", text_of("CHANGELOG.md"), re.MULTILINE)[1] == __version__
