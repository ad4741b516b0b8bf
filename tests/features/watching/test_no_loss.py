"""A watch never loses a change, and reads a busy app once for all the spaces that watch it."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from bridge.sandbox.base.service import Fault
from bridge.sandbox.events import named_space
from bridge.store.database import SqlTransaction
from bridge.store.retention import delete_old_rows
from tests.features.watching.watchers import digests, edit, watch
from tests.scenes import PAT, read, restart, say, saying
from tests.simulation.world import APP
from tests.store.freeze import RELEASED
from tests.story import calls

IMPORTER = "importer@example.com"
EDIT = "Updated the agent Refunds: instruction, by colleague@example.com"


def import_agents(world, count):
    for number in range(count):
        world.studio.create({"name": f"{APP}/agents/a{number}", "displayName": f"A{number}"}, IMPORTER)


def imports_told(world):
    """How many of the import's entries were named or counted."""
    lines = [line for digest in digests(world) for line in digest.splitlines() if IMPORTER in line]
    return sum(int(line.split()[1].replace(",", "")) if line.startswith("…") else 1 for line in lines)


def just_after_a_round(world):
    world.run(240 - world.now() % 240 + 25)


def slow_changelog(world, seconds):
    world.delay = lambda call: (seconds / 2, seconds / 2) if "changelogs" in call.url else (0.05, 0.05)


@pytest.mark.both_wakers
def test_30_spaces_are_told_of_an_import_from_one_reading(world):
    for number in range(30):
        watch(world, space=named_space(f"S{number}"))
    just_after_a_round(world)
    slow_changelog(world, 1)
    before = len(world.studio.calls)
    import_agents(world, 2000)
    world.run(300)
    assert Counter(Counter(message.space for message in saying(world, "What's new in")).values()) == {1: 30}
    assert imports_told(world) == 30 * 2000
    made = Counter(call.method for call in world.studio.calls[before:])
    assert made == {"changelogs.list": 2000 // world.studio.switches.page_size, "evaluationRuns.list": 1}


def test_the_database_is_not_asked_once_for_each_entry(world, monkeypatch):
    watch(world)
    statements, run = [], SqlTransaction.run
    monkeypatch.setattr(
        SqlTransaction, "run", lambda *args, **values: statements.append(1) or run(*args, **values)
    )
    import_agents(world, 2000)
    world.run_until(lambda: digests(world), step=1)
    assert 0 < len(statements) < 1000


@pytest.mark.parametrize("edit_comes", ["after", "before"])
def test_a_colleagues_edit_beside_an_import_is_named(world, edit_comes):
    world.studio.switches.page_size = 20
    watch(world)
    just_after_a_round(world)
    if edit_comes == "before":
        edit(world)
    world.run(1)
    import_agents(world, 2500)
    world.run(1)
    if edit_comes == "after":
        edit(world)
    world.run(298)
    [digest] = digests(world)
    assert EDIT in digest
    assert imports_told(world) == 2500


def test_a_reading_keeps_its_place_across_a_429_and_a_restart(world):
    world.studio.switches.page_size = 10
    watch(world)
    world.studio.switches.reads_per_minute = 8
    before = len(calls(world.studio, "changelogs.list"))
    import_agents(world, 200)
    world.run_until(lambda: world.studio.calls[-1].status == 429)
    world.run(2)
    restart(world)
    world.run_until(lambda: digests(world), step=1)
    statuses = Counter(call.status for call in calls(world.studio, "changelogs.list")[before:])
    assert statuses[200] == 20
    assert 0 < statuses[429] < 10
    assert imports_told(world) == 200


def test_a_page_token_that_has_expired_starts_the_reading_again(world):
    world.studio.switches.page_size = 10
    watch(world)
    faults = [Fault(400)] * 2
    world.studio.fault = lambda _, request: faults.pop() if faults and "pageToken" in request.query else None
    import_agents(world, 30)
    world.run(600)
    assert imports_told(world) == 30


def test_in_an_outage_of_google_one_watch_asks_for_all(world):
    for number in range(5):
        watch(world, space=named_space(f"S{number}"))
    before = len(world.studio.calls)
    world.studio.fault = lambda *_: Fault(503)
    edit(world)
    world.run(3600)
    assert len(world.studio.calls) - before < 3600 / 100
    world.studio.fault = None
    world.run(300)
    assert [EDIT in digest for digest in digests(world)] == [True] * 5


def test_a_digest_outlasts_an_outage_of_chat(world):
    watch(world)
    world.chat.fault = lambda *_: Fault(503)
    edit(world)
    world.run(4500)
    world.chat.fault = None
    world.run(600)
    [digest] = digests(world)
    assert EDIT in digest


def test_an_entry_that_cannot_be_opened_is_told_without_its_fields(world):
    watch(world)
    world.studio.fault = lambda method, _: Fault(500) if method == "changelogs.get" else None
    edit(world)
    world.run(400)
    assert digests(world)[0].endswith("Updated the agent Refunds, by colleague@example.com")


@pytest.mark.parametrize("count", [100, 400])
def test_every_run_of_a_busy_round_is_named_or_counted_once(world, count):
    watch(world)
    for number in range(count):
        world.studio.finish_run(APP, {"Refund": number >= 10}, ago=(count - number) / 1000)
    world.run(1500)
    [digest] = digests(world)
    assert digest.count("Evaluation run ") == 5
    assert f"…and {count - 5} more evaluation runs\n{count - 15} passed, 10 with failures." in digest


def test_a_run_that_takes_days_is_told(world):
    run = world.studio.start_run(APP, ago=3 * 86_400)
    watch(world)
    world.studio.finish_run(APP, {"Refund": False}, run=run)
    world.run(600)
    [digest] = digests(world)
    assert "Failing: Refund" in digest


def test_retention_spares_a_watch_after_eight_days_off(world):
    watch(world)
    world.process.kill()
    edit(world)
    world.studio.finish_run(APP, {"Refund": False})
    world.scheduler.skip(8 * 86_400)
    process = world.start()
    process.runtime.spawn("retention", lambda: delete_old_rows(process.services.database))
    world.run(300)
    [digest] = digests(world)
    assert EDIT in digest
    assert "Failing: Refund" in digest


def test_a_watch_that_version_0_2_stored_carries_on(world, tmp_path):
    world.run(2.75)
    edit(world, author="told@example.com")  # the entry that the stored watch has been told of
    world.run(310)
    edit(world, "Newer.")
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.executescript((RELEASED / "0003.sql").read_text(encoding="utf-8"))
        ours = "SELECT id FROM notices WHERE session LIKE 'watches of %' OR body LIKE '%\"sighting\"%'"
        for table, key in (("notices", "id"), ("jobs", "key")):
            rows = old.execute(f"SELECT * FROM {table} WHERE {key} IN ({ours})")
            names = [column[0] for column in rows.description]
            insert = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
            world.connection.executemany(insert, rows)
    world.chat.hear(world.events.message("", space={"name": "spaces/Team"}))
    world.start()
    world.run(900)
    assert digests(world) == [f"What's new in support\nChanged\n{EDIT}"]


def test_a_new_watch_is_not_content_with_a_reading_that_was_abandoned_long_ago(world):
    world.studio.switches.page_size = 10
    watch(world)
    world.studio.fault = lambda _, request: Fault(503) if "pageToken" in request.query else None
    import_agents(world, 30)
    world.run(300)
    say(world, "/unwatch", user=PAT)
    world.studio.fault = None
    world.scheduler.skip(2 * 86_400)
    edit(world)
    watch(world)
    assert EDIT in read(world.answers[-1])
