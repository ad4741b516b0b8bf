"""--alerts, and the bridge's real log lines against its filters."""

import copy
import re

import pytest

from bridge.sandbox.assistant import Script
from bridge.turn.manuscript import Manuscript
from tests.deploy.cloud import APP, PROJECT
from tests.deploy.fake_monitoring import fired_by, log_entry, of_kind, recorded_by
from tests.simulation.world import World

RESOURCES = {
    "cloud-run": {"resource.type": "cloud_run_revision", "resource.labels.service_name": "chat-bridge"},
    "app-engine": {"resource.type": "gae_app", "resource.labels.module_id": "default"},
}


@pytest.fixture
def entries_of(platform, logs):
    """Runs one turn on a real bridge, and returns its log as Cloud Logging would hold it."""

    def run(script, *, chat_fails=(), assistant_fails=(), resource=RESOURCES[platform]):
        """Each failure is a method, a status and how many times."""
        seen = len(logs())
        with World() as world:
            for method, status, times in chat_fails:
                world.chat.fail_next(method, status, times=times)
            for method, status, times in assistant_fails:
                world.assistant.fail_next(method, status, times=times)
            world.ask(script)
            world.settle(step=5)
        return [log_entry(resource, line) for line in logs()[seen:]]

    return run


def told(cloud):
    """Return the addresses that each policy alerts."""
    return [
        sorted(cloud.monitoring[name]["labels"]["email_address"] for name in policy["notificationChannels"])
        for policy in of_kind(cloud, "alertPolicies")
    ]


def test_an_uptime_check_and_three_alerts_that_say_what_to_do(terminal, platform):
    terminal.first_deploy(platform, "--alerts", "Ops <OPS@example.com>; group:sre@example.com")
    cloud = terminal.cloud
    [check] = of_kind(cloud, "uptimeCheckConfigs")
    watched = f"https://{check['monitoredResource']['labels']['host']}{check['httpCheck']['path']}"
    assert watched == f"{cloud.variables['BRIDGE_URL']}health"
    down, failed, bug = of_kind(cloud, "alertPolicies")
    assert (
        f'check_id="{check["name"].split("/")[-1]}"' in down["conditions"][0]["conditionThreshold"]["filter"]
    )
    for policy in (down, failed):
        assert f"chat-bridge doctor {platform} --project {PROJECT}" in policy["documentation"]["content"]
    assert "roll back" in bug["documentation"]["content"]
    assert told(cloud) == [["ops@example.com", "sre@example.com"]] * 3


def test_failed_and_undelivered_turns_and_bugs_fire_them(terminal, platform, entries_of, monkeypatch):
    terminal.first_deploy(platform, "--alerts=ops@example.com")

    def fired(script, **options):
        return {name for entry in entries_of(script, **options) for name in fired_by(terminal.cloud, entry)}

    refusals = [("messages.create", 403, 100), ("streams.create", 403, 100)]
    assert fired(Script().say("Fine.")) == set()
    assert fired(Script().fail(7)) == {"chat-bridge failed to answer"}
    assert fired(Script().say("Lost."), chat_fails=refusals) == {"chat-bridge failed to answer"}
    assert fired(Script().fail(7), resource=dict.fromkeys(RESOURCES[platform], "another")) == set()
    monkeypatch.setattr(Manuscript, "extend", lambda self, text: int(text))
    assert "chat-bridge hit a bug" in fired(Script().say("Oops."))


def test_the_metrics_record_what_the_bridge_really_logs(terminal, platform, entries_of):
    terminal.first_deploy(platform, "--alerts=ops@example.com")

    def recorded(script, **options):
        entries = entries_of(script, **options)
        names = [metric["name"] for metric in of_kind(terminal.cloud, "metrics")]
        return {name: points for name in names if (points := recorded_by(terminal.cloud, name, entries))}

    assert recorded(Script().wait(7).say("Fine.")) == {
        "chat_bridge_turns": [{"outcome": "answered"}],
        "chat_bridge_first_text_seconds": [{"value": pytest.approx(7.5, abs=0.6)}],
    }
    assert recorded(Script().fail(7)) == {"chat_bridge_turns": [{"outcome": "failed"}]}
    assert recorded(Script().say("Fine."), resource=dict.fromkeys(RESOURCES[platform], "another")) == {}

    no_streams = recorded(Script().say("Fine."), chat_fails=[("streams.create", 403, 100)])
    assert len(no_streams["chat_bridge_fallbacks"]) == 1
    assert "chat_bridge_rate_limits" not in no_streams

    busy_chat = recorded(Script().say("Fine."), chat_fails=[("streams.create", 429, 2)])
    assert busy_chat["chat_bridge_rate_limits"] == [{"event": "write_failed"}] * 2
    busy_assistant = recorded(Script().say("Fine."), assistant_fails=[("stream", 429, 1)])
    assert busy_assistant["chat_bridge_rate_limits"] == [{"event": "assistant_trouble"}]
    assert recorded(Script().fail(8))["chat_bridge_rate_limits"] == [{"event": "assistant_trouble"}]


