"""What the store asks of an engine: one batch of statements for each round trip."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bridge.store.statements import Query


class StoreUnavailable(Exception):
    def __init__(self, reason: str, *, certain: bool = True) -> None:
        super().__init__(reason)
        self.certain = certain  # otherwise the commit may have happened


class ConnectionLost(StoreUnavailable):
    pass


@dataclass(frozen=True)
class Lock:
    """Held until the transaction ends. The steps after it see all that its last holder did."""

    name: str


@dataclass(frozen=True)
class Batch:
    begins: bool
    steps: Sequence[Query | Lock]
    end: Literal["", "COMMIT", "ROLLBACK"] = ""


class Connection(ABC):
    @abstractmethod
    def send(self, batch: Batch) -> None:
        """Answers each query. After any error the connection must be closed, which rolls back."""

    @abstractmethod
    def close(self) -> None: ...

    @property
    def usable(self) -> bool:
        """As far as can be told without a round trip."""
        return True

    def erase(self) -> None:  # noqa: B027
        """Removes what the engine still has of rows that were deleted, where that is up to us."""
