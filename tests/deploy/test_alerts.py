"""--alerts, and the bridge's real log lines against its filters."""

import copy

from bridge.sandbox.assistant import Script
from bridge.turn.manuscript import Manuscript
from tests.deploy.cloud import APP, PROJECT
from tests.deploy.fake_monitoring import fired_by
from tests.simulation.world import World

RESOURCES = {
    "cloud-run": {"resource.type": "cloud_run_revision", "resource.labels.service_name": "chat-bridge"},
    "app-engine": {"resource.type": "gae_app", "resource.labels.module_id": "default"},
}


def of_kind(cloud, kind):
    return [each for name, each in cloud.monitoring.items() if f"/{kind}/" in name]


def told(cloud):
    """By each policy."""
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


def test_failed_and_undelivered_turns_and_bugs_fire_them(terminal, platform, logs, monkeypatch):
    terminal.first_deploy(platform, "--alerts=ops@example.com")

    def fired(script, *, chat_refuses=False, resource=RESOURCES[platform]):
        seen = len(logs())
        with World() as world:
            for method in ("messages.create", "streams.create") * chat_refuses:
                world.chat.fail_next(method, 403, times=100)
            world.ask(script)
            world.settle(step=5)
        return {name for line in logs()[seen:] for name in fired_by(terminal.cloud, resource, line)}

    assert fired(Script().say("Fine.")) == set()
    assert fired(Script().fail(7)) == {"chat-bridge failed to answer"}
    assert fired(Script().say("Lost."), chat_refuses=True) == {"chat-bridge failed to answer"}
    assert fired(Script().fail(7), resource=dict.fromkeys(RESOURCES[platform], "another")) == set()
    monkeypatch.setattr(Manuscript, "extend", lambda self, text: int(text))
    assert "chat-bridge hit a bug" in fired(Script().say("Oops."))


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
    terminal.deploy("cloud-run", "--alerts=none")
    assert cloud.monitoring.keys() == {theirs, channel["name"]}


def test_the_right_to_make_them_is_checked_first_and_a_failure_is_resumed(terminal):
    terminal.cloud.lacks.add((PROJECT, "logging.notificationRules.create"))
    assert "roles/logging.configWriter" in terminal.refusal("cloud-run", "--alerts=ops@example.com")
    terminal.apis.refuse["test_project"] = 503  # so that it is found out half-way
    assert terminal.run("deploy", "cloud-run", "--yes", "--app", APP, "--alerts=ops@example.com").status == 1
    terminal.cloud.lacks.clear()
    terminal.deploy("cloud-run", "--alerts=ops@example.com")
    assert len(terminal.cloud.monitoring) == 5
