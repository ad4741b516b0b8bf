"""Revokes and deletes the grants that are unused, or whose person may no longer use the app."""

from collections import defaultdict

from bridge.base.values import derived_id
from bridge.identity.directory import Directory
from bridge.identity.people import People
from bridge.store import audit, grants, slots
from bridge.store.database import Database
from bridge.store.grants import Grant
from bridge.store.retention import DAY

DISALLOWED_SECONDS = 7 * DAY  # long enough to correct a mistake in BRIDGE_ALLOW
UNUSED_SECONDS = 90 * DAY
LOOKUP_INTERVAL_SECONDS = DAY - 3600  # under a day, so that a daily sweep never just misses its turn


def expire_grants(database: Database, directory: Directory, people: People | None) -> None:
    """Note who has left or rejoined BRIDGE_ALLOW, and remove the grants whose time is up.

    This runs with every sweep, which can be every five minutes, but it looks each person up in their groups
    only once a day. People are taken in up to 16 batches, so that a sweep which is cut short costs only
    one batch its turn.
    """
    with database.reading() as tx:
        all_grants, now = grants.find_all(tx), tx.now
    batches: dict[str, list[Grant]] = defaultdict(list)
    for grant in all_grants:
        batches[derived_id(grant.person)[0]].append(grant)
    for name, batch in batches.items():
        needs_lookups = any(directory.allow_depends_on_groups(grant.email or "") for grant in batch)
        lookups_due = needs_lookups and _take_daily_turn(database, name)
        for grant in batch:
            # An expiry is never decided on an old answer.
            if lookups_due or now >= _expiry(grant, grant.disallowed_at):
                directory.learn_allowed(grant.email or "")
            _review(database, directory, people, grant, now)


def _take_daily_turn(database: Database, batch: str) -> bool:
    """Return True once a day for each batch, whichever instance asks."""
    scope = f"group lookups {batch}"
    with database.transaction(scope) as tx:
        return slots.spend(tx, scope, 1, capacity=1, seconds_each=LOOKUP_INTERVAL_SECONDS)


def _expiry(grant: Grant, disallowed_at: float | None) -> float:
    unused_at = (grant.used_at or grant.created_at) + UNUSED_SECONDS
    return unused_at if disallowed_at is None else min(unused_at, disallowed_at + DISALLOWED_SECONDS)


def _review(
    database: Database, directory: Directory, people: People | None, grant: Grant, now: float
) -> None:
    email = grant.email or ""
    if directory.unchecked_allow_groups(email):
        return  # they weren't looked up, or the lookup failed, and neither says anything about them
    is_disallowed = bool(email) and not directory.allows(email)
    disallowed_at = (grant.disallowed_at or now) if is_disallowed else None
    if disallowed_at != grant.disallowed_at:
        with database.transaction(grant.person) as tx:
            grants.set_disallowed_since(tx, grant.person, disallowed_at)
    expiry = _expiry(grant, disallowed_at)
    if now < expiry:
        return
    # Once sign-in is turned off there is no key to open a grant with, so it can only be deleted.
    revoked = people is not None and people.revoke(grant)
    if people and not revoked and now < expiry + DAY:
        return  # keep the token for a day, because Google can't be asked again without it
    result = "revoked" if revoked else "deleted, not revoked"
    reason = "not in BRIDGE_ALLOW" if is_disallowed else "unused"
    _delete(database, grant, f"grant {result}: {reason}")


def _delete(database: Database, grant: Grant, outcome: str) -> None:
    """Delete the grant, unless its person has signed in again since it was read."""
    with database.transaction(grant.person) as tx:
        stored = grants.find(tx, grant.person)
        if stored and stored.created_at == grant.created_at:
            grants.drop(tx, grant.person)
            line = {"audit": "deletion", "user": grant.person, "email": grant.email, "outcome": outcome}
            audit.record(tx, derived_id(grant.sealed), "grant_expired", "A sign-in has expired.", line)
