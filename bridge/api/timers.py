"""Declares timers, which do work later, and effects, which change something at Google exactly once.

A timer belongs to a record, which is one stored value of a feature, and runs at the record's `due_at` in two
steps. First the timer's function runs outside any transaction, so it may call Google, and it may run again
after a crash. The function returns an `Update`, which then runs in a transaction and takes effect exactly
once. If the record was closed or rescheduled in between, the update is dropped.

A call that isn't idempotent can't go in the first step. The function returns an `Attempt` instead. The bridge
then stores that the call is about to be made, and only then makes the call. If the reply is lost or the
process dies, the `settle` function of the matching `Effect` finds out whether the call took effect. If a
database outage holds the attempt up, the function runs again, so that the call never rests on an old read.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from bridge.api.services import Services
from bridge.api.state import Record, State
from bridge.api.transaction import Transaction
from bridge.base.errors import GoogleError, SignInNeeded

T = TypeVar("T")
Result = TypeVar("Result")

# An update gets the record as currently stored, with its timer cleared. To run again, it sets a new time.
Update: TypeAlias = Callable[[Transaction, Record[T]], None]


class Background(Protocol):
    """The services and transactions that a timer can use. No person is waiting for a reply."""

    @property
    def services(self) -> Services:
        """The clients for Google, with the credentials that the record's conversation uses."""

    def reading(self) -> AbstractContextManager[Transaction]:
        """Return a transaction that only reads. It takes no lock, so what it reads can soon be stale."""

    def sharing(self) -> AbstractContextManager[Transaction]:
        """Return a transaction that may change only state with `Scope.SHARED`, such as a cache."""


@dataclass(frozen=True)
class Attempt(Generic[T, Result]):
    """One try at an effect's call. Return it from a timer's function."""

    # Runs before the call. It must store a value for which an effect's `is_pending` returns True.
    intend: Callable[[Transaction, Record[T]], None]
    call: Callable[[], Result]
    succeeded: Callable[[Transaction, Record[T], Result], None]
    # Runs if the call failed and certainly had no effect.
    refused: Callable[[Transaction, Record[T], GoogleError | SignInNeeded], None]


TimerStep: TypeAlias = Update[T] | Attempt[T, Any]


@dataclass(frozen=True)
class Effect(Generic[T]):
    """Declares a call to Google that must not be repeated.

    While `is_pending` holds for the stored value, the timer runs `settle` in place of its own function.
    """

    is_pending: Callable[[T], bool]
    settle: Callable[[Background, Record[T]], TimerStep[T]]
    settle_after: float = 0  # seconds from an unclear reply until the first try at settling it


@dataclass(frozen=True)
class Timer(Generic[T]):
    """Declares what happens at the `due_at` of a state's records.

    The function has 40 seconds. It returns None if there is nothing to change.
    """

    state: State[T]
    run: Callable[[Background, Record[T]], TimerStep[T] | None]
    effects: tuple[Effect[T], ...] = ()
