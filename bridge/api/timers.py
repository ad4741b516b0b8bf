"""Timers, which do work later, and effects, which change something at Google exactly once.

A timer runs in two steps. Its function runs outside any transaction, so it may call Google, and it may be
run again after a crash. It returns an update, which runs in a transaction and takes effect exactly once. If
the record was closed or given another time in between, the update is dropped.

A call that mustn't be repeated can't go in the first step. The function returns an `Attempt` instead: the
relay stores the intent, and only then makes the call. If the reply is lost or the process dies, the stored
intent is all that is left, and the effect's `settle` function finds out what happened.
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

# It is given the record as it is stored by then, with its timer cleared. Set a new time to run again.
Update: TypeAlias = Callable[[Transaction, Record[T]], None]


class Background(Protocol):
    """What a feature works with when no person is waiting for a reply."""

    @property
    def services(self) -> Services:
        """The clients for Google, with the same rights as the record's conversation has."""

    def reading(self) -> AbstractContextManager[Transaction]:
        """Return a transaction that only reads. It takes no lock, so what it reads can soon be stale."""

    def sharing(self) -> AbstractContextManager[Transaction]:
        """Return a transaction for changing shared state alone, such as a cache."""


@dataclass(frozen=True)
class Attempt(Generic[T, Result]):
    """One try at an effect's call. Return it from a timer's function."""

    intend: Callable[[Transaction, Record[T]], None]  # must store a value for which the effect is pending
    call: Callable[[], Result]
    succeeded: Callable[[Transaction, Record[T], Result], None]
    refused: Callable[[Transaction, Record[T], GoogleError | SignInNeeded], None]  # it surely didn't happen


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
