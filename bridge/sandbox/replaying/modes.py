"""Implements the modes of `chat-bridge replay`: show, report, check and update.

Each mode plays a list of cases and returns whether all succeeded. A case is a recording or a set of saved
events, with the messages that Chat is expected to show. `Harness` runs a real bridge against fakes of Google.
"""

import json
from collections.abc import Sequence

from rich.console import Console

from bridge.sandbox.display.drawing import plain
from bridge.sandbox.display.transcript import Transcript
from bridge.sandbox.replaying.case import Case
from bridge.sandbox.replaying.files import BadFile
from bridge.sandbox.replaying.player import Player
from bridge.sandbox.replaying.recording import write_expected
from bridge.sandbox.replaying.screen import Screen
from bridge.sandbox.testbed.harness import Harness

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show(cases: Sequence[Case], speed: float) -> bool:
    """Draw each replay in the terminal as it plays."""
    outcomes = [_show(case, speed, named=len(cases) > 1) for case in cases]
    return all(outcomes)


def report(cases: Sequence[Case], speed: float) -> bool:
    """Print the outcome as JSON: an object for one case, or an array for several."""
    reports = []
    passed = True
    for case in cases:
        with Harness() as harness:
            player = Player(case, harness, speed)
            player.play()
            reports.append(player.report())
            passed &= _report_problems(player)
    print(json.dumps(reports if len(reports) > 1 else reports[0], indent=2))
    return passed


def check(cases: Sequence[Case], speed: float) -> bool:
    """Compare each replay with its expected messages, and print any difference."""
    for case in cases:
        if case.expected is None:
            raise BadFile(f"{case.expected_in}: no expected messages to check. Write them with --update.")
    passed = True
    for case in cases:
        shown, succeeded = _play(case, speed)
        diff = case.difference(shown)
        outcome = "ok" if succeeded else "failed"
        _print(f"{case.file}: {'differs' if diff else outcome}", "bold")
        for line in diff:
            _print(line, _DIFF_STYLES.get(line[:1], ""))
        passed &= succeeded and not diff
    return passed


def update(cases: Sequence[Case], speed: float) -> bool:
    """Save the messages that each replay produced as its expected messages, unless the replay failed."""
    passed = True
    for case in cases:
        shown, succeeded = _play(case, speed)
        if not succeeded:
            outcome = "not updated, since the replay failed"
        elif case.expected is not None and not case.difference(shown):
            outcome = "unchanged"
        else:
            write_expected(case, shown)
            outcome = "updated"
        _print(f"{case.expected_in}: {outcome}")
        passed &= succeeded
    return passed


def tell(*lines: str) -> None:
    """Print warnings or errors on standard error."""
    for line in lines:
        Console(stderr=True).print(plain(line), soft_wrap=True)


def _print(line: str, style: str = "") -> None:
    Console().print(plain(line, style), soft_wrap=True)


def _show(case: Case, speed: float, *, named: bool) -> bool:
    if named:
        _print(f"{case.file}\n", "bold underline")
    with Harness() as harness:
        player = Player(case, harness, speed)
        with Screen(harness.chat, Console()) as screen:
            player.play(lambda: screen.update(harness.at_rest()))
        if not harness.chat.app_messages():
            tell("The app posted nothing.")
        return _report_problems(player)


def _play(case: Case, speed: float) -> tuple[Transcript, bool]:
    """Play a case, and return the app's messages and whether the replay had no problems."""
    with Harness() as harness:
        player = Player(case, harness, speed)
        player.play()
        return player.shown, _report_problems(player)


def _report_problems(player: Player) -> bool:
    """Print a replay's notes and problems, and return whether it had no problems."""
    tell(*player.notes, *player.problems)
    return not player.problems
