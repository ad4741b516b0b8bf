"""This version finishes the work that 0.2.1 left, and stores its own so that 0.2.1 could take over again.

The files in released/0.2.1/ were written by that version's own code, with handover.py. Never change them.
"""

import json
import sqlite3
from contextlib import closing

import pytest

from bridge.base.runtime import Runtime
from bridge.sandbox.assistant import EventStream, Script
from bridge.sandbox.base.wire import Request
from bridge.store.opening import open_database
from bridge.store.tables import metadata
from tests.scenes import click, say, saying
from tests.store import handover
from tests.store.freeze import RELEASED
from tests.story import asked, labels

FROZEN = RELEASED / "0.2.1"


def frozen_database(path=":memory:"):
    connection = sqlite3.connect(path)
    connection.executescript((FROZEN / "database.sql").read_text(encoding="utf-8"))
    return closing(connection)


def copy_rows(source, world):
    """Insert every row into the world's database, naming only the columns that the source has."""
    placeholder = "%s" if world.postgresql else "?"
    for table in metadata.sorted_tables:
        rows = source.execute(f"SELECT * FROM {table.name}")
        names = [column[0] for column in rows.description]
        insert = (
            f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({', '.join([placeholder] * len(names))})"
        )
        for row in rows:
            types = (table.columns[name].type.python_type for name in names)
            values = [None if value is None else kind(value) for kind, value in zip(types, row, strict=True)]
            world.connection.execute(insert, values)
    if world.postgresql:
        world.rows("SELECT setval(pg_get_serial_sequence('turns', 'position'), max(position)) FROM turns")


def replay_traffic(world):
    """Put the fakes in the state that 0.2.1 left Google in, by repeating its calls at their times."""
    streams = []
    for line in (FROZEN / "traffic.jsonl").read_text(encoding="utf-8").splitlines():
        entry = json.loads(line)
        world.run(max(0, entry["time"] - world.now()))
        for stream in streams:
            stream.poll()
        fake = getattr(world, entry["fake"])
        if entry["method"] != "handle":
            getattr(fake, entry["method"])(*entry["arguments"])
        elif isinstance(reply := fake.handle(Request(*entry["arguments"])), EventStream):
            streams.append(reply)


@pytest.fixture
def upgraded(world, tmp_path):
    """A world in which 0.2.1 has stopped in mid-work, and this version has started on its database."""
    handover.prepare_google(world)
    replay_traffic(world)
    with frozen_database(tmp_path / "old.db") as old:
        open_database(f"sqlite:///{tmp_path}/old.db", Runtime())
        copy_rows(old, world)
    world.start()
    world.run(10)
    return world


@pytest.mark.parametrize("step", handover.FINISHING_STEPS)
def test_the_work_that_it_left_is_finished(upgraded, step):
    step(upgraded)


def test_a_suggestion_that_it_offered_can_be_chosen(upgraded):
    [offer] = saying(upgraded, "Here are some ideas.")
    click(upgraded, offer, "Run the tests")
    assert asked(upgraded)[-1] == "Run the tests"


@pytest.mark.parametrize(("suggested", "is_offered"), [(handover.SUGGESTIONS, False), (["Deploy it"], True)])
def test_the_migration_remembers_which_suggestions_were_last_offered(upgraded, suggested, is_offered):
    [offer] = saying(upgraded, "Here are some ideas.")
    upgraded.assistant.queue(Script().say("Nothing else.").suggest(*suggested))
    say(upgraded, "Anything else?", thread=offer.thread)
    upgraded.run(30)
    [answer] = saying(upgraded, "Nothing else.")
    assert (suggested[0] in labels(answer)) is is_offered


def test_its_rows_still_fit_the_new_schema(world):
    with frozen_database() as old:
        copy_rows(old, world)
        assert len(world.rows("SELECT id FROM notices")) == len(
            old.execute("SELECT id FROM notices").fetchall()
        )


def field_paths(value, prefix=""):
    """Yield the dotted path of every field in a JSON value."""
    if isinstance(value, list):
        for item in value:
            yield from field_paths(item, prefix)
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield prefix + name
            yield from field_paths(inner, f"{prefix}{name}.")


def record_fields(bodies):
    records = [record for record in map(json.loads, bodies) if record["content"]]
    return {(record["content"]["kind"], path) for record in records for path in field_paths(record)}


def test_the_same_work_is_still_stored_with_every_field_that_it_reads(world):
    handover.prepare_google(world)
    handover.leave_work(world)
    with frozen_database() as old:
        then = record_fields(body for (body,) in old.execute("SELECT body FROM notices"))
    now = record_fields(row["body"] for row in world.rows("SELECT body FROM notices"))
    assert then
    assert then - now == set()
