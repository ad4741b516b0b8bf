"""Gunicorn's threaded worker, with limits on what a client can make it wait for. It has no such settings."""

import errno
import socket
import time
from typing import Any

from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

REQUEST_SECONDS = 10  # for a request to arrive, however long its answer then takes
HEAD_BYTES = 65536
LINGER_SECONDS = 2


class _Client(socket.socket):
    """A client that is too slow, or whose headers are too long, counts as gone."""

    until = 0.0  # after which only what has already arrived is read
    room: int | None = None

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        self.settimeout(max(0, self.until - time.monotonic()))
        try:
            data = super().recv(size, flags)
        except (TimeoutError, BlockingIOError):
            raise ConnectionResetError(errno.ECONNRESET, "too slow") from None
        finally:
            self.settimeout(REQUEST_SECONDS)  # for a client that doesn't read its reply
        if self.room is not None:
            self.room -= len(data)
            if self.room < 0:
                raise ConnectionResetError(errno.ECONNRESET, "too long")
        return data


class GuardedWorker(ThreadWorker):  # type: ignore[misc]
    def handle(self, conn: Any) -> object:
        if not conn.initialized:
            conn.sock = _Client(fileno=conn.sock.detach())
            conn.data_ready = True  # gunicorn's own wait would take a second file descriptor
        conn.sock.until, conn.sock.room = time.monotonic() + REQUEST_SECONDS, HEAD_BYTES
        if keep_alive := super().handle(conn):
            return keep_alive
        # Gunicorn waits for the client to hang up too, but on the thread that accepts everyone else.
        with conn.sock.dup() as twin:
            twin.until = time.monotonic() + LINGER_SECONDS
            close_graceful(twin)
        conn.sock.until = 0
        return False

    def handle_request(self, req: Any, conn: Any) -> object:
        conn.sock.room = None  # the application limits the body
        return super().handle_request(req, conn)
