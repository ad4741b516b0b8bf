"""Adds limits on slow clients to gunicorn's threaded worker, which has no settings for them."""

import errno
import socket
import time
from typing import Any

from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

REQUEST_SECONDS = 10  # the time allowed for a request to arrive; its answer may take longer
HEAD_BYTES = 65536  # the limit on the request line and the headers together
LINGER_SECONDS = 2  # how long to wait for the client to close its end of a finished connection


class _Client(socket.socket):
    """A client's socket that reports a reset if the client is too slow or its headers are too long."""

    read_deadline = 0.0  # after this time, only what has already arrived is read
    header_bytes_left: int | None = None  # None once the headers have been read

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        self.settimeout(max(0, self.read_deadline - time.monotonic()))
        try:
            data = super().recv(size, flags)
        except (TimeoutError, BlockingIOError):
            raise ConnectionResetError(errno.ECONNRESET, "too slow") from None
        finally:
            self.settimeout(REQUEST_SECONDS)  # for a client that doesn't read its reply
        if self.header_bytes_left is not None:
            self.header_bytes_left -= len(data)
            if self.header_bytes_left < 0:
                raise ConnectionResetError(errno.ECONNRESET, "too long")
        return data


class GuardedWorker(ThreadWorker):  # type: ignore[misc]
    """A threaded worker on which a stalled client can hold a thread for only a limited time."""

    def handle(self, conn: Any) -> object:
        """Serve one request on a connection, and return whether to keep the connection open."""
        if not conn.initialized:
            conn.sock = _Client(fileno=conn.sock.detach())
            # Skip gunicorn's own wait for the first bytes, which would use a second file descriptor.
            conn.data_ready = True
        conn.sock.read_deadline = time.monotonic() + REQUEST_SECONDS
        conn.sock.header_bytes_left = HEAD_BYTES
        if keep_alive := super().handle(conn):
            return keep_alive
        # Wait here for the client to hang up. Gunicorn would wait on the thread that accepts all connections.
        with conn.sock.dup() as duplicate:
            duplicate.read_deadline = time.monotonic() + LINGER_SECONDS
            close_graceful(duplicate)
        conn.sock.read_deadline = 0  # so that gunicorn's own close doesn't wait again
        return False

    def handle_request(self, req: Any, conn: Any) -> object:
        """Run the application, once the request's headers have arrived."""
        conn.sock.header_bytes_left = None  # the application limits the body
        return super().handle_request(req, conn)
