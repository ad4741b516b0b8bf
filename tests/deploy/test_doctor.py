"""doctor, on set-ups that deploy made and a test then broke."""

import copy
import json
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bridge.base.runtime import Runtime
from bridge.cli.checkup.report import Report
from bridge.store.opening import open_database
from tests.deploy.cloud import ACCOUNT, APP, NUMBER, OPERATOR, PROJECT, RUN_URL

VIEWER = f"projects/{PROJECT}/roles/chatBridgeViewer"
SHELL = {"APP": APP, "PROJECT_NUMBER": NUMBER, "URL": RUN_URL, "ALLOW": OPERATOR}


def failures(outcome):
    return {line.split()[1]: line for line in outcome.text.splitlines() if line.startswith("FAIL")}


def test_a_fresh_deployment_is_healthy_and_stays_unchanged(terminal, platform):
    terminal.first_deploy(platform, "--role=admin")
    before, turns = copy.deepcopy(terminal.cloud), len(terminal.sandbox.assistant.turns)
    for way in ([platform], ["--service", "chat-bridge" if platform == "cloud-run" else "default"]):
        outcome = terminal.run("doctor", *way)
        checks = "settings credentials secret database queue app assistant changelogs deployments undo forget"
        checks += " bucket people url chat"
        assert [line.split()[:2] for line in outcome.text.splitlines()] == [["ok", c] for c in checks.split()]
        assert outcome.status == 0
    assert terminal.cloud == before
    assert len(terminal.sandbox.assistant.turns) == turns


@pytest.mark.parametrize(
    ("role", "check"),
    [
        ("iam.serviceAccountTokenCreator", "credentials"),
        ("secretmanager.secretAccessor", "secret"),
        ("cloudsql.client", "database"),
        ("cloudtasks.enqueuer", "queue"),
        ("iam.serviceAccountUser", "queue"),
        ("serviceusage.serviceUsageConsumer", "assistant"),
        ("storage.objectCreator", "bucket"),
    ],
)
def test_a_missing_role_comes_with_the_command_that_mends_it(terminal, role, check):
    terminal.first_deploy("cloud-run")
    terminal.cloud.bindings = {each for each in terminal.cloud.bindings if each[2] != f"roles/{role}"}
    outcome = terminal.run("doctor", "cloud-run")
    assert outcome.status == 1
    terminal.mend(failures(outcome)[check].split("Fix: ")[1])
    assert terminal.run("doctor", "cloud-run").status == 0


def features(cloud):
    return cloud.chat_app["interactiveFeatureConfig"]


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lambda cloud: cloud.queues.clear(), "queue"),
        (lambda cloud: cloud.variables.pop("BRIDGE_TASKS_QUEUE"), "queue"),
        (lambda cloud: cloud.variables.pop("BRIDGE_DATABASE_URL"), "database"),
        (lambda cloud: cloud.run["chat-bridge"]["sockets"].clear(), "database"),
        (lambda cloud: cloud.buckets.clear(), "bucket"),
        (lambda cloud: cloud.roles[VIEWER].update(deleted=True), "app"),
        (
            lambda cloud: cloud.roles[VIEWER]["includedPermissions"].remove("ces.changelogs.list"),
            "changelogs",
        ),
        (
            lambda cloud: cloud.roles[VIEWER]["includedPermissions"].remove("ces.deployments.list"),
            "deployments",
        ),
        (lambda cloud: cloud.variables.update(DEPLOYED_ROLE="roles/ces.admin"), "undo"),
        (lambda cloud: cloud.variables.update(BRIDGE_READ_THREADS="maybe"), "settings"),
        (lambda cloud: cloud.variables.update(BRIDGE_STREAMS="maybe"), "settings"),
        (lambda cloud: cloud.variables.update(BRIDGE_STREMS="off"), "settings"),
        (lambda cloud: cloud.run["chat-bridge"].update(ready=False), "settings"),
        (lambda cloud: cloud.variables.update(BRIDGE_PROJECT_NUMBER="42"), "chat"),
        (lambda cloud: setattr(cloud, "chat_app", None), "chat"),
        (lambda cloud: cloud.chat_app.update(state="DISABLED"), "chat"),
        (lambda cloud: features(cloud)["appCommands"].pop(), "chat"),
        (lambda cloud: features(cloud).update(connectionConfig={}), "chat"),
    ],
)
def test_what_deploy_can_put_back_comes_with_its_command(terminal, damage, check):
    terminal.first_deploy("cloud-run")
    damage(terminal.cloud)
    fix = failures(terminal.run("doctor", "cloud-run"))[check].split("Fix: chat-bridge deploy ")[1]
    terminal.deploy(*shlex.split(fix))
    assert failures(terminal.run("doctor", "cloud-run")) == {}


