"""A second click on any button changes nothing. The buttons come from the catalog, so none is forgotten.

Each scene is played with one click, and again with two. People, Google and the database must end up the same.
"""

import copy
import re
from collections import Counter
from datetime import datetime, timedelta

import pytest

from bridge.web.core_feature import catalog_with
from tests.api.button_scenes import SCENES
from tests.scenes import read
from tests.simulation.world import World
from tests.story import labels

# The scenes whose button stays in view, and is meant to work again when it is clicked some seconds later.
REUSABLE = {
    *("choose (a starter)", "ask_to_undo", "investigate", "investigate_release", "try_hand_over"),  # they ask
    *("app", "resume", "copy"),  # they choose from a list
    "retry_release_diff",  # it only reads again
    *("try_line", "try_again"),  # they go on with a test
}

# How long after the first click each kind of second one is made, and how long after it it is delivered.
REDELIVERY = (0, 5)
DOUBLE_CLICK = (0.3, 0.3)
LATER_CLICK = (5, 5)

CASES = [
    (action, name)
    for action in catalog_with().buttons
    for name in [name for name in SCENES if name.split()[0] == action] or [action]
]


def made_later(event, seconds):
    later = copy.deepcopy(event)
    time = datetime.fromisoformat(later["chat"]["eventTime"]) + timedelta(seconds=seconds)
    later["chat"]["eventTime"] = time.isoformat().replace("+00:00", "Z")
    return later


def outcome_of(world):
    """Return what everyone sees, what was changed at Google and what is stored, without times and ids."""
    calls = [*world.assistant.calls, *world.studio.calls]
    seen = [f"{read(message)} {labels(message)}" for message in world.answers]
    return {
        "messages": [re.sub(r"\b[0-9a-f]{8,}\b|\d+", "#", text) for text in seen],
        "changes": Counter(call.method for call in calls if call.request.method != "GET"),
        "records": Counter(row["kind"] for row in world.rows("SELECT kind FROM notices WHERE live")),
        "sessions": len(world.rows("SELECT 1 FROM sessions")),
        "turns": len(world.rows("SELECT 1 FROM turns")),
    }


def play(action, name, postgresql, second_click=None):
    """Return the outcome of a scene, after checking that its first click did something."""
    with World(postgresql=postgresql) as world:
        event = SCENES[name](world, action)
        before, replies_before = outcome_of(world), len(world.chat.app_messages())
        world.post(event, world.process)
        if second_click:
            made_after, delivered_after = second_click
            world.run(delivered_after)
            world.post(made_later(event, made_after) if made_after else event, world.process)
        world.run(10)
        world.rest(horizon=20)
        outcome = outcome_of(world)
        assert outcome != before or len(world.chat.app_messages()) > replies_before
        return outcome


@pytest.mark.parametrize(("action", "name"), CASES, ids=[name for _, name in CASES])
def test_a_second_click_changes_nothing(action, name, logs, request):
    assert name in SCENES, f"Add a scene for the button {action} to tests/api/button_scenes.py."
    postgresql = (
        request.getfixturevalue("shared_postgresql") if request.config.getoption("postgresql") else None
    )
    once = play(action, name, postgresql)
    assert logs("refusal") == [], "the scene's only click was refused"
    assert play(action, name, postgresql, REDELIVERY) == once
    assert play(action, name, postgresql, DOUBLE_CLICK) == once
    if name not in REUSABLE:
        assert play(action, name, postgresql, LATER_CLICK) == once
    assert logs("bug") == []


def test_every_scene_is_of_a_button_that_exists():
    assert set(SCENES) <= {name for _, name in CASES}
