"""Calls to the assistant. Each fails with GoogleError, and none repeats itself."""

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
# Not PROJECT_SCOPE: a conversation is about one configured app, and it would open the project's others.
CAPABILITIES = {"clientCapabilities": ["CONFIRMATION_CARDS", "CLIENT_MANAGED_LRO"]}
BRIEF_SECONDS = 3  # for what a reply waits for, and can do without
REPLY_BYTES = 64_000_000
COPY_BYTES = 8_000_000  # in memory, where a history must be whole to be copied


class App(Wire):
    display_name: str = ""


class Starter(Wire):
    label: str = ""
    seed_prompt: str = ""
    send_message: str = ""


class StarterList(Wire):
    suggestions: tuple[Starter, ...] = ()
    context_token: str = ""


class EventStream:
    def __init__(self, download: Download, log: Log) -> None:
        self._download = download
        self._log = log
        self.close = download.close

    def __iter__(self) -> Iterator[StreamEvent]:
        for raw in read_objects(self._download.content_type, self._download.chunks):
            yield parse_event(raw, self._log)


class Assistant:
    """`session` is always a full resource name."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def ask(self, session: str, request: Json, log: Log) -> EventStream:
        call = _call("POST", f"{session}:streamChatAiAssistant", request | CAPABILITIES, alt="sse")
        return EventStream(self._transport.download(call), log)

    def attach(self, session: str, cursor: int, log: Log) -> EventStream:
        resume = {"resumeFromSequenceNumber": str(cursor)} if cursor else {}
        return self.ask(session, {"attachOnly": True, **resume}, log)

    def cancel(self, session: str) -> None:
        """Stops whichever turn is running: the call can't name one."""
        self._transport.call(_call("POST", f"{session}:cancelAssistantTurn", {}))

    def read(self, session: str, words_since: Baseline | None = None) -> History:
        """Only the messages after `words_since` have their text.

        A session that doesn't exist yet, or has expired, reads as an empty one.
        """
        try:
            return self._model(_call("GET", session), History, session_shape(words_since))
        except GoogleError as error:
            if error.code == 404:
                return History()
            raise

    def copy(self, session: str, to: str) -> None:
        def verbatim(reader: Reader) -> object:
            messages = reader.whole(COPY_BYTES, COPY_BYTES)
            claim.add(3 * claim.size)  # for writing them out again
            return messages

        with Claim() as claim:
            reply = self._shaped(_call("GET", session), fields({"messages": verbatim}), claim)
            parent, _, session_id = to.rpartition("/")
            body = {"assistantSessionId": session_id, "assistantSessionMessages": reply.get("messages", [])}
            self._shaped(_call("POST", parent, body), fields({}), claim)  # the reply repeats them

    def delete(self, session: str) -> None:
        self._transport.call(_call("DELETE", session))

    def starters(self, app: str) -> StarterList:
        call = replace(_call("POST", f"{app}:generateOnboardingSuggestions", {}), seconds=BRIEF_SECONDS)
        return self._model(call, StarterList, fields(members_of(StarterList, Reader.whole)))

    def title_of(self, app: str) -> str:
        reply = self._model(replace(_call("GET", app), seconds=BRIEF_SECONDS), App)
        return " ".join(reply.display_name.split())[:80]

    def get(self, name: str, model: type[Model]) -> Model:
        return self._model(_call("GET", name), model)

    def _model(self, call: Call, model: type[Model], shape: Shape | None = None) -> Model:
        with ExitStack() as unless_read:
            claim = unless_read.enter_context(Claim())
            reply = self._shaped(call, shape or fields(members_of(model, Reader.gist)), claim)
            result = read_as(model, reply)
            weakref.finalize(result, unless_read.pop_all().close)  # it counts for as long as it is held
        return result

    def _shaped(self, call: Call, shape: Shape, claim: Claim) -> Json:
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
    return Call(method, f"{API}/{path}", body, query, {"x-goog-user-project": path.split("/")[1]})
