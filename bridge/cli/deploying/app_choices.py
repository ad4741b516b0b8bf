"""Resolves deploy's options --rule, --try and --release, each of which names some CX Agent Studio apps.

--rule gives an app a *rule*, which says who may approve changes to that app. --try lists the apps whose agent
people may test from Chat, with /try. --release lists the apps whose new versions may be put in front of
customers from Chat.

In each function, `given` is the option's text or None, `before` has the deployed service's environment
variables, and `apps` are all the apps being deployed.
"""

from collections.abc import Mapping

from bridge.base.app_settings import Rule, app_named, check_satisfiable, items_in, read_rules
from bridge.base.audience import Audience
from bridge.cli.deploying.environment import apps_in
from bridge.cli.deploying.options import is_none, strip_quotes
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.step import Problem

_OPTION_OF_SETTING = {
    "BRIDGE_APPROVERS": "--approvers",
    "BRIDGE_APP": "--app",
    "BRIDGE_ALLOW": "--allow",
    "BRIDGE_TRY": "--try",
    "BRIDGE_RELEASE": "--release",
}


def choose_rules(
    project: Project,
    given: str | None,
    before: Mapping[str, str],
    apps: tuple[str, ...],
    allow: Audience,
    approvers: Audience,
    *,
    people_sign_in: bool,
) -> dict[str, Rule]:
    """Return each app's rule, leaving out the apps that have the default.

    An app that --rule doesn't name keeps its deployed rule, so setting one app's rule never removes
    another's.
    """
    if given is not None and not items_in(given):
        raise Problem("--rule is empty. Give it APP=RULE, or leave it out.")
    try:
        deployed_rules = read_rules(strip_quotes(before.get("BRIDGE_RULES", "")), apps_in(before))
    except ValueError as error:
        if given is None:
            advice = "Pass --rule for every app that should have one"
            raise _problem("BRIDGE_RULES", f"{error}. {advice}") from None
        deployed_rules = {}  # --rule replaces the invalid setting
    try:
        # Start from the deployed rules of the apps that stay, and let --rule override them.
        merged = {}
        for app, rule in deployed_rules.items():
            if name := _current_name(project, app, apps):
                merged[name] = rule
        merged |= read_rules(strip_quotes(given or ""), apps)
        default = Rule.APPROVER
        rules = {app: merged[app] for app in apps if merged.get(app, default) is not default}
        for rule in rules.values():
            check_satisfiable(rule, allow, approvers, "user" if people_sign_in else "service")
    except ValueError as error:
        raise _problem("--rule", str(error)) from None
    return rules


def choose_apps(
    project: Project, setting: str, given: str | None, before: Mapping[str, str], apps: tuple[str, ...]
) -> tuple[str, ...]:
    """Return the apps for a setting such as BRIDGE_TRY: those that are given, or else those deployed."""
    option = _OPTION_OF_SETTING[setting]
    if given is not None and not items_in(given):
        raise Problem(f"{option} is empty. Give it an app's id, or none.")
    typed = before.get(setting, "") if given is None else given
    if is_none(typed):
        return ()
    # A deployed setting names the apps of the earlier deploy, and an option names the apps of this deploy.
    known = apps_in(before) if given is None else apps
    try:
        chosen = {_current_name(project, app_named(item, known), apps) for item in items_in(typed)}
    except ValueError as error:
        raise _problem(option, str(error)) from None
    return tuple(app for app in apps if app in chosen)


def _current_name(project: Project, app: str, apps: tuple[str, ...]) -> str:
    """Return the entry of `apps` for the same app, or "". A name may have the project's id or number."""
    return next((each for each in apps if project.with_project_id(each) == project.with_project_id(app)), "")


def _problem(subject: str, text: str) -> Problem:
    """Reword an error about settings so that it names deploy's options."""
    for setting, option in _OPTION_OF_SETTING.items():
        text = text.replace(setting, option)
    return Problem(f"{subject}: {text}.")
