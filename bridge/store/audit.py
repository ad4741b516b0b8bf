"""Writes audit lines, the log lines that say who approved or changed what, so that none is lost.

Each line is stored in the same transaction as the change that it describes. After the commit it is logged,
and then deleted. If the process dies in between, another process logs the line once its `due_at` has passed.
So a crash can repeat a line, under the same `audit_id`, but can't lose one.
"""

import json
from collections.abc import Mapping
from contextlib import suppress

from sqlalchemy import bindparam, delete, update

from bridge.base.errors import StoreUnavailable
from bridge.base.logs import Log, trace_field
from bridge.store.database import Database, SqlTransaction
from bridge.store.statements import upsert
from bridge.store.tables import audit_lines

ABANDONED_SECONDS = 10  # after this long, the process that stored a line is presumed dead
UNCONFIRMED_SECONDS = 60  # the same limit, for a line that is stored before a call to Google

Fields = Mapping[str, object]

_STORE = upsert(audit_lines, "line", "due_at")
_DELETE = delete(audit_lines).where(audit_lines.c.id == bindparam("audit_id"))
# Returns the overdue lines. The caller passes a later `due_at`, so that no other process takes them too.
_TAKE_ABANDONED = (
    update(audit_lines)
    .where(audit_lines.c.due_at <= bindparam("now"))
    .returning(audit_lines.c.id, audit_lines.c.line)
)


def record(
    tx: SqlTransaction, audit_id: str, event: str, message: str, fields: Fields, *, failed: bool = False
) -> None:
    """Store an audit line, and log it once the transaction has committed."""
    line = _encode(event, message, fields, failed=failed)
    tx.run(_STORE, id=audit_id, line=line, due_at=tx.now + ABANDONED_SECONDS)
    tx.then(lambda: _publish(tx.database, [(audit_id, line)]))


def record_in_advance(tx: SqlTransaction, audit_id: str, event: str, message: str, fields: Fields) -> None:
    """Store a line before a call to Google, in case the process dies during the call.

    It is logged only if `record` doesn't replace it, under the same id, within UNCONFIRMED_SECONDS.
    """
    line = _encode(event, message, fields, failed=False)
    tx.run(_STORE, id=audit_id, line=line, due_at=tx.now + UNCONFIRMED_SECONDS)


def publish_abandoned(tx: SqlTransaction) -> None:
    """Log the lines that other processes stored but did not live to log."""
    abandoned = tx.run(_TAKE_ABANDONED, now=tx.now, due_at=tx.now + ABANDONED_SECONDS)
    tx.then(lambda: _publish(tx.database, list(abandoned)))


def _encode(event: str, message: str, fields: Fields, *, failed: bool) -> str:
    """Return a line in its stored form, with the current trace id among its fields."""
    return json.dumps([failed, event, message, {**fields, **trace_field()}])


def _publish(database: Database, lines: list[tuple[str, str]]) -> None:
    """Log each (audit id, JSON line) pair, and then delete the lines from the database."""
    for audit_id, line in lines:
        failed, event, message, fields = json.loads(line)
        log = Log(audit_id=audit_id, **fields)
        if failed:
            log.error(event, message)
        else:
            log.info(event, message)
    if lines:
        with suppress(StoreUnavailable), database.transaction(lock="") as tx:
            for audit_id, _ in lines:
                tx.run(_DELETE, audit_id=audit_id)
