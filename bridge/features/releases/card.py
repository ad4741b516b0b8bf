"""Draws the Chat message (the card) of a release or a rollback: its progress, its decision, then its outcome.

A release makes a deployment serve a new version of the app, the *candidate*, in place of the *live* one. The
card is edited as the release moves through the stages in state.py. At the decision it shows the evaluation
results, the diff between the versions, who may approve, and the buttons.

The release is stored in a *record*, a database row that is open until the release ends. A *copy* of the card
can be shown in a reviewer's direct chat.
"""

from collections.abc import Iterator
from contextlib import suppress

from bridge import api, diff
from bridge.api import Background, Message, Record, Services, Widget, cards
from bridge.api.messages import lead_with
from bridge.api.transaction import Decision
from bridge.assistant.names import console_url
from bridge.features.approvals import review
from bridge.features.releases import comparison
from bridge.features.releases.buttons import target_of
from bridge.features.releases.permission import excluded_from
from bridge.features.releases.state import Release, ReleaseStage
from bridge.features.releases.trouble import TROUBLES
from bridge.studio.versions import DRAFT

DIFF_BYTES = 14_000
DIFF_TRIES = 2  # retried here, since the card isn't drawn again until the release changes

PINS_THE_DRAFT = (
    "It serves the draft now, so its customers get each edit at once. This pins it to the draft as it was "
    "when the version was saved, and later edits will wait for a release."
)
NOTHING_TO_COMPARE = "It names no version now, so I can't show what its customers would notice."
NO_RELEASE_UNSEEN = "Nobody can release this without seeing it, so try again in a moment."
ROLLBACK_UNSEEN = "You can still roll back, since customers have had that version."
REVERSES_ROLLBACK = "⚠️ That version was itself rolled back."


def decision_of(record: Record[Release]) -> Decision | None:
    """Return what the card asks an approver to decide, or None if it isn't at that stage."""
    return _what_is_decided(record.value) if record.value.stage is ReleaseStage.DECIDING else None


def _what_is_decided(release: Release) -> Decision:
    subject = f"The {release.noun} for {release.deployment_title}"
    return Decision(subject, release.app, excluded_from(release), release.reviewers)


def draw(services: Services, record: Record[Release]) -> Message:
    """Draw the card without its diff, which isn't stored."""
    release = record.value
    if not record.is_open:
        explanation = record.outcome.removeprefix(release.verdict).strip()
        return api.message(lead_with(release.verdict, explanation))  # shows the verdict in bold
    if release.stage is ReleaseStage.DECIDING:
        if release.has_diff:
            return _draw_decision(services, record, drawn=None)
        return _draw_decision(services, record, _without_diff(release))
    if release.stage is ReleaseStage.CAUTION:
        return _draw_tool_warning(services, record)
    if release.is_approved:
        return api.message(f"⏳ Approved by {release.approver.name}. Changing {release.deployment_title}…")
    text = f"⏳ {release.noun.capitalize()} for {release.deployment_title}: {_progress(release)}…"
    return api.message(text, services.buttons(record.id, cancel_release="Cancel"))


def draw_in_full(background: Background, record: Record[Release]) -> Message:
    """Draw the card with its diff. The versions are fixed, so the diff is the same whenever it is read."""
    release = record.value
    services = background.services.acting_as(release.diff_reader.owner)
    if not (record.is_open and release.stage is ReleaseStage.DECIDING and release.has_diff):
        return draw(services, record)
    for _ in range(DIFF_TRIES):
        with suppress(*TROUBLES):
            found = comparison.read_differences(services.studio, release)
            drawn = comparison.summary(services, record.origin.space, found, DIFF_BYTES)
            return _draw_decision(services, record, drawn if found else _without_diff(release))
    return draw(services, record)


def _without_diff(release: Release) -> diff.DiffSummary:
    """Return the paragraph that explains why there are no differences to show."""
    sentence = comparison.SAME_CONTENT
    if not release.live.is_fixed:
        sentence = PINS_THE_DRAFT if release.live.id == DRAFT else NOTHING_TO_COMPARE
    return diff.DiffSummary([cards.paragraph(sentence)], has_more=False)


def _unread_diff(release: Release) -> Widget:
    tries = f" after {release.diff_retries + 1} tries" if release.diff_retries else ""
    advice = ROLLBACK_UNSEEN if release.is_rollback else NO_RELEASE_UNSEEN
    return cards.paragraph(*release.headlines, f"⚠️ I couldn't read the diff{tries}. {advice}")


