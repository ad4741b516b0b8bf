"""Runs three gunicorn instances on PostgreSQL and Cloud Tasks, and replaces them as they work.

python -m tests.fleet [--round-trip MS] [--pgbouncer] [--from CHECKOUT] [--throttled]
"""

import argparse
import random
import re
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import psycopg
import requests

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import named_space, person
from bridge.sandbox.testbed.harness import Harness
from tests import postgres
from tests.instances import ROOT, checkout_of, start_instance
from tests.network import Network

INSTANCES, WORDS = 3, 30


class Fleet:
    """Several real instances of the bridge, and a random plan of questions, Stops and kills."""

    def __init__(self, harness, database, *, throttled, earlier=None, seed=0):
        """Start the instances.

        With `earlier`, they run that checkout, and `run` upgrades them to this one.
        """
        self.harness, self._throttled, self._random = harness, throttled, random.Random(seed)
        self._stopped, self._replacing = set(), threading.Lock()
        harness.use_tasks()
        harness.tasks.switches.min_backoff, harness.tasks.switches.max_backoff = 0.5, 2
        harness.chat.switches.one_stream_per = "message"
        harness.settings["BRIDGE_DATABASE_URL"] = database
        harness.assistant.responder = self._answer
        first = [self._start(earlier or ROOT) for _ in range(INSTANCES)]
        self._outdated = first if earlier else []

    def run(self, turns, spaces, kills, seconds):
        """Ask `turns` questions over `seconds`, and return a count of how they ended.

        Raises AssertionError if an answer was lost or repeated, or a call was refused.
        """
        harness = self.harness
        rooms = [named_space(f"Room{number}") for number in range(spaces)]
        asked = [
            harness.events.message(f"Q{n}", space=rooms[n % spaces], user=person(f"P{n % 50}"))
            for n in range(turns)
        ]
        plan = [(self._random.uniform(0, seconds), self._deliver, event) for event in asked]
        plan += [
            (self._random.uniform(1, seconds), self._press_stop, None) for _ in range(max(1, turns // 15))
        ]
        upgrades = [(n + 1) * seconds / (INSTANCES + 1) for n in range(len(self._outdated))]
        plan += [(at, self._upgrade, bridge) for at, bridge in zip(upgrades, self._outdated, strict=True)]
        # Only this version's instances are killed, since an earlier one may not start on the newer schema.
        first_upgrade = min(upgrades, default=0)
        plan += [
            (first_upgrade + (n + 1) * (seconds - first_upgrade) / (kills + 1), self._replace, n % 2)
            for n in range(kills)
        ]
        began, pending = time.monotonic(), []
        with ThreadPoolExecutor(64) as pool:
            for at, action, argument in sorted(plan, key=lambda step: step[0]):
                time.sleep(max(0, began + at - time.monotonic()))
                pending.append(pool.submit(action, argument))
        for future in pending:
            future.result()
        self._await_end()
        with harness.sandbox.lock:
            return self._check(asked)

    def events_by_checkout(self):
        """Count, for each checkout and log event, the turns that logged it.

        Turns are counted rather than lines, because a crash can repeat a line.
        """
        logged = defaultdict(set)
        for bridge in self.harness.bridges:
            logged[checkout_of(bridge)] |= {(line.get("event"), line.get("turn")) for line in bridge.logs}
        return {checkout: Counter(event for event, _ in pairs) for checkout, pairs in logged.items()}

    def _await_end(self):
        """Wait until every turn has ended.

        The harness's own wait would hold the sandbox's lock during each round trip to the database.
        """
        url, give_up_at = self.harness.settings["BRIDGE_DATABASE_URL"], time.monotonic() + 300
        with psycopg.connect(url, autocommit=True, prepare_threshold=None) as database:
            while left := database.execute("SELECT id FROM turns WHERE finished_at IS NULL").fetchall():
                assert time.monotonic() < give_up_at, f"these turns never ended: {left}"
                time.sleep(0.1)

    def _answer(self, body, session):
        script = Script().think("Thinking").wait(1)
        for start in range(0, WORDS, 10):
            paragraph = " ".join(f"{body['message']}w{n}x" for n in range(start, start + 10))
            script.say(f"{paragraph}.\n\n").wait(1)
        return script

    def _start(self, checkout=ROOT):
        bridge = start_instance(self.harness, checkout)
        if self._throttled:
            bridge.throttle()
        return bridge

    def _upgrade(self, outdated):
        """Replace an instance as a platform does: the new one serves before the old one is terminated."""
        with self._replacing:
            self._start()
            outdated.terminate()

    def _replace(self, gently):
        with self._replacing:
            current = [bridge for bridge in self.harness.bridges if bridge not in self._outdated]
            victim = self._random.choice([bridge for bridge in current if bridge.alive])
            if gently:
                victim.terminate()
            else:
                victim.kill()
            self._start()

    def _deliver(self, event):
        """Deliver an event to random instances until one answers 200, as Chat may."""
        for _ in range(30):
            try:
                bridge = self._random.choice([bridge for bridge in self.harness.bridges if bridge.alive])
                if self.harness.deliver(event, to=bridge).ok:
                    return
            except requests.RequestException:
                pass
            time.sleep(0.5)
        raise AssertionError("an event was never taken")

    def _press_stop(self, _):
        with self.harness.sandbox.lock:
            streams = self.harness.chat.open_streams
        if streams:
            stream = self._random.choice(streams)
            self._stopped.add(stream.thread)
            self._deliver(self.harness.events.stop(stream))

    def _check(self, asked):
        chat, endings = self.harness.chat, Counter()
        assert [str(call) for call in self.harness.refusals] == []
        assert self.harness.logs("bug") == []
        assert not [stream for stream in chat.open_streams if stream.text]
        ended = [events["turn_ended"] for events in self.events_by_checkout().values()]
        versions = 2 if self._outdated else 1
        assert len(ended) == versions, "the instances ran other code than was meant"
        assert all(ended), "a version ended no turn, so the run says nothing about it"
        messages = chat.app_messages()
        for number, event in enumerate(asked):
            thread = event["chat"]["messagePayload"]["message"]["thread"]["name"]
            played = [turn for turn in self.harness.assistant.turns if turn.message == f"Q{number}"]
            text = "\n".join(message.text for message in messages if message.thread == thread)
            words = [int(word) for word in re.findall(rf"Q{number}w(\d+)x", text)]
            assert len(played) <= 1, f"Q{number} reached the assistant twice"
            if "Stopped" in text:
                assert thread in self._stopped, f"Q{number} was hit by another's Stop"
                ending, whole = "stopped", words == list(range(len(words)))
            elif "can't tell whether" in text:  # killed between storing the intent and sending
                ending, whole = "told that it may not have been sent", not played
            elif "may repeat" in text:
                ending, whole = "marked as a possible repeat", words[-WORDS:] == list(range(WORDS))
            else:
                ending, whole = "whole and once", words == list(range(WORDS))
            assert whole, f"Q{number} is not {ending}: {text}"
            endings[ending] += 1
        return endings


def main():
    """Run a fleet with the command line's options, and print how its turns ended."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("turns", 300), ("spaces", 60), ("kills", 12), ("seconds", 90)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--round-trip", type=float, default=3, metavar="MS", help="to the database")
    parser.add_argument("--pgbouncer", action="store_true", help="in transaction mode, beside the database")
    parser.add_argument("--from", dest="earlier", type=Path, metavar="CHECKOUT", help="a rolling upgrade")
    parser.add_argument("--throttled", action="store_true", help="CPU only while a request is open")
    options = parser.parse_args()
    if options.earlier and (options.earlier.resolve() == ROOT or not (options.earlier / "app.py").is_file()):
        parser.error("--from takes another checkout of chat-bridge")
    with (
        postgres.server() as new_database,
        (postgres.pgbouncer if options.pgbouncer else nullcontext)(new_database()) as database,
        Network(database, options.round_trip / 1000) as network,
        Harness() as harness,
    ):
        fleet = Fleet(harness, network.url, throttled=options.throttled, earlier=options.earlier)
        print(
            dict(fleet.run(options.turns, options.spaces, options.kills, options.seconds)), "no call refused"
        )
        for checkout, events in fleet.events_by_checkout().items():
            counts = f"{events['turn_ended']} turns ended, {events['turn_resumed']} taken over"
            print(f"{checkout}: {counts}, {events['stop_stored']} told to stop")


if __name__ == "__main__":
    main()
