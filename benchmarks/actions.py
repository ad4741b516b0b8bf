"""Times every command and button on a simulated clock, on an app of the usual size and one ten times that.

To see where one of them spends its time, run `python -m benchmarks.actions /release`.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from unittest import mock

from benchmarks import apps, command_scenes
from benchmarks.command_scenes import Scene
from benchmarks.meter import Usage, metered
from benchmarks.report import MISSED, table
from bridge.sandbox.assistant import Script
from bridge.sandbox.base.wire import Json
from bridge.sandbox.events import SPACE
from bridge.sandbox.tasks import TasksSwitches
from bridge.web.core_feature import catalog_with
from tests.api import button_scenes
from tests.scenes import read
from tests.simulation.world import APP, World

MAX_FIRST_SIGN_SECONDS, MAX_RESULT_SECONDS = 1, 5
_PAUSE_SECONDS = 2  # before the action, so that the scene's last write doesn't delay it
_QUIET_SECONDS = 20  # an action is over when no work is due for this long
# The bridge looks a space up once, when it is added there.
_KNOW_SPACE = "INSERT INTO spaces (space, outsiders, created_at) VALUES (?, false, ?) ON CONFLICT DO NOTHING"


@dataclass(frozen=True)
class Outcome:
    """What one action cost. Times are seconds from the event's arrival."""

    shown: list[float]  # when something changed on the person's screen
    usage: Usage
    screen: str  # the app's last message


def scenes() -> dict[str, Scene]:
    """Return a scene for every command and button. Raises LookupError if the catalog has one without."""
    catalog = catalog_with()
    covered = {*command_scenes.SCENES, *(name.split()[0] for name in button_scenes.SCENES)}
    wanted = {*(command.name for command in catalog.commands), *catalog.buttons}
    if missing := sorted(wanted - covered):
        raise LookupError(
            f"No scene for {', '.join(missing)}. Add a command's to benchmarks/command_scenes.py, "
            "and a button's to tests/api/button_scenes.py."
        )
    buttons = {name: _button_scene(name) for name in button_scenes.SCENES}
    return command_scenes.SCENES | buttons | {"approve": command_scenes.approval_of_a_real_change}


def measure() -> str:
    """Run this part, and return its table as Markdown."""
    rows = [row(name, play(scene, apps.USUAL), play(scene, apps.TENFOLD)) for name, scene in scenes().items()]
    return table(rows)


def play(scene: Scene, scale: int) -> Outcome:
    """Set a scene up on an app of that scale, send its event, and wait until all that follows is over."""
    with World(tasks=TasksSwitches()) as world:
        world.assistant.responder = lambda _body, _session: Script().say("Done.")
        world.studio.switches.run_seconds = 0  # Google's own time is not the bridge's
        apps.fill(world.studio, APP, scale)
        world.run(3600)
        event = scene(world, scale)
        world.run(_PAUSE_SECONDS)
        world.rows(_KNOW_SPACE, SPACE["name"], world.now())
        process, began, accept_reply = world.process, world.now(), world.chat.accept_reply
        shown: list[float] = []
        answered: list[bool] = []

        def note_reply(event: Json, reply: Json) -> None:
            accept_reply(event, reply)
            if reply:
                shown.append(world.now() - began)

        with metered(world) as usage, mock.patch.object(world.chat, "accept_reply", note_reply):
            world.post(event, process, lambda: answered.append(True))
            world.run_until(lambda: answered)
            world.rest(horizon=_QUIET_SECONDS)
        shown += [each.ended for each in usage.exchanges if each.writes_to_chat]
        return Outcome(sorted(shown), usage, read(*world.chat.app_messages()[-1:]))


def row(name: str, usual: Outcome, tenfold: Outcome) -> dict[str, object]:
    """Return one action's row. A cell with two figures has the usual app's and then the large app's."""
    for outcome in (usual, tenfold):
        if outcome.usage.problems or not outcome.shown:  # a refusal would look very fast
            raise RuntimeError(f"{name} didn't do its work: {outcome.usage.problems or 'it showed nothing'}")

    def cell(figure: Callable[[Outcome], float], form: str = ",.0f", limit: float = math.inf) -> str:
        values = figure(usual), figure(tenfold)
        text = " / ".join(dict.fromkeys(format(value, form) for value in values))
        return f"{text} (≤{limit}, {MISSED})" if max(values) > limit else text

    return {
        "Action": name if name in command_scenes.SCENES else f"`{name}`",
        "First sign, s": cell(lambda each: each.shown[0], ".1f", MAX_FIRST_SIGN_SECONDS),
        "Result, s": cell(lambda each: each.shown[-1], ".1f", MAX_RESULT_SECONDS),
        "Calls": cell(lambda each: len(each.usage.exchanges)),
        "kB": cell(lambda each: sum(exchange.size for exchange in each.usage.exchanges) / 1000),
        "Trips": cell(lambda each: len(each.usage.round_trips)),
        "CPU, ms": cell(lambda each: 1000 * each.usage.cpu_seconds),
    }


def _button_scene(name: str) -> Scene:
    return lambda world, _scale: button_scenes.SCENES[name](world, name.split()[0])


def _print_timeline(name: str) -> None:
    outcome = play(scenes()[name], apps.TENFOLD)
    print(f"\n{name} changed the screen at {', '.join(f'{at:.2f}' for at in outcome.shown)} s")
    for each in sorted(outcome.usage.exchanges, key=lambda each: each.began):
        trips = sum(at < each.began for at in outcome.usage.round_trips)
        call = f"{each.method} {each.service} {each.url.rpartition(APP)[2][-60:]}"
        print(
            f"{each.began:6.3f} to {each.ended:6.3f} s, after {trips:3} trips, {each.size:9,} bytes: {call}"
        )
    print(outcome.screen[:300])


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        _print_timeline(argument)
