"""Rewrites a saved Chat event so that it refers to the threads, messages, buttons and files of this replay.

A saved event holds ids from the run in which it was saved, but a replaying bridge generates new ids. So a
saved click is matched to a current button by its action and label, and a saved press of Stop to an open
stream (a message that is still being written). A record is the bridge's stored object behind a card, such as
an approval. A button names its record in the parameter `id`.
"""

import copy
from collections import defaultdict
from collections.abc import Mapping

from bridge.sandbox.base.wire import Json, Refusal, parse_time
from bridge.sandbox.chat import Content, FakeChat, Message, Stream
from bridge.sandbox.chat.envelope import RETURN_URL_KEYS, Envelope, object_at, string_at
from bridge.sandbox.chat.prompts import RETURN_PATH
from bridge.sandbox.chat.state import buttons_in

STAND_IN = b"A recording holds no file's content."

Parameters = dict[str, str]
Buttons = dict[tuple[str, str], list[Parameters]]  # buttons' parameters, grouped by (action, label)


class Retargeter:
    """Rewrites saved events for this run. Use it under the sandbox's lock."""

    def __init__(self, chat: FakeChat, begun: Mapping[str, float]) -> None:
        """`begun` maps the saved name of each thread that the app started to the time when it did so."""
        self._chat = chat
        self._begun = begun
        self._threads: dict[str, str] = {}  # from a saved name to the name in this run
        # The message and button of this run that each saved click was matched to.
        self._clicked: dict[str, tuple[Message, Parameters]] = {}
        self._saved_ids: dict[str, str] = {}  # for each clicked record of this run, its id in the recording
        # By message name: the message's edit count, and every button that the message has ever had.
        self._seen: dict[str, tuple[int, Buttons]] = {}

    def remember_buttons(self) -> None:
        """Note each message's present buttons, since a click can come just after its button has gone."""
        for message in self._chat.app_messages():
            edits_when_seen, earlier_buttons = self._seen.get(message.name, (None, {}))
            if edits_when_seen != message.edits:  # the message is new, or has been edited
                self._seen[message.name] = (message.edits, earlier_buttons | _offered(message))

    def retarget(self, saved: Json) -> tuple[Json, str]:
        """Return the event to deliver, and a problem: why its target wasn't found, or "" if it was."""
        event = copy.deepcopy(saved)
        problem = ""
        envelope = Envelope.of(event)  # a view of the event's parts, so changing a part changes `event`
        if envelope.cancel_stream:
            problem = self._stop(envelope)
        elif envelope.kind != "click":
            self._follow_thread(envelope)
            self._upload(envelope.message)
            # A recording omits the URL to which a sign-in returns, so add one.
            if envelope.kind in ("message", "command", "added"):
                envelope.payload.setdefault(
                    RETURN_URL_KEYS[envelope.format], f"https://chat.google.com{RETURN_PATH}"
                )
        elif envelope.dialog != "CANCEL_DIALOG":
            problem = self._click(event, envelope)
        return event, problem

    def _follow_thread(self, envelope: Envelope) -> None:
        """If the app started the event's thread, move the event to the corresponding thread of this run.

        That is the thread which the app started nearest to the recorded time.
        """
        saved = envelope.thread
        if saved in self._begun and saved not in self._threads:
            first_messages = self._chat.threads_begun_by_app(string_at(envelope.space, "name"))
            if first_messages:
                nearest = min(first_messages, key=lambda message: abs(message.created - self._begun[saved]))
                self._threads[saved] = nearest.thread
        if saved not in self._threads:
            return
        for holder in (envelope.message, envelope.payload):
            if thread := object_at(holder, "thread"):
                thread["name"] = self._threads[saved]

    def _stop(self, stop: Envelope) -> str:
        """Point a Stop at an open stream, preferably one with text. Returns the reason if there is none."""
        space = string_at(stop.cancel_stream, "streamMessage").partition("/streamMessages/")[0]
        streams = self._chat.open_streams
        if space in self._chat.spaces:  # if this run lacks the saved space, a stream in any space will do
            streams = [each for each in streams if each.space == space]
        if not streams:
            return "no live stream was there to stop"
        stream = next((each for each in streams if each.text), streams[0])
        stop.cancel_stream["streamMessage"] = stream.name
        if "space" in stop.payload:
            stop.payload["space"] = dict(self._chat.spaces[stream.space].resource)
        return ""

    def _click(self, event: Json, click: Envelope) -> str:
        """Point a click at the matching button. Returns the reason if there is none."""
        common = object_at(event, "common") or object_at(event, "commonEventObject")
        parameters = object_at(common, "parameters")
        if click.dialog == "SUBMIT_DIALOG":
            dialog = self._chat.dialog(click.user)
            matched = _matching_button(_offered(dialog), saved={}, clicked=parameters) if dialog else None
            if not matched:
                return "no dialog had its button"
            common["parameters"] = matched
            return ""
        # Repeated clicks on a saved button must all go to the same button of this run.
        key = repr([click.message.get("name"), sorted(parameters.items())])
        earlier = self._clicked.get(key) if parameters.get("id") else None
        found = earlier or self._find(click, parameters)
        if not found:
            return "no message had its button"
        self._clicked[key] = found
        message, new_parameters = found
        common["parameters"] = new_parameters
        if record := _record_of(new_parameters):
            self._saved_ids[record] = _record_of(parameters)
        self._threads[click.thread] = message.thread
        click.payload["message"] = message.resource()
        return ""

    def _find(self, click: Envelope, parameters: Parameters) -> tuple[Message, Parameters] | None:
        """Find the button that corresponds to a saved click, and return its message and its parameters.

        A message in the click's space is preferred, then one in its thread, and then the nearest in time. If
        the click doesn't give its message's time, the newest message wins.
        """
        self.remember_buttons()
        saved = _by_action_and_label(_buttons(click.message))
        space = string_at(click.space, "name")
        thread = self._threads.get(click.thread, click.thread)
        try:
            time = parse_time(string_at(click.message, "createTime")).timestamp()
        except Refusal:
            time = None
        found: list[tuple[Message, Parameters]] = []
        for message in reversed(self._chat.app_messages()):
            if message.private_viewer not in ("", click.user.get("name")):
                continue
            # If the message's time is known, buttons that have since been removed also count.
            _, every_button = self._seen[message.name]
            offered = every_button if time else _offered(message)
            if matched := _matching_button(offered, saved, parameters):
                found.append((message, matched))

        if time:  # skip records that are already matched to a different saved record
            wanted = _record_of(parameters)
            found = [
                (message, button)
                for message, button in found
                if self._saved_ids.get(_record_of(button)) in (None, wanted)
            ]

        def distance(message: Message) -> tuple[bool, bool, float]:
            return (
                message.space != space,
                message.thread != thread,
                abs(message.created - time) if time else 0,
            )

        return min(found, key=lambda pair: distance(pair[0]), default=None)

    def _upload(self, message: Json) -> None:
        """Give each attached file stand-in content that the bridge can download."""
        forwarded = object_at(message, "quotedMessageMetadata", "quotedMessageSnapshot").get("attachments")
        for files in (message.get("attachment"), forwarded):
            if not isinstance(files, list):
                continue
            for file in files:
                if object_at(file, "attachmentDataRef"):
                    upload = self._chat.upload(string_at(file, "contentName"), STAND_IN)
                    file["attachmentDataRef"] = upload["attachmentDataRef"]


