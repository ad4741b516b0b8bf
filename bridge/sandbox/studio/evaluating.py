"""Fakes `runEvaluation`, which starts a run of an app's evaluations (its saved test conversations).

The results are decided when the run starts, and are revealed as the clock advances. A run tests a saved
version of the app, or the draft, which is the app's current state. A `Refusal` with `cause="circumstance"` is
an error that even a correct client can get.
"""

from collections.abc import Callable
from dataclasses import dataclass

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.service import Call
from bridge.sandbox.base.wire import Json, Refusal, timestamp
from bridge.sandbox.studio.resources import Resources
from bridge.sandbox.studio.runs import Result, Results, Run, Runs
from bridge.sandbox.studio.switches import StudioSwitches
from bridge.sandbox.studio.versions import DRAFT, Versions

QUOTA_SECONDS = 600  # the period over which the quota counts runs

# Given a snapshot of the app and an evaluation's display name, returns that evaluation's result.
Examiner = Callable[[Json, str], Result]


@dataclass(frozen=True)
class RequestedRun:
    """The record of an evaluation run that a client started."""

    run: Run
    time: float
    caller: str
    version: str
    uses_fakes: bool  # whether the request asked for stubs in place of the real tools
    results: Results  # decided at the start, and shown when the run ends


class Evaluating:
    """Starts the runs that clients ask for. A test's `examiner` decides each evaluation's result."""

    def __init__(
        self, resources: Resources, versions: Versions, runs: Runs, switches: StudioSwitches
    ) -> None:
        self.examiner: Examiner = lambda snapshot, title: True
        self.requested: list[RequestedRun] = []
        self._resources, self._versions, self._runs, self._switches = resources, versions, runs, switches

    def start(self, call: Call, app: str, request: Json) -> Json:
        """Start a run, and return its operation."""
        schemas("ces.v1beta").check("RunEvaluationRequest", request)
        if not request.get("evaluations"):
            raise Refusal(400, "The sandbox imitates only runs that name their evaluations.")
        version = request.get("appVersion", f"{app}/versions/{DRAFT}")
        self._versions.check_usable(app, version)
        titles = [self._resources.require(name)["displayName"] for name in request["evaluations"]]
        recent = [each for each in self.requested if each.time > call.time - QUOTA_SECONDS]
        if len(recent) >= self._switches.runs_per_ten_minutes:
            raise Refusal(429, "Quota exceeded: too many evaluation runs.", cause="circumstance")

        run = self._runs.start(app, call.caller, request.get("displayName", ""), call.time)
        operation = f"{app.partition('/apps/')[0]}/operations/evaluation-{len(self.requested) + 1}"
        given = {key: request[key] for key in ("appVersion", "config") if key in request}
        run.resource |= given | {"operation": operation, "state": "QUEUED"}
        snapshot = self._versions.snapshot(version)
        results = {title: self.examiner(snapshot, title) for title in titles}
        uses_fakes = request.get("config", {}).get("toolCallBehaviour") == "FAKE"
        self.requested.append(RequestedRun(run, call.time, call.caller, version, uses_fakes, results))
        metadata = {"createTime": timestamp(call.time)}
        if self._switches.operation_names_run:
            metadata["evaluationRun"] = run.name
        return {"name": operation, "metadata": metadata}

    def advance(self, now: float) -> None:
        """Update the progress of each unfinished run, and finish the runs whose time is up."""
        seconds = self._switches.run_seconds
        for each in self.requested:
            run = each.run
            if run.resource["state"] not in ("QUEUED", "RUNNING") or now <= each.time:
                continue
            if now >= each.time + seconds:
                self._runs.finish(run, each.results, "COMPLETED", each.time + seconds)
            else:
                done = int(len(each.results) * (now - each.time) / seconds)
                progress = {"totalCount": len(each.results)}
                if done:  # Google omits a count of zero
                    progress["completedCount"] = done
                run.resource = run.resource | {"state": "RUNNING", "progress": progress}
