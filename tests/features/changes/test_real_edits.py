"""Edits that people really made to their agents can be undone, from the approval to the patch."""

import json

from bridge.sandbox.assistant import Script
from tests.features.changes.shop import AGENT, change, stock
from tests.scenes import PAT, click
from tests.simulation.world import APP


def assert_undoable(world, name, old, new):
    """Approve an edit of those fields, undo it, and compare the resource with what it was."""
    world.studio.seed({"name": name, "displayName": "Real"} | old)
    before = world.studio.resource(name)
    shown = change(world, Script().update(name, new).say("Done."))
    assert any(world.studio.resource(name).get(field) != before.get(field) for field in new)
    click(world, shown, "Undo", PAT)
    world.rest(horizon=400)
    assert world.answers[-1].readable.startswith("Undone by Pat Example.")
    for field in new:
        assert world.studio.resource(name).get(field) == before.get(field)


def test_every_real_edit_of_an_instruction(world, shared):
    lines = (shared / "agents/instruction_edits.jsonl").read_text().splitlines()
    assert len(lines) == 29
    for edit in map(json.loads, lines):
        assert_undoable(world, AGENT, {"instruction": edit["before"]}, {"instruction": edit["after"]})


def test_a_variable_added_to_googles_template(world, shared):
    stock(world)
    variables = json.loads((shared / "agents/template_app.json").read_text())["variableDeclarations"]
    added = {"name": "tier", "description": "The customer's tier.", "schema": {"type": "STRING"}}
    assert_undoable(
        world, APP, {"variableDeclarations": variables}, {"variableDeclarations": [*variables, added]}
    )


def test_a_word_in_the_schema_of_a_toolset_with_authentication(world, shared):
    toolset = json.loads((shared / "agents/nova_toolset.json").read_text())["openApiToolset"]
    old, new = (
        {"openApiToolset": toolset | {"openApiSchema": f"summary: {word}"}} for word in ("Get", "Read")
    )
    assert_undoable(world, f"{APP}/toolsets/bank", old, new)
