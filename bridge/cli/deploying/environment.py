"""Settings that come from somewhere other than this process, read by the bridge's own rules."""

import os
import re
from collections.abc import Mapping
from functools import cache

from bridge.base.errors import SetupError
from bridge.base.settings import Settings, load_settings
from bridge.cli.deploying.options import bare
from bridge.cli.deploying.step import Problem

# Notes that deploy leaves beside a service's settings, for its next run.
SOURCE = "DEPLOYED_SOURCE"
SCHEMA = "DEPLOYED_SCHEMA"
ROLE = "DEPLOYED_ROLE"
CONVERSATIONS = "DEPLOYED_CONVERSATIONS"
IMAGE = "DEPLOYED_IMAGE"
BUCKET_GIVEN = "DEPLOYED_BUCKET_GIVEN"

SECRET_VERSION = re.compile(r"projects/([\w.:-]+)/secrets/(\w[\w-]*)/versions/(\w+)", re.ASCII)

_STAND_INS = {
    "BRIDGE_APP": "projects/p/locations/us/apps/a",
    "BRIDGE_PROJECT_NUMBER": "1",
    "BRIDGE_URL": "https://example.com/",
    "BRIDGE_ALLOW": "example.com",
}
REQUIRED = tuple(_STAND_INS)


def is_true(text: str) -> bool:
    return bare(text).lower() in ("true", "1", "yes", "on", "t", "y")


def own_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.upper().startswith("BRIDGE_")}


def settings_from(variables: Mapping[str, str]) -> Settings:
    own = own_variables()
    try:
        _replace_variables(variables)
        return load_settings()
    finally:
        _replace_variables(own)


@cache
def read_as(setting: str, value: str, called: str) -> Settings:
    """Reads one value. An error calls it by the name under which it was given."""
    if not bare(value):
        raise Problem(f"{called} is empty. Give it a value, or leave it out.")
    try:
        return settings_from(_STAND_INS | {setting: value})
    except SetupError as error:
        raise Problem("\n".join(error.problems).replace(setting, called)) from None


def apps_in(variables: Mapping[str, str]) -> tuple[str, ...]:
    """None if the setting is wrong, so that --app can mend it."""
    try:
        return read_as("BRIDGE_APP", variables.get("BRIDGE_APP", ""), "BRIDGE_APP").app
    except Problem:
        return ()


def google_endpoint() -> str | None:
    name = "BRIDGE_GOOGLE_ENDPOINT"
    value = bare(os.environ.get(name, ""))
    return read_as(name, value, name).google_endpoint if value else None


def _replace_variables(variables: Mapping[str, str]) -> None:
    for name in own_variables():
        del os.environ[name]
    os.environ.update({k: v for k, v in variables.items() if k.upper().startswith("BRIDGE_")})
