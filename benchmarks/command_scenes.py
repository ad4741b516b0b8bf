"""For each command of the catalog, a scene in which it has real work to do.

A scene takes the world and the app's scale, and returns the event that is about to be sent. The buttons'
scenes are shared with the tests, in tests/api/button_scenes.py.
"""

from collections.abc import Callable

from benchmarks import apps
from bridge.sandbox.assistant import Script
from bridge.sandbox.base.wire import Json
from bridge.sandbox.events import SPACE, thread_of
from tests.api.button_scenes import click_on, press
from tests.features.changes import shop
from tests.features.releases import launch as releases
from tests.features.watching import watchers
from tests.scenes import KIM, OTHER_APP, PAT, converse, sign_in
from tests.simulation.world import APP, World
from tests.story import flowing, wait_for_text

Scene = Callable[[World, int], Json]


def _typed(text: str, **settings: str) -> Scene:
    """Return a scene in which an approver types this text, with nothing before it."""

    def scene(world: World, _scale: int) -> Json:
        world.settings |= {"approvers": PAT["email"], **settings}
        return world.events.message(text, user=PAT)

    return scene


def _in_a_conversation(text: str) -> Scene:
    def scene(world: World, scale: int) -> Json:
        threads = [converse(world, Script().say("Hello.")) for _ in range(2 * scale)]
        return world.events.message(text, thread=threads[-1])

    return scene


def _stop(world: World, _scale: int) -> Json:
    question = world.ask(flowing(seconds=60))
    wait_for_text(world)
    return world.events.message("/stop", thread=thread_of(question))


def _sign_out(world: World, _scale: int) -> Json:
    sign_in(world)
    return world.events.message("/signout")


def _changes(world: World, scale: int) -> Json:
    apps.revise(world.studio, APP, scale)
    return world.events.message("/changes")


def _unwatch(world: World, _scale: int) -> Json:
    world.settings["approvers"] = PAT["email"]
    watchers.watch(world)
    return world.events.message("/unwatch", user=PAT)


def _ask_about(world: World, _scale: int) -> Json:
    [command] = [each for each in world.process.services.catalog.commands if each.is_action]
    return world.events.message_action(command.id, world.chat.post_as(KIM, "It broke.", SPACE))


def _with_a_revised_draft(text: str) -> Scene:
    def scene(world: World, scale: int) -> Json:
        releases.launch(world)
        apps.revise(world.studio, APP, scale)
        return world.events.message(text)

    return scene


def _rollback(world: World, scale: int) -> Json:
    releases.launch(world)
    apps.revise(world.studio, APP, scale)
    releases.propose(world)
    press(world, "approve_release", PAT)
    world.rest(horizon=100)
    return world.events.message("/rollback")


def approval_of_a_real_change(world: World, _scale: int) -> Json:
    """Return a click on Approve that leads to an edit, and so to a report with a diff."""
    shop.propose(world)
    return click_on(world, "approve", PAT)


SCENES: dict[str, Scene] = {
    "A question": _typed("What does it do?"),
    "A follow-up": _in_a_conversation("And then?"),
    "/help": _typed("/help"),
    "/new": _in_a_conversation("/new"),
    "/stop": _stop,
    "/sessions": _in_a_conversation("/sessions"),
    "/forget": _in_a_conversation("/forget"),
    "/app": _typed("/app", app=f"{APP},{OTHER_APP}"),
    "/status": _typed("/status"),
    "/signout": _sign_out,
    "/changes": _changes,
    "/try": _typed("/try Hello", BRIDGE_TRY="support"),
    "/watch": _typed("/watch"),
    "/unwatch": _unwatch,
    "Ask about this": _ask_about,
    "/live": _with_a_revised_draft("/live"),
    "/release": _with_a_revised_draft("/release"),
    "/rollback": _rollback,
}
