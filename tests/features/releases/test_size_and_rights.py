"""A large app, real agents, and the rights that `deploy --release` grants."""

import json
import tracemalloc

from bridge.base import memory
from bridge.cli.deploying.roles import RELEASE_ROLE
from bridge.sandbox.studio.fake import permission_for
from tests.features.releases.launch import edit, launch, press, propose, release_in_console, served
from tests.scenes import click, read, say
from tests.simulation.world import APP
from tests.story import labels


def instruction(agent, word):
    rules = (f"Rule {number} of agent {agent}: answer politely and to the point." for number in range(2000))
    return "\n".join([f"Be {word}, {agent}.", *rules])


def test_fifty_agents_of_100_kb_are_compared_within_the_shared_allowance(world):
    assert len(instruction(0, "kind")) > 100_000
    names = [f"{APP}/agents/a{number}" for number in range(50)]
    for number, name in enumerate(names):
        world.studio.seed(
            {"name": name, "displayName": f"A{number}", "instruction": instruction(number, "kind")}
        )
    launch(world, draft="")
    for number, name in enumerate(names):
        world.studio.edit(name, {"instruction": instruction(number, "curt")})
    say(world, "/help")
    tracemalloc.start()
    try:
        card = propose(world)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < memory.SHARED_BYTES
    assert read(card).count("Updated the agent") == 50
    pages = [click(world, card, "Show the whole diff")]
    while "Next page" in labels(pages[-1]):
        pages.append(click(world, pages[-1], "Next page"))
    assert read(*pages).count("+ Be curt") == 50
    assert "Updated the agent A0" in read(say(world, "/live"))


def test_an_app_that_does_not_fit_is_refused_in_words(world, monkeypatch):
    launch(world, draft="Long. " * 200_000)
    monkeypatch.setattr(memory, "SHARED_BYTES", 1_000_000)
    assert "too large" in read(propose(world))
    assert "too large" in read(say(world, "/live"))


def test_real_edits_of_instructions_are_released_and_rolled_back(world, shared):
    lines = (shared / "agents" / "instruction_edits.jsonl").read_text().splitlines()
    real = json.loads(max(lines, key=len))
    launch(world)
    release_in_console(world, real["before"], "Before")
    edit(world, real["after"])
    card = propose(world)
    assert "\n+ " in read(card)
    press(world, card, "Release")
    assert served(world) == real["after"]
    press(world, propose(world, "/rollback"), "Roll back")
    assert served(world) == real["before"]


def test_the_role_has_exactly_the_permissions_that_are_used(world):
    launch(world)
    say(world, "/live")
    world.studio.lose_next_reply("apps.runEvaluation")
    card = propose(world)
    press(world, card, "Release")
    press(world, propose(world, "/rollback"), "Roll back")
    world.studio.switches.versions_per_app = 1
    edit(world, "One version too many.")
    propose(world)
    used = {permission_for(call.method) for call in world.studio.calls + world.assistant.calls}
    assert used == set(RELEASE_ROLE.permissions)
