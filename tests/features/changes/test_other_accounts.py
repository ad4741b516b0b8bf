"""An edit by another service account, such as a pipeline's, isn't taken for one of the bridge's own calls."""

from bridge.sandbox.assistant import Script
from tests.scenes import PAT, click, gate, read, reports, say
from tests.simulation.world import APP

AGENT = f"{APP}/agents/desk"
PIPELINE = "pipeline@acme.iam.gserviceaccount.com"


def test_an_edit_just_after_an_undo_whose_entry_lags_keeps_its_author(world):
    studio = world.studio
    studio.seed({"name": AGENT, "displayName": "Desk", "instruction": "Be brief."})
    write = Script().update(AGENT, {"instruction": "Be kind."}).say("Done.")
    click(world, gate(world, Script().confirm(tool="update_agent", approved=write)), "Approve", user=PAT)
    world.rest(horizon=100)
    studio.switches.changelog_lag = lambda entry: 0 if entry.author == PIPELINE else 600
    world.deliver(world.events.click(*reports(world), "Undo", user=PAT))
    world.run_until(lambda: studio.patches)
    studio.edit(AGENT, {"instruction": "Be curt."}, PIPELINE)
    world.run(10)
    text = read(say(world, "/changes"))
    assert f"by {PIPELINE}" in text
    assert "an Undo by" not in text
    world.run(600)
    assert "an Undo by Pat Example" in read(say(world, "/changes"))
