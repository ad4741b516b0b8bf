"""Reads and writes the Chat app's configuration, through the Chat App Config API.

A Cloud project has at most one Chat app. Its *visibility list* has the people and groups who can find the app
in Chat. `operator` calls Google as the person who runs the command.
"""

from collections.abc import Callable, Sequence
from functools import partial

from bridge.api import Command
from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.chat.client import MARKDOWN
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.waiting import api_is_off, once_enabled
from bridge.web.team_features import TEAM_COMMAND_IDS

DEFAULT_NAME = "CX Agent Studio"
DESCRIPTION = "Ask the CX Agent Studio assistant"
AVATAR = "https://developers.google.com/workspace/add-ons/images/quickstart-app-avatar.png"
FEATURES = "interactiveFeatureConfig"  # the key under which the API nests most of the configuration
REQUIRED_APIS = {"chat", "gsuiteaddons"}


def console_url(project: str) -> str:
    """Return the address of the Chat app's configuration page in the Cloud console."""
    return f"https://console.cloud.google.com/apis/api/chat.googleapis.com/hangouts-chat?project={project}"


def endpoint_of(config: Json) -> str:
    """Return the URL to which a Chat app's configuration sends events, or "" if it has none."""
    connection = config.get(FEATURES, {}).get("connectionConfig", {})
    return str(connection.get("httpEndpointConfig", {}).get("commonUrl", ""))


def visible_to(config: Json) -> set[str]:
    """Return the people and groups on the visibility list, who can find the app in Chat."""
    listed = config.get(FEATURES, {}).get("allowlistedTestingPrincipals", [])
    return {email.strip().lower() for email in listed}  # Google can return them with leading spaces


def uses_markdown(config: Json) -> bool:
    """Return whether the app is set to Markdown, for the messages that it reads and those that it sends."""
    return config.get("markupSyntax") == MARKDOWN["markupSyntax"]


def missing_commands(config: Json, commands: Sequence[Command]) -> list[str]:
    """Return the bridge's commands that the configuration lacks, or has under another id."""
    listed = config.get(FEATURES, {}).get("appCommands", [])
    present = {(int(each["commandId"]), each.get("command") or each.get("displayName")) for each in listed}
    return [command.name for command in commands if (command.id, command.name) not in present]


def _team_commands(config: Json) -> dict[int, object]:
    """Return the description of each command that a custom feature (BRIDGE_FEATURES) added, by its id."""
    listed = config.get(FEATURES, {}).get("appCommands", [])
    descriptions = {int(each["commandId"]): each.get("description") for each in listed}
    return {number: text for number, text in descriptions.items() if number in TEAM_COMMAND_IDS}


def _command_config(command: Command) -> Json:
    """Return a command as the API takes it."""
    common = {"commandId": command.id, "description": command.description}
    if not command.is_action:
        return {**common, "commandType": "SLASH_COMMAND", "command": command.name}
    return {**common, "commandType": "MESSAGE_ACTION", "displayName": command.name, "dialogEnabled": True}


class ChatApp:
    """The configuration of the project's one Chat app."""

    def __init__(self, operator: Transport, project_number: str) -> None:
        self._operator = operator
        self._name = f"projects/{project_number}/chatAppConfig"
        self._headers = {"x-goog-user-project": project_number}

    def read(self) -> Json:
        """Return the configuration, which is empty if the project has no Chat app."""
        try:
            config = self._call("GET", body=None, view="FULL")
        except GoogleError as error:
            if error.code == 404 and error.status == "NOT_FOUND":
                return {}
            raise
        return config if config.get("displayName") or config.get(FEATURES) else {}

    def write(self, config: Json, paths: list[str]) -> None:
        """Update the fields in `paths`, the update mask, to their values in `config`."""
        self._call("PATCH", {"name": self._name, **config}, updateMask=",".join(paths))

    def _call(self, method: str, body: Json | None, **query: str) -> Json:
        url = f"https://gsuiteaddons.googleapis.com/v1/{self._name}"
        return self._operator.call(Call(method, url, body, query, self._headers))


