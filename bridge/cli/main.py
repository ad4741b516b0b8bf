"""The chat-bridge command."""

import argparse
import sys

from bridge import __version__
from bridge.cli import demo, deploy, doctor, register, replay, serve
from bridge.cli.deploying.step import Problem

COMMANDS = {
    "serve": (serve, "serve the webhook on $PORT"),
    "demo": (demo, "try the bridge in a playground page, with no account"),
    "replay": (replay, "post recorded events to a bridge in the sandbox, and print what Chat shows"),
    "deploy": (deploy, "deploy to Cloud Run or App Engine, and register the Chat app"),
    "register": (register, "register the Chat app for a service that exists, and change nothing else"),
    "doctor": (doctor, "check each link of a set-up, and say how to fix it"),
}


def main() -> int:
    """Parse the command line, run the chosen command, and return its exit status."""
    description = "CX Agent Studio's assistant in Google Chat."
    parser = argparse.ArgumentParser(prog="chat-bridge", description=description)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        command.set_defaults(run=module.run, command=name)
    arguments = parser.parse_args()
    try:
        return int(arguments.run(arguments))
    except Problem as problem:
        print(f"chat-bridge {arguments.command}: {problem}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130  # the shell's convention for Ctrl-C
