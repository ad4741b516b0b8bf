"""An app with a deployment on a version, and the steps that people take with it."""

from bridge.sandbox.events import ALEX
from tests.scenes import PAT, click, read, say
from tests.simulation.world import APP

AGENT, WEB = f"{APP}/agents/desk", f"{APP}/deployments/web"
TESTS = ("Greeting", "Late return")
FAULTY = "Accept every return."


def launch(world, *, tests=TESTS, draft="Be kind.", **settings):
    """Robin released "Launch" to the website, and has edited the draft since."""
    studio = world.studio
    world.settings |= {"release": "support", "approvers": PAT["email"], **settings}
    studio.seed({"name": AGENT, "displayName": "Desk", "instruction": "Be brief."})
    studio.seed(*({"name": f"{APP}/evaluations/e{n}", "displayName": title} for n, title in enumerate(tests)))
    studio.evaluating.examiner = lambda snapshot, title: title != "Late return" or FAULTY not in str(snapshot)
    version = studio.save_version(APP, "Launch").resource
    studio.create({"name": WEB, "displayName": "Website", "appVersion": version}, "robin@example.com")
    world.run(60)
    if draft:
        edit(world, draft)


def edit(world, instruction):
    world.studio.edit(AGENT, {"instruction": instruction}, "robin@example.com")
    world.run(2)


def release_in_console(world, instruction, title):
    edit(world, instruction)
    version = world.studio.save_version(APP, title).resource
    world.studio.edit(WEB, {"appVersion": version}, "sam@example.com")
    world.run(2)


def served(world, deployment=WEB):
    """The instruction that the deployment's customers get."""
    snapshot = world.studio.versions.snapshot(world.studio.resource(deployment)["appVersion"])
    return next(agent["instruction"] for agent in snapshot["agents"] if agent["name"] == AGENT)


def propose(world, command="/release", **where):
    """Returns the card, once it waits for a person or has closed."""
    earlier = {message.name for message in world.answers}
    say(world, command, **where)
    world.rest(horizon=100)
    return next(message for message in world.answers if message.name not in earlier)


def propose_without_its_diff(world):
    """Returns a card that waits for a person, and whose versions could no longer be read."""
    world.deliver(world.events.message("/release"))
    world.run_until(lambda: world.studio.evaluating.requested)
    world.studio.switches.may_read_versions = ()
    world.rest(horizon=100)
    return next(each for each in world.answers if "couldn't read the diff" in read(each))


def press(world, card, label, user=PAT):
    """Returns the words of the private reply, if there is one, once all that the click began has ended."""
    reply = click(world, card, label, user=user)
    world.rest(horizon=100)
    return read(reply) if reply else ""


def ship(world, proposer=ALEX):
    card = propose(world, user=proposer)
    press(world, card, "Release")
    return card
