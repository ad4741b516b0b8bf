"""Deleting what is no longer needed: by age, on request, and when the app leaves a space."""

from sqlalchemy import Double, Text, bindparam, case, delete, exists, select, union, update

from bridge.store.database import Database, Transaction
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

DAY = 86_400
RETRY_SECONDS = 3600
TURN_SECONDS = 7 * DAY
SESSION_SECONDS = 90 * DAY  # past the assistant's 60, so that we can say when one has expired

_NOW, _HERE = bindparam("now", type_=Double), bindparam("here", type_=Text)
_IDLE = ~exists().where(turns.c.session == sessions.c.name, turns.c.finished_at.is_(None))
_KEPT_FOR = case((turns.c.ending == "signed_out", DAY), else_=RETRY_SECONDS)
_RETRY_EXPIRED = (turns.c.finished_at < _NOW - _KEPT_FOR) & turns.c.request.is_not(None)
# Each table's column that names the space, and which of its rows are old.
_OLD = (
    (turns.c.space, turns.c.finished_at < _NOW - TURN_SECONDS),
    (notices.c.space, notices.c.created_at < _NOW - TURN_SECONDS),
    (streams.c.space, streams.c.created_at < _NOW - DAY),
    (slots.c.scope, slots.c.free_at < _NOW - 60),
    (stream_refusals.c.scope, stream_refusals.c.until < _NOW),
    (spaces.c.space, (spaces.c.created_at < _NOW - SESSION_SECONDS) & spaces.c.app.is_(None)),
    (sessions.c.space, (sessions.c.removed | (sessions.c.active_at < _NOW - SESSION_SECONDS)) & _IDLE),
)
_SPACES_WITH_OLD_ROWS = union(
    select(turns.c.space).where(_RETRY_EXPIRED), *(select(space).where(old) for space, old in _OLD)
)
_IN_A_SPACE = (
    update(turns).where(turns.c.space == _HERE, _RETRY_EXPIRED).values(request=None),
    *(delete(space.table).where(space == _HERE, old) for space, old in _OLD),
)
_IN_NO_SPACE = (
    delete(receipts).where(receipts.c.created_at < _NOW - TURN_SECONDS),
    delete(sign_ins).where(sign_ins.c.until < _NOW),
    delete(people).where(people.c.seen_at < _NOW - SESSION_SECONDS),
)
# It has no space left to lock. If it becomes due meanwhile, the deletion sees that and spares it.
_ORPHANED = (
    jobs.c.due_at.is_(None)
    & ~exists().where(sessions.c.name == jobs.c.key)
    & ~exists().where(notices.c.id == jobs.c.key)
)
_ORPHANS = select(jobs.c.key).where(_ORPHANED)
_DELETE_ORPHAN = delete(jobs).where(jobs.c.key == bindparam("job"), _ORPHANED)


def delete_old_rows(database: Database) -> None:
    """One space a transaction, so that it holds nobody up. Wherever it breaks off, the next one goes on."""
    with database.reading() as tx:
        found = tx.run(_SPACES_WITH_OLD_ROWS, now=tx.now).scalars()
    for space in sorted(found):
        with database.transaction(space) as tx:
            tx.erases = True
            for statement in _IN_A_SPACE:
                tx.run(statement, now=tx.now, here=space)
    with database.transaction("") as tx:
        tx.erases = True
        for statement in _IN_NO_SPACE:
            tx.run(statement, now=tx.now)
        orphans = tx.run(_ORPHANS)
    for job in filter(kind_of, orphans.scalars()):
        with database.transaction("") as tx:
            tx.run(_DELETE_ORPHAN, job=job)


def next_sweep(tx: Transaction) -> float | None:
    """Within how many seconds there may be more to delete or to find. None if nothing is stored."""
    due = select(jobs.c.key).where(jobs.c.due_at.is_not(None))
    requests = select(turns.c.id).where(turns.c.request.is_not(None))
    soon = [tx.run(query.limit(1)) for query in (due, requests, select(audit_lines))]
    tables = (sessions, notices, receipts, sign_ins, grants, people)
    stored = [tx.run(select(table).limit(1)) for table in tables]
    barred = tx.run(select(grants.c.person).where(grants.c.barred_at.is_not(None)).limit(1))
    if any(query.first() for query in soon):
        return 0
    if barred.first():
        return 3600
    return DAY if any(query.first() for query in stored) else None


def forget_session(tx: Transaction, session: str, *, keep_notices: list[str]) -> None:
    tx.erases = True
    their_turns = select(turns.c.id).where(turns.c.session == session)
    their_notices = (notices.c.session == session) & notices.c.id.not_in(keep_notices)
    for statement in (
        delete(jobs).where(
            (jobs.c.key == session) | jobs.c.key.in_(select(notices.c.id).where(their_notices))
        ),
        delete(streams).where(streams.c.turn.in_(their_turns)),
        delete(sessions).where(sessions.c.name == session),
        delete(notices).where(their_notices),
    ):
        tx.run(statement)


def forget_space(tx: Transaction, space: str) -> list[str]:
    """Returns the turns that are running. Their rows go once their workers have cancelled them."""
    tx.erases = True
    here = turns.c.space == space
    their_sessions = select(sessions.c.name).where(sessions.c.space == space)
    their_notices = select(notices.c.id).where(notices.c.space == space)
    for statement in (
        delete(turns).where(here, turns.c.started_at.is_(None) | turns.c.finished_at.is_not(None)),
        delete(jobs).where(jobs.c.key.in_(their_sessions.where(_IDLE)) | jobs.c.key.in_(their_notices)),
        delete(conversations).where(conversations.c.session.in_(their_sessions)),
        delete(sessions).where(sessions.c.space == space, _IDLE),
        update(sessions).where(sessions.c.space == space).values(removed=True),
        *(delete(table).where(table.c.space == space) for table in (notices, streams, spaces)),
        delete(stream_refusals).where(stream_refusals.c.scope == space),
        delete(people).where(people.c.direct == space),
        delete(slots).where(slots.c.scope == space, slots.c.free_at <= tx.now),  # the app may be back at once
    ):
        tx.run(statement)
    return tx.run(update(turns).where(here).values(stop=True).returning(turns.c.id)).scalars()
