import json
import logging

import pytest

from bridge.base.logs import JsonFormatter
from bridge.sandbox.tasks import TasksSwitches
from tests.simulation.world import World


@pytest.fixture
def logs():
    """Returns the lines that an operator would read, all of them or those of one event."""
    lines, logger = [], logging.getLogger("bridge")
    handler, level = logging.Handler(), logger.level
    handler.emit = lambda record: lines.append(json.loads(JsonFormatter().format(record)))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    yield lambda event=None: [line for line in lines if event in (None, line["event"])]
    logger.removeHandler(handler)
    logger.setLevel(level)


def pytest_generate_tests(metafunc):
    if "queue" in metafunc.fixturenames and metafunc.definition.get_closest_marker("both_wakers"):
        metafunc.parametrize("queue", ["threads", "tasks"], indirect=True)


@pytest.fixture
def queue(request):
    """None for threads. A module that is marked `both_wakers` also runs with a queue like deploy's."""
    if getattr(request, "param", None) == "tasks":
        return TasksSwitches(request_seconds=600, min_backoff=1, max_backoff=10, max_attempts=2000)
    return None


@pytest.fixture
def world(logs, queue, request):
    """Its settings may be changed until the first event. No test may break Google's rules or hit a bug."""
    on_postgresql = request.config.getoption("postgresql")
    postgresql = request.getfixturevalue("shared_postgresql") if on_postgresql else None
    with World(tasks=queue, postgresql=postgresql) as world:
        yield world
    refused = world.chat.refusals + world.assistant.refusals + (world.tasks.refusals if queue else [])
    assert [str(call) for call in refused if call not in world.late_calls] == []
    assert logs("bug") == []


@pytest.fixture(params=["stream", "fallback"])
def either_path(request, world):
    world.settings["streams"] = "auto" if request.param == "stream" else "off"
    return request.param


@pytest.fixture(params=["addon", "classic"])
def either_format(request, world):
    world.events.format = request.param
