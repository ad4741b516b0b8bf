"""The work of catching up on old rows, counted in SQLite's own steps."""

from bridge.base.runtime import Runtime
from bridge.store import retention, sqlite
from bridge.store.database import Database
from bridge.store.opening import engine_for
from bridge.store.schema import migrate

STEPS_PER_TICK = 100


def backlog(path, *, turns, spaces):
    """Returns a connection to a database of turns, sessions, streams and notices that are decades old."""
    migrate(engine_for(f"sqlite:///{path}"))
    connection = sqlite.SqliteConnection(str(path))
    connection.raw.execute("PRAGMA synchronous=OFF")
    rows = [{"id": f"t{number}", "space": f"spaces/{number % spaces}"} for number in range(turns)]
    for statement in (
        "INSERT INTO sessions (name, space, starter, owner, title, names_thread, suggested, used, answered, "
        "removed, hold_until, active_at) VALUES (:id, :space, '', '', '', 0, '', 1, 1, 0, 0, 1)",
        "INSERT INTO turns (id, session, kind, space, thread, place, anchor, asker, asker_name, asker_email, "
        "request, asked_at, received_at, finished_at, sent, stop, repeated) "
        "VALUES (:id, :id, 'message', :space, '', '', '', '', '', '', '{}', 1, 1, 1, 1, 0, 0)",
        "INSERT INTO streams (name, space, turn, stop, created_at) VALUES (:id, :space, :id, 0, 1)",
        "INSERT INTO notices (id, session, space, live, created_at, body) "
        "VALUES (:id, :id, :space, 0, 1, '')",
    ):
        connection.raw.executemany(statement, rows)
    return connection


def steps_to_catch_up(path, *, turns, spaces):
    connection, ticks = backlog(path, turns=turns, spaces=spaces), []
    connection.raw.set_progress_handler(lambda: ticks.append(1), STEPS_PER_TICK)
    retention.delete_old_rows(Database(lambda: connection, 1, Runtime()))
    steps = len(ticks) * STEPS_PER_TICK
    for table in ("turns", "sessions", "streams", "notices"):
        assert connection.raw.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,)
    connection.close()
    return steps


def test_ten_times_the_backlog_takes_ten_times_the_work(tmp_path):
    small = steps_to_catch_up(tmp_path / "small.db", turns=200, spaces=20)
    large = steps_to_catch_up(tmp_path / "large.db", turns=2000, spaces=200)
    assert large < 12 * small


def test_a_backlog_in_one_space_is_deleted_in_short_transactions(tmp_path):
    connection, changes = backlog(tmp_path / "bridge.db", turns=500, spaces=1), []
    send = connection.send
    connection.send = lambda batch: (changes.append(len(batch.steps)), send(batch))
    retention.delete_old_rows(Database(lambda: connection, 1, Runtime()))
    assert connection.raw.execute("SELECT count(*) FROM turns").fetchone() == (0,)
    assert max(changes) <= retention.ROWS_PER_TRANSACTION + 1  # and the lock
    connection.close()
