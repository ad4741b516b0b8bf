"""Helpers for CX Agent Studio's resource names and schemas, used by the fake of its API.

A resource's kind is the name of its schema in Google's discovery document, such as "Agent" or "Tool".
"""

import re
from typing import Any

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.wire import Json, Refusal

APP = r"projects/[^/]+/locations/[^/]+/apps/[^/:]+"
COLLECTIONS = ("agents", "tools", "toolsets", "guardrails", "examples", "deployments", "evaluations")

_NAME = re.compile(rf"{APP}(/({'|'.join(COLLECTIONS)})/[^/:]+)?")


def app_of(name: str) -> str:
    """Return the name of the app that a resource belongs to."""
    return "/".join(name.split("/")[:6])  # projects/PROJECT/locations/LOCATION/apps/APP


def kind_of(name: str) -> str:
    """Return the name of a resource's schema, such as "Agent". It is also a changelog's `resourceType`."""
    collection = name.split("/")[-2]
    if collection == "versions":
        return "AppVersion"
    # For example, "agents" becomes "Agent".
    return collection[0].upper() + collection[1:-1]


def fields_of(kind: str) -> dict[str, Json]:
    """Return the schema of each field of a kind of resource."""
    return schemas("ces.v1beta").fields(kind)


def check_given(name: str, fields: Json) -> None:
    """Raise ValueError if a test supplies a resource with an invalid name or invalid fields."""
    if not _NAME.fullmatch(name):
        raise ValueError(f"{name} is not an app, nor one of its {', '.join(COLLECTIONS)}")
    given = {key: value for key, value in fields.items() if value is not None}
    try:
        schemas("ces.v1beta").check(kind_of(name), given, kind_of(name))
    except Refusal as refusal:
        raise ValueError(refusal.message) from None


def without_defaults(fields: Json) -> Json:
    """Drop the empty top-level fields, as Google's JSON does. `as_stored` handles whole resources."""
    return {key: value for key, value in fields.items() if value is not False and value not in (None, "", [])}


def with_projects_replaced(value: Any, projects: dict[str, str]) -> Any:
    """Return a copy of a value with the project of each resource name replaced, as `projects` maps it."""
    if isinstance(value, list):
        return [with_projects_replaced(item, projects) for item in value]
    if isinstance(value, dict):
        return {
            with_projects_replaced(key, projects): with_projects_replaced(inner, projects)
            for key, inner in value.items()
        }
    if not isinstance(value, str):
        return value
    if name := re.fullmatch(r"projects/([^/]+)(/locations/\S+)", value):
        project, rest = name.groups()
        return f"projects/{projects.get(project, project)}{rest}"
    return value
