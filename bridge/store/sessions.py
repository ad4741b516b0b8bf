"""Stores the assistant's sessions, and which session each conversation in Chat is using.

A session is the assistant's side of a conversation, and holds its history. On Chat's side, a conversation is
a thread, a direct chat or an unthreaded space, and is identified by a conversation key. A session's owner is
the person whose Google credentials it uses, or "" for the service account. Its contributors are the people
whose words it has received since the last approval.
"""

import re
from typing import Any

from sqlalchemy import Text, bindparam, delete, exists, func, insert, select, update

from bridge.assistant.history import Baseline
from bridge.base.values import derived_id
from bridge.model.sessions import Session
from bridge.store import people
from bridge.store.database import SqlTransaction
from bridge.store.statements import Query
from bridge.store.tables import conversations, notices, sessions, turns
from bridge.store.turns import BASELINE

MAX_LISTED = 100

_HAS_NAME = sessions.c.name == bindparam("session")
# The column `place` holds a conversation's key.
_HAS_CONVERSATION_KEY = conversations.c.place == bindparam("place")
_FIND = select(sessions).where(_HAS_NAME)
_OF_CONVERSATION = (
    select(sessions).join_from(conversations, sessions).where(_HAS_CONVERSATION_KEY, ~sessions.c.removed)
)
_UPDATE = update(sessions).where(_HAS_NAME)
_INSERT = insert(sessions)
_ASSIGN = insert(conversations)
_UNASSIGN = delete(conversations).where(_HAS_CONVERSATION_KEY)
# The column `voices` lists the contributors, each in angle brackets.
_CONTRIBUTOR = bindparam("contributor", type_=Text)
# Removes the contributor and appends them again, so that nobody is listed twice.
_ADD_CONTRIBUTOR = _UPDATE.values(
    voices=func.replace(sessions.c.voices, _CONTRIBUTOR, "", type_=Text) + _CONTRIBUTOR
)
_DROP_IF_REMOVED = delete(sessions).where(_HAS_NAME, sessions.c.removed)
# The table `notices` holds the values that features store, and `live` means that one has not been erased.
_WITH_WORK_LEFT = (
    select(sessions.c.name, sessions.c.space)
    .where(
        sessions.c.owner == bindparam("owner"),
        ~sessions.c.removed,
        exists().where(turns.c.session == sessions.c.name, turns.c.request.is_not(None))
        | exists().where(notices.c.session == sessions.c.name, notices.c.live),
    )
    .order_by(sessions.c.name)
)


def _session(row: Any) -> Session:
    """Build a Session from a row of the `sessions` table."""
    columns = row._asdict()
    del columns["suggested"]  # only version 0.2 uses this column
    # "<kim@example.com><users/12>" gives ("kim@example.com", "users/12").
    columns["contributors"] = tuple(re.findall("<(.*?)>", columns.pop("voices")))
    columns["baseline"] = BASELINE.validate_json(row.baseline) if row.baseline else None
    return Session(**columns)


def find(tx: SqlTransaction, session: str) -> Session | None:
    """Return the session with that name, if it is stored."""
    row = tx.run(_FIND, session=session).first()
    return _session(row) if row else None


def home(tx: SqlTransaction, session: str) -> Query:
    """Queue a read of the session's `space`, which names the lock that it needs, and of its `owner`."""
    return tx.run(_FIND, session=session)


def of_conversation(tx: SqlTransaction, conversation_key: str) -> Session | None:
    """Return the session that a conversation is using, if it has one."""
    row = tx.run(_OF_CONVERSATION, place=conversation_key).first()
    return _session(row) if row else None


def with_work_left(tx: SqlTransaction, owner: str) -> dict[str, str]:
    """Return the name and space of each of the owner's sessions that still stores a request or a record.

    A record is a value that a feature has stored.
    """
    return {row.name: row.space for row in tx.run(_WITH_WORK_LEFT, owner=owner)}


def begun_in(tx: SqlTransaction, space: str, owner: str) -> list[Session]:
    """Return up to MAX_LISTED of the owner's sessions in a space, the most recently used first."""
    theirs = (sessions.c.space == space) & (sessions.c.owner == owner)
    here = select(sessions).where(theirs, sessions.c.used, ~sessions.c.removed)
    return [_session(row) for row in tx.run(here.order_by(sessions.c.active_at.desc()).limit(MAX_LISTED))]


def new_name(app: str, *seed: object) -> str:
    """Return a name for a new session of the app. The same seed gives the same name."""
    return f"{app}/assistantSessions/chat-{derived_id(*seed, length=32)}"


def add(tx: SqlTransaction, name: str, *, space: str, starter: str, owner: str, names_thread: bool) -> None:
    """Store a new session. `starter` began it, and `names_thread` makes its title the Chat thread's too."""
    tx.run(
        _INSERT,
        name=name,
        space=space,
        starter=starter,
        owner=owner,
        names_thread=names_thread,
        active_at=tx.now,
    )


def assign_conversation(tx: SqlTransaction, conversation_key: str, session: str | None) -> None:
    """Make a conversation use that session from now on, or no session."""
    tx.run(_UNASSIGN, place=conversation_key)
    if session:
        tx.run(_ASSIGN, place=conversation_key, session=session)


def change(tx: SqlTransaction, session: str, **values: str | float) -> None:
    """Set the given columns of a session."""
    tx.run(_UPDATE, session=session, **values)


def note_request(tx: SqlTransaction, session: str, baseline: Baseline | None) -> None:
    """Record that a request is being sent. `baseline` marks the end of the session's history before it."""
    stored = BASELINE.dump_json(baseline).decode() if baseline else None
    tx.run(_UPDATE, session=session, used=True, baseline=stored)


def add_contributor(tx: SqlTransaction, session: str, person: str) -> None:
    """Record that this person has written to the session. `person` is an email or a user's id."""
    tx.run(_ADD_CONTRIBUTOR, session=session, contributor=f"<{person.lower()}>")


def contributors(tx: SqlTransaction, session: str, asker: str) -> tuple[str, ...]:
    """Return the session's contributors and the email `asker`, sorted.

    A contributor who was stored by user id is listed by email too, if the email is known.
    """
    found = find(tx, session)
    noted = found.contributors if found else ()
    by_id = people.known(tx, [each for each in noted if "@" not in each])
    return tuple(sorted({asker.lower(), *noted, *(person.email for person in by_id.values())}))


def clear_contributors(tx: SqlTransaction, session: str) -> None:
    """Forget who has written to the session."""
    tx.run(_UPDATE, session=session, voices="")


def drop_if_removed(tx: SqlTransaction, session: str) -> None:
    """Delete the session if it is marked as removed, which happens when it is forgotten during a request."""
    tx.run(_DROP_IF_REMOVED, session=session)
