"""Checks request bodies against Google's API schemas, so that the fakes refuse malformed requests.

The schemas come from the discovery documents (machine-readable API descriptions) that are shipped with
google-api-python-client.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

from bridge.sandbox.base.wire import Json, Refusal

# Takes a value and its path in the body (for the error message), and raises a Refusal if the value is
# invalid.
Check = Callable[[Any, str], None]

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "array": (list,),
    "object": (dict,),
}
_INT64 = re.compile(r"-?[0-9]{1,19}")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Schemas:
    """The schemas of one API. Each is compiled to a checking function when it is first needed."""

    def __init__(self, schemas: dict[str, Json]) -> None:
        self._schemas = schemas
        self._checks: dict[str, Check] = {}

    def check(self, name: str, value: Any, where: str = "body") -> None:
        """Raise a 400 `Refusal` unless the value fits the named schema. `where` names it in the message."""
        if name not in self._checks:
            self._checks[name] = self._compile(self._schemas[name])
        self._checks[name](value, where)

    def fields(self, name: str) -> dict[str, Json]:
        """Return the schema of each field of the named type."""
        return dict(self._schemas[name].get("properties", {}))

    def with_named_enums(self, schema: Json, value: Any) -> Any:
        """Return the value with each numbered enum replaced by its name.

        Discovery documents give no numbers, so a number is taken as a position in the list of names.
        """
        schema = self._schemas.get(schema.get("$ref", ""), schema)  # follow a reference to a named schema
        if isinstance(value, dict):
            fields = schema.get("properties", {})
            return {key: self.with_named_enums(fields.get(key, {}), item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.with_named_enums(schema.get("items", {}), item) for item in value]
        names = schema.get("enum", ())
        if type(value) is int and 0 <= value < len(names):
            return names[value]
        return value

    def extended(self, schemas: dict[str, Json]) -> "Schemas":
        """Return a copy with more schemas, which replace any of the same name."""
        return Schemas(self._schemas | schemas)

    def _compile(self, schema: Json) -> Check:
        if "$ref" in schema:
            return lambda value, where: self.check(schema["$ref"], value, where)
        kind = schema.get("type", "any")
        if kind == "any":
            return lambda value, where: None
        if schema.get("format") == "int64":
            return _check_int64
        types = _TYPES[kind]
        check_inside = self._compile_inside(kind, schema)

        def check(value: Any, where: str) -> None:
            if type(value) not in types:
                raise Refusal(400, f"Invalid value at {where}: expected {kind}, got {value!r:.60}.")
            check_inside(value, where)

        return check

    def _compile_inside(self, kind: str, schema: Json) -> Check:
        """Compile the checks that follow the type check: of fields, of items or of the value itself."""
        if kind == "object":
            return self._compile_fields(schema)
        if kind == "array":
            return self._compile_items(schema)
        allowed = schema.get("enum")

        def check(value: Any, where: str) -> None:
            if allowed and value not in allowed:
                raise Refusal(400, f"Invalid value at {where}: {value!r:.60} is not one of {allowed}.")
            if kind == "string" and not value.isascii() and _SURROGATE.search(value):
                raise Refusal(400, f"Invalid value at {where}: half of a surrogate pair.")

        return check

    def _compile_items(self, schema: Json) -> Check:
        check_item = self._compile(schema["items"])

        def check(value: Any, where: str) -> None:
            for index, item in enumerate(value):
                check_item(item, f"{where}[{index}]")

        return check

    def _compile_fields(self, schema: Json) -> Check:
        fields = {name: self._compile(field) for name, field in schema.get("properties", {}).items()}
        others = self._compile(schema["additionalProperties"]) if "additionalProperties" in schema else None

        def check(value: Any, where: str) -> None:
            for name, item in value.items():
                check_field = fields.get(name, others)
                if check_field is None:
                    raise Refusal(400, f"Unknown name {name!r} at {where}: cannot find field.")
                check_field(item, f"{where}.{name}")

        return check


def _check_int64(value: Any, where: str) -> None:
    if not (isinstance(value, str) and _INT64.fullmatch(value)):
        raise Refusal(400, f"Invalid value at {where}: expected an int64 as a string, got {value!r:.60}.")


@cache
def schemas(api: str) -> Schemas:
    """Load the schemas of an API such as "chat.v1"."""
    document = files("googleapiclient") / "discovery_cache" / "documents" / f"{api}.json"
    return Schemas(json.loads(document.read_bytes())["schemas"])
