"""Runs the doctor command, and prints each finding as soon as it is known."""

import argparse
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

from bridge.cli.checkup.checks import findings
from bridge.cli.checkup.finding import Finding, bad, good, unchecked
from bridge.cli.checkup.live_chat import ChatTrial
from bridge.cli.checkup.live_space import LiveSpace
from bridge.cli.checkup.live_turn import try_tools, try_turn
from bridge.cli.checkup.report import Report
from bridge.cli.checkup.setup import Setup
from bridge.cli.deploying.environment import is_true
from bridge.cli.deploying.instructions import thread_steps
from bridge.cli.deploying.sign_in import client_instructions


def examine(given: argparse.Namespace) -> int:
    """Run the checks for the command-line options `given`. Returns the exit status: 1 if any check failed."""
    setup = Setup(given)
    status = 0
    live = _live_findings(setup, given.live, given.report) if given.live else ()
    for check, finding in chain(findings(setup), live):
        print(finding.line(check), flush=True)
        if finding.verdict == "FAIL":
            status = 1
    project = setup.value("BRIDGE_PROJECT_NUMBER") or "PROJECT"
    if setup.people_sign_in:
        url = setup.value("BRIDGE_URL") or "https://BRIDGE_HOST/"
        print(f"\n{client_instructions(project, url, setup.variables)}")
    if is_true(setup.value("BRIDGE_READ_THREADS")):
        print(f"\n{thread_steps(project, setup.account or 'its service account')}")
    return status


def _live_findings(setup: Setup, target: tuple[str, str], path: Path) -> Iterator[tuple[str, Finding]]:
    """Run the tests of --live, yield each test's name and finding, and write the report to `path`.

    `target` has the space to post in, and the message to reply to or "".
    """
    if setup.bridge is None:
        yield "live", unchecked("This needs the bridge's settings and credentials.")
        return
    space, reply_to = target
    settings, deployment = setup.required_settings, setup.deployment
    app = settings.app[0]
    _, app_project, _, _, _, app_id = app.split("/")  # projects/PROJECT/locations/LOCATION/apps/APP
    private_names = [
        app_project,
        app_id,
        space.removeprefix("spaces/"),
        urlsplit(settings.url).hostname or "",
    ]
    if deployment:
        private_names.append(deployment.project.id)
    report = Report(private_names)
    report.note("Platform", deployment.platform.title if deployment else "not deployed")

    if asker := setup.asker:
        turn = try_turn(asker, app, report, people_sign_in=setup.people_sign_in)
        yield "turn", turn
        if turn.verdict == "ok":
            yield "tools", try_tools(asker, app, report, people_sign_in=setup.people_sign_in)
    else:
        yield "turn", unchecked("When people sign in, the turn is run as you, which needs gcloud.")
    yield from ChatTrial(LiveSpace(setup.bridge, space, report)).run(anchor=reply_to)

    try:
        path.write_text(report.markdown(), encoding="utf-8")
    except OSError as error:
        yield "report", bad(f"{path} can't be written ({error.strerror}).", "pass --report with another file")
    else:
        yield "report", good(f"Wrote {path}, with names, ids and text left out.")
