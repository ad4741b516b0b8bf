"""--role, --release and the role for sessions, against the roles that Google really has."""

import json

import pytest

from bridge.cli.deploying import roles
from bridge.cli.deploying.environment import settings_from
from tests.deploy.cloud import ACCOUNT, APP, OPERATOR, PROJECT
from tests.deploy.fake_iam import PREDEFINED

TEST_APP = f"{APP}-test"
DELETE_SESSIONS = "ces.assistantSessions.delete"
STAND_IN_ROLES = {name: held for name, held in PREDEFINED.items() if name.startswith("roles/ces.")}


def may(terminal, name=APP):
    return terminal.cloud.permissions(ACCOUNT, name)


def without_conversations(permissions):
    return {each for each in permissions if ".conversations." not in each}


@pytest.fixture
def real_roles(shared):
    listed = json.loads((shared / "agents/ces_roles.json").read_text())
    return {name: set(permissions) for name, permissions in listed.items()}


def test_the_stand_in_has_exactly_googles_roles(real_roles):
    assert real_roles == STAND_IN_ROLES


def test_the_data_file_has_googles_roles_without_conversations(real_roles):
    ours = {name: role.permissions for name, role in roles.STUDIO_ROLES.items()}
    assert ours == {name: without_conversations(held) for name, held in real_roles.items()}


def test_the_features_roles_hold_only_real_permissions_and_no_conversations(real_roles):
    for role in (roles.SESSIONS_ROLE, roles.TRY_ROLE, roles.RELEASE_ROLE):
        assert role.permissions <= without_conversations(real_roles["roles/ces.admin"])


@pytest.mark.parametrize("role", STAND_IN_ROLES)
def test_every_real_role_is_granted_without_customers_conversations(terminal, role):
    terminal.first_deploy("cloud-run", f"--role={role}")
    expected = without_conversations(PREDEFINED[role] | PREDEFINED["roles/ces.viewer"])
    expected |= {"ces.assistantSessions.create", DELETE_SESSIONS, "serviceusage.services.use"}
    assert may(terminal) == expected


@pytest.mark.parametrize("conversations", ["--conversations", "--no-conversations"])
def test_several_roles_are_all_granted_and_one_can_be_dropped(terminal, conversations):
    terminal.first_deploy("cloud-run", "--role=agentEditor", "--role=toolsEditor", conversations)
    assert may(terminal) >= {"ces.agents.update", "ces.tools.update"}
    as_a_list = "--role= 'roles/ces.ToolsEditor; agenteditor'"
    assert "Nothing to change" in terminal.deploy("cloud-run", as_a_list).text
    assert "Nothing to change" in terminal.deploy("cloud-run").text
    terminal.deploy("cloud-run", "--role=toolsEditor")
    assert "ces.tools.update" in may(terminal)
    assert "ces.agents.update" not in may(terminal)


def test_each_of_several_roles_is_kept_off_a_read_only_app(terminal):
    terminal.first_deploy(
        "cloud-run", "--app", TEST_APP, "--role=agentEditor,client", "--rule=support=read-only"
    )
    writes = {"ces.agents.update", "ces.tools.execute"}
    assert writes <= may(terminal, TEST_APP)
    assert not writes & may(terminal, APP)


def test_the_plan_says_when_a_custom_role_cannot_delete_sessions(terminal):
    terminal.cloud.unsupported.add(DELETE_SESSIONS)
    assert f"a custom role hold {DELETE_SESSIONS}. /forget" in terminal.first_deploy("cloud-run").text
    assert "ces.assistantSessions.create" in may(terminal)
    assert "Nothing to change" in terminal.deploy("cloud-run").text


def test_a_late_refusal_of_that_permission_is_said_and_keeps_the_rest_of_the_role(terminal):
    refusal = (f"INVALID_ARGUMENT: Permission {DELETE_SESSIONS} is not valid.", False)
    terminal.gcloud.fault = lambda call: DELETE_SESSIONS in call.stdin and refusal
    assert f"IAM refused {DELETE_SESSIONS}" in terminal.first_deploy("cloud-run").text
    assert "ces.assistantSessions.create" in may(terminal)


def test_releasing_grants_three_more_permissions_on_that_app_alone(terminal):
    terminal.first_deploy("cloud-run", "--app", TEST_APP, f"--approvers={OPERATOR}")
    before = may(terminal)
    plan = terminal.deploy("cloud-run", "--release", f"https://ces.cloud.google.com/{APP}").text
    assert f"CHANGE WHAT CUSTOMERS GET, by releasing {APP}" in plan
    assert settings_from(terminal.cloud.variables).release == {APP}
    gained = may(terminal, f"{APP}/deployments/d") - before
    assert gained == {"ces.appVersions.create", "ces.apps.runEvaluation", "ces.deployments.update"}
    assert may(terminal, f"{TEST_APP}/deployments/d") == before
    assert "Nothing to change" in terminal.deploy("cloud-run").text
    terminal.deploy("cloud-run", "--release=none")
    assert may(terminal) == before
    assert "BRIDGE_RELEASE" not in terminal.cloud.variables


def test_with_sign_in_releasing_grants_nothing_and_names_the_roles_that_people_need(terminal):
    sign_in = ("--identity=user", "--oauth-client-id=1.apps.googleusercontent.com")
    plan = terminal.first_deploy("cloud-run", "--release=support", *sign_in, typed="secret").text
    assert "roles/ces.deploymentEditor" in plan
    assert f"projects/{PROJECT}/roles/chatBridgeRelease" not in terminal.cloud.roles
    assert may(terminal) == set()
