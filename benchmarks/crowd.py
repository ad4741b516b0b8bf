"""Measures ten people asking at once in one space, where all answers share one write a second."""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from statistics import fmean

from benchmarks import measures, peers
from benchmarks.deployed import ORDINARY, STREAMS, Deployed, Site
from benchmarks.latency import STEADY
from benchmarks.report import Figure, table
from benchmarks.stage import Stage, Turn, wait
from benchmarks.workloads import GAP, SHORT, prose
from bridge.sandbox.base.wire import Request
from bridge.sandbox.events import named_space, thread_of

TURNS = 10
THINKING_SECONDS = 3
MAX_OVER_IDEAL = 1.25
MAX_RECEIPT_SECONDS = 1.5
# The ideal writer spends every slot on another turn's first text, from the moment that there is any.
IDEAL_SECONDS = fmean(THINKING_SECONDS + STEADY + position * (GAP + STEADY) for position in range(TURNS))
_PATIENCE = 20
_FIRST_LETTERS = 8


@dataclass(frozen=True)
class Outcome:
    """What the ten people saw.

    Times are seconds from the question's arrival, and infinite if it never happened.
    """

    receipts: Sequence[float]  # until each person saw anything from the app
    first_texts: Sequence[float]
    refused_writes: int


@dataclass
class _Crowd:
    """One contender's ten turns, and when each first showed something."""

    stage: Stage
    turns: list[Turn] = field(default_factory=list)
    received_at: dict[str, float] = field(default_factory=dict)  # by thread
    text_at: dict[str, float] = field(default_factory=dict)

    def ask(self) -> None:
        space = named_space("Crowded")
        speeches = (prose(SHORT, seed=seed, thinking=THINKING_SECONDS) for seed in range(TURNS))
        self.turns = [self.stage.new_turn(speech, space=space) for speech in speeches]
        self.stage.harness.sandbox.before_reply = self._note_what_is_showing
        for turn in self.turns:
            self.stage.deliver(turn)

    def _note_what_is_showing(self, _: Request) -> None:
        chat, returns_at = self.stage.harness.chat, time.time() + STEADY / 2
        with self.stage.harness.sandbox.lock:
            posted = [message for message in chat.app_messages() if not message.synchronous]
            showing = [(each.thread, each.text) for each in (*posted, *chat.open_streams)]
        for turn in self.turns:
            thread = thread_of(turn.event)
            opening = measures.letters(turn.speech.chunks[0][1])[:_FIRST_LETTERS]
            for text in (text for where, text in showing if where == thread):
                self.received_at.setdefault(thread, returns_at)
                if opening in measures.letters(text):
                    self.text_at.setdefault(thread, returns_at)

    def outcome(self) -> Outcome:
        receipts, first_texts = [], []
        for turn in self.turns:
            thread = thread_of(turn.event)
            by_reply = turn.webhook_seconds if turn.acknowledged else math.inf
            receipts.append(min(by_reply, self.received_at.get(thread, math.inf) - turn.asked))
            first_texts.append(self.text_at.get(thread, math.inf) - turn.asked)
        return Outcome(
            receipts, first_texts, sum(call.status == 429 for call in self.stage.harness.chat.calls)
        )


def measure(site: Site) -> str:
    """Run this part, and return its table as Markdown."""
    with ExitStack() as stack:
        libraries = stack.enter_context(peers.installed())
        # Google doesn't say whether a space may have several open streams, so both cases are measured.
        bridges = {
            "Streams, if a space takes many": stack.enter_context(Deployed(site, STREAMS)),
            "Streams, if a space takes one": stack.enter_context(Deployed(site, STREAMS)),
            ORDINARY: stack.enter_context(Deployed(site, ORDINARY)),
        }
        next(iter(bridges.values())).harness.chat.switches.one_stream_per = "unlimited"
        for bridge in bridges.values():
            bridge.start()
        others = {library.name: stack.enter_context(peers.Peer(library)) for library in libraries}
        crowds = {name: _Crowd(stage) for name, stage in (bridges | others).items()}
        for crowd in crowds.values():
            crowd.ask()
            time.sleep(2)  # so that the contenders' bursts of questions don't compete for the CPU
        wait(lambda: all(len(crowd.text_at) == TURNS for crowd in crowds.values()), _PATIENCE)
        return table([row(name, crowd.outcome(), ours=name in bridges) for name, crowd in crowds.items()])


def row(name: str, outcome: Outcome, *, ours: bool) -> dict[str, object]:
    """Return one contender's row.

    The mean covers only the turns that got any text, so read it beside their number.
    """

    def target(value: float) -> float | None:
        return value if ours else None

    answered = [seconds for seconds in outcome.first_texts if seconds < math.inf]
    mean = fmean(answered or [math.inf])
    return {
        f"{TURNS} turns": name,
        "Got text": Figure(len(answered), at_least=target(TURNS)),
        "First text, s": Figure(mean, ".1f"),
        "÷ ideal": Figure(mean / IDEAL_SECONDS, ".2f", at_most=target(MAX_OVER_IDEAL)),
        "Slowest receipt, s": Figure(max(outcome.receipts), ".1f", at_most=target(MAX_RECEIPT_SECONDS)),
        "429s": Figure(outcome.refused_writes, at_most=target(0)),
    }
