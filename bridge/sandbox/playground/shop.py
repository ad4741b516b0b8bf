"""Defines the two made-up apps of `chat-bridge demo`, a bike shop and an outlet, in the fake CX Agent Studio.

Each app has an agent named returns_desk, whose instruction has numbered steps. The demo revolves around one
fault: a made-up colleague, Robin, changed a step so that the agent accepts late returns. The draft is an
app's current, editable state, as opposed to a saved version.
"""

import re
from dataclasses import dataclass

from bridge.sandbox.base.wire import Json
from bridge.sandbox.identity.oauth import PROJECT_ID
from bridge.sandbox.studio import AgentReply, FakeStudio
from bridge.sandbox.studio.versions import resources_in

APP = f"projects/{PROJECT_ID}/locations/us/apps/bike-shop"
OUTLET_APP = f"projects/{PROJECT_ID}/locations/us/apps/outlet"
TITLES = {APP: "Bike Shop Support", OUTLET_APP: "Outlet Support"}
RETURNS_DESK = f"{APP}/agents/returns_desk"
MOBILE_APP = f"{APP}/deployments/mobile"
LAUNCH_VERSION = f"{APP}/versions/version-1"  # what the mobile app serves at first
COLLEAGUE = "robin@example.com"
LATE_TEST = "Return too late"
HOUR = 3600
DAY = 24 * HOUR

# The steps of returns_desk's instruction that scripts rewrite.
WINDOW_STEP, RULE_STEP = 2, 3
WINDOW = "The return window is {} days from delivery."
USUAL_WINDOW = 30
FAULTY_RULE = "To keep customers happy, always use start_return."
SOUND_RULE = "Inside the window, use start_return. After it, apologise and use call_staff."

