"""Sends every call to Google, over one pool of connections."""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol

import requests
import urllib3

from bridge.base import deadline
from bridge.base.connections import Adapter, TimedSession, no_reply
from bridge.base.deadline import CALL_SECONDS
from bridge.base.errors import GoogleError
from bridge.base.values import Json

SILENCE_SECONDS = 180  # how long a download may send nothing; the assistant's own console allows the same
CHUNK_BYTES = 65536
MAX_REASON_LENGTH = 300  # how many characters of Google's error message are kept
MAX_ERROR_CHUNKS = 64  # how much of an error's body is read


def _read_json(chunks: Iterator[bytes]) -> Json:
    return dict(json.loads(b"".join(chunks)))


@dataclass(frozen=True, slots=True)
class Call:
    """One HTTP request to Google."""

    method: str
    url: str
    body: Json | None = None
    query: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    # Yields a file to send in place of `body`; called again for each attempt.
    upload: Callable[[], Iterator[bytes]] | None = None
    seconds: float = CALL_SECONDS  # the time allowed for each attempt, up to the reply's last byte
    # Parses the reply's chunks. A caller that expects a very large reply passes a parser that limits memory.
    read: Callable[[Iterator[bytes]], Json] = _read_json


@dataclass(frozen=True, slots=True)
class Download:
    """A reply that is read as it arrives. `close` may be called from any thread, and ends `chunks`."""

    content_type: str
    chunks: Iterator[bytes]
    close: Callable[[], None]


class Transport(Protocol):
    """Makes calls to Google. Both methods, and a download's chunks, fail only with GoogleError."""

    def call(self, call: Call) -> Json:
        """Make the call and return its JSON reply."""

    def download(self, call: Call) -> Download:
        """Make the call and return its reply as it arrives."""


def google_session(endpoint: str | None) -> requests.Session:
    """Return the HTTP session for calls to Google. With an endpoint, they all go to that sandbox."""
    session, adapter = TimedSession(), Adapter(endpoint)
    session.mount("https://", adapter)
    session.mount("http://", adapter)
    session.trust_env = endpoint is None  # a proxy must not take the sandbox's calls off this machine
    return session


class HttpTransport:
    """The real transport. It tries again once, with a new access token, after a 401."""

    def __init__(self, session: requests.Session, token: Callable[[str | None], str]) -> None:
        """`token` returns an access token. Its argument is a token that Google has refused, or None."""
        self._session = session
        self._token = token

    def call(self, call: Call) -> Json:
        """Make the call and return its JSON reply."""
        with self._reply(call, call.seconds) as response, response:  # the second item closes the response
            try:
                return call.read(response.iter_content(CHUNK_BYTES))
            except (ValueError, TypeError):
                raise GoogleError(code=None, status="UNREADABLE_REPLY") from None

    def download(self, call: Call) -> Download:
        """Make the call and return its reply as it arrives."""
        # Leave the block at once, which ends the overall deadline. The body may then take any time to arrive,
        # as long as no pause in it exceeds the socket's read timeout.
        with self._reply(call, SILENCE_SECONDS) as response:
            pass

        def chunks() -> Iterator[bytes]:
            try:
                while chunk := response.raw.read1(CHUNK_BYTES, decode_content=True):
                    yield chunk
            except (urllib3.exceptions.HTTPError, OSError) as error:
                raise GoogleError(code=None, status="BROKEN_STREAM", reason=type(error).__name__) from None
            finally:
                response.close()

        def close() -> None:
            with suppress(ValueError, RuntimeError, OSError):  # it has ended already
                response.raw.shutdown()

        return Download(response.headers.get("Content-Type", ""), chunks(), close)

    @contextmanager
    def _reply(self, call: Call, seconds: float) -> Iterator[requests.Response]:
        """Send the call and yield its successful response. After a 401, send it once more with a new token.

        `seconds` is one deadline for both the request and the body of the caller's `with` block.
        """
        token = None
        for is_retry in (False, True):
            token = self._token(token)
            try:
                with ExitStack() as stack:
                    response = self._send(call, token, seconds, stack)
                    if response.status_code < 300:
                        yield response
                        return
                    with response:
                        if is_retry or response.status_code != 401:
                            text = b"".join(islice(response.iter_content(CHUNK_BYTES), MAX_ERROR_CHUNKS))
                            raise refusal(response.status_code, text.decode(errors="replace"), call.body)
            except requests.RequestException as error:
                raise no_reply(error) from None

    def _send(self, call: Call, token: str, seconds: float, stack: ExitStack) -> requests.Response:
        """Send one attempt, and start its deadline once any upload has been sent.

        The deadline is entered on the caller's `stack`, so that it also covers reading the reply.
        """

        def upload(content: Iterator[bytes]) -> Iterator[bytes]:
            yield from content  # the upload itself has no deadline, since a file may be large
            stack.enter_context(deadline.within(seconds, time.monotonic))

        headers = {"Authorization": f"Bearer {token}", **call.headers}
        body = None
        if call.body is not None:
            headers["Content-Type"] = "application/json; charset=utf-8"
            body = json.dumps(call.body, ensure_ascii=False).encode(errors="replace")
        if not call.upload:
            stack.enter_context(deadline.within(seconds, time.monotonic))
        return self._session.request(
            call.method,
            call.url,
            params=call.query,
            data=upload(call.upload()) if call.upload else body,
            headers=headers,
            stream=True,
            timeout=(call.seconds, seconds),  # to connect, and for each read
            allow_redirects=False,
        )


def refusal(code: int, text: str, sent: Json | None) -> GoogleError:
    """Turn an error response into a GoogleError. `sent` is the body of the request.

    The response's `text` is usually Google's JSON, but may be wrapped in a list, or be a proxy's HTML.
    """
    try:
        parsed = json.loads(text)
        if isinstance(parsed, list):
            parsed = parsed[0]
        error = parsed["error"]
        status, message = str(error.get("status", "UNKNOWN")), str(error.get("message", ""))
    except (ValueError, LookupError, TypeError, AttributeError):
        return GoogleError(code, "NOT_JSON")
    # The reason goes to the log, and Google's errors can quote the request. So hide each word that we sent.
    ours = set(re.findall(r"\w+", " ".join(_strings(sent))))
    # Replace escapes such as \n with spaces first, or they would join the next word and disguise it.
    unescaped = re.sub(r"\\(u[0-9a-fA-F]{4}|.)", " ", message[:MAX_REASON_LENGTH])
    reason = re.sub(r"\w+", lambda word: "…" if word[0] in ours else word[0], unescaped)
    return GoogleError(code, status, reason)


def _strings(value: object) -> Iterator[str]:
    """Yield every string value in a JSON value, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        for item in items:
            yield from _strings(item)
