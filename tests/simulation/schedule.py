"""One random story, decided entirely by its seed: questions, switches, faults, Stops and crashes."""

import math
from dataclasses import dataclass
from random import Random

from bridge.sandbox.assistant import AssistantSwitches
from bridge.sandbox.base.service import Fault, switch_choices
from bridge.sandbox.chat import ChatSwitches
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.events import ALEX, DM, SAM, SPACE, named_space
from bridge.sandbox.tasks import TasksSwitches
from tests.simulation import sign_in
from tests.simulation.answers import random_script
from tests.simulation.world import World

_CHAT_CHOICES, _ASSISTANT_CHOICES = switch_choices(ChatSwitches), switch_choices(AssistantSwitches)
_TASKS_CHOICES = switch_choices(TasksSwitches)
_SPACES = [SPACE, SPACE, SPACE, DM, named_space("Flat", "UNTHREADED_MESSAGES")]
_FAULTS = [Fault(429), Fault(503), Fault(500, True), Fault(504, True), Fault(None), Fault(None, True)]


class Violation(Exception):
    def __init__(self, problem, schedule=None):
        super().__init__(problem)
        self.schedule = schedule


def require(condition, problem):
    if not condition:
        raise Violation(problem)


@dataclass
class Asked:
    text: str
    time: float
    space: dict
    thread: str
    event: dict


@dataclass
class Click:
    message: object
    label: str
    user: dict
    showing: str  # the card when it was clicked


