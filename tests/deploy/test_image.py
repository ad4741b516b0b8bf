"""The Dockerfile's own commands, run without Docker on what an installed chat-bridge would upload."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from bridge.cli.deploying.bucket import LIFECYCLE
from bridge.cli.deploying.upload import staged_upload, upload_files
from bridge.sandbox.assistant import Script

ROOT = Path(__file__).resolve().parents[2]
SYSTEM_PYTHON = shutil.which(f"python3.{sys.version_info.minor}", path="/usr/local/bin:/usr/bin")
BECOME = """
import os, sys
os.setgroups([]), os.setgid(int(sys.argv[1])), os.setuid(int(sys.argv[1]))
os.execv(sys.argv[2], sys.argv[2:])
"""
STAGE = """
import shutil, sys
from bridge.cli.deploying import alerts, roles, upload  # the first two read their data files
assert "installed" in upload.__file__
with upload.staged_upload(upload.upload_files()) as folder:
    shutil.copytree(folder, sys.argv[1])
"""


def instructions():
    lines = (ROOT / "deploy/Dockerfile").read_text().splitlines()
    return [line.split(" ", 1) for line in lines if line and not line.startswith("#")]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def test_an_install_from_a_windows_checkout_uploads_what_a_clone_does(tmp_path):
    checkout, installed, upload = tmp_path / "checkout", tmp_path / "installed", tmp_path / "upload"
    names = (
        "pyproject.toml",
        "README.md",
        "app.py",
        "gunicorn.conf.py",
        "requirements.txt",
        "deploy/Dockerfile",
    )
    data = (ROOT / "deploy/terraform/data").iterdir()
    for path in (*(ROOT / name for name in names), *data, *(ROOT / "bridge").rglob("*")):
        assert not path.is_symlink(), "a ZIP or a Windows checkout makes a link a file that holds a path"
        if path.is_file() and path.suffix != ".pyc":
            (copy := checkout / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(re.sub(b"\r?\n", b"\r\n", path.read_bytes()))
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", installed, checkout)
    run(sys.executable, "-c", STAGE, upload, cwd=installed)
    files = {p.relative_to(upload).as_posix(): p.read_bytes() for p in upload.rglob("*") if p.is_file()}
    assert files == upload_files()


@pytest.fixture
def open_folder():
    """Other users can't enter pytest's own."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


def test_the_image_installs_and_answers_as_its_user_from_a_private_upload(harness, open_folder):
    context, image, python = open_folder / "context", open_folder / "image", open_folder / "python"
    umask = os.umask(0o077)
    try:
        with staged_upload(upload_files()) as folder:
            shutil.copytree(folder, context)
        os.umask(0o022)  # as in a build
        assert {path.stat().st_mode & 0o777 for path in context.rglob("*")} == {0o644, 0o755}
        (context / "bridge/web").chmod(0o700)  # as when one builds from one's own checkout
        image.mkdir()
        # Only root can become another user, who may be unable to read root's own Python.
        as_user = os.geteuid() == 0 and SYSTEM_PYTHON
        run(SYSTEM_PYTHON if as_user else sys.executable, "-m", "venv", "--without-pip", python)
        # Our pip installs into the empty environment, which saves installing another pip there.
        pip = [sys.executable, "-m", "pip", "--python", python / "bin/python"]
        for keyword, rest in instructions():
            words = shlex.split(rest)
            for source in words[:-1] * (keyword == "COPY"):
                (shutil.copytree if (context / source).is_dir() else shutil.copy)(
                    context / source, image / words[-1]
                )
            if keyword == "RUN":
                programs = {"pip": pip, "python": [python / "bin/python", "-E"]}
                extra = ["--no-compile"] * (words[0] == "pip")
                run(*programs.get(words[0], words[:1]), *words[1:], *extra, cwd=image)
    finally:
        os.umask(umask)
    assert list(image.glob("bridge/web/__pycache__/application.*.pyc"))
    program, *arguments = json.loads(dict(instructions())["CMD"])
    command = [str(python / "bin" / program), *arguments]
    if as_user:
        command[:0] = [sys.executable, "-c", BECOME, dict(instructions())["USER"].split(":")[0]]
    (key := open_folder / "key.json").write_text(json.dumps(harness.sandbox.tokens.service_account()))
    key.chmod(0o644)
    environment = {
        "PATH": f"{python / 'bin'}{os.pathsep}{os.defpath}",
        "PYTHONPATH": "",
        "GOOGLE_APPLICATION_CREDENTIALS": str(key),
        "BRIDGE_DATABASE_URL": f"sqlite:///{open_folder}/bridge.db",
    }
    bridge = harness.start_bridge(environment, command, image)
    [message] = harness.ask("Are you there?", Script().say("Yes."))
    assert message.readable == "Yes."
    assert bridge.terminate() == 0
    assert not as_user or (open_folder / "bridge.db").stat().st_uid > 0


def test_the_image_does_not_run_as_root():
    assert int(dict(instructions())["USER"].split(":")[0]) > 0


def test_docker_is_sent_only_what_the_dockerfile_copies():
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    copied = {name for keyword, rest in instructions() if keyword == "COPY" for name in rest.split()[:-1]}
    assert rules[0] == "*"
    assert {rule[1:].removesuffix("/**/*.py") for rule in rules if rule[0] == "!"} == copied


def test_a_bucket_made_by_hand_keeps_files_as_long():
    assert json.loads((ROOT / "deploy/bucket-lifecycle.json").read_text()) == LIFECYCLE


def test_the_package_holds_nothing_but_python_that_the_service_would_miss():
    others = {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "bridge").rglob("*")
        if path.is_file() and path.suffix not in (".py", ".pyc") and not path.name.startswith(".")
    }
    assert {name for name in others if not name.startswith(("bridge/cli/", "bridge/sandbox/"))} == {
        "bridge/py.typed"
    }
