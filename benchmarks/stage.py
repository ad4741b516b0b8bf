"""Gives one contender a sandbox, and records what Chat shows there. Each turn has a space of its own."""

import itertools
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Self

from benchmarks.latency import STEADY, Latency, steady
from benchmarks.workloads import Speech
from bridge.sandbox.assistant import Script
from bridge.sandbox.base.wire import Json, Request
from bridge.sandbox.events import named_space, person
from bridge.sandbox.testbed.harness import Harness

_TAIL = 800  # characters kept of a screen: enough to find its place in the answer


@dataclass(frozen=True)
class Write:
    """One write to Chat, with when it took effect and when its reply got back."""

    status: int
    size: int  # of the body
    applied: float
    returned: float
    tail: str  # of the app's text in the space, after this write


@dataclass
class Turn:
    """One question, with the assistant's answer to it and all that the contender wrote."""

    speech: Speech
    latency: Latency
    space: str
    event: Json
    asked: float = field(default_factory=time.time)  # when the question reached the contender
    webhook_seconds: float = 0
    refused: bool = False
    acknowledged: bool = False  # by the webhook's own reply
    start: float = math.inf  # when the question reached the assistant
    writes: list[Write] = field(default_factory=list)
    kept: str = ""  # the text of its ordinary messages
    _early: itertools.count = field(default_factory=lambda: itertools.count(-1, -1))
    _late: itertools.count = field(default_factory=itertools.count)

    def next_latency(self, now: float) -> tuple[float, float]:
        """Return the seconds there and back for this turn's next write."""
        has_text = now >= self.start + self.speech.chunks[0][0]
        return self.latency(next(self._late if has_text else self._early))


class Stage(ABC):
    """A contender with its own sandbox. A subclass says how the contender gets its questions."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.stack = ExitStack()
        self.harness = self.stack.enter_context(Harness())
        self.other_call_seconds = STEADY  # for every call but a turn's writes
        self._turns: dict[str, Turn] = {}  # by question, which is the name of the turn's own space
        self._ways_back: dict[int, float] = {}  # of the writes under way, by request
        sandbox = self.harness.sandbox
        sandbox.latency, sandbox.before_reply, sandbox.poll_seconds = self._latency, self._record, 0.5
        sandbox.assistant.responder = self._respond

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stack.close()

    @abstractmethod
    def deliver(self, turn: Turn) -> None:
        """Hand the turn to the contender, and return at once."""

    @abstractmethod
    def finished(self) -> set[str]:
        """Return the spaces of the turns that have had their last write."""

    def new_turn(self, speech: Speech, latency: Latency = steady, *, space: Json | None = None) -> Turn:
        """Make a turn, each from another person, since the bridge limits how often one may ask.

        If it is given a `space` to share, its writes take the steady time and are not recorded.
        """
        name = f"Room{len(self._turns)}"
        question, space = named_space(name)["name"], space or named_space(name)
        with self.harness.sandbox.lock:
            event = self.harness.events.message(question, space=space, user=person(name))
        self._turns[question] = turn = Turn(speech, latency, space["name"], event)
        return turn

    def ask(self, speech: Speech, latency: Latency = steady) -> Turn:
        """Make a turn and hand it to the contender."""
        self.deliver(turn := self.new_turn(speech, latency))
        return turn

    def await_end(self, turns: Sequence[Turn], seconds: float) -> bool:
        """Wait until the turns have ended, and return whether they did in time."""
        return wait(lambda: self.finished() >= {turn.space for turn in turns if not turn.refused}, seconds)

    def _respond(self, body: Json, _session: object) -> Script:
        question = body.get("message", "").rpartition(" ")[2]  # an older version may pass the mention on
        if turn := self._turns.get(question):
            turn.start = time.time()
            return turn.speech.script
        return Script().say("Done.")  # to the report of a recorded operation

    def _writer(self, request: Request) -> Turn | None:
        space = "/".join(request.path.split("/")[2:4])
        return None if request.method == "GET" else self._turns.get(space)

    def _latency(self, request: Request) -> tuple[float, float]:
        if not (turn := self._writer(request)):
            return self.other_call_seconds / 2, self.other_call_seconds / 2
        there, back = turn.next_latency(time.time())
        self._ways_back[id(request)] = back
        return there, back

    def _record(self, request: Request) -> None:
        if not (turn := self._writer(request)):
            return
        chat, size = self.harness.chat, int(request.headers.get("content-length", 0))
        with self.harness.sandbox.lock:
            call = next(call for call in reversed(chat.calls) if call.request is request)
            turn.kept = "\n".join(message.text for message in chat.app_messages(turn.space))
            screen = "\n".join([turn.kept, *(s.text for s in chat.open_streams if s.space == turn.space)])
        returned = time.time() + self._ways_back.pop(id(request))
        turn.writes.append(Write(call.status, size, call.time, returned, screen[-_TAIL:]))


def wait(condition: Callable[[], object], seconds: float) -> bool:
    """Poll a condition for up to that many seconds, and return whether it was met."""
    deadline = time.time() + seconds
    while not (met := condition()) and time.time() < deadline:
        time.sleep(0.1)
    return bool(met)
