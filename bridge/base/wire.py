"""Reads Google's JSON into pydantic models."""

from datetime import UTC, datetime
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from bridge.base.errors import GoogleError


class Wire(BaseModel):
    """The base class of every model of Google's JSON.

    Google writes camelCase, leaves out empty fields, and adds fields that it doesn't document.
    """

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, frozen=True, hide_input_in_errors=True
    )


Model = TypeVar("Model", bound=Wire)


def read_as(model: type[Model], reply: object) -> Model:
    """Read a reply into a model, or raise GoogleError if it has another shape."""
    try:
        return model.model_validate(reply)
    except ValidationError:
        raise GoogleError(code=None, status="UNREADABLE_REPLY") from None


def timestamp(time: float) -> str:
    """Format Unix seconds as an RFC 3339 time in UTC, as Google's APIs take it."""
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
