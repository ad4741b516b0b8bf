"""Runs the bridge as `deploy` installs it: with gunicorn, Cloud Tasks, and PostgreSQL across a network."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psycopg
import requests

from benchmarks.latency import Latency, steady
from benchmarks.stage import Stage, Turn, wait
from benchmarks.workloads import Speech, brief
from bridge.sandbox.base.wire import Json
from bridge.sandbox.testbed.process import BridgeProcess, HarnessError
from tests.instances import start_instance
from tests.network import Network

STREAMS, ORDINARY = PATHS = ("Streams", "Ordinary messages")
ROUND_TRIP = 0.002  # to Cloud SQL in the same region


@dataclass(frozen=True)
class Site:
    """The checkout of the bridge to measure, and a function that makes an empty database for it."""

    checkout: Path
    new_database: Callable[[], str]


class Deployed(Stage):
    """The bridge as a contender, writing either streams or ordinary messages."""

    def __init__(self, site: Site, path: str = STREAMS, round_trip: float = ROUND_TRIP) -> None:
        super().__init__(path)
        self._checkout, url = site.checkout, site.new_database()
        self.network = self.stack.enter_context(Network(url, round_trip))
        self._store = self.stack.enter_context(psycopg.connect(url, autocommit=True))
        self._token = self.harness.signer.token("addon")
        self._deliveries = 0
        self.knows_spaces = True
        self.harness.use_tasks()
        self.harness.settings |= {
            "BRIDGE_DATABASE_URL": self.network.url,
            "BRIDGE_STREAMS": "auto" if path == STREAMS else "off",
        }

    def start(self, instances: int = 1) -> None:
        """Start instances, and warm each up with one question, so that it has its keys, token and late
        imports.
        """
        for _ in range(instances):
            start_instance(self.harness, self._checkout)
        if not (self.await_end([self.ask(brief()) for _ in range(instances)], 60) and self.await_rest()):
            raise HarnessError(f"The bridge did not answer. It printed:\n{self.harness.output}")

    def new_turn(self, speech: Speech, latency: Latency = steady, *, space: Json | None = None) -> Turn:
        """Make a turn in a space that the bridge has already looked up, as it does when it is added there."""
        turn = super().new_turn(speech, latency, space=space)
        if self.knows_spaces and self.harness.bridges:
            known = "INSERT INTO spaces (space, outsiders, created_at) VALUES (%s, false, %s)"
            self._store.execute(f"{known} ON CONFLICT DO NOTHING", [turn.space, time.time()])
        return turn

    def deliver(self, turn: Turn) -> None:
        """Send the turn's question to the next instance, and return at once."""
        instances, self._deliveries = self.harness.bridges, self._deliveries + 1
        instance = instances[self._deliveries % len(instances)]
        threading.Thread(target=self.post, args=(turn, instance), daemon=True).start()

    def post(self, turn: Turn, instance: BridgeProcess) -> None:
        """Send the turn's question to an instance and time the webhook.

        A refused question is not sent again.
        """
        turn.asked = time.time()
        try:
            reply = self.harness.deliver(turn.event, token=self._token, to=instance)
            turn.refused = not reply.ok or "not received" in reply.text
            turn.acknowledged = "Got it" in reply.text
        except requests.RequestException:
            turn.refused = True
        turn.webhook_seconds = time.time() - turn.asked

    def finished(self) -> set[str]:
        """Return the spaces whose turns have ended."""
        return {line["space"] for line in self.harness.logs("turn_ended")}

    def await_rest(self) -> bool:
        """Wait until the work that follows turns is over too, such as reading the suggested replies."""
        due = "SELECT 1 FROM jobs WHERE due_at IS NOT NULL"
        return wait(lambda: not (self._store.execute(due).fetchone() or self.harness.tasks.running), 60)

    def resident_bytes(self) -> int:
        """Return the memory that gunicorn's main process and its worker use together."""
        import psutil  # the tests run without it

        arbiter = psutil.Process(self.harness.bridge.pid)
        return sum(process.memory_info().rss for process in (arbiter, *arbiter.children()))
