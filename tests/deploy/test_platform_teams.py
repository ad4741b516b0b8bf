"""The register command, services that Terraform manages, and running from a pipeline."""

import copy
import shlex

import pytest

from bridge.web.core_feature import catalog_with
from tests.deploy.cloud import APP, NUMBER, OPERATOR, PROJECT, RUN_URL

MACHINES = [
    "ci@pipelines.iam.gserviceaccount.com",
    f"principal://iam.googleapis.com/projects/{NUMBER}/locations/global/workloadIdentityPools/ci/subject/repo:Acme/Bot",
]
LABELS = [{"goog-terraform-provisioned": "true"}, {"managed-by": "terraform"}]


def applied(terminal, labels=LABELS[0]):
    """Leaves what Terraform would: a labelled service with none of deploy's notes, and no Chat app."""
    people = ("--allow=alex@example.com,group:team@example.com,example.org", "--approvers=sam@example.org")
    terminal.cloud.groups["team@example.com"] = {f"chat-bridge@{PROJECT}.iam.gserviceaccount.com"}
    terminal.first_deploy("cloud-run", *people)
    cloud = terminal.cloud
    service = cloud.run["chat-bridge"]
    service["labels"] = labels
    service["env"] = {
        name: value for name, value in service["env"].items() if not name.startswith("DEPLOYED_")
    }
    cloud.chat_app = None
    return cloud


def features(cloud):
    return cloud.chat_app["interactiveFeatureConfig"]


def fixes(terminal):
    lines = terminal.run("doctor", "cloud-run").text.splitlines()
    return {line.split()[1]: line.partition("Fix: ")[2] for line in lines if line.startswith("FAIL")}


def test_register_configures_the_chat_app_and_changes_nothing_else(terminal):
    cloud = applied(terminal)
    before = copy.deepcopy(cloud)
    assert terminal.run("register", "--yes", "--name=Helper").status == 0
    assert terminal.gcloud.changes == []
    assert cloud.chat_app["displayName"] == "Helper"
    assert cloud.chat_app["markupSyntax"] == "MARKUP_SYNTAX_MARKDOWN"
    assert features(cloud)["connectionConfig"] == {"httpEndpointConfig": {"commonUrl": RUN_URL}}
    assert features(cloud)["allowlistedTestingPrincipals"] == [
        OPERATOR,
        "sam@example.org",
        "team@example.com",
    ]
    assert len(features(cloud)["appCommands"]) == len(catalog_with().commands)
    before.chat_app = cloud.chat_app
    assert cloud == before
    assert "Nothing to change" in terminal.run("register").text
    assert terminal.apis.writes == []


def test_register_writes_what_deploy_would(terminal, platform):
    terminal.first_deploy(platform, "--allow=example.com")
    by_deploy, terminal.cloud.chat_app = terminal.cloud.chat_app, None
    assert terminal.run("register", platform, typed="y\n").status == 0
    assert terminal.cloud.chat_app == by_deploy


@pytest.mark.parametrize(
    ("options", "typed", "status", "said"),
    [(["--dry-run"], "", 0, "dry run"), ([], "n\n", 1, "as you asked"), ([], None, 1, "Pass --yes")],
)
def test_register_shows_its_plan_and_needs_a_yes(terminal, options, typed, status, said):
    cloud = applied(terminal)
    outcome = terminal.run("register", *options, typed=typed)
    assert outcome.status == status
    assert said in outcome.text
    assert RUN_URL in outcome.text
    assert cloud.chat_app is None


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda cloud: cloud.run.clear(), "has no chat-bridge"),
        (
            lambda cloud: cloud.apis.remove("gsuiteaddons"),
            "gcloud services enable gsuiteaddons.googleapis.com",
        ),
        (lambda cloud: cloud.variables.pop("BRIDGE_URL"), "BRIDGE_URL is not set"),
        (lambda cloud: cloud.variables.update(BRIDGE_PROJECT_NUMBER="42"), f"must be {NUMBER}"),
        (lambda cloud: setattr(cloud, "chat_app", {"displayName": "Lunch bot"}), "--replace-chat-app"),
    ],
)
def test_register_names_what_is_in_its_way(terminal, damage, said):
    damage(cloud := applied(terminal))
    before = copy.deepcopy(cloud)
    outcome = terminal.run("register", "--yes")
    assert outcome.status == 1
    assert said in outcome.text
    assert cloud == before


def test_register_overwrites_another_chat_app_when_asked(terminal):
    cloud = applied(terminal)
    cloud.chat_app = {"displayName": "Lunch bot"}
    assert terminal.run("register", "--yes", "--replace-chat-app").status == 0
    assert cloud.chat_app["displayName"] == "CX Agent Studio"


