"""What the bridge's account may do, where its files go, and who may use it."""

import re

import pytest

from bridge.assistant.files import default_bucket
from bridge.cli.deploying.environment import settings_from
from tests.deploy.cloud import ACCOUNT, APP, NUMBER, OPERATOR, OTHER_NUMBER, OTHER_PROJECT, PROJECT

TEST_APP = f"{APP}-test"  # its name starts like the other's
EU_APP = f"projects/{OTHER_PROJECT}/locations/eu/apps/shop"
CUSTOMERS = {"ces.conversations.get", "contactcenterinsights.conversations.list"}
TEAM = "team@example.com"
SIGN_IN = ("--identity=user", "--oauth-client-id=1.apps.googleusercontent.com")


def may(terminal, name=APP):
    return terminal.cloud.permissions(ACCOUNT, name)


def test_conversations_are_opted_into_and_out_of(terminal):
    assert (
        "any asker can have them read into a space"
        in terminal.first_deploy("cloud-run", "--conversations").text
    )
    assert may(terminal) >= CUSTOMERS
    assert "NARROWS" in terminal.deploy("cloud-run", "--no-conversations").text
    assert not may(terminal) & CUSTOMERS
    terminal.deploy("cloud-run", "--conversations")
    assert not [role for _, role in terminal.cloud.roles_of(ACCOUNT) if role.endswith("chatBridgeViewer")]


def test_a_role_that_was_edited_by_hand_is_put_back(terminal):
    terminal.first_deploy("cloud-run")
    terminal.cloud.roles[f"projects/{PROJECT}/roles/chatBridgeViewer"]["includedPermissions"].remove(
        "ces.operations.get"
    )
    terminal.cloud.roles[f"projects/{PROJECT}/roles/chatBridgeViewer"]["includedPermissions"] += CUSTOMERS
    terminal.deploy("cloud-run")
    assert may(terminal) & {"ces.operations.get", *CUSTOMERS} == {"ces.operations.get"}


def refuse_roles(terminal):
    terminal.gcloud.fault = lambda call: call.command == "iam roles create" and ("FAILED_PRECONDITION", False)


@pytest.mark.parametrize(
    "hinder",
    [
        lambda terminal: terminal.cloud.lacks.add((PROJECT, "iam.roles.create")),
        lambda terminal: terminal.cloud.lacks.add((PROJECT, "iam.roles.list")),
        lambda terminal: terminal.cloud.unsupported.add("ces.changelogs.list"),
        lambda terminal: terminal.apis.turns_take.update(CUSTOMERS),
        lambda terminal: terminal.apis.tools_take.update(CUSTOMERS),
        refuse_roles,
    ],
)
def test_when_the_role_cannot_be_made_or_is_not_enough_the_choice_is_offered(terminal, hinder):
    hinder(terminal)
    said = terminal.refusal("cloud-run")
    assert "--conversations grants" in said
    assert "--identity user" in said
    assert not may(terminal) & CUSTOMERS
    terminal.first_deploy("cloud-run", "--conversations")


@pytest.mark.parametrize("deleted", [True, "long ago"])
def test_a_deleted_role_does_not_block_the_next_deploy(terminal, deleted):
    terminal.first_deploy("cloud-run")
    before = may(terminal)
    for role in terminal.cloud.roles.values():
        role["deleted"] = deleted
    terminal.deploy("cloud-run")
    assert may(terminal) == before
    assert not [role for _, role in terminal.cloud.roles_of(ACCOUNT) if role.endswith("chatBridgeViewer")]
    assert "Nothing to change" in terminal.deploy("cloud-run").text


def test_rights_that_are_no_longer_needed_are_taken_back(terminal):
    terminal.first_deploy("cloud-run", "--role=admin", "--try=support")
    terminal.deploy("cloud-run", "--role=viewer")
    assert "ces.agents.update" not in may(terminal)
    terminal.deploy("cloud-run", "--app", EU_APP)
    assert may(terminal) == set()
    assert "BRIDGE_TRY" not in terminal.cloud.variables
    assert not terminal.cloud.holds(ACCOUNT, "roles/storage.objectViewer", f"bucket/{default_bucket(APP)}")
    assert len(terminal.sandbox.assistant.turns) == 2
    terminal.deploy("cloud-run", *SIGN_IN, typed="s")
    assert may(terminal, EU_APP) == set()


