"""The commands in the README and the tutorial, run as they are written against the stand-ins for Google.

`make` and gcloud aren't run here. make only says what it would do, and tests/deploy/test_real_gcloud.py gives
the gcloud commands to the real gcloud's parser.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from bridge import __version__
from bridge.cli.main import COMMANDS, main
from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, SAM, thread_of
from bridge.sandbox.studio import AgentReply
from bridge.sandbox.testbed.process import loopback_session
from tests.deploy.cloud import ACCOUNT, APP, PROJECT
from tests.docs.pages import PAGES, ROOT, commands_in, quotes_in, text_of
from tests.playground.test_command import running, stand_in
from tests.scenes import click, read, reports, say
from tests.simulation import world as simulated
from tests.story import with_button

README, TUTORIAL = "README.md", "docs/tutorial.md"
PLACEHOLDERS = {
    README: {"PROJECT": PROJECT, "APP": f"https://ces.cloud.google.com/{APP}"},
    TUTORIAL: {"my-project": PROJECT, "projects/my-project/locations/us/apps/my-app": APP},
}
MAKE = shutil.which("make")


def commands(page, *start):
    """Return the page's commands that begin with these words."""
    found = commands_in(text_of(page), PLACEHOLDERS[page])
    return [command for command in found if command[: len(start)] == list(start)]


def what_make_would_run(target):
    """Return the commands for a target, as in a fresh clone."""
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    command = [MAKE, "--dry-run", "--always-make", "--no-print-directory", target]
    printed = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=True)
    return printed.stdout.splitlines()


def follow(terminal, page):
    """Run the page's chat-bridge commands but the demo, agreeing when asked. Return what each printed."""
    printed = []
    for _, *arguments in commands(page, "chat-bridge"):
        if arguments[0] != "demo":
            outcome = terminal.run(*arguments, typed="y\n")
            assert outcome.status == 0, outcome.text
            printed.append(outcome.text)
    return printed


def test_every_chat_bridge_command_on_any_page_has_valid_arguments(monkeypatch):
    for module, _ in COMMANDS.values():
        monkeypatch.setattr(module, "run", lambda _arguments: 0)
    text = "".join(map(text_of, PAGES)).replace("\\\n", " ")
    blocks = "".join(re.findall(r"```\w*\n(.*?)```", text, re.DOTALL))
    lines = re.findall(r"^ *(?:\w+=\w+ )?(chat-bridge [a-z].*)", blocks, re.MULTILINE)
    assert len(lines) > 20
    for line in lines:
        monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
        try:
            main()
        except SystemExit:
            pytest.fail(f"The arguments are refused: {line}")


@pytest.mark.parametrize("page", [README, TUTORIAL])
def test_make_has_each_target_and_creates_the_environment_that_is_activated(page):
    assert commands(page, "make")
    for _, target in commands(page, "make"):
        assert any(step.endswith("-m venv .venv") for step in what_make_would_run(target))
    assert commands(page, ".") == [[".", ".venv/bin/activate"]]


def test_make_demo_serves_the_playground(tmp_path):
    program, command, *options = shlex.split(what_make_would_run("demo")[-1])
    assert [program, command] == [".venv/bin/chat-bridge", "demo"]
    with running(tmp_path, *options, PORT="0") as address, loopback_session() as http:
        assert "<title>chat-bridge" in http.get(address).text


def test_the_readmes_demo_of_a_real_app_starts(harness, tmp_path):
    [[_, _, *options]] = commands(README, "chat-bridge", "demo")
    with running(tmp_path, *options, PORT="0", **stand_in(harness)) as address, loopback_session() as http:
        url, key = address.split("#")
        assert http.get(f"{url}api/state", headers={"X-Playground": f"key={key}"}).status_code == 200


def test_the_readmes_deploy_allows_the_readmes_story(terminal):
    deployed, checked = follow(terminal, README)
    assert "about $10 a month" in deployed
    assert terminal.cloud.variables["BRIDGE_APPROVERS"] == ALEX["email"]
    permissions = terminal.cloud.permissions(ACCOUNT, APP)
    assert {"ces.agents.update", "ces.tools.update", "ces.deployments.update"} <= permissions
    passed = {line.split()[1] for line in checked.splitlines() if line.startswith("ok ")}
    assert {"try", "release", "changelogs", "chat"} <= passed


def test_the_tutorial_leads_to_a_reviewed_change(terminal, request):
    version, first_deploy, *_ = follow(terminal, TUTORIAL)
    assert __version__ in version
    assert "Who can approve changes: nobody" in first_deploy
    assert "ces.agents.update" in terminal.cloud.permissions(ACCOUNT, APP)

    # The rest happens in Chat, on a simulated bridge with the settings that were deployed.
    world, deployed = request.getfixturevalue("world"), terminal.cloud.variables
    for key, name in {
        "allow": "ALLOW",
        "approvers": "APPROVERS",
        "rules": "RULES",
        "BRIDGE_TRY": "TRY",
    }.items():
        world.settings[key] = deployed[f"BRIDGE_{name}"].replace(APP, simulated.APP)
    agent = f"{simulated.APP}/agents/front-desk"
    world.studio.seed({"name": agent, "displayName": "Front desk", "instruction": "Hello!"})
    world.studio.agent = lambda *_: AgentReply(world.studio.resource(agent)["instruction"])
    question, test, wish = (each.removeprefix("@CX Agent Studio ") for each in quotes_in(text_of(TUTORIAL)))

    def press(label, user):
        assert f"**{label}**" in text_of(TUTORIAL)
        reply = click(world, with_button(world, label)[-1], label, user)
        world.rest(horizon=400)
        return read(reply) if reply else ""

    thread = thread_of(world.ask(Script().say("It says hello."), question))
    say(world, test, thread=thread)
    assert "Draft agent: Hello!" in read(*world.answers)

    edit = Script().update(agent, {"instruction": "Hello! We are open until six."}).say("Done.")
    world.ask(Script().confirm(tool="update_agent"), wish, thread=thread)
    world.rest(horizon=3)
    assert "Approval needed" in read(world.answers[-1])
    assert "second person" in press("Approve", ALEX)
    press("Request review", ALEX)
    assert world.answers[-1].mentions

    world.assistant.queue(Script().say("I will add the hours.").confirm(tool="update_agent", approved=edit))
    press("Show the change", SAM)
    press("Approve", SAM)
    assert "+ Hello! We are open until six." in read(*reports(world))
    [approval] = [line for line in request.getfixturevalue("logs")() if line.get("outcome") == "approved"]
    assert approval["audit"] == "approval"
    assert approval["asker"] == ALEX["email"]
    assert approval["email"] == SAM["email"]

    press("Run again", ALEX)
    assert "the reply differs" in read(world.answers[-1])
    press("Undo", ALEX)
    assert "six" in world.studio.resource(agent)["instruction"]
    press("Approve", SAM)
    assert world.studio.resource(agent)["instruction"] == "Hello!"
