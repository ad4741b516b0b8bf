"""Plain values: JSON, and ids."""

import functools
import hashlib
from typing import Any, TypeVar

from pydantic import TypeAdapter

Json = dict[str, Any]
T = TypeVar("T")

_adapter = functools.cache(TypeAdapter[Any])


def derived_id(*parts: object, length: int = 12) -> str:
    """The same parts give the same id, so storing something a second time finds the first."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:length]


def to_json(value: Any) -> Json:
    return dict(_adapter(value.__class__).dump_python(value, mode="json"))


def from_json(shape: type[T], value: Json | None) -> T:
    result: T = _adapter(shape).validate_python(value)  # type: ignore[arg-type]
    return result
