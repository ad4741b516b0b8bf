"""Doctor's checks that the bridge can read a CX Agent Studio app and reach its assistant.

The calls are made as `setup.asker`: the bridge's service account or, if people sign in with their own
accounts, the person who runs doctor.
"""

from collections.abc import Callable
from functools import partial

from bridge.assistant.client import API
from bridge.base.errors import GoogleError
from bridge.base.transport import Call
from bridge.cli.checkup.finding import NO_CREDENTIALS, Finding, bad, good
from bridge.cli.checkup.setup import Setup
from bridge.cli.deploying.app_names import project_in
from bridge.cli.deploying.environment import CONVERSATIONS
from bridge.cli.deploying.roles import CONSUMER_ROLE, VIEWER
from bridge.cli.deploying.trial import SIGN_IN_INSTEAD, TrialSession


def _role_fix(setup: Setup, app: str, error: GoogleError) -> str:
    """Return the command that grants the role whose absence caused this 403 error."""
    if "serviceusage" in error.reason:
        return setup.grant("projects", project_in(app), CONSUMER_ROLE, to_asker=True)
    if setup.deployment and not setup.people_sign_in:
        # Deploying again grants our narrower custom role. Google's predefined role, VIEWER, would also let
        # the bridge read customers' conversations.
        return setup.redeploy()
    return setup.grant("projects", project_in(app), VIEWER, to_asker=True)


def _check_read(setup: Setup, app: str, collection: str = "", consequence: str = "") -> Finding:
    """Read the app or, if `collection` is given, the first item of that collection in the app.

    `consequence` is added to the failure's text, to say what won't work.
    """
    caller = setup.asker
    if caller is None:
        return NO_CREDENTIALS
    name = f"{app}/{collection}" if collection else app
    query = {"pageSize": "1"} if collection else {}
    headers = {"x-goog-user-project": project_in(app)}
    try:
        caller.call(Call("GET", f"{API}/{name}", query=query, headers=headers))
    except GoogleError as error:
        if error.code == 404:
            fix = setup.redeploy("--app APP_URL") if setup.deployment else "set BRIDGE_APP to its console URL"
            return bad(f"{name} doesn't exist.", fix)
        if error.code != 403:
            raise
        permission = f"ces.{collection}.list" if collection else "ces.apps.get"
        text = f"{setup.asker_name} may not read {name}{consequence}. That needs {permission}, as in {VIEWER}"
        return bad(f"{text}: {error}", _role_fix(setup, app, error))
    return good(f"{setup.asker_name} can read {name}.")


def _check_assistant(setup: Setup, app: str) -> Finding:
    """Check access to the assistant by reading a session that doesn't exist.

    That needs the same permission as asking a question, so a 404 means success.
    """
    caller = setup.asker
    if caller is None:
        return NO_CREDENTIALS
    try:
        TrialSession(caller, app).call("GET")
    except GoogleError as error:
        if error.code == 403:
            advice = "" if setup.people_sign_in else f" {SIGN_IN_INSTEAD}"
            if setup.deployment and not setup.people_sign_in and not setup.value(CONVERSATIONS):
                # "Google's own role" is VIEWER, as opposed to the narrower custom role that deploy creates.
                advice += " Or it may need Google's own role, which --conversations grants."
            return bad(f"The assistant refused: {error}{advice}", _role_fix(setup, app, error))
        if error.code != 404:
            raise
    return good("Calls to the assistant's sessions are not refused. Only --live runs a turn.")


# The checks that are run for each app, by name. The bridge reads an app's changelogs to verify a change. It
# reads the deployments to warn when customers use the app's draft (its editable state) and not a version.
APP_CHECKS: dict[str, Callable[..., Finding]] = {
    "app": _check_read,
    "assistant": _check_assistant,
    "changelogs": partial(_check_read, collection="changelogs", consequence=", so changes go unverified"),
    "deployments": partial(
        _check_read, collection="deployments", consequence=", so no card can warn that the draft is live"
    ),
}
