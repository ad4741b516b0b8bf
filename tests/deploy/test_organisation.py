"""What an organisation puts in a deploy's way, and how long Google takes to catch up."""

import re
import subprocess
import sys

import pytest

from bridge.cli.checkup import database
from bridge.cli.deploying import gcloud, waiting
from tests.deploy.cloud import ACCOUNT, APP, OPERATOR, OTHER_PROJECT, PRIVATE_ADDRESS, PROJECT, Cloud
from tests.deploy.fake_iam import TAKES

NETWORK = f"projects/{PROJECT}/global/networks/main"
SUBNET = f"projects/{PROJECT}/regions/us-central1/subnetworks/apps"
PRIVATE = ("--network=main", "--subnet=apps")


def obstacles(said):
    return re.split(r"^  \d+\. ", said, flags=re.MULTILINE)[1:]


def test_every_obstacle_is_listed_at_once_with_who_can_lift_it(terminal):
    cloud, terminal.gcloud.release = terminal.cloud, "510.0.0"
    cloud.billing = False
    cloud.policies = {"sql.restrictPublicIp": True, "run.allowedIngress": {"allowedValues": ["internal"]}}
    cloud.lacks = {(PROJECT, "cloudsql.instances.create")}
    cloud.lacks |= {(OTHER_PROJECT, f"resourcemanager.projects.{verb}IamPolicy") for verb in ("get", "set")}
    found = obstacles(terminal.refusal("cloud-run", "--app", f"projects/{OTHER_PROJECT}/locations/us/apps/b"))
    expected = [
        "511 or later. You can run gcloud components update",
        "no open billing account. Someone with roles/billing.user",
        "sql.restrictPublicIp .* --network and --subnet.* Organization Policy Administrator",
        f"may not read .* {OTHER_PROJECT}. An Owner",
        "run.allowedIngress .* app-engine.* Organization Policy Administrator",
        f"cloudsql.instances.create on {PROJECT}. An Owner .*user:{OPERATOR} --role=roles/cloudsql.admin",
        f"setIamPolicy on {OTHER_PROJECT}. An Owner .* --role=roles/resourcemanager.projectIamAdmin",
    ]
    for pattern, obstacle in zip(expected, found, strict=True):
        assert re.search(pattern, obstacle)
    assert terminal.gcloud.changes == []


def test_each_permission_that_a_first_deploy_takes_is_asked_about_before_it(terminal, platform):
    terminal.first_deploy(platform)
    taken = {permission for command in terminal.gcloud.changes for permission in TAKES.get(command, [])}
    assert len(taken) > 15
    terminal.use(Cloud(lacks={(PROJECT, permission) for permission in taken}))
    said = terminal.refusal(platform)
    assert [permission for permission in taken if permission not in said] == []
    assert terminal.gcloud.changes == []


def test_a_later_run_asks_only_for_what_its_steps_take(terminal):
    terminal.first_deploy("cloud-run")
    creating = ("serviceusage.services.enable", "cloudsql.instances.create", "iam.roles.create")
    terminal.cloud.lacks = {(PROJECT, permission) for permission in creating}
    terminal.deploy("cloud-run", "--allow=example.com")


def test_a_check_that_cannot_be_made_is_said_and_stops_nothing(terminal):
    terminal.apis.refuse["test_project"] = 403
    terminal.gcloud.fault = lambda call: (
        re.search("billing|org-pol", call.command) and ("PERMISSION_DENIED", False)
    )
    outcome = terminal.first_deploy("cloud-run")
    assert outcome.text.count("Not checked: ") == 3
    assert terminal.slept < 60


@pytest.mark.parametrize(
    ("constraint", "policy"),
    [
        ("iam.disableServiceAccountCreation", True),
        ("iam.managed.disableServiceAccountCreation", True),
        ("run.managed.requireInvokerIam", True),
        ("sql.managed.restrictPublicIp", True),
        ("gcp.restrictServiceUsage", {"deniedValues": ["sqladmin.googleapis.com"]}),
        ("gcp.restrictNonCmekServices", {"deniedValues": ["secretmanager.googleapis.com"]}),
        ("gcp.resourceLocations", {"allowedValues": ["asia-east1"]}),
    ],
)
def test_a_policy_that_cannot_be_met_is_named(terminal, constraint, policy):
    terminal.cloud.policies[constraint] = policy
    assert f"policy {constraint} forbids" in obstacles(terminal.refusal("cloud-run"))[0]
    assert terminal.gcloud.changes in ([], ["services enable"])


@pytest.mark.parametrize(
    ("allowed", "region", "bucket"),
    [
        ("us us-central1 us-east1", "us-central1", "us"),
        ("europe-west1 us-east4 us-east4-a us-east4-locations", "us-east4", "us-east4"),
    ],
)
def test_a_policy_on_locations_is_met(terminal, platform, upgrade, allowed, region, bucket):
    cloud = terminal.cloud
    cloud.policies["gcp.resourceLocations"] = {"allowedValues": allowed.split()}
    assert "You can pass --region with one of" in terminal.refusal(platform, "--region=us-west1")
    terminal.first_deploy(platform)
    assert cloud.sql["chat-bridge"]["region"] == region
    assert [each["location"] for each in cloud.buckets.values()] == [bucket]
    upgrade(migrates=True)
    terminal.deploy(platform)
    assert len(cloud.backups) == 1


