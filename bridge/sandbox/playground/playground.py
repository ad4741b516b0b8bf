"""What a person can do on the page, done to the sandbox and to a real bridge."""

import html
import re
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import requests

from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat import Dialog
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.chat.forms import Form
from bridge.sandbox.events import ALEX, SAM, direct_chat, named_space
from bridge.sandbox.identity.sign_in import Consent
from bridge.sandbox.playground import saving, scripted, shop
from bridge.sandbox.playground.mischief import Mischief
from bridge.sandbox.playground.timeline import Timeline
from bridge.sandbox.playground.view import View
from bridge.sandbox.testbed.harness import Harness
from bridge.sandbox.testbed.process import HarnessError

PEOPLE = {"alex": ALEX, "sam": SAM}
TEAM = named_space("Team") | {"displayName": "Agent builders"}
FASTEST_WRITES_PER_SECOND = 20.0  # stays well under the project's quota


class Impossible(Exception):
    """Its message tells the person why."""


@contextmanager
def _as_impossible() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Impossible(f"{error}.") from None


@dataclass(frozen=True)
class BridgeFacts:
    """What the playground must know of the bridge, whose code it doesn't import."""

    commands: Mapping[str, int]  # each slash command's id
    callback_path: str
    recordings: Path
    disguise: Callable[[Any], Any]  # as the bridge's recorder does it
    actions: Mapping[str, int] = field(default_factory=dict)  # each message action's id, by its label


@dataclass(frozen=True)
class Seat:
    """Who is looking, and at which space."""

    user: Json
    space: Json

    @classmethod
    def of(cls, person: str, place: str) -> "Seat":
        return cls(PEOPLE[person], {"space": TEAM, "dm": direct_chat(PEOPLE[person])}[place])


