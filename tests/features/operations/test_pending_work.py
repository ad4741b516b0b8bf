"""Every shape in which work is announced, and every status of a detached job."""

import pytest

from bridge.assistant.pending import Pending, pending_in
from bridge.sandbox.assistant import Plan, Script
from bridge.sandbox.assistant.announcements import SHAPES
from tests.scenes import converse
from tests.simulation.world import APP

OPERATION = "projects/demo/locations/us/operations/op1"
RUN = f"{APP}/evaluationRuns/r1"


def report_of(world, script):
    converse(world, script.say("Started."))
    assert world.assistant.reports == []
    world.rest()
    [report] = world.assistant.reports
    return report.event


@pytest.mark.parametrize("shape", SHAPES)
def test_an_operation_in_any_shape_is_reported(world, shape):
    event = report_of(world, Script().operation(Plan(seconds=8), name=OPERATION, shape=shape))
    assert (event["operationName"], event["status"]) == (OPERATION, "SUCCEEDED")
    assert (event["operationType"], event["metadata"]["passed_count"]) == ("run_evaluation", 4)


@pytest.mark.parametrize("names", [{"runId": RUN}, {"operationName": OPERATION, "targetResourceName": RUN}])
def test_a_run_of_no_stated_type_is_an_evaluation(world, names):
    world.assistant.switches.run_named_in = "nowhere"
    event = report_of(world, Script().tool("run_kestrel_python", response={"status": "PENDING", **names}))
    assert (event["operationType"], event["targetResourceName"]) == ("run_evaluation", RUN)
    assert event["metadata"]["total_count"] == 5


@pytest.mark.parametrize("shape", ["recorded", "output_text", "stdout", "result_value"])
def test_a_job_in_any_shape_succeeds_with_its_memo(world, shape):
    event = report_of(world, Script().detached_job(Plan(seconds=8), shape=shape))
    assert (event["status"], event["targetResourceName"]) == (
        "SUCCEEDED",
        f"memos/{event['operationName']}.md",
    )


@pytest.mark.parametrize(
    ("switch", "value", "ending"),
    [
        *(("job_running", status, "succeeded") for status in ("IN_PROGRESS", "", None)),
        ("job_named_in", "display_name", "cancelled"),
        ("job_success", "SUCCEEDED", "succeeded"),
        ("job_failure", "ERROR", "failed"),
    ],
)
def test_only_a_final_status_ends_a_job(world, switch, value, ending):
    setattr(world.assistant.switches, switch, value)
    event = report_of(world, Script().detached_job(Plan(seconds=8, ending=ending)))
    assert event["status"] == ending.upper()


def test_work_that_a_script_repeats_is_followed_once():
    result = {
        "stdout": f'{{"cut": {{"status": "PENDING", "runId": "{RUN}"}}',
        "result": {"status": "PENDING", "operation": OPERATION},
        "rpc_calls": [{"tool": "run_evaluation", "status": "PENDING", "operation": OPERATION, "run_id": RUN}],
    }
    assert pending_in(result) == [Pending(OPERATION, "run_evaluation", RUN)]


@pytest.mark.parametrize(
    "result",
    [
        {"status": "PENDING", "name": "Order 7"},
        {"status": "COMPLETED", "job_id": "guddelon-1"},
        {"stdout": '{"PENDING":' * 20_000},
    ],
    ids=["an order", "a finished job", "endless nesting"],
)
def test_other_things_are_not_pending_work(result):
    assert pending_in(result) == []
