"""One suite for both engines."""

import math
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import unquote

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, make_url, select, text

from bridge.assistant.history import Baseline
from bridge.base import deadline
from bridge.base.database_url import checked_url
from bridge.base.errors import SetupError
from bridge.base.runtime import Runtime
from bridge.chat.quota import Priority
from bridge.model.people import Origin
from bridge.model.turns import Request, Turn, TurnKind
from bridge.store import grants, intake, jobs, records, retention, sessions, slots, spaces, stops, turns
from bridge.store.opening import engine_for, open_database
from bridge.store.records import StoredRecord
from bridge.store.tables import metadata

SESSION = "projects/p/locations/us/apps/a/assistantSessions/s"
ORIGIN = Origin(
    "spaces/S", "spaces/S/threads/T", "spaces/S/threads/T", "spaces/S/messages/M", "users/1", "Alex", "a@b.c"
)
TURN = Turn("t1", SESSION, TurnKind.MESSAGE, ORIGIN, Request('It\'s "quoted" 🙂 %s \0'), asked_at=5)


class Clock(Runtime):
    time = 1000.0

    def now(self):
        return self.time


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/bridge.db"
    return request.getfixturevalue("postgresql").replace("postgresql:", "postgresql+psycopg:")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def connect(url, clock):
    """Each call is another instance."""
    opened = []
    yield lambda: opened.append(database := open_database(url, clock)) or database
    for database in opened:
        database.close()


@pytest.fixture
def database(connect):
    database = connect()
    with database.transaction(ORIGIN.space) as tx:
        sessions.add(tx, SESSION, space=ORIGIN.space, starter="users/1", owner="", names_thread=False)
        sessions.assign_conversation(tx, ORIGIN.conversation_key, SESSION)
        intake.enqueue(tx, TURN)
    return database


def rows(tx):
    counts = {
        name: tx.run(select(func.count()).select_from(table)).scalar()
        for name, table in metadata.tables.items()
    }
    return {name: count for name, count in counts.items() if count}


def test_instances_that_start_together_migrate_once_to_the_current_schema(url):
    program = "import sys; from bridge.store.opening import *; open_database(sys.argv[1], Runtime())"
    starts = [subprocess.Popen([sys.executable, "-c", program, url]) for _ in range(3)]
    assert [start.wait() for start in starts] == [0, 0, 0]
    with engine_for(url).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


@pytest.mark.parametrize(
    ("revision", "change", "starts"),
    [
        ("0099", "ALTER TABLE turns ADD COLUMN mood TEXT", True),
        ("0099", "CREATE TABLE watches (space TEXT NOT NULL)", True),
        ("0099", "ALTER TABLE turns DROP COLUMN ending", False),
        ("a1b2c3d4e5f6", "CREATE TABLE orders (id TEXT)", False),
    ],
)
def test_a_newer_schema_will_do_if_it_only_added(database, connect, revision, change, starts):
    with database.transaction("") as tx:
        tx.run(text("UPDATE alembic_version SET version_num = :revision"), revision=revision)
        tx.run(text(change))
    if not starts:
        with pytest.raises(SetupError, match="another program, or by a newer chat-bridge"):
            connect()
        return
    with connect().transaction(ORIGIN.space) as tx:
        intake.enqueue(tx, replace(TURN, id="t2"))
        assert tx.run(text("SELECT version_num FROM alembic_version")).scalar() == revision


def test_a_turn_comes_back_as_it_was_stored_and_loses_its_request_at_the_end(database):
    with database.transaction(ORIGIN.space) as tx:
        assert turns.begin_sending(tx, TURN.id, TURN.request, Baseline(3, 7.5))
        assert turns.find(tx, TURN.id) == replace(
            TURN, received_at=1000, sent=True, baseline=Baseline(3, 7.5)
        )
        turns.finish(tx, TURN.id, "answered", retry=False)
        assert (turns.find(tx, TURN.id).request, turns.unfinished(tx, SESSION)) == (None, [])
        assert turns.count_by_status(tx, ["answered"], seconds=60) == [0, 0, 1]


def test_a_failed_transaction_leaves_nothing_and_wakes_nobody(database):
    woken = []
    database.wake = lambda job, at: woken.append(job)

    def overfill():
        with database.transaction(ORIGIN.space) as tx:
            for number in range(20):
                intake.enqueue(tx, replace(TURN, id=f"more{number}"))

    with pytest.raises(intake.ConversationFull):
        overfill()
    with database.transaction(ORIGIN.space) as tx:
        assert (len(turns.unfinished(tx, SESSION)), woken) == (1, [])


def test_of_many_instances_one_takes_an_event_one_the_lease_and_one_the_slot(database, connect):
    instances, together = [database, connect(), connect(), connect()], threading.Barrier(4)

    def race(number):
        together.wait()
        with instances[number].transaction(ORIGIN.space) as tx:
            slot = slots.Slot(tx, ORIGIN.space).take(str(number), Priority.TEXT, 1) == 0
            lease = jobs.claim(tx, SESSION).first()
        try:
            with instances[number].transaction(ORIGIN.space) as tx:
                intake.take_once(tx, "event")
        except intake.Redelivery:
            return False, bool(lease), slot
        return True, bool(lease), slot

    with ThreadPoolExecutor(4) as pool:
        assert [sum(won) for won in zip(*pool.map(race, range(4)), strict=True)] == [1, 1, 1]


