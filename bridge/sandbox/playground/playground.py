"""Runs the demo behind `chat-bridge demo`: turns actions on its web page into Chat events for a real bridge.

The bridge talks to the sandbox, which is the set of fakes of Google's services. A scripted assistant answers
questions about two made-up shop apps. Besides the chat, the page has a guide, which leads the visitor through
a tour called the story, and an inspector, which shows a timeline of API calls and has switches for settings
and faults. A `Viewer` is the person whom the visitor acts as, with the space that is open.
"""

import html
import re
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

import requests

from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat import Dialog
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.chat.forms import Form
from bridge.sandbox.identity.sign_in import Consent
from bridge.sandbox.playground import prompts, saving, scripted, shop
from bridge.sandbox.playground.faults import Faults
from bridge.sandbox.playground.people import APPROVERS, PEOPLE, TEAM, Viewer
from bridge.sandbox.playground.story import Story, StoryRequest
from bridge.sandbox.playground.timeline import Timeline
from bridge.sandbox.playground.view import View
from bridge.sandbox.testbed.harness import Harness
from bridge.sandbox.testbed.process import HarnessError

Rule = Literal["approver", "second-person", "read-only"]

FASTEST_WRITES_PER_SECOND = 20.0  # stays well under the project's quota


class Impossible(Exception):
    """The requested action can't be done. The message is shown to the person, and says why."""


@contextmanager
def _as_impossible() -> Iterator[None]:
    """Convert a ValueError from the sandbox to `Impossible`, so that the person sees its message."""
    try:
        yield
    except ValueError as error:
        raise Impossible(f"{error}.") from None


@dataclass(frozen=True)
class BridgeFacts:
    """What the playground needs to know about the bridge. The sandbox may not import the bridge's code."""

    commands: Mapping[str, int]  # each slash command's id
    callback_path: str
    recordings: Path
    disguise: Callable[[Any], Any]  # replaces names with aliases, as the bridge's recorder does
    actions: Mapping[str, int] = field(default_factory=dict)  # each message action's id, by its label


