"""Random walks through the playground, saved at random moments and checked a day later.

python -m tests.playground.walks --walks 20
"""

import argparse
import operator
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from bridge.cli.demo import playground_on
from bridge.sandbox.events import ALEX, SAM
from bridge.sandbox.playground import prompts
from bridge.sandbox.playground.people import Viewer
from bridge.sandbox.playground.playground import Impossible
from bridge.sandbox.playground.saving import BUSY
from bridge.sandbox.testbed.harness import Harness
from bridge.web.core_feature import catalog_with

KINDS = ("patient", "hasty", "rough")
MODES = ("classic", "noStreams", "signIn")
FAULTS = ("throttle", "expire", "lose", "handoff")
TEXTS = (
    *(starter.message for starter in prompts.PROMPTS),
    *["Change the return window to 45 days.", "Fix the fault.", "/try I want to return my helmet"] * 2,
    *("Hello", "yes", "stop", "/new Explain this app", "/app bike-shop"),
    *(command.name for command in catalog_with().commands if not command.is_action),
)
PRIVATE = ("Alex", "Sam ", "example.com", "sandbox-", "state=", ALEX["name"], SAM["name"], "spaces/Team")
# Python runs this before anything else, in the command and in the bridge that it starts.
A_DAY_LATER = """
import datetime, time
real = time.time
time.time = lambda: real() + 86400
import google.auth._helpers
utc = lambda: datetime.datetime.fromtimestamp(time.time(), datetime.UTC)
google.auth._helpers.utcnow = lambda: utc().replace(tzinfo=None)
"""