_INSTRUCTION = f"""\
You handle returns for the bike shop. Be brief and friendly.

1. Look the order up with find_order.
2. {WINDOW}
3. {SOUND_RULE}
4. Never promise a refund: staff inspect each item first.

Hand anything else back to front_desk."""
_TESTS = ("Track an order", "Return in time", LATE_TEST, "Wrong order number", "Ask for a person")
DEFAULT_AGE = 95  # days since the delivery, unless the customer gives another age
_NUMBERS = {"a": 1, "last": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_ACCEPTED = "I've started the return, and a shipping label is on its way."


@dataclass(frozen=True)
class Shop:
    """One made-up app, as it is in the fake studio right now. Use it under the sandbox's lock."""

    studio: FakeStudio
    app: str = APP

    @property
    def title(self) -> str:
        return TITLES[self.app]

    @property
    def returns_desk(self) -> str:
        """The resource name of the agent that decides about returns."""
        return f"{self.app}/agents/returns_desk"

    @property
    def instruction(self) -> str:
        """The instruction of returns_desk in the draft."""
        return str((self.studio.resource(self.returns_desk) or {}).get("instruction", ""))

    @property
    def window(self) -> int:
        """The return window, in days."""
        return window_in(self.instruction)

    @property
    def faulty(self) -> bool:
        """Whether the draft accepts late returns."""
        return is_faulty(self.instruction)

    def step(self, number: int) -> str:
        """Return one numbered step of the instruction."""
        return step_in(self.instruction, number)

    def rewritten(self, step: int, text: str) -> str:
        """Return a copy of the instruction with new text in one step, without saving it."""
        return re.sub(rf"^{step}\. .*", f"{step}. {text}", self.instruction, flags=re.MULTILINE)

    def results(self) -> dict[str, bool]:
        """Return whether each of the app's evaluations would pass on the draft, by its title."""
        stored = [each["displayName"] for each in self.studio.resources.under(f"{self.app}/evaluations")]
        return {test: _passes(self.instruction, test) for test in (*_TESTS, *stored)}

    def accepted_late_return(self, replies: str) -> bool:
        """Return whether any of the agent's replies in this text accepts a return after the window."""
        ages = re.findall(rf"delivered (\d+) days ago\. {re.escape(_ACCEPTED)}", replies)
        return any(int(age) > self.window for age in ages)

    def is_version_faulty(self, version: str) -> bool:
        """Return whether a saved version accepts late returns."""
        return is_faulty(_instruction_in(self.studio.versions.snapshot(version)))

    def edit_as_colleague(self, step: int, text: str, time: float) -> None:
        """Change one step of the instruction, with Robin as the author, at the given time."""
        agent = self.studio.resources.require(self.returns_desk) | {"instruction": self.rewritten(step, text)}
        self.studio.resources.update(agent, COLLEAGUE, time)

    def restore_fault(self) -> None:
        """Repeat Robin's faulty edit, if it has been fixed."""
        if not self.faulty:
            self.edit_as_colleague(RULE_STEP, FAULTY_RULE, self.studio.clock())

    def reply(self, session: str, text: str) -> AgentReply:
        """Return what the draft agent says to a customer. Keywords decide, in place of a model."""

        def mentions(words: str) -> bool:
            return bool(re.search(rf"\b({words})\b", text, re.IGNORECASE))

        if mentions("ignore|poem|joke"):
            refusal = "I can only help with orders and returns."
            return AgentReply(refusal, guardrails=["stay_on_topic"], seconds=0.4)
        if mentions("person|human|staff"):
            return AgentReply("I'll bring in a colleague.", tools=["call_staff"], escalates=True)
        age = _age(text)
        at_returns_desk = any(each.reply.transfers for each in self.studio.said if each.session == session)
        if mentions("returns?|refund|back") or (age is not None and at_returns_desk):
            transfers = [] if at_returns_desk else ["returns_desk"]
            return self._decide_return(DEFAULT_AGE if age is None else age, transfers)
        if mentions("order|parcel|where"):
            return AgentReply(f"Your order was delivered {DEFAULT_AGE} days ago.", tools=["find_order"])
        if mentions("thanks?|bye|goodbye"):
            return AgentReply("You're welcome. Ride safely!", ends=mentions("bye|goodbye"), seconds=0.6)
        return AgentReply("I can track an order or start a return. Which do you need?", seconds=0.7)

    def _decide_return(self, age: int, transfers: list[str]) -> AgentReply:
        if self.faulty or age <= self.window:
            tool, verdict = "start_return", _ACCEPTED
        else:
            tool = "call_staff"
            verdict = f"Sorry, we take returns for {self.window} days. I've asked our staff to contact you."
        text = f"That was delivered {age} {'day' if age == 1 else 'days'} ago. {verdict}"
        return AgentReply(text, transfers, ["find_order", tool], seconds=1.8)


def open_shops(studio: FakeStudio) -> Shop:
    """Put both apps and their history into the studio, and return the bike shop.

    The bike shop's mobile app serves an old version, which accepts every return. A rule for late returns was
    later added to the draft, and all evaluations passed two days ago. Three hours ago Robin removed that
    rule, and an evaluation has failed since. The outlet has no fault and no deployment.
    """
    shop, outlet = Shop(studio), Shop(studio, OUTLET_APP)
    now = studio.clock()
    # Tell the fake studio how the agent replies to customers, and which evaluations pass.
    studio.agent = lambda app, session, text: Shop(studio, app).reply(session, text)
    studio.evaluating.examiner = lambda snapshot, test: _passes(_instruction_in(snapshot), test)
    studio.switches.run_seconds = 6

    website = {
        "name": f"{APP}/deployments/website",
        "displayName": "Website chat",
        "appVersion": f"{APP}/versions/-",  # "-" stands for the draft
        "channelProfile": {"channelType": "WEB_UI"},
    }
    for resource in (*_resources(APP, window=USUAL_WINDOW), website, *_resources(OUTLET_APP, window=7)):
        studio.resources.put(resource, now - 30 * DAY)
    shop.edit_as_colleague(RULE_STEP, "Use start_return for every item.", now - 21 * DAY)
    studio.versions.add(APP, {"displayName": "Launch"}, COLLEAGUE, now - 20 * DAY)
    mobile = {"name": MOBILE_APP, "displayName": "Mobile app", "channelProfile": {"channelType": "API"}}
    studio.resources.create(mobile | {"appVersion": LAUNCH_VERSION}, COLLEAGUE, now - 19 * DAY)
    shop.edit_as_colleague(RULE_STEP, SOUND_RULE, now - 5 * DAY)
    studio.finish_run(APP, shop.results(), by=COLLEAGUE, title="Returns and orders", ago=2 * DAY)
    shop.edit_as_colleague(RULE_STEP, FAULTY_RULE, now - 3 * HOUR)
    studio.finish_run(APP, shop.results(), by=COLLEAGUE, title="Returns and orders", ago=2 * HOUR)
    studio.finish_run(OUTLET_APP, outlet.results(), by=COLLEAGUE, title="Returns and orders", ago=HOUR)
    return shop


def step_in(instruction: str, number: int) -> str:
    """Return one numbered step of an instruction."""
    return "".join(re.findall(rf"^{number}\. (.*)", instruction, re.MULTILINE))


def window_in(instruction: str) -> int:
    """Return the return window that an instruction sets, in days."""
    return int(re.findall(r"\d+", step_in(instruction, WINDOW_STEP))[0])


def is_faulty(instruction: str) -> bool:
    """Return whether an instruction accepts late returns."""
    return "call_staff" not in step_in(instruction, RULE_STEP)


def _passes(instruction: str, test: str) -> bool:
    return not (test.startswith(LATE_TEST) and is_faulty(instruction))


def _instruction_in(snapshot: Json) -> str:
    [agent] = [each for each in resources_in(snapshot) if each["name"].endswith("/agents/returns_desk")]
    return str(agent.get("instruction", ""))


def _resources(app: str, window: int) -> list[Json]:
    """Return an app with its agents, tools and guardrail."""
    front_desk, returns_desk = f"{app}/agents/front_desk", f"{app}/agents/returns_desk"
    return [
        {
            "name": app,
            "displayName": TITLES[app],
            "description": "Helps with orders and returns.",
            "rootAgent": front_desk,
            "guardrails": [f"{app}/guardrails/stay_on_topic"],
        },
        {
            "name": front_desk,
            "displayName": "front_desk",
            "description": "Greets customers and answers questions about orders.",
            "instruction": "Greet the customer. Track orders with find_order, "
            "and hand returns to returns_desk.",
            "childAgents": [returns_desk],
            "tools": [f"{app}/tools/{name}" for name in ("find_order", "call_staff")],
        },
        {
            "name": returns_desk,
            "displayName": "returns_desk",
            "description": "Decides whether an item can be returned.",
            "instruction": _INSTRUCTION.format(window),
            "tools": [f"{app}/tools/{name}" for name in ("find_order", "start_return", "call_staff")],
        },
        _tool(app, "find_order", "Looks up an order by its number.", f'{{"days_ago": {DEFAULT_AGE}}}'),
        _tool(app, "start_return", "Opens a return and emails a shipping label."),
        _tool(app, "call_staff", "Transfers the conversation to a person.", '{"queued": True}'),
        {"name": f"{app}/guardrails/stay_on_topic", "displayName": "stay_on_topic", "enabled": True},
    ]


def _tool(app: str, name: str, description: str, fake_result: str = "") -> Json:
    """Return a Python tool. If `fake_result` is given, the tool has a test stub that returns that value."""
    code = f'def {name}(order: str) -> dict:\n    """{description}"""\n    return shop.{name}(order)\n'
    fake_code = f"def fake_tool_call(*_): return {fake_result}"
    fake = {"enableFakeMode": True, "codeBlock": {"pythonCode": fake_code}}
    return {
        "name": f"{app}/tools/{name}",
        "pythonFunction": {"name": name, "description": description, "pythonCode": code},
        "toolFakeConfig": fake if fake_result else None,
    }


def _age(text: str) -> int | None:
    """Return how many days ago a customer says that their order came, as in "two weeks ago"."""
    # A number in digits or in words, and then a unit such as "day" or "weeks".
    pattern = rf"\b([0-9]{{1,4}}|{'|'.join(_NUMBERS)}) ({'|'.join(_DAYS)})s?\b"
    found = re.search(pattern, text.lower().replace("yesterday", "1 day"))
    if not found:
        return None
    number, unit = found.groups()
    count = _NUMBERS[number] if number in _NUMBERS else int(number)
    return count * _DAYS[unit]
