"""Derives ids, and converts dataclasses to and from JSON."""

import functools
import hashlib
from typing import Any, TypeVar

from pydantic import Field, TypeAdapter

Json = dict[str, Any]
T = TypeVar("T")

_adapter = functools.cache(TypeAdapter[Any])


def derived_id(*parts: object, length: int = 12) -> str:
    """Return an id that is a hash of the parts.

    A repeated operation gets the same id, so it is idempotent.
    """
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:length]


def stored_as(name: str) -> object:
    """Return an annotation that gives a dataclass's field another name in JSON.

    This lets a field be renamed in the code while JSON that was stored under its old name can still be read.
    """
    return Field(alias=name)


def to_json(value: Any) -> Json:
    """Return a dataclass as plain JSON values."""
    return dict(_adapter(value.__class__).dump_python(value, mode="json", by_alias=True))


def from_json(shape: type[T], value: Json | None) -> T:
    """Build a dataclass from what `to_json` returned. Keys that it has no field for are ignored."""
    result: T = _adapter(shape).validate_python(value)  # type: ignore[arg-type]
    return result