class Playground:
    """A running demo. With `real_app`, the real assistant answers, so there are no scripts and no story."""

    def __init__(self, harness: Harness, facts: BridgeFacts, speed: float = 1.0, real_app: str = "") -> None:
        self._harness, self._facts, self._real_app = harness, facts, real_app
        self._lock = harness.sandbox.lock
        self._view = View(harness, PEOPLE.values())
        self._timeline = Timeline(harness)
        self._faults = Faults(harness.sandbox, self._timeline.note)
        self._modes = {"classic": False, "noStreams": False, "signIn": False}
        self._rule: Rule = "approver"
        self._up = False  # whether a bridge is running
        self._shutdowns: list[float] = []  # when each bridge was ended, which it can't record itself
        self._retry_links: dict[str, str] = {}  # maps a used sign-in link to its replacement
        self._bridge_lock = threading.RLock()  # an event waits for a restart, as Chat's redelivery would
        harness.chat.switches.writes_per_second = min(max(1.0, speed), FASTEST_WRITES_PER_SECOND)
        self.shop = shop.open_shops(harness.studio)
        self._story = Story(harness, self.shop)
        harness.events.quote_snapshot = True  # an event that quotes a message includes that message's text
        harness.studio.switches.run_seconds /= speed
        harness.assistant.responder = partial(scripted.respond, studio=harness.studio, speed=speed)
        # Without the assistant's starters, the welcome card shows the bridge's defaults, which have scripts.
        harness.assistant.starters.suggestions = []
        # The default secret is public. With it, any user of this machine could get a sandbox token, and so
        # reach the real app with the developer's credentials.
        harness.sign_in.client_secret = secrets.token_urlsafe(16)
        harness.use_sign_in(facts.callback_path)
        harness.settings |= {
            "BRIDGE_APP": real_app or ",".join(shop.TITLES),
            "BRIDGE_APPROVERS": ",".join(each["email"] for each in APPROVERS),
            "BRIDGE_READ_THREADS": "true",  # avoids notices that the app can't read a thread
            "BRIDGE_RECORD": str(facts.recordings),
        }
        # Enable /try and /release only for the made-up apps, since on a real app they have real effects.
        if not real_app:
            harness.settings |= {"BRIDGE_TRY": ",".join(shop.TITLES), "BRIDGE_RELEASE": shop.APP}

    def start(self) -> None:
        """Start the bridge, and add the Chat app to the space and to each person's direct chat."""
        self._start_bridge()
        direct_chats = [Viewer.of(person, "dm") for person in PEOPLE]
        for viewer in (Viewer.of("alex", "space"), *direct_chats):
            self._deliver(self._harness.events.added(space=viewer.space, user=viewer.user))

    def close(self) -> None:
        """Wait for any restart to finish, so that its process can be ended, and block further restarts."""
        self._bridge_lock.acquire()
        with self._lock:
            self._story.handle("leave")  # the story reads the bridge's database, which is about to be deleted

    # What the page shows

    def about(self) -> Json:
        """Return the facts for the page that don't change while the demo runs."""
        return {"realApp": self._real_app, "space": TEAM["displayName"], "actions": list(self._facts.actions)}

    @property
    def version(self) -> str:
        """A value that changes whenever the result of `state` may have changed. The page polls with it."""
        harness = self._harness
        with self._lock:
            # A call or an event gets its status after it is recorded, so include the latest statuses too.
            calls = [
                (len(each.calls), each.calls[-1].status if each.calls else None)
                for each in harness.sandbox.services
            ]
            events = [each.status for each in harness.deliveries[-20:]]
            counts = (
                len(harness.deliveries),
                len(harness.chat.open_streams),
                len(self._view.outdated),
                len(self._view.used_links),
                len(self._timeline.notes),
            )
            controls = (self._modes, self._faults.armed, self._rule, self._up)
            return str(hash(repr((calls, events, counts, controls, self._story.version))))

    def state(self, viewer: Viewer) -> Json:
        """Return everything that the page draws for one person in one space."""
        with self._lock:
            is_scripted = not self._real_app
            has_usual_setup = self._rule == "approver" and not self._modes["signIn"]
            return {
                # Read the version first, so that a change while the rest is built makes the page ask again.
                "version": self.version,
                "items": self._view.items(viewer.space["name"], viewer.user),
                "dialog": self._view.dialog(viewer.user),
                "guide": asdict(self._story.guidance(viewer, has_usual_setup)) if is_scripted else None,
                "starters": prompts.starters(self.shop) if is_scripted else [],
                "timeline": self._timeline.rows(),
                "switches": self._modes | self._faults.armed,
                "unavailable": self._unavailable_switches,
                "rule": self._rule,
                "bridgeUp": self._up,
            }

    def detail(self, row: str) -> Json:
        """Return the body of one row of the timeline."""
        with self._lock:
            return self._timeline.detail(row)

    def recording(self) -> saving.Saved:
        """Return a recording of the whole demo so far, after replaying it to check the result.

        It covers all spaces, because they share the apps and the people.
        """
        snapshot = self._snapshot_at_rest()
        with _as_impossible():  # no lock is held, so the conversation can go on during the replay
            saved = saving.replay_and_compare(snapshot)
        with self._lock:
            self._timeline.note(saved.summary)
        return saved

    def _snapshot_at_rest(self) -> saving.ChatSnapshot:
        """Wait briefly until the bridge has no work left, and return the conversation so far."""
        facts = self._facts
        deadline = time.monotonic() + saving.REST_SECONDS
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

    def send(
        self, viewer: Viewer, text: str, thread: str, files: list[tuple[str, bytes]], quote: str = ""
    ) -> str:
        """Send a message or a command, and return its thread. `quote` names a message to quote."""
        harness = self._harness
        command, _, rest = text.partition(" ")
        where: Json = {"space": viewer.space, "thread": thread, "user": viewer.user}
        with self._lock:
            space = harness.chat.spaces[viewer.space["name"]]
            if thread and thread not in space.threads:
                raise Impossible("That thread is not in this space.")
            if command in self._facts.commands and not (files or quote):  # otherwise it goes as typed text
                event = harness.events.slash_command(command, self._facts.commands[command], rest, **where)
            else:
                uploads = [harness.chat.upload(name, content) for name, content in files]
                quoted = space.by_name[quote] if quote else None
                event = harness.events.message(text, attachments=uploads, quote=quoted, **where)
        self._deliver(event)
        return Envelope.of(event).thread

    def click(self, viewer: Viewer, name: str, label: str, nth: int, form: Form) -> None:
        """Press the nth button with that label in a message."""
        with self._lock:
            message = self._harness.chat.spaces[viewer.space["name"]].by_name[name]
            if all(button.get("text") != label for button in message.buttons):
                raise Impossible(f"That message has changed, and no longer has the button “{label}”.")
            with _as_impossible():
                event = self._harness.events.click(message, label, user=viewer.user, form=form, nth=nth)
        self._deliver(event)

    def use_action(self, viewer: Viewer, name: str, label: str) -> str:
        """Choose a message action. If the app opens no dialog, return the notice that it gave instead."""
        with self._lock:
            message = self._harness.chat.spaces[viewer.space["name"]].by_name[name]
            with _as_impossible():
                event = self._harness.events.message_action(
                    self._facts.actions[label], message, user=viewer.user
                )
            earlier = len(self._harness.chat.dialogs)
        self._deliver(event)
        with self._lock:
            return "".join(each.notice for each in self._harness.chat.dialogs[earlier:] if not each.open)

    def submit(self, viewer: Viewer, label: str, nth: int, form: Form) -> str:
        """Press a button in the open dialog. If that closes it, return the app's notice."""
        with self._lock, _as_impossible():
            dialog = self._dialog(viewer)
            event = self._harness.events.submit(dialog, label, form=form, nth=nth)
        self._deliver(event)
        return "" if dialog.open else dialog.notice

    def dismiss(self, viewer: Viewer) -> None:
        """Close the open dialog."""
        with self._lock:
            event = self._harness.events.dismiss(self._dialog(viewer))
        self._deliver(event)

    def _dialog(self, viewer: Viewer) -> Dialog:
        if dialog := self._harness.chat.dialog(viewer.user):
            return dialog
        raise Impossible("That dialog is closed.")

    def stop(self, viewer: Viewer, name: str) -> None:
        """Press Chat's own Stop button on a stream."""
        with self._lock:
            stream = {each.name: each for each in self._harness.chat.streams}[name]
        if stream.anchor.sender["name"] != viewer.user["name"]:
            raise Impossible("Chat offers Stop only to the person who asked.")
        self._deliver(self._harness.events.stop(stream))

    def sign_in(self, viewer: Viewer, url: str, consent: Consent) -> str:
        """Go through the sandbox's OAuth server as that person, and return what the last page says."""
        with self._bridge_lock:
            earlier_prompts = list(self._harness.chat.prompts)  # Chat's requests that someone sign in
            try:
                pages = self._harness.browse(
                    self._retry_links.get(url, url), user=viewer.user, consent=consent
                )
            except (HarnessError, requests.RequestException) as error:
                raise Impossible(str(error)) from None
        last = pages[-1]
        if not self._modes["signIn"]:  # with sign-in off, the bridge has no sign-in page
            return "People sign in is off, so nobody needs to. Send your message again."
        # After a failed sign-in, the page links to a new attempt. Use that link for the next click.
        if again := re.search('<a href="([^"]*)"', last.text):
            self._retry_links[url] = html.unescape(again[1])
        if last.status == 200:
            with self._lock:
                if consent == "given":
                    self._view.used_links.add(url)
                # Hide this person's earlier sign-in prompts.
                self._view.outdated |= {each for each in earlier_prompts if each.user == viewer.user}
        if last.url.startswith("https://chat.google.com/") and last.status == 200:
            return "Signed in. Chat has sent your message again."
        # The bridge's success page says to close the tab, which makes no sense in the demo.
        if consent == "given" and last.status == 200:
            return "You are signed in."
        paragraph = re.search("<p>([^<]*)", last.text)
        return html.unescape(paragraph[1]) if paragraph else f"The sign-in ended with status {last.status}."

    # The guide and the inspector

    def steer_story(self, request: StoryRequest) -> None:
        """Handle a click on one of the guide's buttons, such as the button that starts the story."""
        if self._real_app:
            raise Impossible("The story needs the scripted assistant.")
        if request == "restore_setup":
            self.choose_rule("approver")
            self.switch("signIn", False)
        with self._lock:
            self._story.handle(request)

    def choose_rule(self, rule: Rule) -> None:
        """Restart the bridge with another rule for who approves changes to the first app."""
        with self._bridge_lock:
            if rule == self._rule:
                return
            self._rule = rule
            self._harness.settings["BRIDGE_RULES"] = f"{self._real_app or shop.APP}={rule}"
            may_release = rule != "read-only" and not self._real_app
            self._harness.settings["BRIDGE_RELEASE"] = shop.APP if may_release else ""
            self._restart_bridge()

    @property
    def _unavailable_switches(self) -> dict[str, str]:
        """The switches that could have no effect now, each with the reason."""
        reasons = {}
        if self._modes["noStreams"]:
            reasons["expire"] = "Needs streams"
        if self._real_app:
            reasons["handoff"] = "Needs the scripted assistant"
        return reasons

    def switch(self, name: str, on: bool) -> None:
        """Turn one of the inspector's switches on or off, and restart the bridge if it is a setting."""
        with self._lock:
            switches = self._modes if name in self._modes else self._faults.armed
            changed = switches[name] != on
            switches[name] = on
            for unavailable in self._unavailable_switches:
                self._faults.armed[unavailable] = False
            if not self._modes["signIn"]:  # hide all sign-in prompts
                self._view.outdated.update(self._harness.chat.prompts)
            self._harness.events.format = "classic" if self._modes["classic"] else "addon"
        if changed and name in ("noStreams", "signIn"):
            self._restart_bridge()

    def kill(self) -> None:
        """Kill the bridge without warning, and start another on the same database."""
        with self._bridge_lock:
            self._harness.bridge.kill()
            self._note_bridge_state(up=False, note="The bridge was killed with SIGKILL")
            self._start_bridge()

    def _restart_bridge(self) -> None:
        with self._bridge_lock:
            self._note_bridge_state(up=False, note="The bridge restarts with new settings")
            if self._harness.bridge.alive:
                self._harness.bridge.terminate()
            self._start_bridge()

    def _start_bridge(self) -> None:
        self._harness.start_bridge(
            {
                "BRIDGE_STREAMS": "off" if self._modes["noStreams"] else "auto",
                "BRIDGE_IDENTITY": "user" if self._modes["signIn"] else "service",
            }
        )
        self._note_bridge_state(up=True, note="A bridge has started")

    def _note_bridge_state(self, *, up: bool, note: str) -> None:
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
