"""Writes logs as one JSON object a line, for Cloud Logging. Logs hold no message text and no token."""

import json
import logging
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

TRACE_KEY = "logging.googleapis.com/trace"  # Cloud Logging groups the lines that share this field

# The trace that this thread's lines belong to, or "". A new thread starts without one.
current_trace: ContextVar[str] = ContextVar("current_trace", default="")

# The W3C's header and Google's older one. In each pattern, the group is the trace id.
_TRACE_HEADERS = {
    "traceparent": re.compile(r"(?!ff)[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}(?:-.*)?"),
    "X-Cloud-Trace-Context": re.compile(r"([0-9a-fA-F]{32})(?:/[0-9]*)?(?:;o=[0-9])?"),
}

_logger = logging.getLogger("bridge")


def trace_in(header: Callable[[str], str | None]) -> str:
    """Return a request's trace id, or "" if it has no well-formed one. `header` looks a header up."""
    for name, pattern in _TRACE_HEADERS.items():
        match = pattern.fullmatch((header(name) or "").strip())
        if match and match[1].strip("0"):  # an id of zeros means "no trace"
            return match[1].lower()
    return ""


@contextmanager
def tracing(trace: str) -> Iterator[None]:
    """Put this trace on the thread's log lines until the block ends."""
    token = current_trace.set(trace)
    try:
        yield
    finally:
        current_trace.reset(token)


def trace_field() -> dict[str, str]:
    """Return the field that names the current trace, for a line that will be logged later or elsewhere."""
    trace = current_trace.get()
    return {TRACE_KEY: trace} if trace else {}


class Log:
    """Writes lines that have a stable `event` name and carry the fields given here, such as a turn's id."""

    def __init__(self, **fields: object) -> None:
        self._fields = fields

    def info(self, event: str, message: str, **fields: object) -> None:
        """Log something that is part of normal work."""
        self._write(logging.INFO, event, message, fields)

    def warning(self, event: str, message: str, **fields: object) -> None:
        """Log something that went wrong, but that the bridge can cope with."""
        self._write(logging.WARNING, event, message, fields)

    def error(self, event: str, message: str, **fields: object) -> None:
        """Log a failure that an operator should look into."""
        self._write(logging.ERROR, event, message, fields)

    def bug(self, message: str) -> None:
        """Report the exception that is being handled."""
        _logger.exception(message, extra={"fields": {"event": "bug", **trace_field(), **self._fields}})

    def _write(self, level: int, event: str, message: str, fields: dict[str, object]) -> None:
        _logger.log(
            level, message, extra={"fields": {"event": event, **trace_field(), **self._fields, **fields}}
        )


class JsonFormatter(logging.Formatter):
    """Formats log records for Cloud Logging."""

    def format(self, record: logging.LogRecord) -> str:
        """Return the record as one line of JSON."""
        entry = {
            "severity": record.levelname,
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "message": record.getMessage(),
            **getattr(record, "fields", {"logger": record.name}),
        }
        error = record.exc_info[1] if record.exc_info else None  # exc_info is (type, exception, traceback)
        if error:
            # An exception's own words may quote a message, so only its traceback and type are kept.
            frames = "".join(traceback.format_tb(error.__traceback__))
            entry["stack_trace"] = f"Traceback (most recent call last):\n{frames}{type(error).__name__}"
        return json.dumps(entry, default=str)


def log_to_stdout() -> None:
    """Send the bridge's logs, and other libraries' warnings, to standard output as JSON."""
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    _logger.setLevel(logging.INFO)
