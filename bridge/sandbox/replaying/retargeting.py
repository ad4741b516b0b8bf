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
            edits, earlier = self._seen.get(message.name, (-1, {}))
            if edits != message.edits:
                self._seen[message.name] = message.edits, earlier | _offered(message)

    def retarget(self, saved: Json) -> tuple[Json, str]:
        """Return the event to deliver, and a problem: why its target wasn't found, or "" if it was."""
        event, problem = copy.deepcopy(saved), ""
        envelope = Envelope.of(event)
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
        saved, space = envelope.thread, string_at(envelope.space, "name")
        is_unmatched = saved in self._begun and saved not in self._threads
        if is_unmatched and (app_threads := self._chat.threads_begun_by_app(space)):
            self._threads[saved] = min(
                app_threads, key=lambda each: abs(each.created - self._begun[saved])
            ).thread
        for holder in (envelope.message, envelope.payload):
            if saved in self._threads and (thread := object_at(holder, "thread")):
                thread["name"] = self._threads[saved]

    def _stop(self, stop: Envelope) -> str:
        """Point a Stop at an open stream, preferably one with text. Returns the reason if there is none."""
        space = string_at(stop.cancel_stream, "streamMessage").partition("/streamMessages/")[0]
        streams = [
            each for each in self._chat.open_streams if each.space == space or space not in self._chat.spaces
        ]
        if not streams:
            return "no live stream was there to stop"
        stream = max(streams, key=lambda each: bool(each.text))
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
            if not (dialog and (matched := _matching_button(_offered(dialog), {}, parameters))):
                return "no dialog had its button"
            common["parameters"] = matched
            return ""
        # Repeated clicks on a saved button must all go to the same button of this run.
        key = repr([click.message.get("name"), sorted(parameters.items())])
        earlier = self._clicked.get(key) if parameters.get("id") else None
        if not (found := earlier or self._find(click, parameters)):
            return "no message had its button"
        message, common["parameters"] = self._clicked[key] = found
        if record := _record_of(common["parameters"]):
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
        saved, space = _by_action_and_label(_buttons(click.message)), string_at(click.space, "name")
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
            offered = self._seen[message.name][1] if time else _offered(message)
            if matched := _matching_button(offered, saved, parameters):
                found.append((message, matched))

        if time:  # skip records that are already matched to a different saved record
            wanted = _record_of(parameters)
            found = [pair for pair in found if self._saved_ids.get(_record_of(pair[1]), wanted) == wanted]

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
            for file in files if isinstance(files, list) else ():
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
            return next(iter(offered.get(kind, [])[buttons.index(clicked) :]), None)
    alike = (
        each for (action, _), group in offered.items() if action == clicked.get("action") for each in group
    )
    return next(reversed(list(alike)), None)


def _offered(content: Content) -> Buttons:
    return _by_action_and_label(content.buttons)


def _by_action_and_label(buttons: list[Json]) -> Buttons:
    """Group the parameters of buttons by their action and label."""
    kinds = defaultdict(list)
    for button in buttons:
        if action := (parameters := _parameters(button)).get("action"):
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
