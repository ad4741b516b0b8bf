"""Reads the BRIDGE_* environment variables, and reports all their problems at once.

Parsing forgives the usual results of typing and pasting, such as stray quotes or a URL in place of a name.
docs/settings.md describes each setting.
"""

import difflib
import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote, urlsplit

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bridge.base.app_settings import APP, WRAPPING, Rule, app_named, check_satisfiable, items_in, read_rules
from bridge.base.audience import Audience, read_people
from bridge.base.database_url import checked_url
from bridge.base.errors import SetupError

# These may name a Secret Manager version.
SECRET_FIELDS = ("database_url", "oauth_client_secret", "token_keys")
SECRET_VERSION = re.compile(r"projects/[\w.:-]+/secrets/[\w-]+/versions/\w+", re.ASCII)
NEW_KEY = "openssl rand -base64 32 | tr '+/' '-_'"

# A Chat space, given as spaces/ID, as its URL or as a bare id. The group is the id.
_SPACE = re.compile(
    r"(?:spaces/|https://chat\.google\.com/room/)?([\w-]+)(?:\?.*)?/?", re.ASCII | re.IGNORECASE
)
_OFF = ("", "0", "false", "f", "no", "n", "off")
_ON = ("1", "true", "t", "yes", "y", "on")
_NO_FOLDER = (*_OFF, "none", "null", "nil", "never", "unset", "disable", "disabled")

# Describes each required setting, for error messages.
_WHEN_MISSING = {
    "app": "the CX Agent Studio app: its console URL, or projects/PROJECT/locations/LOCATION/apps/APP",
    "project_number": "the number of the Chat app's Cloud project, which its dashboard shows",
    "url": "the HTTP endpoint URL, exactly as entered in the Chat app's configuration",
    "allow": "the emails and domains that may ask, such as alex@example.com,example.org",
}


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _module_named(typed: str) -> str:
    """Return a module's name, given that name or a relative path such as acme/oncall.py."""
    path = typed.replace("\\", "/").removeprefix("./").removesuffix("/").removesuffix(".py")
    name = path.removesuffix("/__init__").replace("/", ".")
    if not all(part.isidentifier() for part in name.split(".")):
        raise ValueError(
            f"{typed!r} is not the name of a Python module, such as oncall or acme.oncall. "
            "If the module is in another folder, add that folder to PYTHONPATH"
        )
    return name


