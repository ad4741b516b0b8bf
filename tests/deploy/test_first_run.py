"""From an empty project to a registered app, and what stops that before harm is done."""

import copy
import json
import subprocess
import sys

import pytest
from cryptography.fernet import Fernet

from bridge.api import Command, Feature
from bridge.cli.deploying import gcloud
from bridge.cli.deploying.step import Problem
from bridge.sandbox.assistant import Script
from bridge.web import team_features
from bridge.web.core_feature import catalog_with
from tests.deploy.cloud import ACCOUNT, APP, NUMBER, OPERATOR, OTHER_PROJECT, PROJECT, RUN_URL, Cloud
from tests.deploy.fake_gcloud import application, run_service

BUCKET = f"{PROJECT}-agent-assist-artifacts-us"
CLIENT = "1-abc.apps.googleusercontent.com"
OTHER_CHAT_APP = {
    "displayName": "Lunch bot",
    "description": "Orders lunch",
    "interactiveFeatureConfig": {
        "allowlistedTestingPrincipals": ["cook@example.com"],
        "connectionConfig": {"httpEndpointConfig": {"commonUrl": "https://lunch.example.com/"}},
    },
}


def nowhere_visible(secret, terminal, outcome):
    arguments = [call.arguments for call in terminal.gcloud.calls]
    return secret not in repr([arguments, outcome.text, terminal.cloud.run, terminal.cloud.versions])


def test_one_command_ends_with_a_registered_app(terminal, platform):
    outcome = terminal.first_deploy(platform)
    cloud = terminal.cloud
    url = RUN_URL if platform == "cloud-run" else f"https://{PROJECT}.uc.r.appspot.com/"
    assert {name: value for name, value in cloud.variables.items() if name.startswith("BRIDGE_")} == {
        "BRIDGE_APP": APP,
        "BRIDGE_PROJECT_NUMBER": NUMBER,
        "BRIDGE_URL": url,
        "BRIDGE_ALLOW": OPERATOR,
        "BRIDGE_TASKS_QUEUE": f"projects/{PROJECT}/locations/us-central1/queues/chat-bridge",
        "BRIDGE_TASKS_ACCOUNT": ACCOUNT,
        "BRIDGE_DATABASE_URL": f"projects/{PROJECT}/secrets/chat-bridge-database/versions/1",
    }
    features = cloud.chat_app["interactiveFeatureConfig"]
    assert features["connectionConfig"] == {"httpEndpointConfig": {"commonUrl": url}}
    assert features["allowlistedTestingPrincipals"] == [OPERATOR]
    assert [(c["commandId"], c.get("command") or c["displayName"]) for c in features["appCommands"]] == [
        (command.id, command.name) for command in catalog_with().commands
    ]
    assert cloud.roles_of(ACCOUNT) == {
        (f"project/{PROJECT}", f"projects/{PROJECT}/roles/chatBridgeViewer"),
        (f"project/{PROJECT}", "roles/serviceusage.serviceUsageConsumer"),
        (f"project/{PROJECT}", f"projects/{PROJECT}/roles/chatBridgeSessions"),
        (f"project/{PROJECT}", "roles/cloudsql.client"),
        ("queue/chat-bridge", "roles/cloudtasks.enqueuer"),
        (f"account/{ACCOUNT}", "roles/iam.serviceAccountUser"),
        (f"bucket/{BUCKET}", "roles/storage.objectCreator"),
        (f"bucket/{BUCKET}", "roles/storage.objectViewer"),
        ("secret/chat-bridge-database", "roles/secretmanager.secretAccessor"),
    }
    assert cloud.sql["chat-bridge"]["settings"]["tier"] == "db-f1-micro"
    assert cloud.queues["chat-bridge"]["rateLimits"] == {"maxConcurrentDispatches": 180}
    assert nowhere_visible(cloud.sql["chat-bridge"]["users"]["bridge"], terminal, outcome)
    [turn] = [call for call in terminal.sandbox.assistant.calls if call.method == "stream"]
    assert turn.caller == ACCOUNT
    assert "clientCapabilities" not in turn.request.body
    assert not cloud.backups


@pytest.mark.parametrize(
    ("options", "typed", "status", "said"),
    [(["--dry-run"], "", 0, "dry run"), ([], "n\n", 1, "as you asked"), ([], "", 1, "Pass --yes")],
)
def test_the_plan_is_shown_and_nothing_changes_without_a_yes(
    terminal, platform, options, typed, status, said
):
    outcome = terminal.run("deploy", platform, "--app", APP, *options, typed=typed)
    assert outcome.status == status
    assert terminal.cloud == Cloud()
    for words in (
        said,
        "about $10 a month",
        f"Who can ask: {OPERATOR}",
        "Who can read",
        "such as evaluations",
    ):
        assert words in outcome.text


