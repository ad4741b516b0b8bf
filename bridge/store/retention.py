"""Deletes what is no longer needed: by age, on request, and when the app leaves a space.

The periodic deletion by age is called the sweep. A turn is one request to the assistant, a session is one
conversation with it, and a record (in the table `notices`) is a value that a feature has stored. Each session
and record can have a background job, whose key is the session's name or the record's id.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import (
    ClauseElement,
    Column,
    ColumnElement,
    Double,
    bindparam,
    case,
    delete,
    exists,
    func,
    null,
    select,
    update,
)

from bridge.model.records import USUAL_LIFETIME
from bridge.store.database import Database, SqlTransaction
from bridge.store.jobs import kind_of
from bridge.store.tables import (
    audit_lines,
    conversations,
    grants,
    jobs,
    notices,
    people,
    receipts,
    sessions,
    sign_ins,
    slots,
    spaces,
    stream_refusals,
    streams,
    turns,
)

HOUR = 3600
DAY = 86_400
RETRY_SECONDS = HOUR  # how long a finished turn's request is kept for its Retry button
TURN_SECONDS = 7 * DAY  # how long finished turns, and the receipts of handled events, are kept
SESSION_SECONDS = 90 * DAY  # longer than the assistant's 60 days, so that we can say when one has expired
# How long a record's overdue job is kept when no installed feature can run it, in case the feature returns.
UNKNOWN_STATE_SECONDS = 7 * DAY
IDLE_SLOT_SECONDS = 60  # how long a rate limiter's row (see slots.py) is kept after it last had any effect
ROWS_PER_TRANSACTION = 200  # so that a space with a large backlog isn't locked for long


@dataclass(frozen=True)
class _Rule:
    """How to find a table's old rows, and how to clean up one of them."""

    find: ClauseElement  # selects each row's space and primary key
    clean: ClauseElement  # checks the row's age again, since it was found without its space's lock


def _rule(space: Column[str], is_old: ColumnElement[bool], *, clear: str = "") -> _Rule:
    """Make a rule that deletes a table's old rows, or that only sets their column `clear` to null.

    `space` is the table's column that names the lock to take. Rows are cleaned by primary key. Most tables
    have no index on their space, so a statement for each space would scan the table once for every space.
    """
    table = space.table
    [key] = table.primary_key
    change = update(table).values({clear: null()}) if clear else delete(table)
    return _Rule(
        find=select(space.label("space"), key.label("key")).where(is_old),
        clean=change.where(key == bindparam("old_key"), is_old),
    )


_NOW = bindparam("now", type_=Double)
# The session has no unfinished turn.
_IDLE = ~exists().where(turns.c.session == sessions.c.name, turns.c.finished_at.is_(None))
_TURN_EXPIRED = turns.c.finished_at < _NOW - TURN_SECONDS
# A request that failed because its asker was signed out is kept longer, to be sent once they sign in again.
_REQUEST_KEPT_FOR = case((turns.c.ending == "signed_out", DAY), else_=RETRY_SECONDS)
_RETRY_EXPIRED = (turns.c.finished_at < _NOW - _REQUEST_KEPT_FOR) & turns.c.request.is_not(None)
_RECORD_EXPIRY = func.coalesce(notices.c.expires_at, notices.c.created_at + USUAL_LIFETIME)
# An expired record whose job is still scheduled is kept: the bridge was off, and the job has yet to run.
_HAS_WORK_DUE = exists().where(jobs.c.key == notices.c.id, jobs.c.due_at.is_not(None))
_RULES_IN_SPACES = (
    _rule(turns.c.space, _RETRY_EXPIRED & ~_TURN_EXPIRED, clear="request"),
    _rule(turns.c.space, _TURN_EXPIRED),
    _rule(notices.c.space, (_RECORD_EXPIRY < _NOW) & ~_HAS_WORK_DUE),
    _rule(streams.c.space, streams.c.created_at < _NOW - DAY),
    _rule(slots.c.scope, slots.c.free_at < _NOW - IDLE_SLOT_SECONDS),
    _rule(stream_refusals.c.scope, stream_refusals.c.until < _NOW),
    _rule(spaces.c.space, (spaces.c.created_at < _NOW - SESSION_SECONDS) & spaces.c.app.is_(None)),
    _rule(sessions.c.space, (sessions.c.removed | (sessions.c.active_at < _NOW - SESSION_SECONDS)) & _IDLE),
)
_DELETIONS_OUTSIDE_SPACES = (
    delete(receipts).where(receipts.c.created_at < _NOW - TURN_SECONDS),
    delete(sign_ins).where(sign_ins.c.until < _NOW),
    delete(people).where(people.c.seen_at < _NOW - SESSION_SECONDS),
)
# A job is orphaned if it has no work, and its session or record is gone. There is no space to lock for it, so
# the DELETE checks the condition again.
_ORPHANED = (
    jobs.c.due_at.is_(None)
    & ~exists().where(sessions.c.name == jobs.c.key)
    & ~exists().where(notices.c.id == jobs.c.key)
)
_ORPHANS = select(jobs.c.key).where(_ORPHANED)
_DELETE_ORPHAN = delete(jobs).where(jobs.c.key == bindparam("job"), _ORPHANED)
_IS_LONG_OVERDUE = jobs.c.due_at < _NOW - UNKNOWN_STATE_SECONDS
_LONG_OVERDUE = (
    select(notices.c.space, notices.c.id, notices.c.kind)
    .join_from(notices, jobs, jobs.c.key == notices.c.id)
    .where(_IS_LONG_OVERDUE, _RECORD_EXPIRY < _NOW)
)
_CANCEL_OVERDUE = update(jobs).where(jobs.c.key == bindparam("job"), _IS_LONG_OVERDUE).values(due_at=null())


