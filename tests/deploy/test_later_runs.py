"""Running deploy again: to change something, to upgrade, or after a failure."""

import copy
import itertools

import pytest

from tests.deploy.cloud import ACCOUNT, APP, OPERATOR, Cloud

RELEASES = {"run deploy", "run services update", "app deploy"}


def visible_to(cloud):
    return cloud.chat_app["interactiveFeatureConfig"]["allowlistedTestingPrincipals"]


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--always-on", "--role=admin", "--region=asia-east1", "--max-instances=2", "--name=Ärger: {no}"],
        ["--allow=example.com", "--approvers=sam@example.com", "--bucket=my-files", "--max-instances=5"],
        ["--database-url=postgresql://u:p@db.example.com/d", "--set=BRIDGE_STREAMS=off"],
        ["--conversations", "--role=admin", "--rule=support=read-only", "--try=support", "--read-threads"],
    ],
)
def test_omitted_options_stay_as_deployed(terminal, platform, options):
    terminal.first_deploy(platform, *options)
    before = copy.deepcopy(terminal.cloud)
    terminal.gcloud.config["core"]["account"] = OPERATOR.upper()
    assert "Nothing to change" in terminal.deploy(platform).text
    assert terminal.cloud == before
    assert terminal.gcloud.changes == []
    assert terminal.apis.writes == []


def test_people_change_without_a_rebuild_and_changes_by_hand_stay(terminal):
    terminal.first_deploy("cloud-run", "--service=helper", "--allow=alex@example.com,kim@example.com")
    cloud = terminal.cloud
    cloud.variables["BRIDGE_STREAMS"] = "off"
    cloud.run["helper"] |= {"memory": "2Gi", "min": "1"}
    cloud.chat_app["displayName"] = "Renamed"
    visible_to(cloud)[:] = [
        f" {email}" for email in (*visible_to(cloud), "team@example.com")
    ]  # as Google may
    terminal.deploy("cloud-run", "--allow=alex@example.com,sam@example.com", "--approvers=sam@example.com")
    assert terminal.gcloud.changes == ["run services update"]
    assert terminal.apis.writes == [["interactiveFeatureConfig.allowlistedTestingPrincipals"]]
    assert visible_to(cloud) == [OPERATOR, "sam@example.com", "team@example.com"]
    assert cloud.variables["BRIDGE_APPROVERS"] == "sam@example.com"
    assert cloud.variables["BRIDGE_STREAMS"] == "off"
    assert cloud.run["helper"]["memory"] == "2Gi"
    assert cloud.chat_app["displayName"] == "Renamed"
    assert cloud.run["helper"]["min"] == "1"
    terminal.deploy("cloud-run", "--approvers=None")
    assert "BRIDGE_APPROVERS" not in cloud.variables


def test_more_instances_get_a_wider_queue_and_a_larger_database(terminal, platform):
    terminal.first_deploy(platform)
    terminal.deploy(platform, "--max-instances=4")
    assert terminal.cloud.queues["chat-bridge"]["rateLimits"] == {"maxConcurrentDispatches": 240}
    assert terminal.cloud.sql["chat-bridge"]["settings"]["tier"] == "db-g1-small"
    assert len(terminal.cloud.secrets["chat-bridge-database"]) == 1


def test_always_on_can_be_left_again(terminal, platform):
    terminal.first_deploy(platform, "--always-on")
    terminal.deploy(platform, "--no-always-on")
    assert "BRIDGE_ALWAYS_ON" not in terminal.cloud.variables
    assert terminal.cloud.variables["BRIDGE_TASKS_QUEUE"] == terminal.cloud.queues["chat-bridge"]["name"]
    assert "Nothing to change" in terminal.deploy(platform).text


def test_other_settings_are_set_and_unset(terminal, platform):
    terminal.first_deploy(platform, "--set", "bridge_external_spaces = 'spaces/A,spaces/B'")
    assert terminal.cloud.variables["BRIDGE_EXTERNAL_SPACES"] == "spaces/A,spaces/B"
    terminal.deploy(platform, "--set", "BRIDGE_EXTERNAL_SPACES=")
    assert "BRIDGE_EXTERNAL_SPACES" not in terminal.cloud.variables


def test_a_setting_that_was_spoilt_by_hand_is_mended_by_its_option(terminal):
    terminal.first_deploy("cloud-run", "--bucket=my-files")
    terminal.cloud.variables.update(BRIDGE_APP="support", BRIDGE_RULES="support", BRIDGE_TRY="shop")
    terminal.cloud.variables.update(BRIDGE_ALLOW="everyone", BRIDGE_RELEASE="shop")
    terminal.first_deploy(
        "cloud-run", "--rule=support=read-only", "--try=none", "--release=none", f"--allow={OPERATOR}"
    )
    assert terminal.run("doctor", "cloud-run").status == 0


