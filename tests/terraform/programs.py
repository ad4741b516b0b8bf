"""Runs Terraform or OpenTofu on a copy of the module, with the provider from a local folder."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

MODULE = Path(__file__).resolve().parents[2] / "deploy/terraform"
TOOLS = Path(os.environ.get("TERRAFORM_TOOLS") or Path.home() / ".cache/chat-bridge/terraform")


def installed_provider():
    """Return the folder with the versions of Google's provider, or None."""
    return next(TOOLS.glob("plugins/*/hashicorp/google"), None)


class Program:
    """One of the two programs. It gets an environment with no credentials, and never asks a registry."""

    def __init__(self, name, home):
        self.name = name
        self.module = home / "module"
        self._plugins = home / "plugins"
        self._environment = {"HOME": str(home), "PATH": os.defpath, "CHECKPOINT_DISABLE": "1"}
        shutil.copytree(MODULE, self.module, ignore=shutil.ignore_patterns(".terraform*", "*.tfstate*"))

        # Each program looks for the provider under the name of its own registry, so ask for that name.
        shutil.copy(MODULE / "versions.tf", home)
        address = re.search(r"provider\[(\S+/google)\]", self.run("providers", folder=home))[1]
        shutil.copytree(installed_provider(), self._plugins / address, copy_function=os.symlink)
        self.initialise(".")

    def initialise(self, folder):
        self.run("init", "-backend=false", f"-plugin-dir={self._plugins}", folder=folder)

    def run(self, command, *options, folder="."):
        """Run a command that must succeed, and return what it printed."""
        result = subprocess.run(
            [TOOLS / "bin" / self.name, command, "-no-color", *options],
            cwd=self.module / folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr + _without_schemas(result.stdout)
        return result.stdout

    def mock_runs(self, mock, runs):
        """Return each run's plan or state, as JSON. `runs` has each one's command and variables, by name."""
        folder = self.module / "generated"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for name, (command, variables) in runs.items():  # a file for each, so that each starts with no state
            lines = "".join(f"    {key} = {json.dumps(value)}\n" for key, value in variables.items())
            run = f'run "{name}" {{\n  command = {command}\n  variables {{\n{lines}  }}\n}}\n'
            (folder / f"{name}.tftest.hcl").write_text(mock + run)
        results = {}
        for line in self.run("test", "-test-directory=generated", "-verbose", "-json").splitlines():
            message = json.loads(line)
            if message["type"] in ("test_plan", "test_state"):
                results[message["@testrun"]] = message[message["type"]]
                results[message["@testrun"]].pop("provider_schemas", None)
        assert results.keys() == runs.keys()
        return results


def _without_schemas(output):
    """Leave out the lines that hold the provider's schema, each of which is megabytes long."""
    return "\n".join(line for line in output.splitlines() if '"provider_schemas"' not in line)
