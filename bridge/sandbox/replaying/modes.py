"""What `chat-bridge replay` does with its cases. Each mode returns whether all went well."""

import json
from collections.abc import Sequence

from rich.console import Console

from bridge.sandbox.drawing import plain
from bridge.sandbox.files import BadFile
from bridge.sandbox.harness import Harness
from bridge.sandbox.replaying.case import Case
from bridge.sandbox.replaying.player import Player
from bridge.sandbox.replaying.recording import write_expected
from bridge.sandbox.replaying.screen import Screen
from bridge.sandbox.transcript import Transcript, difference

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show(cases: Sequence[Case], speed: float) -> bool:
    outcomes = [_show(case, speed, named=len(cases) > 1) for case in cases]
    return all(outcomes)


def report(cases: Sequence[Case], speed: float) -> bool:
    """One object for one case, and an array for several."""
    reports, passed = [], True
    for case in cases:
        with Harness() as harness:
            player = Player(case, harness, speed)
            player.play()
            reports.append(player.report())
            passed &= _conclude(player)
    print(json.dumps(reports if len(reports) > 1 else reports[0], indent=2))
    return passed


def check(cases: Sequence[Case], speed: float) -> bool:
    for case in cases:
        if case.expected is None:
            raise BadFile(f"{case.expected_in}: no expected messages to check. Write them with --update.")
    passed = True
    for case in cases:
        shown, sound = _play(case, speed)
        diff = difference(case.expected or [], shown, str(case.expected_in))
        _say(f"{case.file}: {'differs' if diff else 'ok' if sound else 'failed'}", "bold")
        for line in diff:
            _say(line, _DIFF_STYLES.get(line[:1], ""))
        passed &= sound and not diff
    return passed


def update(cases: Sequence[Case], speed: float) -> bool:
    passed = True
    for case in cases:
        shown, sound = _play(case, speed)
        same = case.expected is not None and not difference(case.expected, shown, "")
        if sound and not same:
            write_expected(case, shown)
        outcome = "not updated, since the replay failed" if not sound else "unchanged" if same else "updated"
        _say(f"{case.expected_in}: {outcome}")
        passed &= sound
    return passed


def tell(*lines: str) -> None:
    for line in lines:
        Console(stderr=True).print(plain(line), soft_wrap=True)


def _say(line: str, style: str = "") -> None:
    Console().print(plain(line, style), soft_wrap=True)


def _show(case: Case, speed: float, *, named: bool) -> bool:
    if named:
        _say(f"{case.file}\n", "bold underline")
    with Harness() as harness:
        player = Player(case, harness, speed)
        with Screen(harness.chat, Console()) as screen:
            player.play(lambda: screen.update(harness.at_rest()))
        if not harness.chat.app_messages():
            tell("The app posted nothing.")
        return _conclude(player)


def _play(case: Case, speed: float) -> tuple[Transcript, bool]:
    with Harness() as harness:
        player = Player(case, harness, speed)
        player.play()
        return player.shown, _conclude(player)


def _conclude(player: Player) -> bool:
    tell(*player.notes, *player.problems)
    return not player.problems
