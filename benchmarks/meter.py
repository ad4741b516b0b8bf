"""Gives a simulated world realistic latencies, and records what the bridge does there and what it costs."""

import gc
import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest import mock
from urllib.parse import urlsplit

import greenlet

from benchmarks.deployed import ROUND_TRIP
from benchmarks.latency import STEADY
from bridge.base.transport import Call
from tests.simulation.transport import SimulatedTransport
from tests.simulation.world import World

BYTES_PER_SECOND = 10e6  # between the bridge and Google's APIs


@dataclass(frozen=True)
class Exchange:
    """One call to Google. Times are seconds from when the meter started."""

    began: float
    ended: float
    method: str
    url: str
    size: int  # of the request and the reply together, uncompressed

    @property
    def service(self) -> str:
        """The API's short name, such as "chat" or "ces"."""
        return urlsplit(self.url).netloc.partition(".")[0]

    @property
    def writes_to_chat(self) -> bool:
        """Whether a person can see this call's effect."""
        return self.service == "chat" and self.method != "GET"


@dataclass
class Usage:
    """All that the bridge did while the meter ran."""

    exchanges: list[Exchange] = field(default_factory=list)
    round_trips: list[float] = field(default_factory=list)  # when each one to the database began
    cpu_seconds: float = 0  # of the bridge's threads, with SQLite's work and without the fakes'
    problems: list[str] = field(default_factory=list)  # the errors and refusals that it logged


@contextmanager
def metered(world: World) -> Iterator[Usage]:
    """Slow the world's calls and database down to realistic speeds, and record their use."""
    usage, began, exchange = Usage(), world.now(), SimulatedTransport.exchange
    switched_at = time.process_time()

    def timed_exchange(transport: SimulatedTransport, call: Call, timeout: float) -> object:
        nonlocal switched_at
        sent_at, reply = world.now() - began, exchange(transport, call, timeout)
        before = time.process_time()
        size = sum(len(json.dumps(body)) for body in (call.body, getattr(reply, "body", None)) if body)
        switched_at += time.process_time() - before  # the meter's own work doesn't count
        world.process.runtime.sleep(size / BYTES_PER_SECOND)
        usage.exchanges.append(Exchange(sent_at, world.now() - began, call.method, call.url, size))
        return reply

    def round_trip() -> tuple[float, float]:
        usage.round_trips.append(world.now() - began)
        return ROUND_TRIP / 2, ROUND_TRIP / 2

    def on_switch(_event: str, threads: tuple[greenlet.greenlet, greenlet.greenlet]) -> None:
        nonlocal switched_at
        now = time.process_time()
        if threads[0] is not world.scheduler.main:  # the fakes run on the main one
            usage.cpu_seconds += now - switched_at
        switched_at = now

    def note_problem(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR or record.getMessage().startswith("Refusal"):
            usage.problems.append(record.getMessage())
        return False  # the line isn't printed

    logger = logging.getLogger("bridge")
    world.delay, world.store_delay = lambda _call: (STEADY / 2, STEADY / 2), round_trip
    earlier_trace = greenlet.settrace(on_switch)
    earlier_level = logger.level
    logger.setLevel(logging.INFO)
    logger.addFilter(note_problem)
    gc.disable()  # or the action would pay for collecting the earlier worlds
    try:
        with mock.patch.object(SimulatedTransport, "exchange", timed_exchange):
            yield usage
    finally:
        gc.enable()
        logger.removeFilter(note_problem)
        logger.setLevel(earlier_level)
        greenlet.settrace(earlier_trace)
