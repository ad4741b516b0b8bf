"""`chat-bridge serve`, which runs the bridge under gunicorn with the right settings, from any folder."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's help text. It has no options."""
    parser.epilog = (
        "Settings come from the environment: BRIDGE_APP, BRIDGE_PROJECT_NUMBER, BRIDGE_URL, BRIDGE_ALLOW."
    )


def run(_: argparse.Namespace) -> int:
    """Serve requests until the process is stopped."""
    from gunicorn.app.base import BaseApplication

    from bridge.web.server import gunicorn_settings

    class Server(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in gunicorn_settings().items():
                self.cfg.set(name, value)

        def load(self) -> object:
            from bridge.web.application import create_app  # not earlier: see bridge.web.server

            return create_app()

    Server().run()
    return 0
