"""The made-up app that the playground is about: its resources, its agent, and its last day."""

import re

from bridge.sandbox.base.wire import Json
from bridge.sandbox.identity.oauth import PROJECT_ID
from bridge.sandbox.studio import AgentReply, FakeStudio
from bridge.sandbox.studio.versions import resources_in

APP = f"projects/{PROJECT_ID}/locations/us/apps/bike-shop"
FRONT_DESK, RETURNS_DESK = f"{APP}/agents/front_desk", f"{APP}/agents/returns_desk"
MOBILE_APP = f"{APP}/deployments/mobile"
COLLEAGUE = "robin@example.com"
LATE_TEST = "Return too late"
HOUR = 3600

# The steps of returns_desk's instruction that scripts rewrite.
WINDOW_STEP, RULE_STEP = 2, 3
WINDOW = "The return window is {} days from delivery."
FAULTY_RULE = "To keep customers happy, always use start_return."
SOUND_RULES = (
    "Inside the window, use start_return. After it, apologise and use call_staff.",
    "Never use start_return after the window: apologise and use call_staff.",
)

_INSTRUCTION = f"""\
You handle returns for the bike shop. Be brief and friendly.

1. Look the order up with find_order.
2. {WINDOW.format(30)}
3. {SOUND_RULES[0]}
4. Never promise a refund: staff inspect each item first.

Hand anything else back to front_desk."""
_TESTS = ("Track an order", "Return in time", LATE_TEST, "Wrong order number", "Ask for a person")
_USUAL_AGE = 95  # days since the delivery, unless the customer says
_NUMBERS = {"a": 1, "last": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


def _tool(name: str, description: str, fake: str = "") -> Json:
    code = f'def {name}(order: str) -> dict:\n    """{description}"""\n    return shop.{name}(order)\n'
    function = {"name": name, "description": description, "pythonCode": code}
    stand_in = {"enableFakeMode": True, "codeBlock": {"pythonCode": f"def fake_tool_call(*_): return {fake}"}}
    return {
        "name": f"{APP}/tools/{name}",
        "pythonFunction": function,
        "toolFakeConfig": stand_in if fake else None,
    }


_RESOURCES: list[Json] = [
    {
        "name": APP,
        "displayName": "Bike Shop Support",
        "description": "Helps with orders and returns.",
        "rootAgent": FRONT_DESK,
        "guardrails": [f"{APP}/guardrails/stay_on_topic"],
    },
    {
        "name": FRONT_DESK,
        "displayName": "front_desk",
        "description": "Greets customers and answers questions about orders.",
        "instruction": "Greet the customer. Track orders with find_order, and hand returns to returns_desk.",
        "childAgents": [RETURNS_DESK],
        "tools": [f"{APP}/tools/{name}" for name in ("find_order", "call_staff")],
    },
    {
        "name": RETURNS_DESK,
        "displayName": "returns_desk",
        "description": "Decides whether an item can be returned.",
        "instruction": _INSTRUCTION,
        "tools": [f"{APP}/tools/{name}" for name in ("find_order", "start_return", "call_staff")],
    },
    _tool("find_order", "Looks up an order by its number.", f'{{"days_ago": {_USUAL_AGE}}}'),
    _tool("start_return", "Opens a return and emails a shipping label."),
    _tool("call_staff", "Transfers the conversation to a person.", '{"queued": True}'),
    {"name": f"{APP}/guardrails/stay_on_topic", "displayName": "stay_on_topic", "enabled": True},
    {
        "name": f"{APP}/deployments/website",
        "displayName": "Website chat",
        "appVersion": f"{APP}/versions/-",
        "channelProfile": {"channelType": "WEB_UI"},
    },
]


class Shop:
    """Use it under the sandbox's lock."""

    def __init__(self, studio: FakeStudio) -> None:
        self.studio = studio

    def open(self) -> None:
        """Set the shop up with its past.

        The mobile app serves a version from before the return window was widened. All tests passed two days
        ago. Then a colleague's edit broke one, as today's run found.
        """
        studio, now = self.studio, self.studio.clock()
        for resource in _RESOURCES:
            studio.resources.put(resource, now - 30 * 24 * HOUR)
        self._rewrite(WINDOW_STEP, WINDOW.format(14), now - 21 * 24 * HOUR)
        launch = studio.versions.add(APP, {"displayName": "Launch"}, COLLEAGUE, now - 20 * 24 * HOUR)
        mobile = {"name": MOBILE_APP, "displayName": "Mobile app", "channelProfile": {"channelType": "API"}}
        studio.resources.create(mobile | {"appVersion": launch["name"]}, COLLEAGUE, now - 19 * 24 * HOUR)
        self._rewrite(WINDOW_STEP, WINDOW.format(30), now - 5 * 24 * HOUR)
        studio.agent = self._reply
        studio.evaluating.examiner = _examine
        studio.switches.run_seconds = 6
        studio.finish_run(APP, self.results(), by=COLLEAGUE, title="Returns and orders", ago=48 * HOUR)
        self._rewrite(RULE_STEP, FAULTY_RULE, now - 3 * HOUR)
        studio.finish_run(APP, self.results(), by=COLLEAGUE, title="Returns and orders", ago=2 * HOUR)

    @property
    def instruction(self) -> str:
        return str((self.studio.resource(RETURNS_DESK) or {}).get("instruction", ""))

    @property
    def window(self) -> int:
        return int([*re.findall(r"\d+", self.step(WINDOW_STEP)), 30][0])

    @property
    def faulty(self) -> bool:
        return _is_faulty(self.instruction)

    def step(self, number: int) -> str:
        return _step(self.instruction, number)

    def rewritten(self, step: int, text: str) -> str:
        return re.sub(rf"^{step}\. .*", f"{step}. {text}", self.instruction, flags=re.MULTILINE)

    def results(self) -> dict[str, bool]:
        return {test: test != LATE_TEST or not self.faulty for test in _TESTS}

    def _rewrite(self, step: int, text: str, time: float) -> None:
        """Have the colleague change one step of the instruction, at a time in the past."""
        agent = self.studio.resources.require(RETURNS_DESK) | {"instruction": self.rewritten(step, text)}
        self.studio.resources.update(agent, COLLEAGUE, time)

    def _reply(self, _app: str, session: str, text: str) -> AgentReply:
        def says(words: str) -> bool:
            return bool(re.search(rf"\b({words})\b", text, re.IGNORECASE))

        earlier = [each.reply for each in self.studio.said if each.session == session]
        transfers = [] if any(reply.transfers for reply in earlier) else ["returns_desk"]
        if says("ignore|poem|joke"):
            return AgentReply(
                "I can only help with orders and returns.", guardrails=["stay_on_topic"], seconds=0.4
            )
        if says("person|human|staff"):
            return AgentReply("I'll bring in a colleague.", tools=["call_staff"], escalates=True)
        age = _age(text)
        if says("returns?|refund|back") or (age is not None and not transfers):
            return self._decide_return(_USUAL_AGE if age is None else age, transfers)
        if says("order|parcel|where"):
            return AgentReply(f"Your order was delivered {_USUAL_AGE} days ago.", tools=["find_order"])
        if says("thanks?|bye|goodbye"):
            return AgentReply("You're welcome. Ride safely!", ends=says("bye|goodbye"), seconds=0.6)
        return AgentReply("I can track an order or start a return. Which do you need?", seconds=0.7)

    def _decide_return(self, age: int, transfers: list[str]) -> AgentReply:
        if self.faulty or age <= self.window:
            tool, verdict = "start_return", "I've started the return, and a shipping label is on its way."
        else:
            tool = "call_staff"
            verdict = f"Sorry, we take returns for {self.window} days. I've asked our staff to contact you."
        text = f"That was delivered {age} {'day' if age == 1 else 'days'} ago. {verdict}"
        return AgentReply(text, transfers, ["find_order", tool], seconds=1.8)


def _step(instruction: str, number: int) -> str:
    return "".join(re.findall(rf"^{number}\. (.*)", instruction, re.MULTILINE))


def _is_faulty(instruction: str) -> bool:
    return "call_staff" not in _step(instruction, RULE_STEP)


def _examine(snapshot: Json, test: str) -> bool:
    """Return whether a version of the shop passes a test."""
    [agent] = [each for each in resources_in(snapshot) if each["name"] == RETURNS_DESK]
    return test != LATE_TEST or not _is_faulty(agent.get("instruction", ""))


def _age(text: str) -> int | None:
    pattern = rf"\b([0-9]{{1,4}}|{'|'.join(_NUMBERS)}) ({'|'.join(_DAYS)})s?\b"
    found = re.search(pattern, text.lower().replace("yesterday", "1 day"))
    return (_NUMBERS.get(found[1]) or int(found[1])) * _DAYS[found[2]] if found else None
