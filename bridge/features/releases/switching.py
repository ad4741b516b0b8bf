"""The last step of a release or a rollback: patches the deployment to serve the approved version.

`switch` sends the patch, and `read_back` then reads the deployment to see whether it took effect. Both are
run by the release's timer, and return functions that store the result. The release's *card* is the Chat
message on which it was approved.

A deployment has no etag, so Google can't refuse a patch that is based on a stale read. Instead, a release
holds a lock on the deployment from before it reads it until the patch's outcome is known. A patch is never
retried automatically, since the first attempt might still take effect after a later release.
"""

from dataclasses import replace

from bridge.api import (
    MINUTE,
    Attempt,
    Background,
    Effect,
    Record,
    Refusal,
    Services,
    TimerStep,
    Transaction,
    Update,
    policy,
)
from bridge.base.values import derived_id
from bridge.features.changes.credits import note_write
from bridge.features.changes.writes import DirectWrite
from bridge.features.releases import decisions, history, steps
from bridge.features.releases.decisions import ReadBack
from bridge.features.releases.permission import require_may_decide
from bridge.features.releases.state import LOCK, RELEASE, Actor, DeploymentLock, Move, Release, ReleaseStage
from bridge.features.releases.trouble import RETRY_SECONDS, TROUBLES, Trouble, explain, retry_delay

SETTLE_SECONDS = 2 * MINUTE  # how long an unanswered patch may still take effect
LOCK_SECONDS = 5 * MINUTE  # the lock's expiry, which matters only if its holder crashes
APPROVAL_SECONDS = 10 * MINUTE  # an approval that isn't carried out in this time must be given again
POLL_SECONDS = 3

TOO_LATE = "I couldn't act on the approval within ten minutes."
NOT_APPLIED = "Google didn't answer, and the change didn't take effect."


def switch(background: Background, record: Record[Release]) -> TimerStep[Release]:
    """Check that the approval is still valid and the deployment unchanged, and then attempt the patch."""
    release = record.value
    services = background.services.acting_as(release.approver.owner)
    if services.runtime.now() > release.approved_at + APPROVAL_SECONDS:
        return _ask_again(TOO_LATE)
    try:
        services.directory.learn(release.approver.email)  # look up the approver's groups
        require_may_decide(services, release, release.approver.email)
    except Refusal as refusal:
        lookup_failed = refusal.sentence == policy.GROUP_UNREAD
        if lookup_failed and release.failures < len(RETRY_SECONDS):
            return steps.retry(RETRY_SECONDS[release.failures])
        return _ask_again(f"I couldn't confirm that {release.approver.name} may approve it.")
    with background.sharing() as tx:  # a transaction on the state that all spaces share
        if not _lock(tx, record):
            return steps.advance(release, after=POLL_SECONDS)
        moves = history.own_moves(tx, release.app, release.deployment)
    try:
        deployment = services.studio.deployment(release.app, release.deployment)
    except TROUBLES as error:
        if delay := retry_delay(error, release.failures):
            return steps.retry(delay)
        return _ask_again(explain(services, error, "read the deployment", release.approver))
    if reason := decisions.why_stale(release, deployment, moves):
        return _end(f"I changed nothing. {reason}", outcome="overtaken")

    def intend(tx: Transaction, record: Record[Release]) -> None:
        # This runs just before the patch. Its audit line is logged only if we crash before writing another.
        steps.audit(tx, record, "release_ended", "unknown", unconfirmed=True)
        steps.store(tx, record, replace(release, stage=ReleaseStage.PATCH_SENT, sent_at=tx.now))

    def succeeded(tx: Transaction, record: Record[Release], _: None) -> None:
        steps.store(tx, record, replace(record.value, is_acknowledged=True))

    def refused(tx: Transaction, record: Record[Release], error: Trouble) -> None:
        reason = explain(services, error, "change the deployment", release.approver, "ces.deploymentEditor")
        _ask_again(reason)(tx, record)

    def patch() -> None:
        services.studio.serve(release.app, release.deployment, release.candidate.id)

    return Attempt(intend, patch, succeeded, refused)


def read_back(background: Background, record: Record[Release]) -> Update[Release]:
    """Read the deployment to find out whether the patch took effect."""
    release, title = record.value, record.value.deployment_title
    services = background.services.acting_as(release.approver.owner)
    is_overdue = services.runtime.now() > release.sent_at + SETTLE_SECONDS
    found = _read(services, release)  # None if the deployment couldn't be read
    if found is ReadBack.APPLIED:
        return _applied(services)
    if found is ReadBack.OTHER_VERSION and release.is_acknowledged:
        return _applied(services, f" Someone has changed {title} again since then. See /live.")
    if not is_overdue:
        return steps.advance(release, POLL_SECONDS)
    if found is None and release.is_acknowledged:
        return _applied(services, " Google accepted that, but I couldn't read it back. See /live.")
    if found is ReadBack.NOT_YET and not release.is_acknowledged:
        return _ask_again(NOT_APPLIED)
    return _end(
        "See /live.",
        outcome="unknown",
        verdict=f"I can't tell whether {title} got {release.candidate.title}.",
    )