def test_a_yes_is_asked_for_once(terminal, platform):
    outcome = terminal.run("deploy", platform, "--app", APP, typed=" Yes\n")
    assert outcome.status == 0
    assert outcome.text.count("Go ahead?") == 1


@pytest.mark.parametrize(("switch", "value"), [("caller", "no_service_accounts"), ("app", "empty_turn")])
def test_a_refused_test_turn_costs_nothing_and_points_to_sign_in(terminal, platform, switch, value):
    setattr(terminal.sandbox.assistant.switches, switch, value)
    assert "--identity user" in terminal.refusal(platform)
    assert terminal.cloud.application is None


def test_a_first_turn_that_is_refused_in_its_stream_is_tried_again(terminal):
    terminal.sandbox.assistant.queue(Script().fail(7))
    terminal.first_deploy("cloud-run")
    assert len(terminal.sandbox.assistant.turns) == 2


def test_options_are_read_as_people_type_them(terminal):
    terminal.first_deploy("cloud-run", "--allow=alex@example.com,sam@example.com,example.org", "--role=admin")
    terminal.deploy(
        " Cloud_Run",
        *("--app", f'"https://ces.cloud.google.com/{APP}?panel=x"', "--project", " Sandbox-Project "),
        *("--allow", "Sam@Example.com; @example.org", "--allow", "'alex@example.com'"),
        *("--role", "Roles/CES.Admin", "--region", "US-Central", "--bucket", f"gs://{BUCKET}/"),
    )
    assert terminal.gcloud.changes == []


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--app", "support"], "--app: "),
        (["--allow", "everyone"], "--allow: "),
        (["--allow", ""], "--allow is empty"),
        (["--approvers", "sam@example.com"], "Add them to --allow"),
        (["--role", "owner"], "one or more of viewer"),
        (["--role", "editor"], "no CX Agent Studio role 'editor'"),
        (["--role", " "], "--role is empty"),
        (["--release", ""], "--release is empty"),
        (["--release", "shop"], "--release: 'shop' is not an app in --app"),
        (["--release=support", "--rule=support=read-only"], "both read-only and released"),
        (["--set", "BRIDGE_RELEASE=support"], "can't be given with --set"),
        (["--region", "us-central1-a"], "not a region"),
        (["--service", "my bridge"], "letters, digits and hyphens"),
        (["--project", "missing"], "does not have permission"),
        (["--project", ""], "it is empty"),
        (["--max-instances", "0"], "from 1 to"),
        (["--max-instances", "17"], "16 or fewer"),
        (["--set", "BRIDGE_STREAMS"], "NAME=VALUE"),
        (["--set", "BRIDGE_STREAMS=maybe"], "'auto' or 'off'"),
        (["--set", "BRIDGE_COLOUR=red"], "is not a setting"),
        (["--set", "BRIDGE_TOKEN_KEYS=k"], "can't be given with --set"),
        (["--set", "BRIDGE_TRY=support"], "can't be given with --set"),
        (["--rule", "support"], "--rule: 'support' is not APP=RULE"),
        (["--rule", "shop=read-only"], "'shop' is not an app in --app"),
        (["--rule", "support=second-person"], "needs someone in --approvers"),
        (["--rule", "support=read-only", "--rule", "support=approver"], "two rules"),
        (["--rule", " "], "--rule is empty"),
        (["--try", "Support Desk"], "--try: 'Desk' is not an app in --app"),
        (["--try", ""], "--try is empty"),
        (["--alerts", "example.com"], "takes email addresses"),
        (["--alerts", ""], "--alerts is empty"),
        (["--image", "chat bridge"], "not the address of an image"),
        (["--image", ""], "not the address of an image"),
        (["--network", "default"], "--network and --subnet together"),
        (["--network=n", "--subnet=projects/p/regions/us-east1/subnetworks/s"], "runs in us-central1"),
        (["--bucket", "my files"], "--bucket: 'my files' is not"),
        (["--conversations", "--identity=user"], "--conversations has no effect"),
        (["--name", "ab"], "3 to 25"),
        (["--database-url", "sqlite:///x.db"], "must be a PostgreSQL URL"),
        (["--database-url"], "Set BRIDGE_DATABASE_URL"),
        (["--identity", "user"], f"Authorized redirect URI: {RUN_URL}oauth/callback"),
        (["--oauth-client-id", CLIENT], "Add --identity user"),
    ],
)
def test_bad_options_name_their_fix(terminal, options, said):
    outcome = terminal.run("deploy", "cloud-run", "--yes", "--app", APP, *options)
    assert outcome.status != 0
    assert said in outcome.text
    assert terminal.cloud == Cloud()


