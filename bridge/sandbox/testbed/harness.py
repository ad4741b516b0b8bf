"""Runs real bridge processes against the sandbox (the fakes of Google), and delivers Chat events to them.

A turn is one request to the assistant together with its answer. A turn is "held" while it waits for someone
to decide an earlier approval. A stream is a Chat message that is still being written. The bridge queues its
work as jobs in its database, and a worker holds a lease on a job while it runs. A record (logged and stored
as a "notice") is the stored state behind a card, such as an approval. A record can have a timer, whose time
is stored as `look_at`.
"""

import json
import os
import random
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import urljoin, urlsplit

import requests
from cryptography.fernet import Fernet

from bridge.sandbox.assistant import AssistantSwitches, Script
from bridge.sandbox.base.service import Call
from bridge.sandbox.base.wire import Json, Request
from bridge.sandbox.chat import ChatSwitches, Message, Stream
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.events import ALEX, ENDPOINT_URL, Events
from bridge.sandbox.identity.oauth import ACCOUNT, PROJECT_ID, PROJECT_NUMBER
from bridge.sandbox.identity.sign_in import CLIENT_ID, Consent
from bridge.sandbox.serving.server import Sandbox
from bridge.sandbox.tasks import QUEUE
from bridge.sandbox.testbed.browser import Browser, Page
from bridge.sandbox.testbed.dispatcher import Dispatcher
from bridge.sandbox.testbed.process import SERVE, BridgeProcess, HarnessError

APP = f"projects/{PROJECT_ID}/locations/us/apps/support"
REPLY_SECONDS = 30.0  # Chat's deadline for the webhook
SUGGESTION_SECONDS = 3.0  # the bridge looks for suggested replies within this time of an answer


# Counts the bridge's unfinished jobs. The parameter is the time by which a job counts as due.
_WORK_LEFT = """
    SELECT count(*) FROM jobs LEFT JOIN notices ON notices.id = jobs.key
    WHERE
        -- The job is due.
        due_at <= ?
        -- A worker is running the job.
        OR (due_at AND lease_until)
        -- The job is new but scheduled for later, like the job that posts a card if the turn's worker dies.
        OR (
            -- No worker has ever claimed the job,
            lease_number = 0
            -- and its time differs by over a second from its record's timer, so it isn't that timer's job.
            AND abs(due_at - coalesce(json_extract(body, '$.look_at'), 0)) > 1
        )
"""

Found = TypeVar("Found")


@dataclass
class Delivered:
    """The record of one event that was posted to a bridge."""

    time: float
    event: Json
    status: int | None = None  # None until the bridge answers


