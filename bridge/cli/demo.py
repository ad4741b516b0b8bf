"""`chat-bridge demo` runs a real bridge locally, with a web page that imitates Google Chat.

The page is the *playground*. The bridge talks to the *sandbox*, a local fake of Google's APIs. The *harness*
starts and stops the sandbox and the bridge's process.
"""

import argparse
import errno
import os
import secrets
import socket
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from bridge.cli.replay import speed, unwind_on_signals

if TYPE_CHECKING:
    from bridge.sandbox.playground.playground import Playground
    from bridge.sandbox.testbed.harness import Harness

DEFAULT_PORT = 8800
HIGHEST_PORT = 65535
ANY_FREE_PORT = 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "--app",
        help="talk to the real assistant about this CX Agent Studio app (its console URL or resource name), "
        "with your own Google credentials",
    )
    parser.add_argument(
        "--speed", metavar="N", type=speed, default=1.0, help="play scripted answers N times as fast"
    )
    parser.epilog = f"The page is served on 127.0.0.1, at $PORT, or else at {DEFAULT_PORT} or any free port."


def run(args: argparse.Namespace) -> int:
    """Serve the playground until it is interrupted."""
    # Imported here, so that serving never loads the sandbox.
    from bridge.sandbox.playground.web import page_server
    from bridge.sandbox.testbed.harness import Harness
    from bridge.sandbox.testbed.process import HarnessError

    unwind_on_signals()
    with _listen() as listener, Harness() as harness:
        app = _forward(harness, args.app) if args.app is not None else ""
        playground = playground_on(harness, args.speed, app)
        # Other users of this machine can reach loopback too. The key keeps them from using your credentials.
        key = secrets.token_urlsafe(16) if app else ""
        server = page_server(playground, listener, key)
        try:
            playground.start()
        except HarnessError as error:
            sys.exit(str(error))
        fragment = f"#{key}" if key else ""
        print(f"The playground is at http://127.0.0.1:{listener.getsockname()[1]}/{fragment}")
        if app:
            print(f"The real assistant answers, about {app}. A change that you approve is really made.")
        else:
            print("The bridge is real, the assistant is scripted, and nothing leaves this machine.")
        if ignored := ignored_variables(os.environ, has_real_app=bool(app)):
            print(f"The demo has its own settings, so it ignores {', '.join(ignored)}.")
        print("Press Ctrl-C to stop.", flush=True)
        try:
            server.serve_forever()
        finally:
            playground.close()
    return 0


def ignored_variables(environment: Mapping[str, str], *, has_real_app: bool) -> list[str]:
    """Return the names of the BRIDGE_* variables that are set, and that the demo doesn't use."""
    used = {"BRIDGE_FEATURES", "BRIDGE_GOOGLE_ENDPOINT"} if has_real_app else {"BRIDGE_FEATURES"}
    given = {name for name, value in environment.items() if name.upper().startswith("BRIDGE_") and value}
    return sorted(given - used)


def playground_on(harness: "Harness", speed: float, real_app: str = "") -> "Playground":
    """Build a playground for the harness's bridge, without starting it.

    `real_app` is the CX Agent Studio app to use the real assistant for, or "" for scripted answers.
    """
    from bridge.cli.deploying.features import commands_with, features_in
    from bridge.identity.oauth import CALLBACK
    from bridge.recording import Disguise, folder_key
    from bridge.sandbox.playground.playground import BridgeFacts, Playground

    recordings = harness.folder / "recordings"
    modules = harness.settings.get("BRIDGE_FEATURES", "")
    offered = commands_with(features_in({"BRIDGE_FEATURES": modules}))
    commands = {command.name: command.id for command in offered if not command.is_action}
    actions = {command.name: command.id for command in offered if command.is_action}
    facts = BridgeFacts(commands, CALLBACK, recordings, Disguise(folder_key(recordings)), actions=actions)
    return Playground(harness, facts, speed, real_app)


def _listen() -> socket.socket:
    """Listen at $PORT if that is set. Otherwise use the default port or, if it is taken, any free one."""
    port = os.environ.get("PORT", "").strip()
    is_valid = port.isdecimal() and int(port) <= HIGHEST_PORT
    if port and not is_valid:
        sys.exit(f"PORT: {port!r} is not a port number, such as {DEFAULT_PORT}.")
    try:
        return socket.create_server(("127.0.0.1", int(port or DEFAULT_PORT)))
    except OSError as error:
        if not port and error.errno == errno.EADDRINUSE:
            return socket.create_server(("127.0.0.1", ANY_FREE_PORT))
        sys.exit(f"Can't listen on port {port or DEFAULT_PORT}: {os.strerror(error.errno or 0)}. Set PORT.")


def _forward(harness: "Harness", given: str) -> str:
    """Make the sandbox forward assistant calls to Google. Returns the resource name of the app `given`."""
    from pydantic import ValidationError

    from bridge.base.settings import Settings
    from bridge.base.transport import google_session
    from bridge.sandbox.serving.forwarder import Forwarder, NoCredentials, own_credentials

    # Parse --app as the bridge parses BRIDGE_APP. Only the endpoint for tests comes from the environment.
    values = {name.removeprefix("BRIDGE_").lower(): value for name, value in harness.settings.items()}
    values |= {"app": given, "google_endpoint": os.environ.get("BRIDGE_GOOGLE_ENDPOINT", "")}
    fields = {name: value for name, value in values.items() if name in Settings.model_fields}
    try:
        settings = Settings.model_validate(fields)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        field = "_".join(map(str, error["loc"]))  # pydantic's "loc" is the path of the invalid field
        name = "--app" if field == "app" else f"BRIDGE_{field.upper()}"
        sys.exit(f"{name}: {error['msg'].removeprefix('Value error, ')}.")
    if len(settings.app) > 1:
        sys.exit("--app takes one app.")
    if settings.google_endpoint and not os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        sys.exit(
            "BRIDGE_GOOGLE_ENDPOINT is set, so GOOGLE_APPLICATION_CREDENTIALS must name a throwaway key."
        )
    session = google_session(settings.google_endpoint)
    sandbox = harness.sandbox
    try:
        credentials = own_credentials(session)
    except NoCredentials as problem:
        sys.exit(str(problem))
    sandbox.forward(Forwarder(sandbox.clock, sandbox.tokens.check, settings.app[0], credentials, session))
    return settings.app[0]
