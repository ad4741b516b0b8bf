"""The options of `chat-bridge register`, which configures the Chat app for a service that already exists."""

import argparse

from bridge.cli.deploying.options import (
    PLATFORMS,
    add_chat_app_options,
    add_confirmation_options,
    add_location_options,
    platform,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.epilog = (
        "It reads the URL and the lists of people from the service's settings, and changes only the Chat "
        "app's configuration. Use it after Terraform or a deploy by hand."
    )
    parser.allow_abbrev = False
    parser.add_argument(
        "platform", nargs="?", type=platform, choices=PLATFORMS, help="default: wherever the bridge runs"
    )
    add_location_options(parser)
    add_chat_app_options(parser)
    add_confirmation_options(parser)


def run(arguments: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from bridge.cli.deploying.registering import register  # imported late, so that --help is quick

    return register(arguments)