def _progress(release: Release) -> str:
    evaluating = release.evaluating
    if release.stage is ReleaseStage.CHOOSING:
        return "finding the earlier version" if release.is_rollback else "saving the draft as a version"
    if release.stage is ReleaseStage.COMPARING:
        return "comparing the versions"
    if release.stage is ReleaseStage.RUNNING and evaluating.results_expected:
        return f"running the evaluations, {evaluating.results_done} of {evaluating.results_expected} done"
    return "starting the evaluations"


def _draw_tool_warning(services: Services, record: Record[Release]) -> Message:
    """Draw the card that asks before running evaluations that may call real tools."""
    release = record.value
    run = cards.primary(services.button("Run the evaluations", "run_evaluations", target_of(record)))
    return api.message(
        api.bold(f"Run the evaluations for a release to {release.deployment_title}?"),
        _risks(release),
        _small_print(services, record),
        cards.button_row([run, services.button("Cancel", "cancel_release", record.id)]),
    )


def _draw_decision(services: Services, record: Record[Release], drawn: diff.DiffSummary | None) -> Message:
    """Draw the card that waits for an approver. `drawn` is None if the diff couldn't be read."""
    release = record.value
    widgets = [cards.paragraph(f"⚠️ {release.setback}")] if release.setback else []
    if release.reverses_rollback:
        widgets.append(cards.paragraph(REVERSES_ROLLBACK))
    if not release.is_rollback:
        widgets += _results(release)
    widgets += drawn.widgets if drawn else [_unread_diff(release)]
    if drawn and drawn.has_more:
        widgets.append(services.buttons(record.id, show_release_diff="Show the whole diff"))
    widgets += [_small_print(services, record), _buttons(services, record, shows_diff=drawn is not None)]
    return api.message(lead_with("Approval needed:", _subject(release)), *widgets)


def _subject(release: Release) -> str:
    old, new, deployment = release.live.title, release.candidate.title, release.deployment_title
    if release.is_rollback:
        return f"Roll {deployment} back to {new}, in place of {old}"
    return f"Release {new} to {deployment}, in place of {old}"


def _results(release: Release) -> list[Widget]:
    findings = release.evaluating.findings
    if not release.evaluating.count:
        return [cards.heading("⚠️ The app has no evaluations, so nothing has tested this version.")]
    if findings.has_passed:
        sign = "✅"
    elif findings.tally.failed:
        sign = "❌"
    else:
        sign = "⚠️"
    heading = f"{sign} Evaluations: {findings.tally.in_words(percent=False)}"
    problems = [findings.problem] if findings.problem else []
    widgets = [cards.heading(heading, *problems, *findings.verdicts)]
    if release.may_run_again and release.evaluating.risks:
        widgets.append(_risks(release))
    return widgets


def _risks(release: Release) -> Widget:
    return cards.bullets(release.evaluating.risks, title="⚠️ Real tools may be called")


def _small_print(services: Services, record: Record[Release]) -> Widget:
    release = record.value
    lines = [f"Edited by {', '.join(release.authors)}."] if release.authors else []
    lines.append(f"In {services.app_names.of(release.app)}, asked by {release.proposer.name}.")
    if decision := decision_of(record):
        lines.append(" ".join(review.who_decides(services, record, decision)))
    if record.due_at:
        lines.append(f"Expires: {cards.when(record.due_at)}")
    return cards.quiet(*lines)


def _buttons(services: Services, record: Record[Release], *, shows_diff: bool) -> Widget:
    """Draw the primary button, one more beside it, and a menu with the rest."""
    release, target = record.value, target_of(record)
    primary, second, *others = (
        services.button(label, action, target) for action, label in _actions(record, shows_diff=shows_diff)
    )
    menu = cards.menu(
        *others,
        *review.review_button(services, record, _what_is_decided(release), target),
        cards.link_button("Open in CX Agent Studio", console_url(release.app)),
    )
    return cards.button_row([cards.primary(primary), second, menu])


def _actions(record: Record[Release], *, shows_diff: bool) -> Iterator[tuple[str, str]]:
    """Yield the action and label of each button, the most useful first.

    If the diff couldn't be shown, a rollback can still be approved, but a release can't.
    """
    release = record.value
    if release.is_rollback:
        yield "approve_release", "Roll back"
    if not shows_diff:
        yield "retry_release_diff", "Try again"
    if release.evaluating.findings.tally.failed and not record.details.is_copy:
        yield "investigate_release", "Investigate"
    if release.may_run_again:
        yield "run_evaluations", "Run the evaluations"
    if shows_diff and not release.is_rollback:
        if release.is_unproven:  # the evaluations haven't passed
            yield "release_anyway", "Release anyway"
        else:
            yield "approve_release", "Release"
    yield "cancel_release", "Cancel"