def check_a_day_later(path):
    """The exit status and the output of `replay --check`."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sitecustomize.py").write_text(A_DAY_LATER)
        paths = os.pathsep.join([folder, *filter(None, [os.environ.get("PYTHONPATH")])])
        command = [sys.executable, "-m", "bridge", "replay", "--check", path]
        done = subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@contextmanager
def playing(speed=20, **settings):
    with Harness() as harness:
        playground = playground_on(harness, speed)
        harness.settings |= settings
        harness.groups.add("leads@example.com", ALEX["email"], SAM["email"])
        playground.start()
        yield playground, harness


class Walk:
    """One random visit to the playground.

    A patient walk waits for each answer, and a hasty one doesn't. A rough one is hasty, and also switches
    faults on and kills the bridge.
    """

    def __init__(self, seed, kind, speed=20):
        self.random, self.kind, self.speed = random.Random(seed), kind, speed
        self.log, self.counts = [], Counter()
        self.settings = self.random.choice(
            [
                {},
                {"BRIDGE_READ_THREADS": "false"},
                {"BRIDGE_APPROVERS": "group:leads@example.com"},
                {
                    "BRIDGE_APPROVERS": "alex@example.com,sam@example.com",
                    "BRIDGE_RULES": "bike-shop=second-person",
                },
            ]
        )

    def files(self, steps, saves):
        moments = {steps - 1, *self.random.sample(range(steps - 1), saves - 1)}
        with playing(self.speed, **self.settings) as (self.playground, self.harness):
            self.viewer = Viewer.of("alex", "space")
            for step in range(steps):
                self._step()
                if self.kind == "patient":
                    self.harness.wait_for(self.harness.at_rest)
                else:
                    time.sleep(self.random.choice([0, 1, 4, 10, 20, 60]) * self.random.random() / self.speed)
                if step in moments:
                    yield self._save()

    def _save(self):
        for _ in range(100):
            try:
                return self.playground.recording()
            except Impossible as refusal:
                if BUSY not in str(refusal):
                    raise
                self.counts["refused"] += 1
        raise AssertionError("Save's reason didn't go away.")

    def _step(self):
        acts = {self._send: 10, self._click: 12, self._move: 3, self._sign_in: 6, self._stop: 3}
        acts |= {self._ask_about: 1, self._mode: 1.5}
        if self.kind == "rough":
            acts |= {self._fault: 2, self._kill: 1}
        while True:
            [act] = self.random.choices(list(acts), list(acts.values()))
            self.items = self.playground.state(self.viewer)["items"]
            with suppress(Impossible, IndexError):  # there is nothing of the kind to act on
                self.log.append((act.__name__, act()))
                return

    def _recent(self, options):
        return options[-1 - min(int(self.random.expovariate(0.3)), len(options) - 1)]

    def _buttons(self, kind):
        """Each with its message, and its place among those of its label."""
        with self.harness.sandbox.lock:
            by_name = self.harness.chat.spaces[self.viewer.space["name"]].by_name
            messages = [by_name[item["name"]] for item in self.items if "name" in item]
        return [
            (message, button, sum(other["text"] == button["text"] for other in message.buttons[:number]))
            for message in messages
            for number, button in enumerate(message.buttons)
            if kind in button["onClick"]
        ]

    def _move(self):
        where = self.random.choice(["alex", "sam"]), self.random.choice(["space", "space", "dm"])
        self.viewer = Viewer.of(*where)
        return where

    def _send(self):
        text, thread = self.random.choice(TEXTS), self._recent(self.items)["thread"]
        files = [("notes.txt", b"Notes")] if self.random.random() < 0.1 else []
        self.playground.send(self.viewer, text, self.random.choice(["", thread, thread]), files)
        return text

    def _click(self):
        buttons = self._buttons("action")[-12:]
        novelty = [1 / (1 + self.counts[f"clicked {each[1]['text']}"]) ** 2 for each in buttons]
        eager = [5 if each[1]["text"] in ("Approve", "Undo", "Go ahead") else 1 for each in buttons]
        [(message, button, nth)] = self.random.choices(buttons, list(map(operator.mul, novelty, eager)))
        form = {
            "Say it": {"line": "It came two weeks ago"},
            "Send instruction": {"instruction": "Make it 50"},
            "Send answers": {"choice0": "1", "choice1": "0"},
            "Send": {"wish": "1"} if "wish" in str(message.cards) else {},
        }.get(button["text"], {})
        self.playground.click(self.viewer, message.name, button["text"], nth, form)
        self.counts[f"clicked {button['text']}"] += 1
        return button["text"]

    def _sign_in(self):
        links = [button["onClick"]["openLink"]["url"] for _, button, _ in self._buttons("openLink")]
        links += [p.url for p in self.harness.chat.prompts if p.user == self.viewer.user and not p.completed]
        used = {grant.query["state"] for grant in self.harness.sign_in.grants}
        fresh = [url for url in links if "accounts.google" in url and not any(state in url for state in used)]
        return self.playground.sign_in(
            self.viewer, fresh[-1], self.random.choice(["given"] * 5 + ["refused"])
        )

    def _stop(self):
        self.playground.stop(self.viewer, [item["id"] for item in self.items if item.get("stoppable")][0])  # noqa: RUF015

    def _ask_about(self):
        name = self._recent([item["name"] for item in self.items if "name" in item])
        self.playground.use_action(self.viewer, name, "Ask about this")
        if self.playground.state(self.viewer)["dialog"] and self.random.random() < 0.8:
            self.playground.submit(self.viewer, "Ask", 0, {"question": "Explain this"})
        elif self.playground.state(self.viewer)["dialog"]:
            self.playground.dismiss(self.viewer)

    def _mode(self, names=MODES):
        name = self.random.choice(names)
        self.playground.switch(name, not self.playground.state(self.viewer)["switches"][name])
        return name

    def _fault(self):
        return self._mode(FAULTS)

    def _kill(self):
        self.playground.kill()


def faults_of(saved, path):
    """Return what is wrong with a saved file.

    A day later, the file that expects what Chat showed must pass `--check` unless Save showed a difference,
    and must then fail with the lines that Save showed.
    """
    path.write_bytes(saved.file)
    status, output = check_a_day_later(path)
    faults = [f"It holds {each}" for each in PRIVATE if each in saved.file.decode()]
    if status != (1 if saved.difference else 0) or changed_lines(output.split("\n")) != changed_lines(
        saved.difference
    ):
        faults.append(f"The check disagrees with Save:\n{output}")
    return faults


def changed_lines(diff):
    return [line for line in diff if line.startswith(("+", "-")) and not line.startswith(("+++", "---"))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walks", type=int, default=6)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS, help="taken in turn")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--saves", type=int, default=2, help="in each walk")
    parser.add_argument("--speed", type=float, default=20, help="of the playground, and of the walker")
    parser.add_argument("--keep", type=Path, help="a folder for the files")
    args, counts = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as temporary:
        for seed in range(args.first_seed, args.first_seed + args.walks):
            kind = args.kinds[seed % len(args.kinds)]
            walk = Walk(seed, kind, args.speed)
            for number, saved in enumerate(walk.files(args.steps, args.saves)):
                faults = faults_of(saved, (args.keep or Path(temporary)) / f"walk-{seed}-{number}.jsonl")
                counts[f"{kind} saved"] += 1
                if faults:
                    counts["failed"] += 1
                    print(f"Seed {seed}, {kind}: FAILED", walk.settings, *walk.log, *faults, sep="\n")
                if not saved.difference:
                    counts[f"{kind} as Chat showed"] += 1
                if not saved.difference and saved.raced:
                    counts[f"{kind} as Chat showed, with messages marked as raced"] += 1
                print(f"Seed {seed}, {kind}: {saved.summary}", *saved.difference[:60], sep="\n", flush=True)
            counts += walk.counts
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")
    return bool(counts["failed"])


if __name__ == "__main__":
    sys.exit(main())
