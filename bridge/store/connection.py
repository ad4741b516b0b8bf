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
    """A lock that is held until the transaction ends. Later steps see all that its last holder did."""

    name: str


@dataclass(frozen=True)
class Batch:
    """What is sent in one round trip."""

    begins: bool  # it starts a transaction
    steps: Sequence[Query | Lock]
    end: Literal["", "COMMIT", "ROLLBACK"] = ""


class Connection(ABC):
    """A connection to SQLite or PostgreSQL, which one transaction uses at a time."""

    @abstractmethod
    def send(self, batch: Batch) -> None:
        """Run the batch and answer each query. After an error, close the connection to roll back."""

    @abstractmethod
    def close(self) -> None:
        """Close the connection, which rolls back any open transaction."""

    @property
    def usable(self) -> bool:
        """Whether the connection still works, as far as can be told without a round trip."""
        return True

    def erase(self) -> None:  # noqa: B027
        """Remove the copies of deleted rows that the engine still has, if it lets us."""
