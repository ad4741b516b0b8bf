"""The first two steps of a release or a rollback: choosing the version, and comparing it with the live one.

A release saves the app's editable draft as a new version, and a rollback finds the version that the
deployment served before. Either becomes the *candidate*. `choose_version` and `compare` are run by the
release's timer. Each calls Google, and returns an `Update`: a function that stores the result in a
transaction. A *move* is one past change of a deployment's version.
"""

from dataclasses import replace
from datetime import UTC, datetime

from bridge.api import Background, Record, Transaction, Update, cards
from bridge.base import overlap
from bridge.base.errors import GoogleError
from bridge.base.memory import Claim
from bridge.features.changes.credits import Credit, credits_for, note_write
from bridge.features.changes.writes import DirectWrite
from bridge.features.releases import comparison, history, steps
from bridge.features.releases.decisions import SPLIT
from bridge.features.releases.state import Evaluating, Move, Release, ReleaseStage
from bridge.features.releases.trouble import TROUBLES, Trouble, explain, is_temporary, retry_delay
from bridge.studio.client import Studio
from bridge.studio.resources import EntryHead
from bridge.studio.versions import DRAFT, real_calls, version_id

MAX_VERSIONS = 200  # Google's limit for one app
MAX_AUTHORS = 6
MAX_RISKS = 20

TOO_MANY_VERSIONS = (
    f"I couldn't save the draft, because the app has reached Google's limit of {MAX_VERSIONS} versions. "
    "Delete some old ones in CX Agent Studio, and use /release again."
)
NO_EARLIER_VERSION = (
    "I found no earlier version of {deployment} to go back to. If it changed a moment ago, Google's "
    "changelog may not show that yet. You can also choose a version in CX Agent Studio."
)
WAS_THE_DRAFT = (
    "{deployment} served the draft before, and the draft may have changed since, so I can't go back to it. "
    "Fix the draft and use /release, or choose a version in CX Agent Studio."
)
SERVES_NO_VERSION = "{deployment} isn't on a fixed version, so there is no release to take back."


def choose_version(background: Background, record: Record[Release]) -> Update[Release]:
    """Read which version the deployment serves, and find the version that would replace it."""
    release, services = record.value, background.services
    read_at = services.runtime.now()
    try:
        deployment = services.studio.deployment(release.app, release.deployment)
        if deployment.is_split:
            return steps.stop(SPLIT.format(deployment=release.deployment_title))
        live = history.read_label(services.studio, release.app, version_id(deployment.app_version))
        release = replace(release, live=live, read_at=read_at)
        return _choose_earlier(background, release) if release.is_rollback else _save(background, release)
    except TROUBLES as error:
        return _failed(background, release, error, "read the deployment and its versions")


def _save(background: Background, release: Release) -> Update[Release]:
    """Save the draft as a version. This is idempotent, since an unchanged draft makes no second version."""
    studio = background.services.studio
    title = f"v{datetime.fromtimestamp(release.read_at, UTC):%Y-%m-%d-%H%M%S}"
    description = f"Saved from Google Chat by {release.proposer.email}."
    try:
        saved = studio.save_version(release.app, title, description)
    except GoogleError as error:
        # Google doesn't document the error for too many versions, so count them after a definite refusal.
        may_be_full = error.certain and error.code != 403
        if may_be_full and studio.count_versions(release.app) >= MAX_VERSIONS:
            return steps.stop(TOO_MANY_VERSIONS)
        return _failed(background, release, error, "save the draft as a version", role="ces.appEditor")
    if saved.id == release.live.id:
        return _already_live(release)

    def update(tx: Transaction, record: Record[Release]) -> None:
        caller = background.services.caller(release.proposer.email)
        # Credit the version's changelog entry to the proposer. A reused, older version's entry won't match.
        write = DirectWrite(f"versions/{saved.id}", "create", record.created_at, tx.now, caller)
        note_write(tx, release.app, write, f"saved for a release by {release.proposer.name}")
        candidate = history.label_of(saved)
        store_release = steps.advance(replace(release, candidate=candidate, stage=ReleaseStage.COMPARING))
        store_release(tx, record)

    return update


def _choose_earlier(background: Background, release: Release) -> Update[Release]:
    """Choose the version that the deployment served before its latest move, or stop with the reason."""
    studio, app, title = background.services.studio, release.app, release.deployment_title
    if not release.live.is_fixed:
        return steps.stop(SERVES_NO_VERSION.format(deployment=title))
    move = _last_move(background, release)
    if move is None:
        return steps.stop(NO_EARLIER_VERSION.format(deployment=title))
    if not move.old:
        return steps.stop(
            f"{release.live.title} is the first version that {title} has served, so I can't go back."
        )
    if move.old == DRAFT:  # going back would release whatever is in the draft now, unseen
        return steps.stop(WAS_THE_DRAFT.format(deployment=title))
    candidate = history.read_label(studio, app, move.old)
    release = replace(release, candidate=candidate, reverses_rollback=move.is_rollback)
    return steps.advance(replace(release, stage=ReleaseStage.COMPARING))


