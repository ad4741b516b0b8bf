"""The simulated network between a bridge process and the fakes."""

import json
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from greenlet import getcurrent

from bridge.base import deadline
from bridge.base.errors import GoogleError
from bridge.base.transport import SILENCE_SECONDS, Download, refusal
from bridge.sandbox.assistant import EventStream
from bridge.sandbox.base.wire import Request
from bridge.sandbox.cloud.storage import Blob
from tests.simulation import sign_in


class SimulatedTransport:
    """Carries one process's calls to the fakes, with the delays and failures that the world sets."""

    def __init__(self, process, token=lambda other_than: sign_in.SERVICE_TOKEN):
        self._process, self._world, self._runtime = process, process.world, process.runtime
        self._token = token

    def with_tokens(self, token):
        """Return a transport that gets its access tokens from this function."""
        return SimulatedTransport(self._process, token)

    def call(self, call):
        """Make a call, and return its parsed reply."""
        return call.read(iter([json.dumps(self._exchange(call, call.seconds).body).encode()]))

    def download(self, call):
        """Make a call whose reply is streamed: a file, or the assistant's events."""
        stream = self._exchange(call, SILENCE_SECONDS)
        if not isinstance(stream, EventStream):
            return Download("", stream.chunks, lambda: None)
        wake = self._runtime.signal()
        self._world.listening[stream] = (self._process, wake)

        def close():
            stream.close()
            self._world.listening.pop(stream, None)
            wake.set()

        return Download("text/event-stream", self._chunks(stream, wake), close)

    def _chunks(self, stream, wake):
        heard_at = self._world.now()
        while stream.state == "open":
            wake.clear()
            if events := stream.poll():
                heard_at = self._world.now()
                yield "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
            elif stream.state == "open":
                timeout = heard_at + SILENCE_SECONDS
                if self._world.now() >= timeout:
                    raise GoogleError(None, "BROKEN_STREAM", "ReadTimeoutError")
                wake.wait(max(1e-4, min(stream.next_due or timeout, timeout) - self._world.now()))
        if stream.state == "cut":
            raise GoogleError(None, "BROKEN_STREAM", "ProtocolError")

    def _exchange(self, call, timeout):
        """Send a call with an access token and raise for an error.

        A person's token is renewed once on a 401.
        """
        token = None
        for _ in range(2):
            token = self._token(token)
            headers = {"Authorization": f"Bearer {token}", **call.headers}
            reply = self.exchange(replace(call, headers=headers), timeout)
            if getattr(reply, "status", 200) != 401 or token == sign_in.SERVICE_TOKEN:
                break
        if getattr(reply, "status", 200) >= 300:
            raise refusal(reply.status, json.dumps(reply.body), call.body)
        return reply

    def exchange(self, call, timeout):
        """Send one request to its fake, and wait for the reply.

        The request arrives even if the caller has timed out or died meanwhile, as on a real network.
        """
        timeout = deadline.left(timeout)
        world, url = self._world, urlsplit(call.url)
        service = {
            "chat": world.chat,
            "ces": world.assistant,
            "storage": world.storage,
            "cloudtasks": world.tasks,
            "cloudidentity": world.groups,
            "oauth2": world.sign_in.google,
        }[url.hostname.split(".")[0]]
        headers = {name.lower(): value for name, value in call.headers.items()}
        body = Blob.of(call.upload()) if call.upload else call.body
        request = Request(call.method, unquote(url.path), dict(call.query), headers, body)
        if service is world.assistant and world.studio.serves(request):
            service = world.studio
        sender, played = getcurrent().name.removeprefix("listen-"), world.assistant.turns
        was_frozen = self._process.point(f"before {call.method} {url.path}")
        if not timeout or (delay := world.delay(call)) is None:
            raise GoogleError(None, "NO_REPLY", "ConnectionError", sent=False)
        request_seconds, reply_seconds = delay
        replies, arrived = [], self._runtime.signal()

        def arrive():
            reply = service.handle(request)
            if service is world.tasks:
                world.dispatch()
            if played:
                world.played_by.setdefault(played[-1], sender)
            if was_frozen or request_seconds > timeout or not self._runtime.alive:
                world.late_calls.append(service.calls[-1])
            if isinstance(reply, EventStream):
                world.listening[reply] = (self._process, self._runtime.signal())
                if not self._runtime.alive:
                    reply.close()
            if service is world.assistant:  # a cancel or a message may have ended a turn early
                for _, wake in world.listening.values():
                    wake.set()
            world.after(reply_seconds, lambda: (replies.append(reply), arrived.set()))

        world.after(request_seconds, arrive)
        arrived.wait(timeout)
        self._process.point(f"after {call.method} {url.path}")
        if not replies or getattr(replies[0], "lost", False):
            raise GoogleError(None, "NO_REPLY", "ReadTimeout")
        return replies[0]