@pytest.mark.parametrize(
    ("core", "said"),
    [
        ({}, "gcloud auth login"),
        ({"account": OPERATOR}, "Pass --project"),
        ({"account": "ci@p.iam.gserviceaccount.com", "project": PROJECT}, "Pass --allow"),
    ],
)
def test_what_gcloud_lacks_is_named(terminal, core, said):
    terminal.gcloud.config = {"core": core}
    assert said in terminal.run("deploy", "cloud-run", "--app", APP).text


def test_an_app_in_another_project_and_continent(terminal):
    terminal.deploy("cloud-run", "--app", f"projects/{OTHER_PROJECT}/locations/eu/apps/a")
    bucket = terminal.cloud.buckets[f"{OTHER_PROJECT}-agent-assist-artifacts-eu"]
    assert bucket["project"] == OTHER_PROJECT
    assert bucket["location"] == "eu"
    assert terminal.cloud.run["chat-bridge"]["region"] == "europe-west1"
    assert not terminal.cloud.permissions(ACCOUNT, APP)


def test_a_strangers_bucket_is_not_used(terminal):
    terminal.cloud.buckets[BUCKET] = {"project": "stranger"}
    outcome = terminal.run("deploy", "cloud-run", "--app", APP, "--yes")
    assert outcome.status == 1
    assert terminal.cloud.run == {}
    assert "--bucket" in outcome.text


def test_a_database_of_ones_own(terminal, platform):
    url = "postgresql://me:hunter2pw@db.example.com/bridge?sslmode=require"
    outcome = terminal.first_deploy(platform, "--database-url", typed=f"{url}\n")
    assert terminal.cloud.secret_at(terminal.cloud.variables["BRIDGE_DATABASE_URL"]) == url
    assert not terminal.cloud.sql
    assert nowhere_visible("hunter2pw", terminal, outcome)
    assert "shell's history" in terminal.deploy(platform, "--database-url", url).text
    assert terminal.gcloud.changes == []


def test_always_on_has_a_cpu_and_no_queue(terminal, platform):
    outcome = terminal.first_deploy(platform, "--always-on")
    cloud = terminal.cloud
    assert cloud.variables["BRIDGE_ALWAYS_ON"] == "true"
    assert cloud.queues == {}
    if platform == "cloud-run":
        assert cloud.run["chat-bridge"]["no_cpu_throttling"]
        assert cloud.run["chat-bridge"]["min"] == "1"
    else:
        assert cloud.versions["default"][0]["manual_scaling"] == {"instances": 1}
    assert f"about ${55 if platform == 'cloud-run' else 33} a month" in outcome.text


def test_sign_in_needs_no_role_on_the_assistant(terminal, platform):
    outcome = terminal.first_deploy(
        platform, "--identity=user", "--oauth-client-id", CLIENT, typed="GOCSPX-s\n"
    )
    cloud, variables = terminal.cloud, terminal.cloud.variables
    assert cloud.secret_at(variables["BRIDGE_OAUTH_CLIENT_SECRET"]) == "GOCSPX-s"
    key = cloud.secret_at(variables["BRIDGE_TOKEN_KEYS"])
    assert Fernet(key).encrypt(b"token")
    assert nowhere_visible("GOCSPX-s", terminal, outcome)
    assert nowhere_visible(key, terminal, outcome)
    assert not [role for _, role in cloud.roles_of(ACCOUNT) if "chatBridge" in role or "storage" in role]
    assert terminal.sandbox.assistant.calls == []
    assert f"{variables['BRIDGE_URL']}oauth/callback" in outcome.text
    assert "Nothing to change" in terminal.deploy(platform).text


def test_the_redirect_uri_follows_the_setting_that_moves_it(terminal):
    terminal.first_deploy("cloud-run", "--set=BRIDGE_CALLBACK_UNDER_PATH=yes")
    terminal.cloud.variables["BRIDGE_URL"] = url = "https://example.com/chat"
    sign_in = ("cloud-run", "--replace-chat-app", "--identity=user")
    assert f"URI: {url}/oauth/callback" in terminal.run("deploy", *sign_in).text
    assert (
        f"URI: {url}/oauth/callback" in terminal.deploy(*sign_in, "--oauth-client-id", CLIENT, typed="s").text
    )
    at_root = terminal.deploy("cloud-run", "--set=BRIDGE_CALLBACK_UNDER_PATH=").text
    assert "URI: https://example.com/oauth/callback" in at_root


