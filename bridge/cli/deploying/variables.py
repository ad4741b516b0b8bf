"""Builds the service's environment variables from deploy's resolved options.

They are the bridge's BRIDGE_* settings, and the DEPLOYED_* values that deploy stores for its next run.
"""

from collections.abc import Mapping

from bridge.assistant.files import default_bucket
from bridge.cli.deploying.choices import Choices
from bridge.cli.deploying.environment import BUCKET_GIVEN, CONVERSATIONS, IMAGE, ROLE
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.queue import queue_name
from bridge.cli.deploying.sign_in import CLIENT_SECRET, TOKEN_KEYS
from bridge.cli.deploying.step import Problem


def chosen_variables(project: Project, choices: Choices) -> Mapping[str, str]:
    """Return the variables that follow from the choices. An empty value means that it must be unset."""
    return {
        **choices.other_settings,
        "BRIDGE_APP": ",".join(choices.apps),
        "BRIDGE_PROJECT_NUMBER": project.number,
        "BRIDGE_ALLOW": ",".join(sorted(choices.allow.entries)),
        "BRIDGE_APPROVERS": ",".join(sorted(choices.approvers.entries)),
        "BRIDGE_RULES": ",".join(f"{app}={rule}" for app, rule in choices.rules.items()),
        "BRIDGE_TRY": ",".join(choices.triable),
        "BRIDGE_RELEASE": ",".join(choices.release),
        "BRIDGE_READ_THREADS": _switch(choices.read_threads),
        "BRIDGE_FEATURES": ",".join(choices.features),
        "BRIDGE_BUCKET": choices.bucket or _bucket_if_needed(project, choices.apps),
        "BRIDGE_ALWAYS_ON": _switch(choices.always_on),
        "BRIDGE_TASKS_QUEUE": "" if choices.always_on else queue_name(project, choices.region),
        "BRIDGE_TASKS_ACCOUNT": "" if choices.always_on else project.account(),
        "BRIDGE_IDENTITY": "user" if choices.people_sign_in else "",
        "BRIDGE_OAUTH_CLIENT_ID": choices.oauth_client_id if choices.people_sign_in else "",
        CLIENT_SECRET: "",  # with sign-in, the plan sets these two to their secrets' versions
        TOKEN_KEYS: "",
        "PYTHONUNBUFFERED": "1",
        ROLE: "" if choices.people_sign_in else ",".join(choices.roles),
        CONVERSATIONS: _switch(choices.conversations),
        BUCKET_GIVEN: _switch(bool(choices.bucket)),
        IMAGE: choices.image,
    }


def _switch(is_on: bool) -> str:
    return "true" if is_on else ""


def _bucket_if_needed(project: Project, apps: tuple[str, ...]) -> str:
    """Return the apps' default bucket if the bridge can't derive its name, and otherwise "".

    The bucket's name contains the project's id. The bridge can't know that id if an app's resource name has
    only the project's number.
    """
    if all(default_bucket(app) for app in apps):  # it returns "" for a project that is named by number
        return ""
    first, *others = {default_bucket(app, project.id_of) for app in apps}
    if others:
        raise Problem(
            "Each app has its own bucket, which the bridge can't find from a project's number. "
            f"Pass --app {','.join(map(project.with_project_id, apps))}"
        )
    return first