def test_the_dashboard_draws_each_metric_by_labels_that_it_has(terminal, platform):
    terminal.first_deploy(platform, "--alerts=ops@example.com")
    metrics = [metric["metricDescriptor"] for metric in of_kind(terminal.cloud, "metrics")]
    metrics = {descriptor["type"]: descriptor for descriptor in metrics}
    [dashboard] = of_kind(terminal.cloud, "dashboards")
    drawn = set()
    for widget in dashboard["gridLayout"]["widgets"]:
        for data_set in widget["xyChart"]["dataSets"]:
            query = data_set["timeSeriesQuery"]["timeSeriesFilter"]
            terms = dict(re.findall(r'([\w.]+)="([^"]*)"', query["filter"]))
            assert terms["resource.type"] == RESOURCES[platform]["resource.type"]
            metric, aggregation = metrics[terms["metric.type"]], query["aggregation"]
            labels = [f'metric.label."{label["key"]}"' for label in metric.get("labels", [])]
            assert aggregation.get("groupByFields", []) == labels
            is_percentile = "PERCENTILE" in aggregation["crossSeriesReducer"]
            assert is_percentile == (metric["valueType"] == "DISTRIBUTION")
            drawn.add(terms["metric.type"])
    assert len(drawn) == len(metrics) == 4


def test_an_outdated_metric_is_updated_and_a_missing_dashboard_is_added(terminal):
    cloud = terminal.cloud
    terminal.first_deploy("cloud-run", "--alerts=ops@example.com")
    metrics, policies = copy.deepcopy(of_kind(cloud, "metrics")), of_kind(cloud, "alertPolicies")
    of_kind(cloud, "metrics")[0]["filter"] = "severity>=ERROR"
    del cloud.monitoring[of_kind(cloud, "dashboards")[0]["name"]]
    terminal.deploy("cloud-run", "--alerts=ops@example.com")
    assert of_kind(cloud, "metrics") == metrics
    assert len(of_kind(cloud, "dashboards")) == 1
    assert of_kind(cloud, "alertPolicies") == policies


def test_they_are_kept_replaced_and_removed_and_those_of_others_stay(terminal):
    cloud = terminal.cloud
    terminal.first_deploy("cloud-run", "--alerts=ops@example.com,kim@example.com")
    before = copy.deepcopy(cloud.monitoring)
    for again in ([], ["--alerts=kim@example.com", "--alerts=ops@example.com"]):
        assert "Nothing to change" in terminal.deploy("cloud-run", *again).text
    assert cloud.monitoring == before
    terminal.deploy("cloud-run", "--alerts=ops@example.com")
    [channel] = of_kind(cloud, "notificationChannels")
    assert told(cloud) == [["ops@example.com"]] * 3
    theirs = f"projects/{PROJECT}/alertPolicies/theirs"
    cloud.monitoring[theirs] = {"name": theirs, "notificationChannels": [channel["name"]]}
    their_metric, their_dashboard = f"projects/{PROJECT}/metrics/errors", f"projects/{PROJECT}/dashboards/own"
    cloud.monitoring[their_metric] = {"name": "errors"}
    cloud.monitoring[their_dashboard] = {"name": their_dashboard}
    terminal.deploy("cloud-run", "--alerts=none")
    assert cloud.monitoring.keys() == {theirs, channel["name"], their_metric, their_dashboard}


def test_the_right_to_make_them_is_checked_first_and_a_failure_is_resumed(terminal):
    terminal.cloud.lacks.add((PROJECT, "logging.notificationRules.create"))
    assert "roles/logging.configWriter" in terminal.refusal("cloud-run", "--alerts=ops@example.com")
    terminal.apis.refuse["test_project"] = 503  # so that it is found out half-way
    assert terminal.run("deploy", "cloud-run", "--yes", "--app", APP, "--alerts=ops@example.com").status == 1
    terminal.cloud.lacks.clear()
    terminal.deploy("cloud-run", "--alerts=ops@example.com")
    # A channel, a check, three policies, four metrics and a dashboard, each only once.
    assert len(terminal.cloud.monitoring) == 10
