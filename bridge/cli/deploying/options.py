"""The options that deploy, register and doctor share, and parsers that tolerate stray quotes and case."""

import argparse

PLATFORMS = ("cloud-run", "app-engine")


def strip_quotes(typed: str) -> str:
    """Strip the spaces and quotes that come along from a shell, a file or a web page."""
    return typed.strip(" \t\r\n\ufeff\"'\u2018\u2019\u201c\u201d")


def is_none(typed: str) -> bool:
    """Return whether the value is one of the ways to say "none"."""
    return strip_quotes(typed).lower() in ("", "none", "nobody", "off", "false", "no", "0")


def word(typed: str) -> str:
    """Read an option whose value is one word, in lower case."""
    if not strip_quotes(typed):
        # This is probably an unset shell variable. Falling back to the default could pick the wrong project.
        raise argparse.ArgumentTypeError("it is empty. Give it a value, or leave it out")
    return strip_quotes(typed).lower()


def platform(typed: str) -> str:
    """Read a platform's name, in any case and with any separator."""
    letters = "".join(filter(str.isalpha, typed.lower()))
    return next((name for name in PLATFORMS if name.replace("-", "") == letters), typed)


def add_location_options(parser: argparse.ArgumentParser) -> None:
    """Declare the options that say which service is meant: its project, region and name."""
    parser.add_argument("--project", type=word, help="the Chat app's Cloud project (default: gcloud's)")
    parser.add_argument("--region", type=word, help="the service's region, such as us-central1")
    parser.add_argument("--service", type=word, help="the service's name (default: the project's bridge)")


def add_chat_app_options(parser: argparse.ArgumentParser) -> None:
    """Declare the options for the Chat app's configuration."""
    parser.add_argument("--name", type=_display_name, help="the app's name in Chat")
    parser.add_argument(
        "--replace-chat-app", action="store_true", help="overwrite the project's other Chat app"
    )


def add_confirmation_options(parser: argparse.ArgumentParser) -> None:
    """Declare --dry-run and --yes."""
    parser.add_argument("--dry-run", action="store_true", help="print the plan and change nothing")
    parser.add_argument("--yes", "-y", action="store_true", help="don't ask before going ahead")


def _display_name(typed: str) -> str:
    name = " ".join(strip_quotes(typed).split())
    if not 3 <= len(name) <= 25:
        raise argparse.ArgumentTypeError("Chat takes a name of 3 to 25 characters")
    return name
