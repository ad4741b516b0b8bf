"""Implements the fake Chat's spaces.streamMessages methods: create, append, patch, commit and delete.

A stream is a message that an app writes in chunks and then commits. It replies to an existing message, called
its anchor. Each call returns a chunk token that the next call must present.

`switches` are options with which a test chooses a behaviour that Google doesn't document. A `Refusal` has the
cause "earned" if the client made a mistake, and "circumstance" if even a correct client could get it.
"""

from bridge.sandbox.base.wire import Cause, Json, Refusal, Request
from bridge.sandbox.chat import rules
from bridge.sandbox.chat.state import Content, Message, Space, Stream
from bridge.sandbox.chat.switches import ChatSwitches

PROGRESS_LENGTH = 250
STEP_COUNT = 1_000
STEP_CHARACTERS = 16_000
ANCHOR_LAG_SECONDS = 1.0

# The kinds of chunk that only a commit may carry, each with the field of `Content` that stores them.
_COMMIT_ONLY = {"card": "cards", "accessoryWidget": "accessory_widgets", "citedSource": "sources"}
_MASK_PATHS = {
    "progressText": "progress",
    "progress_text": "progress",
    "streamContentChunks": "chunks",
    "stream_content_chunks": "chunks",
}


class StreamMethods:
    """Holds every stream, and implements the API's methods.

    Each call builds its result on a copy, so a refused call changes nothing.
    """

    def __init__(self, switches: ChatSwitches, spaces: dict[str, Space]) -> None:
        self._switches = switches
        self._spaces = spaces
        self._tokens_issued = 0
        self.all: dict[str, Stream] = {}
        self.open: dict[str, Stream] = {}

    def create(self, space: Space, _name: str, request: Request, now: float) -> Json:
        """Open a stream in reply to a message."""
        body = request.body
        rules.schemas().check("StreamMessage", body)
        progress = self._progress_text(body)
        anchor = self._find_anchor(space, body.get("referencedMessage", ""), now)
        content = Content(markdown=rules.is_markdown(body, self._switches))
        self._add_chunks(content, body.get("streamContentChunks", []))
        self._check_stream_allowed(space, anchor)
        name = f"{space.name}/streamMessages/Stream{len(self.all) + 1}"
        expires = now + self._switches.stream_seconds
        stream = Stream(name=name, anchor=anchor, created=now, expires=expires, progress=progress)
        self.all[name] = self.open[name] = stream
        return self._advance(stream, content, progress)

    def append(self, _space: Space, name: str, request: Request, _now: float) -> Json:
        """Add chunks to a stream, and change its progress text if one is given."""
        body = request.body
        rules.schemas().check("AppendRequest", body)
        stream = self._find(name)
        if self._switches.repeated_append == "replayed" and body == stream.last_append:
            return self._reply(stream)
        self._check_token(stream, body, "chunkToken")
        if "streamContentChunks" not in body:
            raise Refusal(400, "streamContentChunks is required.")
        if not body["streamContentChunks"] and self._switches.empty_chunks == "refused":
            raise Refusal(400, "streamContentChunks must not be empty.")
        progress = self._progress_text(body) if body.get("progressText") else stream.progress
        content = Content(**stream.content())
        self._add_chunks(content, body["streamContentChunks"])
        reply = self._advance(stream, content, progress)
        stream.last_append = body
        return reply

    def patch(self, _space: Space, name: str, request: Request, _now: float) -> Json:
        """Replace a stream's chunks or its progress text."""
        body, mask = request.body, request.query.get("updateMask", "")
        rules.schemas().check("StreamMessage", body)
        paths = {_MASK_PATHS.get(path) for path in mask.split(",")}
        if None in paths:
            raise Refusal(400, f"updateMask takes progressText and streamContentChunks, not {mask!r}.")
        stream = self._find(name)
        self._check_token(stream, body, "nextChunkToken")
        progress = self._progress_text(body) if "progress" in paths else stream.progress
        content: Content = stream
        if "chunks" in paths:
            content = Content(markdown=stream.markdown)
            if self._switches.patch_replaces == "text":
                content.steps, content.citations = stream.steps, stream.citations
            self._add_chunks(content, body.get("streamContentChunks", []))
        return self._advance(stream, content, progress)

    def commit(self, space: Space, name: str, request: Request, now: float) -> Json:
        """Add the last chunks, and turn the stream into a message."""
        body = request.body
        rules.schemas().check("CommitRequest", body)
        stream = self._find(name)
        self._check_token(stream, body, "chunkToken")
        content = Content(**stream.content())
        self._add_chunks(content, body.get("streamContentChunks", []), committing=True)
        if not content.text.strip() and self._switches.commit_without_text == "refused":
            raise Refusal(400, "A stream cannot be committed without text.")
        rules.check_cards(content)
        rules.drop_excess_widgets(content)
        stream.show(content)
        stream.state = "committed"
        del self.open[name]
        message = space.post(stream, stream.thread, now, stream=name)
        stream.message = message
        if self._switches.stream_reply_fields == "fewest":
            return {"message": {"name": message.name}}
        return {"message": message.resource()}

    def delete(self, _space: Space, name: str, request: Request, _now: float) -> Json:
        """End a stream without leaving a message."""
        if request.body is not None:
            raise Refusal(400, "The body of a delete must be empty.")
        # A client may delete a stream to learn whether it has ended, so an ended stream isn't its mistake.
        self._find(name, cause="circumstance").state = "deleted"
        del self.open[name]
        return {}

    def expire_due(self, now: float) -> None:
        """End the open streams whose time is up."""
        for stream in [stream for stream in self.open.values() if stream.expires <= now]:
            stream.state = "expired"
            del self.open[stream.name]
            if self._switches.expired_content == "stays" and stream.text:
                space = self._spaces[stream.space]
                stream.message = space.post(stream, stream.thread, stream.expires, stream=stream.name)

    def spend_token(self, name: str) -> None:
        """Replace a stream's chunk token without telling the client."""
        if stream := self.open.get(name):
            self._issue_token(stream)
            stream.changed_unseen = True

    def _issue_token(self, stream: Stream) -> None:
        self._tokens_issued += 1
        stream.token = f"token-{self._tokens_issued}"
        stream.last_append = None

    def _advance(self, stream: Stream, content: Content, progress: str) -> Json:
        """Show a stream's new content, and return the reply with the next chunk token."""
        stream.show(content)
        stream.progress = progress
        stream.changed_unseen = False  # this reply brings the client up to date
        self._issue_token(stream)
        return self._reply(stream)

    def _reply(self, stream: Stream) -> Json:
        reply = {"name": stream.name, "nextChunkToken": stream.token}
        if self._switches.stream_reply_fields == "everything":
            reply["referencedMessage"] = stream.anchor.name
            reply["progressText"] = stream.progress
            reply["markupSyntax"] = "MARKUP_SYNTAX_MARKDOWN" if stream.markdown else "MARKUP_SYNTAX_CHAT"
        return reply

    def _find(self, name: str, cause: Cause = "earned") -> Stream:
        """Return an open stream, or refuse the call. `cause` is used if the stream has ended."""
        stream = self.all.get(name)
        if stream is None:
            raise Refusal(404, f"No stream {name}.")
        if stream.state != "open":
            status = self._switches.ended_stream
            if stream.changed_unseen:  # the client was never told that the stream had ended
                cause = "circumstance"
            raise Refusal(404 if status == "NOT_FOUND" else 400, "The stream has ended.", status, cause=cause)
        return stream

    def _check_token(self, stream: Stream, body: Json, key: str) -> None:
        if not body.get(key):
            raise Refusal(400, f"{key} is required.")
        if body[key] != stream.token:
            status = self._switches.wrong_token
            cause: Cause = "circumstance" if stream.changed_unseen else "earned"
            raise Refusal(409 if status == "ABORTED" else 400, f"{key} is not current.", status, cause=cause)

    def _progress_text(self, body: Json) -> str:
        progress: str = body.get("progressText", "")
        if not progress:
            raise Refusal(400, "progressText must not be empty.")
        rules.check_length("progressText", progress, PROGRESS_LENGTH, self._switches)
        return progress

    def _find_anchor(self, space: Space, name: str, now: float) -> Message:
        """Return the message that a new stream replies to, or refuse the call if it can't be an anchor."""
        switches = self._switches
        if not name.startswith(f"{space.name}/messages/"):
            raise Refusal(400, f"referencedMessage must be a message of {space.name}.")
        anchor = space.by_name.get(name)
        if anchor is None:
            raise Refusal(404, f"No message {name}.")
        if switches.anchor_readable == "late" and now < anchor.created + ANCHOR_LAG_SECONDS:
            raise Refusal(404, f"No message {name}.", cause="circumstance")
        # Google doesn't say whether a stream can reply to these kinds of message, so a switch decides.
        odd = anchor.slash_command or anchor.from_app or anchor.deleted or anchor.not_for_app
        if odd and switches.odd_anchor != "works":
            raise Refusal(
                int(switches.odd_anchor), "A stream cannot reply to this message.", cause="circumstance"
            )
        return anchor

    def _check_stream_allowed(self, space: Space, anchor: Message) -> None:
        """Refuse a new stream where the space has no threads, or another stream is in the way."""
        status = self._switches.unthreaded_stream
        scope = self._switches.one_stream_per
        if not space.takes_streams and status != "works":
            raise Refusal(400, "This space does not support streams.", status, cause="circumstance")
        for other in self.open.values():
            conflicts_by_scope = {
                "space": other.space == space.name,
                "thread": other.thread == anchor.thread,
                "message": other.anchor is anchor,
            }
            if conflicts_by_scope.get(scope):
                reason = f"A stream is already active for this {scope}."
                raise Refusal(400, reason, "FAILED_PRECONDITION", cause="circumstance")

    def _add_chunks(self, content: Content, chunks: list[Json], committing: bool = False) -> None:
        """Check each chunk and add it to `content`. `committing` allows the commit-only kinds of chunk."""
        switches = self._switches
        chunk_starts = []
        for chunk in chunks:
            if len(chunk) != 1:
                raise Refusal(400, f"A chunk holds exactly one key, not {sorted(chunk)}.")
            [(kind, value)] = chunk.items()
            if kind == "text":
                if not value and switches.empty_chunks == "refused":
                    raise Refusal(400, "A text chunk must not be empty.")
                chunk_starts.append(len(content.text))
                content.text += value
            elif kind == "step":
                _add_step(content, value)
            elif kind == "citation":
                rules.add_citation(content, value, switches)
            elif not committing:
                rules.refuse_misplaced(f"A {kind} chunk is allowed only in a commit.", switches)
            else:
                if kind == "citedSource":
                    rules.check_source(value, switches)
                field = _COMMIT_ONLY[kind]
                setattr(content, field, [*getattr(content, field), value])
        rules.check_citation_tags(content, chunk_starts, switches)
        if committing or switches.size_counts != "only_at_commit":
            rules.check_size(content, switches)


def _add_step(content: Content, step: Json) -> None:
    """Add a step, dropping the oldest ones if the steps have too many characters."""
    if not step.get("title"):
        raise Refusal(400, "A step needs a title.")
    steps = [*content.steps, step]
    if len(steps) > STEP_COUNT:
        raise Refusal(400, f"A message holds at most {STEP_COUNT} steps.")
    characters = sum(len(text) for each in steps for text in each.values())
    while characters > STEP_CHARACTERS:
        oldest = steps.pop(0)
        characters -= sum(len(text) for text in oldest.values())
    content.steps = steps
