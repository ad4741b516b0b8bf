"""Replaces the credentials in a text, or in a whole resource, with numbered masks.

A mask looks like "[hidden 1]". This module walks a resource's JSON, and finding.py searches each string. The
walk carries a `Hint`, which says how strongly the keys above a value suggest that it is a credential (NONE <
POSSIBLE < PIN < CERTAIN). The stronger the hint, the less the value itself must look like one.
"""

from typing import Any

from bridge.studio.masking.fields import FieldPath
from bridge.studio.masking.names import VALUE_KEYS, Hint, describes, hint_of

# Maps whose keys are the names of headers, any of which may carry a credential.
_HEADER_FIELDS = ("customHeaders", "webhookHeaders", "headers")
# A PIN has at least four digits. A smaller number is more likely a count or a length, so it is shown.
_SMALLEST_PIN = 1000


class Masker:
    """Masks credentials. Use one for both sides of a diff, so that a secret has the same number on each."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    @property
    def secrets(self) -> frozenset[str]:
        """The credentials that have been masked so far. Never show or log them."""
        return frozenset(self._numbers)

    def mask_for(self, secret: str) -> str:
        """Return the mask that replaces a credential. The same credential always gets the same number."""
        number = self._numbers.setdefault(secret, len(self._numbers) + 1)
        return f"[hidden {number}]"

    def text(self, text: str, path: FieldPath = ()) -> str:
        """Return the text with each credential masked. Pass a field's whole text, not single lines of it."""
        masked: str = self.resource(text, path)
        return masked

    def resource(self, value: Any, path: FieldPath = ()) -> Any:
        """Return a copy of a JSON value, of the same shape, with each credential masked.

        `path` says where the value is in its resource, because the keys above it can mark it as a credential.
        """
        field = ""
        hint = variable_hint = Hint.NONE
        for key in path:
            if isinstance(key, str):
                hint, variable_hint = _hints_within(field, key, hint, variable_hint)
                field = key
        return self._copy(value, field, hint, variable_hint)

    def _copy(self, value: Any, field: str, hint: Hint, variable_hint: Hint) -> Any:
        """Return a masked copy of `value`, which is stored under the key `field`.

        `hint` says how strongly the keys that lead to the value suggest a credential. `variable_hint` says
        the same of the name of the variable that is being defined: in {"name": "api_key", "default": "x"}, it
        comes from "api_key" and applies to "x".
        """
        if isinstance(value, list):
            return [self._copy(item, field, hint, variable_hint) for item in value]
        if isinstance(value, dict):
            name = value.get("name", value.get("key"))
            if isinstance(name, str):
                variable_hint = hint_of(name)
            copy = {}
            for key, inner in value.items():
                masked_key = self._masked(key, field="", hint=Hint.NONE)  # a key can hold a credential too
                inner_hint, inner_variable_hint = _hints_within(field, key, hint, variable_hint)
                copy[masked_key] = self._copy(inner, key, inner_hint, inner_variable_hint)
            return copy
        if isinstance(value, str):
            return self._masked(value, field, hint)
        # A number can be a credential too, such as a PIN. If it isn't masked, it stays a number.
        is_number = type(value) in (int, float)  # `isinstance` would accept a bool too
        if is_number and hint >= Hint.PIN and abs(value) >= _SMALLEST_PIN:
            masked = self._masked(str(value), field, Hint.CERTAIN)
            if masked != str(value):
                return masked
        return value

    def _masked(self, text: str, field: str, hint: Hint) -> str:
        # Imported on first use, so that compiling its expressions doesn't delay the server's start.
        from bridge.studio.masking.finding import find_secrets

        parts, done = [], 0
        for start, end in find_secrets(text, field, hint):
            parts += [text[done:start], self.mask_for(text[start:end])]
            done = end
        return "".join(parts) + text[done:]


def _hints_within(field: str, key: str, hint: Hint, variable_hint: Hint) -> tuple[Hint, Hint]:
    """Return `hint` and `variable_hint` (see `Masker._copy`) for one key of an object.

    `field` is the key that the object itself is stored under, and the two hints passed in are the object's.
    """
    if key in VALUE_KEYS:
        return max(hint, variable_hint), variable_hint
    if key == "schema":
        return Hint.NONE, variable_hint
    key_hint = hint_of(key)
    # Any key inside an object such as `credentials` may hold a secret, except one like `type` or `name`.
    is_part_of_credential = hint is not Hint.NONE and not describes(key)
    if is_part_of_credential or field in _HEADER_FIELDS:
        return max(key_hint, Hint.POSSIBLE), key_hint
    return key_hint, key_hint


def secrets_in(value: Any, path: FieldPath = ()) -> frozenset[str]:
    """Return the credentials in a JSON value, to compare with those of another. Never show or log them."""
    masker = Masker()
    masker.resource(value, path)
    return masker.secrets


def holds_secret(value: Any, path: FieldPath = ()) -> bool:
    """Return whether any part of a JSON value would be masked."""
    return bool(secrets_in(value, path))
