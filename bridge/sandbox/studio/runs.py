"""Holds the evaluation runs of the fake CX Agent Studio. A run executes an app's evaluations (its tests).

Runs are started by a test, through the API, or by a scripted answer of the fake assistant.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from bridge.sandbox.base.wire import Json, timestamp
from bridge.sandbox.studio.changelog import Changelog
from bridge.sandbox.studio.kinds import app_of
from bridge.sandbox.studio.resources import Resources
from bridge.sandbox.studio.switches import StudioSwitches

Result = bool | Literal["skipped"] | None  # True if it passed, False if it failed, None for an error
Results = Mapping[str, Result]  # by each evaluation's display name
Ending = Literal["COMPLETED", "ERROR", "CANCELLED"]

_COUNTS: dict[object, str] = {True: "passedCount", False: "failedCount", None: "errorCount"}


@dataclass(eq=False)
class Run:
    """An evaluation run, and its results once it has them."""

    resource: Json  # the run as the API returns it, without the per-evaluation summaries
    updated: float
    results: Results = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The run's resource name."""
        return str(self.resource["name"])


class Runs:
    """Holds the evaluation runs of every app."""

    def __init__(self, resources: Resources, changelog: Changelog, switches: StudioSwitches) -> None:
        # Returns the runs that the fake assistant started. The fake assistant sets this hook.
        self.scripted: Callable[[], list[Run]] = list
        self._runs: list[Run] = []
        self._resources, self._changelog, self._switches = resources, changelog, switches

    def start(self, app: str, by: str, title: str, time: float) -> Run:
        """Start a run, and return it."""
        number = len(self._runs) + 1
        resource = {
            "name": f"{app}/evaluationRuns/run-{number}",
            "displayName": title or f"Run {number}",
            "createTime": timestamp(time),
            "initiatedBy": by,
            "state": "RUNNING",
        }
        if self._switches.runs_in_changelog:
            self._changelog.add(time, by, resource["name"], old=None, new=resource, dependents=[])
        self._runs.append(Run(resource, time))
        return self._runs[-1]

    def running(self, app: str) -> Run | None:
        """Return the app's oldest unfinished run, if any."""
        unfinished = (run for run in self._runs if run.resource["state"] in ("QUEUED", "RUNNING"))
        return next((run for run in unfinished if app_of(run.name) == app), None)

    def finish(
        self, run: Run, results: Results, state: Ending, time: float, error_type: str = "RUNTIME_FAILURE"
    ) -> None:
        """End a run with these results."""
        counts = Counter(_COUNTS[result] for result in results.values() if result != "skipped")
        totals = {"totalCount": len(results), "completedCount": len(results) - counts["errorCount"]}
        progress = {key: count for key, count in {**totals, **counts}.items() if count}
        run.resource = run.resource | {"state": state, "progress": progress}
        if state == "ERROR":
            problem = {"errorType": error_type, "userFacingErrorMessage": "The scripted run failed."}
            run.resource["errorInfo"] = problem
        run.updated, run.results = time, results
        self._ensure_evaluations(run)

    def of(self, app: str, in_list: bool) -> list[Json]:
        """Return an app's runs as the API does. `in_list` says whether this is for a list, rather than a get.

        Each run also has an `updateTime` for sorting, which the caller removes because Google omits it.
        """
        runs = {run.name: run for run in (*self._runs, *self.scripted()) if app_of(run.name) == app}
        with_summaries = self._switches.summaries_in_list or not in_list
        resources = []
        for run in runs.values():
            resource = run.resource | {"updateTime": timestamp(run.updated)}
            if with_summaries:
                resource |= self._summaries(run)
            resources.append(resource)
        return resources

    def _ensure_evaluations(self, run: Run) -> list[Json]:
        """Return the evaluations that a run's results name, creating any that don't exist yet."""
        tests = [
            self._resources.by_display_name(app_of(run.name), "evaluations", title) for title in run.results
        ]
        return [
            self._resources.find(test["name"]) or self._resources.put(test, run.updated) for test in tests
        ]

    def _summaries(self, run: Run) -> Json:
        """Return the fields that list a run's evaluations and give each one's result."""
        tests = self._ensure_evaluations(run)
        key = self._switches.summary_keys  # "name" or "displayName"
        summaries = {test[key]: _summary(run.results[test["displayName"]]) for test in tests}
        names = [test["name"] for test in tests]
        return {"evaluations": names, "evaluationRunSummaries": summaries} if tests else {}


def _summary(result: object) -> Json:
    """Return the counts that one result adds to a run. Google doesn't count a skipped result."""
    return {} if result == "skipped" else {_COUNTS[result]: 1}
