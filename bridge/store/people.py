"""Stores the names, emails and direct chats of the people who have used the app."""

from collections.abc import Iterable

from sqlalchemy import select

from bridge.model.people import Person
from bridge.store.database import SqlTransaction
from bridge.store.statements import upsert
from bridge.store.tables import people

_SEEN = upsert(people, "email", "name", "seen_at")
_SEEN_DIRECTLY = upsert(people, "email", "name", "seen_at", "direct")


def note(tx: SqlTransaction, seen: Person) -> None:
    """Note that the person has just used the app. A direct chat that is known stays known."""
    columns = {"person": seen.id, "email": seen.email, "name": seen.name, "direct": seen.direct_chat}
    tx.run_last(_SEEN_DIRECTLY if seen.direct_chat else _SEEN, **columns, seen_at=tx.now)


def known(tx: SqlTransaction, keys: Iterable[str]) -> dict[str, Person]:
    """Look people up by id or email, and return those who are found under the keys that were given."""
    wanted = list(keys)
    query = select(people).where(people.c.person.in_(wanted) | people.c.email.in_(wanted))
    found = [Person(*row[:4]) for row in tx.run(query.order_by(people.c.seen_at))] if wanted else []
    return {key: each for each in found for key in (each.id, each.email) if key in wanted}


def names(tx: SqlTransaction) -> list[str]:
    """Return everyone's display name."""
    return list(tx.run(select(people.c.name)).scalars())