def test_a_group_of_locations_that_is_not_spelt_out_is_no_obstacle(terminal):
    terminal.cloud.policies["gcp.resourceLocations"] = {"allowedValues": ["in:us-locations"]}
    outcome = terminal.run("deploy", "cloud-run", "--app", APP, "--dry-run")
    assert outcome.status == 0
    assert "artifacts-us in us-central1" in outcome.text


def test_a_ban_on_public_addresses_is_met_over_a_network(terminal, upgrade, monkeypatch):
    cloud = terminal.cloud
    cloud.policies["sql.restrictPublicIp"] = True
    assert "are for Cloud Run" in terminal.refusal("app-engine", *PRIVATE)
    assert "Check --subnet" in terminal.refusal("cloud-run", *PRIVATE)
    cloud.networks[NETWORK] = {"peered": False, "subnets": {SUBNET: 28}}
    small, unpeered = obstacles(terminal.refusal("cloud-run", *PRIVATE))
    assert "/26 or larger" in small
    assert "gcloud services vpc-peerings connect" in unpeered
    cloud.networks[NETWORK] = {"peered": True, "subnets": {SUBNET: 26}}
    terminal.first_deploy("cloud-run", *PRIVATE)
    url = cloud.secret_at(cloud.variables["BRIDGE_DATABASE_URL"])
    assert url.endswith(f"@{PRIVATE_ADDRESS}/bridge?sslmode=require")
    for again in ([], ["--network", f"https://www.googleapis.com/compute/v1/{NETWORK}", "--subnet", SUBNET]):
        assert "Nothing to change" in terminal.deploy("cloud-run", *again).text
    monkeypatch.setattr(database, "engine_for", None)  # doctor must not dial that address
    assert terminal.run("doctor", "cloud-run").status == 0
    upgrade(migrates=True)
    terminal.deploy("cloud-run")
    assert len(cloud.backups) == 1


@pytest.mark.parametrize("joined_before", [False, True])
def test_a_database_that_lost_its_public_address_is_reached_over_a_shared_network(terminal, joined_before):
    network, subnet = (name.replace(PROJECT, OTHER_PROJECT) for name in (NETWORK, SUBNET))
    terminal.cloud.networks[network] = {"peered": True, "subnets": {subnet: 24}}
    join = ("cloud-run", "--network", network, "--subnet=apps")
    terminal.first_deploy("cloud-run")
    if joined_before:
        terminal.deploy(*join)
    instance = terminal.cloud.sql["chat-bridge"]
    instance["settings"]["ipConfiguration"] = {"ipv4Enabled": False, "privateNetwork": network}
    instance["ipAddresses"] = [{"type": "PRIVATE", "ipAddress": PRIVATE_ADDRESS}]
    assert joined_before or "--network and --subnet" in terminal.run("deploy", "cloud-run", "--yes").text
    assert "roles/compute.networkUser" in terminal.deploy(*join).text
    assert terminal.cloud.why_it_cannot_start(ACCOUNT, terminal.cloud.variables, network=network) == ""


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("account", "new accounts and roles"),
        ("binding", "new accounts and roles"),
        ("api", "its API is enabled"),
        ("sql", "Cloud SQL is busy"),
    ],
)
def test_google_is_waited_for(terminal, platform, kind, said):
    terminal.cloud.lag[kind] = 7 * 60
    terminal.cloud.groups["team@example.com"] = {ACCOUNT}
    outcome = terminal.first_deploy(platform, "--alerts=ops@example.com", "--allow=group:team@example.com")
    assert said in outcome.text
    assert terminal.cloud.chat_app


def test_an_image_waits_for_its_secret_with_no_build_to_pass_the_time(terminal):
    terminal.cloud.lag["binding"] = 120
    terminal.first_deploy("cloud-run", "--image=us-docker.pkg.dev/p/r/bridge:1")
    assert terminal.gcloud.changes.count("run deploy") > 1


@pytest.mark.parametrize(("seconds", "status"), [(120, 0), (3600, 1)])
def test_an_api_that_was_just_enabled_is_not_taken_for_a_refusal(terminal, seconds, status):
    terminal.first_deploy("cloud-run")
    terminal.cloud.lag["api"], terminal.cloud.chat_app = seconds, None
    terminal.cloud.made_at = {("api", "gsuiteaddons"): terminal.cloud.now}
    outcome = terminal.run("deploy", "cloud-run", "--yes")
    assert outcome.status == status
    assert bool(terminal.cloud.chat_app) == (not status)
    assert "by hand" not in outcome.text


def test_a_slow_database_shows_progress_and_is_not_waited_for_for_ever(terminal):
    terminal.gcloud.seconds_to_create_sql = 45 * 60
    outcome = terminal.run("deploy", "cloud-run", "--yes", "--app", APP)
    assert outcome.text.count("The instance is PENDING_CREATE. Waiting") >= 60
    assert outcome.status == 1
    assert "gcloud sql operations list" in outcome.text
    terminal.first_deploy("cloud-run")


def test_a_slow_command_shows_progress(terminal, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(gcloud, "subprocess", subprocess)
    monkeypatch.setattr(waiting, "QUIET_SECONDS", 0.01)
    (tmp_path / "bin/gcloud").write_text(f"#!{sys.executable}\nimport time\ntime.sleep(0.2)\n")
    gcloud.Gcloud().text("run", "deploy")
    assert "Still working" in capsys.readouterr().out