@pytest.mark.parametrize("syntax", [{"markupSyntax": "MARKUP_SYNTAX_CHAT"}, {}])
def test_a_chat_app_that_is_not_set_to_markdown_is_named_and_put_back(terminal, syntax):
    terminal.first_deploy("cloud-run")
    del terminal.cloud.chat_app["markupSyntax"]
    terminal.cloud.chat_app |= syntax
    assert "is not set to Markdown" in terminal.run("doctor", "cloud-run").text
    assert "Update the Chat app: markupSyntax (to Markdown)" in terminal.deploy("cloud-run").text
    assert terminal.apis.writes == [["markupSyntax"]]
    assert "uses Markdown" in terminal.run("doctor", "cloud-run").text


def test_a_region_cannot_change(terminal, platform):
    terminal.first_deploy(platform)
    assert "can't move" in terminal.run("deploy", platform, "--yes", "--region=us-east1").text


@pytest.mark.parametrize("migrates", [False, True])
def test_an_upgrade_backs_up_before_a_migration(terminal, platform, upgrade, migrates):
    terminal.first_deploy(platform)
    upgrade(migrates=migrates)
    terminal.deploy(platform)
    release = ["run deploy"] if platform == "cloud-run" else ["app deploy", "app services set-traffic"]
    assert terminal.gcloud.changes == ["sql backups create"] * migrates + release


def test_a_failed_backup_stops_the_upgrade(terminal, upgrade):
    terminal.first_deploy("cloud-run")
    upgrade(migrates=True)
    terminal.gcloud.fault = lambda call: call.command == "sql backups create" and ("INTERNAL", False)
    assert terminal.run("deploy", "cloud-run", "--yes").status == 1
    assert not RELEASES & set(terminal.gcloud.changes)


def test_a_database_that_deploy_cannot_back_up_needs_the_administrators_word(terminal, upgrade):
    terminal.first_deploy("cloud-run", "--database-url=postgresql://u:p@db.example.com/d")
    upgrade(migrates=True)
    assert "--backed-up" in terminal.run("deploy", "cloud-run", "--yes").text
    assert terminal.gcloud.changes == []
    terminal.deploy("cloud-run", "--backed-up")


def test_a_rollback_needs_no_restore_and_no_backup(terminal):
    terminal.first_deploy("cloud-run")
    terminal.cloud.variables["DEPLOYED_SCHEMA"] = "0099"
    terminal.deploy("cloud-run")
    assert terminal.gcloud.changes == ["run services update"]


def test_requests_return_to_the_newest_revision_after_a_rollback(terminal):
    terminal.first_deploy("cloud-run")
    terminal.cloud.run["chat-bridge"]["pinned"] = True
    terminal.deploy("cloud-run")
    assert not terminal.cloud.run["chat-bridge"]["pinned"]


def test_a_revision_that_never_started_does_not_count_as_deployed(terminal):
    terminal.gcloud.code_crashes = True
    assert terminal.run("deploy", "cloud-run", "--yes", "--app", APP).status == 1
    terminal.gcloud.code_crashes = False
    terminal.deploy("cloud-run")
    assert terminal.cloud.run["chat-bridge"]["ready"]


def test_a_deleted_secret_gets_a_new_password(terminal):
    terminal.first_deploy("cloud-run")
    del terminal.cloud.secrets["chat-bridge-database"]
    terminal.deploy("cloud-run")
    assert "sql users set-password" in terminal.gcloud.changes
    assert "run services update" in terminal.gcloud.changes
    assert terminal.cloud.why_it_cannot_start(ACCOUNT, terminal.cloud.variables) == ""


@pytest.mark.parametrize("route", ["generate_token", "read_config", "write_config", "health"])
def test_it_resumes_after_a_failed_call(terminal, platform, route):
    terminal.apis.refuse[route] = 503
    assert terminal.run("deploy", platform, "--yes", "--app", APP).status == 1
    assert terminal.cloud.chat_app is None
    terminal.apis.refuse.clear()
    terminal.first_deploy(platform)
    assert len(terminal.cloud.builds) == 1
    assert visible_to(terminal.cloud) == [OPERATOR]


@pytest.mark.parametrize("applied", [False, True], ids=["refused", "reply-lost"])
def test_it_resumes_after_a_failure_at_each_step(terminal, platform, applied):
    def outcome_of(cloud):
        secrets = {name: len(versions) for name, versions in cloud.secrets.items()}
        return cloud.variables, cloud.bindings, cloud.queues, cloud.chat_app, secrets, len(cloud.builds)

    terminal.first_deploy(platform)
    expected, steps = outcome_of(terminal.cloud), terminal.gcloud.changes
    assert len(steps) > 20
    for failing, command in enumerate(steps):
        if platform == "app-engine" and not command.startswith(("app", "projects")):
            continue  # as on Cloud Run
        terminal.use(Cloud())
        count = itertools.count()
        terminal.gcloud.fault = lambda call, count=count, failing=failing: (
            call.changes and next(count) == failing and ("UNAVAILABLE", applied)
        )
        outcome = terminal.run("deploy", platform, "--yes", "--app", APP)
        assert outcome.status == 1
        assert terminal.gcloud.changes[-1] == command
        assert "run the same command" in outcome.text
        terminal.first_deploy(platform)
        assert outcome_of(terminal.cloud) == expected, command
        assert terminal.cloud.why_it_cannot_start(ACCOUNT, terminal.cloud.variables) == ""
