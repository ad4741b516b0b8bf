"""Runs gcloud, with no shell. Secrets and free text are passed on its standard input, not as arguments."""

import json
import os
import shlex
import shutil
import subprocess
from typing import Any

from bridge.base.values import Json
from bridge.cli.deploying.step import Problem
from bridge.cli.deploying.waiting import heartbeat

# gcloud copies its flags and its output into a log file, and prints whole requests if so configured.
_NO_LOGGING = {"CLOUDSDK_CORE_DISABLE_FILE_LOGGING": "true", "CLOUDSDK_CORE_LOG_HTTP": "false"}
_MAX_ERROR_LINES = 40


class GcloudFailed(Problem):
    """A gcloud command failed. `output` is what it printed."""

    def __init__(self, arguments: tuple[str, ...], output: str) -> None:
        super().__init__(f"gcloud {shlex.join(arguments)} failed:\n{output}")
        self.output = output


class Gcloud:
    """Runs the gcloud program that is on the PATH."""

    def __init__(self) -> None:
        program = shutil.which("gcloud")
        if program is None:
            raise Problem(
                "gcloud is not on the PATH. Install it from https://cloud.google.com/sdk/docs/install, "
                "or use Cloud Shell."
            )
        self._program = program
        self._secrets: set[str] = set()

    def conceal(self, secret: str) -> None:
        """Keep a value out of error messages, in case gcloud quotes it."""
        if secret:
            self._secrets.add(secret)

    def json(self, *arguments: str, flags: Json | None = None, stdin: str = "") -> Any:
        """Run a command and parse its output. `flags` go through standard input, so they may hold secrets."""
        if flags:
            arguments = (*arguments, "--flags-file=-")
            stdin = json.dumps(flags, ensure_ascii=False)
        output = self.text(*arguments, "--format=json", stdin=stdin)
        try:
            return json.loads(output or "null")
        except ValueError:
            raise GcloudFailed(arguments, "Its output is not JSON. Run: gcloud components update") from None

    def text(self, *arguments: str, stdin: str = "") -> str:
        """Run a command and return its output. Raises GcloudFailed."""
        with heartbeat():
            result = subprocess.run(
                [self._program, *arguments, "--quiet"],
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env={**os.environ, **_NO_LOGGING},
                check=False,
            )
        if result.returncode:
            output = result.stderr
            for secret in sorted(self._secrets, key=len, reverse=True):
                output = output.replace(secret, "***")
            last_lines = output.strip().splitlines()[-_MAX_ERROR_LINES:]
            raise GcloudFailed(arguments, "\n".join(last_lines))
        return result.stdout.strip()
