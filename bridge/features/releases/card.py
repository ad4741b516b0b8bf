"""Draws the one card of a release or a rollback: its progress, then the decision, then its outcome."""

from contextlib import suppress

from bridge import api, diff
from bridge.api import Background, Message, Record, Services, Widget, cards
from bridge.api.transaction import Decision
from bridge.features.approvals import review
from bridge.features.releases import comparison
from bridge.features.releases.buttons import target_of
from bridge.features.releases.permission import excluded_from
from bridge.features.releases.state import Release, ReleaseStage
from bridge.features.releases.trouble import TROUBLES
from bridge.studio.versions import DRAFT

DIFF_BYTES = 14_000
DIFF_TRIES = 2  # the card isn't drawn again until something else on it changes

PINS_IT = (
    "It serves the draft now, so its customers get each edit at once. This pins it to the draft as it was "
    "when the version was saved, and later edits will wait for a release."
)
NOTHING_TO_COMPARE = "It names no version now, so I can't show what its customers would notice."
DIFF_UNREAD = "⚠️ I couldn't read the diff just now. Look at the whole diff before you decide."
REVERSES_ROLLBACK = "⚠️ That version was itself rolled back."


def decision_of(record: Record[Release]) -> Decision | None:
    return _what_is_decided(record.value) if record.value.stage is ReleaseStage.DECIDING else None


def _what_is_decided(release: Release) -> Decision:
    subject = f"The {release.noun} for {release.deployment_title}"
    return Decision(subject, release.app, excluded_from(release), release.reviewers)


def draw(services: Services, record: Record[Release]) -> Message:
    """Draw the card without its diff, which isn't stored."""
    release = record.value
    if not record.is_open:
        return api.message(record.outcome)
    if release.stage is ReleaseStage.DECIDING:
        unread = cards.paragraph(*release.headlines, DIFF_UNREAD)
        return _decision(services, record, diff.DiffSummary([unread], has_more=True))
    if release.stage is ReleaseStage.CAUTION:
        return _caution(services, record)
    if release.is_approved:
        return api.message(f"⏳ {release.approver.name} approved. Changing {release.deployment_title}…")
    text = f"⏳ {release.noun.capitalize()} for {release.deployment_title}: {_progress(release)}…"
    return api.message(text, services.buttons(record.id, cancel_release="Cancel"))


def draw_in_full(background: Background, record: Record[Release]) -> Message:
    """Draw the card with its diff. The versions are fixed, so the diff is the same whenever it is read."""
    release, services = record.value, background.services
    if not (record.is_open and release.stage is ReleaseStage.DECIDING and release.headlines):
        return draw(services, record)
    for _ in range(DIFF_TRIES):
        with suppress(*TROUBLES):
            found = comparison.read_differences(services.studio, release)
            return _decision(
                services, record, comparison.summary(services, record.origin.space, found, DIFF_BYTES)
            )
    return draw(services, record)


def _progress(release: Release) -> str:
    evaluating = release.evaluating
    if release.stage is ReleaseStage.CHOOSING:
        return "finding the earlier version" if release.is_rollback else "saving the draft as a version"
    if release.stage is ReleaseStage.COMPARING:
        return "comparing the versions"
    if release.stage is ReleaseStage.RUNNING and evaluating.results_expected:
        return f"running the evaluations, {evaluating.results_done} of {evaluating.results_expected} done"
    return "starting the evaluations"


def _caution(services: Services, record: Record[Release]) -> Message:
    release = record.value
    run = cards.primary(services.button("Run the evaluations", "run_evaluations", target_of(record)))
    return api.message(
        api.bold(f"Run the evaluations for a release to {release.deployment_title}?"),
        _risks(release),
        _people(services, release),
        cards.button_row([run, services.button("Cancel", "cancel_release", record.id)]),
    )


def _decision(services: Services, record: Record[Release], drawn: diff.DiffSummary) -> Message:
    release = record.value
    widgets = [cards.paragraph(f"⚠️ {release.setback}")] if release.setback else []
    if release.reverses_rollback:
        widgets.append(cards.paragraph(REVERSES_ROLLBACK))
    if not release.is_rollback:
        widgets += _results(release)
    if release.headlines:
        widgets += drawn.widgets
        if drawn.has_more and not comparison.is_withheld(services, record.origin.space):
            widgets.append(services.buttons(record.id, show_release_diff="Show the whole diff"))
    elif release.live.is_fixed:
        widgets.append(cards.paragraph("The two versions have the same content."))
    else:
        widgets.append(cards.paragraph(PINS_IT if release.live.id == DRAFT else NOTHING_TO_COMPARE))
    widgets.append(_people(services, release))
    return api.message(api.bold(_question(release)), *widgets, *_buttons(services, record))


def _question(release: Release) -> str:
    old, new, deployment = release.live.title, release.candidate.title, release.deployment_title
    if release.is_rollback:
        return f"Roll {deployment} back to {new}, in place of {old}?"
    return f"Release {new} to {deployment}, in place of {old}?"


def _results(release: Release) -> list[Widget]:
    findings = release.evaluating.findings
    if not release.evaluating.count:
        return [cards.heading("⚠️ The app has no evaluations, so nothing has tested this version.")]
    sign = "✅" if findings.has_passed else "❌" if findings.tally.failed else "⚠️"
    heading = f"{sign} Evaluations: {findings.tally.in_words(percent=False)}"
    widgets = [cards.heading(heading, *filter(None, [findings.problem]), *findings.verdicts)]
    if release.may_run_again and release.evaluating.risks:
        widgets.append(_risks(release))
    return widgets


def _risks(release: Release) -> Widget:
    return cards.bullets(release.evaluating.risks, title="⚠️ Real tools may be called")


def _people(services: Services, release: Release) -> Widget:
    lines = [f"Edited by {', '.join(release.authors)}."] if release.authors else []
    return cards.quiet(
        *lines, f"Proposed by {release.proposer.name}, for {services.app_names.of(release.app)}."
    )


def _buttons(services: Services, record: Record[Release]) -> list[Widget]:
    """Draw who may decide, and the buttons with the primary one first."""
    release = record.value
    labels = {}
    if release.evaluating.findings.tally.failed and not record.details.is_copy:
        labels["investigate_release"] = "Investigate"
    if release.may_run_again:
        labels["run_evaluations"] = "Run the evaluations"
    if release.is_unproven:
        labels["release_anyway"] = "Release anyway"
    else:
        labels["approve_release"] = "Roll back" if release.is_rollback else "Release"
    labels["cancel_release"] = "Cancel"
    return review.decision_widgets(services, record, _what_is_decided(release), target_of(record), **labels)
