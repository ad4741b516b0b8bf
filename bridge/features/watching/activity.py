"""Defines the cache of an app's recent changes and evaluation runs, from which /watch reports.

A *reading* is one pass over the app's changelog and runs at Google (see reading.py). It can be interrupted
and resumed, and when it finishes it is merged into the `AppActivity`. All *watches* (subscriptions of Chat
spaces) with the same credentials share that cache. It holds only names and counts.
"""

from dataclasses import dataclass
from enum import StrEnum

from bridge.studio.verdicts import ENDED_STATES, Tally

LAG_SECONDS = 900  # a changelog entry that shows up this late is still found
UNENDED_RUN_SECONDS = 7 * 86_400  # how much longer an unended run is kept, so that its end can be reported
# The longest that an evaluation run is assumed to take. Google gives only a run's start time, so to find the
# runs that ended after some moment, we look at the runs that started up to this long before that moment.
RUN_SECONDS = 86_400


@dataclass(frozen=True)
class SeenChange:
    """One changelog entry."""

    id: str
    time: float
    path: str
    author: str
    what: str  # such as "Updated the agent Refunds"
    verb: str = ""
    fields: tuple[str, ...] | None = None  # the changed fields in plain words, or None if they weren't read
    versions: tuple[str, str] | None = None  # the ids that a deployment served before and after a release


@dataclass(frozen=True)
class SeenRun:
    """One evaluation run, which may still be going on."""

    id: str
    time: float  # when the run started
    title: str
    by: str
    state: str
    passed: int
    total: int
    failed: int = 0
    errored: int = 0
    before: Tally | None = None  # the results of the previous run of the same evaluations
    # Lines that list notable evaluations by result, such as "Newly failing: Late return". None if the
    # individual results weren't read.
    verdicts: tuple[str, ...] | None = None

    @property
    def has_ended(self) -> bool:
        """Whether the evaluation run has ended, successfully or not."""
        return self.state in ENDED_STATES

    @property
    def tally(self) -> Tally:
        """The run's counts of evaluations by result."""
        return Tally(self.total, self.passed, self.failed, self.errored)


class ReadingStage(StrEnum):
    """The parts of a reading, in order. Only the first two are essential: the others add detail."""

    RUNS = "runs"
    CHANGES = "changes"
    VERSIONS = "versions"
    FIELDS = "fields"
    VERDICTS = "verdicts"
    DONE = "done"


@dataclass(frozen=True)
class AppReading:
    """A reading of an app that is under way. It is stored, so that it goes on where it was interrupted."""

    at: float  # when it began, which is also the end of the period that it covers
    since: float
    stage: ReadingStage = ReadingStage.RUNS
    page_token: str = ""
    changes: tuple[SeenChange, ...] = ()  # only the changes that weren't already cached
    runs: tuple[SeenRun, ...] = ()  # only the runs that weren't already cached as ended
    to_open: tuple[str, ...] = ()  # the entries whose changed fields are still to be read


@dataclass(frozen=True)
class AppActivity:
    """An app's changes and evaluation runs from `since` until `at`, and the state of the next reading."""

    at: float = 0
    since: float = 0
    changes: tuple[SeenChange, ...] = ()  # oldest first
    runs: tuple[SeenRun, ...] = ()  # in the order of their starts
    finished_at: float = 0  # when the last complete reading ended, or 0 if there was none
    reading: AppReading | None = None
    busy_until: float = 0  # a lock: until then, one watch is reading and the others wait
    retry_at: float = 0  # after a failure, no watch calls Google before this time
    failures: int = 0  # how many calls have failed in a row
    cut_short: bool = False  # unused; kept because version 0.2 stored it

    def covers(self, since: float) -> bool:
        """Return whether the cache is complete as far back as `since`."""
        return bool(self.finished_at) and self.since <= since


def with_reading_added(known: AppActivity, reading: AppReading, now: float) -> AppActivity:
    """Merge a finished reading into the cached activity, and drop entries that are too old to matter."""
    changes = {each.id: each for each in (*known.changes, *reading.changes) if each.time > reading.since}
    oldest = reading.since - RUN_SECONDS
    runs = {}
    for run in known.runs:
        keep_after = oldest if run.has_ended else oldest - UNENDED_RUN_SECONDS
        if run.time > keep_after:
            runs[run.id] = run
    runs |= {run.id: run for run in reading.runs}
    return AppActivity(
        at=reading.at,
        since=reading.since,
        changes=tuple(sorted(changes.values(), key=lambda each: each.time)),
        runs=tuple(sorted(runs.values(), key=lambda run: run.time)),
        finished_at=now,
    )
