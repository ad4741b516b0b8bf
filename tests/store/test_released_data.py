"""A database from each released format opens whole. Never change the files in released/."""

import json
import sqlite3
from contextlib import closing
from importlib.resources import files

import pytest
from alembic.script import ScriptDirectory
from pydantic import TypeAdapter

from bridge.base.runtime import Runtime
from bridge.model.turns import Request
from bridge.sandbox.assistant import Script
from bridge.store.opening import open_database
from bridge.store.records import StoredRecord
from bridge.store.tables import metadata
from bridge.store.turns import BASELINE
from bridge.turn.shown import Shown
from bridge.web.core_feature import catalog_with
from tests.simulation.world import World
from tests.store.freeze import RELEASED
from tests.story import asked, text_of

JSON_COLUMNS = {
    ("turns", "request"): TypeAdapter(Request),
    ("turns", "shown"): TypeAdapter(Shown),
    ("turns", "baseline"): BASELINE,
    ("sessions", "baseline"): BASELINE,
    ("notices", "body"): TypeAdapter(StoredRecord),
}


@pytest.fixture(params=sorted(RELEASED.glob("*.sql")), ids=lambda path: path.stem)
def upgraded(request, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(request.param.read_text(encoding="utf-8"))
        open_database(f"sqlite:///{tmp_path}/old.db", Runtime())
        yield connection


def holds(now, then):
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_every_migration_has_its_frozen_database():
    migrations = ScriptDirectory(str(files("bridge.store") / "migrations")).walk_revisions()
    assert {path.stem for path in RELEASED.glob("*.sql")} == {each.revision for each in migrations}


@pytest.mark.parametrize(("table", "column"), JSON_COLUMNS)
def test_every_stored_value_is_still_read(upgraded, table, column):
    reader = JSON_COLUMNS[table, column]
    stored = [text for (text,) in upgraded.execute(f"SELECT {column} FROM {table}") if text]
    assert stored
    for text in stored:
        assert holds(
            json.loads(reader.dump_json(reader.validate_json(text), by_alias=True)), json.loads(text)
        ), text


def test_its_unfinished_work_is_finished(upgraded):
    with World(approvers="pat@example.com") as world:
        for table in metadata.sorted_tables:
            names = [column.name for column in table.columns]
            world.connection.executemany(
                f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})",
                upgraded.execute(f"SELECT {', '.join(names)} FROM {table.name}"),
            )
        for turn in world.rows("SELECT * FROM turns"):  # this Chat has yet to hear of those spaces
            world.chat.hear(world.events.message("", space={"name": turn["space"]}, thread=turn["thread"]))
        world.assistant.responder = lambda body, session: Script().say("Answered after the upgrade.")
        world.start()
        world.settle()
        assert [text for text in asked(world) if text] == ["Waiting in line"]
        assert "Answered after the upgrade." in text_of(world.answers)
        assert len(world.rows("SELECT 1 FROM turns WHERE finished_at IS NULL")) == 1  # it is still held


def test_each_stored_record_is_read_whole_by_its_feature(upgraded):
    states = catalog_with().states
    stored = [json.loads(body)["content"] for (body,) in upgraded.execute("SELECT body FROM notices")]
    assert any(stored)
    for content in filter(None, stored):
        (content.get("request") or {}).pop("questions", None)  # a copy of the form's own
        state = states[content["kind"]]
        assert holds(state.encode(state.decode(content)), content)
