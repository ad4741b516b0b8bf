"""Defines the base class of the two wakers, which start background jobs when they are due.

A job is stored work, such as answering a conversation's requests. threads.py starts jobs on threads, and
tasks.py starts them through Cloud Tasks. Both use the process's `Worker` to do a job, under a lease that
keeps other processes from doing it too. Both also run two recurring chores: the *heartbeat*, which renews
this process's leases, and the *sweep*, which deletes expired data.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from bridge.base import deadline
from bridge.base.logs import Log
from bridge.identity.expiry import expire_grants
from bridge.relay.services import RelayServices
from bridge.relay.waking.worker import Worker
from bridge.store import audit, retention
from bridge.store.database import SqlTransaction

HEARTBEAT_SECONDS = 1.0
# The heartbeat is faster while an answer is running, because it is also how this process learns of a request
# to stop that reached another instance.
BUSY_HEARTBEAT_SECONDS = 0.5
# The time limit of a heartbeat's transaction. Having a deadline also puts it first in line for a connection.
HEARTBEAT_LIMIT_SECONDS = 4
SWEEP_SECONDS = 300
SHUTDOWN_SECONDS = 1.2  # App Engine allows two seconds between SIGTERM and SIGKILL
SHUTDOWN_POLL_SECONDS = 0.02


class NotWoken(Exception):
    """A job is stored, but nothing is certain to start it, so the HTTP request should be retried."""


class Waker(ABC):
    """Makes sure that the worker does each job when it is due."""

    def __init__(self, services: RelayServices) -> None:
        self._services, self._runtime = services, services.runtime
        self.worker = Worker(services)
        self._busy: set[object] = set()  # one entry for each job that this waker has started
        services.database.wake = self.wake  # called after a commit that has scheduled a job

    @abstractmethod
    def wake(self, job: str, at: float) -> None:
        """Arrange for the job to be done at that time."""

    @abstractmethod
    def before_event(self) -> None:
        """Make sure that any job which a webhook stores will be found, even if the process then dies."""

    @abstractmethod
    def after_event(self, wakeups: Mapping[str, float]) -> bool:
        """Start the jobs that a webhook made due, before it replies.

        `wakeups` maps each job's key to its due time. Returns False if the person won't soon see any result
        in Chat, so that the webhook's reply can acknowledge their message.
        """

    def shut_down(self) -> None:
        """Let the writes in flight end, and then hand every lease back."""
        self.worker.leave()
        until = self._runtime.now() + SHUTDOWN_SECONDS
        while self._busy and self._runtime.now() < until:
            self._runtime.sleep(SHUTDOWN_POLL_SECONDS)
        with deadline.within(HEARTBEAT_LIMIT_SECONDS, self._runtime.now):
            for leased in list(self.worker.leased_jobs):
                self.worker.hand_back(leased)
        Log().info("shut_down", "Handed back every lease.")

    def _delete_expired(self) -> None:
        services = self._services
        retention.abandon_unknown_states(services.database, services.catalog.states)
        retention.delete_old_rows(services.database)
        expire_grants(services.database, services.directory, services.people)

    def _heartbeat_seconds(self) -> float:
        is_answering = bool(self.worker.runs)
        return BUSY_HEARTBEAT_SECONDS if is_answering else HEARTBEAT_SECONDS

    @contextmanager
    def _heartbeat(self) -> Iterator[SqlTransaction]:
        """Renew leases, read requests to stop, and log the audit lines that a dead process left unlogged.

        All of that takes one round trip to the database. The caller may add its own statements to the
        transaction.
        """
        time_limit = deadline.within(HEARTBEAT_LIMIT_SECONDS, self._runtime.now)
        with time_limit, self._services.database.transaction("") as tx:  # "" takes no lock
            audit.publish_abandoned(tx)
            self.worker.keep_alive(tx)
            yield tx
