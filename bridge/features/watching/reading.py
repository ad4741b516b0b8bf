"""Reads an app's evaluation runs and changelog from Google for /watch, in small steps that can be resumed.

An `AppReading` holds the progress of one such pass, and `AppReader.advance` takes it one step further. The
stages list the runs, list the changes, drop the versions that evaluations saved for themselves, fetch the
changed fields, and compare each new run's results (its *verdicts*) with earlier ones. sharing.py stores the
reading between steps, and caches its result.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from bridge.base import overlap
from bridge.base.errors import GoogleError
from bridge.base.runtime import Runtime
from bridge.base.wire import read_as
from bridge.chat import cards
from bridge.features.changes.drawing import headline
from bridge.features.releases.history import headline_of_move
from bridge.features.watching.activity import (
    LAG_SECONDS,
    RUN_SECONDS,
    AppActivity,
    AppReading,
    ReadingStage,
    SeenChange,
    SeenRun,
)
from bridge.features.watching.news import MAX_RUNS, round_robin
from bridge.studio.client import Studio
from bridge.studio.resources import Entry, EntryHead, EvaluationRun, path_of
from bridge.studio.verdicts import compare_runs, evaluation_id, tally_of
from bridge.studio.versions import versions_in
from bridge.turn.resources import words

CLOCK_SECONDS = 2  # how far Google's clock may be ahead of ours
RUNS_PER_PAGE = 30
MAX_OPENED_ENTRIES = 30  # how many changelog entries a reading fetches in full, at one large call each
MAX_NAMED_EVALUATIONS = 8  # in one line
HISTORY_RUNS = 100  # how many runs are searched for an evaluation's previous result
HISTORY_SECONDS = 12  # the time limit for that search


@dataclass(frozen=True)
class AppReader:
    """Reads an app's activity from Google, skipping whatever is already in the cache, `known`."""

    studio: Studio
    runtime: Runtime
    app: str
    known: AppActivity

    def advance(self, reading: AppReading) -> AppReading:
        """Take the reading's next step. Raises GoogleError or SignInNeeded, and can then be tried again."""
        steps = {
            ReadingStage.RUNS: self._page_of_runs,
            ReadingStage.CHANGES: self._page_of_changes,
            ReadingStage.VERSIONS: self._drop_hidden_versions,
            ReadingStage.FIELDS: self._fetch_entries,
            ReadingStage.VERDICTS: self._compare_runs,
        }
        return steps[reading.stage](reading)

    def _page_of_runs(self, reading: AppReading) -> AppReading:
        """Read a page of runs.

        Runs are listed by their last update, so we can stop at a page whose runs all ended before the period.
        """
        token = {"pageToken": reading.page_token} if reading.page_token else {}
        page = self.studio.page(self.app, "evaluationRuns", pageSize=str(RUNS_PER_PAGE), **token)
        listed = [_seen_run(read_as(EvaluationRun, each)) for each in page.get("evaluationRuns", ())]
        cached = {run.id: run for run in self.known.runs}
        cached_as_ended = {run.id for run in cached.values() if run.has_ended}
        cache_covers_period = self.known.covers(reading.since)

        def is_old(run: SeenRun) -> bool:
            """Return whether a run that has ended did so before the period that is being read."""
            if cache_covers_period and run.id in cached:
                return run.id in cached_as_ended
            return run.time <= reading.since - RUN_SECONDS

        ended = [run for run in listed if run.has_ended]
        has_only_old_runs = bool(ended) and all(map(is_old, ended))
        new = [run for run in listed if run.id not in cached_as_ended]
        by_id = {run.id: run for run in (*reading.runs, *new)}  # a run can appear on two pages
        reading = replace(reading, runs=tuple(by_id.values()))
        if has_only_old_runs or not page.get("nextPageToken"):
            return _next_stage(reading)
        return replace(reading, page_token=page["nextPageToken"])

    def _page_of_changes(self, reading: AppReading) -> AppReading:
        """Read a page of the changelog. After the last page, choose the entries to fetch in full.

        Every page of the period is read, so the order in which Google lists the entries doesn't matter.
        """
        since = reading.since
        if self.known.covers(since):  # read only what the cache lacks, allowing for late entries
            since = max(since, self.known.at - LAG_SECONDS)
        until = reading.at + CLOCK_SECONDS
        # A head is an entry as the list gives it, without the resource's content.
        heads, token = self.studio.changelog_page(self.app, since, until, reading.page_token)
        known = {each.id for each in (*self.known.changes, *reading.changes)}
        new = [_seen_change(head) for head in heads if head.is_edit and head.id not in known]
        reading = replace(reading, changes=(*reading.changes, *new), page_token=token)
        if token:
            return reading
        updates = [each for each in reading.changes if each.verb == "update"]
        newest_first = sorted(updates, key=lambda each: each.time, reverse=True)
        alternating_authors = round_robin(newest_first, lambda each: each.author)
        deployments_first = sorted(alternating_authors, key=_is_of_deployment, reverse=True)
        chosen = deployments_first[:MAX_OPENED_ENTRIES]
        return _next_stage(replace(reading, to_open=tuple(each.id for each in chosen)))

    def _drop_hidden_versions(self, reading: AppReading) -> AppReading:
        """Leave out the versions that evaluations save for themselves, which Google doesn't list."""
        created = {each.path for each in reading.changes if each.verb == "create"}
        hidden = {path for path in created if path.startswith("versions/")}
        if hidden:
            hidden -= set(self._listed_versions())
        kept = (each for each in reading.changes if not (each.verb == "create" and each.path in hidden))
        return _next_stage(replace(reading, changes=tuple(kept)))

    def _listed_versions(self) -> Iterator[str]:
        query = {"pageSize": "200", "fields": "nextPageToken,appVersions(name)"}
        while True:
            page = self.studio.page(self.app, "versions", **query)
            yield from (path_of(each.get("name", "")) for each in page.get("appVersions", ()))
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]

    def _fetch_entries(self, reading: AppReading) -> AppReading:
        """Fetch the next batch of the chosen changelog entries, and add their details to the reading."""
        if not reading.to_open:
            return _next_stage(reading)
        wanted, rest = reading.to_open[: overlap.MAX_AT_ONCE], reading.to_open[overlap.MAX_AT_ONCE :]
        changes = {each.id: each for each in reading.changes}

        def fetch(entry_id: str) -> SeenChange:
            return self._in_detail(changes[entry_id], self.studio.entry(self.app, entry_id))

        opened = overlap.each(self.runtime, fetch, wanted)  # fetches them concurrently
        changes |= {each.id: each for each in opened}
        return replace(reading, changes=tuple(changes.values()), to_open=rest)

    def _in_detail(self, seen: SeenChange, entry: Entry) -> SeenChange:
        """Return the change with its changed fields or, if it is a release, with the old and new versions."""
        old, new = versions_in(entry)
        if _is_of_deployment(seen) and old and new and old != new:
            what = headline_of_move(self.studio, self.app, entry.display_name or entry.path, old, new)
            return replace(seen, what=what, versions=(old, new))
        return replace(seen, fields=tuple(cards.clip(words(field), 40) for field in entry.changed_fields))

    def _compare_runs(self, reading: AppReading) -> AppReading:
        """Compare the latest completed runs with earlier ones, to find which evaluations changed result."""
        was_running = {run.id for run in self.known.runs if not run.has_ended}
        oldest = reading.since - RUN_SECONDS
        recent = [run for run in reading.runs if run.time > oldest or run.id in was_running]
        completed = sorted((run for run in recent if run.state == "COMPLETED"), key=lambda run: run.time)
        if not completed:
            return _next_stage(reading)
        history = _RunHistory(self)
        compared = {run.id: history.compared(run) for run in completed[-MAX_RUNS:]}
        return _next_stage(replace(reading, runs=tuple(compared.get(run.id, run) for run in reading.runs)))


