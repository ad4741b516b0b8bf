"""Imitates how Google converts CX Agent Studio's protocol buffers to and from JSON.

Google omits empty fields from its responses, and accepts enums as numbers. The API's discovery document lacks
some of the details, so two tables here supply them. tests/sandbox/test_ces_client.py checks the tables
against google-cloud-ces. A "message" here is a protobuf message, and `kind` is the name of its schema.
"""

from collections.abc import Callable
from typing import Any

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.wire import Json

# String and boolean fields that are `optional` or in a `oneof`. In these, "" and false differ from unset.
FIELDS_WITH_PRESENCE = {
    "Action": {"connectionActionId"},
    "AmbientSoundConfig": {"gcsUri", "prebuiltAmbientSound"},
    "Callback": {"pythonCode"},
    "Chunk": {"text", "transcript"},
    "ErrorHandlingSettingsEndSessionConfig": {"escalateSession"},
    "EvaluationGoldenExpectation": {"noToolCalls"},
    "EvaluationResultScenarioResult": {"allExpectationsSatisfied", "taskCompleted"},
    "EvaluationResultSpanLatency": {"resource", "model", "callback"},
    "SessionInput": {"text", "dtmf", "audio"},
    "ToolCall": {"tool"},
    "ToolResponse": {"tool"},
}

# An enum value's number is normally its position in the discovery document. For the fields where it isn't,
# this table lists the numbers in the document's order.
ENUM_NUMBERS = {
    ("ChannelProfile", "channelType"): (0, 2, 3, 4, 5, 6, 11, 7, 8, 9, 10),
    ("DataStoreTool", "filterParameterBehavior"): (0, 2, 3),
    ("EvaluationPersonaSpeechConfig", "environment"): (0, 3, 4, 5, 6),
    ("EvaluationResult", "executionState"): (0, 5, 1, 2, 3, 4),
}


def as_stored(kind: str, message: Json) -> Json:
    """Return a copy of a message as Google would send it back, without the fields that count as unset.

    An empty string or a false flag is kept only in untyped JSON (such as a variable's default), inside a list
    or a map, and in the fields of `FIELDS_WITH_PRESENCE`.
    """
    fields = schemas("ces.v1beta").fields(kind)
    stored = {}
    for key, value in message.items():
        field = fields.get(key, {})
        keeps_empty = field.get("type") == "any" or key in FIELDS_WITH_PRESENCE.get(kind, ())
        is_empty = value is False or value in ("", [])
        if value is not None and (keeps_empty or not is_empty):
            stored[key] = _each_message(field, value, as_stored)
    return stored


def with_named_enums(kind: str, message: Json) -> Json:
    """Return a copy of a message with names in place of enums' numbers. An unknown number stays."""
    fields = schemas("ces.v1beta").fields(kind)
    named = {}
    for key, value in message.items():
        field = fields.get(key, {})
        item_schema = field.get("items", field)  # for a list, the schema of its items
        if names := item_schema.get("enum"):
            numbers = ENUM_NUMBERS.get((kind, key), range(len(names)))
            by_number = dict(zip(numbers, names, strict=False))
            named[key] = _named(value, by_number)
        else:
            named[key] = _each_message(field, value, with_named_enums)
    return named


def _named(value: Any, by_number: dict[int, str]) -> Any:
    if isinstance(value, list):
        return [_named(item, by_number) for item in value]
    return by_number.get(value, value) if type(value) is int else value


def _each_message(field: Json, value: Any, convert: Callable[[str, Json], Json]) -> Any:
    """Return a copy of a field's value, with `convert` applied to each message, even in lists and maps."""
    if isinstance(value, list):
        return [_each_message(field.get("items", {}), item, convert) for item in value]
    if not isinstance(value, dict):
        return value
    if "$ref" in field:
        return convert(field["$ref"], value)
    values = field.get("additionalProperties", {})
    return {key: _each_message(values, item, convert) for key, item in value.items()}
