"""The steps that tests of digests share."""

from tests.features.changes.shop import AGENT, propose
from tests.scenes import PAT, click, read, reports, say, saying


def watch(world, user=PAT, **where):
    reply = say(world, "/watch", user=user, **where)
    world.run(5)
    return reply


def digests(world):
    """The text of each digest but the first."""
    return [read(message) for message in saying(world, "What's new in")]


def edit(world, text="New.", **who):
    world.studio.edit(AGENT, {"instruction": text}, **who)


def change_here(world, **where):
    """Has a change asked for and approved. Returns its report."""
    click(world, propose(world, **where), "Approve", PAT)
    world.run(300)
    return reports(world)[-1]