@pytest.mark.parametrize(
    ("damage", "check", "said"),
    [
        (lambda cloud: cloud.queues["chat-bridge"].update(state="PAUSED"), "queue", "queues resume"),
        (lambda c: c.sql["chat-bridge"]["settings"].update(activationPolicy="NEVER"), "database", "=always"),
        (lambda c: c.run["chat-bridge"].update(no_invoker_iam_check=False), "url", "--no-invoker-iam-check"),
    ],
)
def test_other_damage_is_named(terminal, damage, check, said):
    terminal.first_deploy("cloud-run")
    damage(terminal.cloud)
    found = failures(terminal.run("doctor", "cloud-run"))
    assert list(found) == [check]
    assert said in found[check]


def lines_of(terminal, check):
    lines = terminal.run("doctor", "cloud-run").text.splitlines()
    return [" ".join(line.split()) for line in lines if line.split()[1:2] == [check]]


def test_the_right_to_patch_is_told_without_a_write_and_with_its_role(terminal):
    terminal.first_deploy("cloud-run", "--role=agentEditor")
    methods = []
    terminal.sandbox.before_reply = lambda r: r.path.startswith("/v1beta/") and methods.append(r.method)
    [line] = lines_of(terminal, "undo")
    assert set(methods) == {"GET"}
    assert re.match(r"skip .* apps \(roles/ces.appEditor\), tools \(roles/ces.toolsEditor\)", line)
    assert "agents (" not in line


def test_a_read_only_app_that_the_bridge_could_write_to_is_a_failure(terminal):
    terminal.first_deploy("cloud-run", "--app", f"{APP}-test", "--role=admin", "--rule=support=read-only")
    assert [line.split()[0] for line in lines_of(terminal, "undo")] == ["ok", "ok"]
    terminal.cloud.bindings.add((f"project/{PROJECT}", f"serviceAccount:{ACCOUNT}", "roles/ces.admin"))
    assert [line.split()[0] for line in lines_of(terminal, "undo")] == ["FAIL", "ok"]


@pytest.mark.parametrize(
    ("check", "role", "permission"),
    [
        ("release", "chatBridgeRelease", "ces.deployments.update"),
        ("try", "chatBridgeTry", "ces.sessions.runSession"),
    ],
)
def test_a_features_rights_are_checked_although_they_are_limited_to_one_app(
    terminal, check, role, permission
):
    terminal.first_deploy("cloud-run", "--app", f"{APP}-test", f"--{check}=support")
    assert [line.split()[0] for line in lines_of(terminal, check)] == ["ok"]
    terminal.cloud.roles[f"projects/{PROJECT}/roles/{role}"]["includedPermissions"].remove(permission)
    line = failures(terminal.run("doctor", "cloud-run"))[check]
    assert f"lacks {permission}." in line
    terminal.deploy(*shlex.split(line.split("Fix: chat-bridge deploy ")[1]))
    assert failures(terminal.run("doctor", "cloud-run")) == {}


def test_a_release_role_on_another_app_or_a_deleted_one_does_not_count(terminal):
    terminal.first_deploy("cloud-run", "--app", f"{APP}-test", "--release=support")
    terminal.cloud.variables["BRIDGE_RELEASE"] = "support,support-test"
    assert [line.split()[0] for line in lines_of(terminal, "release")] == ["ok", "FAIL"]
    terminal.cloud.roles[f"projects/{PROJECT}/roles/chatBridgeRelease"]["deleted"] = True
    assert [line.split()[0] for line in lines_of(terminal, "release")] == ["FAIL", "FAIL"]


def test_rights_behind_someone_elses_condition_are_not_called_missing(terminal):
    terminal.first_deploy("cloud-run")
    terminal.cloud.variables["BRIDGE_RELEASE"] = "support"
    binding = (f"project/{PROJECT}", f"serviceAccount:{ACCOUNT}", "roles/ces.admin")
    terminal.cloud.conditional.add((*binding, "theirs", f'resource.name.startsWith("{APP}")'))
    assert [line.split()[0] for line in lines_of(terminal, "release")] == ["skip"]


