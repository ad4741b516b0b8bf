"""Revokes and deletes the grants that are unused, or whose person may no longer use the Chat app.

A grant is the encrypted OAuth refresh token that is stored when a person signs in. This module runs as part
of the sweep, which is the bridge's periodic cleanup of the database.
"""

from collections import defaultdict

from bridge.base.values import derived_id
from bridge.identity.directory import Directory
from bridge.identity.people import People
from bridge.store import audit, grants, slots
from bridge.store.database import Database
from bridge.store.grants import Grant
from bridge.store.retention import DAY

# How long a grant is kept after its person has left BRIDGE_ALLOW. It leaves time to correct a mistake.
DISALLOWED_SECONDS = 7 * DAY
UNUSED_SECONDS = 90 * DAY
# An hour under a day, so that a daily sweep which runs a little early still does its lookups.
LOOKUP_INTERVAL_SECONDS = DAY - 3600


def expire_grants(database: Database, directory: Directory, people: People | None) -> None:
    """Note who has left or rejoined BRIDGE_ALLOW, and remove the grants that have expired.

    The sweep can run every five minutes, but each person's groups are looked up only once a day. People are
    split into 16 batches by the first hex digit of a hash. Each batch has its own daily limit, so an
    interrupted sweep makes only one batch miss that day's lookups. `people` is None if sign-in is off.
    """
    with database.reading() as tx:
        all_grants = grants.find_all(tx)
        now = tx.now
    batches: dict[str, list[Grant]] = defaultdict(list)
    for grant in all_grants:
        first_hex_digit = derived_id(grant.person)[0]
        batches[first_hex_digit].append(grant)
    for name, batch in batches.items():
        needs_lookups = any(directory.allow_depends_on_groups(grant.email or "") for grant in batch)
        lookups_due = needs_lookups and _claim_daily_lookups(database, name)
        for grant in batch:
            # Always refresh the person's groups before their grant expires.
            if lookups_due or now >= _expiry(grant, grant.disallowed_at):
                directory.learn_allowed(grant.email or "")
            _review(database, directory, people, grant, now)


def _claim_daily_lookups(database: Database, batch: str) -> bool:
    """Return True once a day for each batch, whichever instance asks."""
    scope = f"group lookups {batch}"
    with database.transaction(scope) as tx:
        # This is a token bucket that holds one token, and regains it after a day.
        return slots.spend(tx, scope, count=1, capacity=1, seconds_each=LOOKUP_INTERVAL_SECONDS)


def _expiry(grant: Grant, disallowed_at: float | None) -> float:
    """Return when the grant expires. `disallowed_at` is when its person left BRIDGE_ALLOW, if they did."""
    unused_at = (grant.used_at or grant.created_at) + UNUSED_SECONDS
    return unused_at if disallowed_at is None else min(unused_at, disallowed_at + DISALLOWED_SECONDS)


def _review(
    database: Database, directory: Directory, people: People | None, grant: Grant, now: float
) -> None:
    """Record whether the grant's person is still allowed, and revoke and delete the grant if it expired."""
    email = grant.email or ""
    if directory.unchecked_allow_groups(email):
        return  # without an answer about the person's groups, nothing can be decided
    is_disallowed = bool(email) and not directory.allows(email)
    disallowed_at = None
    if is_disallowed:
        disallowed_at = grant.disallowed_at or now
    if disallowed_at != grant.disallowed_at:
        with database.transaction(grant.person) as tx:
            grants.set_disallowed_since(tx, grant.person, disallowed_at)
    expiry = _expiry(grant, disallowed_at)
    if now < expiry:
        return
    # Once sign-in is turned off there is no key to decrypt a grant with, so it can only be deleted.
    revoked = people is not None and people.revoke(grant)
    if people and not revoked and now < expiry + DAY:
        return  # keep the token for up to a day, so that later sweeps can retry the revocation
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
