"""Each kind of write that the bridge makes, tried in one real space and then removed."""

import uuid
from collections.abc import Iterator

from bridge.base.runtime import Runtime
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.chat.client import API, MARKDOWN
from bridge.cli.checkup.finding import TRY_AGAIN, Finding, bad, good
from bridge.cli.checkup.report import Report

ENROL = (
    "enrol the project in the Workspace Developer Preview, at https://developers.google.com/workspace/preview"
    " (until then, answers come as ordinary messages)"
)
_PAUSE_SECONDS = 1.1  # a space takes one write a second


class ChatTrial:
    def __init__(self, bridge: Transport, space: str, report: Report) -> None:
        self._bridge = bridge
        self._space = space
        self._report = report
        self._ours: list[str] = []  # messages and streams that are still there

    def run(self, anchor: str) -> Iterator[tuple[str, Finding]]:
        space = self._call("read the space", "GET", self._space)
        if space is None:
            fix = "add the app to that space, and check the space's name"
            yield "messages", bad(f"{self._space} can't be read: {self._report.last_error}", fix)
            return
        kind = [space.get(key) for key in ("spaceType", "spaceThreadingState")]
        self._report.note("Chat: kind of space", ", ".join(map(str, kind)))
        try:
            own, finding = self._messages()
            yield "messages", finding
            if anchor or own:
                yield "streams", self._streams(anchor or own, own=not anchor)
        finally:
            for name in reversed(self._ours[:]):
                self._delete(name)
        if self._ours:
            left = ", ".join(self._ours)
            yield "clean-up", bad(f"Left behind: {left}.", "delete the test messages in Chat")

    def _messages(self) -> tuple[str, Finding]:
        body = {"text": "chat-bridge doctor is testing this space. This message will disappear.", **MARKDOWN}
        message_id = f"client-doctor-{uuid.uuid4().hex}"
        messages = f"{self._space}/messages"
        created = self._call("create a message", "POST", messages, body, messageId=message_id)
        if created is None:
            if (error := self._report.last_error) and not error.certain:
                self._ours.append(f"{messages}/{message_id}")
            return "", self._failed("create a message")
        self._ours.append(name := created["name"])
        if self._call("patch a message", "PATCH", name, body, updateMask="text") is None:
            return name, self._failed("patch a message")
        return name, good("The app can create and edit messages.")

    def _streams(self, anchor: str, *, own: bool) -> Finding:
        whose = "the app's own message" if own else "a person's message"
        stream = self._open(f"create a stream on {whose}", anchor)
        if stream is None:
            error = self._report.last_error
            if error is None or error.passing:
                return self._failed("create a stream")
            other = "; or pass --live the link to a message of yours, since the app's own may not do"
            fix = f"{ENROL}; or try a threaded space{other if own else ''}"
            return bad(f"Chat refused a stream: {error}", fix)
        name, token = stream["name"], stream.get("nextChunkToken", "")
        chunks = [{"step": {"title": "Testing"}}, {"text": "Streams "}]
        append = f"{name}:appendStreamMessageContent"
        reply = self._call("append", "POST", append, {"chunkToken": token, "streamContentChunks": chunks})
        if reply is None:
            return self._failed("append to a stream")
        patch = {"nextChunkToken": reply.get("nextChunkToken"), "progressText": "Nearly done"}
        if (reply := self._call("patch a stream", "PATCH", name, patch, updateMask="progressText")) is None:
            return self._failed("patch a stream")
        last = {"chunkToken": reply.get("nextChunkToken"), "streamContentChunks": [{"text": "work."}]}
        if (reply := self._call("commit", "POST", f"{name}:commit", last)) is None:
            return self._failed("commit a stream")
        self._ours.remove(name)
        self._ours += filter(None, [reply.get("message", {}).get("name")])
        self._call("delete a stream after its commit", "DELETE", name)
        return self._second_stream(anchor)

    def _second_stream(self, anchor: str) -> Finding:
        """The calls that may spoil a stream go to one that is deleted anyway."""
        if (stream := self._open("create a second stream", anchor)) is None:
            return self._failed("create a second stream")
        name = stream["name"]
        body = {"chunkToken": stream.get("nextChunkToken"), "streamContentChunks": [{"text": "Testing."}]}
        for question in ("append to it", "repeat an append with its old token"):
            self._call(question, "POST", f"{name}:appendStreamMessageContent", body)
        self._open("create a stream while one is open", anchor)
        if not self._delete(name):
            return self._failed("delete a stream")
        return good("Create, append, patch, commit and delete all work.")

    def _open(self, question: str, anchor: str) -> Json | None:
        body = {"referencedMessage": anchor, "progressText": "Testing", **MARKDOWN}
        if stream := self._call(question, "POST", f"{self._space}/streamMessages", body):
            self._ours.append(stream["name"])
        return stream or None

    def _delete(self, name: str) -> bool:
        kind = "stream" if "/streamMessages/" in name else "message"
        deleted = self._call(f"delete a {kind}", "DELETE", name) is not None
        if deleted or (self._report.last_error and self._report.last_error.code == 404):
            self._ours.remove(name)
        return deleted

    def _call(
        self, question: str, method: str, path: str, body: Json | None = None, **query: str
    ) -> Json | None:
        if method != "GET":
            Runtime().sleep(_PAUSE_SECONDS)
        call = Call(method, f"{API}/{path}", body, query)
        return self._report.attempt(f"Chat: {question}", lambda: self._bridge.call(call))

    def _failed(self, action: str) -> Finding:
        return bad(f"The app could not {action}: {self._report.last_error}", TRY_AGAIN)
