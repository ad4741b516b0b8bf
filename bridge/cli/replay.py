"""`chat-bridge replay` posts saved Chat events to a real bridge, and prints what Chat would show.

The bridge runs against the *sandbox*, a local fake of Google's APIs.
"""

import argparse
import io
import math
import signal
import sys
from pathlib import Path

# Exit statuses.
FAILED = 1
BAD_FILE = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "events",
        metavar="EVENT",
        nargs="+",
        type=Path,
        help="a recording, Chat events (bare, as JSON Lines, or exported from Cloud Logging), or a folder",
    )
    parser.add_argument(
        "--turn",
        metavar="RECORDING",
        action="append",
        default=[],
        type=Path,
        help="the assistant's reply for the next turn, as a JSON array or SSE (default: a scripted answer)",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--json", action="store_true", help="print the outcome as JSON, for scripts")
    mode.add_argument("--check", action="store_true", help="compare with the expected messages")
    mode.add_argument("--update", action="store_true", help="rewrite the expected messages")
    parser.add_argument(
        "--speed",
        metavar="N",
        type=speed,
        help="play N times as fast (default: 1, or without waiting for --check and --update)",
    )


def run(args: argparse.Namespace) -> int:
    """Play the files in the chosen mode, and return the exit status."""
    # Imported here, so that serving never loads the sandbox.
    from bridge.sandbox.replaying import modes
    from bridge.sandbox.replaying.files import BadFile
    from bridge.sandbox.replaying.reading import read_cases
    from bridge.sandbox.testbed.process import HarnessError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for a terminal that has no bullets or emoji
    unwind_on_signals()
    try:
        cases = read_cases(args.events, args.turn)
        if args.check:
            passed = modes.check(cases, args.speed or math.inf)
        elif args.update:
            passed = modes.update(cases, args.speed or math.inf)
        elif args.json:
            passed = modes.report(cases, args.speed or 1.0)
        else:
            passed = modes.show(cases, args.speed or 1.0)
    except (BadFile, HarnessError) as error:
        modes.tell(str(error))
        return BAD_FILE if isinstance(error, BadFile) else FAILED
    return 0 if passed else FAILED


def unwind_on_signals() -> None:
    """Turn SIGTERM and SIGHUP into SystemExit, so that clean-up code stops the bridge's process.

    That process is in its own process group, so it doesn't receive the signal itself.
    """
    # By the shell's convention, the exit status after a signal is 128 plus the signal's number.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _frame: sys.exit(128 + received))


def speed(text: str) -> float:
    """Parse the value of `--speed`."""
    try:
        factor = float(text)
    except ValueError:
        factor = math.nan
    if math.isnan(factor) or factor <= 0:
        raise argparse.ArgumentTypeError(f"expected a number above 0, such as 10 or 0.5, not {text!r}")
    return factor