@pytest.mark.parametrize("refusal", ["unsupported", "unknown"])
def test_it_says_when_the_bridge_cannot_delete_sessions(terminal, refusal):
    terminal.cloud.unsupported.add("ces.assistantSessions.delete")
    getattr(terminal.cloud, refusal).add("ces.assistantSessions.delete")
    terminal.first_deploy("cloud-run")
    [line] = lines_of(terminal, "forget")
    assert line.startswith("skip")
    assert "may be unable to delete the assistant's copy" in line


def test_each_apps_bucket_is_checked_and_a_name_is_read_as_the_bridge_reads_it(terminal):
    terminal.first_deploy("cloud-run", "--app", APP.replace("/us/", "/eu/"))
    del terminal.cloud.buckets[f"{PROJECT}-agent-assist-artifacts-eu"]
    assert [line.split()[0] for line in lines_of(terminal, "bucket")] == ["FAIL", "ok"]
    terminal.cloud.variables["BRIDGE_BUCKET"] = f" 'GS://{PROJECT.upper()}-agent-assist-artifacts-US/'"
    assert [line.split()[0] for line in lines_of(terminal, "bucket")] == ["ok"]


def test_a_configuration_that_cannot_be_read_is_not_a_failure(terminal):
    terminal.first_deploy("cloud-run")
    terminal.apis.refuse["read_config"] = 403
    outcome = terminal.run("doctor", "cloud-run")
    assert outcome.status == 0
    assert re.search(rf"^skip +chat .*{RUN_URL}$", outcome.text, re.MULTILINE)


def test_with_sign_in_it_says_how_to_make_the_client(terminal):
    terminal.first_deploy(
        "cloud-run", "--identity=user", "--oauth-client-id=1.apps.googleusercontent.com", typed="s"
    )
    outcome = terminal.run("doctor", "cloud-run")
    assert failures(outcome) == {}
    for words in (
        "You can read",
        "Web application",
        f"{RUN_URL}oauth/callback",
        "auth/cloud-platform",
    ):
        assert words in outcome.text


def test_a_postgresql_that_is_down_is_named_without_its_password(terminal, monkeypatch, tmp_path):
    url = f"postgresql://me:hunter2pw@/bridge?host={tmp_path}"  # a folder with no socket in it
    for name, value in (SHELL | {"DATABASE_URL": url}).items():
        monkeypatch.setenv(f"BRIDGE_{name}", value)
    outcome = terminal.run("doctor")
    assert "correct BRIDGE_DATABASE_URL" in failures(outcome)["database"]
    assert "hunter2pw" not in outcome.text


def test_nothing_to_examine(terminal):
    assert "doctor cloud-run" in failures(terminal.run("doctor"))["settings"]
    assert "run chat-bridge deploy first" in terminal.run("doctor", "app-engine").text
    assert "is not a space" in terminal.run("doctor", "--live", "my room").text


def test_this_shells_settings_and_its_sqlite_file(terminal, monkeypatch, tmp_path):
    Path("key.json").write_text(json.dumps(terminal.sandbox.tokens.service_account()))
    for name, value in SHELL.items():
        monkeypatch.setenv(f"BRIDGE_{name}", value)
    (tmp_path / "bin/gcloud").unlink()
    assert "credentials" in failures(terminal.run("doctor"))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "key.json")
    outcome = terminal.run("doctor")
    assert failures(outcome).keys() == {"app", "assistant", "changelogs", "deployments", "bucket"}
    assert "will be created" in outcome.text
    assert not Path("chat-bridge.db").exists()

    open_database("sqlite:///chat-bridge.db", Runtime())
    files = set(tmp_path.iterdir())
    assert "is up to date" in terminal.run("doctor").text
    assert set(tmp_path.iterdir()) == files
    with closing(sqlite3.connect("chat-bridge.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = 'later'")
    assert "upgrade chat-bridge" in failures(terminal.run("doctor"))["database"]


def test_a_report_drops_what_googles_errors_quote():
    report = Report(["shop"])
    report.note(
        "Q", "a@b.com | denied on projects/p1/locations/us in shop (123456789), see https://x.test/?p=1"
    )
    row = report.markdown().splitlines()[-1]
    assert row == "| Q | EMAIL / denied on projects/ID/locations/us in ID (ID), see URL |"
