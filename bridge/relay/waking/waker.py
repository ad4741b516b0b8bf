"""What both ways of waking the worker share: threads.py and tasks.py."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from bridge.base import deadline
from bridge.base.logs import Log
from bridge.identity.expiry import expire_grants
from bridge.relay.services import Services
from bridge.relay.waking.worker import Worker
from bridge.store import audit, retention
from bridge.store.database import Transaction

KEEPER_SECONDS = 1.0
ROUND_SECONDS = 4  # for the keeper's transaction. As a deadline, it also puts the keeper first in the queue
SWEEP_SECONDS = 300
SHUTDOWN_SECONDS = 1.2  # App Engine allows two seconds between SIGTERM and SIGKILL


class NotWoken(Exception):
    """Work is stored, but nothing is sure to come and do it. Whoever asked should ask again."""


class Waker(ABC):
    def __init__(self, services: Services) -> None:
        self._services, self._runtime = services, services.runtime
        self.worker = Worker(services)
        self._busy: set[object] = set()
        services.database.wake = self.wake

    @abstractmethod
    def wake(self, job: str, at: float) -> None:
        """Has the job done at that time."""

    @abstractmethod
    def before_event(self) -> None:
        """Makes sure that what the webhook stores will be found, even if the webhook then dies."""

    @abstractmethod
    def after_event(self, wakeups: Mapping[str, float]) -> bool:
        """Wakes what a webhook made due, before its reply. False if the person won't see that at once."""

    def shut_down(self) -> None:
        """Lets writes in flight end, then hands every lease back."""
        self.worker.leave()
        until = self._runtime.now() + SHUTDOWN_SECONDS
        while self._busy and self._runtime.now() < until:
            self._runtime.sleep(0.02)
        with deadline.within(ROUND_SECONDS, self._runtime.now):
            for leased in list(self.worker.leased_jobs):
                self.worker.hand_back(leased)
        Log().info("shut_down", "Handed back every lease.")

    def _tidy(self) -> None:
        services = self._services
        retention.delete_old_rows(services.database)
        expire_grants(services.database, services.directory, services.people)

    @contextmanager
    def _keepers_round(self) -> Iterator[Transaction]:
        """One round trip for all that a process must look after while it works."""
        with deadline.within(ROUND_SECONDS, self._runtime.now), self._services.database.transaction("") as tx:
            audit.publish_left(tx)
            self.worker.keep(tx)
            yield tx
