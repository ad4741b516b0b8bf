"""The kinds of resource, their names, and what the discovery document says of their fields."""

import re
from typing import Any

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.wire import Json, Refusal

APP = r"projects/[^/]+/locations/[^/]+/apps/[^/:]+"
COLLECTIONS = ("agents", "tools", "toolsets", "guardrails", "examples", "deployments", "evaluations")

_NAME = re.compile(rf"{APP}(/({'|'.join(COLLECTIONS)})/[^/:]+)?")


def app_of(name: str) -> str:
    return "/".join(name.split("/")[:6])


def kind_of(name: str) -> str:
    """Its schema's name, which is also a changelog's `resourceType`."""
    collection = name.split("/")[-2]
    if collection == "versions":
        return "AppVersion"
    return collection[0].upper() + collection[1:-1]


def fields_of(kind: str) -> dict[str, Json]:
    return schemas("ces.v1beta").fields(kind)


def check_given(name: str, fields: Json) -> None:
    """Keeps a test from making a resource that Google could not hold."""
    if not _NAME.fullmatch(name):
        raise ValueError(f"{name} is not an app, nor one of its {', '.join(COLLECTIONS)}")
    given = {key: value for key, value in fields.items() if value is not None}
    try:
        schemas("ces.v1beta").check(kind_of(name), given, kind_of(name))
    except Refusal as refusal:
        raise ValueError(refusal.message) from None


def without_defaults(fields: Json) -> Json:
    """Return a message's plain fields without those that are empty. For a resource, see `as_stored`."""
    return {key: value for key, value in fields.items() if value is not False and value not in (None, "", [])}


def respelt(value: Any, projects: dict[str, str]) -> Any:
    """A copy in which each resource name has its project's other spelling."""
    if isinstance(value, list):
        return [respelt(item, projects) for item in value]
    if isinstance(value, dict):
        return {respelt(key, projects): respelt(inner, projects) for key, inner in value.items()}
    if isinstance(value, str) and (name := re.fullmatch(r"projects/([^/]+)(/locations/\S+)", value)):
        return f"projects/{projects.get(name[1], name[1])}{name[2]}"
    return value
