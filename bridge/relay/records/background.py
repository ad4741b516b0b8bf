"""Implements `api.Background`: what a timer or a card works with outside a transaction."""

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
        """Build a record's context, with the rights of its session's owner or else its conversation's."""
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
        """Return a store's transaction as the record's feature sees it."""
        stored = self.stored
        record = as_record(self.services.catalog.states[stored.kind], stored)
        return RelayTransaction(self.services, sql, stored.origin, stored.id, running_job=stored.id).at(
            record
        )