class Registration:
    """Plans the change to the Chat app's configuration. `app` is None while the required APIs are disabled.

    A configuration that can't be read is never written, since it may be another app's. If the API refuses,
    `refusal` holds its error, and the operator must use the console. An existing Chat app with another URL is
    overwritten only with `replace`.
    """

    def __init__(self, app: ChatApp | None, url: str, commands: Sequence[Command], *, replace: bool) -> None:
        self._app, self._commands = app, commands
        self.refusal: GoogleError | None = None
        self.replaces = ""  # the name of another app that is overwritten
        self._current: Json = {}
        try:
            self._current = once_enabled(app.read) if app else {}
        except GoogleError as error:
            self._note_refusal(error)
        # `url` is "" for a service that has no address yet, so no existing Chat app can be that service's.
        points_at_bridge = bool(url) and endpoint_of(self._current).rstrip("/") == url.rstrip("/")
        if self._current and not points_at_bridge:
            if not replace:
                raise Problem(
                    f"This project already has the Chat app {self._current.get('displayName')!r}, at "
                    f"{endpoint_of(self._current) or 'another kind of endpoint'}, and can have only one. "
                    "Pass another --project, or --replace-chat-app to overwrite it."
                )
            self.replaces = str(self._current.get("displayName"))
            self._current = {}  # none of the other app's values are kept

    def wanted(self, url: str, name: str | None, add: set[str], remove: set[str]) -> Json:
        """Return the configuration to write, with people added to and removed from the visibility list.

        Values that were set in the console are kept: the name, description, avatar and the list's other
        entries.
        """
        return {
            "displayName": name or self._current.get("displayName", DEFAULT_NAME),
            "description": self._current.get("description", DESCRIPTION),
            "avatarUri": self._current.get("avatarUri", AVATAR),
            "state": "ACTIVE",
            "errorLoggingEnabled": True,
            **MARKDOWN,
            FEATURES: {
                "supportsMultiuserSpaces": True,
                "allowlistedTestingPrincipals": sorted((visible_to(self._current) - remove) | add),
                # It must be one common URL, because Chat has no separate URL for its Stop button.
                "connectionConfig": {"httpEndpointConfig": {"commonUrl": url}},
                "appCommands": [_command_config(command) for command in self._commands],
                "urlPatterns": [],
            },
        }

    def steps(self, wanted: Callable[[], Json]) -> list[DeployStep]:
        """Return the step that writes the configuration, unless it is already as wanted.

        `wanted` is called again when the step is taken, since a new App Engine service has no URL until then.
        """
        if self.refusal:
            return []
        paths = self._differences(wanted())
        if not paths:
            return []

        def write() -> None:
            assert self._app is not None
            try:
                once_enabled(partial(self._app.write, wanted(), paths))
            except GoogleError as error:
                self._note_refusal(error)

        if self.replaces:
            return [DeployStep(f"Overwrite the Chat app {self.replaces!r} with this one", write)]
        if self._current:
            fields = ", ".join(path.rpartition(".")[2] for path in paths)
            fields = fields.replace("markupSyntax", "markupSyntax (to Markdown)")
            return [DeployStep(f"Update the Chat app: {fields}", write)]
        return [DeployStep("Register the Chat app and its commands, set to Markdown", write)]

    def _differences(self, wanted: Json) -> list[str]:
        """Return the paths of the fields that must be written."""
        present = self._current
        if not present:
            return list(wanted)
        lacks_commands = bool(missing_commands(present, self._commands))
        differs = {
            "displayName": wanted["displayName"] != present.get("displayName"),
            "state": present.get("state") != "ACTIVE",
            "markupSyntax": not uses_markdown(present),
            f"{FEATURES}.connectionConfig": endpoint_of(wanted) != endpoint_of(present),
            f"{FEATURES}.allowlistedTestingPrincipals": visible_to(wanted) != visible_to(present),
            f"{FEATURES}.appCommands": lacks_commands or _team_commands(wanted) != _team_commands(present),
        }
        return [path for path, different in differs.items() if different]

    def _note_refusal(self, error: GoogleError) -> None:
        """Remember a permanent refusal. Raise Problem for an error that may be temporary."""
        if error.transient or api_is_off(error):
            raise Problem(f"The Chat App Config API failed, perhaps only for now: {error}") from None
        self.refusal = error