class StoreSettings(BaseSettings):
    """The database's setting alone, so that the database can be checked even if other settings are wrong."""

    model_config = SettingsConfigDict(env_prefix="BRIDGE_", frozen=True)

    database_url: str = Field(default="sqlite:///chat-bridge.db", repr=False)

    @model_validator(mode="before")
    @classmethod
    def _unwrap(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Strip pasted quotes and spaces from each value, and treat empty values as unset."""
        stripped = {name: str(value).strip(WRAPPING) for name, value in values.items()}
        return {name: value for name, value in stripped.items() if value}

    @field_validator("database_url")
    @classmethod
    def _database(cls, value: str) -> str:
        return value if SECRET_VERSION.fullmatch(value) else checked_url(value)


class Settings(StoreSettings):
    """All of the bridge's settings. Each field is read from the variable BRIDGE_ plus its name."""

    app: Annotated[tuple[str, ...], NoDecode]
    project_number: str
    url: str
    allow: Annotated[Audience, NoDecode]
    approvers: Annotated[Audience, NoDecode] = Audience()
    external_spaces: Annotated[frozenset[str], NoDecode] = frozenset()
    streams: Literal["auto", "off"] = "auto"
    identity: Literal["service", "user"] = "service"
    rules: Annotated[dict[str, Rule], NoDecode] = {}
    # The apps whose agent people may talk to with /try. The variable is BRIDGE_TRY, since `try` is a keyword.
    triable: Annotated[frozenset[str], NoDecode] = Field(default=frozenset(), validation_alias="BRIDGE_TRY")
    release: Annotated[frozenset[str], NoDecode] = frozenset()  # the apps that may be released from Chat
    read_threads: bool = False
    features: Annotated[tuple[str, ...], NoDecode] = ()  # the modules of a team's own features
    oauth_client_id: str = ""
    oauth_client_secret: str = Field(default="", repr=False)
    callback_under_path: bool = False
    token_keys: str = Field(default="", repr=False)
    tasks_queue: str = ""
    tasks_account: str = ""
    always_on: bool = False
    writes_per_second: float = Field(default=1, ge=0.1, le=1000)
    bucket: str | None = None
    record: Path | None = None
    google_endpoint: str | None = None

    def rule_of(self, app: str) -> Rule:
        """Return the rule that says who can approve a change to the app."""
        return self.rules.get(app, Rule.APPROVER)

    @field_validator("rules", mode="before")
    @classmethod
    def _rules(cls, value: str | dict[str, Rule], info: ValidationInfo) -> dict[str, Rule]:
        """Parse BRIDGE_RULES. This is skipped if a setting that it depends on is invalid."""
        known = info.data  # holds the earlier settings that were valid
        has_dependencies = all(name in known for name in ("app", "allow", "approvers", "identity"))
        if not isinstance(value, str) or not has_dependencies:
            return {}
        rules = read_rules(value, known["app"])
        for rule in rules.values():
            check_satisfiable(rule, known["allow"], known["approvers"], known["identity"])
        return rules

    @field_validator("triable", "release", mode="before")
    @classmethod
    def _some_apps(cls, value: str | frozenset[str], info: ValidationInfo) -> frozenset[str]:
        """Parse a setting that lists some of the apps in BRIDGE_APP."""
        if "app" not in info.data:  # BRIDGE_APP is invalid, and is reported by itself
            return frozenset()
        if not isinstance(value, str) or value.lower() in (*_OFF, "none"):
            return frozenset()
        return frozenset(app_named(item, info.data["app"]) for item in items_in(value))

    @field_validator("release")
    @classmethod
    def _not_read_only(cls, apps: frozenset[str], info: ValidationInfo) -> frozenset[str]:
        for app in sorted(apps):
            if info.data.get("rules", {}).get(app) is Rule.READ_ONLY:
                raise ValueError(
                    f"{app} is read-only in BRIDGE_RULES, so it can't be released from Chat. "
                    "Take it out of one of the two settings"
                )
        return apps

    @field_validator("features", mode="before")
    @classmethod
    def _modules(cls, value: str | tuple[str, ...]) -> tuple[str, ...]:
        if not isinstance(value, str):
            return value
        if value.lower() in (*_OFF, "none"):
            return ()
        return tuple(dict.fromkeys(map(_module_named, items_in(value))))

    @field_validator("streams", "identity", "tasks_account", mode="before")
    @classmethod
    def _lower(cls, value: str) -> str:
        return value.lower()

    @field_validator("app", mode="before")
    @classmethod
    def _apps(cls, value: str) -> tuple[str, ...]:
        matches = [APP.fullmatch(item) for item in items_in(value)]
        if not matches or not all(matches):
            raise ValueError(f"{value!r} is not {_WHEN_MISSING['app']}")
        return tuple("projects/{}/locations/{}/apps/{}".format(*m.groups()) for m in matches if m)

    @field_validator("project_number")
    @classmethod
    def _digits(cls, value: str) -> str:
        if not re.fullmatch("[0-9]+", value):
            raise ValueError(
                f"{value!r} is not a project number. "
                "Get it with: gcloud projects describe PROJECT --format='value(projectNumber)'"
            )
        return value

    @field_validator("url")
    @classmethod
    def _endpoint(cls, value: str) -> str:
        url = urlsplit(value)
        is_local = url.scheme == "http" and _is_loopback(url.hostname)
        if not (is_local or (url.scheme == "https" and url.hostname)):
            raise ValueError(f"{value!r} must start with https:// and be {_WHEN_MISSING['url']}")
        if re.search("[<>]|//", unquote(url.path)) or re.search(r"[\s#]", value):
            raise ValueError(
                f"{value!r} has a space, <, >, # or // in it, so it can't be {_WHEN_MISSING['url']}"
            )
        return value

    @field_validator("allow", "approvers", mode="before")
    @classmethod
    def _people(cls, value: str | Audience) -> Audience:
        return value if isinstance(value, Audience) else read_people(value)

    @field_validator("record", mode="before")
    @classmethod
    def _folder(cls, value: str | None) -> str | None:
        """Parse BRIDGE_RECORD, a folder.

        People mistake it for a switch, so `true` and `false` name no folder.
        """
        if value is None or value.lower() in _NO_FOLDER:
            return None
        if value.lower() in (*_ON, "always", "enable", "enabled"):
            raise ValueError(
                f"{value!r} doesn't say where to record. Give a folder, such as ./recordings, or false"
            )
        return os.path.expanduser(value)

    @field_validator("external_spaces", mode="before")
    @classmethod
    def _spaces(cls, value: str | frozenset[str]) -> frozenset[str]:
        items = items_in(value) if isinstance(value, str) else value
        matches = [_SPACE.fullmatch(item) for item in items]
        if not all(matches):
            raise ValueError(f"{value!r} is not a list of spaces, such as spaces/AAAA1234,spaces/BBBB5678")
        return frozenset(f"spaces/{match[1]}" for match in matches if match)

    @field_validator("token_keys")
    @classmethod
    def _keys(cls, value: str) -> str:
        keys = items_in(value)
        # A Fernet key is 32 bytes in URL-safe base64, which makes 43 characters and an equals sign.
        are_keys = all(re.fullmatch(r"[\w-]{43}=", key, re.ASCII) for key in keys)
        if not (are_keys or SECRET_VERSION.fullmatch(value)):
            raise ValueError(f"each must be a Fernet key. Make one with: {NEW_KEY}")
        return ",".join(keys)

    @field_validator("tasks_queue")
    @classmethod
    def _queue(cls, value: str) -> str:
        if value and not re.fullmatch(r"projects/[\w.:-]+/locations/[\w-]+/queues/[\w-]+", value, re.ASCII):
            raise ValueError(f"{value!r} is not projects/PROJECT/locations/REGION/queues/QUEUE")
        return value

    @field_validator("bucket")
    @classmethod
    def _bucket(cls, value: str | None) -> str | None:
        if not value:
            return value
        name = value.lower().removeprefix("gs://").rstrip("/")
        if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{1,220}[a-z0-9]", name):
            raise ValueError(f"{value!r} is not a Cloud Storage bucket's name, such as my-uploads")
        return name

    @field_validator("google_endpoint")
    @classmethod
    def _loopback(cls, value: str | None) -> str | None:
        if value is None:
            return None
        url = urlsplit(value)
        if url.scheme not in ("http", "https") or not _is_loopback(url.hostname) or "@" in url.netloc:
            raise ValueError("it is for tests and must be on loopback, such as http://127.0.0.1:9000")
        return f"{url.scheme}://{url.netloc}"


NAMES = [name.replace("triable", "try") for name in Settings.model_fields]  # without BRIDGE_


def load_settings(**secrets: Any) -> Settings:
    """Read the settings from the environment, or raise a SetupError that lists every problem.

    `secrets` are values from Secret Manager, which replace the variables that named them.
    """
    problems = _misspelt_names() + _unsafe_combinations(secrets)
    try:
        settings = Settings(**secrets)
    except ValidationError as invalid:
        for error in invalid.errors():
            field = str(error["loc"][0])
            name = f"BRIDGE_{field.upper().removeprefix('BRIDGE_')}"
            if error["type"] == "missing":
                problems.append(f"{name} is not set. Set it to {_WHEN_MISSING[field]}.")
            elif error["type"] == "value_error":
                problems.append(f"{name}: {error['ctx']['error']}.")
            else:
                problems.append(f"{name}: {error['msg']}, not {error['input']!r}.")
    if problems:
        raise SetupError(*problems)
    return settings


def _unsafe_combinations(secrets: dict[str, Any]) -> list[str]:
    """List the settings that don't work together, or on this platform.

    This reads the raw values, so that these problems are listed even when a setting is wrong in itself.
    """
    environment = ((name.lower(), value) for name, value in os.environ.items())
    given = {name.removeprefix("bridge_"): value for name, value in environment if name.startswith("bridge_")}
    given = {name: value.strip(WRAPPING).lower() for name, value in (given | secrets).items()}
    problems = []
    if given.get("identity") == "user":
        for name in ("oauth_client_id", "oauth_client_secret", "token_keys"):
            if not given.get(name):
                hint = f" Make a key with: {NEW_KEY}" if name == "token_keys" else ""
                problems.append(f"BRIDGE_{name.upper()} is not set, and BRIDGE_IDENTITY=user needs it.{hint}")
    if given.get("tasks_queue") and "@" not in given.get("tasks_account", ""):
        problems.append(
            "BRIDGE_TASKS_ACCOUNT must be the email of the service account that the queue's tasks run as."
        )
    if platform := _serverless_platform():
        database_url = given.get("database_url")
        if not database_url or database_url.startswith("sqlite"):  # SQLite is the default
            problems.append(
                f"A SQLite file vanishes on {platform}. Set BRIDGE_DATABASE_URL to a PostgreSQL database."
            )
        if not given.get("tasks_queue") and given.get("always_on", "") in _OFF:
            problems.append(
                f"{platform} freezes threads between requests, which would stall answers. Set "
                "BRIDGE_TASKS_QUEUE, or BRIDGE_ALWAYS_ON=true if an instance always has CPU."
            )
    return problems


def _serverless_platform() -> str:
    """Return the name of the serverless platform that we are running on, or "" if there is none."""
    if "GAE_ENV" in os.environ:
        return "App Engine"
    return "Cloud Run" if "K_SERVICE" in os.environ else ""


def _misspelt_names() -> list[str]:
    """List the BRIDGE_* variables whose names are close to a setting's.

    Others are left alone, since Kubernetes, for one, makes such variables for a service that is called
    `bridge`.
    """
    problems = []
    for name in sorted(os.environ):
        prefix, _, field = name.lower().partition("_")
        if prefix != "bridge" or field in NAMES:
            continue
        if close := difflib.get_close_matches(field, NAMES, n=1, cutoff=0.8):
            problems.append(f"{name} is not a setting. Did you mean BRIDGE_{close[0].upper()}?")
    return problems