def _read(services: Services, release: Release) -> ReadBack | None:
    try:
        return decisions.read_back(release, services.studio.deployment(release.app, release.deployment))
    except TROUBLES:
        return None


def _applied(services: Services, caveat: str = "") -> Update[Release]:
    """Return the update for a patch that took effect. A caveat means that it may no longer be in effect."""

    def update(tx: Transaction, record: Record[Release]) -> None:
        release = record.value
        _remember(tx, record, services.caller(release.approver.email))
        if release.is_rollback:
            verb, outcome = "Rolled back", "rolled back"
        elif release.is_unproven:
            verb, outcome = "Released", "released anyway"
        else:
            verb, outcome = "Released", "released"
        unproven = ", without passing evaluations" if release.is_unproven else ""
        serves = "was given" if caveat else "now serves"
        sentence = f"{release.deployment_title} {serves} {release.candidate.title}, in place of "
        sentence += f"{release.live.title}.{caveat}"
        end_release = _end(sentence, outcome, verdict=f"{verb} by {release.approver.name}{unproven}.")
        end_release(tx, record)
        _close_other_releases(tx, record)

    return update


def _remember(tx: Transaction, record: Record[Release], caller: str) -> None:
    """Store who changed the deployment's version, for /live, /rollback, /changes and /watch."""
    release = record.value
    old, new = release.live, release.candidate
    by = f"by {release.approver.name}"
    if release.proposer.email != release.approver.email:
        by += f", proposed by {release.proposer.name}"
    if release.is_unproven:
        by += ", without passing evaluations"
    headline = history.headline(release.deployment_title, old, new, is_rollback=release.is_rollback)
    move = Move(old.id, new.id, release.sent_at, by, release.is_rollback, record.origin.space, headline)
    history.note_move(tx, release.app, release.deployment, move)
    done_at = min(tx.now, release.sent_at + SETTLE_SECONDS)
    write = DirectWrite(f"deployments/{release.deployment}", "update", release.sent_at, done_at, caller)
    note_write(tx, release.app, write, f"a {release.noun} {by}")


def _close_other_releases(tx: Transaction, winner: Record[Release]) -> None:
    """Close this space's other releases of the deployment, which are now out of date.

    Those in other spaces are stopped by `switch`, if someone approves them.
    """
    for other in tx.all(RELEASE):
        rival = other.value
        has_read_the_old_version = 0 < rival.read_at < winner.value.sent_at
        if (
            _deployment_key(rival) == _deployment_key(winner.value)
            and has_read_the_old_version
            and not rival.is_approved
        ):
            end_release = steps.stop(decisions.version_changed_message(rival), outcome="overtaken")
            end_release(tx.at(other), other)  # `at` switches to that release's person and thread


def _end(sentence: str, outcome: str, verdict: str = "") -> Update[Release]:
    """Return the update that unlocks the deployment and ends the release. See `steps.stop`."""

    def update(tx: Transaction, record: Record[Release]) -> None:
        _unlock(tx, record)
        steps.stop(sentence, outcome, verdict)(tx, record)

    return update


def _ask_again(reason: str) -> Update[Release]:
    """Return the update that asks for a new approval.

    Use it only if the deployment is certainly unchanged.
    """

    def update(tx: Transaction, record: Record[Release]) -> None:
        _unlock(tx, record)
        steps.audit(tx, record, "release_ended", "not applied")
        release = replace(record.value, stage=ReleaseStage.DECIDING, approver=Actor(), failures=0)
        steps.store(
            tx, record, replace(release, setback=f"{reason} {release.deployment_title} is unchanged.")
        )

    return update


def _deployment_key(release: Release) -> str:
    return derived_id(release.app, release.deployment)


def _lock(tx: Transaction, record: Record[Release]) -> bool:
    """Take or renew the deployment's lock, unless another release has it."""
    held = tx.get(LOCK, _deployment_key(record.value))
    if held and held.value.release != record.id and held.value.until > tx.now:
        return False
    tx.put(LOCK, DeploymentLock(record.id, tx.now + LOCK_SECONDS), key=_deployment_key(record.value))
    return True


def _unlock(tx: Transaction, record: Record[Release]) -> None:
    held = tx.get(LOCK, _deployment_key(record.value))
    if held and held.value.release == record.id and held.value.until > tx.now:
        tx.delete(held)


PATCH = Effect[Release](lambda release: release.stage is ReleaseStage.PATCH_SENT, read_back, settle_after=1)
