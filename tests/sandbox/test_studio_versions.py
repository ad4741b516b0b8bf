import pytest

from bridge.sandbox.base.discovery import schemas
from tests.sandbox.drivers import AGENT, APP, Studio, error

DEPLOYMENT = f"{APP}/deployments/web"
TESTS = [f"{APP}/evaluations/{name}" for name in ("early", "late")]


def save(client, title="First"):
    return client.call("POST", f"{APP}/versions", {"displayName": title})


def run_on(client, version):
    client.studio.seed(*({"name": name, "displayName": name.rpartition("/")[2]} for name in TESTS))
    return client.call("POST", f"{APP}:runEvaluation", {"appVersion": version, "evaluations": TESTS})


def test_a_version_keeps_the_draft_as_it_was():
    client = Studio()
    name = save(client).body["name"]
    client.studio.edit(AGENT, {"instruction": "New"})
    version = client.call("GET", name).body
    schemas("ces.v1beta").check("AppVersion", version)
    assert [agent["instruction"] for agent in version["snapshot"]["agents"]] == ["Old"]
    assert "snapshot" not in client.call("GET", f"{APP}/versions").body["appVersions"][0]
    client.studio.switches.snapshots_in_list = True
    assert client.call("GET", f"{APP}/versions").body["appVersions"] == [version]


@pytest.mark.parametrize(("choice", "title"), [("earlier_version", "First"), ("new_version", "Second")])
def test_saving_an_unchanged_draft(choice, title):
    client = Studio(unchanged_draft=choice)
    save(client)
    assert save(client, "Second").body["displayName"] == title


@pytest.mark.parametrize("status", ["429", "400"])
def test_an_app_has_a_limit_of_versions(status):
    client = Studio(versions_per_app=1, too_many_versions=status)
    save(client)
    client.studio.edit(AGENT, {"instruction": "New"})
    assert save(client).status == int(status)


def test_a_deployment_takes_only_a_version_of_its_own_app():
    client = Studio()
    client.studio.seed({"name": DEPLOYMENT, "displayName": "Web"})
    assert client.patch(DEPLOYMENT, "appVersion", appVersion=f"{APP}2/versions/v").status == 400
    assert client.patch(DEPLOYMENT, "appVersion", appVersion=f"{APP}/versions/missing").status == 404
    assert client.patch(DEPLOYMENT, "appVersion", appVersion=save(client).body["name"]).status == 200


def test_a_run_examines_the_version_and_not_the_draft():
    client = Studio(run_seconds=10)
    client.studio.evaluating.examiner = lambda snapshot, title: snapshot["agents"][0]["instruction"] == "Old"
    version = save(client).body["name"]
    client.studio.edit(AGENT, {"instruction": "New"})
    name = run_on(client, version).body["metadata"]["evaluationRun"]
    assert client.call("GET", name).body["state"] == "QUEUED"
    client.now += 5
    assert client.call("GET", name).body["progress"] == {"totalCount": 2, "completedCount": 1}
    client.now += 5
    run = client.call("GET", name).body
    schemas("ces.v1beta").check("EvaluationRun", run)
    assert run["appVersion"] == version
    assert run["progress"]["passedCount"] == 2


def test_runs_have_a_quota():
    client = Studio(runs_per_ten_minutes=1)
    version = save(client).body["name"]
    run_on(client, version)
    assert error(run_on(client, version)) == (429, "RESOURCE_EXHAUSTED")
    client.now += 600
    assert run_on(client, version).status == 200
