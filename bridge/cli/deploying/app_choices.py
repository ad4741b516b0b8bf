"""The options that name some of the apps, read by the same functions as their settings."""

from collections.abc import Mapping

from bridge.base.app_settings import Rule, app_named, check_satisfiable, items_in, read_rules
from bridge.base.audience import Audience
from bridge.cli.deploying.environment import apps_in
from bridge.cli.deploying.options import bare, is_none
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.step import Problem

_OPTIONS = {"BRIDGE_APPROVERS": "--approvers", "BRIDGE_APP": "--app", "BRIDGE_ALLOW": "--allow"}


def choose_rules(
    project: Project,
    given: str | None,
    before: Mapping[str, str],
    apps: tuple[str, ...],
    allow: Audience,
    approvers: Audience,
    *,
    signs_in: bool,
) -> dict[str, Rule]:
    """An app that isn't named keeps its rule, so that a rule for one never lifts another's."""
    if given is not None and not items_in(given):
        raise Problem("--rule is empty. Give it APP=RULE, or leave it out.")
    try:
        rules = read_rules(bare(before.get("BRIDGE_RULES", "")), apps_in(before))
    except ValueError as error:
        if given is None:
            raise _problem(
                "BRIDGE_RULES", f"{error}. Pass --rule for every app that should have one"
            ) from None
        rules = {}
    try:
        rules = {now: rule for app, rule in rules.items() if (now := _among(project, app, apps))}
        rules |= read_rules(bare(given or ""), apps)
        rules = {app: rules[app] for app in apps if rules.get(app, Rule.APPROVER) is not Rule.APPROVER}
        for rule in rules.values():
            check_satisfiable(rule, allow, approvers, "user" if signs_in else "service")
    except ValueError as error:
        raise _problem("--rule", str(error)) from None
    return rules


def choose_triable(
    project: Project, given: str | None, before: Mapping[str, str], apps: tuple[str, ...]
) -> tuple[str, ...]:
    if given is not None and not items_in(given):
        raise Problem("--try is empty. Give it an app's id, or none.")
    typed = before.get("BRIDGE_TRY", "") if given is None else given
    known = apps_in(before) if given is None else apps
    try:
        chosen = [] if is_none(typed) else [app_named(item, known) for item in items_in(typed)]
    except ValueError as error:
        raise _problem("--try", str(error)) from None
    return tuple(app for app in apps if app in [_among(project, each, apps) for each in chosen])


def _among(project: Project, app: str, apps: tuple[str, ...]) -> str:
    """Its name among them, where its project may have gone from a number to an id."""
    return next((each for each in apps if project.by_id(each) == project.by_id(app)), "")


def _problem(called: str, text: str) -> Problem:
    for setting, option in _OPTIONS.items():
        text = text.replace(setting, option)
    return Problem(f"{called}: {text}.")
