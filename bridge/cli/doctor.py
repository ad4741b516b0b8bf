"""chat-bridge doctor: checks each link of a set-up, and says how to mend it."""

import argparse
import re
from pathlib import Path

from bridge.cli.deploying.options import PLATFORMS, add_place, bare, platform

_NAME = re.compile(r"(?:spaces/)?([\w-]+)(?:/messages/([\w.-]+))?/?", re.ASCII)
_LINK = re.compile(
    r"https://(?:chat|mail)\.google\.com/(?:.*?/)?(?:room|dm|space|app/chat)/([\w-]+)"
    r"(?:/([\w-]+)(?:/([\w-]+))?)?/?(?:\?.*)?",
    re.ASCII,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "With a platform, --service or --project, it checks a deployed service. "
        "Otherwise it checks this shell's BRIDGE_* settings. Without --live it changes nothing."
    )
    parser.add_argument("platform", nargs="?", type=platform, choices=PLATFORMS)
    add_place(parser)
    parser.add_argument(
        "--live",
        metavar="SPACE",
        type=_space_and_message,
        help="also run a real turn, and write and delete messages in this space: its name or a link into it",
    )
    parser.add_argument(
        "--report",
        type=Path,
        default=Path("chat-bridge-report.md"),
        metavar="FILE",
        help="where --live writes what Google did (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    from bridge.cli.checkup.procedure import examine

    return examine(arguments)


def _space_and_message(typed: str) -> tuple[str, str]:
    if link := _LINK.fullmatch(bare(typed)):
        space, message = link[1], link[2] and f"{link[2]}.{link[3] or link[2]}"
    elif name := _NAME.fullmatch(bare(typed)):
        space, message = name.groups()
    else:
        raise argparse.ArgumentTypeError(
            f"{typed!r} is not a space. Give spaces/AAAA1234, or its link in Chat"
        )
    return f"spaces/{space}", f"spaces/{space}/messages/{message}" if message else ""
