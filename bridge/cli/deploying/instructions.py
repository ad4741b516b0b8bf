"""The instructions that deploy prints for the set-up steps that a person must take by hand."""

from bridge.base.audience import Audience
from bridge.base.errors import GoogleError
from bridge.base.values import Json
from bridge.cli.deploying.access import is_person
from bridge.cli.deploying.audiences import domains
from bridge.cli.deploying.chat_app import FEATURES, console_url, endpoint_of, visible_to
from bridge.cli.deploying.deployment import Deployment
from bridge.cli.deploying.environment import is_true
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.sign_in import redirect_uri

_MAX_VISIBLE_PEOPLE = 5  # the length of Chat's visibility list


def next_steps(deployment: Deployment, config: Json, allow: Audience) -> str:
    """Return the remaining manual steps, given the Chat app's configuration and who may use the app."""
    project, service = deployment.project, deployment.service
    lines = []
    if service.variables.get("BRIDGE_IDENTITY", "").lower() == "user":
        uri = redirect_uri(endpoint_of(config), service.variables)
        lines.append(f"The OAuth client must list this redirect URI: {uri}")
    if is_true(service.variables.get("BRIDGE_READ_THREADS", "")):
        lines.append(thread_steps(project.id, service.hosting.account))
    if domains(allow) or len(visible_to(config)) > _MAX_VISIBLE_PEOPLE:
        lines.append(
            "Chat's visibility list takes only a few people, and no domain. For the others to find the app, "
            "add a group to that list or publish the app: see docs/deploy.md."
        )
    lines += [
        f"In Google Chat, start a new chat with {config['displayName']!r} and ask it something.",
        f"To check the set-up: chat-bridge doctor {deployment.platform.command} --project {project.id}",
    ]
    return "\n".join(lines)


def console_values(project: Project, config: Json, refusal: GoogleError) -> str:
    """Return what to enter on the Chat API's Configuration page, after its API has refused."""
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
        **dict(map(_command_row, features["appCommands"])),
        "Markup syntax": "Markdown",
        "Visibility": ", ".join(features["allowlistedTestingPrincipals"]) or "a group of those who may ask",
        "Logs": "Log errors to Logging",
    }
    lines = [f"The Chat App Config API refused ({refusal}), so the Chat app must be configured by hand."]
    if not is_person(project.operator):
        lines.append(
            "That API may accept only a person's credentials, so a person can first try: "
            f"chat-bridge register --project {project.id}"
        )
    lines.append(f"Open {console_url(project.id)}")
    lines.append("Unless it shows another app, enter these values and save:")
    lines += [f"  {label + ':':<43} {value}" for label, value in rows.items()]
    return "\n".join(lines)


def _command_row(command: Json) -> tuple[str, str]:
    """Return the label and the values to enter in the console for one command."""
    if "command" in command:
        return f"Slash command, id {command['commandId']}", f"{command['command']}   {command['description']}"
    values = f"{command['displayName']}   {command['description']}   (tick Open a dialog)"
    return f"Message action, id {command['commandId']}", values


def thread_steps(project: str, account: str) -> str:
    """Return the instructions by which a Workspace administrator lets the bridge read earlier messages."""
    console = "https://console.cloud.google.com"
    return f"""Reading a thread's earlier messages takes a Workspace administrator's approval, once:
  1. At {console}/iam-admin/serviceaccounts?project={project}, open {account}.
     Under Advanced settings, create a Google Workspace Marketplace-compatible OAuth client.
  2. Enable {console}/apis/api/appsmarket-component.googleapis.com?project={project}
     In its App Configuration, choose Private visibility and the Chat app integration, add the scope
     https://www.googleapis.com/auth/chat.app.messages.readonly (but not chat.bot), and save.
  3. The administrator installs the app from the Admin console, under Apps, Google Workspace Marketplace
     apps, and approves that scope: https://support.google.com/a?p=chat-app-auth"""
