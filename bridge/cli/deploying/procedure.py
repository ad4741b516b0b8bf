"""Runs the deploy command: makes a plan, prints it, asks for confirmation, and runs its steps."""

import argparse
import re
from collections.abc import Callable
from functools import cache

from bridge.cli.deploying.app_engine import full_region
from bridge.cli.deploying.callers import Callers
from bridge.cli.deploying.deployment import PLATFORMS
from bridge.cli.deploying.obstacles import (
    check_billing,
    check_gcloud,
    check_permissions,
    refuse_if_terraform_manages,
)
from bridge.cli.deploying.plan import Plan
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.prompts import ask_secret, confirm
from bridge.cli.deploying.secret import Ask
from bridge.cli.deploying.step import Problem
from bridge.cli.deploying.summary import conclusion, proposal

# Matches SCHEME://USER:PASSWORD@..., or a URL with a password in its query.
_URL_WITH_PASSWORD = re.compile(r"[^/]*//[^/@]*:[^@]+@|.*[?&]password=")


def deploy(given: argparse.Namespace) -> int:
    """Deploy the bridge with the given options, and return the exit status."""
    if given.region:
        given.region = full_region(given.region)
    if _URL_WITH_PASSWORD.match(given.database_url or ""):
        print("That password may now be in your shell's history. With no value, --database-url asks for it.")
    print("Reading the project...", flush=True)
    callers = Callers()
    project = Project(given.project)
    ask = cache(ask_secret)  # the plan may be made twice, but the operator is asked only once

    plan = _make_plan(given, project, callers, ask)
    if not plan.apis and not plan.steps:
        print("Nothing to change.", *project.preflight.notes, sep="\n")
        if not given.dry_run:
            plan.check_health()
            print(conclusion(plan))
        return 0
    print(proposal(plan))
    if given.dry_run:
        print("This was a dry run. Nothing was changed.")
        return 0
    confirm(already_agreed=given.yes)

    if plan.apis:
        print("Enabling APIs", flush=True)
        _take(lambda: project.run("services", "enable", *plan.apis))
        # Resources of a disabled API couldn't be listed before. Plan again, and ask again if the plan has
        # grown.
        agreed_choices, agreed_lines = plan.choices, _steps_and_notes(plan)
        project.refresh()
        plan = _make_plan(given, project, callers, ask)
        new_lines = _steps_and_notes(plan) - agreed_lines
        if new_lines or plan.choices != agreed_choices:
            print(f"The project holds more than could be seen before.\n{proposal(plan)}")
            confirm(already_agreed=given.yes)
    for step in plan.steps:
        print(step.description, flush=True)
        _take(step.take)
    print(f"\n{conclusion(plan)}")
    return 0


def _make_plan(given: argparse.Namespace, project: Project, callers: Callers, ask: Ask) -> Plan:
    """Return the plan, or raise a Problem that lists every obstacle to it."""
    refuse_if_terraform_manages(project)
    check_gcloud(project)
    check_billing(project)
    try:
        plan = Plan(given, project, PLATFORMS[given.platform](project), callers, ask)
    except Problem as problem:
        if not project.preflight.obstacles:
            raise
        raise _stopped_by([*project.preflight.obstacles, str(problem)]) from None
    check_permissions(project, callers)
    if project.preflight.obstacles:
        print(proposal(plan))
        raise _stopped_by(project.preflight.obstacles)
    return plan


def _steps_and_notes(plan: Plan) -> set[str]:
    return {*(step.description for step in plan.steps), *plan.project.preflight.notes}


def _stopped_by(obstacles: list[str]) -> Problem:
    """Return the error that lists the obstacles, numbered."""
    items = (f"  {number}. " + text.replace("\n", "\n     ") for number, text in enumerate(obstacles, 1))
    return Problem("\n".join(["Stopped before making anything that costs money. In the way:", *items]))


def _take(step: Callable[[], object]) -> None:
    """Take one step. If it fails, add that the deploy can be resumed."""
    try:
        step()
    except Problem as problem:
        advice = "Once that is fixed, run the same command: it continues from here."
        raise Problem(f"{problem}\n{advice}") from None
