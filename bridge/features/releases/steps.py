"""The updates with which a release's timer ends a step, and the audit lines that they write."""

from dataclasses import replace

from bridge.api import AuditLine, Record, Transaction, Update
from bridge.features.releases.state import WAITING_SECONDS, Release


def store(tx: Transaction, record: Record[Release], release: Release, after: float = 0) -> None:
    """Store a release, and run its next step after so many seconds. One that waits for a person expires."""
    if release.waits_for_a_person:
        after = WAITING_SECONDS
    tx.update(record.with_value(release).with_timer(tx.now + after))


def advance(release: Release, after: float = 0) -> Update[Release]:
    """Return the update that follows a step that worked."""
    return lambda tx, record: store(tx, record, replace(release, failures=0), after)


def retry(after: float) -> Update[Release]:
    """Return the update that has a failed step run again."""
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
    """Write an audit line about a release or a rollback."""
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
    tx.audit(
        line, key=f"{record.id}.{release.evaluating.attempt}.{release.approved_at}", unconfirmed=unconfirmed
    )
