"""Implements `api.Background`, which gives a feature its clients and transactions in a background job.

The job belongs to a record, which is one of the feature's stored values. The feature gets this object when
the record's timer runs, or when the record's Chat message needs details from Google.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bridge.relay.services import RelayServices
from bridge.relay.state.transaction import RelayTransaction
from bridge.relay.state.views import as_record
from bridge.store.database import SqlTransaction
from bridge.store.records import SHARED, StoredRecord


@dataclass(frozen=True)
class RecordBackground:
    """Implements `api.Background` for one record."""

    services: RelayServices
    stored: StoredRecord

    @staticmethod
    def of(services: RelayServices, stored: StoredRecord) -> "RecordBackground":
        """Build the context for a record.

        If `services` already act as a signed-in person, they are kept. Otherwise they act as the person who
        owns the record's conversation, if there is one.
        """
        return RecordBackground(services.acting_as(services.owner or stored.origin.owner), stored)

    @contextmanager
    def reading(self) -> Iterator[RelayTransaction]:
        with self.services.database.reading() as sql:
            yield self.over(sql)

    @contextmanager
    def sharing(self) -> Iterator[RelayTransaction]:
        with self.services.database.transaction(SHARED) as sql:
            yield self.over(sql)

    def over(self, sql: SqlTransaction) -> RelayTransaction:
        """Wrap a database transaction as an `api.Transaction` with the record's origin, session and turn."""
        stored = self.stored
        record = as_record(self.services.catalog.states[stored.kind], stored)
        # `running_job` says that the record's job is running already, so a change needn't start it.
        tx = RelayTransaction(self.services, sql, stored.origin, stored.id, running_job=stored.id)
        return tx.at(record)
