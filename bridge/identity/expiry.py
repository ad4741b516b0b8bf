"""Revoking and deleting the grants that nobody has a use for."""

from bridge.base.values import derived_id
from bridge.identity.directory import Directory
from bridge.identity.people import People
from bridge.store import audit, grants
from bridge.store.database import Database
from bridge.store.retention import DAY

BARRED_SECONDS = 7 * DAY  # long enough to mend a mistake in BRIDGE_ALLOW
UNUSED_SECONDS = 90 * DAY


def expire_grants(database: Database, directory: Directory, people: People | None) -> None:
    """Once sign-in is off there is no key to open a grant with, so it is only deleted."""
    with database.reading() as tx:
        everyones, now = grants.everyones(tx), tx.now
    for grant in everyones:
        email = grant.email or ""
        directory.learn(email)
        barred = bool(email) and not directory.allows(email)
        if barred and directory.doubts(email):
            continue  # an outage of the lookup says nothing about them
        if barred != (grant.barred_at is not None):
            with database.transaction(grant.person) as tx:
                grants.note_barred(tx, grant.person, now if barred else None)
        ends_at = (grant.used_at or grant.created_at) + UNUSED_SECONDS
        if barred:
            ends_at = min(ends_at, (grant.barred_at or now) + BARRED_SECONDS)
        if now < ends_at:
            continue
        revoked = bool(people and people.revoke(grant))
        if people and not revoked and now < ends_at + DAY:
            continue  # only with the token can Google be asked again
        with database.transaction(grant.person) as tx:
            if grants.find(tx, grant.person) == grant:
                grants.drop(tx, grant.person)
                why = "not in BRIDGE_ALLOW" if barred else "unused"
                outcome = f"grant {'revoked' if revoked else 'deleted, not revoked'}: {why}"
                line = {"audit": "deletion", "user": grant.person, "email": grant.email, "outcome": outcome}
                audit.record(tx, derived_id(grant.sealed), "grant_expired", "A sign-in has expired.", line)
