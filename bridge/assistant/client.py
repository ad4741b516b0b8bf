"""Makes calls to the assistant. A call that fails raises GoogleError, and is never retried here.

A *session* is one conversation with the assistant about one CX Agent Studio app. A *turn* is one request in a
session, with the assistant's streamed reply.

Replies can be huge, so they are parsed as they arrive. A *shape* (see `reader`) says which parts of a reply
to keep, and a `Claim` counts the memory of those parts against the process's shared limit.
"""

import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from bridge.assistant.events import StreamEvent, parse_event
from bridge.assistant.framing import read_objects
from bridge.assistant.history import Baseline, History, session_shape
from bridge.assistant.reader import Reader, Shape, fields, members_of
from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.memory import Claim, TooLarge
from bridge.base.transport import Call, Download, Transport
from bridge.base.values import Json
from bridge.base.wire import Model, Wire, read_as

API = "https://ces.googleapis.com/v1beta"
# What we tell the assistant that we support: approval cards, and following long-running operations ourselves.
# PROJECT_SCOPE is left out: it would let a conversation about one app reach the project's other apps.
CAPABILITIES = {"clientCapabilities": ["CONFIRMATION_CARDS", "CLIENT_MANAGED_LRO"]}
BRIEF_SECONDS = 3  # the timeout of optional calls that a reply to Chat waits for
REPLY_BYTES = 64_000_000  # the largest reply that is read
COPY_BYTES = 8_000_000  # the memory for copying a history, which has to be held whole
_SERIALISING_FACTOR = 3  # turning messages into a request is allowed this many times their memory
_LONGEST_TITLE = 80


class App(Wire):
    """The part of a CX Agent Studio app that we read here: its display name."""

    display_name: str = ""


class Starter(Wire):
    """A first question that the assistant suggests."""

    label: str = ""
    seed_prompt: str = ""
    send_message: str = ""


class StarterList(Wire):
    """The first questions that the assistant suggests for an app."""

    suggestions: tuple[Starter, ...] = ()
    context_token: str = ""


class EventStream:
    """The events of one streamed reply, parsed as they arrive."""

    def __init__(self, download: Download, log: Log) -> None:
        self._download = download
        self._log = log
        self.close = download.close

    def __iter__(self) -> Iterator[StreamEvent]:
        for raw in read_objects(self._download.content_type, self._download.chunks):
            yield parse_event(raw, self._log)


class Assistant:
    """The assistant's API. `session` is always a full resource name."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def ask(self, session: str, request: Json, log: Log) -> EventStream:
        """Send a request, and return the stream of its turn's events."""
        call = _call("POST", f"{session}:streamChatAiAssistant", request | CAPABILITIES, alt="sse")
        return EventStream(self._transport.download(call), log)

    def attach(self, session: str, cursor: int, log: Log) -> EventStream:
        """Reconnect to the running turn, resuming from the sequence number `cursor`."""
        resume = {"resumeFromSequenceNumber": str(cursor)} if cursor else {}
        return self.ask(session, {"attachOnly": True, **resume}, log)

    def cancel(self, session: str) -> None:
        """Cancel whichever turn is running. The API has no way to name a turn."""
        self._transport.call(_call("POST", f"{session}:cancelAssistantTurn", {}))

    def read(self, session: str, words_since: Baseline | None = None) -> History:
        """Read a session's history. Only the messages after `words_since` keep their text.

        A session that doesn't exist yet, or has expired, reads as an empty one.
        """
        try:
            return self._model(_call("GET", session), History, session_shape(words_since))
        except GoogleError as error:
            if error.code == 404:
                return History()
            raise

    def copy(self, session: str, to: str) -> None:
        """Create the session `to`, with a copy of this session's messages."""

        def verbatim(reader: Reader) -> object:
            messages = reader.whole(longest=COPY_BYTES, max_bytes=COPY_BYTES)
            claim.add(_SERIALISING_FACTOR * claim.size)  # reserve memory for the next request
            return messages

        with Claim() as claim:
            reply = self._shaped(_call("GET", session), fields({"messages": verbatim}), claim)
            parent, _, session_id = to.rpartition("/")
            body = {"assistantSessionId": session_id, "assistantSessionMessages": reply.get("messages", [])}
            # The reply repeats all the messages, so keep none of it.
            self._shaped(_call("POST", parent, body), fields({}), claim)

    def delete(self, session: str) -> None:
        self._transport.call(_call("DELETE", session))

    def starters(self, app: str) -> StarterList:
        """Ask the assistant which first questions to suggest for the app."""
        call = replace(_call("POST", f"{app}:generateOnboardingSuggestions", {}), seconds=BRIEF_SECONDS)
        return self._model(call, StarterList, fields(members_of(StarterList, Reader.whole)))

    def title_of(self, app: str) -> str:
        """Return an app's display name, as one short line."""
        reply = self._model(replace(_call("GET", app), seconds=BRIEF_SECONDS), App)
        return " ".join(reply.display_name.split())[:_LONGEST_TITLE]

    def get(self, name: str, model: type[Model]) -> Model:
        """Fetch any CX Agent Studio resource by its name, and parse it as `model`."""
        return self._model(_call("GET", name), model)

    def _model(self, call: Call, model: type[Model], shape: Shape | None = None) -> Model:
        """Make a call and parse its reply. Its memory stays claimed until the result is garbage collected."""
        with ExitStack() as on_failure:
            claim = on_failure.enter_context(Claim())
            reply = self._shaped(call, shape or fields(members_of(model, Reader.abridged)), claim)
            result = read_as(model, reply)
            # The call succeeded, so take the claim's release out of the `with`, and tie it to the result.
            weakref.finalize(result, on_failure.pop_all().close)
        return result

    def _shaped(self, call: Call, shape: Shape, claim: Claim) -> Json:
        """Make a call, and return the parts of its reply that the shape keeps."""

        def read(chunks: Iterator[bytes]) -> Json:
            reader = Reader(chunks, claim, REPLY_BYTES)
            try:
                reply = shape(reader)
                if reader.peek():
                    raise ValueError("more than one value")
            except TooLarge:
                raise GoogleError(413, "REPLY_TOO_LARGE") from None
            return dict(reply)

        return self._transport.call(replace(call, read=read))


def _call(method: str, path: str, body: Json | None = None, **query: str) -> Call:
    """Build a call. Its quota is charged to the project that `path` (projects/PROJECT/…) names."""
    project = path.split("/")[1]
    return Call(method, f"{API}/{path}", body, query, headers={"x-goog-user-project": project})
