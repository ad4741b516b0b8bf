"""Installs the two peers outside the checkout, and runs each at its defaults in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.latency import STEADY
from benchmarks.stage import Stage, Turn
from bridge.sandbox.events import thread_of

VERCEL, GOOGLECHATAI = "Vercel Chat SDK", "googlechatai"

_DRIVERS = Path(__file__).parent / "drivers"
_NPM_PACKAGES = ("chat", "@chat-adapter/gchat", "@chat-adapter/state-memory")
_INSTALL_SECONDS = 180
_NOTICE_SECONDS = 0.5  # a peer gets its job this much ahead


@dataclass(frozen=True)
class Library:
    """An installed peer, and the command that runs its driver."""

    name: str
    version: str
    folder: Path
    command: tuple[str, ...]
    sources: str  # a pattern within the folder

    @property
    def names_streams(self) -> bool:
        """Whether its source mentions Chat's streams. If so, our driver may no longer show it at its best."""
        return any(b"streamMessages" in path.read_bytes() for path in self.folder.glob(self.sources))


class Peer(Stage):
    """A peer as a contender.

    Its process inherits no variable that could lead it to credentials or a proxy.
    """

    def __init__(self, library: Library) -> None:
        super().__init__(library.name)
        folder, sandbox = str(library.folder), self.harness.sandbox
        self._token = sandbox.tokens.issue(*sandbox.chat.scopes)
        self._finished: set[str] = set()
        self._process = subprocess.Popen(
            library.command,
            cwd=folder,
            env={"PATH": os.environ["PATH"], "HOME": folder, "PYTHONPATH": folder},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.stack.callback(self._process.wait)
        self.stack.callback(self._process.kill)
        if self._process.stdout.readline() != "ready\n":
            raise RuntimeError(f"The driver of {library.name} did not start.")
        threading.Thread(target=self._listen, daemon=True).start()

    def deliver(self, turn: Turn) -> None:
        """Send the turn's chunks and their times to the peer's driver."""
        with self.harness.sandbox.lock:
            self.harness.chat.hear(turn.event)
        turn.start = time.time() + _NOTICE_SECONDS
        # A peer needs no time to take the question in. Only its call to the assistant does, as ours does.
        turn.asked = turn.start - STEADY / 2
        job = {
            "origin": self.harness.sandbox.url,
            "token": self._token,
            "space": turn.space,
            "thread": thread_of(turn.event),
            "start": turn.start,
            "chunks": turn.speech.chunks,
            "ends": turn.speech.seconds,
        }
        print(json.dumps(job), file=self._process.stdin, flush=True)

    def finished(self) -> set[str]:
        """Return the spaces for which the driver has reported that it is done."""
        return set(self._finished)

    def _listen(self) -> None:
        for line in self._process.stdout:
            self._finished.add(line.removeprefix("done ").strip())


@contextmanager
def installed() -> Iterator[list[Library]]:
    """Install the peers' newest releases in a temporary folder."""
    with tempfile.TemporaryDirectory(prefix="peers-") as scratch:
        yield [_install_vercel(Path(scratch, "node")), _install_googlechatai(Path(scratch, "python"))]


def _install_vercel(folder: Path) -> Library:
    folder.mkdir()
    _run(
        "npm", "install", f"--prefix={folder}", "--ignore-scripts", "--no-audit", "--no-fund", *_NPM_PACKAGES
    )
    adapter = f"node_modules/{_NPM_PACKAGES[1]}"
    version = json.loads((folder / adapter / "package.json").read_bytes())["version"]
    driver = shutil.copy(_DRIVERS / "vercel.mjs", folder)  # Node looks for packages beside the script
    return Library(VERCEL, version, folder, ("node", str(driver)), f"{adapter}/dist/**/*.js")


def _install_googlechatai(folder: Path) -> Library:
    _run(sys.executable, "-m", "pip", "install", "--target", str(folder), GOOGLECHATAI)
    [package] = distributions(name=GOOGLECHATAI, path=[str(folder)])
    command = (sys.executable, "-u", str(_DRIVERS / "google_chat_ai.py"))
    return Library(GOOGLECHATAI, package.version, folder, command, "**/*.py")


def _run(*command: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True, timeout=_INSTALL_SECONDS)
    if done.returncode:
        raise RuntimeError(f"Couldn't install a peer:\n{done.stderr}")
