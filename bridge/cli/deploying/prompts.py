"""Asks the person who runs a command for confirmation or secrets. In CI there may be no terminal or input."""

import getpass
import os
import sys

from bridge.cli.deploying.options import strip_quotes
from bridge.cli.deploying.step import Problem


def has_terminal() -> bool:
    """Return whether standard input is a terminal, so that the operator can be asked questions."""
    return sys.stdin is not None and sys.stdin.isatty()


def read_answer(prompt: str) -> str | None:
    """Return the answer in lower case, or None if standard input is closed or has ended."""
    if sys.stdin is None:
        return None
    try:
        return input(prompt).strip().lower()
    except EOFError:
        return None


def confirm(*, already_agreed: bool) -> None:
    """Raise Problem unless the operator agrees to go ahead."""
    if already_agreed:
        return
    answer = read_answer("Go ahead? [y/N] ")
    if answer is None:
        raise Problem("Nobody is there to agree. Pass --yes to go ahead without being asked.")
    if answer not in ("y", "yes"):
        raise Problem("Stopped, as you asked.")


def ask_secret(what: str, variable: str) -> str:
    """Return a secret from the environment `variable`, or else from a hidden prompt or standard input.

    `what` describes the secret in the prompt.
    """
    value = strip_quotes(os.environ.get(variable, ""))
    if not value and sys.stdin is not None:
        value = strip_quotes(getpass.getpass(f"Enter {what}: ") if has_terminal() else sys.stdin.readline())
    if not value:
        raise Problem(f"Nothing was given for {what}. Set {variable}, or run this in a terminal.")
    return value
