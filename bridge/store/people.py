"""Those who have used the app."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select

from bridge.store.database import Transaction
from bridge.store.statements import upsert
from bridge.store.tables import people

_SEEN = upsert(people, "email", "name", "seen_at")
_SEEN_DIRECTLY = upsert(people, "email", "name", "seen_at", "direct")


@dataclass(frozen=True)
class Person:
    person: str  # users/ID
    email: str
    name: str
    direct: str | None = None  # their direct chat with the app


def note(tx: Transaction, seen: Person) -> None:
    tx.run_last(_SEEN_DIRECTLY if seen.direct else _SEEN, **vars(seen), seen_at=tx.now)


def known(tx: Transaction, keys: Iterable[str]) -> dict[str, Person]:
    """Each key is an id or an email."""
    wanted = list(keys)
    query = select(people).where(people.c.person.in_(wanted) | people.c.email.in_(wanted))
    found = [Person(*row[:4]) for row in tx.run(query.order_by(people.c.seen_at))] if wanted else []
    return {key: each for each in found for key in (each.person, each.email) if key in wanted}
