"""What only a real server can show: its locks, its timeouts, poolers, and the network on the way to it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import psycopg
import pytest
from sqlalchemy import text

from bridge.base import deadline
from bridge.base.database_url import checked_url
from bridge.base.errors import StoreUnavailable
from bridge.base.runtime import Runtime
from bridge.chat.quota import PROJECT_GAP, Priority
from bridge.store import grants, intake, jobs, retention, sessions, spaces
from bridge.store import postgresql as engine
from bridge.store.opening import open_database
from bridge.store.slots import Slot
from tests.network import Network
from tests.simulation.promises import run_and_check
from tests.store.test_store import ORIGIN, SESSION, TURN, Clock

ONE = text("SELECT 1 AS one")


@pytest.fixture
def connect(postgresql):
    """Each call is another instance."""
    with ExitStack() as stack:

        def connect(url=postgresql, runtime=None):
            stack.callback((database := open_database(checked_url(url), runtime or Runtime())).close)
            return database

        yield connect


@pytest.fixture
def operator(postgresql):
    with psycopg.connect(postgresql, autocommit=True) as connection:
        yield connection


def at_once(count, action):
    together = threading.Barrier(count)
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda number: (together.wait(), action(number))[1], range(count)))


def is_blocked(database, lock):
    try:
        with deadline.within(0.5, database.runtime.now), database.transaction(lock) as tx:
            return not tx.run(ONE).first()
    except StoreUnavailable:
        return True


def test_a_spaces_lock_holds_up_that_space_alone_and_no_start(connect):
    first = connect()
    with first.transaction("spaces/A") as tx:
        tx.run(ONE).first()
        second = connect()
        assert is_blocked(second, "spaces/B") is False
        assert is_blocked(second, "spaces/A") is True


def test_whoever_has_the_whole_database_keeps_out_every_statement(connect, operator):
    """That is a migration, or the released version."""
    database = connect()
    with operator.transaction():
        operator.execute(f"SELECT pg_advisory_xact_lock({0x6368_6174})")
        assert is_blocked(database, "")


def test_whoever_waited_for_a_lock_reads_what_its_holder_wrote(connect, operator):
    operator.execute(
        "ALTER ROLE bridge IN DATABASE "
        + operator.info.dbname
        + " SET default_transaction_isolation = 'serializable'"
    )
    instances = [connect() for _ in range(3)]

    def count_up(number):
        for _ in range(10):
            with instances[number % 3].transaction("spaces/A") as tx:
                so_far = int(spaces.app_for(tx, "spaces/A", tuple(map(str, range(99)))))
                spaces.choose_app(tx, "spaces/A", str(so_far + 1))

    at_once(6, count_up)
    assert operator.execute("SELECT app FROM spaces").fetchall() == [("60",)]


def test_spaces_that_race_for_the_projects_rows_lose_no_change(connect, operator):
    instances = [connect(runtime=Clock()) for _ in range(3)]

    def write(number):
        with instances[number % 3].transaction(space := f"spaces/S{number}") as tx:
            spaces.note_stream_refusal(tx, "project", "501")
            return Slot(tx, space).take("writer", Priority.URGENT, 1)

    assert at_once(30, write) == [0] * 30
    [(busy_until,)] = operator.execute("SELECT free_at FROM slots WHERE scope = 'project'")
    assert busy_until == pytest.approx(Clock.time + 30 * PROJECT_GAP)


def test_a_person_who_asks_in_many_spaces_at_once_gets_no_more_than_their_rate(connect):
    instances = [connect(runtime=Clock()) for _ in range(3)]

    def ask(number):
        origin = replace(ORIGIN, space=f"spaces/S{number}")
        turn = replace(TURN, id=f"t{number}", session=f"{SESSION}{number}", origin=origin)
        try:
            with instances[number % 3].transaction(origin.space) as tx:
                sessions.add(tx, turn.session, space=origin.space, starter="", owner="", names_thread=False)
                intake.enqueue(tx, turn)
        except intake.TooFast:
            return False
        return True

    assert sum(at_once(45, ask)) == intake.MAX_PER_MINUTE


def test_a_renewal_neither_waits_for_a_busy_lease_nor_takes_it_for_lost(connect):
    database = connect()
    with database.transaction("spaces/A") as tx:
        jobs.schedule(tx, SESSION)
        lease = jobs.Lease(*jobs.claim(tx, SESSION).first())
    with database.transaction("spaces/A") as busy:
        assert jobs.renew(busy, lease).rowcount
        with deadline.within(2, database.runtime.now), database.transaction("") as tx:
            kept = jobs.renew_many(tx, [lease, replace(lease, number=0)])
    assert [bool(each.first()) for each in kept] == [True, False]


def test_a_sweep_spares_an_orphaned_job_that_is_made_due_meanwhile(connect, operator):
    database = connect()
    operator.execute("INSERT INTO jobs (key, lease_number, lease_until) VALUES (%s, 0, 0)", [SESSION])
    with ThreadPoolExecutor(1) as pool, database.transaction("spaces/A") as tx:
        jobs.schedule(tx, SESSION)
        tx.run(ONE).first()
        sweep = pool.submit(retention.delete_old_rows, database)
        while not operator.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone():
            assert not sweep.done()
    sweep.result()
    assert operator.execute("SELECT key FROM jobs").fetchall() == [(SESSION,)]


def test_a_new_key_does_not_bring_back_the_grant_from_before_a_sign_in(connect):
    with connect().transaction("users/1") as tx:
        grants.save(tx, "users/1", "a@b.c", "newer", files=False)
        grants.reseal(tx, "users/1", "older", "older, resealed")
        assert grants.find(tx, "users/1").sealed == "newer"


def test_the_server_frees_a_frozen_instances_lock(connect):
    frozen, other = connect(), connect()

    def freeze_in_a_transaction():
        with frozen.transaction("spaces/A") as tx:
            tx.run(ONE).first()
            with other.transaction("spaces/A") as meanwhile:  # it waits until the server has ended the first
                intake.take_once(meanwhile, "event")
            intake.take_once(tx, "event")

    with pytest.raises(StoreUnavailable):
        freeze_in_a_transaction()


def test_a_lock_that_no_timeout_frees_is_taken_from_its_holder(connect, operator, monkeypatch):
    monkeypatch.setattr(engine, "ABANDONED_SECONDS", 0)
    monkeypatch.setattr(engine, "_BEGIN", [(sql.replace("'5s'", "'50ms'"), ()) for sql, _ in engine._BEGIN])
    stuck, other = connect(), connect()
    with pytest.raises(StoreUnavailable), stuck.transaction("spaces/A") as tx:  # noqa: PT012
        tx.run(text("SET LOCAL idle_in_transaction_session_timeout = 0")).first()
        assert is_blocked(other, "spaces/A")
        assert not all(is_blocked(other, "spaces/A") for _ in range(5))


@pytest.mark.parametrize("fate", ["dropped", "silent"])
def test_connections_that_died_while_idle_cost_no_transaction(
    connect, operator, postgresql, monkeypatch, fate
):
    monkeypatch.setattr(engine, "SILENCE_SECONDS", 1)
    with Network(postgresql) as network:
        database = connect(network.url)
        with database.transaction("") as first, database.transaction("") as second:
            assert first.run(ONE).first() == second.run(ONE).first()
        if fate == "silent":
            network.silence()
        else:
            operator.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
        with database.transaction("spaces/A") as tx:
            intake.take_once(tx, "event")
    assert operator.execute("SELECT count(*) FROM receipts").fetchone() == (1,)


def test_a_commit_that_meets_silence_is_in_doubt(connect, postgresql, monkeypatch):
    monkeypatch.setattr(engine, "SILENCE_SECONDS", 1)
    with Network(postgresql) as network:
        database = connect(network.url)
        with pytest.raises(StoreUnavailable) as failure, database.transaction("spaces/A") as tx:  # noqa: PT012
            tx.run(ONE).first()
            network.silence()
    assert not failure.value.certain


def test_statements_travel_together(connect, postgresql):
    with Network(postgresql) as network:
        database = connect(network.url)
        with database.transaction("spaces/A") as tx:
            jobs.schedule(tx, SESSION)
            claimed = jobs.claim(tx, SESSION)
        before = network.round_trips
        with database.transaction("spaces/A") as tx:
            jobs.hold(tx, jobs.Lease(*claimed.first()))
            assert Slot(tx, "spaces/A").take("writer", Priority.TEXT, 1) == 0
        assert network.round_trips - before == 2


def test_it_migrates_and_works_behind_a_pooler(connect, pooled):
    instances = [connect(f"{pooled}&pgbouncer=true") for _ in range(3)]

    def work(number):
        for round_ in range(20):  # psycopg would prepare a statement after five
            with instances[number % 3].transaction(f"spaces/S{number % 2}") as tx:
                intake.take_once(tx, f"{number} {round_}")
                limit = tx.run(text("SHOW lock_timeout")).scalar()
        return limit

    assert at_once(9, work) == ["5s"] * 9
    with psycopg.connect(pooled) as stranger:
        assert stranger.execute("SHOW lock_timeout").fetchone() == ("0",)


def test_a_urls_own_options_stay(connect, operator, postgresql):
    operator.execute("CREATE SCHEMA ours")
    with connect(f"{postgresql}&options=-csearch_path%3Dours&application_name=mine").transaction("") as tx:
        intake.take_once(tx, "event")
        assert tx.run(text("SHOW application_name")).scalar() == "mine"
    assert operator.execute("SELECT count(*) FROM ours.receipts").fetchone() == (1,)


def test_a_slow_first_migration_is_not_cut_off(connect, operator):
    operator.execute(
        "CREATE FUNCTION nap() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.4); END'"
    )
    operator.execute(
        "CREATE EVENT TRIGGER slow ON ddl_command_end WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION nap()"
    )
    for limit in ("statement_timeout", "idle_in_transaction_session_timeout"):
        operator.execute(f"ALTER DATABASE {operator.info.dbname} SET {limit} = '300ms'")
    assert not is_blocked(connect(), "")


def test_an_error_quotes_no_row(connect):
    with pytest.raises(psycopg.DatabaseError) as failure, connect().transaction("") as tx:
        tx.run(text("INSERT INTO receipts (digest) VALUES (:digest)"), digest="private words")
    assert "created_at" in str(failure.value)
    assert "private" not in str(failure.value)


def test_the_simulation_holds_here_too(shared_postgresql):
    played = [run_and_check(seed, postgresql=shared_postgresql) for seed in range(15)]
    assert sum(len(schedule.world.assistant.turns) for schedule in played) > 15