@pytest.mark.parametrize("conversations", ["--conversations", "--no-conversations"])
@pytest.mark.parametrize(("closed", "open_"), [(APP, TEST_APP), (TEST_APP, APP)])
def test_write_rights_are_kept_off_a_read_only_app(terminal, conversations, closed, open_):
    apps = f"{APP},{TEST_APP}".replace(PROJECT, NUMBER)
    terminal.deploy("cloud-run", "--app", apps, "--role=admin", conversations)
    rule = f"{closed.rpartition('/')[2]} = Read Only"
    terminal.deploy("cloud-run", "--rule", rule)
    assert settings_from(terminal.cloud.variables).rules == {closed.replace(PROJECT, NUMBER): "read-only"}
    for name in (open_, f"{open_}/agents/a"):
        assert "ces.agents.update" in may(terminal, name)
    for name in (closed, f"{closed}/agents/a"):
        assert may(terminal, name) & {"ces.agents.get", "ces.agents.update"} == {"ces.agents.get"}
    assert "Nothing to change" in terminal.deploy("cloud-run").text
    terminal.deploy("cloud-run", "--rule", rule.replace("Read Only", "approver"))
    assert "ces.agents.update" in may(terminal, closed)
    assert not terminal.cloud.conditional


def test_a_rule_stays_when_another_is_given_or_its_project_is_renamed(terminal):
    apps, people = f"{APP},{TEST_APP}", ("--allow=example.com", "--approvers=sam@example.com")
    terminal.deploy("cloud-run", "--app", apps.replace(PROJECT, NUMBER), "--rule=support=read-only", *people)
    terminal.deploy("cloud-run", "--app", apps, "--rule=support-test=second-person")
    assert settings_from(terminal.cloud.variables).rules == {APP: "read-only", TEST_APP: "second-person"}
    assert "needs someone in --approvers" in terminal.run("deploy", "cloud-run", "--approvers=none").text


def test_trying_grants_only_the_right_to_run_that_apps_sessions(terminal):
    terminal.first_deploy("cloud-run", "--app", TEST_APP)
    before = may(terminal)
    assert "about $0.50" in terminal.deploy("cloud-run", "--try", f"https://ces.cloud.google.com/{APP}").text
    assert settings_from(terminal.cloud.variables).triable == {APP}
    assert may(terminal, f"{APP}/sessions/s") - before == {"ces.sessions.runSession"}
    assert may(terminal, f"{TEST_APP}/sessions/s") == before
    terminal.deploy("cloud-run", "--try=none")
    assert may(terminal) == before
    assert "BRIDGE_TRY" not in terminal.cloud.variables


def test_a_condition_of_someone_elses_is_left_alone(terminal):
    theirs = (
        f"project/{PROJECT}",
        f"serviceAccount:{ACCOUNT}",
        "roles/ces.admin",
        "t",
        f'resource.name == "{APP}"',
    )
    terminal.cloud.conditional.add(theirs)
    terminal.first_deploy("cloud-run")
    assert terminal.cloud.conditional == {theirs}


def bucket_of(terminal, app):
    """Where the bridge would put its files."""
    name = settings_from(terminal.cloud.variables).bucket or default_bucket(app)
    assert terminal.cloud.holds(ACCOUNT, "roles/storage.objectCreator", f"bucket/{name}")
    return terminal.cloud.buckets[name]["project"], terminal.cloud.buckets[name]["location"]


def test_each_app_uses_its_own_bucket_unless_one_is_chosen(terminal):
    terminal.first_deploy("cloud-run", "--app", EU_APP)
    assert [bucket_of(terminal, app) for app in (APP, EU_APP)] == [(PROJECT, "us"), (OTHER_PROJECT, "eu")]
    terminal.deploy("cloud-run", "--bucket", default_bucket(APP))
    terminal.deploy("cloud-run")
    assert bucket_of(terminal, EU_APP) == (PROJECT, "us")
    terminal.deploy("cloud-run", "--bucket=none")
    assert bucket_of(terminal, EU_APP) == (OTHER_PROJECT, "eu")


