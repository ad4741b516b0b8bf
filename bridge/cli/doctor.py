"""The options of `chat-bridge doctor`, which checks each part of a set-up and says how to fix it."""

import argparse
import re
from pathlib import Path

from bridge.cli.deploying.options import PLATFORMS, add_location_options, platform, strip_quotes

# The resource name of a space or a message. Captures their ids.
_NAME = re.compile(r"(?:spaces/)?([\w-]+)(?:/messages/([\w.-]+))?/?", re.ASCII)
# A link into Chat. Captures the ids of the space and, if present, of the thread and the reply.
_LINK = re.compile(
    r"https://(?:chat|mail)\.google\.com/(?:.*?/)?(?:room|dm|space|app/chat)/([\w-]+)"
    r"(?:/([\w-]+)(?:/([\w-]+))?)?/?(?:\?.*)?",
    re.ASCII,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.epilog = (
        "With a platform, --service or --project, it checks a deployed service. "
        "Otherwise it checks this shell's BRIDGE_* settings. Without --live it changes nothing."
    )
    parser.add_argument("platform", nargs="?", type=platform, choices=PLATFORMS)
    add_location_options(parser)
    parser.add_argument(
        "--live",
        metavar="SPACE",
        type=_space_and_message,
        help="also run real turns, and post test messages in this space: its name, or a link into it",
    )
    parser.add_argument(
        "--report",
        type=Path,
        default=Path("chat-bridge-report.md"),
        metavar="FILE",
        help="where --live writes what Google did (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from bridge.cli.checkup.procedure import examine  # imported late, so that --help is quick

    return examine(arguments)


def _space_and_message(typed: str) -> tuple[str, str]:
    """Parse --live into the resource names of a space and of a message in it, which may be ""."""
    if link := _LINK.fullmatch(strip_quotes(typed)):
        space, thread, reply = link.groups()
        # A message's id is THREAD.REPLY. A thread's first message is THREAD.THREAD.
        message = f"{thread}.{reply or thread}" if thread else ""
    elif name := _NAME.fullmatch(strip_quotes(typed)):
        space, message = name.groups()
    else:
        raise argparse.ArgumentTypeError(
            f"{typed!r} is not a space. Give spaces/AAAA1234, or its link in Chat"
        )
    space_name = f"spaces/{space}"
    message_name = f"{space_name}/messages/{message}" if message else ""
    return space_name, message_name
