"""A read that was made ahead is reused only while it can't be out of date."""

import pytest

from bridge.base.runtime import Runtime
from bridge.model.people import Origin
from bridge.store import jobs, records
from bridge.store.opening import open_database
from bridge.store.sqlite import SqliteConnection

SPACE = "spaces/A"
RECORD = records.StoredRecord("a", SPACE, "", Origin(SPACE, *[""] * 6), 0, {"kind": "note"})


@pytest.fixture
def database(tmp_path):
    return open_database(f"sqlite:///{tmp_path}/bridge.db", Runtime())


@pytest.mark.parametrize(
    ("between", "trips"),
    [(lambda tx: jobs.schedule(tx, "a"), 1), (lambda tx: tx.lock("users/1"), 2)],
    ids=["a change to another table", "another lock"],
)
def test_it_shares_a_round_trip_unless_a_lock_comes_between(database, monkeypatch, between, trips):
    batches, send = [], SqliteConnection.send
    monkeypatch.setattr(
        SqliteConnection, "send", lambda self, batch: (batches.append(batch), send(self, batch))
    )
    with database.transaction(SPACE) as tx:
        records.read_group_ahead(tx, SPACE)
        records.find(tx, "b")
        between(tx)
        records.in_group(tx, SPACE)
        assert len(batches) == trips


def test_it_hides_neither_the_transactions_own_changes_nor_another_group(database):
    with database.transaction(SPACE) as tx:
        records.read_group_ahead(tx, SPACE)
        records.save(tx, RECORD)
        assert records.in_group(tx, SPACE) == [RECORD]
        records.read_group_ahead(tx, SPACE)
        assert records.in_group(tx, "spaces/B") == []
        records.drop(tx, RECORD.id)
        assert records.in_group(tx, SPACE) == []
