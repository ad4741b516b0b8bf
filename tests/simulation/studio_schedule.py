"""A random story of changes, Undos, tries and digests, under the same faults as any other."""

import itertools

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.switches import AssistantSwitches
from bridge.sandbox.base.service import switch_choices
from bridge.sandbox.events import ALEX, SAM, SPACE, direct_chat, named_space, person
from bridge.sandbox.studio.switches import StudioSwitches
from tests.simulation.schedule import Schedule
from tests.simulation.world import APP

PAT = person("Pat")
PEOPLE, APPROVERS = (ALEX, SAM, PAT), (SAM, PAT)
AGENT = f"{APP}/agents/desk"
FIELDS = {AGENT: "instruction", APP: "globalInstruction"}
WATCHING = named_space("Watching")

_BUTTONS = ["Approve"] * 3 + ["Undo", "Show the change", "Request review", "Send for review", "Run again"]


class StudioSchedule(Schedule):
    def __init__(self, seed, **store):
        super().__init__(seed, **store)
        world, random = self.world, self.random
        world.assistant.switches = AssistantSwitches()
        self.rule = random.choice(["approver", "approver", "second-person", "second-person", "read-only"])
        approvers = ",".join(each["email"] for each in APPROVERS)
        world.settings |= {"approvers": approvers, "rules": f"support={self.rule}", "BRIDGE_TRY": "support"}
        lags = random.choice([[0], [0], [0, 5, 40], [100]])
        vars(world.studio.switches).update(self._switches(switch_choices(StudioSwitches)))
        world.studio.switches.changelog_lag = lambda entry: random.choice(lags)
        world.studio.seed({"name": AGENT, "displayName": "Desk", "instruction": "At first"})
        world.studio.fault = self._fault
        self._numbers = itertools.count()
        self.tried = {}  # each line's event
        self.runs = []

    def play(self):
        world, random = self.world, self.random
        for _ in range(random.choice([1, 1, 2])):
            world.start()
        rates, self._fault_rate, self._mishap_rate = (self._fault_rate, self._mishap_rate / 4), 0, 0
        self._introduce_people()
        self.watched = random.random() < 0.3
        if self.watched:
            world.deliver(world.events.message("/watch", space=WATCHING, user=PAT))
            world.run(5)
        self._fault_rate, self._mishap_rate = rates
        doings = [self._ask, self._try, self._edit_elsewhere, self._type_stop, self._end_a_run, self._strike]
        self._ask()
        for _ in range(random.randint(1, 4)):
            for doing in random.choices([*doings, self._click_some], [1, 1, 1, 0.4, 0.4, 0.4, 4], k=3):
                world.after(random.uniform(0, 6), doing)
            world.run(random.choice([6, 12, 30]))
        for labels in (["Approve"], ["Undo"], ["Undo", "Approve"]):
            self._click_some(labels)
            if random.random() < 0.3:
                world.after(random.uniform(0, 1), random.choice([self._edit_elsewhere, self._strike]))
            world.run(12)
        self._fault_rate = self._mishap_rate = 0
        world.run_until(lambda: not self._undelivered, step=0.5)
        if self.watched:
            world.run(800)
            world.deliver(world.events.message("/unwatch", space=WATCHING, user=PAT))
        self._settle(horizon=400)

    def _introduce_people(self):
        world = self.world
        for user in PEOPLE:
            if self.signs_in:
                world.deliver(world.events.message("Hello", user=user))
                world.sign_in.follow(world.chat.prompts[-1].url, user, world.process)
                world.run(2)
            world.deliver(world.events.message("/help", space=direct_chat(user), user=user))

    def _respond(self, body, session):
        """Each card's context names the value that its approval writes."""
        random, name = self.random, self.random.choice([AGENT, AGENT, APP])
        value = f"Value {next(self._numbers)}."
        write = (
            Script()
            .wait(random.uniform(0, 2))
            .update(name, {FIELDS[name]: value}, takes=random.uniform(0, 3))
        )
        write.say("Done.").wait(random.uniform(0, 2))
        for fault in (write.cut, write.fail):
            if random.random() < 0.1:
                fault(at=random.uniform(0, write.duration))
        tool = "update_app" if name == APP else "update_agent"
        return Script().say("I can.").confirm(tool=tool, context=value, approved=write)

    def _ask(self):
        user = self.random.choice(PEOPLE)
        space = self.random.choice([SPACE, SPACE, direct_chat(user)])
        self._post_question(f"Change {len(self.asked)}, by {user['email']}?", space, "", user)

    def _try(self):
        text = f"Line {next(self._numbers)}."
        thread = self.random.choice(["", *(message.thread for message in self._with_button("Say it"))])
        self.tried[text] = self.world.events.message(f"/try {text}", thread=thread)
        self._deliver(self.tried[text])

    def _edit_elsewhere(self):
        name = self.random.choice(list(FIELDS))
        self.world.studio.edit(
            name, {FIELDS[name]: f"Theirs {next(self._numbers)}."}, f"c{next(self._numbers)}@x.example"
        )

    def _end_a_run(self):
        self.runs.append(f"Nightly {next(self._numbers)}.")
        self.world.studio.finish_run(APP, {"A test": self.random.random() < 0.5}, title=self.runs[-1])

    def _strike(self):
        self._mishap(self.random.choice(self.world.processes))

    def _click_some(self, labels=()):
        for label in labels or dict.fromkeys(self.random.sample(_BUTTONS, 4)):
            for message in self._with_button(label)[-2:]:
                present = [
                    user for user in PEOPLE if message.space in (SPACE["name"], direct_chat(user)["name"])
                ]
                present = [user for user in present if message.private_viewer in ("", user["name"])]
                for user in self.random.choices(present, k=2) if present else ():
                    self._click(message, label, user)
