"""For doctor --live: tries each kind of write that the bridge makes in a real Chat space, then cleans up.

A *stream* is a Chat message that is shown while it is being written. It is created in reply to an *anchor*
message, appended to, and *committed*, which makes it an ordinary message (here, the *answer*). It can hold
*steps* (progress entries) and citations. Every call's outcome also goes into a report, under the label that
is the first argument of `space.call`, so some calls are made only to observe what Chat does.
"""

from collections.abc import Iterator

from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.client import MARKDOWN, is_restriction
from bridge.cli.checkup.finding import Finding, bad, good, unchecked
from bridge.cli.checkup.live_sample import STEP_TITLE, show_sample
from bridge.cli.checkup.live_space import LiveSpace

ENROL = (
    "enrol the project in the Workspace Developer Preview, at https://developers.google.com/workspace/preview"
    " (until then, answers come as ordinary messages)"
)
_CITATION = {
    "id": "c1",
    "citedSources": [{"title": "Google Chat", "uri": "https://developers.google.com/workspace/chat"}],
}


class ChatTrial:
    """One run of the live checks of Chat, which remembers the messages that later checks build on."""

    def __init__(self, space: LiveSpace) -> None:
        self._space = space
        self._own_message = ""  # the name of the first message that this run posted
        self._answer = ""  # the message that a committed stream became
        self._answer_is_patched = False

    def run(self, anchor: str) -> Iterator[tuple[str, Finding]]:
        """Yield each check's name and finding. `anchor` is the person's message that streams reply to."""
        space = self._space
        described = space.call("read the space", "GET", space.name)
        if described is None:
            fix = "add the app to that space, and check the space's name"
            yield "messages", space.failure(f"read {space.name}", fix)
            return
        kind = f"{described.get('spaceType')}, {described.get('spaceThreadingState')}"
        space.report.note("Chat: kind of space", kind)
        try:
            yield from self._try_writes(anchor)
        finally:
            space.clean_up()
        if space.to_delete:
            left = ", ".join(space.to_delete)
            yield "clean-up", bad(f"Left behind: {left}.", "delete the test messages in Chat")

    def _try_writes(self, anchor: str) -> Iterator[tuple[str, Finding]]:
        space = self._space
        yield "messages", self._try_messages()
        if space.last_error and is_restriction(space.last_error):
            return  # every other write would fail for the same reason
        if anchor or self._own_message:
            yield "streams", self._try_streams(anchor or self._own_message, is_own=not anchor)
        if self._answer:
            yield "answer", self._try_committed_answer()
        if self._own_message:
            yield "sample", show_sample(space, self._answer if self._answer_is_patched else "")

    def _try_messages(self) -> Finding:
        space = self._space
        body = {"text": "chat-bridge doctor is testing this space. This message will disappear.", **MARKDOWN}
        name = space.post("create a message", body)
        if name is None:
            return space.failure("create a message")
        self._own_message = name
        if space.call("patch a message", "PATCH", name, body, updateMask="text") is None:
            return space.failure("patch a message")
        return good("The app can create and edit messages.")

    def _try_streams(self, anchor: str, *, is_own: bool) -> Finding:
        """Create, append to, patch and commit a stream. `is_own` means that the app wrote the anchor."""
        space = self._space
        whose = "the app's own message" if is_own else "a person's message"
        stream = space.open_stream(f"create a stream on {whose}", anchor)
        if stream is None:
            return self._explain_refused_stream(is_own=is_own)
        name = stream["name"]
        chunks = [
            {"step": {"title": STEP_TITLE}},
            {"citation": _CITATION},
            {"text": 'This is a <chat-citation data-id="c1">streamed answer</chat-citation> '},
        ]
        # Each write to a stream must carry the token from the reply to the previous write.
        first = {"chunkToken": stream.get("nextChunkToken", ""), "streamContentChunks": chunks}
        reply = space.call("append", "POST", f"{name}:appendStreamMessageContent", first)
        if reply is None:
            return space.failure("append to a stream")
        patch = {"nextChunkToken": reply.get("nextChunkToken"), "progressText": "Nearly done"}
        reply = space.call("patch a stream", "PATCH", name, patch, updateMask="progressText")
        if reply is None:
            return space.failure("patch a stream")
        chunks = [{"text": "from chat-bridge doctor."}]
        last = {"chunkToken": reply.get("nextChunkToken"), "streamContentChunks": chunks}
        reply = space.call("commit", "POST", f"{name}:commit", last)
        if reply is None:
            return space.failure("commit a stream")
        space.to_delete.remove(name)
        self._answer = reply.get("message", {}).get("name", "")
        if self._answer:
            space.to_delete.append(self._answer)
        return self._try_second_stream(anchor)

    def _explain_refused_stream(self, *, is_own: bool) -> Finding:
        error = self._space.last_error
        if error is None or error.transient or is_restriction(error):
            return self._space.failure("create a stream")
        fix = f"{ENROL}; or try a threaded space"
        if is_own:
            fix += "; or pass --live the link to a message of yours, since the app's own may not do"
        return bad(f"Chat refused a stream: {error}", fix)

    def _try_second_stream(self, anchor: str) -> Finding:
        """Try the calls that might break a stream, on extra streams that are then deleted."""
        space = self._space
        stream = space.open_stream("create a second stream", anchor)
        if stream is None:
            return space.failure("create a second stream")
        name = stream["name"]
        body = {"chunkToken": stream.get("nextChunkToken"), "streamContentChunks": [{"text": "Testing."}]}
        for question in ("append to it", "repeat an append with its old token"):
            space.call(question, "POST", f"{name}:appendStreamMessageContent", body)
        if third := space.open_stream("create a stream while one is open", anchor):
            space.delete(third["name"])
        if not space.delete(name):
            return space.failure("delete a stream")
        self._delete_after_commit(anchor)
        return good("Create, append, patch, commit and delete all work.")

    def _delete_after_commit(self, anchor: str) -> None:
        """Report what deleting a committed stream does.

        That might delete its message too, so it is tried on a new stream and not on the answer.
        """
        space = self._space
        stream = space.open_stream("create a last stream", anchor)
        if stream is None:
            return
        name = stream["name"]
        body = {"chunkToken": stream.get("nextChunkToken"), "streamContentChunks": [{"text": "Testing."}]}
        reply = space.call("commit it", "POST", f"{name}:commit", body)
        if reply is None:
            return
        space.to_delete.remove(name)
        if message := reply.get("message", {}).get("name"):
            space.to_delete.append(message)
        space.call("delete a stream after its commit", "DELETE", name)

    def _try_committed_answer(self) -> Finding:
        """Read the answer, add a card to it, and read it again to see whether its citation survived."""
        space, name = self._space, self._answer
        before = space.call("read its committed answer", "GET", name)
        if before is None and space.last_error and space.last_error.transient:
            return space.failure("read its committed answer")
        card = cards.card("doctor", [cards.section([cards.paragraph("This card was added afterwards.")])])
        body = {"cardsV2": [card]}
        patched = space.call("patch its committed answer", "PATCH", name, body, updateMask="cards_v2")
        if patched is None and space.last_error and space.last_error.transient:
            return space.failure("patch its committed answer")
        self._answer_is_patched = patched is not None

        citations = "can't be told"
        if patched is not None and _has_citations(before):
            after = space.call("read it after that patch", "GET", name)
            if after is not None:
                citations = "kept" if _has_citations(after) else "dropped"
        space.report.note("Chat: citations after that patch", citations)

        if before is None and patched is None:
            return unchecked("The app can neither read nor patch its committed answer.")
        if before is None:
            return unchecked("The app can patch its committed answer, but can't read it.")
        if patched is None:
            return unchecked("The app can read its committed answer, but can't patch it.")
        text = "The app can read and patch its committed answer."
        if citations == "can't be told":
            return good(f"{text} Chat's replies don't show whether its citations survived.")
        return good(f"{text} The patch {citations} its citations.")


def _has_citations(message: Json | None) -> bool:
    return bool(message and message.get("elements", {}).get("citations"))
