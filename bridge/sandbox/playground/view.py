"""Builds the JSON from which the demo's web page draws one Chat space, as one person sees it.

The items are messages, streams (messages that the app is still writing) and Chat's private sign-in prompts.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat import FakeChat, Message, Prompt, Stream
from bridge.sandbox.chat.envelope import Envelope, string_at
from bridge.sandbox.chat.state import APP_USER
from bridge.sandbox.playground.drawing import draw
from bridge.sandbox.testbed.harness import Harness


class View:
    """Builds the items that the page draws. Use it under the sandbox's lock."""

    def __init__(self, harness: Harness, people: Iterable[Json]) -> None:
        self._harness = harness
        self._names = {user[key]: user["displayName"] for user in people for key in ("name", "email")}
        # A cache of each message's edit count and JSON, by name, since parsing a long message is slow.
        self._drawn: dict[str, tuple[int, Json]] = {}
        self.outdated: set[Prompt] = set()  # prompts whose person no longer needs to sign in
        self.used_links: set[str] = set()  # the sign-in links that someone has signed in with

    def items(self, space: str, user: Json) -> list[Json]:
        """Return the messages, open streams and sign-in prompts that a person sees, oldest first."""
        chat = self._harness.chat
        items = [self._message(message) for message in visible_messages(chat, space, user)]
        items += [_stream(stream, user, self._names) for stream in chat.open_streams if stream.space == space]
        items += [
            _prompt(number, prompt) | {"time": self._delivered_at(prompt.event)}
            for number, prompt in enumerate(chat.prompts)
            if not (prompt.completed or prompt in self.outdated)
            and prompt.user["name"] == user["name"]
            and string_at(Envelope.of(prompt.event).space, "name") == space
        ]
        # Sort a streamed answer by when it began, so that it stays above messages sent in the meantime.
        began = {stream.name: stream.created for stream in chat.streams}
        return sorted(items, key=lambda item: began.get(item["id"], item["time"]))

    def _delivered_at(self, event: Json) -> float:
        return max(each.time for each in self._harness.deliveries if each.event is event)

    def dialog(self, user: Json) -> Json | None:
        """Return the dialog that the app has open for a person, if any."""
        dialog = self._harness.chat.dialog(user)
        if dialog is None:
            return None
        return {"card": draw(dialog, self._names)["cards"][0], "notice": dialog.notice}

    def _message(self, message: Message) -> Json:
        drawn_at_edit, content = self._drawn.get(message.name, (None, {}))
        if drawn_at_edit != message.edits:  # the message is new, or has been edited since it was cached
            content = draw(message, self._names) if message.from_app else {"spans": [{"text": message.text}]}
            self._drawn[message.name] = message.edits, content
        if message.private_viewer and self.used_links:
            content = _with_used_links_disabled(content, self.used_links)
        return content | {
            "id": message.stream or message.name,  # so that it takes its stream's place on the page
            "name": message.name,
            "thread": message.thread,
            "time": message.created,
            "sender": message.sender["displayName"],
            "fromApp": message.from_app,
            "private": bool(_only_for(message)),
            "edited": message.edits > 0,
            "files": [file["contentName"] for file in message.as_sent.get("attachment", [])],
            "quote": self._quote(message),
        }

    def _quote(self, message: Message) -> Json | None:
        name = string_at(message.as_sent, "quotedMessageMetadata", "name")
        quoted = self._harness.chat.spaces[message.space].by_name.get(name)
        return {"sender": quoted.sender["displayName"], "text": quoted.readable} if quoted else None


def visible_messages(chat: FakeChat, space: str, user: Json) -> list[Message]:
    """Return the messages of a space that a person can see."""
    messages = (message for message in chat.messages(space) if not message.deleted)
    return [message for message in messages if _only_for(message) in ("", user["name"])]


def _with_used_links_disabled(value: Any, used_links: set[str]) -> Any:
    """Return a message's JSON with each used sign-in button disabled, since its link works only once."""
    if isinstance(value, list):
        return [_with_used_links_disabled(item, used_links) for item in value]
    if not isinstance(value, dict):
        return value
    if string_at(value, "onClick", "openLink", "url") in used_links:
        return value | {"text": "✓ You have signed in", "type": "OUTLINED", "disabled": True}
    return {key: _with_used_links_disabled(inner, used_links) for key, inner in value.items()}


def _only_for(message: Message) -> str:
    """Return the user name of the only person who sees a message, or "" if everyone sees it."""
    return str(message.sender["name"]) if message.slash_command else message.private_viewer


def _stream(stream: Stream, user: Json, names: Mapping[str, str]) -> Json:
    return draw(stream, names) | {
        "id": stream.name,
        "thread": stream.thread,
        "time": stream.created,
        "sender": APP_USER["displayName"],
        "fromApp": True,
        "sources": [],  # Chat shows them only once the stream is committed
        "progress": stream.progress,
        "stoppable": stream.anchor.sender["name"] == user["name"],  # only whoever sent the question can stop
    }


def _prompt(number: int, prompt: Prompt) -> Json:
    return {
        "id": f"prompt-{number}",
        "thread": Envelope.of(prompt.event).thread,
        "sender": APP_USER["displayName"],
        "fromApp": True,
        "private": True,
        "spans": [{"text": "This app needs you to sign in."}],
        "widgets": [
            {"buttonList": {"buttons": [{"text": "Sign in", "onClick": {"openLink": {"url": prompt.url}}}]}}
        ],
    }
