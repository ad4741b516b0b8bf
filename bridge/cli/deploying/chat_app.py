"""The Chat app's configuration, through the Chat App Config API or else by hand."""

from collections.abc import Callable
from functools import partial

from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.waiting import api_is_off, once_enabled
from bridge.relay.feature import Command
from bridge.web.commands import COMMANDS

DEFAULT_NAME = "CX Agent Studio"
DESCRIPTION = "Ask the CX Agent Studio assistant"
AVATAR = "https://developers.google.com/workspace/add-ons/images/quickstart-app-avatar.png"
FEATURES = "interactiveFeatureConfig"


def console_url(project: str) -> str:
    return f"https://console.cloud.google.com/apis/api/chat.googleapis.com/hangouts-chat?project={project}"


def endpoint_of(config: Json) -> str:
    connection = config.get(FEATURES, {}).get("connectionConfig", {})
    return str(connection.get("httpEndpointConfig", {}).get("commonUrl", ""))


def visible_to(config: Json) -> set[str]:
    listed = config.get(FEATURES, {}).get("allowlistedTestingPrincipals", [])
    return {email.strip().lower() for email in listed}  # Google can return them with leading spaces


def missing_commands(config: Json) -> list[str]:
    listed = config.get(FEATURES, {}).get("appCommands", [])
    present = {(int(each["commandId"]), each.get("command") or each.get("displayName")) for each in listed}
    return [command.slash for command in COMMANDS if (command.id, command.slash) not in present]


def _registered(command: Command) -> Json:
    common = {"commandId": command.id, "description": command.description}
    if not command.is_action:
        return {**common, "commandType": "SLASH_COMMAND", "command": command.slash}
    return {**common, "commandType": "MESSAGE_ACTION", "displayName": command.slash, "dialogEnabled": True}


def _console_row(command: Json) -> tuple[str, str]:
    if "command" in command:
        return f"Slash command, id {command['commandId']}", f"{command['command']}   {command['description']}"
    values = f"{command['displayName']}   {command['description']}   (tick Open a dialog)"
    return f"Message action, id {command['commandId']}", values


class ChatApp:
    def __init__(self, operator: Transport, project_number: str) -> None:
        self._operator = operator
        self._name = f"projects/{project_number}/chatAppConfig"
        self._headers = {"x-goog-user-project": project_number}

    def read(self) -> Json:
        """Empty when the project has no Chat app."""
        try:
            config = self._call("GET", None, view="FULL")
        except GoogleError as error:
            if error.code == 404 and error.status == "NOT_FOUND":
                return {}
            raise
        return config if config.get("displayName") or config.get(FEATURES) else {}

    def write(self, config: Json, paths: list[str]) -> None:
        self._call("PATCH", {"name": self._name, **config}, updateMask=",".join(paths))

    def _call(self, method: str, body: Json | None, **query: str) -> Json:
        url = f"https://gsuiteaddons.googleapis.com/v1/{self._name}"
        return self._operator.call(Call(method, url, body, query, self._headers))


