"""The options of `chat-bridge deploy`, which creates the service and registers its Chat app."""

import argparse
from functools import partial

from bridge.cli.deploying.options import (
    PLATFORMS,
    add_chat_app_options,
    add_confirmation_options,
    add_location_options,
    platform,
    strip_quotes,
    word,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.epilog = (
        "When you run it again, an omitted option keeps its deployed value, and only what differs is changed."
    )
    parser.allow_abbrev = False
    option = parser.add_argument
    option("platform", type=platform, choices=PLATFORMS)
    option("--app", action=_Joined, help="the CX Agent Studio app: its console URL or resource name")
    add_location_options(parser)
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
    option("--feature", action=_Joined, metavar="MODULE", help="modules of your own features, or none")
    switch("--read-threads", help="give the assistant a thread's earlier messages")
    option("--alerts", action=_Joined, metavar="EMAIL", help="who is emailed when the service fails, or none")
    option("--identity", type=word, choices=("service", "user"), help="user: each person signs in")
    option("--oauth-client-id", type=word, metavar="ID", help="for --identity user; its secret is asked for")
    option(
        "--database-url",
        nargs="?",
        const="",
        type=strip_quotes,
        metavar="URL",
        help="your own PostgreSQL, or a secret version that holds its URL; with no value, it is asked for",
    )
    switch("--always-on", help="run turns on an always-on CPU, without Cloud Tasks")
    option("--max-instances", type=_instance_count, metavar="N", help="default: 3, or 1 when always on")
    option(
        "--bucket", type=word, help="one bucket for all attachments, or none for each app's default bucket"
    )
    option("--network", type=word, help="a VPC network, for a database with no public address")
    option("--subnet", type=word, help="that network's subnet in the service's region")
    option("--image", help="your own image of this version, or none to have deploy build one")
    add_chat_app_options(parser)
    option(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a BRIDGE_* setting that has no option of its own; an empty value unsets it",
    )
    option("--replace-service", action="store_true", help="overwrite a service that is not a chat-bridge")
    option("--backed-up", action="store_true", help="you have backed up the database yourself")
    add_confirmation_options(parser)


def run(arguments: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from bridge.cli.deploying.procedure import deploy  # imported late, so that --help is quick

    return deploy(arguments)


class _Joined(argparse.Action):
    """Joins the values of a repeated option with commas, so that a list can be given either way."""

    def __call__(
        self, _parser: argparse.ArgumentParser, given: argparse.Namespace, value: object, _name: object = None
    ) -> None:
        earlier = getattr(given, self.dest)
        setattr(given, self.dest, f"{earlier},{value}" if earlier else value)


def _instance_count(typed: str) -> int:
    # A Cloud Tasks queue runs at most 5,000 tasks at once. At 60 tasks for each instance, that is 83
    # instances.
    digits = strip_quotes(typed)
    if not digits.isdecimal() or not 1 <= int(digits) <= 83:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a number from 1 to 83")
    return int(digits)
