"""The run of one deploy command."""

import argparse
import re
from collections.abc import Callable
from functools import cache

from bridge.cli.deploying.app_engine import AppEngine, full_region
from bridge.cli.deploying.callers import Callers
from bridge.cli.deploying.cloud_run import CloudRun
from bridge.cli.deploying.obstacles import check_billing, check_gcloud, check_permissions
from bridge.cli.deploying.plan import Plan
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.secret import ask_secret
from bridge.cli.deploying.service import Platform
from bridge.cli.deploying.step import Problem
from bridge.cli.deploying.summary import conclusion, proposal

PLATFORMS: dict[str, Callable[[Project], Platform]] = {"cloud-run": CloudRun, "app-engine": AppEngine}


def deploy(given: argparse.Namespace) -> int:
    given.region = given.region and full_region(given.region)
    if re.match(r"[^/]*//[^/@]*:[^@]+@|.*[?&]password=", given.database_url or ""):
        print("That password may now be in your shell's history. With no value, --database-url asks for it.")
    print("Reading the project...", flush=True)
    callers, project = Callers(), Project(given.project)
    ask = cache(ask_secret)  # the plan may be made twice

    def make_plan() -> Plan:
        """Raises with every obstacle that there is."""
        check_gcloud(project)
        check_billing(project)
        try:
            plan = Plan(given, project, PLATFORMS[given.platform](project), callers, ask)
        except Problem as problem:
            if not project.survey.obstacles:
                raise
            raise _obstacles([*project.survey.obstacles, str(problem)]) from None
        check_permissions(project, callers)
        if project.survey.obstacles:
            print(proposal(plan))
            raise _obstacles(project.survey.obstacles)
        return plan

    plan = make_plan()
    if not plan.apis and not plan.steps:
        print("Nothing to change.", *project.survey.notes, sep="\n")
        if not given.dry_run:
            plan.check_health()
            print(conclusion(plan))
        return 0
    print(proposal(plan))
    if given.dry_run:
        print("This was a dry run. Nothing was changed.")
        return 0
    _agree(given)
    if plan.apis:
        print("Enabling APIs", flush=True)
        _resumably(lambda: project.run("services", "enable", *plan.apis))
        # What lay behind a disabled API shows only now, and may call for steps that nobody agreed to.
        agreed, seen = plan.choices, _shown(plan)
        project.look_afresh()
        plan = make_plan()
        if _shown(plan) - seen or plan.choices != agreed:
            print(f"The project holds more than could be seen before.\n{proposal(plan)}")
            _agree(given)
    for step in plan.steps:
        print(step.description, flush=True)
        _resumably(step.take)
    print(f"\n{conclusion(plan)}")
    return 0


def _shown(plan: Plan) -> set[str]:
    return {*(step.description for step in plan.steps), *plan.project.survey.notes}


def _obstacles(obstacles: list[str]) -> Problem:
    items = (f"  {number}. " + text.replace("\n", "\n     ") for number, text in enumerate(obstacles, 1))
    return Problem("\n".join(["Stopped before making anything that costs money. In the way:", *items]))


def _agree(given: argparse.Namespace) -> None:
    if given.yes:
        return
    try:
        answer = input("Go ahead? [y/N] ")
    except EOFError:
        raise Problem("Nobody is there to agree. Pass --yes to go ahead without being asked.") from None
    if answer.strip().lower() not in ("y", "yes"):
        raise Problem("Stopped, as you asked.")


def _resumably(work: Callable[[], object]) -> None:
    try:
        work()
    except Problem as problem:
        advice = "Once that is mended, run the same command: it goes on from here."
        raise Problem(f"{problem}\n{advice}") from None
