"""What we hand to gcloud, checked by the real one: offline, with an empty configuration."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bridge.cli.deploying.app_engine import app_yaml
from bridge.cli.deploying.service import Hosting, Service
from bridge.cli.deploying.upload import upload_files
from tests.deploy.cloud import ACCOUNT, PROJECT, Cloud
from tests.deploy.fake_gcloud import FakeGcloud

ROOT = Path(__file__).resolve().parents[2]
SDK = Path(shutil.which("gcloud") or "/nowhere/bin/gcloud").resolve().parents[1]

pytestmark = pytest.mark.skipif(not (SDK / "lib/googlecloudsdk").is_dir(), reason="gcloud is not installed")


@pytest.fixture
def ask(tmp_path_factory):
    home = tmp_path_factory.mktemp("gcloud")
    environment = {
        "HOME": str(home),
        "CLOUDSDK_CONFIG": str(home),
        "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false",
        "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING": "true",
        "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
        "PYTHONUTF8": "1",
    }

    def ask(**questions):
        command = [sys.executable, "-S", "-B", Path(__file__).with_name("ask_gcloud.py"), SDK]
        result = subprocess.run(
            command, input=json.dumps(questions), env=environment, capture_output=True, text=True, cwd=ROOT
        )
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return ask


def every_call(terminal):
    calls, network = [], f"projects/{PROJECT}/global/networks/main"
    terminal.gcloud.fault = calls.append  # it sees each call, and returns no fault
    terminal.first_deploy("app-engine", "--always-on")
    terminal.deploy("app-engine", "--database-url=postgresql://u:p@db.example.com/d")
    terminal.gcloud.code_crashes = True
    terminal.run("deploy", "app-engine", "--yes", "--allow=example.com")
    terminal.gcloud.code_crashes = False
    terminal.use(cloud := Cloud(policies={"gcp.resourceLocations": {"allowedValues": ["us-central1"]}}))
    cloud.networks[network] = {
        "peered": False,
        "subnets": {f"projects/{PROJECT}/regions/us-central1/subnetworks/a": 24},
    }
    cloud.billing, cloud.lacks = False, {(PROJECT, "iam.roles.create")}
    advice = terminal.refusal("cloud-run", "--network=main", "--subnet=a")
    cloud.billing, cloud.lacks, cloud.networks[network]["peered"] = True, set(), True
    terminal.first_deploy("cloud-run", "--role=admin", "--try=support", "--network=main", "--subnet=a")
    terminal.deploy("cloud-run", "--always-on", "--try=none", "--image=us-docker.pkg.dev/p/r/i:1")
    cloud.variables["DEPLOYED_SCHEMA"] = ""
    cloud.run["chat-bridge"]["pinned"] = True
    cloud.secrets.clear()
    next(iter(cloud.roles.values()))["stage"] = "DISABLED"
    terminal.deploy("cloud-run", "--no-always-on", "--max-instances=5", "--image=none")
    terminal.deploy(
        "cloud-run", "--identity=user", "--oauth-client-id=1.apps.googleusercontent.com", typed="s"
    )
    terminal.run("doctor", "cloud-run")
    terminal.use(Cloud())
    terminal.first_deploy("cloud-run")
    advised = re.findall(r"(?:: |^ +)gcloud (.*)", advice, re.MULTILINE)
    assert len(advised) == 5
    return calls, [[shlex.split(line), ""] for line in advised]


def documented_commands():
    pages = ("docs/deploy.md", "docs/troubleshooting.md", "deploy/README.md")
    pages += ("deploy/terraform/examples/pipeline/README.md", "README.md", "docs/tutorial.md", "CHANGELOG.md")
    text = "".join((ROOT / page).read_text() for page in pages)
    values = {
        "$ACCOUNT": ACCOUNT,
        "$BUCKET": "gs://b",
        "$SQL": "p:r:i",
        "\\\n": " ",
        "$": "",
        "APP_PROJECT": "other",
    }
    for word, value in (values | {"PROJECT": "my-project", "REGION": "us-central1"}).items():
        text = text.replace(word, value)
    lines = re.findall(r"(?:^|\| |`)gcloud ([^`|\n]+)", text, re.MULTILINE)
    assert len(lines) > 30
    # The beta commands are a component that may not be installed.
    return [[shlex.split(line, comments=True), ""] for line in lines if not line.startswith("beta")]


def test_every_flag_is_in_gclouds_help_and_passes_its_parser(terminal, ask):
    (calls, advised), documented = every_call(terminal), documented_commands()
    known = {name for name in vars(FakeGcloud) if not name.startswith("_")} - {"changes"}
    commands = {call.command for call in calls} | {" ".join(words[:3]) for words, _ in documented}
    assert known <= {re.sub("[ -]", "_", each) for each in commands}, "the runs above miss a command"
    distinct = {(tuple(call.arguments), call.stdin) for call in calls}
    wrong = [["sql", "instances", "list", "--no-such-flag"], ""]
    *complaints, last = ask(commands=[*distinct, *advised, *documented, wrong])["complaints"]
    assert not complaints, "\n".join(complaints)
    assert "--no-such-flag" in last


def test_app_yaml_passes_gclouds_parser_and_text_stays_text(ask, tmp_path):
    variables = {"A": "true", "B": "007", "C": "x: [y] # z\n'\"\\", "D": "null", "E": "Zoë 🙂", "F": "*a &b"}
    paths = [ROOT / "app.yaml", tmp_path / "tasks.yaml", tmp_path / "always-on.yaml"]
    for path, always_on in zip(paths[1:], (False, True), strict=True):
        path.write_text(
            app_yaml(Service("chat-bridge", "", variables, Hosting(ACCOUNT, always_on, 3))), "utf-8"
        )
    by_hand, tasks, always_on = ask(app_yamls=list(map(str, paths)))["app_yamls"]
    assert tasks["env_variables"] == variables
    for key in ("runtime", "entrypoint", "instance_class", "automatic_scaling", "handlers"):
        assert by_hand[key] == tasks[key]
    # The parser lets a wrong runtime, class or concurrency through.
    assert tasks["runtime"] in ("python312", "python313", "python314")
    assert tasks["instance_class"] == "F1"
    assert always_on["instance_class"] == "B1"
    assert int(tasks["automatic_scaling"]["max_concurrent_requests"]) == 80


def test_an_upload_by_hand_holds_what_deploy_uploads_and_nothing_private(ask, tmp_path):
    served = {*upload_files(), "app.yaml"}
    private = {".env", "chat-bridge.db", "key.json", "recordings/turn.json", ".venv/lib/a.py", "tests/a.py"}
    private |= {"bridge/.env", "bridge/store/x.db-wal", "bridge/web/__pycache__/a.pyc", "bridge/sandbox/a.py"}
    for name in served | private:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert set(ask(upload=[str(ROOT / ".gcloudignore"), str(tmp_path)])["uploaded"]) == served
