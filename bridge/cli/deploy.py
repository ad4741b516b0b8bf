"""chat-bridge deploy: from nothing to a registered Chat app."""

import argparse
from functools import partial

from bridge.cli.deploying.options import PLATFORMS, add_place, bare, platform, word


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Run again, it keeps every omitted option as deployed and changes only what differs."
    parser.allow_abbrev = False
    option = parser.add_argument
    option("platform", type=platform, choices=PLATFORMS)
    option("--app", action=_Joined, help="the CX Agent Studio app: its console URL or resource name")
    add_place(parser)
    option(
        "--allow",
        action=_Joined,
        metavar="WHO",
        help="who may ask: emails, domains, group:EMAIL (default: you)",
    )
    option("--approvers", action=_Joined, metavar="WHO", help="those who may approve changes, or none")
    option(
        "--role",
        action=_Joined,
        help="one or more of Google's roles: viewer (default), agentEditor, toolsEditor, guardrailsEditor, "
        "evalsEditor, appEditor, deploymentEditor, securitySettingsEditor, client or admin",
    )
    switch = partial(option, action=argparse.BooleanOptionalAction)
    switch("--conversations", help="let the assistant read customers' conversations and audio, for any asker")
    option(
        "--rule", action=_Joined, metavar="APP=RULE", help="approver (default), second-person or read-only"
    )
    option(
        "--try", dest="triable", action=_Joined, metavar="APP", help="apps whose agent /try may run, or none"
    )
    option("--release", action=_Joined, metavar="APP", help="apps that may be released from Chat, or none")
    switch("--read-threads", help="give the assistant a thread's earlier messages")
    option("--alerts", action=_Joined, metavar="EMAIL", help="who is told when it breaks, or none")
    option("--identity", type=word, choices=("service", "user"), help="user: each person signs in")
    option("--oauth-client-id", type=word, metavar="ID", help="for --identity user; its secret is asked for")
    option(
        "--database-url",
        nargs="?",
        const="",
        type=bare,
        metavar="URL",
        help="your own PostgreSQL, or a secret version that holds its URL; with no value, it is asked for",
    )
    switch("--always-on", help="threads in place of Cloud Tasks")
    option("--max-instances", type=_count, metavar="N", help="default: 3, or 1 when always on")
    option("--bucket", type=word, help="for every app's attachments, or none: each uses the console's")
    option("--network", type=word, help="a VPC network, for a database with no public address")
    option("--subnet", type=word, help="its subnet in the service's region")
    option("--image", help="your own build of this version, or none")
    option("--name", type=_display_name, help="the app's name in Chat")
    option(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a BRIDGE_* setting that has no option of its own; an empty value unsets it",
    )
    option("--replace-chat-app", action="store_true", help="overwrite the project's other Chat app")
    option("--replace-service", action="store_true", help="overwrite a service that is not a chat-bridge")
    option("--backed-up", action="store_true", help="you have backed up the database yourself")
    option("--dry-run", action="store_true", help="print the plan and change nothing")
    option("--yes", "-y", action="store_true", help="don't ask before going ahead")


def run(arguments: argparse.Namespace) -> int:
    from bridge.cli.deploying.procedure import deploy

    return deploy(arguments)


class _Joined(argparse.Action):
    """A list may be given with commas, or by repeating its option."""

    def __call__(
        self, _parser: argparse.ArgumentParser, given: argparse.Namespace, value: object, _name: object = None
    ) -> None:
        earlier = getattr(given, self.dest)
        setattr(given, self.dest, f"{earlier},{value}" if earlier else value)


def _count(typed: str) -> int:
    # A queue runs at most 5,000 tasks at once, which is 83 instances' worth.
    if not bare(typed).isdecimal() or not 1 <= int(bare(typed)) <= 83:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a number from 1 to 83")
    return int(bare(typed))


def _display_name(typed: str) -> str:
    if not 3 <= len(name := " ".join(bare(typed).split())) <= 25:
        raise argparse.ArgumentTypeError("Chat takes a name of 3 to 25 characters")
    return name
