"""Stores the names, emails and direct chats of the people who have used the app."""

from collections.abc import Iterable

from sqlalchemy import select

from bridge.model.people import Person
from bridge.store.database import SqlTransaction
from bridge.store.statements import upsert
from bridge.store.tables import people

_SAVE = upsert(people, "email", "name", "seen_at")
_SAVE_WITH_DIRECT_CHAT = upsert(people, "email", "name", "seen_at", "direct")


def note(tx: SqlTransaction, seen: Person) -> None:
    """Record that the person has just used the app. If `seen` has no direct chat, the stored one is kept."""
    columns = {"person": seen.id, "email": seen.email, "name": seen.name, "direct": seen.direct_chat}
    tx.run_last(_SAVE_WITH_DIRECT_CHAT if seen.direct_chat else _SAVE, **columns, seen_at=tx.now)


def known(tx: SqlTransaction, keys: Iterable[str]) -> dict[str, Person]:
    """Look people up by id or email, and return a map from each key that was found to its person.

    If two people share an email, the one who was seen last is returned.
    """
    wanted = list(keys)
    if not wanted:
        return {}
    query = select(people).where(people.c.person.in_(wanted) | people.c.email.in_(wanted))
    found = {}
    for row in tx.run(query.order_by(people.c.seen_at)):
        person = Person(row.person, row.email, row.name, row.direct)
        for key in (person.id, person.email):
            if key in wanted:
                found[key] = person
    return found


def names(tx: SqlTransaction) -> list[str]:
    """Return everyone's display name."""
    return list(tx.run(select(people.c.name)).scalars())
