"""Interprets the results of a run of evaluations (an app's tests), and compares them with earlier runs.

Google counts passed, failed and errored results. A result that was skipped or cancelled is in none of those
counts, so a run that has COMPLETED without a failure has not necessarily passed.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from bridge.studio.resources import Counts, EvaluationRun

ENDED_STATES = ("COMPLETED", "ERROR", "CANCELLED")


class EvaluationVerdict(StrEnum):
    """How one evaluation fared in one run. Only PASSED and FAILED say anything about the agent."""

    PASSED = "passed"
    FAILED = "failed"
    ERRORED = "errored"  # Google couldn't run it, for example for lack of quota
    SKIPPED = "skipped"  # or cancelled


@dataclass(frozen=True)
class Tally:
    """The counts of a run's results. An evaluation that is run five times has five results."""

    total: int = 0
    passed: int = 0
    failed: int = 0
    errored: int = 0

    @property
    def skipped(self) -> int:
        """How many evaluations neither passed, failed nor ended in an error."""
        return max(0, self.total - self.passed - self.failed - self.errored)

    @property
    def all_passed(self) -> bool:
        """Whether there was at least one evaluation, and every one passed."""
        return self.total > 0 and self.passed == self.total

    def in_words(self, *, percent: bool = True) -> str:
        """Return a phrase such as "3 of 6 passed (50%), 2 failed, 1 had an error".

        Failures are mentioned only if there are also errors or skips, since otherwise they are implied.
        """
        if not self.total:
            return "no results"
        parts = [f"{self.passed} of {self.total} passed"]
        if percent:
            parts[0] += f" ({self.passed * 100 // self.total}%)"  # rounded down, so that 100% means all
        if self.failed and (self.errored or self.skipped):
            parts.append(f"{self.failed} failed")
        if self.errored:
            parts.append("1 had an error" if self.errored == 1 else f"{self.errored} had errors")
        if self.skipped:
            parts.append(f"{self.skipped} skipped")
        return ", ".join(parts)


@dataclass(frozen=True)
class RunComparison:
    """How a run's results compare with earlier runs. Each tuple holds the ids of evaluations."""

    newly_failing: tuple[str, ...]
    still_failing: tuple[str, ...]
    failing: tuple[str, ...]  # with no earlier pass or failure to compare with
    newly_passing: tuple[str, ...]
    errored: tuple[str, ...]
    skipped: tuple[str, ...]
    before: Tally | None  # the counts of the last completed run of the same evaluations

    def groups(self) -> list[tuple[str, tuple[str, ...]]]:
        """Return each group that isn't empty with its label, the worst news first."""
        labelled = (
            ("Newly failing", self.newly_failing),
            ("Failing", self.failing),
            ("Still failing", self.still_failing),
            ("Had an error", self.errored),
            ("Skipped", self.skipped),
            ("Newly passing", self.newly_passing),
        )
        return [(label, evaluations) for label, evaluations in labelled if evaluations]


def tally_of(run: EvaluationRun) -> Tally:
    """Return a run's counts of evaluations by result."""
    counts = run.progress
    return Tally(counts.total_count, counts.passed_count, counts.failed_count, counts.error_count)


def has_passed(run: EvaluationRun) -> bool:
    """Return whether the run has completed, has results, and passed every one of them."""
    return run.state == "COMPLETED" and tally_of(run).all_passed


def verdict_of(summary: Counts) -> EvaluationVerdict:
    """Return the verdict on one evaluation. Of several results, the worst decides."""
    if summary.failed_count:
        return EvaluationVerdict.FAILED
    if summary.error_count:
        return EvaluationVerdict.ERRORED
    return EvaluationVerdict.PASSED if summary.passed_count else EvaluationVerdict.SKIPPED


def verdicts_of(run: EvaluationRun) -> dict[str, EvaluationVerdict]:
    """Return the verdict on each evaluation that the run has a summary for, by the evaluation's id."""
    return {evaluation_id(name): verdict_of(each) for name, each in run.evaluation_run_summaries.items()}


def evaluation_id(name: str) -> str:
    """Return the id at the end of an evaluation's resource name, or the whole text if it is no such name.

    Ids are compared instead of names, because a name may give the project by either its id or its number.
    """
    return name.rpartition("/evaluations/")[2]


def compare_runs(run: EvaluationRun, earlier: Iterable[EvaluationRun]) -> RunComparison:
    """Compare each evaluation with its last pass or failure, and find the last run of the same evaluations.

    `earlier` has the newest run first. It is read only as far as needed, so it may fetch runs lazily.
    """
    now = verdicts_of(run)
    if not now:
        return _grouped(now, last={}, before=None)
    conclusive = (EvaluationVerdict.PASSED, EvaluationVerdict.FAILED)
    wanted = {evaluation for evaluation, verdict in now.items() if verdict in conclusive}
    last: dict[str, EvaluationVerdict] = {}  # each evaluation's latest earlier pass or failure
    before = None  # the counts of the latest completed run of the same evaluations
    for other in earlier:
        then = verdicts_of(other)
        for evaluation, verdict in then.items():
            if verdict in conclusive:
                last.setdefault(evaluation, verdict)
        if before is None and other.state == "COMPLETED" and then.keys() == now.keys():
            before = tally_of(other)
        if before is not None and wanted <= last.keys():
            break
    return _grouped(now, last, before)


def _grouped(
    now: Mapping[str, EvaluationVerdict], last: Mapping[str, EvaluationVerdict], before: Tally | None
) -> RunComparison:
    """Group evaluations by their verdict `now` and their `last` earlier pass or failure."""

    def moved(was: EvaluationVerdict | None, to: EvaluationVerdict) -> tuple[str, ...]:
        return tuple(each for each, verdict in now.items() if verdict is to and last.get(each) is was)

    return RunComparison(
        newly_failing=moved(EvaluationVerdict.PASSED, EvaluationVerdict.FAILED),
        still_failing=moved(EvaluationVerdict.FAILED, EvaluationVerdict.FAILED),
        failing=moved(None, EvaluationVerdict.FAILED),
        newly_passing=moved(EvaluationVerdict.FAILED, EvaluationVerdict.PASSED),
        errored=tuple(each for each, verdict in now.items() if verdict is EvaluationVerdict.ERRORED),
        skipped=tuple(each for each, verdict in now.items() if verdict is EvaluationVerdict.SKIPPED),
        before=before,
    )
