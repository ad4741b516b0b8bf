"""No call to Google outlasts its own seconds or its thread's deadline, however the reply is drawn out."""

import socket
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest
from google.oauth2.credentials import Credentials

from bridge.base import credentials, deadline
from bridge.base.credentials import AccessTokens
from bridge.base.errors import GoogleError
from bridge.base.transport import Call, HttpTransport, google_session
from bridge.identity.oauth import TOKEN_URL, OAuth

URL = "https://chat.googleapis.com/v1/spaces"
CLIENT = SimpleNamespace(
    oauth_client_id="id",
    oauth_client_secret="secret",
    url="https://bridge.example/",
    callback_under_path=False,
)
SLOW = {
    "silence": b"",
    "headers": b"HTTP/1.1 200 OK\r\nPadding: ",
    "body": b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{}",
    "error": b"HTTP/1.1 400 No\r\nConnection: close\r\n\r\n{}",
}


@pytest.fixture
def google():
    """Replies with `start`, and then with a space at a time, until the client leaves or it gives up."""
    listener = socket.create_server(("127.0.0.1", 0))
    google = SimpleNamespace(start=b"", requests=0, gave_up=False)

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection, suppress(ConnectionError):
                    connection.recv(65536)
                    google.requests += 1
                    connection.sendall(google.start)
                    for _ in range(500):
                        connection.sendall(b" " if google.start else b"")
                        time.sleep(0.01)
                    google.gave_up = True

    threading.Thread(target=serve, daemon=True).start()
    with listener, google_session(f"http://127.0.0.1:{listener.getsockname()[1]}") as google.session:
        google.transport = HttpTransport(google.session, lambda other_than: "token")
        yield google


def tokens(google):
    grant = Credentials(None, "refresh", token_uri=TOKEN_URL, client_id="id", client_secret="secret")
    return AccessTokens(grant, google.session)


CALLERS = {
    "call": lambda google: google.transport.call(Call("GET", URL)),
    "download": lambda google: list(google.transport.download(Call("GET", URL)).chunks),
    "token": lambda google: tokens(google).get(),
    "oauth": lambda google: OAuth(CLIENT, google.session).revoke("token"),
}


@pytest.mark.parametrize("slow", SLOW)
@pytest.mark.parametrize("upload", [None, lambda: iter([b"file"])], ids=["plain", "upload"])
def test_a_call_ends_after_its_seconds_with_an_unclear_outcome(google, slow, upload):
    google.start = SLOW[slow]
    with pytest.raises(GoogleError) as caught:
        google.transport.call(Call("POST", URL, upload=upload, seconds=0.1))
    assert caught.value.in_flight is True
    assert google.gave_up is False
    assert deadline.left(5) == 5


@pytest.mark.parametrize("slow", ["silence", "body"])
@pytest.mark.parametrize("caller", CALLERS)
def test_every_caller_stops_at_the_deadline(google, caller, slow):
    google.start = SLOW[slow]
    with deadline.within(0.05, time.monotonic), pytest.raises(GoogleError):
        CALLERS[caller](google)
    assert not google.gave_up


@pytest.mark.parametrize("caller", CALLERS)
def test_with_no_time_left_nothing_is_sent(google, caller):
    with deadline.within(0, time.monotonic), pytest.raises(GoogleError) as caught:
        CALLERS[caller](google)
    assert caught.value.sent is False
    assert google.requests == 0


def test_a_401_that_uses_up_the_time_is_not_followed_by_a_second_attempt(google):
    google.start, clock = b"HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n", [0]
    transport = HttpTransport(
        google.session, lambda other_than: clock.append(60 * bool(other_than)) or "token"
    )
    with deadline.within(25, lambda: clock[-1]), pytest.raises(GoogleError) as caught:
        transport.call(Call("GET", URL))
    assert caught.value.sent is False
    assert google.requests == 1


def test_a_refresh_ends_by_itself_for_a_caller_with_no_deadline(google, monkeypatch):
    monkeypatch.setattr(credentials, "REFRESH_SECONDS", 0.1)
    google.start = SLOW["body"]
    with pytest.raises(GoogleError) as caught:
        tokens(google).get()
    assert caught.value.sent is False
    assert google.gave_up is False


def test_sending_a_file_does_not_count_against_the_seconds(google):
    def content():
        yield b"file"
        left.append(deadline.left(99))

    google.start, left = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}", []
    assert (google.transport.call(Call("POST", URL, upload=content)), left) == ({}, [99])
