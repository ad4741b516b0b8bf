"""Serves all the fakes of Google's APIs from one local HTTP server, at the same paths as Google."""

import json
import math
import select
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qs, parse_qsl, unquote, urlsplit

from bridge.sandbox.assistant import AssistantSwitches, EventStream, FakeAssistant
from bridge.sandbox.base.service import Call, Service
from bridge.sandbox.base.wire import Clock, Reply, Request
from bridge.sandbox.chat import ChatSwitches, FakeChat
from bridge.sandbox.cloud.groups import FakeGroups
from bridge.sandbox.cloud.secret_manager import FakeSecrets
from bridge.sandbox.cloud.storage import KEPT_BYTES, UPLOAD_PREFIX, Blob, FakeStorage
from bridge.sandbox.events import ENDPOINT_URL
from bridge.sandbox.identity.oauth import PROJECT_NUMBER, TOKEN_PATH, TokenEndpoint
from bridge.sandbox.identity.sign_in import AUTHORIZE_PATH, REVOKE_PATH, FakeSignIn, form_of
from bridge.sandbox.identity.signer import CERTIFICATE_PATHS, Signer
from bridge.sandbox.serving.forwarder import Forwarder
from bridge.sandbox.serving.framing import Framer
from bridge.sandbox.tasks import FakeTasks

_LAST_CHUNK = b"0\r\n\r\n"  # ends a response that uses chunked transfer encoding
_READ_BYTES = 2**16
_POLL_SECONDS = 0.02  # how soon a waiting thread notices a cancel, a hang-up or the shutdown