class Registration:
    """A configuration that can't be read is never written, since it may be another app's."""

    def __init__(self, app: ChatApp | None, url: str, *, replace: bool) -> None:
        self._app = app
        self.refusal: GoogleError | None = None
        self.replaces = ""
        self._present: Json = {}
        try:
            self._present = once_enabled(app.read) if app else {}
        except GoogleError as error:
            self._note_refusal(error)
        if self._present and (not url or endpoint_of(self._present).rstrip("/") != url.rstrip("/")):
            if not replace:
                raise Problem(
                    f"This project already has the Chat app {self._present.get('displayName')!r}, at "
                    f"{endpoint_of(self._present) or 'another kind of endpoint'}, and can have only one. "
                    "Pass another --project, or --replace-chat-app to overwrite it."
                )
            self.replaces, self._present = str(self._present.get("displayName")), {}

    def wanted(self, url: str, name: str | None, add: set[str], remove: set[str]) -> Json:
        """What was set in the console stays: the looks, and groups on the visibility list."""
        return {
            "displayName": name or self._present.get("displayName", DEFAULT_NAME),
            "description": self._present.get("description", DESCRIPTION),
            "avatarUri": self._present.get("avatarUri", AVATAR),
            "state": "ACTIVE",
            "errorLoggingEnabled": True,
            "markupSyntax": "MARKUP_SYNTAX_MARKDOWN",
            FEATURES: {
                "supportsMultiuserSpaces": True,
                "allowlistedTestingPrincipals": sorted((visible_to(self._present) - remove) | add),
                # The per-event URLs have none for Stop.
                "connectionConfig": {"httpEndpointConfig": {"commonUrl": url}},
                "appCommands": [_registered(command) for command in COMMANDS],
                "urlPatterns": [],
            },
        }

    def steps(self, wanted: Callable[[], Json]) -> list[DeployStep]:
        if self.refusal or not (paths := self._differences(wanted())):
            return []

        def write() -> None:
            assert self._app is not None
            try:
                once_enabled(partial(self._app.write, wanted(), paths))
            except GoogleError as error:
                self._note_refusal(error)

        if self.replaces:
            return [DeployStep(f"Overwrite the Chat app {self.replaces!r} with this one", write)]
        if self._present:
            return [DeployStep(f"Update the Chat app: {', '.join(p.split('.')[-1] for p in paths)}", write)]
        return [DeployStep("Register the Chat app and its commands", write)]

    def _differences(self, wanted: Json) -> list[str]:
        present = self._present
        if not present:
            return list(wanted)
        differs = {
            "displayName": wanted["displayName"] != present.get("displayName"),
            "state": present.get("state") != "ACTIVE",
            f"{FEATURES}.connectionConfig": endpoint_of(wanted) != endpoint_of(present),
            f"{FEATURES}.allowlistedTestingPrincipals": visible_to(wanted) != visible_to(present),
            f"{FEATURES}.appCommands": bool(missing_commands(present)),
        }
        return [path for path, different in differs.items() if different]

    def _note_refusal(self, error: GoogleError) -> None:
        if error.passing or api_is_off(error):
            raise Problem(f"The Chat App Config API failed, perhaps only for now: {error}") from None
        self.refusal = error


def console_values(project: str, config: Json) -> str:
    features = config[FEATURES]
    rows = {
        "Build this Chat app as a Workspace add-on": "ticked",
        "App name": config["displayName"],
        "Avatar URL": config["avatarUri"],
        "Description": config["description"],
        "Interactive features": "on",
        "Functionality": "Join spaces and group conversations",
        "Connection settings": "HTTP endpoint URL, one common URL for all triggers",
        "HTTP endpoint URL": endpoint_of(config),
        **dict(map(_console_row, features["appCommands"])),
        "Visibility": ", ".join(features["allowlistedTestingPrincipals"]) or "a group of those who may ask",
        "Logs": "Log errors to Logging",
    }
    lines = [f"  {label + ':':<43} {value}" for label, value in rows.items()]
    heading = f"Open {console_url(project)}\nUnless it shows another app, enter these values and save:"
    return "\n".join([heading, *lines])


def thread_steps(project: str, account: str) -> str:
    """Google offers no API for any of them."""
    console = "https://console.cloud.google.com"
    return f"""Reading a thread's earlier messages takes a Workspace administrator's approval, once:
  1. At {console}/iam-admin/serviceaccounts?project={project}, open {account}.
     Under Advanced settings, create a Google Workspace Marketplace-compatible OAuth client.
  2. Enable {console}/apis/api/appsmarket-component.googleapis.com?project={project}
     In its App Configuration, choose Private visibility and the Chat app integration, add the scope
     https://www.googleapis.com/auth/chat.app.messages.readonly (but not chat.bot), and save.
  3. The administrator installs the app from the Admin console, under Apps, Google Workspace Marketplace
     apps, and approves that scope: https://support.google.com/a?p=chat-app-auth"""