class Harness:
    """The fakes, any number of real bridge processes, and helpers that drive and observe them.

    The first bridge starts when it is needed, so `settings` can be changed until then.
    """

    def __init__(
        self, chat_switches: ChatSwitches | None = None, assistant_switches: AssistantSwitches | None = None
    ) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="chat-bridge-")
        self.folder = Path(self._temporary.name)
        self.database = self.folder / "bridge.db"
        self.sandbox = Sandbox(chat_switches, assistant_switches)
        self.chat = self.sandbox.chat
        self.assistant = self.sandbox.assistant
        self.assistant.saves_documents = True
        self.studio = self.sandbox.studio
        self.storage = self.sandbox.storage
        self.tasks = self.sandbox.tasks
        self.secrets = self.sandbox.secrets
        self.groups = self.sandbox.groups
        self.sign_in = self.sandbox.sign_in
        self.signer = self.sandbox.signer
        self.events = Events()  # builds Chat events for an add-on; set its `format` for a classic Chat app
        self.bridges: list[BridgeProcess] = []
        self.deliveries: list[Delivered] = []
        self._browsers: dict[str, Browser] = {}  # by user, since each has their own cookies
        Dispatcher(self.sandbox, self.bridges).start()
        credentials = self.folder / "service-account.json"
        credentials.write_text(json.dumps(self.sandbox.tokens.service_account()))
        self.settings = {
            "BRIDGE_APP": APP,
            "BRIDGE_PROJECT_NUMBER": PROJECT_NUMBER,
            "BRIDGE_URL": ENDPOINT_URL,
            "BRIDGE_ALLOW": "example.com",
            "BRIDGE_DATABASE_URL": f"sqlite:///{self.database}",
            "BRIDGE_GOOGLE_ENDPOINT": self.sandbox.url,
            "GOOGLE_APPLICATION_CREDENTIALS": str(credentials),
        }
        if features := os.environ.get("BRIDGE_FEATURES"):
            self.settings["BRIDGE_FEATURES"] = features

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for bridge in self.bridges:
            bridge.kill()
        self.sandbox.close()
        self._temporary.cleanup()

    # Configuration, to call before the bridge starts

    def use_tasks(self) -> None:
        """Make the bridge run its work through Cloud Tasks."""
        self.settings |= {"BRIDGE_TASKS_QUEUE": QUEUE, "BRIDGE_TASKS_ACCOUNT": ACCOUNT}

    def use_sign_in(self, callback_path: str) -> None:
        """Make people sign in and act as themselves, and register the OAuth client's redirect URI."""
        self.sign_in.redirect_uris.add(urljoin(self.settings["BRIDGE_URL"], callback_path))
        self.settings |= {
            "BRIDGE_IDENTITY": "user",
            "BRIDGE_OAUTH_CLIENT_ID": CLIENT_ID,
            "BRIDGE_OAUTH_CLIENT_SECRET": self.sign_in.client_secret,
            "BRIDGE_TOKEN_KEYS": Fernet.generate_key().decode(),
        }

    # Bridges

    def start_bridge(
        self,
        settings: Mapping[str, str] | None = None,
        command: Sequence[str] = SERVE,
        cwd: Path | None = None,
    ) -> BridgeProcess:
        """Start another instance on the same database, and return it."""
        url = self.settings.get("BRIDGE_URL", ENDPOINT_URL)
        if url != ENDPOINT_URL:  # Chat's tokens and events must name the URL that the test has chosen
            self.signer.url = self.events.url = url
        quota = {"BRIDGE_WRITES_PER_SECOND": str(self.chat.switches.writes_per_second)}
        output = self.folder / f"bridge-{len(self.bridges) + 1}"
        environment = quota | self.settings | dict(settings or {})
        if environment.get("BRIDGE_FEATURES"):
            # The bridge runs in another folder, and must find the modules that this process would find.
            environment.setdefault("PYTHONPATH", os.pathsep.join(map(os.path.abspath, [*sys.path, "."])))
        bridge = BridgeProcess(command, cwd or self.folder, environment, output)
        self.bridges.append(bridge)
        bridge.start()
        return bridge

    @property
    def bridge(self) -> BridgeProcess:
        """The first running instance, or the first instance if all have stopped. Starts one if needed."""
        if not self.bridges:
            return self.start_bridge()
        return next((bridge for bridge in self.bridges if bridge.alive), self.bridges[0])

    @property
    def _live(self) -> list[BridgeProcess]:
        return [bridge for bridge in self.bridges if bridge.alive] or [self.bridge]

    @property
    def output(self) -> str:
        """Everything that the bridges have printed."""
        return "".join(bridge.output for bridge in self.bridges)

    def logs(self, event: str | None = None) -> list[Json]:
        """Return the bridges' JSON log lines, or only those of one event."""
        lines = [line for bridge in self.bridges for line in bridge.logs]
        if event is None:
            return lines
        return [line for line in lines if line.get("event") == event]

    @property
    def refusals(self) -> list[Call]:
        """The calls to any fake that broke a rule. A correct bridge leaves this empty."""
        return self.sandbox.refusals

    # Delivery

    def deliver(
        self,
        event: Json,
        *,
        token: str | None = None,
        headers: Mapping[str, str] | None = None,
        to: BridgeProcess | None = None,
    ) -> requests.Response:
        """Post an event as Chat would, and apply the reply. The default token is valid for its format."""
        bridge = to or self.bridge
        with self.sandbox.lock:
            self.chat.hear(event)  # the fake Chat learns of the event's space and message
            delivered = Delivered(self.sandbox.clock(), event)
            self.deliveries.append(delivered)
        if token is None:
            token = self.signer.token(Envelope.of(event).format)
        response = self.post(json.dumps(event).encode(), token=token, headers=headers, to=bridge)
        delivered.status = response.status_code
        if response.ok and response.content:
            try:
                reply = response.json()
            except ValueError:
                reply = response.text
            with self.sandbox.lock:
                self.chat.accept_reply(event, reply)
        return response

    def post(
        self,
        body: bytes,
        *,
        token: str,
        headers: Mapping[str, str] | None = None,
        to: BridgeProcess | None = None,
    ) -> requests.Response:
        """Post any bytes, without telling the fake Chat. An empty token sends no Authorization header."""
        all_headers = {"Content-Type": "application/json"}
        if token:
            all_headers["Authorization"] = f"Bearer {token}"
        all_headers.update(headers or {})
        bridge = to or self.bridge
        path = urlsplit(self.signer.url).path or "/"
        return bridge.request("POST", path, all_headers, body, REPLY_SECONDS)

    def deliver_at_once(self, *events: Json) -> list[requests.Response]:
        """Deliver events concurrently, spread over the running instances.

        Give one event twice to have it redelivered before the first delivery is answered.
        """
        bridges = self._live
        with ThreadPoolExecutor(len(events)) as pool:
            pending = [
                pool.submit(self.deliver, event, to=bridges[index % len(bridges)])
                for index, event in enumerate(events)
            ]
        return [future.result() for future in pending]

    def ask(self, question: str | Json, script: Script | None = None) -> list[Message]:
        """Deliver a question or an event, wait until it has settled, and return the app's new messages."""
        with self.sandbox.lock:
            earlier = {message.name for message in self.chat.app_messages()}
            if script:
                self.assistant.queue(script)
        response = self.deliver(self.events.message(question) if isinstance(question, str) else question)
        if response.status_code != 200:
            raise HarnessError(f"The bridge answered {response.status_code}: {response.text}")
        self.settle()
        with self.sandbox.lock:
            return [message for message in self.chat.app_messages() if message.name not in earlier]

    def press_stop(
        self, stream: Stream | None = None, *, with_user_and_space: bool = False
    ) -> requests.Response:
        """Press Chat's Stop button on `stream`. By default, wait for an open stream that shows text."""
        stream = stream or self.wait_for(lambda: next((s for s in self.chat.open_streams if s.text), None))
        return self.deliver(self.events.stop(stream, with_user_and_space=with_user_and_space))

    def press_stop_during_create(self) -> None:
        """Press Stop on the next stream, before the bridge gets the reply to the call that creates it."""

        def press(request: Request) -> None:
            if request.path.endswith("/streamMessages") and self.chat.open_streams:
                self.sandbox.before_reply = None
                self.press_stop(self.chat.open_streams[-1])

        self.sandbox.before_reply = press

    def browse(
        self, url: str, *, user: Json = ALEX, consent: Consent = "given", hops: int = 10
    ) -> list[Page]:
        """Open a link as a person, follow its redirects, and return at most `hops` pages.

        Each page of the bridge comes from a random instance. If the browser reaches Chat's return URL, the
        event that led to the sign-in is delivered again before this returns.
        """
        new_browser = Browser(
            self.sandbox, user, self.settings["BRIDGE_URL"], lambda: random.choice(self._live)
        )
        pages = self._browsers.setdefault(user["name"], new_browser).open(url, consent, hops)
        with self.sandbox.lock:
            events, self.chat.redeliveries = self.chat.redeliveries, []
        for event in events:
            self.deliver(event, to=random.choice(self._live))
        return pages

    # Waiting

    @property
    def settled(self) -> bool:
        """Whether the logs show that every turn has ended and posted its cards, or awaits an approval."""
        held = self._turns_logged("turn_held")
        started = self._turns_logged("turn_started")
        ended = self._turns_logged("turn_ended")
        still_held = held - started
        # The line for a turn's end lists the records that the turn created. Each is logged again when shown.
        created = {record for line in self.logs("turn_ended") for record in line.get("notices", ())}
        shown = {line.get("notice") for line in self.logs("notice_shown")}
        if created - shown:
            return False
        unfinished = self._turns_logged("turn_stored") - ended - still_held
        return not unfinished

    def _turns_logged(self, event: str) -> set[str | None]:
        """Return the ids of the turns that have a log line for this event."""
        return {line.get("turn") for line in self.logs(event)}

    def at_rest(self) -> bool:
        """Return whether the database has no work due, including cards and suggested replies."""
        if not self.bridges:
            return True
        turns = self.assistant.turns
        expects_suggestions = bool(turns and turns[-1].script.suggestions)
        look_ahead = SUGGESTION_SECONDS if expects_suggestions else 0
        unfinished_jobs: int = self.stored(_WORK_LEFT, self.sandbox.clock() + look_ahead)
        return unfinished_jobs == 0

    def stored(self, query: str, *parameters: object) -> Any:
        """Run a query on the bridge's database, and return the single value that it selects."""
        with closing(sqlite3.connect(self.database)) as store:
            return store.execute(query, parameters).fetchone()[0]

    def settle(self, timeout: float = 60.0) -> None:
        """Wait until `settled` is true."""
        self.wait_for(lambda: self.settled, timeout)

    def wait_for(self, condition: Callable[[], Found | None], timeout: float = 60.0) -> Found:
        """Wait until the condition is true, and return its value. It is called under the sandbox's lock."""
        deadline = time.monotonic() + timeout
        while True:
            all_dead = self.bridges and not any(bridge.alive for bridge in self.bridges)
            with self.sandbox.lock:
                if found := condition():
                    return found
            if all_dead or time.monotonic() > deadline:
                problem = "No bridge is running" if all_dead else f"Still waiting after {timeout:g} s"
                raise HarnessError(f"{problem}. The bridge's last output:\n{self.output[-4000:]}")
            time.sleep(0.02)
