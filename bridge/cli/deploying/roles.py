"""The roles that deploy grants, as deploy/terraform/data/roles.json defines them."""

from dataclasses import dataclass

from bridge.base.values import Json
from bridge.cli.deploying.data import fill_in, read_data


@dataclass(frozen=True)
class CustomRole:
    """An IAM role that we define ourselves."""

    id: str
    description: str
    permissions: frozenset[str]
    optional_permissions: frozenset[str]  # no predefined role has these, so IAM may refuse them


_DATA = read_data("roles.json")
READ_PERMISSIONS = frozenset(_DATA["read_permissions"])


def _custom_role(entry: Json) -> CustomRole:
    permissions = frozenset(entry["permissions"])
    if entry.get("includes_read_permissions"):
        permissions |= READ_PERMISSIONS
    optional = frozenset(entry.get("optional_permissions", ()))
    return CustomRole(entry["id"], entry["description"], permissions, optional)


# Each of Google's CX Agent Studio roles, with our copy of it that leaves out customers' conversations.
STUDIO_ROLES = {name: _custom_role(entry) for name, entry in _DATA["studio_roles"].items()}
VIEWER = "roles/ces.viewer"

SESSIONS_ROLE = _custom_role(_DATA["feature_roles"]["sessions"])
TRY_ROLE = _custom_role(_DATA["feature_roles"]["try"])
RELEASE_ROLE = _custom_role(_DATA["feature_roles"]["release"])

# Google's predefined roles that deploy grants. A key, such as "bridge_on_queue", says to whom and on what.
PREDEFINED_ROLES: dict[str, list[str]] = _DATA["predefined_roles"]
# Calls to the assistant name the project to charge, which requires this role.
[CONSUMER_ROLE] = PREDEFINED_ROLES["bridge_on_app_project"]


def app_condition(app: str) -> Json:
    """Return the IAM condition that limits a role to one app."""
    return dict(fill_in(_DATA["app_condition"], app=app))