class Sandbox:
    """All the fakes, and the running HTTP server in front of them.

    Hold `lock` to use a fake while requests may be arriving.
    """

    def __init__(
        self,
        chat_switches: ChatSwitches | None = None,
        assistant_switches: AssistantSwitches | None = None,
        clock: Clock = time.time,
    ) -> None:
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        # A replay sets this to control the fakes' clock. Tokens keep the real clock, as google-auth does.
        self.time: float | None = None
        self.streams: list[EventStream] = []  # the event streams that were opened while `time` was set
        self.lock = threading.RLock()
        self.closed = threading.Event()
        self.tokens = TokenEndpoint(self.url, clock)
        self.signer = Signer(PROJECT_NUMBER, ENDPOINT_URL, clock)
        # The fakes' clock, which gives `self.time` if that is set.
        self.clock = clock = partial(self._now, clock)
        self.chat = FakeChat(clock, chat_switches, self.tokens.check)
        self.assistant = FakeAssistant(clock, assistant_switches, self.tokens.check)
        self.studio = self.assistant.studio
        self.storage = self.assistant.storage = FakeStorage(clock, check_token=self.tokens.check)
        self.tasks = FakeTasks(clock, check_token=self.tokens.check, signer=self.signer)
        self.secrets = FakeSecrets(clock, self.tokens.check)
        self.groups = FakeGroups(clock, self.tokens.check)
        self.sign_in = FakeSignIn(clock, self.tokens, self.signer)
        self._services: dict[str, Service[Any]] = {  # by path; the first match wins
            "/v1beta/": self.assistant,
            "/storage/": self.storage,
            UPLOAD_PREFIX: self.storage,
            "/v2/": self.tasks,
            "/v1/groups": self.groups,
            "/v1/projects/": self.secrets,
            **dict.fromkeys((AUTHORIZE_PATH, TOKEN_PATH, REVOKE_PATH), self.sign_in),
            "": self.chat,
        }
        self.kept_bytes: float = KEPT_BYTES  # the largest upload whose content is kept
        self.certificate_fetches: Counter[str] = Counter()  # by key set: "oidc" or "chat"
        self.certificate_max_age = 3600
        # Simulated latency in seconds, split evenly before and after a request is applied. A function can
        # return the two delays instead.
        self.latency: float | Callable[[Request], tuple[float, float]] = 0.0
        # How soon an event stream notices a cancel. Many streams that poll often can use a whole core.
        self.poll_seconds = _POLL_SECONDS
        # Runs outside the lock, after a request has been applied and before its reply is sent.
        self.before_reply: Callable[[Request], None] | None = None
        threading.Thread(target=self._server.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the server, and end the requests that are waiting."""
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _now(self, clock: Clock) -> float:
        return clock() if self.time is None else self.time

    def forward(self, forwarder: Forwarder) -> None:
        """Put the real assistant and its bucket in place of the fakes."""
        self._services |= dict.fromkeys(("/v1beta/", "/storage/", UPLOAD_PREFIX), forwarder)
        self.kept_bytes = math.inf

    @property
    def services(self) -> list[Service[Any]]:
        """Every fake, once each."""
        return list(dict.fromkeys([*self._services.values(), self.studio]))

    @property
    def refusals(self) -> list[Call]:
        """The calls to any fake that broke a rule, oldest first."""
        with self.lock:
            calls = (call for service in self.services for call in service.refusals)
            return sorted(calls, key=lambda call: call.time)

    def handle(self, request: Request) -> Reply | EventStream:
        """Pass a request to the fake that serves its path, and return the answer."""
        with self.lock:
            if request.method == "GET" and request.path in CERTIFICATE_PATHS:
                key_set = CERTIFICATE_PATHS[request.path]
                self.certificate_fetches[key_set] += 1
                return Reply(200, self.signer.certificates(key_set))
            # A service account's token request has an assertion. A person's goes to the fake sign-in instead.
            if request.method == "POST" and request.path == TOKEN_PATH and "assertion" in form_of(request):
                return self.tokens.exchange(form_of(request))
            prefix = next(prefix for prefix in self._services if request.path.startswith(prefix))
            service = self._services[prefix]
            if service is self.assistant and self.studio.serves(request):
                service = self.studio
            result: Reply | EventStream | Callable[[], Reply] = service.handle(request)
        return result() if callable(result) else result  # a forwarded call waits outside the lock


class _Server(ThreadingHTTPServer):
    """An HTTP server on a free loopback port, with a thread for each connection."""

    request_queue_size = 512

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.sandbox = sandbox


class _Handler(BaseHTTPRequestHandler):
    """Translates between HTTP and the fakes' `Request` and `Reply`."""

    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # tests kill clients on purpose
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since the fakes record every call."""

    def _serve(self) -> None:
        sandbox = self.server.sandbox
        request = self._read_request()
        latency = sandbox.latency
        delay_before, delay_after = latency(request) if callable(latency) else (latency / 2, latency / 2)
        if sandbox.closed.wait(delay_before):
            self.close_connection = True
            return
        result = sandbox.handle(request)
        if sandbox.before_reply:
            sandbox.before_reply(request)
        sandbox.closed.wait(delay_after)
        framing = sandbox.assistant.switches.framing if request.query.get("alt") == "sse" else "json_array"
        if isinstance(result, EventStream):
            try:
                self._send_stream(result, Framer(framing))
            finally:
                with sandbox.lock:
                    result.close()
        elif result.lost:
            self.close_connection = True
        elif result.chunks is not None:
            self._send_download(result.headers, result.chunks)
        else:
            in_array = framing == "json_array" and request.path.endswith(":streamChatAiAssistant")
            self._send_reply(result, in_array, cacheable=request.path in CERTIFICATE_PATHS)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve

    def _read_request(self) -> Request:
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        repeated = {name: values for name, values in parse_qs(url.query).items() if len(values) > 1}
        # Google's generated clients write alt as "$alt=json;enum-encoding=int".
        alt, _, option = query.pop("$alt", "").partition(";")
        if alt:
            query["alt"] = alt
        is_upload = url.path.startswith(UPLOAD_PREFIX)
        # Read an upload outside the lock: the bridge may be streaming it from a download that needs the lock.
        body = Blob.of(self._read_body(), self.server.sandbox.kept_bytes) if is_upload else self._read_json()
        numbered_enums = option == "enum-encoding=int"
        return Request(self.command, unquote(url.path), query, headers, body, repeated, numbered_enums)

    def _read_json(self) -> Any:
        data = b"".join(self._read_body())
        # A body that isn't JSON stays a string, which the fakes refuse where they expect JSON.
        body: Any = data.decode(errors="replace") or None
        if self.headers.get("content-type", "").startswith("application/json"):
            with suppress(ValueError):
                body = json.loads(data)
        return body

    def _read_body(self) -> Iterator[bytes]:
        """Yield the request's body in pieces, decoding chunked transfer encoding if it is used."""
        if self.headers.get("transfer-encoding", "").lower() != "chunked":
            yield from self._read_exactly(int(self.headers.get("content-length", 0)))
            return
        size = None
        while size != 0:
            line = self.rfile.readline()
            if not line.endswith(b"\n"):
                raise ConnectionAbortedError
            size = int(line.partition(b";")[0], 16)
            yield from self._read_exactly(size)
            self.rfile.readline()

    def _read_exactly(self, length: int) -> Iterator[bytes]:
        while length:
            data = self.rfile.read(min(length, _READ_BYTES))
            if not data:
                raise ConnectionAbortedError
            length -= len(data)
            yield data

    def _send_download(self, headers: dict[str, str], chunks: Iterator[bytes]) -> None:
        chunked = "Content-Length" not in headers
        if chunked:
            headers = headers | {"Transfer-Encoding": "chunked"}
        self.send_response(200)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(_http_chunk(chunk) if chunked else chunk)
        if chunked:
            self.wfile.write(_LAST_CHUNK)

    def _send_reply(self, reply: Reply, in_array: bool, cacheable: bool) -> None:
        """Send a complete reply. `in_array` wraps it in a JSON array, as for a streaming method's error."""
        if isinstance(reply.body, str):
            content_type, text = "text/html", reply.body
        else:
            content_type, text = "application/json", json.dumps([reply.body] if in_array else reply.body)
        data = text.encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", f"{content_type}; charset=UTF-8")
        self.send_header("Content-Length", str(len(data)))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if cacheable:
            max_age = self.server.sandbox.certificate_max_age
            self.send_header("Cache-Control", f"public, max-age={max_age}, must-revalidate, no-transform")
        self.end_headers()
        self.wfile.write(data)

    def _send_stream(self, stream: EventStream, framer: Framer) -> None:
        """Send the assistant's events as they become due, until the stream ends or the client hangs up."""
        sandbox = self.server.sandbox
        self.send_response(200)
        self.send_header("Content-Type", framer.content_type)
        self.send_header("Transfer-Encoding", "chunked")
        # In a replay, number each stream so that the bridge can be told how many bytes to expect on it.
        if sandbox.time is not None:
            with sandbox.lock:
                self.send_header("X-Sandbox-Stream", str(len(sandbox.streams)))
                sandbox.streams.append(stream)
        self.end_headers()
        while not sandbox.closed.is_set():
            with sandbox.lock:
                events = stream.poll()
                due = stream.next_due
                # With `bare_error`, the last event is an error that is sent as plain JSON.
                frames = [
                    framer.event(each, bare=stream.bare_error and each is events[-1]) for each in events
                ]
                stream.sent += sum(map(len, frames))
            for frame in frames:
                self._send_chunks(frame)
            if stream.state == "closed":
                self._send_chunks(framer.end())
                self.wfile.write(_LAST_CHUNK)
                return
            wait = sandbox.poll_seconds
            if due is not None:
                wait = min(wait, max(0, due - sandbox.clock()))
            if stream.state == "cut" or self._client_left(wait):
                break
        self.close_connection = True

    def _client_left(self, wait: float) -> bool:
        """Wait up to `wait` seconds, and return whether the client has hung up.

        A client sends nothing during a reply, so a readable socket is a closed one.
        """
        poller = select.poll()
        poller.register(self.connection, select.POLLIN)
        return bool(poller.poll(wait * 1000))

    def _send_chunks(self, data: bytes) -> None:
        if not data:  # an empty chunk would end the response
            return
        split = self.server.sandbox.assistant.switches.split_every_byte
        pieces = [bytes([byte]) for byte in data] if split else [data]
        for piece in pieces:
            self.wfile.write(_http_chunk(piece))


def _http_chunk(data: bytes) -> bytes:
    """Encode one chunk of chunked transfer encoding: its length in hexadecimal, and then the data."""
    return b"%x\r\n%b\r\n" % (len(data), data)
