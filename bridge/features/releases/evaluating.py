"""Runs all of an app's evaluations on the version that is about to be released, and polls the run to its end.

`start`, `find_run` and `follow` are steps of the release's timer. Each calls Google, and returns a function
that stores the result. A run may call real tools, so it is never started twice automatically: the release is
stored as RUN_SENT before the call, and if the reply is lost, `find_run` looks the run up by its title.

The release is stored in a *record*, a database row with a timer. An `Attempt` makes a call that must not be
repeated: `intend` is stored before the call, and `succeeded` or `refused` after it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from bridge.api import HOUR, Attempt, Background, Effect, Record, TimerStep, Transaction, Update
from bridge.features.releases import mention, steps
from bridge.features.releases.decisions import findings_of
from bridge.features.releases.state import Findings, Release, ReleaseStage
from bridge.features.releases.trouble import TROUBLES, Trouble, explain, is_temporary, retry_delay
from bridge.studio.client import Studio
from bridge.studio.resources import EvaluationRun
from bridge.studio.verdicts import ENDED_STATES, evaluation_id

MAX_RUN_SECONDS = HOUR
SEARCH_SECONDS = 60  # how long to look for a run whose start wasn't confirmed
SEARCH_PAUSE_SECONDS = 5
MIN_POLL_SECONDS, MAX_POLL_SECONDS = 2, 30
RECENT_RUNS = 50  # how many of the app's runs are listed
EARLIER_RUNS = 5  # how many earlier runs are searched for each evaluation's previous result

NOT_FOUND = "Google didn't confirm that the run started, and I can't find it."
NEVER_ENDED = "The run hadn't ended after an hour, so I stopped waiting for it."


def start(background: Background, record: Record[Release]) -> TimerStep[Release]:
    """List the app's evaluations, and return the step that starts a run of them."""
    release, studio = record.value, _studio(background, record.value)
    try:
        names = [each.name for each in studio.evaluations(release.app)]  # Google has no way to say "all"
    except TROUBLES as error:
        return _failed(background, release, error, "list the evaluations")
    evaluating = replace(release.evaluating, count=len(names), attempt=release.evaluating.attempt + 1)
    release = replace(release, evaluating=replace(evaluating, run="", findings=Findings()))
    if not names:
        return steps.advance(replace(release, stage=ReleaseStage.DECIDING))
    title = _run_title(record.id, release)

    def intend(tx: Transaction, record: Record[Release]) -> None:
        sent = replace(release.evaluating, sent_at=tx.now, results_done=0, results_expected=0)
        steps.store(tx, record, replace(release, stage=ReleaseStage.RUN_SENT, evaluating=sent, failures=0))

    def succeeded(tx: Transaction, record: Record[Release], run: str) -> None:
        # Without the run's name, the stage stays RUN_SENT, and `find_run` looks for the run.
        started = _with_run_started(record.value, run) if run else record.value
        steps.store(tx, record, started, after=MIN_POLL_SECONDS)

    def refused(tx: Transaction, record: Record[Release], error: Trouble) -> None:
        starter = release.evaluating.starter
        reason = explain(background.services, error, "run the evaluations", starter, role="ces.appEditor")
        _conclude(record.value, Findings(problem=reason))(tx, record)

    def start_run() -> str:
        return studio.start_run(release.app, release.candidate.id, names, title)

    return Attempt(intend, start_run, succeeded, refused)


def find_run(background: Background, record: Record[Release]) -> Update[Release]:
    """Look for a run whose start Google didn't confirm, by its title."""
    release, title = record.value, _run_title(record.id, record.value)
    try:
        runs = _studio(background, release).runs(release.app, RECENT_RUNS)
        run = next((each for each in runs if each.display_name == title), None)
    except TROUBLES as error:
        return _failed(background, release, error, "find out whether the run started")
    if run:
        return steps.advance(_with_run_started(release, run.id))
    if background.services.runtime.now() > release.evaluating.sent_at + SEARCH_SECONDS:
        return _conclude(release, Findings(problem=NOT_FOUND))
    return steps.advance(release, after=SEARCH_PAUSE_SECONDS)


def follow(background: Background, record: Record[Release]) -> Update[Release]:
    """Poll the evaluation run, and return the update that stores its progress or its result."""
    release, studio = record.value, _studio(background, record.value)
    age = background.services.runtime.now() - release.evaluating.sent_at
    pause = min(MAX_POLL_SECONDS, max(MIN_POLL_SECONDS, age / 10))  # poll less often as the run gets older
    try:
        run = studio.run(release.app, release.evaluating.run)
        if run.state in ENDED_STATES:
            titles = {evaluation_id(each.name): each.title for each in studio.evaluations(release.app)}
            return _conclude(release, findings_of(release, run, _runs_before(studio, release, run), titles))
    except TROUBLES as error:
        if is_temporary(error) and age < MAX_RUN_SECONDS:  # the run goes on through an outage
            return steps.advance(release, pause)
        return _failed(background, release, error, "read the results")
    if age > MAX_RUN_SECONDS:
        return _conclude(release, Findings(problem=NEVER_ENDED))
    counts = run.progress
    done = counts.completed_count + counts.error_count
    evaluating = replace(release.evaluating, results_done=done, results_expected=counts.total_count)
    return steps.advance(replace(release, evaluating=evaluating), pause)


def _runs_before(studio: Studio, release: Release, run: EvaluationRun) -> Iterator[EvaluationRun]:
    """Yield the latest runs that ended before this one, newest first, with each evaluation's result.

    Google calls those results *summaries*. If its list of runs leaves them out, the run is fetched.
    """
    ended = (each for each in studio.runs(release.app, RECENT_RUNS) if each.state in ENDED_STATES)
    earlier = [each for each in ended if each.create_time < run.create_time]
    for each in islice(sorted(earlier, key=lambda each: each.create_time, reverse=True), EARLIER_RUNS):
        yield each if each.evaluation_run_summaries else studio.run(release.app, each.id)


def _studio(background: Background, release: Release) -> Studio:
    """Return the client with the credentials of the person who started the evaluations."""
    return background.services.acting_as(release.evaluating.starter.owner).studio


def _run_title(record_id: str, release: Release) -> str:
    return f"Release check {record_id[:8]}-{release.evaluating.attempt}"


def _with_run_started(release: Release, run: str) -> Release:
    return replace(release, stage=ReleaseStage.RUNNING, evaluating=replace(release.evaluating, run=run))


def _conclude(release: Release, findings: Findings) -> Update[Release]:
    """Return the update that stores the findings and moves the release on to its approval."""
    evaluating = replace(release.evaluating, findings=findings)
    concluded = replace(release, stage=ReleaseStage.DECIDING, evaluating=evaluating)

    def update(tx: Transaction, record: Record[Release]) -> None:
        steps.advance(concluded)(tx, record)
        mention.post_if_run_was_long(tx, record.with_value(concluded))

    return update


def _failed(background: Background, release: Release, error: Trouble, task: str) -> Update[Release]:
    """Return the update that retries a failed step or, if that won't help, reports why `task` failed."""
    if delay := retry_delay(error, release.failures):
        return steps.retry(delay)
    reason = explain(background.services, error, task, release.evaluating.starter)
    return _conclude(release, Findings(problem=reason))


START_RUN = Effect[Release](lambda release: release.stage is ReleaseStage.RUN_SENT, find_run, settle_after=2)
