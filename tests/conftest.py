import gc
import json
import logging
from pathlib import Path

import pytest
from hypothesis import settings

from bridge.base.logs import JsonFormatter
from bridge.sandbox.tasks import TasksSwitches
from tests import postgres
from tests.simulation.world import World
from tests.skipping import skip_without_outside_data

pytest_plugins = ["pytester", "tests.skipping"]
pytest.register_assert_rewrite("tests.store.handover")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

# These files try every point of failure, very large inputs or many random ones. `make quick` leaves them out.
SLOW_FILES = (
    "tests/diff/test_properties.py",
    "tests/features/watching/test_no_loss.py",
    "tests/markdown/test_size.py",
    "tests/relay/test_grants.py",
    "tests/relay/test_long_turns.py",
    "tests/relay/test_own_faults.py",
    "tests/relay/test_pacing.py",
    "tests/relay/test_waiting.py",
    "tests/relay/test_wedges.py",
)


@pytest.fixture
def shared():
    """Other people's recordings. They lie beside the checkout, when they are at hand."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "streams").is_dir():
        skip_without_outside_data("the recordings are not in ../shared")
    return folder


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="run each `world` on PostgreSQL, not SQLite")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make quick`")


def pytest_itemcollected(item):
    if item.nodeid.startswith(SLOW_FILES) or "shared" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()  # or each full collection scans every module and test


@pytest.fixture(scope="session")
def postgresql_server():
    if postgres.programs() is None:
        pytest.skip("PostgreSQL is not installed")
    with postgres.server() as new_database:
        yield new_database


@pytest.fixture
def postgresql(postgresql_server):
    """The URL of an empty database."""
    return postgresql_server()


@pytest.fixture
def pooled(postgresql):
    """The same database, behind PgBouncer."""
    if postgres.pgbouncer_program() is None:
        pytest.skip("PgBouncer is not installed")
    with postgres.pgbouncer(postgresql) as url:
        yield url


@pytest.fixture(scope="session")
def shared_postgresql(postgresql_server):
    """For worlds, which empty it themselves."""
    return postgresql_server().replace("postgresql:", "postgresql+psycopg:")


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
        metafunc.parametrize(
            "queue", ["threads", pytest.param("tasks", marks=pytest.mark.slow)], indirect=True
        )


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
    fakes = [world.chat, world.assistant, world.studio, world.groups, *([world.tasks] if queue else [])]
    refused = [call for fake in fakes for call in fake.refusals]
    assert [str(call) for call in refused if call not in world.late_calls] == []
    assert logs("bug") == []
    assert [text for message in world.chat.app_messages() for text in message.cut_off] == []


@pytest.fixture(params=["stream", "fallback"])
def either_path(request, world):
    world.settings["streams"] = "auto" if request.param == "stream" else "off"
    return request.param


@pytest.fixture(params=["addon", "classic"])
def either_format(request, world):
    world.events.format = request.param
