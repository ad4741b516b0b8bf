"""Replaces the credentials in a text, or in a whole resource, with numbered masks."""

from typing import Any

from bridge.studio.masking.fields import FieldPath, is_withheld
from bridge.studio.secrets import Hider


class Masker:
    """Masks credentials. Use one for both sides of a diff, so that a secret has the same number on each."""

    def __init__(self) -> None:
        self._hider = Hider()

    def text(self, text: str, path: FieldPath = ()) -> str:
        """Return the text with each credential masked. Pass a field's whole text, not single lines of it."""
        return self._hider.field(text) if is_withheld(path) else self._hider.within(text)

    def resource(self, value: Any, path: FieldPath = ()) -> Any:
        """Return a copy of a JSON value, of the same shape, with each credential masked."""
        if isinstance(value, dict):
            return {key: self.resource(inner, (*path, key)) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.resource(item, path) for item in value]
        return self.text(value, path) if isinstance(value, str) else value

    @property
    def secrets(self) -> frozenset[str]:
        """The credentials that have been masked so far. Never show or log them."""
        return frozenset(self._hider.found)


def secrets_in(value: Any, path: FieldPath = ()) -> frozenset[str]:
    """Return the credentials in a JSON value, to compare with those of another. Never show or log them."""
    masker = Masker()
    masker.resource(value, path)
    return masker.secrets


def holds_secret(value: Any, path: FieldPath = ()) -> bool:
    """Return whether any part of a JSON value would be masked."""
    return bool(secrets_in(value, path))
