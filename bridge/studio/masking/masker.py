"""Replaces the credentials in a text, or in a whole resource, with numbered masks."""

from typing import Any

from bridge.studio.masking.fields import FieldPath
from bridge.studio.masking.names import VALUE_KEYS, Hint, describes, hint_of

# Maps whose keys are the names of headers, any of which may carry a credential.
_HEADER_FIELDS = ("customHeaders", "webhookHeaders", "headers")


class Masker:
    """Masks credentials. Use one for both sides of a diff, so that a secret has the same number on each."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    @property
    def secrets(self) -> frozenset[str]:
        """The credentials that have been masked so far. Never show or log them."""
        return frozenset(self._numbers)

    def mask_for(self, secret: str) -> str:
        """Return what stands in a credential's place."""
        number = self._numbers.setdefault(secret, len(self._numbers) + 1)
        return f"[hidden {number}]"

    def text(self, text: str, path: FieldPath = ()) -> str:
        """Return the text with each credential masked. Pass a field's whole text, not single lines of it."""
        masked: str = self.resource(text, path)
        return masked

    def resource(self, value: Any, path: FieldPath = ()) -> Any:
        """Return a copy of a JSON value, of the same shape, with each credential masked."""
        field, hint, subject = "", Hint.NONE, Hint.NONE
        for key in path:
            if isinstance(key, str):
                hint, subject = _hints_within(field, key, hint, subject)
                field = key
        return self._copy(value, field, hint, subject)

    def _copy(self, value: Any, field: str, hint: Hint, subject: Hint) -> Any:
        """`hint` is about this value, and `subject` about the variable or parameter that it describes."""
        if isinstance(value, list):
            return [self._copy(item, field, hint, subject) for item in value]
        if isinstance(value, dict):
            if isinstance(name := value.get("name", value.get("key")), str):
                subject = hint_of(name)
            return {
                self._masked(key, "", Hint.NONE): self._copy(
                    inner, key, *_hints_within(field, key, hint, subject)
                )
                for key, inner in value.items()
            }
        if isinstance(value, str):
            return self._masked(value, field, hint)
        if hint >= Hint.PIN and type(value) in (int, float):
            masked = self._masked(str(value), field, Hint.CERTAIN) if abs(value) >= 1000 else str(value)
            return value if masked == str(value) else masked
        return value

    def _masked(self, text: str, field: str, hint: Hint) -> str:
        # Imported on first use, so that compiling its expressions doesn't delay the server's start.
        from bridge.studio.masking.finding import find_secrets

        parts, done = [], 0
        for start, end in find_secrets(text, field, hint):
            parts += [text[done:start], self.mask_for(text[start:end])]
            done = end
        return "".join(parts) + text[done:]


def _hints_within(field: str, key: str, hint: Hint, subject: Hint) -> tuple[Hint, Hint]:
    """Return the hint and the subject for one key of an object, given those of the object."""
    if key in VALUE_KEYS:
        return max(hint, subject), subject
    if key == "schema":
        return Hint.NONE, subject
    own = hint_of(key)
    # The parts of `credentials` or of a secret's default may be secret. Its type and description are not.
    is_part = hint and not describes(key)
    if is_part or field in _HEADER_FIELDS:
        return max(own, Hint.POSSIBLE), own
    return own, own


def secrets_in(value: Any, path: FieldPath = ()) -> frozenset[str]:
    """Return the credentials in a JSON value, to compare with those of another. Never show or log them."""
    masker = Masker()
    masker.resource(value, path)
    return masker.secrets


def holds_secret(value: Any, path: FieldPath = ()) -> bool:
    """Return whether any part of a JSON value would be masked."""
    return bool(secrets_in(value, path))
