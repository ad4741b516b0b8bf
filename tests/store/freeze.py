"""Writes a database in today's format, caught in mid-work, for test_released_data.py.

Run it once for each new migration: python -m tests.store.freeze
"""

from pathlib import Path

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import Plan, question
from bridge.sandbox.events import DM, named_space
from tests.features.changes.shop import change
from tests.scenes import PAT, converse, gate, reply_to, say
from tests.simulation.world import World
from tests.story import flowing, wait_for_text

RELEASED = Path(__file__).with_name("released")


def fill(world):
    world.settings["approvers"] = PAT["email"]
    world.settings["BRIDGE_TRY"] = "support"
    change(world)
    say(world, "/try Hello")
    say(world, "/watch", user=PAT)
    reply_to(world, world.events.added())
    card = gate(world, Script().confirm(context="Adds a variable."))
    say(world, "Held for the approval", thread=card.thread)
    converse(world, Script().ask(question("Which language?", "English", "French")))
    converse(
        world, Script().artifact("Plan", "The plan.").say("Written.").checkpoint("A plan").suggest("Go on")
    )
    converse(world, Script().operation(Plan(3600)).say("Begun."))
    converse(world, Script().say("Half").fail(), attachments=[world.chat.upload("notes.txt", b"x")])
    world.ask(flowing(100, 100), "In the fallback", space=named_space("Flat", "UNTHREADED_MESSAGES"))
    world.ask(flowing(100, 100), "Streaming", space=DM)
    world.ask(Script(), "Waiting in line", space=DM)
    wait_for_text(world)
    world.run(3)


if __name__ == "__main__":
    with World() as world:
        fill(world)
        [version] = world.rows("SELECT version_num FROM alembic_version")
        with (RELEASED / f"{version['version_num']}.sql").open("x", encoding="utf-8") as dump:
            dump.writelines(f"{line}\n" for line in world.connection.iterdump())