def test_a_lapsed_lease_is_found_and_its_old_holder_is_fenced_out(database, clock):
    with database.transaction(ORIGIN.space) as tx:
        old = jobs.Lease(*jobs.claim(tx, SESSION).first())
        assert jobs.unattended(tx).scalars() == []
    clock.time += jobs.LEASE_SECONDS
    with database.transaction(ORIGIN.space) as tx:
        assert jobs.unattended(tx).scalars() == [SESSION]
        new = jobs.Lease(*jobs.claim(tx, SESSION).first())
        jobs.release(tx, old, due_at=None)
        assert (jobs.renew(tx, old).rowcount, jobs.renew(tx, new).rowcount) == (0, 1)
        jobs.release(tx, new, due_at=None)
        assert jobs.times(tx, SESSION).first() is None


def test_a_stop_that_comes_before_its_stream_is_known_finds_the_turn(database):
    with database.transaction(ORIGIN.space) as tx:
        assert stops.stop_stream(tx, "spaces/S/streamMessages/X") is None
        assert stops.register_stream(tx, "spaces/S/streamMessages/X", TURN.id)
        assert stops.stopped_turns(tx).scalars() == [TURN.id]
        assert not turns.begin_sending(tx, TURN.id, TURN.request, None)


def test_a_sign_in_state_works_once_and_not_late(database, clock):
    with database.transaction(ORIGIN.space) as tx:
        grants.add_attempt(tx, "one", "sealed")
        grants.add_attempt(tx, "two", "sealed")
        assert [grants.take_attempt(tx, "one"), grants.take_attempt(tx, "one")] == ["sealed", None]
    clock.time += grants.ATTEMPT_SECONDS
    with database.transaction(ORIGIN.space) as tx:
        assert grants.take_attempt(tx, "two") is None


@pytest.mark.parametrize("way", ["age", "removal"])
def test_every_row_goes(database, clock, way):
    with database.transaction(ORIGIN.space) as tx:
        records.change(
            tx, record := StoredRecord("0123456789ab", SESSION, TURN.id, ORIGIN, tx.now, {"kind": "any"})
        )
        assert records.in_group(tx, SESSION) == [record]
        spaces.note_outsiders(tx, ORIGIN.space, False)
        spaces.note_stream_refusal(tx, ORIGIN.space, "403")
        stops.register_stream(tx, "spaces/S/streamMessages/X", TURN.id)
        turns.finish(tx, TURN.id, "failed", retry=True)
        assert retention.next_sweep(tx) == 0
        for job in (SESSION, record.id):
            jobs.release(tx, jobs.Lease(job, 0), due_at=None)
    clock.time += 91 * retention.DAY * (way == "age")
    retention.delete_old_rows(database)
    with database.transaction(ORIGIN.space) as tx:
        if way == "removal":
            retention.forget_space(tx, ORIGIN.space)
        assert (rows(tx), retention.next_sweep(tx)) == ({}, None)


def test_a_webhook_does_not_wait_behind_the_workers(tmp_path):
    database, order = open_database(f"sqlite:///{tmp_path}/bridge.db", Runtime()), []

    def transact(seconds):
        with deadline.within(seconds, time.time), database.transaction(""):
            order.append(seconds)

    with ThreadPoolExecutor(11) as pool, database.transaction(""):
        for seconds in [math.inf] * 10 + [25]:
            pool.submit(transact, seconds)
        while len(database.pool._waiting) < 11:
            time.sleep(0.001)
    assert order[0] == 25


@pytest.mark.parametrize("damage", ["another kind of file", "cut short", "a page overwritten"])
def test_a_damaged_file_is_named_with_the_way_out_and_left_as_it_is(tmp_path, damage):
    open_database(url := f"sqlite:///{tmp_path}/bridge.db", Runtime())
    sound = (path := tmp_path / "bridge.db").read_bytes()
    broken = {"another kind of file": b"Dear Sam," * 999, "cut short": sound[:20_000]}.get(
        damage, sound[:12288] + b"x" * 4096 + sound[16384:]
    )
    path.write_bytes(broken)
    with pytest.raises(SetupError, match=f"{path} is damaged.*restore it from a backup"):
        open_database(url, Runtime())
    assert path.read_bytes() == broken


@pytest.mark.parametrize(
    "password", ["s3@cret", "s3@cr@et", "s3/cr@et", "s3@cret/x", "s3:c#r?e t", "s3@cret/x?y=z", "s3%40cret"]
)
def test_a_password_as_people_paste_it_is_read_whole_or_refused_unquoted(password):
    try:
        url = make_url(checked_url(f"postgres://me:{password}@db.example.com:6543/bridge?sslmode=require"))
    except ValueError as error:
        assert "=" in password
        assert "%40" in str(error)  # noqa: PT017
        assert "cret" not in str(error)  # noqa: PT017
    else:
        assert (url.password, url.host, url.database) == (unquote(password), "db.example.com", "bridge")
