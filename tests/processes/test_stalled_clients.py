"""Clients that send part of a request, or never hang up, keep nobody else waiting."""

import select
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from bridge.sandbox.assistant import Script

ENTRIES = {"serve": ["bridge", "serve"], "gunicorn": ["gunicorn", "app:app"]}


def start(harness, entry, seconds):
    program = (
        "import runpy, sys; from bridge.web import gunicorn_worker as worker;"
        f"worker.REQUEST_SECONDS, worker.LINGER_SECONDS = {seconds}, 0; sys.argv = {ENTRIES[entry]};"
        "runpy.run_module(sys.argv[0], run_name='__main__')"
    )
    return harness.start_bridge({}, [sys.executable, "-c", program], Path(__file__).resolve().parents[2])


def beginnings(harness):
    post, token = "POST / HTTP/1.1\r\nHost: a\r\n", f"Authorization: Bearer {harness.signer.token()}\r\n"
    body = "Content-Length: 50000\r\n\r\n{"
    return [
        "",
        post + "Padding: ",
        post + body,
        post + "Connection: close\r\n" + body,
        post + token + body,
        post + token + "Transfer-Encoding: chunked\r\n\r\nffff\r\n{",
        "GET /health HTTP/1.1\r\nHost: a\r\n\r\n" + post + "Padding: ",
    ]


@pytest.fixture
def connect(harness):
    def connect(beginning):
        client = socket.create_connection(("127.0.0.1", urlsplit(harness.bridge.url).port), 30)
        stack.enter_context(client).sendall(beginning.encode())
        return client

    with ExitStack() as stack:
        yield connect


def is_closed(client, seconds=0.0):
    poller = select.poll()
    poller.register(client, select.POLLIN)
    try:
        while poller.poll(seconds * 1000):
            if not client.recv(65536):
                return True
    except ConnectionError:
        return True
    return False


def test_others_are_answered_while_hundreds_stall(harness, connect):
    bridge = start(harness, "gunicorn", 600)
    clients = [connect(beginning) for beginning in beginnings(harness) * 50]
    assert bridge.request("GET", "/health", {}, None, 30).status_code == 200
    assert [message.readable for message in harness.ask("Hello", Script().say("Hi."))] == ["Hi."]
    assert not is_closed(clients[1])

    endless = connect("GET /health HTTP/1.1\r\n")
    with suppress(ConnectionError):
        endless.sendall(b"Padding: %b\r\n" % (b"a" * 8000) * 20)
    assert is_closed(endless, 30)


def test_they_are_closed_even_if_they_dribble_and_a_slow_answer_is_not_cut_off(harness, connect):
    start(harness, "serve", 0.3)
    harness.sandbox.latency = 0.5  # the webhook waits this long for Google's keys
    assert harness.deliver(harness.events.added()).status_code == 200
    silent, dribbling = ([connect(beginning) for beginning in beginnings(harness)] for _ in range(2))

    def dribble():
        for client in dribbling:
            with suppress(ConnectionError):
                client.send(b"a")
        return all(map(is_closed, silent + dribbling))

    harness.wait_for(dribble, 30)
    assert "Traceback" not in harness.output
