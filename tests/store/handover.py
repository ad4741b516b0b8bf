"""Work that one version of the bridge begins and another must finish. See test_upgrade.py.

To freeze what a release leaves behind, copy this file into that release's source, and run there:

    python -m tests.store.handover FOLDER

That writes the release's database, and every change that it made at Google, so that a test can put today's
fakes in the same state.
"""

import json
import sys
from pathlib import Path

from bridge.sandbox.assistant import Script
from tests.features.changes.shop import NEW, OLD, TOOL, edit, instruction, stock
from tests.scenes import KIM, PAT, click, read, say, saying
from tests.simulation.world import World
from tests.story import with_button

SETTINGS = {
    "approvers": f"{PAT['email']},{KIM['email']}",
    "rules": "support=second-person",
    "BRIDGE_TRY": "support",
}
SUGGESTIONS = ("Run the tests", "Show the tools")


def prepare_google(world):
    """Give the app its resources, and the assistant its script for each question in `leave_work`."""
    world.settings |= SETTINGS
    stock(world)
    retime = Script().update(TOOL, {"timeout": "5s"}).say("Done.")
    world.assistant.queue(
        Script().confirm(tool="update_agent", approved=edit()),
        Script().confirm(tool="update_tool", approved=retime),
        Script().say("Here are some ideas.").suggest(*SUGGESTIONS),
        Script().confirm(context="Adds a variable.", approved=Script().say("The variable is added.")),
    )


def leave_work(world):
    """Leave an Undo that waits for a second person, an unused Undo, a test, a watch and an open card."""
    for request in ("Make refunds take 30 days.", "Give the lookup a timeout."):
        say(world, request)
        click(world, with_button(world, "Approve")[-1], "Approve", PAT)
        world.rest(horizon=400)
    click(world, with_button(world, "Undo")[0], "Undo", PAT)
    say(world, "/try Hello")
    say(world, "/watch", user=PAT)
    say(world, "What next?")
    world.run(10)
    say(world, "Add a variable.")
    world.run(5)


def approve_the_card(world):
    card = with_button(world, "Approve")[-1]
    assert "Adds a variable." in read(card)
    click(world, card, "Approve", PAT)
    assert len(saying(world, "The variable is added.")) == 1
    assert "Approved by Pat Example" in read(card)


def approve_the_waiting_undo(world):
    card = with_button(world, "Approve")[0]
    assert "needs a second person" in click(world, card, "Approve", PAT).readable
    assert instruction(world) == NEW
    click(world, card, "Approve", KIM)
    world.run(10)
    assert instruction(world) == OLD
    assert "Undone by Kim Example." in read(card)


def undo_the_other_change(world):
    assert world.studio.resource(TOOL)["timeout"] == "5s"
    click(world, with_button(world, "Undo")[-1], "Undo", PAT)
    click(world, with_button(world, "Approve")[-1], "Approve", KIM)
    world.run(10)
    assert "timeout" not in world.studio.resource(TOOL)


def go_on_with_the_test(world):
    first = with_button(world, "Run again")[0]
    say(world, "/try Where is my order?", thread=first.thread)
    hello, question = world.studio.said
    assert question.session == hello.session
    click(world, first, "Run again")
    assert [line.text for line in world.studio.said] == ["Hello", "Where is my order?"] * 2


def get_a_digest(world):
    earlier = len(world.answers)
    world.studio.edit(TOOL, {"timeout": "9s"})
    world.run(600)
    [digest] = world.answers[earlier:]
    assert "Updated the tool lookup" in read(digest)
    assert "colleague@example.com" in read(digest)
    assert "Refunds" not in read(digest)  # the space was told of that change when it was made


FINISHING_STEPS = (
    approve_the_card,
    approve_the_waiting_undo,
    undo_the_other_change,
    go_on_with_the_test,
    get_a_digest,
)


def record_traffic(world):
    """Return a list that fills with Chat's events, the webhook's replies and the writes to Google."""
    traffic = []

    def record(fake, method):
        original = getattr(getattr(world, fake), method)

        def recorded(*arguments):
            entry = {"time": world.now(), "fake": fake, "method": method}
            if method != "handle":
                traffic.append(json.dumps(entry | {"arguments": arguments}))
            elif (request := arguments[0]).method != "GET":
                fields = [request.method, request.path, request.query, request.headers, request.body]
                traffic.append(json.dumps(entry | {"arguments": fields}))
            return original(*arguments)

        setattr(getattr(world, fake), method, recorded)

    for fake in ("chat", "assistant", "studio"):
        record(fake, "handle")
    record("chat", "hear")
    record("chat", "accept_reply")
    return traffic


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    with World() as world:
        prepare_google(world)
        traffic = record_traffic(world)
        leave_work(world)
        for name, lines in (("database.sql", world.connection.iterdump()), ("traffic.jsonl", traffic)):
            with (folder / name).open("x", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in lines)
