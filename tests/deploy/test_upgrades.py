"""From the released version and back, from one's own image, and with no request to a broken version."""

import json
import re
from pathlib import Path

import pytest

from bridge.cli.deploying.environment import settings_from
from tests.deploy.cloud import ACCOUNT, APP, OTHER_PROJECT, PROJECT, Cloud

HERE = Path(__file__).parent
IMAGE = "us-docker.pkg.dev/p/r/chat-bridge:V2"


@pytest.fixture
def released(terminal, platform):
    """What 0.1.0 made of the stand-in: on Cloud Run an admin of two apps, on App Engine always on."""
    # The stand-in of that time had a roles/ces.editor, which Google would have refused to grant.
    recorded = (HERE / "released.json").read_text().replace("roles/ces.editor", "roles/ces.admin")
    state = json.loads(recorded)[platform]
    state |= {"apis": set(state["apis"]), "accounts": set(state["accounts"])}
    terminal.use(cloud := Cloud(**state | {"bindings": set(map(tuple, state["bindings"]))}))
    for service in cloud.run.values():
        service["sockets"] = set(service["sockets"])
    return cloud


def test_a_set_up_of_the_released_version_upgrades_with_no_option(terminal, platform, released):
    before = settings_from(released.variables)
    released.lag = dict.fromkeys(("api", "binding"), 90)
    assert "NARROWS" in terminal.deploy(platform).text
    assert settings_from(released.variables).model_dump() == before.model_dump() | {"bucket": None}
    for app in before.app:
        held = released.permissions(ACCOUNT, app)
        assert "ces.conversations.get" not in held
        assert ("ces.agents.update" in held) == (platform == "cloud-run")
    assert (f"{OTHER_PROJECT}-agent-assist-artifacts-eu" in released.buckets) == (platform == "cloud-run")
    assert released.backups == ["0001"]
    assert terminal.run("doctor", platform).status == 0
    assert "Nothing to change" in terminal.deploy(platform).text


def test_an_upgrade_that_cannot_narrow_changes_nothing_until_it_is_told(terminal, platform, released):
    released.lacks.add((PROJECT, "iam.roles.create"))
    assert "--conversations grants" in terminal.run("deploy", platform, "--yes").text
    assert terminal.gcloud.changes == []
    assert "NARROWS" not in terminal.deploy(platform, "--conversations").text


def test_a_role_that_cannot_be_looked_up_is_not_taken_for_surplus(terminal, platform, released):
    before = released.permissions(ACCOUNT, APP)
    released.lacks.add((PROJECT, "iam.roles.list"))
    terminal.deploy(platform, "--conversations")
    assert released.permissions(ACCOUNT, APP) == before


def test_a_narrower_role_that_the_assistant_refuses_is_found_out(terminal, platform, released):
    terminal.apis.turns_take.add("contactcenterinsights.conversations.get")
    outcome = terminal.run("deploy", platform, "--yes")
    assert outcome.status == 1
    assert "--conversations grants" in outcome.text
    assert "people's turns fail too" in outcome.text
    terminal.deploy(platform, "--conversations")
    assert terminal.run("doctor", platform).status == 0


def follow(terminal, page, heading, groups, old, new):
    section = (HERE.parents[1] / page).read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    for step in re.findall(rf"^gcloud (?:{groups}) .*", section, re.MULTILINE):
        terminal.mend(step.replace("OLD", old).replace("NEW", new))


def test_the_documented_way_back_to_the_released_version_leaves_its_schema(terminal, platform, released):
    terminal.deploy(platform)
    assert released.schema != "0001"
    groups = "sql|run" if released.run else "sql|app"
    follow(terminal, "CHANGELOG.md", "Back to 0.1.0", groups, "20261201t090000", "v1")
    assert released.schema == "0001"


def test_the_documented_rollback_leaves_no_newer_version_taking_jobs(terminal):
    terminal.first_deploy("app-engine", "--always-on")
    terminal.deploy("app-engine", "--allow=example.com")
    follow(terminal, "docs/deploy.md", "Upgrade and roll back", "app", "v1", "v2")
    assert [each["id"] for each in terminal.cloud.versions["default"] if not each.get("stopped")] == ["v1"]


@pytest.mark.parametrize("always_on", ["--always-on", "--no-always-on"])
def test_app_engine_gets_requests_only_after_its_health_check(terminal, upgrade, always_on):
    terminal.first_deploy("app-engine", always_on)
    upgrade(migrates=False)
    terminal.gcloud.code_crashes = True
    outcome = terminal.run("deploy", "app-engine", "--yes")
    assert outcome.status == 1
    assert "The earlier version still serves" in outcome.text
    assert terminal.gcloud.changes == ["app deploy", "app versions delete"]
    assert terminal.cloud.traffic == {"default": "v1"}
    terminal.gcloud.code_crashes = False
    terminal.deploy("app-engine")
    assert terminal.cloud.traffic == {"default": "v2"}
    assert ("stopped" in terminal.cloud.versions["default"][0]) == (always_on == "--always-on")


@pytest.mark.parametrize("command", ["app services set-traffic", "app versions stop"])
def test_no_earlier_version_is_left_running_after_an_interruption(terminal, upgrade, command):
    terminal.first_deploy("app-engine", "--always-on")
    upgrade(migrates=False)
    terminal.gcloud.fault = lambda call: call.command == command and ("UNAVAILABLE", False)
    assert terminal.run("deploy", "app-engine", "--yes").status == 1
    terminal.gcloud.fault = lambda call: None
    terminal.deploy("app-engine")
    running = [each["id"] for each in terminal.cloud.versions["default"] if not each.get("stopped")]
    assert running == [terminal.cloud.traffic["default"]]


@pytest.mark.parametrize(("name", "tried"), [("bridge", True), ("b" * 40, False)])
def test_a_version_is_tried_at_its_own_address_if_it_can_have_one(terminal, name, tried):
    terminal.first_deploy("app-engine")
    terminal.cloud.versions["default"][0]["env_variables"].pop("BRIDGE_APP")
    terminal.first_deploy("app-engine", "--service", name, "--replace-chat-app")
    outcome = terminal.deploy("app-engine", "--allow=example.com")
    assert (f"v2-dot-{name}-dot-{PROJECT}.uc.r.appspot.com" in terminal.apis.visits) == tried
    assert ("goes live untried" in outcome.text) != tried


def test_an_image_of_ones_own_is_never_swapped_for_a_build_unasked(terminal, upgrade):
    cloud = terminal.cloud
    assert "are for Cloud Run" in terminal.refusal("app-engine", "--image", IMAGE)
    terminal.first_deploy("cloud-run", "--image", f" 'https://{IMAGE}'")
    assert cloud.run["chat-bridge"]["image"] == IMAGE
    assert cloud.accounts == {ACCOUNT}
    assert "Nothing to change" in terminal.deploy("cloud-run").text
    terminal.deploy("cloud-run", "--allow=example.com")
    terminal.deploy("cloud-run", "--image", IMAGE)  # its tag may have moved
    assert terminal.gcloud.changes == ["run deploy"]
    upgrade(migrates=True)
    assert (
        "Pass --image with one built from this version" in terminal.run("deploy", "cloud-run", "--yes").text
    )
    terminal.deploy("cloud-run", "--image", f"{IMAGE}.1")
    assert cloud.builds == []
    assert "cloudbuild" not in cloud.apis
    assert len(cloud.backups) == 1
    terminal.deploy("cloud-run", "--app", APP, "--image=none")
    assert cloud.run["chat-bridge"]["image"] == "built"
    assert len(cloud.builds) == 1
