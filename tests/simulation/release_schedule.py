"""A random story of releases and rollbacks, from several spaces and the console, under the usual faults."""

import itertools
from dataclasses import dataclass

from bridge.sandbox.assistant.switches import AssistantSwitches
from bridge.sandbox.base.service import switch_choices
from bridge.sandbox.events import SPACE, named_space
from bridge.sandbox.studio.switches import StudioSwitches
from tests.scenes import read
from tests.simulation.schedule import Schedule
from tests.simulation.studio_schedule import AGENT, APPROVERS, PEOPLE
from tests.simulation.world import APP

WEB = f"{APP}/deployments/web"
CONSOLE_USER = "console@x.example"
DECISIONS = ("Release", "Release anyway", "Roll back")

_SPACES = (SPACE, named_space("Nights"))


@dataclass
class Decision:
    time: float
    card: str  # the message's name
    label: str
    email: str
    showing: str


class ReleaseSchedule(Schedule):
    def __init__(self, seed, **store):
        super().__init__(seed, **store)
        world, random, studio = self.world, self.random, self.world.studio
        world.assistant.switches = AssistantSwitches()
        self.rule = random.choice(["approver", "second-person"])
        approvers = ",".join(each["email"] for each in APPROVERS)
        world.settings |= {"approvers": approvers, "rules": f"support={self.rule}", "release": "support"}
        self._numbers = itertools.count()
        self.decisions = []
        lags = random.choice([[0], [0], [0, 5, 40]])
        vars(studio.switches).update(self._switches(switch_choices(StudioSwitches)))
        studio.switches.changelog_lag = lambda entry: random.choice(lags)
        studio.switches.run_seconds = random.choice([1, 8])
        studio.evaluating.examiner = lambda snapshot, title: random.choice(
            [True] * 6 + [False, None, "skipped"]
        )
        studio.seed({"name": AGENT, "displayName": "Desk", "instruction": "Value at first."})
        studio.seed({"name": f"{APP}/evaluations/e", "displayName": "A test"})
        self.has_real_tool = random.random() < 0.25
        if self.has_real_tool:
            studio.seed({"name": f"{APP}/toolsets/bank", "displayName": "Bank"})
        studio.create(
            {"name": WEB, "displayName": "Website", "appVersion": studio.save_version(APP, "First").resource}
        )
        studio.fault = self._fault

    def play(self):
        world, random = self.world, self.random
        for _ in range(random.choice([1, 2])):
            world.start()
        rates, self._fault_rate, self._mishap_rate = (self._fault_rate, self._mishap_rate / 4), 0, 0
        for user in PEOPLE if self.signs_in else ():
            world.deliver(world.events.message("Hello", user=user))
            world.sign_in.follow(world.chat.prompts[-1].url, user, world.process)
            world.run(2)
        self._fault_rate, self._mishap_rate = rates
        doings = [self._release, self._roll_back, self._edit, self._release_in_console, self._strike]
        self._release()
        for _ in range(random.randint(2, 4)):
            for doing in random.choices(doings, [3, 1.5, 1, 0.6, 0.5], k=3):
                world.after(random.uniform(0, 10), doing)
            world.run(random.choice([12, 30]))
            self._click_cards()
            if random.random() < 0.3:
                world.after(random.uniform(0, 1), self._strike)
            world.run(random.choice([1, 10]))
        self._fault_rate = self._mishap_rate = 0
        self._settle(horizon=400)

    def _propose(self, command):
        user, space = self.random.choice(PEOPLE), self.random.choice(_SPACES)
        self._deliver(self.world.events.message(command, user=user, space=space))

    def _release(self):
        self._edit()
        self._propose("/release")

    def _roll_back(self):
        self._propose("/rollback")

    def _edit(self):
        self.world.studio.edit(AGENT, {"instruction": f"Value {next(self._numbers)}."})

    def _release_in_console(self):
        self._edit()
        version = self.world.studio.save_version(APP, f"Console {next(self._numbers)}").resource
        self.world.studio.edit(WEB, {"appVersion": version}, CONSOLE_USER)

    def _strike(self):
        self._mishap(self.random.choice(self.world.processes))

    def _click_cards(self):
        """Several people click on every open card at once, whether or not they may."""
        for label in (*DECISIONS, "Run the evaluations"):
            for card in self._with_button(label):
                for user in self.random.sample(PEOPLE, self.random.choice([0, 1, 2, 2])):
                    if label in DECISIONS:
                        self.decisions.append(
                            Decision(self.world.now(), card.name, label, user["email"], read(card))
                        )
                    self._click(card, label, user)
