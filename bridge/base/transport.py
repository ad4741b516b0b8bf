"""The one pooled transport that carries every call to Google."""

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

SILENCE_SECONDS = 180  # what the assistant's own console allows
CHUNK_BYTES = 65536


def _read_json(chunks: Iterator[bytes]) -> Json:
    return dict(json.loads(b"".join(chunks)))


@dataclass(frozen=True, slots=True)
class Call:
    method: str
    url: str
    body: Json | None = None
    query: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    upload: Callable[[], Iterator[bytes]] | None = None  # in place of a body; called for each attempt
    seconds: float = CALL_SECONDS  # for each attempt, to the reply's last byte
    read: Callable[[Iterator[bytes]], Json] = _read_json  # for a reply that may be too large to hold


@dataclass(frozen=True, slots=True)
class Download:
    """A reply that is read as it arrives. `close` may be called from any thread, and ends `chunks`."""

    content_type: str
    chunks: Iterator[bytes]
    close: Callable[[], None]


class Transport(Protocol):
    """Both methods, and a download's chunks, fail with GoogleError and nothing else."""

    def call(self, call: Call) -> Json: ...
    def download(self, call: Call) -> Download: ...


def google_session(endpoint: str | None) -> requests.Session:
    """With an endpoint, everything goes to that sandbox."""
    session, adapter = TimedSession(), Adapter(endpoint)
    session.mount("https://", adapter)
    session.mount("http://", adapter)
    session.trust_env = endpoint is None  # a proxy must not take the sandbox's calls off this machine
    return session


class HttpTransport:
    def __init__(self, session: requests.Session, token: Callable[[str | None], str]) -> None:
        """`token` returns an access token other than the one that it is given."""
        self._session = session
        self._token = token

    def call(self, call: Call) -> Json:
        with self._reply(call, call.seconds) as response, response:
            try:
                return call.read(response.iter_content(CHUNK_BYTES))
            except (ValueError, TypeError):
                raise GoogleError(None, "UNREADABLE_REPLY") from None

    def download(self, call: Call) -> Download:
        with self._reply(call, SILENCE_SECONDS) as response:
            pass  # from here on, only a silence is limited

        def chunks() -> Iterator[bytes]:
            try:
                while chunk := response.raw.read1(CHUNK_BYTES, decode_content=True):
                    yield chunk
            except (urllib3.exceptions.HTTPError, OSError) as error:
                raise GoogleError(None, "BROKEN_STREAM", type(error).__name__) from None
            finally:
                response.close()

        def close() -> None:
            with suppress(ValueError, RuntimeError, OSError):  # it has ended already
                response.raw.shutdown()

        return Download(response.headers.get("Content-Type", ""), chunks(), close)

    @contextmanager
    def _reply(self, call: Call, seconds: float) -> Iterator[requests.Response]:
        """The block has what is left of the seconds."""
        token = None
        for last in (False, True):
            token = self._token(token)
            try:
                with ExitStack() as limit:
                    response = self._send(call, token, seconds, limit)
                    if response.status_code < 300:
                        yield response
                        return
                    with response:
                        if last or response.status_code != 401:
                            text = b"".join(islice(response.iter_content(CHUNK_BYTES), 64))
                            raise refusal(response.status_code, text.decode(errors="replace"), call.body)
            except requests.RequestException as error:
                raise no_reply(error) from None

    def _send(self, call: Call, token: str, seconds: float, limit: ExitStack) -> requests.Response:
        def upload(content: Iterator[bytes]) -> Iterator[bytes]:
            yield from content  # a large file takes as long as it takes
            limit.enter_context(deadline.within(seconds, time.monotonic))

        headers, body = {"Authorization": f"Bearer {token}", **call.headers}, None
        if call.body is not None:
            headers["Content-Type"] = "application/json; charset=utf-8"
            body = json.dumps(call.body, ensure_ascii=False).encode(errors="replace")
        if not call.upload:
            limit.enter_context(deadline.within(seconds, time.monotonic))
        return self._session.request(
            call.method,
            call.url,
            params=call.query,
            data=upload(call.upload()) if call.upload else body,
            headers=headers,
            stream=True,
            timeout=(call.seconds, seconds),
            allow_redirects=False,
        )


def refusal(code: int, text: str, sent: Json | None) -> GoogleError:
    """Reads an error body, which may be wrapped in a list or be a proxy's HTML."""
    try:
        parsed = json.loads(text)
        error = (parsed[0] if isinstance(parsed, list) else parsed)["error"]
        status, message = str(error.get("status", "UNKNOWN")), str(error.get("message", ""))
    except (ValueError, LookupError, TypeError, AttributeError):
        return GoogleError(code, "NOT_JSON")
    # Google's errors can quote the request, and the reason goes to the log.
    ours = set(re.findall(r"\w+", " ".join(_strings(sent))))
    unescaped = re.sub(r"\\(u[0-9a-fA-F]{4}|.)", " ", message[:300])
    reason = re.sub(r"\w+", lambda word: "…" if word[0] in ours else word[0], unescaped)
    return GoogleError(code, status, reason)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
