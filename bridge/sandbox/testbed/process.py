"""A real bridge, running as a process group of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import requests

from bridge.sandbox.base.wire import Json

SERVE = (sys.executable, "-m", "bridge", "serve")
START_SECONDS = 60.0


class HarnessError(Exception):
    """The bridge did not start, or did not do what a test waited for."""


def loopback_session() -> requests.Session:
    """Return a session that ignores the environment's proxies and .netrc."""
    session = requests.Session()
    session.trust_env = False  # no proxy and no .netrc
    return session


class BridgeProcess:
    """Starts, signals and stops one bridge, and reads its output."""

    def __init__(self, command: Sequence[str], cwd: Path, settings: Mapping[str, str], output: Path) -> None:
        self.url = ""
        self._command = command
        self._cwd = cwd
        self._settings = settings
        # Files, not pipes: a line written before a reply can then be read as soon as the reply is here.
        self._stdout = output.with_suffix(".stdout")
        self._stderr = output.with_suffix(".stderr")
        self._process: subprocess.Popen[bytes] | None = None
        self._logs: list[Json] = []
        self._logs_read = 0  # how many bytes of standard output have been parsed into `_logs`
        self._throttled = False
        self._open_requests = 0
        self._throttle_lock = threading.Lock()

    @property
    def alive(self) -> bool:
        """Whether the bridge is running."""
        process = self._process  # another thread may be killing it
        return process is not None and process.poll() is None

    @property
    def pid(self) -> int:
        """The id of the main process, which is also that of its process group."""
        if self._process is None:
            raise HarnessError("The bridge is not running.")
        return self._process.pid

    @property
    def output(self) -> str:
        """Everything that the bridge has printed, including before a restart."""
        return "".join(path.read_text("utf-8", "replace") for path in (self._stdout, self._stderr))

    @property
    def logs(self) -> list[Json]:
        """The JSON lines of its standard output."""
        with self._stdout.open("rb") as file:
            file.seek(self._logs_read)
            whole_lines = [line for line in file if line.endswith(b"\n")]
        for line in whole_lines:
            self._logs_read += len(line)
            with suppress(ValueError):
                record = json.loads(line)
                if isinstance(record, dict):
                    self._logs.append(record)
        return list(self._logs)

    def start(self) -> None:
        """Start the bridge on a free port, and wait until it is healthy."""
        try:
            self._start()
        except HarnessError as error:
            if "in use" not in str(error):  # a connection can take the port while the bridge is loading
                raise
            self._start()

    def _start(self) -> None:
        port = _free_port()
        self.url = f"http://127.0.0.1:{port}"
        inherited = {name: value for name, value in os.environ.items() if not _is_setting(name)}
        own = {"HOST": "127.0.0.1", "PORT": str(port), "PYTHONUNBUFFERED": "1", "no_proxy": "127.0.0.1"}
        with self._stdout.open("ab") as stdout, self._stderr.open("ab") as stderr:
            self._process = subprocess.Popen(
                self._command,
                cwd=self._cwd,
                env=inherited | own | dict(self._settings),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        self._await_health()

    def request(
        self, method: str, path: str, headers: Mapping[str, str], body: bytes | None, seconds: float
    ) -> requests.Response:
        """Make an HTTP request to the bridge, with a timeout of `seconds`."""
        self._count_request(+1)
        try:
            with loopback_session() as session:
                return session.request(
                    method,
                    self.url + path,
                    data=body,
                    headers=headers,
                    timeout=seconds,
                    allow_redirects=False,
                )
        finally:
            self._count_request(-1)

    def throttle(self) -> None:
        """Give the bridge CPU only while a `request` is open, as request-based billing does."""
        self._throttled = True
        self._count_request(change=0)  # freezes the bridge now, unless a request is open

    def _count_request(self, change: int) -> None:
        """Update the number of open requests, and wake or freeze a throttled bridge to match."""
        with self._throttle_lock:
            self._open_requests += change
            if self._throttled:
                self.signal_group(signal.SIGCONT if self._open_requests else signal.SIGSTOP)

    def kill(self) -> None:
        """Kill the bridge and its workers with SIGKILL."""
        if self._process:
            self.signal_group(signal.SIGKILL)
            self._process.wait()
            self._process, self._throttled = None, False

    def terminate(self, timeout: float = 15.0) -> int:
        """Send SIGTERM to the main process, as a platform does, and return its exit status."""
        if self._process is None:
            raise HarnessError("The bridge is not running.")
        with self._throttle_lock:
            if self._throttled:  # a platform gives CPU for the shutdown
                self._throttled = False
                self.signal_group(signal.SIGCONT)
        self._process.terminate()
        try:
            return self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise HarnessError(f"The bridge was still running {timeout:g} s after SIGTERM.") from None
        finally:
            self.kill()

    def restart(self) -> None:
        """Kill the bridge, and start it again."""
        self.kill()
        self.start()

    def signal_group(self, number: int) -> None:
        """Send a signal to all of the bridge's processes. SIGSTOP freezes them, and SIGCONT wakes them."""
        if process := self._process:
            # macOS answers with a permission error when only zombies are left.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number)

    def _await_health(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        with loopback_session() as session:
            while self.alive and time.monotonic() < deadline:
                with suppress(requests.RequestException):
                    if session.get(f"{self.url}/health", timeout=2).status_code == 200:
                        return
                time.sleep(0.03)
        self.kill()
        raise HarnessError(f"The bridge did not start. It printed:\n{self.output}")


def _is_setting(name: str) -> bool:
    return name.upper().startswith(("BRIDGE_", "GOOGLE_"))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
