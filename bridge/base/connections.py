"""Pools the connections to Google, and makes every wait on them end at the thread's deadline.

A timeout in `requests` applies to each read separately, so a reply that came a byte at a time would never
time out. These classes shorten each read's timeout to the time that is left (see deadline.py). They work at
the socket, so the deadline also holds for google-auth's own calls.
"""

import functools
import http.client
import io
import math
import socket
import ssl
import time
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from bridge.base import deadline
from bridge.base.errors import GoogleError


class _DeadlineReader(io.RawIOBase):
    """Reads a socket, and raises TimeoutError when the thread's deadline passes."""

    def __init__(self, source: io.RawIOBase, connection: socket.socket) -> None:
        self._source, self._connection = source, connection
        self._read_timeout = connection.gettimeout() or math.inf

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # With no time left, the read is non-blocking and still returns data that has already arrived. The
        # reply may have come in time while the hosting platform had paused this process.
        seconds = deadline.left(self._read_timeout)
        self._connection.settimeout(None if seconds == math.inf else seconds)
        try:
            count = self._source.readinto(buffer)
        except ssl.SSLWantReadError:
            count = None
        if count is None:  # no data had arrived
            raise TimeoutError
        return count

    def close(self) -> None:
        self._source.close()
        super().close()


class _Response(http.client.HTTPResponse):
    """An HTTP response that reads its socket through `_DeadlineReader`."""

    def __init__(self, connection: socket.socket, *arguments: Any, **options: Any) -> None:
        super().__init__(connection, *arguments, **options)
        self.fp = io.BufferedReader(_DeadlineReader(self.fp.detach(), connection))


@functools.cache
def _with_deadline(connection: type) -> type:
    """Return a subclass of a connection class, whose responses are read through `_DeadlineReader`."""
    return type(connection.__name__, (connection,), {"response_class": _Response})


class Adapter(HTTPAdapter):
    """The connection pool.

    If the URL of a sandbox (a local fake of Google) is given, all requests go there.
    """

    def __init__(self, sandbox: str | None) -> None:
        super().__init__(pool_maxsize=512)
        self._sandbox = sandbox

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        """Return a host's pool, whose connections respect the thread's deadline."""
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        pool.ConnectionCls = _with_deadline(type(pool).ConnectionCls)
        return pool

    def send(self, request: requests.PreparedRequest, *arguments: Any, **options: Any) -> requests.Response:
        """Send a request, to the sandbox if there is one."""
        if self._sandbox:
            path_and_query = urlsplit(str(request.url))._replace(scheme="", netloc="").geturl()
            request.url = self._sandbox + path_and_query
        return super().send(request, *arguments, **options)


class TimedSession(requests.Session):
    """A session whose requests never outlast the thread's deadline."""

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """Send a request.

        A timeout that is one number, not a (connect, read) pair, limits the whole exchange.
        """
        timeout = options.get("timeout") or math.inf
        connect, read = timeout if isinstance(timeout, tuple) else (timeout, timeout)
        left = deadline.left()
        if left == 0:
            raise out_of_time()  # not an error of `requests`, which google-auth would retry after a wait
        if min(connect, left) < math.inf:
            options["timeout"] = (min(connect, left), min(read, left))
        if isinstance(timeout, tuple):
            return super().send(request, **options)
        with deadline.within(timeout, time.monotonic):
            return super().send(request, **options)


def out_of_time() -> GoogleError:
    """Return the error for a call that was not sent because the deadline had passed."""
    return GoogleError(code=None, status="OUT_OF_TIME", reason="the call was not sent", sent=False)


def no_reply(error: requests.RequestException) -> GoogleError:
    """Turn an error of `requests` into a GoogleError, which says whether the call may have been sent."""
    cause = getattr(error.args[0], "reason", None) if error.args else None
    # If no connection was made, nothing was sent. urllib3 uses this class for a refused connection too.
    unconnected = isinstance(cause, urllib3.exceptions.ConnectTimeoutError)
    return GoogleError(code=None, status="NO_REPLY", reason=type(error).__name__, sent=not unconnected)