def test_a_bucket_that_is_no_longer_used_is_taken_back(terminal):
    def buckets():
        return {where[7:] for where, _ in terminal.cloud.roles_of(ACCOUNT) if where.startswith("bucket/")}

    terminal.first_deploy("cloud-run", "--bucket=first")
    terminal.deploy("cloud-run", "--bucket=none")
    assert buckets() == {default_bucket(APP)}
    terminal.deploy("cloud-run", "--bucket=second", *SIGN_IN, typed="s")
    assert buckets() == set()


def test_a_project_named_by_number_still_gets_its_bucket(terminal):
    by_number = EU_APP.replace(OTHER_PROJECT, OTHER_NUMBER)
    assert terminal.refusal("cloud-run", "--app", by_number).endswith(f"Pass --app {APP},{EU_APP}\n")
    terminal.deploy("cloud-run", "--app", by_number)
    assert bucket_of(terminal, by_number) == (OTHER_PROJECT, "eu")
    terminal.deploy("cloud-run", "--app", APP)
    assert bucket_of(terminal, APP) == (PROJECT, "us")


def test_the_plan_names_who_loses_access(terminal):
    everyone = f"{OPERATOR},kim@example.com,sam@example.org,example.net"
    terminal.first_deploy("cloud-run", f"--allow={everyone}", f"--approvers={OPERATOR},kim@example.com")
    plan = terminal.run(
        "deploy", "cloud-run", "--dry-run", "--allow=example.com", f"--approvers={OPERATOR}"
    ).text
    assert [line for line in plan.splitlines() if "NO LONGER" in line] == [
        "Who can NO LONGER ask: sam@example.org, everyone at example.net, unless listed above",
        "Who can NO LONGER approve: kim@example.com",
    ]


def test_the_plan_names_those_who_approved_their_own_changes_until_now(terminal):
    terminal.first_deploy("cloud-run", f"--allow={OPERATOR},kim@example.com", *SIGN_IN, typed="s")
    for option, losers in (
        (f"--approvers={OPERATOR}", ["kim@example.com"]),
        ("--identity=service", [f"{OPERATOR}, kim@example.com"]),
        ("--read-threads", []),
    ):
        plan = terminal.run("deploy", "cloud-run", "--dry-run", option).text
        assert re.findall("NO LONGER approve: (.*)", plan) == losers


@pytest.mark.parametrize("non_member", [403, 404])
def test_a_new_group_must_be_readable_before_anything_is_built(terminal, non_member):
    terminal.cloud.groups[TEAM], terminal.apis.non_member = {"sam@example.com"}, non_member
    lists = (f"--allow=Group:{TEAM}", "--approvers=sam@example.com")
    assert f"have an owner of {TEAM} add {ACCOUNT}" in terminal.refusal("cloud-run", *lists)
    terminal.cloud.groups[TEAM].add(ACCOUNT)
    assert f"Who can ask: members of {TEAM}" in terminal.first_deploy("cloud-run", *lists).text
    assert settings_from(terminal.cloud.variables).allow.groups == [TEAM]
    assert TEAM in terminal.cloud.chat_app["interactiveFeatureConfig"]["allowlistedTestingPrincipals"]
    assert terminal.run("doctor", "cloud-run").status == 0
    assert "Nothing to change" in terminal.deploy("cloud-run").text


def test_a_listed_group_that_cannot_be_read_is_named_and_delays_no_removal(terminal):
    terminal.cloud.groups[TEAM] = {ACCOUNT}
    terminal.first_deploy("cloud-run", f"--allow=group:{TEAM},kim@example.com")
    terminal.cloud.groups[TEAM].clear()
    assert f"can't read {TEAM}" in terminal.deploy("cloud-run", f"--allow=group:{TEAM}").text
    assert terminal.cloud.variables["BRIDGE_ALLOW"] == f"group:{TEAM}"
    assert f"FAIL  group        The bridge can't read {TEAM}" in terminal.run("doctor", "cloud-run").text


def test_a_plain_address_that_is_a_group_is_pointed_out_before_it_is_agreed_to(terminal):
    terminal.cloud.groups[TEAM] = set()
    outcome = terminal.run("deploy", "cloud-run", "--app", APP, f"--allow={TEAM},{OPERATOR}", typed="y\ny\n")
    assert f"Write it as group:{TEAM}" in outcome.text.split("Go ahead?")[1]
    assert f"group:{OPERATOR}" not in outcome.text
    assert f"Fix: list group:{TEAM} instead" in terminal.run("doctor", "cloud-run").text
