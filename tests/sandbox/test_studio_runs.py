from bridge.sandbox.assistant import Plan, Script
from bridge.sandbox.base.discovery import schemas
from tests.sandbox.drivers import APP, CAPABLE, Studio

RESULTS = {"In time": True, "Too late": False, "Broken": None}


def test_a_run_ends_with_a_summary_of_each_test():
    client = Studio()
    client.studio.seed({"name": f"{APP}/evaluations/late", "displayName": "Too late"})
    started = client.studio.start_run(APP, by="sam@example.com")
    assert client.call("GET", started.name).body["state"] == "RUNNING"
    client.studio.finish_run(APP, RESULTS)
    [run] = client.listed("evaluationRuns")
    schemas("ces.v1beta").check("EvaluationRun", run)
    assert run == client.call("GET", started.name).body
    assert (run["state"], run["initiatedBy"]) == ("COMPLETED", "sam@example.com")
    counts = {"passedCount": 1, "failedCount": 1, "errorCount": 1}
    assert run["progress"] == {"totalCount": 3, "completedCount": 2, **counts}
    assert run["evaluationRunSummaries"][f"{APP}/evaluations/late"] == {"failedCount": 1}
    titles = [client.call("GET", name).body["displayName"] for name in run["evaluationRunSummaries"]]
    assert titles == list(RESULTS)
    assert len(client.listed("evaluations")) == 3
    assert [entry["resourceType"] for entry in client.listed()] == ["EvaluationRun"]


def test_the_run_that_was_updated_last_comes_first():
    client = Studio(page_size=1)
    slow = client.studio.start_run(APP, ago=60)
    quick = client.studio.finish_run(APP, RESULTS, run=client.studio.start_run(APP, ago=30), ago=20)
    client.studio.finish_run(APP, {}, state="ERROR")
    assert [run["name"] for run in client.listed("evaluationRuns")] == [slow.name, quick.name]
    assert client.listed("evaluationRuns", orderBy="create_time")[0]["name"] == quick.name


def test_summaries_may_be_keyed_otherwise_or_left_out_of_lists():
    client = Studio(summary_keys="displayName", summaries_in_list=False)
    name = client.studio.finish_run(APP, RESULTS).name
    assert "evaluationRunSummaries" not in client.listed("evaluationRuns")[0]
    assert client.call("GET", name).body["evaluationRunSummaries"].keys() == RESULTS.keys()
    client.studio.switches.may_read_runs = ()
    assert client.call("GET", name).status == client.call("GET", f"{APP}/evaluationRuns").status == 403


def test_a_scripts_run_is_listed_too():
    client = Studio(Script().operation(Plan.of({"In time": True, "Too late": False}, seconds=10)))
    client.read(client.ask(**CAPABLE))
    client.now += 10
    [run] = client.listed("evaluationRuns")
    assert (run["state"], run["initiatedBy"]) == ("COMPLETED", client.turn.caller)
    assert list(run["evaluationRunSummaries"].values()) == [{"passedCount": 1}, {"failedCount": 1}]