def delete_old_rows(database: Database) -> None:
    """Run the sweep: delete every expired row, in time proportional to the number of rows.

    Each transaction is short and locks one space, so nobody is held up. If the sweep is interrupted, the next
    one finds what is left.
    """
    for space, rows in sorted(_old_rows_by_space(database).items()):
        for start in range(0, len(rows), ROWS_PER_TRANSACTION):
            with database.transaction(space) as tx:
                for rule, key in rows[start : start + ROWS_PER_TRANSACTION]:
                    tx.run(rule.clean, now=tx.now, old_key=key)
    with database.transaction(lock="") as tx:
        tx.needs_erasure = True  # this also covers the transactions above
        for statement in _DELETIONS_OUTSIDE_SPACES:
            tx.run(statement, now=tx.now)
        orphans = tx.run(_ORPHANS)
    for job in filter(kind_of, orphans.scalars()):  # jobs of unknown kinds belong to a newer version
        with database.transaction(lock="") as tx:
            tx.run(_DELETE_ORPHAN, job=job)


def abandon_unknown_states(database: Database, known: Collection[str]) -> None:
    """Cancel the long overdue jobs of expired records that belong to no installed feature.

    `known` holds the kinds of record that the installed features declare. The next sweep deletes the others.
    """
    with database.reading() as tx:
        found = tx.run(_LONG_OVERDUE, now=tx.now)
    for space, job, kind in found:
        if kind and kind not in known:
            with database.transaction(space) as tx:
                tx.run(_CANCEL_OVERDUE, job=job, now=tx.now)


def _old_rows_by_space(database: Database) -> dict[str, list[tuple[_Rule, object]]]:
    with database.reading() as tx:
        found = [(rule, tx.run(rule.find, now=tx.now)) for rule in _RULES_IN_SPACES]
    by_space = defaultdict(list)
    for rule, rows in found:
        for space, key in rows:
            by_space[space].append((rule, key))
    return by_space


def next_sweep(tx: SqlTransaction) -> float | None:
    """Return how many seconds may pass until the next sweep, or None if nothing is stored.

    Scheduled jobs, stored requests and unlogged audit lines need a sweep as soon as possible. The OAuth grant
    of someone who may no longer use the app is checked hourly. Everything else can wait a day.
    """
    due = select(jobs.c.key).where(jobs.c.due_at.is_not(None))
    requests = select(turns.c.id).where(turns.c.request.is_not(None))
    soon = [tx.run(query.limit(1)) for query in (due, requests, select(audit_lines))]
    tables = (sessions, notices, receipts, sign_ins, grants, people)
    stored = [tx.run(select(table).limit(1)) for table in tables]
    disallowed = tx.run(select(grants.c.person).where(grants.c.barred_at.is_not(None)).limit(1))
    if any(query.first() for query in soon):
        return 0
    if disallowed.first():
        return HOUR
    return DAY if any(query.first() for query in stored) else None


def forget_group(tx: SqlTransaction, group: str, *, keep_records: list[str]) -> None:
    """Delete a group's records and their jobs, except for the ids in `keep_records`.

    A group is the key under which records are filed, usually a session's name. In that case the session and
    its turns are deleted too.
    """
    tx.needs_erasure = True
    their_turns = select(turns.c.id).where(turns.c.session == group)
    their_records = (notices.c.session == group) & notices.c.id.not_in(keep_records)
    for statement in (
        delete(jobs).where((jobs.c.key == group) | jobs.c.key.in_(select(notices.c.id).where(their_records))),
        delete(streams).where(streams.c.turn.in_(their_turns)),
        delete(sessions).where(sessions.c.name == group),
        delete(notices).where(their_records),
    ):
        tx.run(statement)


def forget_space(tx: SqlTransaction, space: str) -> list[str]:
    """Delete what is stored about a space, and return the ids of the turns that are still running in it.

    Those turns are marked as stopped. Their rows are deleted once their workers have cancelled them.
    """
    tx.needs_erasure = True
    here = turns.c.space == space
    their_sessions = select(sessions.c.name).where(sessions.c.space == space)
    their_records = select(notices.c.id).where(notices.c.space == space)
    for statement in (
        delete(turns).where(here, turns.c.started_at.is_(None) | turns.c.finished_at.is_not(None)),
        delete(jobs).where(jobs.c.key.in_(their_sessions.where(_IDLE)) | jobs.c.key.in_(their_records)),
        delete(conversations).where(conversations.c.session.in_(their_sessions)),
        delete(sessions).where(sessions.c.space == space, _IDLE),
        update(sessions).where(sessions.c.space == space).values(removed=True),
        *(delete(table).where(table.c.space == space) for table in (notices, streams, spaces)),
        delete(stream_refusals).where(stream_refusals.c.scope == space),
        delete(people).where(people.c.direct == space),
        # A rate limit that is still in force is kept, since the app may be added again at once.
        delete(slots).where(slots.c.scope == space, slots.c.free_at <= tx.now),
    ):
        tx.run(statement)
    return tx.run(update(turns).where(here).values(stop=True).returning(turns.c.id)).scalars()
