"""Runs the register command, which writes the Chat app's configuration and nothing else."""

import argparse

from bridge.base.errors import SetupError
from bridge.base.settings import Settings
from bridge.cli.deploying.audiences import visibility_list
from bridge.cli.deploying.callers import Callers
from bridge.cli.deploying.chat_app import REQUIRED_APIS, ChatApp, Registration, visible_to
from bridge.cli.deploying.deployment import Deployment, find_deployment
from bridge.cli.deploying.environment import REQUIRED, settings_from
from bridge.cli.deploying.features import commands_with
from bridge.cli.deploying.instructions import console_values, next_steps
from bridge.cli.deploying.prompts import confirm
from bridge.cli.deploying.step import Problem


def register(given: argparse.Namespace) -> int:
    """Configure the Chat app for the deployed service, and return the exit status."""
    print("Reading the project...", flush=True)
    deployment = find_deployment(given)
    project, service = deployment.project, deployment.service
    settings = _read_settings(deployment)
    try:
        commands = commands_with(settings.features)
    except Problem as problem:
        raise Problem(
            f"{service.name} has features of your own, and register reads their commands from their code.\n"
            f"{problem}"
        ) from None
    if disabled := sorted(REQUIRED_APIS - project.apis):
        names = " ".join(f"{api}.googleapis.com" for api in disabled)
        raise Problem(
            "Registering needs APIs that are off, and this command enables none. "
            f"Run: gcloud services enable {names} --project={project.id}"
        )

    chat_app = ChatApp(Callers().operator, project.number)
    registration = Registration(chat_app, settings.url, commands, replace=given.replace_chat_app)
    people = visibility_list(settings.allow, settings.approvers, project.operator)
    config = registration.wanted(settings.url, given.name, add=people, remove=set())
    steps = registration.steps(lambda: config)
    for step in steps:  # there is at most one
        print(f"Plan for {service.name} in {project.id}: {step.description}")
        print(f"Chat will post to {settings.url} and use Markdown.")
        print(f"Who can find the app: {', '.join(sorted(visible_to(config))) or 'nobody yet'}")
        if given.dry_run:
            print("This was a dry run. Nothing was changed.")
            return 0
        confirm(already_agreed=given.yes)
        step.take()

    if registration.refusal:
        raise Problem(console_values(project, config, registration.refusal))
    print("The Chat app is registered." if steps else "Nothing to change.")
    print(next_steps(deployment, config, settings.allow))
    return 0


def _read_settings(deployment: Deployment) -> Settings:
    """Return the few settings of the service that the Chat app's configuration depends on."""
    project, service = deployment.project, deployment.service
    try:
        settings = settings_from(
            {
                name: service.variables.get(name, "")
                for name in (*REQUIRED, "BRIDGE_APPROVERS", "BRIDGE_FEATURES")
            }
        )
    except SetupError as error:
        problems = "\n".join(error.problems)
        raise Problem(f"Correct the settings of {service.name} first.\n{problems}") from None
    if settings.project_number != project.number:
        raise Problem(
            f"BRIDGE_PROJECT_NUMBER of {service.name} must be {project.number}, the number of {project.id}. "
            "Otherwise the bridge refuses this Chat app's requests."
        )
    return settings
