"""A proxy on loopback in front of a database, which adds delay, counts round trips and can go silent.

It runs in its own process, so that its timing doesn't depend on the threads of the test.
"""

import itertools
import multiprocessing
import queue
import socket
import threading
import time
from contextlib import suppress

from sqlalchemy import make_url

_SPAWN = multiprocessing.get_context("spawn")


class Network:
    """The running proxy. Connect to its `url` in place of the database's."""

    def __init__(self, url, round_trip=0.0):
        """Start the proxy. `url` must name a Unix socket, as those of `tests.postgres` do."""
        direct = make_url(url)
        self._round_trips, self._opened, self._silenced = (_SPAWN.Value("q", 0) for _ in range(3))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            target = f"{direct.query['host']}/.s.PGSQL.{direct.query.get('port', 5432)}"
            arguments = listener, target, round_trip / 2, self._round_trips, self._opened, self._silenced
            self._process = _SPAWN.Process(target=_serve, args=arguments, daemon=True)
            self._process.start()
            self.url = f"postgresql://bridge@127.0.0.1:{listener.getsockname()[1]}/{direct.database}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join()

    @property
    def round_trips(self):
        """How many times a client has started to send, at first or after a reply. Connecting counts too."""
        return self._round_trips.value

    def silence(self):
        """Stop passing data on the connections that are open now, without closing them."""
        self._silenced.value = self._opened.value


def _serve(listener, target, delay, round_trips, opened, silenced):
    """Accept connections, and forward each in both directions with a delay."""

    def forward(source, sink, number, last_speaker, from_client):
        on_the_way = queue.SimpleQueue()

        def deliver():
            with suppress(OSError):
                while True:
                    due, data = on_the_way.get()
                    time.sleep(max(0, due - time.monotonic()))
                    if number > silenced.value:
                        if data:
                            sink.sendall(data)
                        else:
                            sink.shutdown(socket.SHUT_RDWR)
                    if not data:
                        return

        threading.Thread(target=deliver, daemon=True).start()
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if from_client and last_speaker != [source]:
                    with round_trips.get_lock():
                        round_trips.value += 1
                last_speaker[:] = [source]
                on_the_way.put((time.monotonic() + delay, data))
        on_the_way.put((time.monotonic() + delay, b""))

    kept = []  # a silent connection must not be closed by being collected
    for number in itertools.count(1):
        client, server, last_speaker = listener.accept()[0], socket.socket(socket.AF_UNIX), []
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server.connect(target)
        opened.value = number
        kept += [client, server]
        for ends in ((client, server), (server, client)):
            arguments = *ends, number, last_speaker, ends[0] is client
            threading.Thread(target=forward, args=arguments, daemon=True).start()
