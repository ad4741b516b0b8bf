"""What the module grants, against the roles that Google really has, and where its secrets end up."""

import json

import pytest

from tests.terraform.choices import ALL_ROLES, CHOICES, SECRETS


@pytest.fixture
def real_roles(shared):
    return json.loads((shared / "agents/ces_roles.json").read_text())


def ces_permissions(state, real_roles):
    """Return all that the module's custom roles hold, and all in the ces.* roles that it grants."""
    google_roles = [role for _, _, role, *_ in state.bindings if role.startswith("roles/ces.")]
    return set().union(*state.custom_roles.values(), *(real_roles[role] for role in google_roles))


def test_every_permission_that_it_grants_exists(states, real_roles):
    assert {f"roles/ces.{role}" for role in ALL_ROLES} == real_roles.keys()
    granted = set().union(*(ces_permissions(state, real_roles) for state in states.values()))
    assert "ces.deployments.update" in granted
    assert granted - set().union(*real_roles.values()) == set()


@pytest.mark.parametrize("name", CHOICES)
def test_conversations_can_be_read_only_when_that_is_chosen(states, real_roles, name):
    reading = [each for each in ces_permissions(states[name], real_roles) if "conversation" in each.lower()]
    assert bool(reading) == CHOICES[name].variables.get("conversations", False)


def test_no_secret_is_in_a_plan_or_a_state(program, mock_results):
    def holders(value, key=""):
        """Return the keys under which any secret stands."""
        if isinstance(value, dict):
            return {found for name, item in value.items() for found in holders(item, name)}
        if isinstance(value, list):
            return {found for item in value for found in holders(item, key)}
        return {key} if any(secret in str(value) for secret in SECRETS.values()) else set()

    assert "google_sql_user" in json.dumps(mock_results["plan"])
    if program.name == "terraform":
        assert holders(mock_results) == set()
    else:
        # OpenTofu's test command prints its own input, and its mock echoes the write-only arguments that
        # a real provider drops. That shows that the secrets reach those arguments and no others.
        outputs = [{**result, "variables": None} for result in mock_results.values()]
        assert holders(outputs) == {"password_wo", "secret_data_wo"}


def test_a_higher_secrets_version_sends_each_secret_again(mock_results, states):
    planned = [change["change"]["after"] for change in mock_results["plan"]["resource_changes"]]
    versions = [values["secret_data_wo_version"] for values in planned if "secret_data_wo_version" in values]
    [user] = [values for values in planned if "password_wo_version" in values]
    assert user["password_wo_version"] != states["defaults"].one("google_sql_user")["password_wo_version"]
    assert sorted(versions) == [2, 2, user["password_wo_version"]]
