"""Works out how far a visitor has got in the demo's guided tour (the story), from the state of the fakes.

In the story, the visitor finds a fault in a made-up shop's agent (it accepts late returns), approves a fix,
releases the fix to the shop's mobile app, and rolls it back. Buttons are identified by their `action`
parameter, and results are read from the fake CX Agent Studio, so the wording of the cards doesn't matter.
"""

from dataclasses import dataclass
from functools import cached_property

from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat import Message
from bridge.sandbox.chat.envelope import Envelope, object_at, string_at
from bridge.sandbox.chat.state import buttons_in
from bridge.sandbox.playground import edits, prompts
from bridge.sandbox.playground.people import APPROVERS, TEAM
from bridge.sandbox.playground.shop import MOBILE_APP, OUTLET_APP, TITLES, Shop, is_faulty
from bridge.sandbox.playground.view import visible_messages
from bridge.sandbox.studio import Entry
from bridge.sandbox.testbed.harness import Harness


@dataclass(frozen=True)
class Click:
    """An approver's click on a button in the team's space."""

    time: float
    action: str
    label: str
    message: str
    thread: str


def is_busy(harness: Harness) -> bool:
    """Return whether the bridge is still handling an event, or has work that is due."""
    deliveries = harness.deliveries
    if deliveries and deliveries[-1].status is None:  # the bridge hasn't answered the latest event
        return True
    return not harness.at_rest()


@dataclass
class Progress:
    """The facts that decide the story's next step, at one moment. Use it under the sandbox's lock."""

    harness: Harness
    shop: Shop
    user: Json
    began: float  # when the visitor started the story

    @cached_property
    def busy(self) -> bool:
        return is_busy(self.harness)

    # In Chat

    @cached_property
    def messages(self) -> list[Message]:
        """The messages that the person sees in the team's space, newest first."""
        return visible_messages(self.harness.chat, TEAM["name"], self.user)[::-1]

    @cached_property
    def clicks(self) -> list[Click]:
        """The approvers' clicks since the demo started, oldest first. Other people's may be refused."""
        clicks = []
        for delivery in self.harness.deliveries:
            event = Envelope.of(delivery.event)
            if event.kind != "click" or event.user not in APPROVERS or event.space["name"] != TEAM["name"]:
                continue
            sent = object_at(delivery.event, "commonEventObject") or object_at(delivery.event, "common")
            parameters = object_at(sent, "parameters")
            buttons = buttons_in(event.message)
            # The event doesn't give the label, so find the button that has the clicked parameters.
            label = next((each["text"] for each in buttons if _parameters(each) == parameters), "")
            name = string_at(event.message, "name")
            clicks.append(Click(delivery.time, parameters.get("action", ""), label, name, event.thread))
        return clicks

    def with_button(self, action: str, label: str = "") -> list[Message]:
        """Return the messages that have a button for an action (and label, if given), newest first.

        A message on which that button was already pressed is left out, since pressing it again may not help.
        """
        pressed = {click.message for click in self.clicks if click.action == action}
        found = [each for each in self.messages if action in actions_of(each) and each.name not in pressed]
        if not label:
            return found
        return [each for each in found if actions_of(each)[action] == label]

    @property
    def is_watching(self) -> bool:
        """Whether an approver has typed /watch in the space, and no /unwatch after it."""
        for message in reversed(self.harness.chat.messages(TEAM["name"])):
            command = message.text.partition(" ")[0]
            if message.sender in APPROVERS and command in ("/watch", "/unwatch"):
                return command == "/watch"
        return False

    @property
    def space_is_about_outlet(self) -> bool:
        """Whether the space was last switched to the outlet, the app that the story doesn't use."""
        choices = [click.label for click in self.clicks if click.action == "app"]
        return bool(choices) and TITLES[OUTLET_APP] in choices[-1]

    @property
    def investigation_thread(self) -> str:
        """The thread of the /watch digest on which Investigate was pressed, or "" if it hasn't been."""
        clicks = (click for click in reversed(self.clicks) if click.time >= self.began)
        return next((click.thread for click in clicks if click.action == "investigate"), "")

    # At the assistant

    @property
    def has_asked(self) -> bool:
        """Whether the story's first question has reached the assistant."""
        turns = (turn for turn in self.harness.assistant.turns if turn.received >= self.began)
        return any(prompts.prompt_for(turn.message) is prompts.EXPLAIN for turn in turns)

    @property
    def fix_awaits_approval(self) -> bool:
        """Whether the newest open approval card is the one for the fix."""
        cards = self.harness.assistant.open_cards
        return bool(cards) and edits.change_on(cards[-1].id) is edits.FIX

    # In the studio

    def replies_since(self, time: float) -> str:
        """Return the text of the shop agent's replies in test conversations since that time."""
        said = (each for each in self.shop.studio.said if each.session.startswith(f"{self.shop.app}/"))
        return "\n".join(str(each.reply.text) for each in said if each.time >= time)

    @property
    def fixed_at(self) -> float:
        """When the fault was last fixed. It has a meaning only while the shop isn't faulty."""
        edits_of_a_faulty_agent = (
            entry.time
            for entry in self._changes_to(self.shop.returns_desk)
            if is_faulty((entry.before or {}).get("instruction", ""))
        )
        return max(edits_of_a_faulty_agent, default=self.began)

    @property
    def changes_from_release(self) -> list[Entry]:
        """The mobile app's changelog entries from the fix's release onwards, or [] before that release."""
        changes = self._changes_to(MOBILE_APP)
        for index, entry in enumerate(changes):
            if entry.after and not self.shop.is_version_faulty(entry.after["appVersion"]):
                return changes[index:]
        return []

    def _changes_to(self, resource: str) -> list[Entry]:
        return [
            each for each in self.shop.studio.entries if each.resource == resource and each.time > self.began
        ]


def actions_of(message: Message) -> dict[str, str]:
    """Return the label of each of a message's buttons, by its action."""
    return {_parameters(button).get("action", ""): button["text"] for button in message.buttons}


def _parameters(button: Json) -> dict[str, str]:
    pairs = object_at(button, "onClick", "action").get("parameters", [])
    return {pair["key"]: pair.get("value", "") for pair in pairs}
