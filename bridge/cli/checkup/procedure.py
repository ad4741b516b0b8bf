"""The run of one doctor command."""

import argparse
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

from bridge.cli.checkup.checks import findings
from bridge.cli.checkup.finding import Finding, bad, good, unchecked
from bridge.cli.checkup.live_chat import ChatTrial
from bridge.cli.checkup.live_turn import try_turn
from bridge.cli.checkup.report import Report
from bridge.cli.checkup.setup import Setup
from bridge.cli.deploying.chat_app import thread_steps
from bridge.cli.deploying.environment import is_true
from bridge.cli.deploying.sign_in import client_instructions


def examine(given: argparse.Namespace) -> int:
    setup = Setup(given)
    failed = False
    live = _live(setup, given.live, given.report) if given.live else ()
    for check, finding in chain(findings(setup), live):
        print(finding.line(check), flush=True)
        failed |= finding.verdict == "FAIL"
    project = setup.value("BRIDGE_PROJECT_NUMBER") or "PROJECT"
    if setup.signs_in:
        url = setup.value("BRIDGE_URL") or "https://BRIDGE_HOST/"
        print(f"\n{client_instructions(project, url, setup.variables)}")
    if is_true(setup.value("BRIDGE_READ_THREADS")):
        print(f"\n{thread_steps(project, setup.account or 'its service account')}")
    return int(failed)


def _live(setup: Setup, place: tuple[str, str], path: Path) -> Iterator[tuple[str, Finding]]:
    if setup.bridge is None:
        yield "live", unchecked("It takes the bridge's settings and credentials.")
        return
    app, (space, anchor) = setup.core.app[0], place
    private = [*app.split("/")[1::4], space.split("/")[1], urlsplit(setup.core.url).hostname or ""]
    report = Report([*private, setup.deployment.project.id if setup.deployment else ""])
    report.note("Platform", setup.deployment.platform.title if setup.deployment else "not deployed")
    if setup.asker:
        yield "turn", try_turn(setup.asker, app, report, signs_in=setup.signs_in)
    else:
        yield "turn", unchecked("When people sign in, the turn is run as you, which takes gcloud.")
    yield from ChatTrial(setup.bridge, space, report).run(anchor)
    try:
        path.write_text(report.markdown(), encoding="utf-8")
    except OSError as error:
        yield "report", bad(f"{path} can't be written ({error.strerror}).", "pass --report with another file")
    else:
        yield "report", good(f"Wrote {path}, with names, ids and text left out.")
