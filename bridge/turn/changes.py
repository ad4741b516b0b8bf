"""What a tool's call would change, and whether its result shows that it did."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bridge.assistant.events import ToolCall
from bridge.chat.cards import clip
from bridge.turn.resources import RESOURCE_NAME, Resource, words
from bridge.turn.steps import subject_of, unwrap

_DONE = {
    "create": "Created",
    "update": "Updated",
    "delete": "Deleted",
    "import": "Imported",
    "copy": "Copied",
    "restore": "Restored",
    "deploy": "Deployed",
    "publish": "Published",
}
_SUCCESS = {"success", "successful", "succeeded", "ok", "done", "completed", *map(str.lower, _DONE.values())}
_FAILURE = re.compile("error|fail|denied|invalid|not.found|abort|cancel|reject|declin|unauth|already.exists")
_ERRORS = ("error", "errors", "error_message", "errorMessage", "exception", "traceback")
_ERROR_FLAGS = ("isError", "is_error")
_REMARKS = ("message", "reason", "detail", "details", "stderr")
_ENVELOPES = ("result", "output", "response")


@dataclass(frozen=True)
class Change:
    verb: str
    thing: str
    title: str
    fields: str

    @property
    def attempt(self) -> str:
        return self._line(self.verb.capitalize(), self.title)

    def made(self, result: Mapping[str, Any]) -> str:
        title = result.get("displayName")
        return self._line(_DONE[self.verb], title if isinstance(title, str) else self.title)

    def _line(self, verb: str, title: str) -> str:
        return clip(": ".join(filter(None, (f"{verb} the {self.thing} {title}".strip(), self.fields))), 200)


def change_by(call: ToolCall, known: Mapping[str, Resource]) -> Change | None:
    tool, args = unwrap(call)
    verb, _, thing = words(clip(tool, 80)).partition(" ")
    if verb not in _DONE:
        return None
    mask = args.get("update_mask") or args.get("updateMask") or ()
    paths = mask.split(",") if isinstance(mask, str) else mask if isinstance(mask, list) else ()
    fields = ", ".join(words(str(path)) for path in paths)
    return Change(verb, thing or "app", clip(subject_of(args, known), 200), clip(fields, 200))


def succeeded(result: Mapping[str, Any]) -> bool | None:
    """None if it can't be told. An empty result proves nothing: results are also cut down to that."""
    layers = list(_layers(result, 3))
    if any(map(_failed, layers)):
        return False
    if any(_status(layer) not in {"", *_SUCCESS} or layer.get("done") is False for layer in layers):
        return None
    return any(map(_confirms, layers)) or None


def _layers(value: object, depth: int) -> Iterator[Mapping[str, Any]]:
    """A wrapper's own success says nothing of the call inside it, so every layer is heard."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str) and re.match(r"\s*(\w*(error|exception)|fail|traceback)", value[:80], re.I):
        yield {"error": value}
    elif isinstance(value, Mapping):
        yield value
        for key in _ENVELOPES if depth else ():
            yield from _layers(value.get(key), depth - 1)


def _status(layer: Mapping[str, Any]) -> str:
    return str(layer.get("status") or layer.get("lro_status") or "").strip().lower()


def _failed(layer: Mapping[str, Any]) -> bool:
    code = layer.get("code") or layer.get("status_code")  # a google.rpc.Code, or HTTP's
    return (
        any(layer.get(key) for key in _ERRORS + _ERROR_FLAGS)
        or any(layer.get(key) is False for key in ("success", "ok"))
        or (isinstance(code, int) and not 200 <= code < 300)
        or (isinstance(layer.get("status"), str) and bool(_FAILURE.search(_status(layer))))
    )


def _confirms(layer: Mapping[str, Any]) -> bool:
    if _status(layer) or any(layer.get(key) is True for key in ("success", "ok", "done")):
        return True
    # The API answers a write with the resource. A complaint may name one too.
    is_resource = RESOURCE_NAME.fullmatch(str(layer.get("name"))) or layer.get("displayName")
    return bool(is_resource) and not any(layer.get(key) for key in _REMARKS)
