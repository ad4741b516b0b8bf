"""Finds the parts of a Chat event, in either format. Judging the event is left to the bridge."""

from dataclasses import dataclass
from typing import Any, Literal

from bridge.sandbox.base.wire import Json

Format = Literal["addon", "classic"]

RETURN_URL_KEYS = {"addon": "configCompleteRedirectUri", "classic": "configCompleteRedirectUrl"}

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
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def string_at(value: Any, *keys: str) -> str:
    found = object_at(value, *keys[:-1]).get(keys[-1])
    return found if isinstance(found, str) else ""


@dataclass(frozen=True)
class Envelope:
    format: Format
    kind: str  # a value of _KINDS, or "other"
    user: Json
    payload: Json  # the event's own object, not a copy

    @classmethod
    def of(cls, event: Json) -> "Envelope":
        chat = object_at(event, "chat")
        if "type" in event or "type" in chat:
            payload = event if "type" in event else chat
            kind = _KINDS.get(string_at(payload, "type"), "other")
            return cls("classic", kind, object_at(payload, "user"), payload)
        key = next((key for key in chat if key.endswith("Payload")), "")
        return cls("addon", _KINDS.get(key, "other"), object_at(chat, "user"), object_at(chat, key) or chat)

    @property
    def message(self) -> Json:
        return object_at(self.payload, "message")

    @property
    def space(self) -> Json:
        return object_at(self.payload, "space") or object_at(self.message, "space")

    @property
    def thread(self) -> str:
        return string_at(self.message, "thread", "name") or string_at(self.payload, "thread", "name")

    @property
    def dialog(self) -> str:
        """Its dialogEventType, if it has one."""
        return string_at(self.payload, "dialogEventType")

    @property
    def return_url(self) -> str:
        return string_at(self.payload, RETURN_URL_KEYS[self.format])

    @property
    def cancel_stream(self) -> Json:
        return object_at(self.payload, "systemCommandMetadata", "cancelStream")