@pytest.mark.parametrize("route", ["read_config", "write_config"])
def test_a_refused_register_fails_and_prints_the_consoles_values(terminal, route):
    applied(terminal)
    terminal.apis.refuse[route] = 403
    outcome = terminal.run("register", "--yes")
    assert outcome.status == 1
    assert f"HTTP endpoint URL: {RUN_URL}" in " ".join(outcome.text.split())


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize(
    "command",
    [["cloud-run"], ["cloud-run", "--replace-service"], ["cloud-run", "--service=second"], ["app-engine"]],
)
def test_deploy_leaves_a_project_alone_whose_bridge_terraform_manages(terminal, labels, command):
    before = copy.deepcopy(applied(terminal, labels))
    outcome = terminal.run("deploy", *command, "--app", APP, "--replace-chat-app", "--yes")
    assert outcome.status == 1
    assert "Terraform manages" in outcome.text
    assert terminal.cloud == before


def test_another_service_of_terraforms_is_never_replaced_and_is_otherwise_no_obstacle(terminal):
    cloud = applied(terminal)
    cloud.run["chat-bridge"]["env"] = {"SHOP": "1"}
    outcome = terminal.run("deploy", "cloud-run", "--app", APP, "--replace-service", "--yes")
    assert "Terraform manages" in outcome.text
    assert cloud.run["chat-bridge"]["env"] == {"SHOP": "1"}
    terminal.first_deploy("cloud-run", "--service=second")


def test_doctor_works_on_terraforms_service_and_never_advises_a_deploy(terminal):
    cloud = applied(terminal)
    [(check, fix)] = fixes(terminal).items()
    assert check == "chat"
    assert terminal.run(*shlex.split(fix.removeprefix("chat-bridge ")), "--yes").status == 0
    assert fixes(terminal) == {}

    cloud.buckets.clear()
    cloud.roles.clear()
    cloud.variables["BRIDGE_STREAMS"] = "maybe"
    cloud.bindings = {each for each in cloud.bindings if each[2] != "roles/cloudtasks.enqueuer"}
    found = fixes(terminal)
    assert found.keys() >= {"settings", "queue", "app", "bucket"}
    assert [fix for fix in found.values() if "terraform apply" not in fix] == []


@pytest.mark.parametrize("machine", MACHINES)
def test_a_pipeline_deploys_registers_and_checks_with_no_terminal(terminal, machine):
    terminal.sign_in_as(machine)
    assert "Pass --allow" in terminal.run("deploy", "cloud-run", "--app", APP, typed=None).text
    terminal.first_deploy("cloud-run", f"--allow={OPERATOR}", typed=None)
    assert features(terminal.cloud)["allowlistedTestingPrincipals"] == [OPERATOR]
    assert "Nothing to change" in terminal.deploy("cloud-run", typed=None).text
    terminal.cloud.chat_app = None
    assert terminal.run("register", "--yes", typed=None).status == 0
    assert terminal.run("doctor", "cloud-run", typed=None).status == 0


def test_a_pipeline_gives_secrets_in_its_environment(terminal, monkeypatch):
    terminal.sign_in_as(MACHINES[0])
    options = ("cloud-run", "--app", APP, "--allow=example.com", "--database-url", "--yes")
    assert "Set BRIDGE_DATABASE_URL" in terminal.run("deploy", *options, typed=None).text
    monkeypatch.setenv("BRIDGE_DATABASE_URL", url := "postgresql://u:p@db.example.com/d")
    assert terminal.run("deploy", *options, typed=None).status == 0
    assert terminal.cloud.secret_at(terminal.cloud.variables["BRIDGE_DATABASE_URL"]) == url


def test_if_only_a_person_may_register_the_pipeline_says_so(terminal):
    terminal.sign_in_as(MACHINES[0])
    terminal.apis.config_takes_machines = False
    outcome = terminal.first_deploy("cloud-run", f"--allow={OPERATOR}", typed=None)
    assert f"chat-bridge register --project {PROJECT}" in outcome.text
    terminal.sign_in_as(OPERATOR)
    assert terminal.run("register", "--yes").status == 0


def test_credentials_that_gcloud_has_only_as_a_file_come_with_the_way_to_sign_in(terminal):
    terminal.gcloud.config = {"core": {"project": PROJECT}, "auth": {"credential_file_override": "ci.json"}}
    assert "gcloud auth login --cred-file" in terminal.run("register").text