class Schedule:
    def __init__(self, seed, **store):
        self.random = random = Random(seed)
        chat, assistant = self._switches(_CHAT_CHOICES), self._switches(_ASSISTANT_CHOICES)
        for rare in ("app", "caller"):  # these end every turn at once
            if random.random() < 0.9:
                assistant.pop(rare, None)
        self.world = world = World(
            ChatSwitches(**chat),
            AssistantSwitches(**assistant, orphan_seconds=random.choice([5, 60])),
            streams=random.choice(["auto"] * 5 + ["off"]),
            approvers=SAM["email"],
            tasks=self._queue() if random.random() < 0.4 else None,
            **store,
        )
        self.signs_in = random.random() < 0.25
        self.approver = ALEX if self.signs_in else SAM
        if self.signs_in:
            world.settings |= sign_in.SETTINGS | {"approvers": ""}
        self.sign_outs = 0
        self.came_back = []  # the events that Chat delivered again after a sign-in
        self._links_followed = set()
        world.events.format = random.choice(["addon", "classic"])
        world.assistant.responder = self._respond
        self._prompt_rate = random.choice([0, 0, 0, 0.7])
        self.asked = []
        self.stops = []  # for each, whether it may have been meant for a given turn
        self.clicks = []
        self.mishaps = []  # to our own processes and database
        self.ended_early = set()
        self.removed = False
        self._undelivered = 0
        self._late = False
        self._fault_rate = random.choice([0, 0, 0.03, 0.1, 0.25])
        self._mishap_rate = random.choice([0, 0, 0.005, 0.02])
        for fake in filter(None, (world.chat, world.assistant, world.tasks, world.sign_in.google)):
            fake.fault = self._fault
        self._distance = random.choice([0, 0.002, 0.02, 0.1])  # to the database
        world.delay, world.store_delay, world.at_point = self._delay, self._store_delay, self._at_point

    def play(self):
        world, random = self.world, self.random
        for _ in range(random.choice([1, 1, 2])):
            world.start()
        for _ in range(random.choice([1, 1, 2, 3])):
            world.after(random.uniform(0, 5), self._ask)
        doings = [
            (self._press_stop, 0.2),
            (self._click_stop, 0.15),
            (self._type_stop, 0.12),
            (self._end_stream, 0.1),
            (lambda: self._mishap(random.choice(world.processes)), 0.15),
            (self._remove, 0.01),
            (self._click_cards, 0.7),
            *([(self._sign_out, 0.35)] * 2 + [(self._sign_in, 0.8)] * 6 if self.signs_in else []),
        ]
        for action, chance in doings:
            if random.random() < chance:
                world.after(random.uniform(0, 9), action)
        world.run(9)
        self._settle()
        while self._sign_in():
            self._settle()
        if self._click_offers():
            self._settle()
        while not self.removed and self._click_cards():
            self._settle()
            while self._sign_in():
                self._settle()
        self._fault_rate = self._mishap_rate = 0
        self._settle(horizon=45)
        if self.mishaps or self._late:
            world.run(max(0, max(p.runtime.frozen_until for p in world.processes) - world.now()) + 16)
            self._settle(horizon=45)
        while self._sign_in() or (not self.removed and self._click_cards()):  # a card can come this late
            self._settle(horizon=45)

    def _switches(self, choices):
        return {
            name: self.random.choice(values) for name, values in choices.items() if self.random.random() < 0.3
        }

    def _queue(self):
        chosen = self._switches(_TASKS_CHOICES) | {"queue": "running", "min_backoff": 1, "max_backoff": 10}
        return TasksSwitches(**chosen, late_seconds=self.random.choice([3, 20, 120]))

    def _settle(self, horizon=6):
        self.world.run_until(lambda: not self._undelivered, step=0.5)
        self.world.rest(horizon=horizon)

    # Google

    def _respond(self, body, session):
        number = len(self.world.assistant.turns)
        return random_script(self.random, number, self._prompt_rate if number < 3 else 0)

    def _fault(self, method, request):
        if method == "authorize":  # that is between Google and the browser
            return None
        return self.random.choice(_FAULTS) if self.random.random() < self._fault_rate else None

    def _delay(self, call):
        random = self.random
        if random.random() < self._fault_rate / 8:
            self._late = True
            return random.choice([None, (random.uniform(10.5, 20), 0.1), (0.1, 11)])
        return random.uniform(0.01, 0.2), random.uniform(0.01, 0.2)

    def _end_stream(self):
        if streams := self.world.chat.open_streams:
            name = self.random.choice(streams).name
            self.ended_early.add(name)
            self.world.chat.end_stream(name)

    def _deliver(self, event, *, again=True):
        """Chat repeats an event until it gets a 200, and now and then even afterwards."""
        world, answered = self.world, []
        self._undelivered += 1

        def attempt():
            if answered:
                self._undelivered -= 1
                return
            if serving := world.serving:
                world.post(event, self.random.choice(serving), lambda: answered.append(True))
            world.after(1, attempt)

        attempt()
        if again and self.random.random() < 0.15:
            self._undelivered += 1
            world.after(self.random.choice([0, 1, 6]), lambda: self._redeliver(event))

    def _redeliver(self, event):
        self._undelivered -= 1
        if not self.removed:
            self._deliver(event, again=False)

    # Our own processes

    def _at_point(self, process, point):
        if self.random.random() < self._mishap_rate:
            self._mishap(process)

    def _store_delay(self):
        delay = [self.random.uniform(0, self._distance) for _ in range(2)]
        if len(self.mishaps) < 3 and self.random.random() < self._mishap_rate / 8:
            self.mishaps.append("silence")
            delay[self.random.randrange(2)] = math.inf
        return delay

    def _mishap(self, process):
        world, random = self.world, self.random
        if len(self.mishaps) >= 3 or not process.serving or process.runtime.frozen_until > world.now():
            return
        kind = random.choice(["kill", "kill", "terminate", "freeze", "outage"])
        self.mishaps.append(kind)
        if kind == "freeze":
            process.freeze(random.uniform(1, 30))
        elif kind == "outage":
            world.outage_until = world.now() + random.choice([0.1, 3, 12, 59])
        else:
            getattr(process, kind)()
            world.after(random.uniform(0, 3), world.start)

    # People

    def _ask(self):
        if self.removed:
            return
        space, thread = self.random.choice(_SPACES), ""
        if self.asked and self.random.random() < 0.7:
            space = self.asked[-1].space
            thread = self.random.choice([self.asked[-1].thread, self.asked[-1].thread, ""])
        self._post_question(f"Question {len(self.asked)}?", space, thread, ALEX)

    def _post_question(self, text, space, thread, user):
        event = self.world.events.message(text, space=space, thread=thread, user=user)
        heard = Envelope.of(event)
        self.asked.append(Asked(text, self.world.now(), space, heard.thread, event))
        self._deliver(event)

    def _sign_out(self):
        self.sign_outs += 1
        if self.removed or self.random.random() < 0.7:
            self.world.sign_in.google.revoke(ALEX)
        else:
            self._deliver(self.world.events.slash_command("/signout", 8))

    def _sign_in(self):
        """Alex follows the links that are new, and clicks each Sign in button until it has had its effect."""
        world = self.world
        if self.removed or not world.serving:
            return False
        links = {prompt.url: prompt.event for prompt in world.chat.prompts}
        for message in self._with_button("Sign in with Google"):
            if message.private_viewer == ALEX["name"]:
                links[message.buttons[0]["onClick"]["openLink"]["url"]] = None
        fresh = [url for url in links if url not in self._links_followed]
        for url in fresh:
            self._follow(url, links[url])
        offers = self._with_button("Sign in")
        if stranded := not fresh and offers and self.waiting_for_sign_in() and not self.is_signed_in():
            self._click(offers[-1], "Sign in")
        return bool(fresh or stranded)

    def _follow(self, url, prompted):
        def back_in_chat(outcome):
            if outcome and outcome.return_url:
                self.came_back.append(prompted)
                self._deliver(prompted)

        self._links_followed.add(url)
        self.world.sign_in.follow(url, ALEX, self.random.choice(self.world.serving), back_in_chat)
        self._undelivered += 1
        self.world.after(12, self._stop_waiting)

    def _stop_waiting(self):
        self._undelivered -= 1

    def is_signed_in(self):
        return bool(self.world.rows("SELECT 1 FROM grants"))

    def waiting_for_sign_in(self):
        return self.world.rows("SELECT 1 FROM turns WHERE ending = 'signed_out' AND request IS NOT NULL") or [
            message
            for message in self.world.chat.app_messages()
            if "Its result will wait" in f"{message.text}{message.cards}"
        ]

    def _press_stop(self):
        if streams := self.world.chat.streams:
            stream = self.random.choice(self.world.chat.open_streams or streams)
            self.stops.append(lambda turn: turn["id"] == self.turn_of_stream(stream.name))
            self._deliver(self.world.events.stop(stream, with_user_and_space=self.random.random() < 0.5))

    def _click_stop(self):
        if messages := self._with_button("Stop"):
            message = self.random.choice(messages)
            self.stops.append(lambda turn: turn["id"] == self.turn_of(message))
            self._deliver(self.world.events.click(message, "Stop"))

    def _type_stop(self):
        if self.asked and not self.removed:
            target, now = self.random.choice(self.asked), self.world.now()
            self.stops.append(
                lambda turn: turn["space"] == target.space["name"] and turn["asked_at"] <= now + 1e-3
            )
            self._deliver(
                self.world.events.slash_command("/stop", 3, space=target.space, thread=target.thread)
            )

    def _remove(self):
        if self.asked and not self._undelivered:
            self.removed = True
            for space in {asked.space["name"]: asked.space for asked in self.asked}.values():
                self._deliver(self.world.events.removed(space=space), again=False)

    def _click_offers(self):
        offers = [(m, label) for label in ("Retry", "Show again") for m in self._with_button(label)]
        return [self._click(*offer) for offer in offers if self.random.random() < 0.6]

    def _click_cards(self):
        """Several people click at once, whether or not they may."""
        random, choices = self.random, ["Approve"] * 4 + ["Decline", "Send instruction"]
        cards = [(m, choices) for m in self._with_button("Decline")]
        cards += [(m, ["Send answers", "Skip"]) for m in self._with_button("Skip")]
        cards += [
            (m, ["Send anyway", "Discard"]) for m in self._with_button("Discard") if random.random() < 0.3
        ]
        for message, labels in cards:
            for _ in range(random.randint(1, 3)):
                self._click(message, random.choice(labels), random.choice([ALEX, SAM, self.approver]))
        return cards

    def _click(self, message, label, user=ALEX):
        form = {"Send instruction": {"instruction": "Rename it."}, "Send answers": {"choice0": "1"}}.get(
            label
        )
        if not self.removed:
            self.clicks.append(Click(message, label, user, f"{message.readable}{message.cards}"))
            self._deliver(self.world.events.click(message, label, user=user, form=form))

    def _with_button(self, label):
        return [m for m in self.world.chat.app_messages() if any(b["text"] == label for b in m.buttons)]

    def turn_of_stream(self, name):
        return next(
            (row["turn"] for row in self.world.rows("SELECT turn FROM streams WHERE name = ?", name)), None
        )

    def turn_of(self, message):
        """None for a reply to an event, or a notice."""
        if message.stream:
            return self.turn_of_stream(message.stream)
        words = message.client_id.split("-")
        return words[1] if len(words) == 3 else None
