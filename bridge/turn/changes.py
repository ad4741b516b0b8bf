"""Describes the change to an app that one of the assistant's tool calls attempts, and whether it worked.

Tools are named like `update_agent`, so the verb says whether a call writes. Their results have no fixed
format, so `succeeded` looks for the usual signs of success and failure.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bridge.assistant.events import ToolCall
from bridge.chat.cards import clip
from bridge.turn.resources import RESOURCE_NAME, Resource, words
from bridge.turn.steps import HOUSEKEEPING, MAX_TOOL_NAME_LENGTH, subject_of, unwrap

MAX_LINE_LENGTH = 200
_PAST_TENSE = {
    "create": "Created",
    "update": "Updated",
    "delete": "Deleted",
    "import": "Imported",
    "copy": "Copied",
    "restore": "Restored",
    "deploy": "Deployed",
    "publish": "Published",
}
_READING_VERBS = {"get", "list", "read", "search", "export"}
_OTHER_READ_ONLY_TOOLS = {"run_evaluation", "ask_user", "transfer_to_agent"}
_SUCCESS = {
    "success",
    "successful",
    "succeeded",
    "ok",
    "done",
    "completed",
    *map(str.lower, _PAST_TENSE.values()),
}
_FAILURE = re.compile("error|fail|denied|invalid|not.found|abort|cancel|reject|declin|unauth|already.exists")
# Plain text that starts like an error, such as "ValueError: ..." or "Failed to ...".
_ERROR_TEXT = re.compile(r"\s*(\w*(error|exception)|fail|traceback)", re.IGNORECASE)
_ERROR_KEYS = ("error", "errors", "error_message", "errorMessage", "exception", "traceback")
_ERROR_FLAGS = ("isError", "is_error")
_MESSAGE_KEYS = ("message", "reason", "detail", "details", "stderr")
_WRAPPER_KEYS = ("result", "output", "response")


@dataclass(frozen=True)
class Change:
    """A change that a tool call would make to one resource, in words for people to read."""

    verb: str
    thing: str  # the type of resource, such as "agent"
    title: str  # the resource's display name
    fields: str  # the changed fields, in words

    @property
    def attempt(self) -> str:
        """The change in the present tense, such as "Update the agent Refunds: instruction"."""
        return self._line(self.verb.capitalize(), self.title)

    def made(self, result: Mapping[str, Any]) -> str:
        """Describe the change in the past tense, with the display name from the tool's result, if any."""
        title = result.get("displayName")
        return self._line(_PAST_TENSE[self.verb], title if isinstance(title, str) else self.title)

    def _line(self, verb: str, title: str) -> str:
        action = f"{verb} the {self.thing} {title}".strip()
        return clip(f"{action}: {self.fields}" if self.fields else action, MAX_LINE_LENGTH)


def is_write(tool: str) -> bool:
    """Whether the tool's name says that it changes an app."""
    return _verb_of(tool) in _PAST_TENSE and not HOUSEKEEPING.fullmatch(tool)


def is_read_only(tool: str) -> bool:
    """Return whether the tool is known not to change the app. A script or an unknown tool might change it."""
    return (
        _verb_of(tool) in _READING_VERBS
        or tool in _OTHER_READ_ONLY_TOOLS
        or bool(HOUSEKEEPING.fullmatch(tool))
    )


def mask_of(arguments: Mapping[str, Any]) -> list[str]:
    """Return the paths of a call's update mask, which may be text, a list or a FieldMask object."""
    mask = arguments.get("update_mask") or arguments.get("updateMask")
    if isinstance(mask, Mapping):
        mask = mask.get("paths")
    if isinstance(mask, str):
        mask = mask.split(",")
    if not isinstance(mask, list):
        return []
    return [path.strip() for path in mask if isinstance(path, str) and path.strip()]


def change_by(call: ToolCall, known: Mapping[str, Resource]) -> Change | None:
    """Describe what the call would change, or return None if its tool isn't one that writes.

    `known` holds the resources that tools have returned so far, by name, and supplies display names.
    """
    tool, args = unwrap(call)
    if not is_write(tool):
        return None
    verb, _, thing = words(clip(tool, MAX_TOOL_NAME_LENGTH)).partition(" ")
    fields = ", ".join(map(words, mask_of(args)))
    return Change(
        verb, thing or "app", clip(subject_of(args, known), MAX_LINE_LENGTH), clip(fields, MAX_LINE_LENGTH)
    )


def succeeded(result: Mapping[str, Any]) -> bool | None:
    """Return whether a tool's result shows success, or None if it doesn't say.

    A result may not say because the work is unfinished, or because Google has truncated the result to `{}`.
    """
    layers = list(layers_of(result))
    if any(map(_failed, layers)):
        return False
    if any(map(_is_unfinished, layers)):
        return None
    return True if any(map(_confirms, layers)) else None


def layers_of(value: object, depth: int = 3) -> Iterator[Mapping[str, Any]]:
    """Yield a result and the results wrapped in it. A wrapper can succeed while the call inside it fails."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str) and _ERROR_TEXT.match(value[:80]):  # only the text's start matters
        yield {"error": value}
    elif isinstance(value, Mapping):
        yield value
        if depth > 0:
            for key in _WRAPPER_KEYS:
                yield from layers_of(value.get(key), depth - 1)


def _verb_of(tool: str) -> str:
    return words(clip(tool, MAX_TOOL_NAME_LENGTH)).partition(" ")[0]


def _status(layer: Mapping[str, Any]) -> str:
    """Return a layer's status in lower case, or "". `lro_status` is that of a long-running operation."""
    return str(layer.get("status") or layer.get("lro_status") or "").strip().lower()


def _is_unfinished(layer: Mapping[str, Any]) -> bool:
    """Return whether a layer that reports no error isn't done, or has another status, such as "running"."""
    status = _status(layer)
    return layer.get("done") is False or (status != "" and status not in _SUCCESS)


def _failed(layer: Mapping[str, Any]) -> bool:
    """Return whether one layer of a result reports an error."""
    # The code is a google.rpc.Code or an HTTP status. `or` skips the former's 0, which means success.
    code = layer.get("code") or layer.get("status_code")
    return (
        any(layer.get(key) for key in _ERROR_KEYS + _ERROR_FLAGS)
        or any(layer.get(key) is False for key in ("success", "ok"))
        or (isinstance(code, int) and not 200 <= code < 300)
        or (isinstance(layer.get("status"), str) and bool(_FAILURE.search(_status(layer))))
    )


def _confirms(layer: Mapping[str, Any]) -> bool:
    """Return whether one layer of a result reports success. The caller has ruled out any other status."""
    if _status(layer) or any(layer.get(key) is True for key in ("success", "ok", "done")):
        return True
    # The API answers a successful write with the resource. An error may name a resource too, but with a
    # message.
    is_resource = RESOURCE_NAME.fullmatch(str(layer.get("name"))) or layer.get("displayName")
    return bool(is_resource) and not any(layer.get(key) for key in _MESSAGE_KEYS)
