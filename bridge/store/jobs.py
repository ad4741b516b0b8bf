"""Stores background jobs, and the leases that let only one worker do each job at a time.

A job is a row with a key and the time at which it is next due. A worker claims the job, which gives it a
lease for LEASE_SECONDS, and keeps renewing the lease while it works. If the worker dies, the lease expires
and another worker can claim the job. relay/leased_job.py has the worker's side.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from sqlalchemy import bindparam, select, update
from sqlalchemy.dialects.postgresql import insert

from bridge.store.database import SqlTransaction
from bridge.store.statements import Query
from bridge.store.tables import jobs

LEASE_SECONDS = 8
MAX_ATTEMPTS = 5  # an attempt counts from its claim, so one that kills the process counts too


class JobKind(Enum):
    """The kinds of job, each with the pattern of its keys. A Cloud Task carries only the key."""

    TURNS = r"projects/.+/assistantSessions/[^/]+"  # runs a session's queued requests; the key is its name
    # Runs the timer and posts the card of a feature's stored value; the key is its id.
    RECORD = r"[0-9a-f]{12}"
    SIGN_IN = r"sign-in:.+"


def kind_of(job: str) -> JobKind | None:
    """Return a job's kind, or None for a newer version's job, which this version must leave alone."""
    return next((kind for kind in JobKind if re.fullmatch(kind.value, job)), None)


class LeaseLost(Exception):
    """Another worker has the job now, or may have."""


@dataclass(frozen=True)
class Lease:
    """One worker's right to do a job. Its number changes whenever the job changes hands."""

    job: str
    number: int
    attempts: int = 1  # how often the job was claimed since it last made progress, including this claim
    failing_since: float = 0  # when the job's writes to Chat began to fail, or 0 if they are not failing


_JOB = jobs.c.key == bindparam("job")
_FREE = jobs.c.lease_until <= bindparam("now")
_OURS = _JOB & (jobs.c.lease_number == bindparam("number"))
_TIMES = select(jobs.c.due_at, jobs.c.lease_until).where(_JOB, jobs.c.due_at.is_not(None))
_NEW = insert(jobs)
# Creates the job, or moves its due time earlier. It never postpones a job.
_SCHEDULE = _NEW.on_conflict_do_update(
    index_elements=[jobs.c.key],
    set_={"due_at": _NEW.excluded.due_at},
    where=jobs.c.due_at.is_(None) | (_NEW.excluded.due_at < jobs.c.due_at),
)
# Takes a job that has work to do and no current lease. The caller passes `lease_until`.
_CLAIM = (
    update(jobs)
    .where(_JOB, _FREE, jobs.c.due_at.is_not(None))
    .values(lease_number=jobs.c.lease_number + 1, attempts=jobs.c.attempts + 1)
    .returning(jobs.c.key, jobs.c.lease_number, jobs.c.attempts, jobs.c.failing_since)
)
_CHANGE = update(jobs).where(_OURS)
_STILL_OURS = select(jobs.c.key).where(_OURS)
# Skips a row that another transaction has locked, instead of waiting for it.
_RENEW_UNLESS_BUSY = update(jobs).where(jobs.c.key.in_(_STILL_OURS.with_for_update(skip_locked=True)))
_UNATTENDED = select(jobs.c.key).where(jobs.c.due_at <= bindparam("now"), _FREE).order_by(jobs.c.due_at)


def schedule(tx: SqlTransaction, job: str, at: float | None = None) -> None:
    """Make the job due now, or no later than `at`."""
    at = tx.now if at is None else at
    tx.run(_SCHEDULE, key=job, due_at=at)
    tx.wakeups[job] = min(at, tx.wakeups.get(job, at))  # a worker is woken after the commit


def times(tx: SqlTransaction, job: str) -> Query:
    """Queue a read of the job's `due_at` and `lease_until`. The result is empty if the job has no work."""
    return tx.run(_TIMES, job=job)


def claim(tx: SqlTransaction, job: str) -> Query:
    """Queue a claim of the job, which works even before the job is due.

    The result is a row with a Lease's fields, or is empty if the job has no work or another worker holds it.
    """
    return tx.run(_CLAIM, job=job, now=tx.now, lease_until=tx.now + LEASE_SECONDS)


def renew(tx: SqlTransaction, lease: Lease, **also: float) -> Query:
    """Extend the lease, and set any columns that are given in `also`.

    No row changes if another worker has claimed the job. A lease that has merely expired can still be
    renewed.
    """
    return _change(tx, lease, lease_until=tx.now + LEASE_SECONDS, **also)


def hold(tx: SqlTransaction, lease: Lease) -> None:
    """Make the transaction fail with LeaseLost unless the lease is still ours."""
    tx.require(renew(tx, lease), LeaseLost)


def renew_many(tx: SqlTransaction, leases: Sequence[Lease]) -> list[Query]:
    """Renew several leases without waiting for any lock.

    Returns one query for each lease, whose result is empty if that lease has been lost.
    """
    for lease in leases:
        tx.run(_RENEW_UNLESS_BUSY, job=lease.job, number=lease.number, lease_until=tx.now + LEASE_SECONDS)
    return [tx.run(_STILL_OURS, job=lease.job, number=lease.number) for lease in leases]


def release(tx: SqlTransaction, lease: Lease, *, due_at: float | None) -> None:
    """Give the lease up, and set when the job is next due, if ever.

    Call it in the transaction that found nothing more to do, so that no new work can slip in between.
    """
    _change(tx, lease, lease_until=0, lease_number=lease.number + 1, due_at=due_at, attempts=0)
    if due_at is not None:
        tx.wakeups[lease.job] = due_at


def back_off(tx: SqlTransaction, lease: Lease, seconds: float) -> None:
    """Give the lease up, and keep everyone from claiming the job for that long."""
    _change(tx, lease, lease_until=tx.now + seconds, lease_number=lease.number + 1)


def note_progress(tx: SqlTransaction, lease: Lease) -> None:
    """Reset the job's count of attempts and its `failing_since`, because it has made progress."""
    _change(tx, lease, attempts=0, failing_since=0)


def unattended(tx: SqlTransaction, *, for_seconds: float = 0) -> Query:
    """Queue a read of the keys of the jobs that have been due, with no worker, for at least `for_seconds`.

    The job that has waited longest comes first.
    """
    return tx.run(_UNATTENDED, now=tx.now - for_seconds)


def _change(tx: SqlTransaction, lease: Lease, **values: object) -> Query:
    return tx.run(_CHANGE, job=lease.job, number=lease.number, **values)
