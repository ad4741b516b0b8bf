"""Handles the buttons on the card (the Chat message) of a release or a rollback.

A release saves the app's draft as a version, runs the app's evaluations on it, and after an approval serves
it to customers. Most handlers only store the release's next stage; its timer then does the work. A button's
*target* is the string that Chat sends back with a click.

A release is stored in a *record*, a database row with a timer.
"""

from dataclasses import replace

from bridge import diff
from bridge.api import ActionTransaction, Interaction, Record, Refusal, Reply, cards, private, public
from bridge.api.messages import ALREADY_SETTLED, STALE_BUTTON
from bridge.features.releases import comparison, steps
from bridge.features.releases.commands import actor_of
from bridge.features.releases.permission import require_may_decide, require_releasable
from bridge.features.releases.state import RELEASE, Release, ReleaseStage
from bridge.features.releases.trouble import TROUBLES, explain
from bridge.model.turns import Request

MAX_PAGE_DIGITS = 5
MOVED_ON = "That card has changed since you saw it, so I did nothing. Please look at it again."


def target_of(record: Record[Release]) -> str:
    """Return the target for the card's buttons.

    It includes the number of evaluation runs so far, so that a click on outdated results can be refused.
    """
    return f"{record.id}.{record.value.evaluating.attempt}"


def run_evaluations(interaction: Interaction, tx: ActionTransaction, record: Record[Release]) -> None:
    """Handle a click that starts the evaluations, for the first time or again."""
    release = record.value
    require_releasable(interaction.services, release.app)
    _require_current(
        interaction, record, is_offered=release.stage is ReleaseStage.CAUTION or release.may_run_again
    )
    evaluating = replace(release.evaluating, starter=actor_of(interaction), asked_at=tx.now)
    steps.audit(tx, record, "release_decided", "evaluations started")
    steps.store(
        tx, record, replace(release, stage=ReleaseStage.STARTING_RUN, evaluating=evaluating, setback="")
    )


def approve(interaction: Interaction, tx: ActionTransaction, record: Record[Release]) -> None:
    """Handle a click on Release or Roll back. A release must have passed its evaluations."""
    if record.value.is_unproven:
        raise Refusal(MOVED_ON, "the evaluations haven't passed")
    approve_anyway(interaction, tx, record)


def approve_anyway(interaction: Interaction, tx: ActionTransaction, record: Record[Release]) -> None:
    """Approve the release or rollback, whatever the evaluations found, if the person may decide it."""
    _require_current(interaction, record, is_offered=record.value.stage is ReleaseStage.DECIDING)
    require_may_decide(interaction.services, record.value, interaction.email)
    release = replace(record.value, approver=actor_of(interaction), approved_at=tx.now, setback="")
    record = record.with_value(replace(release, stage=ReleaseStage.APPROVED))
    steps.audit(tx, record, "release_decided", "approved anyway" if release.is_unproven else "approved")
    steps.store(tx, record, record.value)


def cancel(interaction: Interaction, tx: ActionTransaction, record: Record[Release]) -> None:
    """Handle a click on Cancel, which ends a release or rollback that hasn't been approved."""
    release = record.value
    _require_undecided(release)
    sentence = f"There was no {release.noun} for {release.deployment_title}."
    end_release = steps.stop(sentence, outcome="cancelled", verdict=f"Cancelled by {interaction.name}.")
    end_release(tx, record)


def retry_diff(interaction: Interaction, tx: ActionTransaction, record: Record[Release]) -> None:
    """Handle a click on "Try again".

    Incrementing the counter has the card redrawn, which rereads its diff.
    """
    release = record.value
    _require_current(interaction, record, is_offered=release.stage is ReleaseStage.DECIDING)
    retried = replace(release, diff_retries=release.diff_retries + 1, diff_reader=actor_of(interaction))
    tx.update(record.with_value(retried))


def investigate(interaction: Interaction, tx: ActionTransaction, record: Record[Release]) -> Reply:
    """Ask the assistant why the evaluations failed."""
    release, evaluating = record.value, record.value.evaluating
    require_releasable(interaction.services, release.app)
    if not evaluating.run or record.origin.space != interaction.space:
        raise Refusal(STALE_BUTTON, "a button that the card doesn't show")
    lines = [
        "Investigate why these evaluations fail. Explain the cause, and suggest a fix to the draft.",
        f"> Version: {release.app}/versions/{release.candidate.id}",
        f"> Evaluation run: {release.app}/evaluationRuns/{evaluating.run}",
        *(f"> {line}" for line in evaluating.findings.verdicts),
    ]
    quote = "Investigate the failing evaluations."
    tx.ask(Request("\n".join(lines), quote=quote, app=release.app))
    return public("Asking the assistant:", interaction.quoted(quote))


def show_diff(interaction: Interaction) -> Reply:
    """Show one page of the whole diff, privately, with the rights of the person who clicked."""
    record_id, _, number = interaction.target.partition(".")
    services = interaction.services
    with interaction.reading() as tx:
        record = tx.find(RELEASE, record_id)
    if record is None or not record.is_shown_in(interaction.space) or not record.value.has_diff:
        raise Refusal("That card is closed. Use /live to see how the draft differs now.", "a closed release")
    if record.value.app not in services.settings.app or comparison.is_withheld(services, interaction.space):
        raise Refusal(STALE_BUTTON, "a button that the card doesn't show")
    release = record.value
    try:
        pages = diff.paginate_resources(comparison.read_differences(services.studio, release))
    except TROUBLES as error:
        reason = explain(services, error, "compare the versions", actor_of(interaction))
        return private("That didn't work.", cards.paragraph(reason))
    if not pages:
        return private(comparison.SAME_CONTENT)
    # A target without a valid page number opens the first page.
    is_valid = number.isdecimal() and len(number) <= MAX_PAGE_DIGITS
    page = min(int(number), len(pages) - 1) if is_valid else 0
    widgets = [cards.heading(f"From {release.live.title} to {release.candidate.title}"), *pages[page]]
    if page + 1 < len(pages):
        widgets.append(services.buttons(f"{record.id}.{page + 1}", show_release_diff="Next page"))
    place = f", page {page + 1} of {len(pages)}" if len(pages) > 1 else ""
    return private(f"The whole diff{place}:", *widgets)


def _require_undecided(release: Release) -> None:
    if release.is_approved:
        raise Refusal(
            ALREADY_SETTLED, "a decided release", cards.paragraph(f"Approved by {release.approver.name}.")
        )


def _require_current(interaction: Interaction, record: Record[Release], *, is_offered: bool) -> None:
    """Refuse the click if the card no longer offers the button, or now shows other evaluation results."""
    _require_undecided(record.value)
    if not is_offered or interaction.target != target_of(record):
        raise Refusal(MOVED_ON, "the card has moved on")
