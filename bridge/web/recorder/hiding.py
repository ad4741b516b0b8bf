"""Takes out of an app's resources whatever a diff would hide.

Each value gets a stand-in of its own that looks like a credential, so a replayed diff reads as the real one.
"""

import re
from collections.abc import Callable
from typing import Any

from bridge.studio.secrets import FIELD, NAMED, Hider

STAND_IN = "REMOVED000"
IN_RESOURCES = re.compile(rf"{FIELD.pattern}|cookie|^(golden|scenario)$", re.I)  # a test can quote customers
IN_TOOL_CALLS = re.compile(rf"^(?!header$).*?(?:{FIELD.pattern})", re.I)  # a table's column has a header

_RESOURCE_NAME = re.compile(r"(projects/[\w.:-]+/locations/[\w/.-]+)")  # a long id is no credential


class Hiding(Hider):
    def __init__(self, fields: re.Pattern[str], digest: Callable[[str, int], str]) -> None:
        super().__init__()
        self._fields, self._digest = fields, digest

    def _hidden(self, secret: str) -> str:
        quote = '"' * secret.startswith('"')  # a tool's result may be JSON in a string
        return quote + STAND_IN + self._digest(secret, 14) + quote

    def __call__(self, value: Any, secret: bool = False, named: bool = False) -> Any:
        """`named` is within something that has a secret's name, such as a variable."""
        if isinstance(value, list):
            return [self(item, secret, named) for item in value]
        if isinstance(value, dict):
            named = named or bool(NAMED.search(str(value.get("name", ""))))
            return {key: self(item, secret or self._hides(key, named), named) for key, item in value.items()}
        if secret and not isinstance(value, bool | None):
            return self._hidden(str(value))
        if not isinstance(value, str):
            return value
        parts = _RESOURCE_NAME.split(value)
        parts[::2] = map(self.within, parts[::2])
        return "".join(parts)

    def _hides(self, key: str, named: bool) -> bool:
        return bool(self._fields.search(key)) or (named and key in ("default", "value"))