def test_a_command_that_is_a_message_action_opens_a_dialog(terminal, monkeypatch):
    extra = Feature(commands=[Command(900, "Ask again", "About it", print)])
    monkeypatch.setattr(team_features, "catalog_with", lambda _features: catalog_with([extra]))
    terminal.first_deploy("cloud-run")
    assert terminal.cloud.chat_app["interactiveFeatureConfig"]["appCommands"][-1] == {
        "commandId": 900,
        "commandType": "MESSAGE_ACTION",
        "displayName": "Ask again",
        "description": "About it",
        "dialogEnabled": True,
    }
    assert "Nothing to change" in terminal.deploy("cloud-run").text
    terminal.apis.refuse["read_config"] = 403
    by_hand = " ".join(terminal.deploy("cloud-run").text.split())
    assert "Message action, id 900: Ask again About it (tick Open a dialog)" in by_hand


def test_reading_threads_comes_with_the_administrators_steps(terminal):
    scope = "auth/chat.app.messages.readonly"
    assert scope in terminal.first_deploy("cloud-run", "--read-threads").text
    assert terminal.cloud.variables["BRIDGE_READ_THREADS"] == "true"
    assert scope in terminal.run("doctor", "cloud-run").text
    assert scope not in terminal.deploy("cloud-run", "--no-read-threads").text
    assert "BRIDGE_READ_THREADS" not in terminal.cloud.variables


def test_another_chat_app_is_overwritten_only_when_asked(terminal, platform):
    terminal.cloud.chat_app = copy.deepcopy(OTHER_CHAT_APP)  # hidden at first behind a disabled API
    outcome = terminal.run("deploy", platform, "--app", APP, "--yes")
    assert "'Lunch bot'" in outcome.text
    assert terminal.cloud.chat_app == OTHER_CHAT_APP
    assert terminal.gcloud.changes == ["services enable"]
    terminal.first_deploy(platform, "--replace-chat-app")
    assert "cook@" not in json.dumps(terminal.cloud.chat_app)


@pytest.mark.parametrize("route", ["read_config", "write_config"])
def test_a_refused_registration_prints_the_console_values(terminal, route):
    terminal.apis.refuse[route] = 403
    outcome = terminal.first_deploy("cloud-run")
    assert terminal.cloud.chat_app is None
    lines = [" ".join(line.split()) for line in outcome.text.splitlines()]
    assert f"HTTP endpoint URL: {RUN_URL}" in lines
    assert f"Visibility: {OPERATOR}" in lines
    assert "Markup syntax: Markdown" in lines
    assert all(
        f"Slash command, id {c.id}: {c.name} {c.description}" in lines
        for c in catalog_with().commands
        if not c.is_action
    )


def test_an_existing_app_engine_service_is_left_alone(terminal):
    cloud = terminal.cloud
    cloud.application, cloud.versions = (
        application("europe-west"),
        {"default": [{"id": "v1", "runtime": "go122"}]},
    )
    assert (
        "--replace-service"
        in terminal.run("deploy", "app-engine", "--app", APP, "-y", "--service=default").text
    )
    terminal.first_deploy("app-engine")
    assert cloud.versions["default"] == [{"id": "v1", "runtime": "go122"}]
    assert cloud.variables["BRIDGE_URL"] == f"https://chat-bridge-dot-{PROJECT}.uc.r.appspot.com/"
    assert "/europe-west1/" in cloud.variables["BRIDGE_TASKS_QUEUE"]


def test_another_cloud_run_service_is_overwritten_only_when_asked(terminal):
    terminal.cloud.apis.add("run")
    terminal.cloud.run["chat-bridge"] = run_service("us-east1", {"SHOP": "1"})
    assert "--replace-service" in terminal.run("deploy", "cloud-run", "--app", APP, "--yes").text
    assert terminal.gcloud.changes == []
    assert "overwriting" in terminal.first_deploy("cloud-run", "--replace-service").text
    assert "SHOP" not in terminal.cloud.variables


def test_gcloud_is_run_without_a_shell_and_its_errors_hold_no_secret(terminal, tmp_path, monkeypatch):
    monkeypatch.setattr(gcloud, "subprocess", subprocess)
    program = tmp_path / "bin/gcloud"
    program.write_text(f"#!{sys.executable}\nimport sys\nsys.exit(repr(sys.argv[1:]) + sys.stdin.read())\n")
    runner = gcloud.Gcloud()
    runner.conceal("s3cret")
    with pytest.raises(Problem) as raised:
        runner.json("$(id) ;x", flags={"--password": "s3cret"})
    expected = "['$(id) ;x', '--flags-file=-', '--format=json', '--quiet']" + '{"--password": "***"}'
    assert str(raised.value).endswith(expected)
    program.unlink()
    assert "gcloud is not on the PATH" in terminal.run("deploy", "cloud-run").text
