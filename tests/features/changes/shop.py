"""An app with one agent and one tool, and a change to it that Pat approves."""

from bridge.sandbox.assistant import Script
from tests.scenes import PAT, click, gate, reports
from tests.simulation.world import APP

AGENT, TOOL = f"{APP}/agents/refunds", f"{APP}/tools/lookup"
OLD, NEW = "Refunds take 14 days.", "Refunds take 30 days."


def stock(world, **agent):
    world.studio.seed(
        {"name": AGENT, "displayName": "Refunds", "instruction": OLD} | agent,
        {"name": TOOL, "clientFunction": {"name": "lookup", "description": "Finds an order."}},
    )


def edit(instruction=NEW, **options):
    return Script().update(AGENT, {"instruction": instruction}, **options).say("Done.")


def propose(world, script=None, tool="update_agent", **where):
    if not world.studio.resource(AGENT):
        stock(world)
    return gate(world, Script().confirm(tool=tool, approved=script or edit()), **where)


def change(world, script=None, tool="update_agent", by=PAT, **where):
    """Returns the report, once the bridge has stopped looking."""
    click(world, propose(world, script, tool, **where), "Approve", by)
    return report(world)


def report(world):
    world.rest(horizon=400)
    return reports(world)[-1]


def instruction(world):
    return world.studio.resource(AGENT).get("instruction")
