"""Defines what the store needs from a database engine: to run a batch of statements in one round trip."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bridge.base.errors import StoreUnavailable
from bridge.store.statements import Query


class ConnectionLost(StoreUnavailable):
    """The connection broke or went silent. A new one may work."""


@dataclass(frozen=True)
class Lock:
    """A step that takes a named lock, which is held until the transaction ends.

    Later steps see everything that the lock's previous holder committed.
    """

    name: str


@dataclass(frozen=True)
class Batch:
    """The queries and locks that are sent to the database in one round trip."""

    begins: bool  # whether to start a transaction before the steps
    steps: Sequence[Query | Lock]
    end: Literal["", "COMMIT", "ROLLBACK"] = ""  # how to end the transaction after them; "" leaves it open


class Connection(ABC):
    """A connection to SQLite or PostgreSQL, which one transaction uses at a time."""

    @abstractmethod
    def send(self, batch: Batch) -> None:
        """Run the batch and give each query its result.

        After an error, the caller must close the connection, which rolls the transaction back.
        """

    @abstractmethod
    def close(self) -> None:
        """Close the connection, which rolls back any open transaction."""

    @property
    def usable(self) -> bool:
        """Whether the connection still works, as far as can be told without a round trip."""
        return True

    def erase(self) -> None:  # noqa: B027
        """Remove any copies of deleted rows that the engine's files still hold, where that is possible."""
