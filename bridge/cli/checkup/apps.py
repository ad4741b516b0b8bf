"""What the bridge may do with one app. With sign-in, the person at the keyboard stands in for the askers."""

from collections.abc import Callable
from functools import partial

from bridge.assistant.client import API
from bridge.base.app_settings import Rule, read_rules
from bridge.base.errors import GoogleError
from bridge.base.transport import Call
from bridge.cli.checkup.finding import NO_CREDENTIALS, Finding, bad, good, unchecked
from bridge.cli.checkup.setup import Setup
from bridge.cli.deploying.callers import permitted
from bridge.cli.deploying.environment import CONVERSATIONS, ROLE
from bridge.cli.deploying.roles import CONSUMER_ROLE, VIEWER
from bridge.cli.deploying.trial import SIGN_IN_INSTEAD, TrialSession

# What Undo can patch, and the smallest role for each.
_PATCHED = {
    "apps": "appEditor",
    "agents": "agentEditor",
    "examples": "agentEditor",
    "tools": "toolsEditor",
    "toolsets": "toolsEditor",
    "guardrails": "guardrailsEditor",
}


def _who(setup: Setup) -> str:
    return "You" if setup.signs_in else "The bridge"


def _role_fix(setup: Setup, app: str, error: GoogleError) -> str:
    if "serviceusage" in error.reason:
        return setup.grant("projects", app.split("/")[1], CONSUMER_ROLE, to_asker=True)
    if setup.deployment and not setup.signs_in:
        return setup.redeploy()  # Google's own role would bring customers' conversations with it
    return setup.grant("projects", app.split("/")[1], VIEWER, to_asker=True)


def _read(setup: Setup, app: str, kind: str = "", loss: str = "") -> Finding:
    if (caller := setup.asker) is None:
        return NO_CREDENTIALS
    name, query = (f"{app}/{kind}", {"pageSize": "1"}) if kind else (app, {})
    try:
        caller.call(
            Call("GET", f"{API}/{name}", query=query, headers={"x-goog-user-project": app.split("/")[1]})
        )
    except GoogleError as error:
        if error.code == 404:
            fix = setup.redeploy("--app APP_URL") if setup.deployment else "set BRIDGE_APP to its console URL"
            return bad(f"{name} doesn't exist.", fix)
        if error.code != 403:
            raise
        takes = f"ces.{kind}.list" if kind else "ces.apps.get"
        text = f"{_who(setup)} may not read {name}{loss}. That takes {takes}, as in {VIEWER}: {error}"
        return bad(text, _role_fix(setup, app, error))
    return good(f"{_who(setup)} can read {name}.")


def _assistant(setup: Setup, app: str) -> Finding:
    if (caller := setup.asker) is None:
        return NO_CREDENTIALS
    try:
        TrialSession(caller, app).call("GET")  # reading a session takes the same permission as a turn
    except GoogleError as error:
        if error.code == 403:
            advice = "" if setup.signs_in else f" {SIGN_IN_INSTEAD}"
            if setup.value(ROLE) and not setup.value(CONVERSATIONS):
                advice += " Or it may need Google's own role, which --conversations grants."
            return bad(f"It refused: {error}{advice}", _role_fix(setup, app, error))
        if error.code != 404:
            raise
    return good("Its sessions are not refused. Only --live runs a turn.")


def _patching(setup: Setup, app: str) -> Finding:
    """It asks IAM about the project, since CX Agent Studio can't try a write without making it."""
    if (caller := setup.asker) is None:
        return NO_CREDENTIALS
    owner, who, role = app.split("/")[1], _who(setup), setup.value(ROLE)
    try:
        rules = read_rules(setup.value("BRIDGE_RULES"), setup.core.app)
        held = permitted(caller, owner, (f"ces.{kind}.update" for kind in _PATCHED))
    except (GoogleError, ValueError) as error:
        return unchecked(f"Whether {app} can be patched can't be told: {error}")
    lacking = [kind for kind in _PATCHED if f"ces.{kind}.update" not in held]
    read_only = {each for each, rule in rules.items() if rule is Rule.READ_ONLY}
    if app in read_only:
        if not held or setup.signs_in:
            return good(f"{app} is read-only, so nothing is patched there.")
        fix = f"take its write roles on {owner} away"
        fix += f", or have them limited to the other apps: {setup.redeploy()}" if setup.deployment else ""
        return bad(f"{app} is read-only, but the bridge may write to every app in {owner}.", fix)
    if not lacking:
        return good(f"{who} may patch {app}, so Undo can work.")
    roles = ", ".join(f"{kind} (roles/ces.{_PATCHED[kind]})" for kind in lacking)
    if role not in ("", VIEWER) and not held:
        if read_only:
            return unchecked(f"A condition may limit {role} to {app}, which can't be tested without a write.")
        return bad(f"The bridge should have {role}, but may patch nothing in {owner}.", setup.redeploy())
    how = (
        " deploy grants such a role with --role." if role else " A role limited to one app doesn't show here."
    )
    return unchecked(f"{who} may not patch these in {app}, so Undo can't put them back: {roles}.{how}")


APP_CHECKS: dict[str, Callable[..., Finding]] = {
    "app": _read,
    "assistant": _assistant,
    "changelogs": partial(_read, kind="changelogs", loss=", so changes go unverified"),
    "deployments": partial(_read, kind="deployments", loss=", so no card can warn that the draft is live"),
    "undo": _patching,
}
