"""deploy, register and doctor with a team's own features."""

import shutil
import sys
from pathlib import Path

import pytest

from bridge.cli.deploying.features import commands_with, feature_files
from bridge.cli.deploying.upload import staged_upload, upload_with
from tests.deploy.cloud import APP
from tests.deploy.test_image import ROOT

PAGER = """\
from bridge import api
{}
FEATURE = api.Feature([api.Command(101, "/page", "Page someone", print)])
"""


@pytest.fixture(autouse=True)
def _oncall_in_the_current_folder(terminal, monkeypatch):
    monkeypatch.setattr(sys, "path", [each for each in sys.path if not each.endswith("examples")])
    shutil.copy(ROOT / "examples/oncall.py", "oncall.py")
    forget_modules()
    yield
    forget_modules()


def forget_modules():
    for name in [name for name in sys.modules if name.partition(".")[0] in ("oncall", "acme", "helpers")]:
        del sys.modules[name]


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def registered(terminal):
    commands = terminal.cloud.chat_app["interactiveFeatureConfig"]["appCommands"]
    return {each["command"]: each["description"] for each in commands if each["commandId"] >= 100}


def test_a_feature_is_uploaded_registered_kept_updated_and_removed(terminal, platform):
    terminal.first_deploy(platform, "--feature", "./oncall.py")
    assert "oncall.py" in terminal.cloud.builds[-1]
    assert list(registered(terminal)) == ["/oncall"]
    assert "Nothing to change" in terminal.deploy(platform).text
    assert "These modules load here" in terminal.run("doctor", platform).text

    write("oncall.py", Path("oncall.py").read_text().replace("See who is on call", "Who answers"))
    forget_modules()
    terminal.deploy(platform)
    assert len(terminal.cloud.builds) == 2
    assert registered(terminal) == {"/oncall": "Who answers, or take a shift"}

    terminal.deploy(platform, "--feature", "none")
    assert "oncall.py" not in terminal.cloud.builds[-1]
    assert registered(terminal) == {}


def test_a_package_is_uploaded_without_its_tests_and_other_files(terminal):
    write("acme/pager.py", PAGER.format("import requests\nfrom acme import words\nfrom . import words"))
    for name in ("__init__.py", "words.py", "test_pager.py", "tests/scenes.py", ".env"):
        write(f"acme/{name}")
    write("private.py")
    terminal.first_deploy("cloud-run", "--feature", "acme.pager", "--feature", "oncall")
    ours = {name for name in terminal.cloud.builds[-1] if name.startswith(("acme", "oncall", "private"))}
    assert ours == {"acme/__init__.py", "acme/pager.py", "acme/words.py", "oncall.py"}


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("import pytest", "imports pytest"),
        ("import helpers", "imports helpers"),
        ("def later():\n    from google.cloud import storage", "imports storage from google.cloud"),
    ],
)
def test_an_import_that_the_service_would_lack_needs_an_image(terminal, line, named):
    write("acme.py", PAGER.format(line))
    write("helpers.py")
    assert named in terminal.refusal("cloud-run", "--feature", "acme")
    terminal.first_deploy("cloud-run", "--feature", "acme", "--image", "images.example.com/ours:1")
    assert list(registered(terminal)) == ["/page"]


def test_a_module_that_does_not_load_stops_deploy(terminal):
    assert "--feature: There is no module onkall" in terminal.refusal("cloud-run", "--feature", "onkall")


def test_without_the_code_nothing_drops_the_features_commands(terminal):
    terminal.first_deploy("cloud-run", "--feature", "oncall")
    Path("oncall.py").unlink()
    forget_modules()
    deploy = terminal.run("deploy", "cloud-run", "--yes", "--app", APP)
    assert deploy.status == 1
    assert "--feature none" in deploy.text
    register = terminal.run("register", "--yes")
    assert register.status == 1
    assert "There is no module oncall" in register.text
    doctor = terminal.run("doctor", "cloud-run")
    assert doctor.status == 0
    assert "can't be checked from here" in doctor.text
    assert list(registered(terminal)) == ["/oncall"]


def test_doctor_notices_a_missing_command_and_register_adds_it(terminal):
    terminal.first_deploy("cloud-run", "--feature", "oncall")
    terminal.cloud.chat_app["interactiveFeatureConfig"]["appCommands"].pop()
    assert "missing or have the wrong id: /oncall" in terminal.run("doctor", "cloud-run").text
    assert terminal.run("register", "--yes").status == 0
    assert list(registered(terminal)) == ["/oncall"]


def test_what_the_dockerfile_copies_from_the_upload_serves_the_feature(chat_bridge, tmp_path):
    commands_with(["oncall"])
    image = tmp_path / "image"
    image.mkdir()
    with staged_upload(upload_with(feature_files(["oncall"]))) as upload:
        for line in (upload / "Dockerfile").read_text().splitlines():
            if line.startswith("COPY"):
                *sources, target = line.split()[1:]
                for source in (upload / name for name in sources):
                    (shutil.copytree if source.is_dir() else shutil.copy)(source, image / target)
    gunicorn = [str(Path(sys.executable).with_name("gunicorn")), "app:app"]
    chat_bridge.harness.start_bridge({"BRIDGE_FEATURES": "oncall", "PYTHONPATH": ""}, gunicorn, image)
    [card] = chat_bridge.send("/oncall 8")
    assert card.readable == "Alex Example is on call."
