import pytest

from bridge.sandbox.assistant import Plan, Script
from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.replaying.files import read_script
from tests.sandbox.drivers import CAPABLE, Assistant, text_of


def started(script=None, **switches):
    assistant = Assistant(script or Script().operation(Plan(seconds=50)), **switches)
    assistant.read(assistant.ask(**CAPABLE))
    return assistant, assistant.fake.operations[0]


def report(assistant, name, **fields):
    return text_of(assistant.send(operationCompletedEvent={"operationName": name, **fields}).poll())


def test_a_run_progresses_by_the_clock():
    assistant, operation = started()
    run = assistant.call("GET", operation.name).body["metadata"]["evaluationRun"]
    seen = []
    for wait in (0, 30, 20):
        assistant.now += wait
        body = assistant.call("GET", run).body
        schemas("ces.v1beta").check("EvaluationRun", body)
        done = assistant.call("GET", operation.name).body.get("done")
        seen.append((body["state"], body["progress"].get("completedCount"), done))
    assert seen == [("QUEUED", None, None), ("RUNNING", 3, None), ("COMPLETED", 5, True)]
    assert (body["progress"]["passedCount"], body["progress"]["failedCount"]) == (4, 1)


def test_a_test_can_move_an_operation_along():
    _, operation = started()
    operation.advance(3)
    assert operation.completed == 3
    assert operation.done is False
    operation.finish()
    assert operation.completed == 5
    assert operation.done is True


@pytest.mark.parametrize(
    ("ending", "code", "state"), [("failed", 13, "ERROR"), ("cancelled", 1, "CANCELLED")]
)
def test_an_operation_can_end_badly(ending, code, state):
    assistant, operation = started(Script().operation(Plan(seconds=0, ending=ending)))
    assert assistant.call("GET", operation.name).body["error"]["code"] == code
    assert assistant.call("GET", operation.run).body["state"] == state


@pytest.mark.parametrize(("switch", "at_end"), [("response", True), ("nowhere", False)])
def test_an_operation_may_name_its_run_late_or_never(switch, at_end):
    assistant, operation = started(run_named_in=switch)
    assert operation.run not in str(assistant.call("GET", operation.name).body)
    operation.finish()
    assert (operation.run in str(assistant.call("GET", operation.name).body)) is at_end


@pytest.mark.parametrize(("switch", "statuses"), [("403", [403, 403]), ("run_403", [200, 403])])
def test_polling_can_be_denied(switch, statuses):
    assistant, operation = started(poll=switch)
    assert [assistant.call("GET", name).status for name in (operation.name, operation.run)] == statuses
    assert assistant.fake.refusals == []


def test_an_unknown_operation_is_not_found():
    assert Assistant().call("GET", "projects/p/locations/us/operations/other").status == 404


def test_without_the_capability_nothing_is_left_pending():
    assistant = Assistant(Script().operation())
    assert "PENDING" not in str(assistant.ask().poll())
    assert assistant.fake.operations == []


def test_a_recorded_operation_can_be_polled(shared):
    assistant, operation = started(read_script(shared / "streams" / "lro_pending.json"))
    assert assistant.call("GET", operation.name).status == 200


@pytest.mark.parametrize(
    ("switch", "token", "repeat"), [("token_or_name", "b", True), ("token", "a", True), ("token", "b", False)]
)
def test_a_repeated_report_is_already_processed(switch, token, repeat):
    assistant, operation = started(repeated_report=switch)
    report(assistant, operation.name, deduplicationToken="a")
    reply = report(assistant, operation.name, deduplicationToken=token)
    assert ("has already been processed for this session" in reply) is repeat
    assert [each.repeat for each in operation.reports] == [False, repeat]
    assert assistant.fake.reports == operation.reports


@pytest.mark.parametrize(
    ("ending", "switch", "last"),
    [
        ("succeeded", "COMPLETED", "COMPLETED"),
        ("succeeded", "SUCCEEDED", "SUCCEEDED"),
        ("failed", "COMPLETED", "FAILED"),
    ],
)
def test_a_detached_job_writes_its_status_into_the_session(ending, switch, last):
    assistant, job = started(Script().detached_job(Plan(seconds=9, ending=ending)), job_success=switch)

    def statuses():
        chunks = [chunk for message in assistant.get().body["messages"] for chunk in message["chunks"]]
        values = [chunk["typedPayload"]["value"] for chunk in chunks if "typedPayload" in chunk]
        return [value["status"] for value in values if value["job_id"] == job.name]

    assert statuses() == ["RUNNING"]
    assistant.now += 9
    assert statuses() == ["RUNNING", last]
