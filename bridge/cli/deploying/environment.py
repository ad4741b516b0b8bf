"""Parses BRIDGE_* settings from a deployed service or a command-line option, as the bridge itself would."""

import os
import re
from collections.abc import Mapping
from functools import cache

from bridge.base.errors import SetupError
from bridge.base.settings import Settings, load_settings
from bridge.cli.deploying.options import strip_quotes
from bridge.cli.deploying.step import Problem

# Environment variables in which deploy stores facts for its next run. The bridge doesn't read them.
SOURCE = "DEPLOYED_SOURCE"  # a hash of the deployed code
SCHEMA = "DEPLOYED_SCHEMA"  # the database revision that this code needs
ROLE = "DEPLOYED_ROLE"  # the value of --role
CONVERSATIONS = "DEPLOYED_CONVERSATIONS"  # set if --conversations was chosen
IMAGE = "DEPLOYED_IMAGE"  # the value of --image
BUCKET_GIVEN = "DEPLOYED_BUCKET_GIVEN"  # set if BRIDGE_BUCKET came from --bucket

# The resource name of a version in Secret Manager. Captures the project, the secret and the version.
SECRET_VERSION = re.compile(r"projects/([\w.:-]+)/secrets/(\w[\w-]*)/versions/(\w+)", re.ASCII)

# Valid values for the required settings, so that any single setting can be parsed on its own.
_PLACEHOLDERS = {
    "BRIDGE_APP": "projects/p/locations/us/apps/a",
    "BRIDGE_PROJECT_NUMBER": "1",
    "BRIDGE_URL": "https://example.com/",
    "BRIDGE_ALLOW": "example.com",
}
REQUIRED = tuple(_PLACEHOLDERS)


def is_true(text: str) -> bool:
    """Return whether a setting's text means true."""
    return strip_quotes(text).lower() in ("true", "1", "yes", "on", "t", "y")


def own_variables() -> dict[str, str]:
    """Return the BRIDGE_* variables of this process."""
    return {name: value for name, value in os.environ.items() if name.upper().startswith("BRIDGE_")}


def settings_from(variables: Mapping[str, str]) -> Settings:
    """Parse the variables as the bridge would at its start. Raises SetupError.

    The settings class reads only the environment, so the variables are put there for a moment.
    """
    own = own_variables()
    try:
        _replace_variables(variables)
        return load_settings()
    finally:
        _replace_variables(own)


@cache
def read_as(setting: str, value: str, called: str) -> Settings:
    """Parse one setting's value, and return Settings in which only that field is meaningful.

    An invalid value raises Problem. Its text refers to the setting as `called`, such as "--app".
    """
    if not strip_quotes(value):
        raise Problem(f"{called} is empty. Give it a value, or leave it out.")
    try:
        return settings_from(_PLACEHOLDERS | {setting: value})
    except SetupError as error:
        raise Problem("\n".join(error.problems).replace(setting, called)) from None


def apps_in(variables: Mapping[str, str]) -> tuple[str, ...]:
    """Return the apps in BRIDGE_APP. An invalid value reads as no apps, so that --app can replace it."""
    try:
        return read_as("BRIDGE_APP", variables.get("BRIDGE_APP", ""), called="BRIDGE_APP").app
    except Problem:
        return ()


def google_endpoint() -> str | None:
    """Return this shell's BRIDGE_GOOGLE_ENDPOINT, validated, or None if it isn't set."""
    name = "BRIDGE_GOOGLE_ENDPOINT"
    value = strip_quotes(os.environ.get(name, ""))
    return read_as(name, value, called=name).google_endpoint if value else None


def _replace_variables(variables: Mapping[str, str]) -> None:
    for name in own_variables():
        del os.environ[name]
    os.environ.update({k: v for k, v in variables.items() if k.upper().startswith("BRIDGE_")})