class Playground:
    def __init__(self, harness: Harness, facts: BridgeFacts, speed: float = 1.0, real_app: str = "") -> None:
        self._harness, self._facts, self._real_app = harness, facts, real_app
        self._lock = harness.sandbox.lock
        self._view, self._timeline = View(harness, PEOPLE.values()), Timeline(harness)
        self._mischief = Mischief(harness.sandbox, self._timeline.note)
        self._modes = {"classic": False, "noStreams": False, "signIn": False}
        self._up = False
        self._shutdowns: list[float] = []  # when each bridge was ended, which it can't record itself
        self._next_tries: dict[str, str] = {}  # a sign-in link works once, so its button takes the next
        self._bridge_lock = threading.RLock()  # an event waits for a restart, as Chat's redelivery would
        harness.chat.switches.writes_per_second = min(max(1.0, speed), FASTEST_WRITES_PER_SECOND)
        self.shop = shop.Shop(harness.studio)
        self.shop.open()
        harness.studio.switches.run_seconds /= speed
        harness.assistant.responder = partial(scripted.respond, shop=self.shop, speed=speed)
        harness.assistant.starters.suggestions = []  # the page offers the scripted ones
        # With the published secret, any user of this machine could get a token that the forwarder accepts.
        harness.sign_in.client_secret = secrets.token_urlsafe(16)
        harness.use_sign_in(facts.callback_path)
        harness.settings |= {
            "BRIDGE_APP": real_app or shop.APP,
            "BRIDGE_APPROVERS": ALEX["email"],
            "BRIDGE_RECORD": str(facts.recordings),
        }
        if not real_app:  # a real agent's tools would fire, and its customers would get a release
            harness.settings |= {"BRIDGE_TRY": shop.APP, "BRIDGE_RELEASE": shop.APP}

    def start(self) -> None:
        self._start_bridge()
        for seat in (Seat.of("alex", "space"), *(Seat.of(person, "dm") for person in PEOPLE)):
            self._deliver(self._harness.events.added(space=seat.space, user=seat.user))

    def close(self) -> None:
        """Lets a restart finish, so that its process is known and can be ended, and allows no other."""
        self._bridge_lock.acquire()

    # Looking

    def about(self) -> Json:
        starters = () if self._real_app else scripted.STARTERS
        return {
            "realApp": self._real_app,
            "space": TEAM["displayName"],
            "actions": list(self._facts.actions),
            "starters": [{"label": each.label, "message": each.message} for each in starters],
        }

    @property
    def version(self) -> str:
        """Changes whenever the state may have."""
        harness = self._harness
        with self._lock:
            calls = [
                (len(each.calls), each.calls and each.calls[-1].status) for each in harness.sandbox.services
            ]
            events = [each.status for each in harness.deliveries[-20:]]
            counts = (
                len(harness.deliveries),
                len(harness.chat.open_streams),
                len(self._view.outdated),
                len(self._view.used_links),
                len(self._timeline.notes),
            )
            return str(hash(repr((calls, events, counts, self._modes, self._mischief.armed, self._up))))

    def state(self, seat: Seat) -> Json:
        with self._lock:
            return {
                "version": self.version,
                "items": self._view.items(seat.space["name"], seat.user),
                "dialog": self._view.dialog(seat.user),
                "timeline": self._timeline.rows(),
                "switches": self._modes | self._mischief.armed,
                "idle": self._idle_switches,
                "bridgeUp": self._up,
            }

    def detail(self, row: str) -> Json:
        with self._lock:
            return self._timeline.detail(row)

    def recording(self) -> saving.Saved:
        """Return the recording of all spaces, which share a shop and their people, after replaying it."""
        snapshot = self._snapshot_at_rest()
        with _as_impossible():  # no lock is held, so the conversation can go on during the replay
            saved = saving.replay_and_compare(snapshot)
        with self._lock:
            self._timeline.note(saved.summary)
        return saved

    def _snapshot_at_rest(self) -> saving.ChatSnapshot:
        facts, deadline = self._facts, time.monotonic() + saving.REST_SECONDS
        while True:
            with self._bridge_lock, self._lock:
                snapshot = saving.take_snapshot(
                    self._harness, facts.recordings, facts.disguise, PEOPLE.values(), self._shutdowns
                )
            if snapshot:
                return snapshot
            if time.monotonic() >= deadline:
                raise Impossible(saving.BUSY)
            time.sleep(0.02)

    # Acting in Chat

    def send(self, seat: Seat, text: str, thread: str, files: list[tuple[str, bytes]]) -> str:
        """Returns the message's thread."""
        harness, (command, _, rest) = self._harness, text.partition(" ")
        where: Json = {"space": seat.space, "thread": thread, "user": seat.user}
        with self._lock:
            if thread and thread not in harness.chat.spaces[seat.space["name"]].threads:
                raise Impossible("That thread is not in this space.")
            if command in self._facts.commands and not files:  # with files, it goes as typed text
                event = harness.events.slash_command(command, self._facts.commands[command], rest, **where)
            else:
                uploads = [harness.chat.upload(name, content) for name, content in files]
                event = harness.events.message(text, attachments=uploads, **where)
        self._deliver(event)
        return Envelope.of(event).thread

    def click(self, seat: Seat, name: str, label: str, nth: int, form: Form) -> None:
        with self._lock:
            message = self._harness.chat.spaces[seat.space["name"]].by_name[name]
            if all(button.get("text") != label for button in message.buttons):
                raise Impossible(f"That message has changed, and no longer has the button “{label}”.")
            with _as_impossible():
                event = self._harness.events.click(message, label, user=seat.user, form=form, nth=nth)
        self._deliver(event)

    def use_action(self, seat: Seat, name: str, label: str) -> str:
        """Like `submit`, it returns what the app had to say in closing a dialog, or in not opening one."""
        with self._lock:
            message = self._harness.chat.spaces[seat.space["name"]].by_name[name]
            with _as_impossible():
                event = self._harness.events.message_action(
                    self._facts.actions[label], message, user=seat.user
                )
            earlier = len(self._harness.chat.dialogs)
        self._deliver(event)
        with self._lock:
            return "".join(each.notice for each in self._harness.chat.dialogs[earlier:] if not each.open)

    def submit(self, seat: Seat, label: str, nth: int, form: Form) -> str:
        with self._lock, _as_impossible():
            dialog = self._dialog(seat)
            event = self._harness.events.submit(dialog, label, form=form, nth=nth)
        self._deliver(event)
        return "" if dialog.open else dialog.notice

    def dismiss(self, seat: Seat) -> None:
        with self._lock:
            event = self._harness.events.dismiss(self._dialog(seat))
        self._deliver(event)

    def _dialog(self, seat: Seat) -> Dialog:
        if dialog := self._harness.chat.dialog(seat.user):
            return dialog
        raise Impossible("That dialog is closed.")

    def stop(self, seat: Seat, name: str) -> None:
        with self._lock:
            stream = {each.name: each for each in self._harness.chat.streams}[name]
        if stream.anchor.sender["name"] != seat.user["name"]:
            raise Impossible("Chat offers Stop only to the person who asked.")
        self._deliver(self._harness.events.stop(stream))

    def sign_in(self, seat: Seat, url: str, consent: Consent) -> str:
        """Goes through the sandbox's OAuth server as that person, and returns what the last page says."""
        with self._bridge_lock:
            earlier = list(self._harness.chat.prompts)
            try:
                pages = self._harness.browse(self._next_tries.get(url, url), user=seat.user, consent=consent)
            except (HarnessError, requests.RequestException) as error:
                raise Impossible(str(error)) from None
        last = pages[-1]
        if not self._modes["signIn"]:  # the bridge then has no such page
            return "People sign in is off, so nobody needs to. Send your message again."
        if again := re.search('<a href="([^"]*)"', last.text):
            self._next_tries[url] = html.unescape(again[1])
        if last.status == 200:
            with self._lock:
                if consent == "given":
                    self._view.used_links.add(url)
                self._view.outdated |= {each for each in earlier if each.user == seat.user}
        if last.url.startswith("https://chat.google.com/") and last.status == 200:
            return "Signed in. Chat has sent your message again."
        paragraph = re.search("<p>([^<]*)", last.text)
        return html.unescape(paragraph[1]) if paragraph else f"The sign-in ended with status {last.status}."

    # Breaking things

    @property
    def _idle_switches(self) -> dict[str, str]:
        """Those that could do nothing now, and why."""
        idle = {"expire": "Needs streams"} if self._modes["noStreams"] else {}
        return idle | ({"handoff": "Needs the scripted assistant"} if self._real_app else {})

    def switch(self, name: str, on: bool) -> None:
        with self._lock:
            switches = self._modes if name in self._modes else self._mischief.armed
            changed, switches[name] = switches[name] != on, on
            self._mischief.armed |= dict.fromkeys(self._idle_switches, False)
            if not self._modes["signIn"]:
                self._view.outdated.update(self._harness.chat.prompts)
            self._harness.events.format = "classic" if self._modes["classic"] else "addon"
        if changed and name in ("noStreams", "signIn"):
            with self._bridge_lock:
                self._mark(up=False, note="The bridge restarts with new settings")
                if self._harness.bridge.alive:
                    self._harness.bridge.terminate()
                self._start_bridge()

    def kill(self) -> None:
        with self._bridge_lock:
            self._harness.bridge.kill()
            self._mark(up=False, note="The bridge was killed with SIGKILL")
            self._start_bridge()

    def _start_bridge(self) -> None:
        self._harness.start_bridge(
            {
                "BRIDGE_STREAMS": "off" if self._modes["noStreams"] else "auto",
                "BRIDGE_IDENTITY": "user" if self._modes["signIn"] else "service",
            }
        )
        self._mark(up=True, note="A bridge has started")

    def _mark(self, *, up: bool, note: str) -> None:
        with self._lock:
            self._up = up
            if not up:
                self._shutdowns.append(self._harness.sandbox.clock())
            self._timeline.note(note)

    def _deliver(self, event: Json) -> None:
        with self._bridge_lock:
            try:
                response = self._harness.deliver(event)
            except requests.RequestException:
                raise Impossible("The bridge did not answer. Kill it to start another.") from None
        if not response.ok:
            raise Impossible(f"The bridge answered {response.status_code}: {response.text[:300]}")