def without_this_detail(reading: AppReading) -> AppReading | None:
    """Return the reading moved past a stage that keeps failing, or None if that stage is essential."""
    if reading.stage in (ReadingStage.RUNS, ReadingStage.CHANGES):
        return None
    return _next_stage(reading)


class _RunHistory:
    """An app's latest evaluation runs, read once for comparing several new runs with.

    A run's *summaries* are its results for each evaluation. Google's list of runs may leave them out.
    """

    def __init__(self, reader: AppReader) -> None:
        self._reader = reader
        self._deadline = reader.runtime.now() + HISTORY_SECONDS
        self._listed: dict[str, EvaluationRun] = {}
        for run in reader.studio.runs(reader.app, HISTORY_RUNS):
            self._listed[_id_of(run)] = run
            if reader.runtime.now() > self._deadline:
                break
        self._with_summaries = cache(self._read_with_summaries)
        self._titles = cache(self._read_titles)

    def compared(self, seen: SeenRun) -> SeenRun:
        """Return the run with the previous results, and with lines that name its notable evaluations."""
        comparison = compare_runs(self._with_summaries(seen.id), self._before(seen))
        lines = []
        for label, evaluations in comparison.groups():
            titles = [cards.clip(self._titles().get(each, each), 60) for each in evaluations]
            lines.append(f"{label}: {', '.join(cards.first(titles, MAX_NAMED_EVALUATIONS))}")
        return replace(seen, before=comparison.before, verdicts=tuple(lines))

    def _before(self, seen: SeenRun) -> Iterator[EvaluationRun]:
        """Yield the ended runs that began before `seen`, newest first.

        After the deadline, stop at the first run whose summaries would need another call.
        """
        earlier = [run for run in map(_seen_run, self._listed.values()) if run.time < seen.time]
        for run in sorted(earlier, key=lambda run: run.time, reverse=True):
            needs_call = not self._listed[run.id].evaluation_run_summaries
            if needs_call and self._reader.runtime.now() > self._deadline:
                return
            if run.has_ended:
                yield self._with_summaries(run.id)

    def _read_with_summaries(self, run: str) -> EvaluationRun:
        """Return a run with its summaries, fetching it if the list left them out."""
        listed = self._listed.get(run)
        if listed and listed.evaluation_run_summaries:
            return listed
        return self._reader.studio.run(self._reader.app, run)

    def _read_titles(self) -> dict[str, str]:
        try:
            evaluations = list(self._reader.studio.named(self._reader.app, "evaluations"))
        except GoogleError as error:
            if error.transient:
                raise
            return {}  # their ids will do
        return {evaluation_id(each.name): each.title for each in evaluations}


def _next_stage(reading: AppReading) -> AppReading:
    stages = list(ReadingStage)
    return replace(reading, stage=stages[stages.index(reading.stage) + 1], page_token="")


def _is_of_deployment(change: SeenChange) -> bool:
    return change.path.startswith("deployments/")


def _id_of(run: EvaluationRun) -> str:
    return run.name.rpartition("/")[2]


def _seen_change(head: EntryHead) -> SeenChange:
    return SeenChange(head.id, head.time, head.path, cards.clip(head.author, 80), headline(head), head.verb)


def _seen_run(run: EvaluationRun) -> SeenRun:
    tally = tally_of(run)
    return SeenRun(
        id=_id_of(run),
        time=run.create_time.timestamp(),
        title=cards.clip(run.display_name, 60),
        by=cards.clip(run.initiated_by, 80),
        state=run.state,
        passed=tally.passed,
        total=tally.total,
        failed=tally.failed,
        errored=tally.errored,
    )
