"""Helpers that store the result of one step of a release or a rollback, and write its audit lines.

A release is a stored record whose timer runs one step at a time. A step calls Google and then returns an
`Update`: a function that changes the record in a transaction. The record is shown as a Chat message, its
card.
"""

from dataclasses import replace

from bridge.api import AuditLine, Record, Transaction, Update
from bridge.features.releases.state import WAITING_SECONDS, Release


def store(tx: Transaction, record: Record[Release], release: Release, after: float = 0) -> None:
    """Store a release, and schedule its next step in `after` seconds.

    If the release waits for a person, its timer is set to the time when it expires instead.
    """
    if release.waits_for_a_person:
        after = WAITING_SECONDS
    tx.update(record.with_value(release).with_timer(tx.now + after))


def advance(release: Release, after: float = 0) -> Update[Release]:
    """Return the update for a step that succeeded. It stores the release and resets its count of failures."""
    return lambda tx, record: store(tx, record, replace(release, failures=0), after)


def retry(after: float) -> Update[Release]:
    """Return the update that counts a failure, and runs the same step again in `after` seconds."""
    return lambda tx, record: store(
        tx, record, replace(record.value, failures=record.value.failures + 1), after
    )


def stop(sentence: str, outcome: str = "stopped", verdict: str = "") -> Update[Release]:
    """Return the update that ends a release. Its card says the verdict in bold, and then the sentence.

    `outcome` is for the audit log.
    """

    def update(tx: Transaction, record: Record[Release]) -> None:
        audit(tx, record, "release_ended", outcome)
        lead = verdict or f"The {record.value.noun} stopped."
        tx.update(record.with_value(replace(record.value, verdict=lead)).closed(f"{lead} {sentence}"))

    return update


def audit(
    tx: Transaction, record: Record[Release], event: str, outcome: str, *, unconfirmed: bool = False
) -> None:
    """Write an audit line about a release or a rollback.

    An `unconfirmed` line is logged only if no other line about the same event follows within a minute.
    """
    release = record.value
    details: dict[str, object] = {
        "release": record.id,
        "thread": record.origin.thread,
        "deployment": release.deployment,
        "proposer": release.proposer.email,
        "approver": release.approver.email,
        "from_version": release.live.id,
        "to_version": release.candidate.id,
    }
    if not release.is_rollback:
        tally = release.evaluating.findings.tally
        details["run"] = release.evaluating.run
        details["results"] = {
            "passed": tally.passed,
            "failed": tally.failed,
            "errored": tally.errored,
            "skipped": tally.skipped,
        }
    line = AuditLine(release.noun, event, outcome, release.app, details)
    # The key keeps the lines of a later evaluation run or approval from counting as duplicates.
    key = f"{record.id}.{release.evaluating.attempt}.{release.approved_at}"
    tx.audit(line, key=key, unconfirmed=unconfirmed)