def _last_move(background: Background, release: Release) -> Move | None:
    """Return the move that made the current version live. If the changelog fails, use our own record."""
    studio, app, served = background.services.studio, release.app, release.live.id
    with background.reading() as tx:
        own = history.own_moves(tx, app, release.deployment)
    try:
        heads = studio.deployment_changes(app)
        return history.read_last_move(studio, app, release.deployment, served, own, heads)
    except GoogleError as error:
        if own and own[-1].new == served and not _is_worth_one_retry(release, error):
            return own[-1]
        raise


def _is_worth_one_retry(release: Release, error: Trouble) -> bool:
    """Return whether to retry a read that a rollback can do without. Rollbacks are urgent, so only once."""
    return release.failures == 0 and is_temporary(error)


def compare(background: Background, record: Record[Release]) -> Update[Release]:
    """Find how the versions differ, who edited them, and which real tools the evaluations could call."""
    release, studio = record.value, background.services.studio
    try:
        with Claim() as claim:  # reserves memory for the versions, which can be large
            versions = [release.candidate.id]
            if release.live.is_fixed:  # only a saved version can be compared with
                versions.append(release.live.id)
            candidate, *live = studio.snapshots(release.app, versions, claim)
            risks = real_calls(
                candidate.named("tools"), candidate.named("toolsets"), candidate.named("agents")
            )
            found = comparison.differences(live[0], candidate) if live else []
    except TROUBLES as error:
        if release.is_rollback and not _is_worth_one_retry(release, error):
            return steps.advance(replace(release, is_uncompared=True, stage=ReleaseStage.DECIDING))
        return _failed(background, release, error, "compare the versions")
    release = replace(release, headlines=comparison.headlines(found))
    if release.is_rollback:
        return steps.advance(replace(release, stage=ReleaseStage.DECIDING))
    if release.live.is_fixed and not found:
        return _already_live(release)
    try:
        count, authors = overlap.both(  # runs the two concurrently
            background.services.runtime,
            lambda: sum(1 for _ in studio.evaluations(release.app)),
            lambda: _authors(background, studio, release, {each.path for each in found}),
        )
    except TROUBLES as error:
        return _failed(background, release, error, "list the evaluations")
    listed_risks = tuple(cards.first([cards.clip(each, 120) for each in risks], MAX_RISKS))
    if not count:  # there are no evaluations to run
        stage = ReleaseStage.DECIDING
    elif risks:  # ask before running evaluations that could call real tools
        stage = ReleaseStage.CAUTION
    else:
        stage = ReleaseStage.STARTING_RUN
    evaluating = Evaluating(count, listed_risks, starter=release.proposer)
    return steps.advance(replace(release, authors=authors, evaluating=evaluating, stage=stage))


def _authors(background: Background, studio: Studio, release: Release, paths: set[str]) -> tuple[str, ...]:
    """Return who edited the resources at `paths` between the two versions, if that can be read."""
    if not paths:
        return ()
    since, until = sorted((release.live.saved_at, release.candidate.saved_at))
    try:
        edits = [head for head in studio.changelog(release.app, since, until) if head.path in paths]
    except GoogleError as error:
        if retry_delay(error, release.failures):
            raise
        return ()
    with background.reading() as tx:
        credits = credits_for(tx, release.app, edits)
    names = (_author(edit, credits.get(edit.id)) for edit in reversed(edits))
    return tuple(cards.first([cards.clip(name, 100) for name in dict.fromkeys(names)], MAX_AUTHORS))


def _author(edit: EntryHead, credit: Credit | None) -> str:
    if credit is None or not credit.asker:
        return edit.author or "an unnamed author"
    if credit.approver in ("", credit.asker):
        return credit.asker
    return f"{credit.asker} (approved by {credit.approver})"


def _already_live(release: Release) -> Update[Release]:
    live, deployment = release.live.title, release.deployment_title
    sentence = f"The draft is the same as {live}, which {deployment} already serves."
    return steps.stop(sentence, outcome="already live", verdict="Nothing to release.")


def _failed(
    background: Background, release: Release, error: Trouble, task: str, role: str = "ces.viewer"
) -> Update[Release]:
    """Return the update that retries a failed step or, if that won't help, stops the release.

    `task` says what failed, and `role` is the IAM role that it needs. Both are used in the message.
    """
    if delay := retry_delay(error, release.failures):
        return steps.retry(delay)
    reason = explain(background.services, error, task, release.proposer, role)
    return steps.stop(f"{reason} {release.deployment_title} is unchanged.")
