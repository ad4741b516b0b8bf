"""The pool of connections to Google. Whichever library uses it, no wait outlasts the thread's deadline.

A timeout in `requests` limits one silence, so a reply that comes a byte at a time would never meet it.
"""

import functools
import http.client
import io
import math
import socket
import ssl
import time
from contextlib import nullcontext
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from bridge.base import deadline
from bridge.base.errors import GoogleError


class _DeadlineReader(io.RawIOBase):
    def __init__(self, source: io.RawIOBase, connection: socket.socket) -> None:
        self._source, self._connection = source, connection
        self._silence = connection.gettimeout() or math.inf

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # With no time left it still takes what has arrived, as a process that was frozen should.
        seconds = deadline.left(self._silence)
        self._connection.settimeout(None if seconds == math.inf else seconds)
        try:
            count = self._source.readinto(buffer)
        except ssl.SSLWantReadError:
            count = None
        if count is None:
            raise TimeoutError
        return count

    def close(self) -> None:
        self._source.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, connection: socket.socket, *arguments: Any, **options: Any) -> None:
        super().__init__(connection, *arguments, **options)
        self.fp = io.BufferedReader(_DeadlineReader(self.fp.detach(), connection))


@functools.cache
def _with_deadline(connection: type) -> type:
    return type(connection.__name__, (connection,), {"response_class": _Response})


class Adapter(HTTPAdapter):
    def __init__(self, sandbox: str | None) -> None:
        super().__init__(pool_maxsize=512)
        self._sandbox = sandbox

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        pool.ConnectionCls = _with_deadline(type(pool).ConnectionCls)
        return pool

    def send(self, request: requests.PreparedRequest, *arguments: Any, **options: Any) -> requests.Response:
        if self._sandbox:
            request.url = self._sandbox + urlsplit(str(request.url))._replace(scheme="", netloc="").geturl()
        return super().send(request, *arguments, **options)


class TimedSession(requests.Session):
    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """A timeout that is one number limits the whole exchange."""
        timeout = options.get("timeout") or math.inf
        connect, read = timeout if isinstance(timeout, tuple) else (timeout, timeout)
        if not (left := deadline.left()):
            raise out_of_time()  # after an error of `requests`, google-auth would wait and try again
        if min(connect, left) < math.inf:
            options["timeout"] = (min(connect, left), min(read, left))
        with nullcontext() if isinstance(timeout, tuple) else deadline.within(timeout, time.monotonic):
            return super().send(request, **options)


def out_of_time() -> GoogleError:
    return GoogleError(None, "OUT_OF_TIME", "the call was not sent", sent=False)


def no_reply(error: requests.RequestException) -> GoogleError:
    cause = getattr(error.args[0], "reason", None) if error.args else None
    unconnected = isinstance(cause, urllib3.exceptions.ConnectTimeoutError)  # a refusal is one kind
    return GoogleError(None, "NO_REPLY", type(error).__name__, sent=not unconnected)
