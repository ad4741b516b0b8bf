"""Reads the user, message, space and other parts of a Chat event, without validating the event.

Chat sends events in one of two formats: "classic" to a classic Chat app, and "addon" to a Workspace add-on.
"""

from dataclasses import dataclass
from typing import Any, Literal

from bridge.sandbox.base.wire import Json

Format = Literal["addon", "classic"]

RETURN_URL_KEYS = {"addon": "configCompleteRedirectUri", "classic": "configCompleteRedirectUrl"}

# Maps a classic event's type, or an add-on event's payload key, to the kind of event.
_KINDS = {
    "MESSAGE": "message",
    "messagePayload": "message",
    "APP_COMMAND": "command",
    "appCommandPayload": "command",
    "ADDED_TO_SPACE": "added",
    "addedToSpacePayload": "added",
    "REMOVED_FROM_SPACE": "removed",
    "removedFromSpacePayload": "removed",
    "CARD_CLICKED": "click",
    "buttonClickedPayload": "click",
    "SYSTEM_COMMAND": "stop",
    "systemCommandPayload": "stop",
}


def object_at(value: Any, *keys: str) -> Json:
    """Return the JSON object at a path of keys, or an empty one if there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def string_at(value: Any, *keys: str) -> str:
    """Return the string at a path of keys, or an empty one if there is none."""
    found = object_at(value, *keys[:-1]).get(keys[-1])
    return found if isinstance(found, str) else ""


@dataclass(frozen=True)
class Envelope:
    """A view of a Chat event that is the same for the add-on and the classic format."""

    format: Format
    kind: str  # a value of _KINDS, or "other"
    user: Json
    payload: Json  # the event's own object, not a copy

    @classmethod
    def of(cls, event: Json) -> "Envelope":
        """Detect an event's format and kind."""
        chat = object_at(event, "chat")
        if "type" in event or "type" in chat:  # only the classic format has a type
            payload = event if "type" in event else chat
            kind = _KINDS.get(string_at(payload, "type"), "other")
            return cls("classic", kind, object_at(payload, "user"), payload)
        key = next((key for key in chat if key.endswith("Payload")), "")
        payload = object_at(chat, key) or chat
        return cls("addon", _KINDS.get(key, "other"), object_at(chat, "user"), payload)

    @property
    def message(self) -> Json:
        """The event's message, or an empty object."""
        return object_at(self.payload, "message")

    @property
    def space(self) -> Json:
        """The event's space, or an empty object."""
        return object_at(self.payload, "space") or object_at(self.message, "space")

    @property
    def thread(self) -> str:
        """The name of the event's thread, or an empty string."""
        return string_at(self.message, "thread", "name") or string_at(self.payload, "thread", "name")

    @property
    def dialog(self) -> str:
        """The event's dialogEventType, or an empty string."""
        return string_at(self.payload, "dialogEventType")

    @property
    def return_url(self) -> str:
        """Where to send the browser after a sign-in, so that Chat delivers the event again."""
        return string_at(self.payload, RETURN_URL_KEYS[self.format])

    @property
    def cancel_stream(self) -> Json:
        """The details of a press of Stop, or an empty object."""
        return object_at(self.payload, "systemCommandMetadata", "cancelStream")