def live_stream(chat: FakeChat) -> Stream | None:
    """Return an open stream that shows text, if there is one."""
    return next((stream for stream in chat.open_streams if stream.text), None)


def _record_of(parameters: Parameters) -> str:
    """Return the id of the record that a button acts on, without any suffix after a dot."""
    return string_at(parameters, "id").partition(".")[0]


def _matching_button(offered: Buttons, saved: Buttons, clicked: Parameters) -> Parameters | None:
    """Return the parameters of the offered button that corresponds to the clicked button, or None.

    `offered` are a current message's buttons, and `saved` are the saved message's. The match has the same
    action and label, and the same position among the buttons that share them. If `saved` doesn't include the
    clicked button, the last offered button with the same action is returned.
    """
    for kind, buttons in saved.items():
        if clicked in buttons:
            position = buttons.index(clicked)
            candidates = offered.get(kind, [])
            return candidates[position] if position < len(candidates) else None
    same_action = []
    for (action, _label), buttons in offered.items():
        if action == clicked.get("action"):
            same_action += buttons
    return same_action[-1] if same_action else None


def _offered(content: Content) -> Buttons:
    return _by_action_and_label(content.buttons)


def _by_action_and_label(buttons: list[Json]) -> Buttons:
    """Group the parameters of buttons by their action and label."""
    kinds = defaultdict(list)
    for button in buttons:
        parameters = _parameters(button)
        if action := parameters.get("action"):
            kinds[action, string_at(button, "text")].append(parameters)
    return dict(kinds)


def _buttons(message: Json) -> list[Json]:
    try:
        return [button for button in buttons_in(message) if isinstance(button, dict)]
    except TypeError:  # "buttons" is not a list; judging the event is left to the bridge
        return []


def _parameters(button: Json) -> dict[str, str]:
    pairs = object_at(button, "onClick", "action").get("parameters")
    pairs = pairs if isinstance(pairs, list) else []
    return {string_at(pair, "key"): string_at(pair, "value") for pair in pairs}
