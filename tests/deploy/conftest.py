import io
import os
import shlex
import sys
from dataclasses import dataclass
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from bridge.base.connections import Adapter
from bridge.base.runtime import Runtime
from bridge.cli.deploying import choices, gcloud, plan
from bridge.cli.main import main
from bridge.sandbox.serving.server import Sandbox
from tests.deploy.cloud import APP, PROJECT, Cloud
from tests.deploy.fake_apis import FakeApis
from tests.deploy.fake_gcloud import FakeGcloud


@dataclass
class Outcome:
    status: int
    text: str


class Terminal:
    """Runs the command in this process. Its waits move the sandbox's clock, and take no time."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch, self._capsys = monkeypatch, capsys
        self.slept = 0.0
        self.sandbox = Sandbox(clock=lambda: Runtime().now() + self.slept)
        self.apis = FakeApis(None, self.sandbox)
        self.gcloud = FakeGcloud(None, self.apis.issue_token)
        self.use(Cloud())
        monkeypatch.setenv("BRIDGE_GOOGLE_ENDPOINT", self.sandbox.url)
        monkeypatch.setattr(gcloud, "subprocess", SimpleNamespace(run=self.gcloud))
        monkeypatch.setattr(Runtime, "sleep", lambda _, seconds: self.wait(seconds))
        send = Adapter.send

        def send_with_host(adapter, request, *arguments, **options):
            request.headers["X-Meant-For"] = urlsplit(request.url).hostname
            return send(adapter, request, *arguments, **options)

        monkeypatch.setattr(Adapter, "send", send_with_host)

    def wait(self, seconds):
        self.slept += seconds
        self.cloud.now += seconds

    def use(self, cloud):
        self.cloud = self.gcloud.cloud = self.apis.cloud = cloud

    def sign_in_as(self, operator):
        self.cloud.operator = self.gcloud.config["core"]["account"] = operator

    def run(self, *arguments, typed="", at_keyboard=False):
        """With `typed=None`, the command's standard input is closed."""
        self.gcloud.calls.clear()
        self.apis.writes.clear()
        self._monkeypatch.setattr(sys, "argv", ["chat-bridge", *arguments])
        stdin = None if typed is None else io.StringIO(typed)
        if at_keyboard:
            stdin.isatty = lambda: True
        self._monkeypatch.setattr(sys, "stdin", stdin)
        try:
            status = main()
        except SystemExit as exit:
            status = exit.code
        return Outcome(status, "".join(self._capsys.readouterr()))

    def deploy(self, platform, *options, typed=""):
        """A run that must succeed."""
        outcome = self.run("deploy", platform, "--yes", *options, typed=typed)
        assert outcome.status == 0, outcome.text
        return outcome

    def refusal(self, platform, *options):
        """What a run says that must stop before it makes anything that costs money."""
        outcome, cloud = self.run("deploy", platform, "--yes", "--app", APP, *options), self.cloud
        assert outcome.status == 1, outcome.text
        assert not any((cloud.sql, cloud.buckets, cloud.secrets, cloud.queues, cloud.builds))
        return outcome.text.partition("chat-bridge deploy: ")[2]

    def mend(self, command):
        """Runs a gcloud command as it was printed."""
        environment = {"CLOUDSDK_CORE_DISABLE_FILE_LOGGING": "true"}
        arguments = [*shlex.split(command, comments=True), "--quiet", "--format=json", f"--project={PROJECT}"]
        result = self.gcloud(arguments, input="", env=environment)
        assert result.returncode == 0, result.stderr

    def first_deploy(self, platform, *options, typed=""):
        return self.deploy(platform, "--app", APP, *options, typed=typed)


@pytest.fixture
def terminal(monkeypatch, capsys, tmp_path):
    for name in list(os.environ):
        if name.startswith(("BRIDGE_", "GOOGLE_")):
            monkeypatch.delenv(name)
    # The only gcloud on this PATH is an empty file, so nothing can reach the real one.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/gcloud").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.chdir(tmp_path)
    terminal = Terminal(monkeypatch, capsys)
    with terminal.sandbox:
        yield terminal


@pytest.fixture
def upgrade(monkeypatch):
    """Stands for checking out a later version."""

    def to_later_version(*, migrates):
        for module in (plan, choices):
            monkeypatch.setattr(module, "source_digest", lambda _files: f"later-{migrates}")
        if migrates:
            monkeypatch.setattr(plan, "REVISION", "later")

    return to_later_version


@pytest.fixture(params=["cloud-run", "app-engine"])
def platform(request):
    return request.param
